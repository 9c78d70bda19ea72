"""What a multi-marker fit says."""

from functools import partial

import numpy as np
from dash import ALL, MATCH, Input, Output, callback, ctx, html

from sojourn.engine.base.errors import InputError, some
from sojourn.engine.base.words import UNKNOWN, figure, percent, rate
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.figures import multimarker as figures
from sojourn.engine.figures.screening import roc
from sojourn.engine.mcmc.chains import Posterior
from sojourn.engine.multimarker import findings
from sojourn.engine.multimarker.model import MultimarkerSettings, MultimarkerSetup, set_up
from sojourn.engine.multimarker.predictive import REPLICATES, STATISTICS, predictive_check
from sojourn.engine.multimarker.score import BayesRule
from sojourn.engine.screening.bootstrap import Bootstrap
from sojourn.engine.screening.evaluate import USUAL_FPR, WINDOWS, Evaluation
from sojourn.engine.screening.held_out import Folds
from sojourn.engine.screening.rules import LABELS, each_rule
from sojourn.engine.screening.study import Study, StudySettings
from sojourn.engine.workspace.jobs import stored_rule, stored_scores
from sojourn.engine.workspace.records import Job, StoredRule

from ..patient.risk import calibration_card, within
from ..screening.contest import Choices, entrants
from ..screening.headline import in_a_sentence
from ..screening.tables import performance_table
from ..shared import people, ui, visitor
from ..shared.ui import View
from . import posterior, prior_check
from .panel import Tabs
from .posterior import with_interval

MOST_CURVES = 3  # of PEB on single markers
PRIOR_CASES = 60


def _fit(job: Job) -> tuple[MultimarkerSetup, Posterior, Cohort]:
    fit = visitor.fit(job.id)
    if not isinstance(fit.setup, MultimarkerSetup):
        raise InputError("This is not a multi-marker fit.")
    return fit.setup, fit.posterior, visitor.cohort(job.cohort_id)


def prior_preview(cohort_id: str, settings: MultimarkerSettings, marker: str | None) -> View:
    setup, parameters = set_up(settings, visitor.cohort(cohort_id))
    k = setup.markers.index(marker) if marker in setup.markers else 0
    lags, rises = findings.prior_trajectories(setup, parameters, PRIOR_CASES)
    hint = (
        f"{PRIOR_CASES} cases drawn from the priors, before any data. In {(rises[k, :, -1] == 0).sum()}, "
        f"{setup.markers[k]} never rises."
    )
    return html.Div(
        [html.H3("What these priors expect"), ui.small(hint), figures.prior_rises(lags, rises[k], setup.scales[k])]
    )


def screening(job: Job) -> View:
    (setup, _, cohort), window = _fit(job), WINDOWS["12m"]
    study = Study.of(StudySettings(folds=Folds(count=1)), cohort)
    bayes = Bootstrap(Evaluation(cohort, stored_scores(visitor.workspace(), job.id), window), study.resamples)
    pebs, fixed = (
        sorted(
            ((rule.label, study.judge(study.trial(rule), window)) for rule in each_rule([kind], setup.markers)),
            key=lambda pair: -pair[1].evaluation.at(USUAL_FPR).detected,
        )
        for kind in ("peb", "fixed")
    )
    point, (best_name, best) = (
        bayes.evaluation.at(USUAL_FPR),
        max(pebs[0], fixed[0], key=lambda pair: pair[1].evaluation.at(USUAL_FPR).detected),
    )
    if not point.cases:
        return ui.notice("No case was tested in the 12 months before diagnosis, so the rules cannot be compared there.")
    rules = entrants(list(cohort.marker_names))
    labels = [rule.label for rule in rules]
    rival = in_a_sentence(rules[labels.index(best_name)])
    fairly = Choices(rule=labels.index(LABELS["bayes"]), comparator=labels.index(best_name), fit=job.id).href(
        "/screening", job.cohort_id
    )
    return [
        ui.card(
            ui.lead(
                f"At a {rate(USUAL_FPR)} false-positive rate, the Bayesian rule flags ",
                html.B(f"{point.detected} of {point.cases} cancers ({percent(point.sensitivity)})"),
                f" in the 12 months before diagnosis. The best rule on one marker, {rival}, flags "
                f"{best.evaluation.at(USUAL_FPR).detected}.",
            ),
            ui.proviso("Every rule here is fitted and judged on the same people, which flatters it a little."),
            roc("multimarker-roc", dict([(LABELS["bayes"], bayes), *pebs[:MOST_CURVES], fixed[0]]), USUAL_FPR, 380),
            ui.small("The band is the Bayesian rule’s 95% confidence band."),
            ui.row(
                ui.link_button("Cross-validate it", fairly),
                ui.button("Freeze this rule", {"type": "freeze-fit", "job": job.id}),
            ),
        ),
        ui.card(
            performance_table(dict([(LABELS["bayes"], bayes), *pebs, *fixed]), USUAL_FPR),
            title="In the 12 months before diagnosis",
        ),
    ]


