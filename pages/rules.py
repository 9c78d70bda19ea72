"""Frozen rules, and what one of them says about the chosen cohort."""

from pathlib import PurePath
from typing import NamedTuple

import pandas as pd
from dash import ALL, Input, callback, html

from sojourn.components.patient import marker_match, triage
from sojourn.components.patient.applied import applied, doubt, ready_rule
from sojourn.components.patient.risk import measure_column
from sojourn.components.screening.risk import judged
from sojourn.components.shared import manage, people, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.drop_zone import drop_zone, used_up
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.freeze import Applied
from sojourn.engine.base.errors import within
from sojourn.engine.base.files import parse_record
from sojourn.engine.base.words import figure, percent
from sojourn.engine.screening.frozen import FrozenRule
from sojourn.engine.screening.visits import BEYOND
from sojourn.engine.workspace.records import StoredCohort, StoredRule

page = Page("rules", "Frozen rules", menu=(22, "Researcher"), of_cohort=("match",))
MOST_LISTED = 1_000  # on the page; the download has everyone
MOST_RULE_BYTES = 1_000_000


class Listed(NamedTuple):
    title: str
    hint: str
    file: str


LISTS = {  # by their names in `Applied`
    "flagged": Listed(
        "Flagged at their latest test",
        "The highest first. A result that is not flagged does not rule cancer out.",
        "flagged-at-latest-test.csv",
    ),
    "not_cleared": Listed(
        "Not flagged, but in need of attention",
        "Their latest test does not pass the rule’s cut-off, and is no reassurance.",
        "not-cleared-at-latest-test.csv",
    ),
    "unscored": Listed(
        "Could not be scored", "Latest visits first: those people have no current result.", "not-scored.csv"
    ),
}


@page.layout
def layout(address: Address) -> View:
    stored = visitor.workspace().all(StoredRule)
    if stored:
        address.pin(rule=address.get("rule", stored[0].id))
    nothing = ui.empty(
        "No frozen rule yet",
        "Freeze a rule once you have chosen it, or open a rule file from a colleague. Then apply it, unchanged, to "
        "another cohort or to new patients.",
        ui.link_button("Choose a rule to freeze", ui.href("/screening", tab="keep"), primary=True),
    )
    return ui.page(
        page.title,
        "What does a rule that was locked on one cohort say about other people?",
        _listing(stored, address.get("rule")) if stored else nothing,
        ui.live("rules-applied") if address.get("rule") else None,
        aside=drop_zone("rules-file", "Open a rule file"),
    )


def _listing(stored: list[StoredRule], chosen: str) -> View:
    rows = [
        [
            ui.with_detail(
                [
                    html.B(one.name) if one.id == chosen else ui.link(one.name, ui.href("", rule=one.id)),
                    " ",
                    _doubt(one.frozen),
                ],
                one.frozen.origin,
            ),
            manage.actions(one, ui.quiet_button("Download", {"type": "rules-download", "id": one.id})),
        ]
        for one in stored
    ]
    return ui.card(ui.table(["Rule", manage.HEADER], rows, saveable=False, folds=True))


def _doubt(frozen: FrozenRule) -> View:
    """The chosen rule has the reason below."""
    if not frozen.converged:
        return ui.tag("Not converged", "warning")
    return ui.tag("Fails its checks", "warning") if frozen.misfit else None


def _applied(address: Address) -> Applied:
    names = marker_match.read(address.get("match"), ready_rule(address.get("rule")), visitor.cohort(address.cohort))
    result = applied(address.get("rule"), address.cohort, names)
    if not (measure := result.rule.triaged_by):
        return result
    with within("On Patient"):
        return result.triaged(triage.read(address, measure))


@page.fills("rules-applied")
def show(address: Address) -> View:
    frozen = ready_rule(address.get("rule"))
    warning = doubt(frozen, address.get("rule"))
    if not address.cohort:
        text = "Choose a cohort at the top of the page, or upload one. New patients need no outcome column."
        return [warning, ui.empty("Apply it to whom?", text, ui.link_button("Upload a cohort", "/cohorts", True))]
    name, cohort = visitor.workspace().get(StoredCohort, address.cohort).name, visitor.cohort(address.cohort)
    names = marker_match.read(address.get("match"), frozen, cohort)
    if question := marker_match.question(frozen, cohort, names):
        return question
    result, tiles = _applied(address), []
    if found := result.windows:
        tiles = [(percent(found["any"].fpr, 1), "false-positive rate")]
        tiles += [
            (f"{found[key].detected:,} of {len(found[key].evaluation.cases):,}", text)
            for key, text in (("12m", "cancers flagged within 12 months"), ("any", "at any time"))
        ]
    same = "This looks like the cohort that the rule was fitted on, which flatters it. Choose another above."
    return [
        warning,
        marker_match.reminder(names),
        ui.notice(same) if frozen.trained_on == cohort.counts else None,
        ui.card(
            ui.lead(f"In “{name}”, this rule {result.describe()}"),
            ui.stats(*tiles) if tiles else None,
            ui.small(_about_triage(frozen, address)),
            ui.small(_set_aside(address)),
            ui.row(ui.button("Download every visit’s flag", "rules-scores")),
        ),
        *_lists(result, address),
        *(judged(result.risks, frozen.settings.label, "On this cohort.") if result.risks else []),
    ]


