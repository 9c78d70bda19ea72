"""One person's results under a rule."""

from collections.abc import Collection, Sequence
from itertools import repeat

import numpy as np
import pandas as pd
from dash import html

from sojourn.engine.analyses.verdict import time_span
from sojourn.engine.base.arrays import Bools
from sojourn.engine.base.errors import counted, some
from sojourn.engine.base.words import figure
from sojourn.engine.cohort.data import LOCALIZED, METASTATIC, Cohort
from sojourn.engine.cohort.scale import scales_in, shown_values
from sojourn.engine.figures.patient import timeline
from sojourn.engine.multimarker.risk import REVIEW, Triage
from sojourn.engine.screening.reach import Reach
from sojourn.engine.screening.rules import BayesRule, PebRule, Rule, RuleSettings
from sojourn.engine.screening.visits import BEYOND, NOT_FLAGGED, NOT_SCORED

from ..shared import people, ui
from ..shared.ui import View
from .risk import measure_column, patient_risk
from .triage import tag

_LINES = {"fixed": "Fixed cut-off", "peb": "PEB"}  # short, for a phone: the marker is named beside them
Tables = list[tuple[RuleSettings, pd.DataFrame]]  # the person's visits under the rule, and then under any comparator
Signs = dict[str, Sequence[str]]  # for a column of typed values, each visit's `<` or `>`


def flags(table: pd.DataFrame) -> Bools:
    return table["flag"].fillna(0).to_numpy(dtype=bool)


def results(
    person: Cohort,
    tables: Tables,
    about: str,
    rule: Rule,
    triage: Triage | None = None,
    reaches: Sequence[Reach] = (),
    signs: Signs | None = None,
) -> list[View]:
    """`rule` is the first of the tables', as it was fitted. With `triage`, that table has its advice."""
    falling = {scale.marker.name for scale in scales_in(rule) if scale.marker.falls}
    end = (float(person.lag[0]), "Diagnosis" if person.is_case[0] else "Last seen") if person.has_outcomes else None
    settings, table = tables[0]
    story, unscored, risk = _story(person, settings, table), _unscored(person, table), None
    summary: list[View]
    if triage and isinstance(rule, BayesRule):
        risk, summary = patient_risk(rule, person, table, triage, end, unscored), [html.P(story)]
    elif unscored:
        summary = [ui.lead(unscored), html.P(story)]
    elif table["result"].iloc[-1] == BEYOND:
        summary = [ui.lead(f"The latest test needs a clinician’s review. {table['note'].iloc[-1]}"), html.P(story)]
    else:
        summary = [ui.lead(story), _past_fixed(settings, table, falling) if isinstance(rule, PebRule) else None]
    return [
        risk,
        ui.card(*summary, ui.small(f"{about} A reassuring result does not rule cancer out.")),
        ui.grid(*_figures(person, tables, end, not risk, falling)),
        ui.card(_visits(person, tables, signs or {}), title="Visits", hint=_ranges(table, reaches)),
    ]


def _unscored(person: Cohort, table: pd.DataFrame) -> str:
    """Why the latest visit has no answer, with the last answer that there is; empty if it has one."""
    if table["result"].iloc[-1] != NOT_SCORED:
        return ""
    text, scored = f"The latest visit could not be scored. {table['note'].iloc[-1]}", table["result"] != NOT_SCORED
    if not scored.any():
        return f"{text} This person has no scored test."
    last = np.flatnonzero(scored)[-1]
    answer = ", ".join(table.filter(["result", "triage"]).iloc[last]).lower()
    return f"{text} The last scored test was {time_span(person.time[-1] - person.time[last])} earlier: {answer}."


def _ranges(table: pd.DataFrame, reaches: Sequence[Reach]) -> str:
    if not table.filter(["result", "triage"]).isin([BEYOND, REVIEW]).any(axis=None):
        return ""
    limits = some((f"{one.marker} {'down' if one.falls else 'up'} to {figure(one.limit)}" for one in reaches), 10)
    text = "“Beyond range” is a level that hardly any cancer-free person had in the rule’s training cohort."
    return f"{text} The rule can judge {limits}." if limits else text


