"""One person of the cohort: their markers, thresholds, flags and diagnosis. The address holds a position, not an ID."""

from typing import Any, NamedTuple

import dash
import numpy as np
import pandas as pd
from dash import Input, Output, State, callback, dcc, html, set_props

from components import ui, visitor
from components.applied import applied
from components.choose_cohort import cohort_page
from components.figures.patient import timeline
from components.screening.contest import Choices, Contest, entrants
from components.screening.headline import in_a_sentence
from components.ui import View
from engine.cohort.data import LOCALIZED, METASTATIC, Cohort
from engine.cohort.scale import shown_values
from engine.errors import counted
from engine.screening.rules import RuleSettings
from engine.words import figure, rate
from engine.workspace.records import StoredCohort, StoredRule

PATH, TITLE = "/patient", "Patient"
MOST_OFFERED = 50


class Judged(NamedTuple):
    """A cohort with each visit's result under the chosen rule, and then under its comparator if it has one."""

    cohort: Cohort
    tables: list[tuple[RuleSettings, pd.DataFrame]]
    about: str


def _judged(shown: dict[str, Any], rule: str) -> Judged:
    if not rule.isdecimal() or len(rule) > 3:
        frozen = visitor.workspace().get(StoredRule, rule).frozen
        return Judged(
            visitor.cohort(shown["cohort"]), [(frozen.settings, applied(rule, shown["cohort"]))], frozen.describe()
        )
    contest = Contest(shown["cohort"], Choices.from_address(shown["view"]).replace(rule=int(rule)))
    tables = [(one, contest.visits(one)) for one in contest.pair]
    about = f"Thresholds are set for a false-positive rate of {rate(contest.choices.fpr)}. {contest.checked_by}"
    return Judged(contest.study.split.evaluated, tables, about)


def _options(cohort: Cohort, chosen: int, search: str = "") -> list[dict[str, str]]:
    """The chosen person, and the first few who match: cases first."""
    matches = np.flatnonzero(np.strings.find(np.strings.lower(cohort.ids), search.lower()) >= 0)
    people = matches[np.lexsort((np.strings.str_len(cohort.ids[matches]), ~cohort.is_case[matches] & (not search)))]
    return [
        {"value": str(i), "label": f"{cohort.ids[i]}{' (case)' * int(cohort.is_case[i])}"}
        for i in dict.fromkeys([chosen, *people[:MOST_OFFERED]])
    ]


@cohort_page(PATH, TITLE, "What did the rule see in one person, and when?", "liver")
def layout(cohort: StoredCohort, person: str = "", view: str | None = None, rule: str | None = None, **_: str) -> View:
    rules = (
        {str(i): one.label for i, one in enumerate(entrants([marker.name for marker in cohort.markers]))}
        if cohort.has_outcomes
        else {}
    )
    rules |= {one.id: f"Frozen: {one.name}" for one in visitor.workspace().all(StoredRule)}
    if not rules:
        return ui.empty(
            "No rule to apply",
            "These patients have no outcomes to learn from. Freeze a rule on another cohort first.",
            ui.link_button("Frozen rules", ui.href("/rules", cohort=cohort.id), True),
        )
    wanted = rule or str(Choices.from_address(view).rule)
    chosen, shown = wanted if wanted in rules else next(iter(rules)), {"cohort": cohort.id, "view": view}
    people = _judged(shown, chosen).cohort
    position = (
        int(person) % len(people.ids)
        if str(person).isdecimal()
        else int(np.argmax(people.is_case * np.diff(people.first_visit)))
    )
    chooser = ui.select(
        "patient-person", "Person", {}, str(position), searchable=True, nothingFoundMessage="No such ID"
    )
    chooser.data = _options(people, position)
    return ui.stack(
        dcc.Store(id="patient-shown", data=shown),
        ui.card(
            ui.grid(chooser, ui.select("patient-rule", "Rule", rules, chosen), kind="fields"), className="no-print"
        ),
        ui.live("patient-results"),
    )


@callback(
    Output("patient-person", "data"),
    Input("patient-person", "searchValue"),
    State("patient-person", "value"),
    State("patient-rule", "value"),
    State("patient-shown", "data"),
    prevent_initial_call=True,
)
def search(text: str | None, person: str, rule: str, shown: dict[str, Any]) -> list[dict[str, str]]:
    cohort = _judged(shown, rule).cohort
    position = int(person) % len(cohort.ids)
    typed = (text or "").removesuffix(" (case)")
    return _options(cohort, position, "" if typed == cohort.ids[position] else typed)


