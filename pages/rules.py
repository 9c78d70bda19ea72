"""Frozen rules, and what one of them says about the chosen cohort."""

from pathlib import PurePath

import dash
import numpy as np
from dash import ALL, Input, Output, State, callback, dcc, html

from sojourn.components.patient import marker_match, person
from sojourn.components.patient.applied import applied, doubt, ready_rule
from sojourn.components.patient.risk import calibration_card, ratio
from sojourn.components.shared import manage, people, ui, visitor
from sojourn.components.shared.drop_zone import drop_zone, used_up
from sojourn.components.shared.ui import View
from sojourn.engine.base.errors import counted
from sojourn.engine.base.files import parse_record
from sojourn.engine.base.words import figure, percent
from sojourn.engine.multimarker.score import BayesRule
from sojourn.engine.screening.evaluate import WINDOWS, Evaluation
from sojourn.engine.screening.frozen import FrozenRule
from sojourn.engine.screening.outcomes import Outcomes
from sojourn.engine.workspace.records import StoredCohort, StoredRule

PATH, TITLE = "/rules", "Frozen rules"
MOST_LISTED = 50
MOST_RULE_BYTES = 1_000_000


def layout(cohort: str | None = None, rule: str | None = None, match: str | None = None, **_: str) -> View:
    stored = visitor.workspace().all(StoredRule)
    chosen = next((one for one in stored if one.id == rule), stored[0] if stored else None)
    nothing = ui.empty(
        "No frozen rule yet",
        "Freeze a rule once you have chosen it, or open a rule file from a colleague. Then apply it, unchanged, to "
        "another cohort or to new patients.",
        ui.link_button("Choose a rule to freeze", ui.href("/screening", cohort=cohort, tab="keep"), primary=True),
    )
    return ui.page(
        TITLE,
        "What does a rule that was locked on one cohort say about other people?",
        dcc.Store(id="rules-shown", data={"cohort": cohort, "rule": chosen and chosen.id, "match": match}),
        *([_listing(stored, chosen, cohort), ui.live("rules-applied")] if chosen else [nothing]),
        aside=drop_zone("rules-file", "Open a rule file"),
    )


def _listing(stored: list[StoredRule], chosen: StoredRule, cohort: str | None) -> View:
    rows = [
        [
            ui.with_detail(
                html.B(one.name) if one == chosen else ui.link(one.name, ui.href(PATH, cohort=cohort, rule=one.id)),
                one.frozen.describe(),
            ),
            manage.actions(one, ui.quiet_button("Download", {"type": "rules-download", "id": one.id})),
        ]
        for one in stored
    ]
    return ui.card(ui.table(["Rule", manage.HEADER], rows, saveable=False))


@callback(Output("rules-applied", "children"), Input("rules-shown", "data"))
@ui.explained
def show(shown: dict[str, str]) -> View:
    if not shown["cohort"]:
        text = "Choose a cohort at the top of the page, or upload one. New patients need no outcome column."
        return ui.empty("Apply it to whom?", text, ui.link_button("Upload a cohort", "/cohorts", primary=True))
    name, cohort = visitor.workspace().get(StoredCohort, shown["cohort"]).name, visitor.cohort(shown["cohort"])
    frozen = ready_rule(shown["rule"])
    names = marker_match.read(shown["match"], frozen, cohort)
    if question := marker_match.question(frozen, cohort, names, PATH, shown):
        return question
    visits = applied(shown["rule"], shown["cohort"], names)
    scores, flags = visits["score"].to_numpy(), person.flags(visits)
    scored = np.flatnonzero(~np.isnan(scores))
    latest = scored[np.diff(cohort.person[scored], append=-1) != 0]
    latest = latest[flags[latest]]
    measure, words = ("Likelihood ratio", ratio) if isinstance(frozen.rule, BayesRule) else ("Score", figure)
    rows = [
        [
            ui.link(people.label(cohort, cohort.person[v]), ui.href("/patient", **shown, person=cohort.person[v])),
            people.visit_time(cohort, visits.iloc[v, 1]),
            percent(visits["risk"].iloc[v], 1) if "risk" in visits else words(scores[v]),
        ]
        for v in latest[np.argsort(-scores[latest])][:MOST_LISTED]
    ]
    sentence = (
        f"In “{name}”, this rule flags {flags.sum():,} of {counted(len(scored), 'test')}. It flags the latest test of "
        f"{counted(len(latest), 'person', 'people')}."
    )
    tiles = []
    if cohort.has_outcomes and not cohort.is_case.all():
        found = {key: Outcomes(Evaluation(cohort, scores, window), flags) for key, window in WINDOWS.items()}
        tiles = [(percent(found["any"].fpr, 1), "false-positive rate")]
        tiles += [
            (f"{found[key].detected:,} of {len(found[key].evaluation.cases):,}", text)
            for key, text in (("12m", "cancers flagged within 12 months"), ("any", "at any time"))
        ]
    rule, calibration = frozen.rule, None
    if isinstance(rule, BayesRule) and rule.calibration and not cohort.design.withheld_because:
        calibration = calibration_card(cohort, rule.calibration.risk(scores), rule.setup.horizon, "On this cohort.")
    when = f"Time in the file, in {cohort.time_unit}" if cohort.time_unit else "Date"
    listed = ui.table(["Person", when, "Risk" if "risk" in visits else measure], rows)
    same = (
        "This looks like the cohort that the rule was fitted on, which flatters it. Choose another at the top of "
        "the page."
    )
    return [
        doubt(frozen, shown["rule"]),
        marker_match.reminder(names, PATH, shown),
        ui.notice(same) if frozen.trained_on == cohort.counts else None,
        ui.card(
            ui.lead(sentence),
            ui.stats(*tiles) if tiles else None,
            ui.row(ui.button("Download every visit’s flag", "rules-scores")),
        ),
        ui.card(
            listed,
            title="Flagged at their latest test",
            hint=f"The highest scores first, up to {MOST_LISTED}. A result that is not flagged does not rule "
            "cancer out.",
        )
        if rows
        else None,
        calibration,
    ]


@callback(Input("rules-file", "data"), State("rules-shown", "data"), prevent_initial_call=True)
def open_file(upload: str, shown: dict[str, str]) -> None:
    ui.clicked()
    with used_up(upload) as (name, path), path.open("rb") as file:
        frozen = parse_record(file.read(MOST_RULE_BYTES), FrozenRule, name)
    rule = visitor.workspace().add(StoredRule(name=PurePath(name).stem or name, frozen=frozen))
    ui.go(PATH, cohort=shown["cohort"], rule=rule.id)


@callback(Input({"type": "rules-download", "id": ALL}, "n_clicks"), prevent_initial_call=True)
def download_rule(_: list[int]) -> None:
    ui.download(
        "sojourn-rule.json",
        visitor.workspace().get(StoredRule, ui.clicked()["id"]).frozen.model_dump_json(indent=1).encode(),
    )


@callback(Input("rules-scores", "n_clicks"), State("rules-shown", "data"), prevent_initial_call=True)
def download_scores(_: int, shown: dict[str, str]) -> None:
    ui.clicked()
    names = marker_match.read(shown["match"], ready_rule(shown["rule"]), visitor.cohort(shown["cohort"]))
    ui.download("flags.csv", applied(shown["rule"], shown["cohort"], names))


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=22, group="Researcher"
)