def past_fixed(who: str, falls: bool) -> str:
    return (
        f"{who} is itself {'below' if falls else 'above'} the cut-off for someone with no history. A personal "
        "threshold looks only for a change, and cannot say that such a level is harmless."
    )


def _past_fixed(rule: RuleSettings, table: pd.DataFrame, falling: Collection[str]) -> View:
    """A warning if the person's usual level is past their first threshold, which no history had yet moved."""
    if flags(table).all():
        return None
    for name in (name for name in rule.markers if f"threshold[{name}]" in table):
        values, limits = table[[f"value[{name}]", f"threshold[{name}]"]].dropna().to_numpy().T
        if len(values) > 1 and (np.median(values) - limits[0]) * (-1 if name in falling else 1) > 0:
            return ui.notice(past_fixed(f"This person’s usual {name}", name in falling), "warning")
    return None


def _story(person: Cohort, rule: RuleSettings, table: pd.DataFrame) -> str:
    flagged, when = flags(table), ""
    span = time_span(person.lag[0] if person.has_outcomes else person.time[-1] - person.time[0])
    stage = {LOCALIZED: " with localized cancer", METASTATIC: " with metastatic cancer"}.get(int(person.stage[0]), "")
    fate = f"had no diagnosis in {span}" if person.has_outcomes else f"was followed for {span}"
    if person.competing[0]:
        fate = f"had a competing event {span} after the first visit"
    if person.is_case[0]:
        fate = f"was diagnosed{stage} {span} after the first visit"
        when = f" The first flag came {time_span(person.lag[flagged][0])} before diagnosis." if flagged.any() else ""
    who = f"Person {person.ids[0]}" if person.ids[0] else "This patient"
    results = table["result"].value_counts()
    verdict = (
        f"Of {counted(int(table['flag'].count()), 'scored test')}, {rule.phrase} flagged {flagged.sum() or 'none'}"
    )
    if flagged[-1]:
        verdict += ", including the latest" if flagged.sum() > 1 else ", the latest"
    if BEYOND in results:
        verdict += f", and cannot judge the level at {results[BEYOND]}{' more' if flagged.any() else ''}"
    missed = f" It could not score {counted(int(results[NOT_SCORED]), 'visit')}." if NOT_SCORED in results else ""
    return f"{who} {fate}. {verdict}.{when}{missed}" if table["flag"].count() else f"{who} {fate}."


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


def _visits(person: Cohort, tables: Tables, signs: Signs) -> View:
    table = tables[0][1]
    times = "age" if person.time_unit == "years" and abs(person.birth[0]) < 1e-6 else person.time_unit or "date"
    columns: list[tuple[str, list[View]]] = [
        (times.capitalize(), [people.visit_time(person, time) for time in table.iloc[:, 1]])
    ]
    for name in table.columns:
        kind, _, marker = name.removesuffix("]").partition("[")
        if marker:
            columns.append(
                (
                    marker if kind == "value" else f"Threshold, {marker}",
                    [sign + figure(one) for sign, one in zip(signs.get(name, repeat("")), table[name], strict=False)],
                )
            )
    if "triage" in table:
        columns += [measure_column(table), ("Triage", list(map(tag, table["triage"])))]
    for rule, other in tables:
        heading = _LINES.get(rule.kind, rule.label) if rule.markers == tables[0][0].markers else rule.label
        columns.append((heading, list(map(_result, other["result"], other["note"]))))
    header, cells = zip(*columns, strict=True)
    return ui.table(header, zip(*cells, strict=True), folds=len(header) > 4)


def _result(result: str, note: str) -> View:
    if result == NOT_SCORED:
        return ui.with_detail("not scored", note)
    return html.Span("no", className="quiet") if result == NOT_FLAGGED else tag(result)