@callback(Input({"type": "freeze-fit", "job": ALL}, "n_clicks"), prevent_initial_call=True)
def freeze(_: list[int]) -> None:
    workspace = visitor.workspace()
    job = workspace.get(Job, ui.clicked()["job"])
    rule = workspace.add(StoredRule(name=job.name, frozen=stored_rule(workspace, job.id)))
    ui.go("/rules", cohort=job.cohort_id, rule=rule.id)


def markers(job: Job) -> View:
    setup, drawn, _ = _fit(job)
    signals, rows = findings.signals(setup, drawn), []
    for scale, (name, signal) in zip(setup.scales, signals.items(), strict=True):
        speed = with_interval(signal.slope, partial(_speed, scale.marker.transform, scale.sign))
        rows.append(
            [
                ui.with_detail(name, scale.describe()),
                with_interval(signal.chance, percent),
                with_interval(signal.lead_years, lambda years: figure(12 * years, 2)),
                speed,
            ]
        )
    name, best = max(signals.items(), key=lambda pair: float(pair[1].chance.median))
    longer = [
        one.marker
        for one, found in zip(drawn.parameters, drawn.summaries, strict=True)
        if one.name == "lead_mean" and found.median > 0.9 * setup.max_lead
    ]
    each = ui.card(
        ui.lead(
            f"{name} signals in about {percent(float(best.chance.median))} of cases, beginning "
            f"{figure(12 * float(best.lead_years.median), 2)} months before diagnosis on average."
        ),
        ui.notice(
            f"The rise in {some(longer)} may begin more than {setup.max_lead:g} years before diagnosis. Fit again with "
            "a longer lead time.",
            "warning",
        )
        if longer
        else None,
        ui.table(["Marker", "Signals in", "Months before diagnosis", "Typical change in a year"], rows),
        ui.small(
            "With 95% credible intervals. A marker signals when it leaves its baseline in the direction of disease."
        ),
    )
    if len(signals) == 1:
        return each
    by_count, given = findings.together(drawn)
    pairs = [
        [f"If {first} signals", *(UNKNOWN if j == k else percent(share) for k, share in enumerate(given[j]))]
        for j, first in enumerate(signals)
    ]
    return [
        each,
        ui.grid(
            ui.card(
                figures.signal_counts(by_count),
                title="How many markers signal",
                hint="A case in which none does cannot be found by this panel.",
            ),
            ui.card(
                ui.table(["", *signals], pairs),
                title="Which signal together",
                hint="The chance that each other marker signals too.",
            ),
        ),
    ]


def _speed(transform: str, sign: float, slope: float) -> str:
    return (
        f"×{figure(float(np.exp(min(sign * slope, 700))), 2)}"
        if transform == "log"
        else f"{'+' * (sign > 0)}{figure(sign * slope, 2)}"
    )


def _cases(job: Job) -> View:
    cohort = _fit(job)[2]
    hint = "The line is the fitted level, with its 95% credible band. The bars show when the rise may have begun."
    chooser = people.chooser({"type": "case-chooser", "job": job.id}, cohort, np.flatnonzero(cohort.is_case))
    return ui.card(ui.live({"type": "case-fit", "job": job.id}), title="One case at a time", hint=hint, aside=chooser)