def _about_triage(frozen: FrozenRule, address: Address) -> str:
    if not (measure := frozen.triaged_by):
        return ""
    return f"{triage.describe(triage.read(address, measure), measure)} Set these cut-offs on Patient."


def _set_aside(address: Address) -> str:
    reading = visitor.reading(address.cohort)
    if not reading.set_aside:
        return ""
    return f"{reading.describe_set_aside()} when the file was read. Cohorts says which, and why."


def _lists(result: Applied, address: Address) -> list[View]:
    flagged, not_cleared, unscored = (
        one.head(MOST_LISTED) for one in (result.flagged, result.not_cleared, result.unscored)
    )
    last = [
        "None" if pd.isna(time) else ui.with_detail(answer, f"at {people.visit_time(result.cohort, time)}")
        for time, answer in zip(unscored["last_scored"], unscored["last_result"], strict=True)
    ]
    why = [
        ui.with_detail(note, "Their latest visit") if latest else note
        for note, latest in zip(unscored["note"], unscored["latest"], strict=True)
    ]
    reasons = [
        note if one == BEYOND else "Past a cut-off for triage."
        for one, note in zip(not_cleared["result"], not_cleared["note"], strict=True)
    ]
    return [
        _list(result, address, "flagged", _answers(flagged)),
        _list(result, address, "not_cleared", {"Why": reasons} | _answers(not_cleared)),
        _list(result, address, "unscored", {"Why": why, "Last scored test": last}),
    ]


def _answers(visits: pd.DataFrame) -> dict[str, list[View]]:
    if "triage" not in visits:
        return {"Score": list(map(figure, visits["score"]))}
    heading, measures = measure_column(visits)
    return {heading: list(measures), "Triage": list(map(triage.tag, visits["triage"]))}


def _list(result: Applied, address: Address, name: str, columns: dict[str, list[View]]) -> View:
    cohort, visits, about = result.cohort, getattr(result, name), LISTS[name]
    if visits.empty:
        return None
    shown, with_results = visits.head(MOST_LISTED), len(visitor.cohort(address.cohort).ids)
    shared = {"rule": address.get("rule"), "match": address.get("match"), "among": address.cohort}
    links = [
        ui.link(people.label(cohort, person), ui.href("/patient", **shared, person=person))
        if person < with_results
        else people.label(cohort, person)
        for person in cohort.person[shown.index]
    ]
    when = f"Time in the file, in {cohort.time_unit}" if cohort.time_unit else "Date"
    columns = {"Person": links, when: [people.visit_time(cohort, time) for time in shown.iloc[:, 1]]} | columns
    is_whole = len(shown) == len(visits)
    cut = "" if is_whole else f" These are the first {len(shown):,}; the download has all {len(visits):,}."
    return ui.card(
        ui.table(list(columns), zip(*columns.values(), strict=True), 3 if "Why" in columns else 1, is_whole),
        title=about.title,
        hint=about.hint + cut,
        aside=ui.quiet_button("Download this list", {"type": "rules-list", "name": name}),
    )


@callback(Input("rules-file", "data"), prevent_initial_call=True)
def open_file(upload: str) -> None:
    ui.clicked()
    with used_up(upload) as (name, path), path.open("rb") as file:
        frozen = parse_record(file.read(MOST_RULE_BYTES), FrozenRule, name)
    ui.go("", rule=visitor.workspace().add(StoredRule(name=PurePath(name).stem or name, frozen=frozen)).id)


@page.on_click({"type": "rules-download", "id": ALL})
def download_rule(address: Address) -> None:
    ui.download("sojourn-rule.json", ready_rule(ui.clicked()["id"]).model_dump_json(indent=1).encode())


@page.on_click("rules-scores")
def download_scores(address: Address) -> None:
    ui.download("flags.csv", _applied(address).table)


@page.on_click({"type": "rules-list", "name": ALL})
def download_list(address: Address) -> None:
    name = ui.clicked()["name"]
    ui.download(LISTS[name].file, getattr(_applied(address), name))
