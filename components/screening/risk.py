"""Whether a rule's risks are right, and whether they would help."""

from sojourn.engine.analyses.risk import JudgedRisks, in_words, judged_risks, no_risk_because
from sojourn.engine.analyses.study import Study
from sojourn.engine.base.arrays import Floats
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import percent, signed
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.figures.multimarker import calibration
from sojourn.engine.figures.screening import decision_curve
from sojourn.engine.multimarker.risk import known_outcomes, reliability

from ..shared import ui
from ..shared.convergence import misfit
from ..shared.ui import View
from .headline import doubt
from .tables import interval_cell, rate_cell


def risk(study: Study) -> View:
    if because := no_risk_because(study):
        return ui.withheld("Absolute risk is", because)
    if not (rule := next((one for one in study.offered if one.rule.gives_risk and study.is_ready(one)), None)):
        return None
    try:
        cards = judged(judged_risks(study, rule), rule.label, study.checked_by)
    except InputError as error:
        return ui.notice(error.message)
    return cards if rule in study.pair else [doubt(study, [rule]), misfit(study.misfit([rule])), *cards]


def calibration_card(cohort: Cohort, risks: Floats, horizon: float, about: str) -> View:
    if not known_outcomes(cohort, risks, horizon).diagnosed.any():
        return None
    hint = f"Visits with like risks are grouped; bars are 95% confidence intervals. {about}"
    return ui.card(calibration(reliability(cohort, risks, horizon)), title="Are the risks right?", hint=hint)


def judged(risks: JudgedRisks, label: str, about: str) -> list[View]:
    found = risks.accuracy
    measures = [
        ["Observed risk", rate_cell(found.observed), percent(found.predicted, 1) + " predicted"],
        ["Calibration intercept", interval_cell(found.intercept, 2), "0 at best"],
        ["Calibration slope", interval_cell(found.slope, 2), "1 at best"],
        ["Brier score", interval_cell(found.brier, 3), ui.with_detail(f"{found.null_brier:.3f}", "one risk for all")],
        ["Scaled Brier score", interval_cell(found.scaled_brier, 2), "1 at best"],
    ]
    decisions = [
        [percent(one.threshold), interval_cell(one.net_benefit, 1, 1000), signed(1000 * one.work_up_all, 1).lstrip("+")]
        for one in found.main_decisions
    ]
    return [
        ui.card(
            ui.proviso(in_words(found, label)),
            ui.table(["Measure", "Estimate", "Against"], measures),
            title="Risk, in numbers",
            hint=f"{about} The 95% confidence intervals allow for repeated tests of one person.",
        ),
        calibration_card(risks.cohort, risks.risks, found.horizon, ""),
        ui.card(
            decision_curve(found.decisions),
            ui.table(["Work-up from a risk of", "By risk", "Work up all"], decisions),
            title="Decision curve",
            hint="Net benefit counts the work-ups that a diagnosis follows, less the others weighted by the odds of "
            "the threshold. Risk helps where its curve lies above both grey lines. The band is a 95% confidence band.",
        ),
    ]