@callback(
    Output("patient-results", "children"),
    Input("patient-person", "value"),
    Input("patient-rule", "value"),
    State("patient-shown", "data"),
)
@ui.explained
def show(person: str, rule: str, shown: dict[str, Any]) -> View:
    set_props("address", {"data": ui.href(PATH, **shown, person=person, rule=rule)})
    cohort, whole, about = _judged(shown, rule)
    position = int(person) % len(cohort.ids)
    visits = slice(*cohort.first_visit[position : position + 2])
    tables = [(settings, table.iloc[visits]) for settings, table in whole]
    alone = cohort.subset(np.arange(len(cohort.ids)) == position)
    return [
        ui.card(
            ui.lead(_story(alone, *tables[0])),
            ui.small(f"{about} A result that is not flagged does not rule cancer out."),
        ),
        ui.grid(*_figures(alone, tables)),
        ui.card(_visits(alone, tables), title="Visits"),
    ]


def _flags(table: pd.DataFrame) -> np.ndarray:
    return table["flag"].fillna(0).to_numpy(dtype=bool)


def _story(person: Cohort, rule: RuleSettings, table: pd.DataFrame) -> str:
    flags, years = _flags(table), figure(person.lag[0], 2)
    stage = {LOCALIZED: " with localized cancer", METASTATIC: " with metastatic cancer"}.get(int(person.stage[0]), "")
    fate = (
        f"was diagnosed{stage} {years} years after the first visit"
        if person.is_case[0]
        else f"had no diagnosis in {years} years"
        if person.has_outcomes
        else f"was followed for {years} years"
    )
    first = (
        f", first {figure(12 * person.lag[flags][0], 2)} months before diagnosis"
        if flags.any() and person.is_case[0]
        else ""
    )
    return (
        f"Person {person.ids[0]} {fate}. Of {counted(len(flags), 'test')}, {in_a_sentence(rule)} flagged "
        f"{flags.sum() or 'none'}{first}."
    )


def _figures(person: Cohort, tables: list[tuple[RuleSettings, pd.DataFrame]]) -> list[View]:
    (rule, table), years = tables[0], person.time - person.time[0]
    end, cards = (float(person.lag[0]), "Diagnosis" if person.is_case[0] else "Last seen"), []
    if not any(name.startswith("threshold[") for name in table.columns):
        figure = timeline(
            "patient-score",
            years,
            table["score"].to_numpy(),
            _flags(table),
            {"Cut-off": table["cutoff"].to_numpy()},
            "Score",
            False,
            end,
        )
        cards.append(ui.card(figure, title=rule.label))
    for k, marker in enumerate(person.markers):
        column = f"threshold[{marker.name}]"
        limits = {one.label: other[column].to_numpy() for one, other in tables if column in other}
        values = shown_values(person, marker.name)
        past = (
            (values - table[column].to_numpy()) * (-1 if marker.falls else 1) > 0
            if column in table
            else np.zeros(len(years), dtype=bool)
        )
        logarithmic = marker.transform != "none" and not (values <= 0).any()
        drawn = timeline(
            f"patient-marker-{k}",
            years,
            values,
            past if len(rule.markers) > 1 else _flags(table) & (column in table),
            limits,
            marker.name,
            logarithmic,
            end,
        )
        cards.append(
            ui.card(
                drawn if np.isfinite(values).any() else ui.small("Never measured in this person."), title=marker.name
            )
        )
    return cards


def _visits(person: Cohort, tables: list[tuple[RuleSettings, pd.DataFrame]]) -> View:
    table = tables[0][1]
    numbers = {
        name.replace("value[", "").replace("threshold[", "Threshold, ").removesuffix("]"): table[name]
        for name in table.columns
        if name.startswith(("value[", "threshold["))
    }
    times = [figure(time) if person.time_unit else time for time in table.iloc[:, 1]]
    flags = [
        [ui.tag("Flagged", "warning") if flag else html.Span("no", className="quiet") for flag in _flags(other)]
        for _, other in tables
    ]
    rows = zip(times, *(map(figure, column) for column in numbers.values()), *flags, strict=True)
    return ui.table([(person.time_unit or "date").capitalize(), *numbers, *(one.label for one, _ in tables)], rows)


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=11, group="Clinician"
)
