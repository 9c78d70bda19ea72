"""Risk under the Bayesian rule: one patient's over time, what drives it, and whether it is calibrated."""

import numpy as np
from dash import html

from sojourn.engine.base.arrays import Floats
from sojourn.engine.base.errors import counted, some
from sojourn.engine.base.words import figure, percent
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.figures import multimarker as figures
from sojourn.engine.multimarker.risk import Triage, known_outcomes, reliability
from sojourn.engine.screening.rules import BayesRule

from ..shared import ui
from ..shared.ui import View

UNUSUAL_SDS = 2.326  # the normal's 99% point


def within(years: float) -> str:
    return "within a year" if years == 1 else f"within {years:g} years"


def ratio(score: float) -> str:
    return "over a million" if score > np.log(1e6) else figure(float(np.exp(score)), 2)


def calibration_card(cohort: Cohort, risks: Floats, horizon: float, about: str) -> View:
    if not known_outcomes(cohort, risks, horizon).diagnosed.any():
        return None
    hint = f"Visits with like risks are grouped; bars are 95% confidence intervals. {about}"
    return ui.card(figures.calibration(reliability(cohort, risks, horizon)), title="Are the risks right?", hint=hint)


def patient_risk(
    rule: BayesRule, person: Cohort, scores: Floats, triage: Triage, end: tuple[float, str] | None
) -> tuple[View, list[str]]:
    """The cards, and the advice at each visit. With no calibration, the cut-offs are on the likelihood ratio."""
    scored, years = np.flatnonzero(~np.isnan(scores)), person.time - person.time[0]
    if not scored.size:
        return ui.notice("None of this rule’s markers was measured in this person."), [""] * len(scores)
    measure = rule.calibration.risk(scores) if rule.calibration else np.exp(np.minimum(scores, 700))
    advice, last, alone = triage.advice(measure), scored[-1], rule.score_each_marker(person)
    if rule.calibration:
        answer = [
            f"At the latest test, the risk of a diagnosis {within(rule.setup.horizon)} was ",
            html.B(percent(measure[last], 1)),
        ]
    else:
        answer = [
            "The latest results are ",
            html.B(f"{ratio(scores[last])} times"),
            f" as likely if cancer is diagnosed {within(rule.setup.horizon)} as with no cancer",
        ]
    driver = max(alone, key=lambda name: np.nan_to_num(alone[name][last], nan=-np.inf))
    driven = f" {driver} drives it." if len(alone) > 1 and alone[driver][last] > np.log(2) else ""
    why = (
        None
        if rule.calibration
        else ui.withheld(
            "Absolute risk is", "the training cohort was not a whole or weighted one, or had too few diagnoses"
        )
    )
    title = "Risk over time" if rule.calibration else "Likelihood ratio over time"
    plots = [ui.headed(title, figures.risk_over_time(years, measure, triage, bool(rule.calibration), end), minor=True)]
    if len(alone) > 1:
        plots.append(ui.headed("What each marker says alone", figures.drivers(years, alone), minor=True))
    doubts = "" if advice[last] == "Refer" else _doubts(rule, person, advice, last)
    lead = ui.lead(*answer, f": {advice[last].lower()}{', but see the warning' * bool(doubts)}.{driven}")
    return ui.card(lead, ui.notice(doubts, "warning") if doubts else None, why, ui.grid(*plots)), advice


def _doubts(rule: BayesRule, person: Cohort, advice: list[str], last: int) -> str:
    """Why a low risk at the latest test should not reassure. The model sees only recent rises."""
    sds, notes = dict(zip(rule.setup.markers, rule.sds_from_controls(person), strict=True)), []
    if high := [name for name, row in sds.items() if (row[~np.isnan(row)][-1:] > UNUSUAL_SDS).any()]:
        notes.append(
            f"The latest {some(high)} {'is' if len(high) == 1 else 'are'} beyond 99% of cancer-free people’s results. "
            "The model looks only for a recent change, and cannot say that such a level is harmless."
        )
    if referred := advice.count("Refer"):
        notes.append(f"{counted(referred, 'earlier test')} called for referral.")
    if notes and (absent := [name for name, row in sds.items() if np.isnan(row[last])]):
        notes.append(f"{some(absent)} {'was' if len(absent) == 1 else 'were'} not measured at the latest test.")
    return " ".join(notes)
