"""Frozen rules, and what one of them says about the chosen cohort."""

from pathlib import PurePath

from dash import ALL, Input, callback, html

from sojourn.components.patient import marker_match
from sojourn.components.patient.applied import applied, doubt, ready_rule
from sojourn.components.patient.risk import calibration_card, ratio
from sojourn.components.shared import manage, people, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.drop_zone import drop_zone, used_up
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.freeze import Applied
from sojourn.engine.base.files import parse_record
from sojourn.engine.base.words import figure, percent
from sojourn.engine.screening.frozen import FrozenRule
from sojourn.engine.screening.rules import BayesRule
from sojourn.engine.workspace.records import StoredCohort, StoredRule

page = Page("rules", "Frozen rules", menu=(22, "Researcher"), of_cohort=("match",))
MOST_LISTED = 1_000  # on the page; the download has everyone
MOST_RULE_BYTES = 1_000_000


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
                html.B(one.name) if one.id == chosen else ui.link(one.name, ui.href("", rule=one.id)),
                one.frozen.describe(),
            ),
            manage.actions(one, ui.quiet_button("Download", {"type": "rules-download", "id": one.id})),
        ]
        for one in stored
    ]
    return ui.card(ui.table(["Rule", manage.HEADER], rows, saveable=False))


def _applied(address: Address) -> Applied:
    names = marker_match.read(address.get("match"), ready_rule(address.get("rule")), visitor.cohort(address.cohort))
    return applied(address.get("rule"), address.cohort, names)


@page.fills("rules-applied")
def show(address: Address) -> View:
    frozen = ready_rule(address.get("rule"))
    if not address.cohort:
        text = "Choose a cohort at the top of the page, or upload one. New patients need no outcome column."
        return ui.empty("Apply it to whom?", text, ui.link_button("Upload a cohort", "/cohorts", primary=True))
    name, cohort = visitor.workspace().get(StoredCohort, address.cohort).name, visitor.cohort(address.cohort)
    names = marker_match.read(address.get("match"), frozen, cohort)
    if question := marker_match.question(frozen, cohort, names):
        return question
    result, tiles, calibration = _applied(address), [], None
    if found := result.windows:
        tiles = [(percent(found["any"].fpr, 1), "false-positive rate")]
        tiles += [
            (f"{found[key].detected:,} of {len(found[key].evaluation.cases):,}", text)
            for key, text in (("12m", "cancers flagged within 12 months"), ("any", "at any time"))
        ]
    if isinstance(frozen.rule, BayesRule) and "risk" in result.table and not cohort.design.withheld_because:
        calibration = calibration_card(
            cohort, result.table["risk"].to_numpy(), frozen.rule.setup.horizon, "On this cohort."
        )
    same = "This looks like the cohort that the rule was fitted on, which flatters it. Choose another above."
    return [
        doubt(frozen, address.get("rule")),
        marker_match.reminder(names),
        ui.notice(same) if frozen.trained_on == cohort.counts else None,
        ui.card(
            ui.lead(f"In “{name}”, this rule {result.describe()}"),
            ui.stats(*tiles) if tiles else None,
            ui.row(ui.button("Download every visit’s flag", "rules-scores")),
        ),
        _flagged(result, address) if len(result.latest) else None,
        calibration,
    ]


def _flagged(result: Applied, address: Address) -> View:
    cohort, visits = result.cohort, result.table
    measure, words = ("Likelihood ratio", ratio) if isinstance(result.rule.rule, BayesRule) else ("Score", figure)
    shared = {"rule": address.get("rule"), "match": address.get("match"), "among": address.cohort}
    rows = [
        [
            ui.link(people.label(cohort, cohort.person[v]), ui.href("/patient", **shared, person=cohort.person[v])),
            people.visit_time(cohort, visits.iloc[v, 1]),
            percent(visits["risk"].iloc[v], 1) if "risk" in visits else words(result.scores[v]),
        ]
        for v in result.latest[:MOST_LISTED]
    ]
    when = f"Time in the file, in {cohort.time_unit}" if cohort.time_unit else "Date"
    is_whole = len(rows) == len(result.latest)
    cut = "" if is_whole else f" These are the first {len(rows):,}; the download has all {len(result.latest):,}."
    return ui.card(
        ui.table(["Person", when, "Risk" if "risk" in visits else measure], rows, saveable=is_whole),
        title="Flagged at their latest test",
        hint=f"The highest scores first.{cut} A result that is not flagged does not rule cancer out.",
        aside=ui.quiet_button("Download this list", "rules-flagged"),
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


@page.on_click("rules-flagged")
def download_flagged(address: Address) -> None:
    ui.download("flagged-at-latest-test.csv", _applied(address).flagged)
