"""Risk under the Bayesian rule: one patient's over time, what drives it, and whether it is calibrated."""

import numpy as np
import pandas as pd
from dash import html

from sojourn.engine.base.arrays import Floats
from sojourn.engine.base.errors import counted
from sojourn.engine.base.words import figure, percent, within_years
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.figures import multimarker as figures
from sojourn.engine.multimarker.risk import REFER, REPEAT, REVIEW, ROUTINE, Triage
from sojourn.engine.screening.frozen import measure_of
from sojourn.engine.screening.rules import BayesRule
from sojourn.engine.screening.visits import FLAGGED, NOT_SCORED

from ..shared import ui
from ..shared.ui import View
from . import triage as cut_offs


def ratio(score: float) -> str:
    return "over a million" if score > np.log(1e6) else figure(float(np.exp(score)), 2)


def shown_measure(table: pd.DataFrame) -> Floats:
    """The risk or the ratio, but none where it is low only because the rule cannot judge the level."""
    return np.where(table["triage"] == REVIEW, np.nan, measure_of(table))


def measure_column(table: pd.DataFrame) -> tuple[str, list[str]]:
    """The heading and the cells, for triaged visits."""
    shown = shown_measure(table)
    if "risk" in table:
        return "Risk", [percent(risk, 1) for risk in shown]
    return "Likelihood ratio", [ratio(score) for score in np.where(np.isnan(shown), np.nan, table["score"])]


def patient_risk(
    rule: BayesRule, person: Cohort, table: pd.DataFrame, triage: Triage, end: tuple[float, str] | None, unscored: str
) -> View:
    """The latest test's triage, and how it came about. `unscored` says why that test has none, if so."""
    years, alone, measure = person.time - person.time[0], rule.score_each_marker(person), shown_measure(table)
    latest, flagged, plots = table.iloc[-1], np.asarray(table["result"] == FLAGGED), []
    if np.isfinite(measure).any():
        title = "Risk over time" if rule.calibration else "Likelihood ratio over time"
        drawn = figures.risk_over_time(years, measure, flagged, triage, bool(rule.calibration), end)
        plots.append(ui.headed(title, drawn, minor=True))
        if len(alone) > 1:
            plots.append(ui.headed("What each marker says alone", figures.drivers(years, alone), minor=True))
    notes = [] if latest["result"] == NOT_SCORED or latest["triage"] == REVIEW else [latest["note"]]
    if latest["triage"] != REFER and (referred := int((table["triage"] == REFER).sum())):
        notes.append(f"{counted(referred, 'earlier test')} called for referral.")
    why = "the training cohort was not a whole or weighted one, or had too few diagnoses"
    return ui.card(
        ui.lead(*([unscored] if unscored else _answer(rule, latest, triage, alone))),
        ui.notice(" ".join(notes), "warning") if any(notes) else None,
        None if rule.calibration else ui.withheld("Absolute risk is", why),
        ui.grid(*plots) if plots else None,
        ui.small(cut_offs.describe(triage, "risk" if rule.calibration else "ratio")),
    )


def _answer(rule: BayesRule, latest: pd.Series, triage: Triage, alone: dict[str, Floats]) -> list[View]:
    advice, score, horizon = latest["triage"], latest["score"], within_years(rule.setup.horizon)
    if advice == REVIEW:
        flagged = "is flagged, and " if latest["result"] == FLAGGED else ""
        return [f"The latest test {flagged}needs a clinician’s ", html.B("review"), f". {latest['note']}"]
    if rule.calibration:
        answer = [f"At the latest test, the risk of a diagnosis {horizon} was ", html.B(percent(latest["risk"], 1))]
    else:
        times = html.B(f"{ratio(score)} times")
        answer = ["The latest results are ", times, f" as likely if cancer is diagnosed {horizon} as with no cancer"]
    is_low = latest["risk"] < triage.repeat if rule.calibration else score < np.log(triage.repeat)
    if advice == REPEAT and is_low:
        answer.append(", but the rule flags this test")
    driver, driven = max(alone, key=lambda name: np.nan_to_num(alone[name][-1], nan=-np.inf)), ""
    if len(alone) > 1 and alone[driver][-1] > np.log(2):
        driven = f" {driver} drives it."
    if advice != ROUTINE and latest["result"] != FLAGGED:
        driven += " The change alone is too small for a flag."
    return [*answer, f": {advice.lower()}.{driven}"]
