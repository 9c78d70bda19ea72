"""One person's results under a rule."""

from collections.abc import Collection

import numpy as np
import pandas as pd
from dash import html

from sojourn.engine.base.arrays import Bools
from sojourn.engine.base.errors import counted
from sojourn.engine.base.words import figure, percent
from sojourn.engine.cohort.data import LOCALIZED, METASTATIC, Cohort
from sojourn.engine.cohort.scale import shown_values
from sojourn.engine.figures.patient import timeline
from sojourn.engine.multimarker.risk import Triage
from sojourn.engine.screening.rules import BayesRule, PebRule, Rule, RuleSettings

from ..shared import people, ui
from ..shared.ui import View
from .risk import patient_risk

_TONES: dict[str, ui.Tone] = {"Routine": "plain", "Repeat": "good", "Refer": "warning"}
_LINES = {"fixed": "Fixed cut-off", "peb": "PEB"}  # short, for a phone: the marker is named beside them
Tables = list[tuple[RuleSettings, pd.DataFrame]]  # the person's visits under the rule, and then under any comparator


def flags(table: pd.DataFrame) -> Bools:
    return table["flag"].fillna(0).to_numpy(dtype=bool)


def results(person: Cohort, tables: Tables, about: str, rule: Rule, triage: Triage | None = None) -> list[View]:
    """`rule` is the first of the tables', as it was fitted."""
    bayes = rule if isinstance(rule, BayesRule) else None
    scales = [scale for one in rule.baselines for scale in one.scales] if isinstance(rule, PebRule) else []
    falling = {scale.marker.name for scale in scales if scale.marker.falls}
    end = (float(person.lag[0]), "Diagnosis" if person.is_case[0] else "Last seen") if person.has_outcomes else None
    risk, advice = (
        patient_risk(bayes, person, tables[0][1]["score"].to_numpy(), triage, end) if bayes and triage else (None, [])
    )
    story, caution = (
        _story(person, *tables[0], with_flags=not risk),
        ui.small(f"{about} A reassuring result does not rule cancer out."),
    )
    return [
        risk,
        ui.card(html.P(story) if risk else ui.lead(story), _past_fixed(*tables[0], falling), caution),
        ui.grid(*_figures(person, tables, end, not risk, falling)),
        ui.card(_visits(person, tables, advice), title="Visits"),
    ]


def past_fixed(who: str, falls: bool) -> str:
    return (
        f"{who} is itself {'below' if falls else 'above'} the cut-off for someone with no history. A personal "
        "threshold looks only for a change, and cannot say that such a level is harmless."
    )


def _past_fixed(rule: RuleSettings, table: pd.DataFrame, falling: Collection[str]) -> View:
    """A warning if the person's usual level is past their first threshold, which no history had yet moved."""
    if flags(table).all():
        return None
    for name in (name for name in rule.markers if f"threshold[{name}]" in table and "max_history" in rule.rule.uses):
        values, limits = table[[f"value[{name}]", f"threshold[{name}]"]].dropna().to_numpy().T
        if len(values) > 1 and (np.median(values) - limits[0]) * (-1 if name in falling else 1) > 0:
            return ui.notice(past_fixed(f"This person’s usual {name}", name in falling), "warning")
    return None


def _story(person: Cohort, rule: RuleSettings, table: pd.DataFrame, with_flags: bool) -> str:
    flagged, years = flags(table), figure(person.lag[0], 2)
    stage = {LOCALIZED: " with localized cancer", METASTATIC: " with metastatic cancer"}.get(int(person.stage[0]), "")
    fate, when = f"had no diagnosis in {years} years" if person.has_outcomes else f"was followed for {years} years", ""
    if person.is_case[0]:
        fate, months = (
            f"was diagnosed{stage} {years} years after the first visit",
            [figure(12 * lag, 2) for lag in person.lag[flagged]],
        )
        when = f" The first flag came {months[0]} months before diagnosis." if months else ""
    who = f"Person {person.ids[0]}" if person.ids[0] else "This patient"
    verdict = (
        f" Of {counted(int(table['flag'].count()), 'scored test')}, {rule.phrase} flagged "
        f"{flagged.sum() or 'none'}.{when}"
    )
    return f"{who} {fate}.{verdict * with_flags}"


def _figures(
    person: Cohort, tables: Tables, end: tuple[float, str] | None, with_score: bool, falling: Collection[str]
) -> list[View]:
    (rule, table), years, cards = tables[0], person.time - person.time[0], []
    if with_score and not any(name.startswith("threshold[") for name in table.columns):
        cutoff = {"Cut-off": table["cutoff"].to_numpy()}
        cards.append(
            ui.card(
                timeline("patient-score", years, table["score"].to_numpy(), flags(table), cutoff, "Score", False, end),
                title=rule.label,
            )
        )
    named = {person.position(name): name for name in rule.markers}  # a frozen rule may spell them in another case
    for k, marker in enumerate(person.markers):
        marker = marker.replace(name=named.get(k, marker.name))
        column, values = f"threshold[{marker.name}]", shown_values(person, marker.name)
        limits = {_LINES.get(one.kind, one.label): other[column].to_numpy() for one, other in tables if column in other}
        past = flags(table) & (column in table)
        if len(rule.markers) > 1 and column in table:  # any one of a panel's markers may have raised the flag
            past &= (values - table[column].to_numpy()) * (-1 if marker.name in falling else 1) > 0
        drawn = timeline(
            f"patient-marker-{k}",
            years,
            values,
            past,
            limits,
            marker.name,
            marker.transform != "none" and not (values <= 0).any(),
            end,
        )
        cards.append(
            ui.card(
                drawn if np.isfinite(values).any() else ui.small("Never measured in this person."), title=marker.name
            )
        )
    return cards


def _visits(person: Cohort, tables: Tables, advice: list[str]) -> View:
    table = tables[0][1]
    times = "age" if person.time_unit == "years" and abs(person.birth[0]) < 1e-6 else person.time_unit or "date"
    columns: list[tuple[str, list[View]]] = [
        (times.capitalize(), [people.visit_time(person, time) for time in table.iloc[:, 1]])
    ]
    for name in table.columns:
        kind, _, marker = name.removesuffix("]").partition("[")
        if marker:
            columns.append((marker if kind == "value" else f"Threshold, {marker}", list(map(figure, table[name]))))
    if "risk" in table:
        columns.append(("Risk", [percent(risk, 1) for risk in table["risk"]]))
    if advice:
        columns.append(("Triage", [one and ui.tag(one, _TONES[one]) for one in advice]))
    for rule, other in [] if advice else tables:
        marks = {1: ui.tag("Flagged", "warning"), 0: html.Span("no", className="quiet")}
        heading = _LINES.get(rule.kind, rule.label) if rule.markers == tables[0][0].markers else rule.label
        columns.append((heading, [marks.get(flag, "not scored") for flag in other["flag"].fillna(-1)]))
    header, cells = zip(*columns, strict=True)
    return ui.table(header, zip(*cells, strict=True), folds=len(header) > 4)