@callback(
    Output({"type": "case-fit", "job": MATCH}, "children"), Input({"type": "case-chooser", "job": MATCH}, "value")
)
def show_case(person: str) -> View:
    setup, drawn, cohort = _fit(visitor.workspace().get(Job, ctx.outputs_list["id"]["job"]))
    alone, plots = cohort.alone(int(person)), []
    for k, scale in enumerate(setup.scales):
        fitted = findings.case_fit(setup, drawn, cohort, int(person), k)
        title = html.H3(f"{scale.marker.name}: {percent(fitted.chance)} likely to have signalled")
        plots.append(
            html.Div(
                [
                    title,
                    figures.case_fit(f"case-{k}", fitted, alone.lag, scale.lab_values(alone), scale, setup.max_lead),
                ]
            )
        )
    return ui.grid(*plots)


def risk(job: Job) -> View:
    (setup, _, cohort), rule = _fit(job), stored_rule(visitor.workspace(), job.id).rule
    patients = ui.row(
        ui.link_button("See a patient over time", ui.href("/patient", cohort=job.cohort_id, rule=job.id)),
        ui.link_button("Type in a new patient", ui.href("/patient", cohort=job.cohort_id, rule=job.id, person="new")),
    )
    if not (isinstance(rule, BayesRule) and rule.calibration):
        because = cohort.design.withheld_because or "too few visits are followed by a diagnosis within the horizon"
        return [
            ui.withheld("Absolute risk is", because),
            ui.card(html.P("Each visit still has its likelihood ratio."), patients, className="on-screen"),
        ]
    scores = stored_scores(visitor.workspace(), job.id)
    hint = (
        f"The chance of a diagnosis {within(setup.horizon)}, learned from this cohort’s visits. It holds for people "
        "like these."
    )
    return [
        ui.grid(
            ui.card(figures.risk_curve(rule.calibration), title="From score to risk", hint=hint),
            calibration_card(
                cohort,
                rule.calibration.risk(scores),
                setup.horizon,
                "On the people it was learned from. Freeze the rule to check it on others.",
            ),
        ),
        patients,
    ]


def checks(job: Job) -> list[View]:
    setup, drawn, cohort = _fit(job)
    check = visitor.remember(("predictive", job.id), lambda: predictive_check(setup, drawn, cohort))
    rows = []
    for s, statistic in enumerate(STATISTICS):
        seen = [
            ui.tag(figure(one, 2), "warning") if odd else figure(one, 2)
            for one, odd in zip(check.observed[:, s], check.surprising[:, s], strict=True)
        ]
        made = (
            f"{figure(low, 2)} to {figure(high, 2)}"
            for low, high in zip(check.replicated.low[:, s], check.replicated.high[:, s], strict=True)
        )
        rows.append([statistic, *map(ui.with_detail, seen, made)])
    hint = (
        f"What the cohort shows, over the 95% predictive interval from {REPLICATES} cohorts that the fit makes. "
        f"{check.surprising.sum()} of {check.surprising.size} lie outside; one in twenty would by chance."
    )
    cards = [
        ui.card(
            ui.table(["On the analysis scale", *setup.markers], rows, folds=len(setup.markers) > 2),
            title="Does the model make data like these?",
            hint=hint,
        )
    ]
    if len(setup.markers) > 1:
        table = findings.control_correlations(setup, cohort)
        lines = [
            [name, *(UNKNOWN if other == name else figure(round(value, 2), 2) for other, value in line.items())]
            for name, line in table.iterrows()
        ]
        about = (
            "The model takes these to be zero. Markers that move together count twice in the score; the risk is "
            "calibrated to allow for that."
        )
        cards.append(ui.card(ui.table(["", *setup.markers], lines), title="Correlations in controls", hint=about))
    return cards


TABS: Tabs = {
    "screening": ("Screening", screening),
    "markers": ("Markers", markers),
    "cases": ("Cases", _cases),
    "risk": ("Risk", risk),
    "checks": ("Checks", lambda job: [prior_check.card(job), *checks(job)]),
    **posterior.TABS,
}
