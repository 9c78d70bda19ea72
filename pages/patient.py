"""One person: their markers, thresholds, flags and risk. The address holds their position, never their ID."""

from typing import Any

import dash
import numpy as np
from dash import Input, Output, State, callback, clientside_callback, dcc, html, set_props
from dash.exceptions import PreventUpdate

from sojourn.components.patient import marker_match, person
from sojourn.components.patient.applied import doubt, ready_rule, ready_rules
from sojourn.components.screening import bayes
from sojourn.components.screening.contest import Choices, Contest
from sojourn.components.shared import people, ui
from sojourn.components.shared.choose_cohort import cohort_page
from sojourn.components.shared.ui import View
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import rate
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.cohort.typed import typed_visits
from sojourn.engine.multimarker.risk import Triage
from sojourn.engine.multimarker.score import BayesRule
from sojourn.engine.workspace.records import StoredCohort

PATH, TITLE, NEW = "/patient", "Patient", "new"
MOST_MATCHES = 50  # of a cohort that is too large to offer whole
Shown = dict[str, Any]


def _contest(shown: Shown, rule: str) -> Contest | None:
    """A rule is either a position in the contest, or the ID of one that is ready to apply."""
    is_position = len(rule) <= 3 and rule.isdecimal()
    return (
        Contest(shown["cohort"], Choices.from_address(shown["view"]).replace(rule=int(rule))) if is_position else None
    )


def _cohort(shown: Shown) -> Cohort:
    """The people whom the Screening page judged, if the user came from there. They are the same for every rule."""
    contest = Contest(shown["cohort"], Choices.from_address(shown["view"]))
    return contest.study.split.evaluated if shown["view"] and contest.cohort.has_outcomes else contest.cohort


def _options(cohort: Cohort, chosen: str, search: str = "") -> list[dict[str, str]]:
    """The chosen person, and those who match: cases first."""
    matches = np.flatnonzero(np.strings.find(np.strings.lower(cohort.ids), search.lower()) >= 0)
    matches = matches[np.lexsort((np.strings.str_len(cohort.ids[matches]), ~cohort.is_case[matches] & (not search)))]
    first = [] if chosen == NEW else [int(chosen) % len(cohort.ids)]
    matches = matches if len(cohort.ids) <= people.MOST_OFFERED else matches[:MOST_MATCHES]
    return [
        {"value": NEW, "label": "A new patient…"},
        *people.options(cohort, list(dict.fromkeys([*first, *matches]))),
    ]


@cohort_page(PATH, TITLE, "What did a rule see in one person, and when? PEB is the personal threshold.", "liver")
def layout(cohort: StoredCohort, view: str | None = None, rule: str | None = None, **query: str) -> View:
    contest = Contest(cohort.id, Choices.from_address(view))
    shown = {"cohort": cohort.id, "view": view, "match": query.get("match")}
    rules = {str(i): one.label for i, one in enumerate(contest.rules) if cohort.has_outcomes and contest.is_ready(one)}
    rules |= ready_rules(cohort.id)
    if not rules:
        text = "These patients have no outcomes to learn from. Freeze a rule on another cohort first."
        return ui.empty(
            "No rule to apply", text, ui.link_button("Frozen rules", ui.href("/rules", cohort=cohort.id), True)
        )
    rule = next(one for one in (rule, str(contest.choices.rule), *rules) if one in rules)
    everyone, wanted = _cohort(shown), str(query.get("person"))
    chosen = (
        wanted
        if wanted == NEW
        else str(int(wanted) % len(everyone.ids) if wanted.isdecimal() else people.telling_case(everyone))
    )
    typed = ui.results_box("patient-typed", "The new patient’s visits")
    fields = [
        people.chooser("patient-person", everyone, np.arange(0), value=chosen, data=_options(everyone, chosen), w=None),
        ui.select("patient-rule", "Rule", rules, rule, wide=True),
        *(ui.number(f"patient-{name}", name, None, display="none") for name in Triage.model_fields),
    ]
    controls = ui.card(
        ui.grid(*fields, kind="fields"), html.Div(typed, id="patient-new", hidden=True), className="no-print"
    )
    return ui.stack(dcc.Store(id="patient-shown", data=shown), controls, ui.live("patient-results"))


clientside_callback(f"person => person !== '{NEW}'", Output("patient-new", "hidden"), Input("patient-person", "value"))


@callback(
    Output("patient-person", "data"),
    Input("patient-person", "searchValue"),
    State("patient-person", "value"),
    State("patient-shown", "data"),
    prevent_initial_call=True,
)
def search(text: str | None, chosen: str, shown: Shown) -> list[dict[str, str]]:
    """Only where the browser cannot hold everyone, because options that arrive during a choice can undo it."""
    cohort = _cohort(shown)
    if len(cohort.ids) <= people.MOST_OFFERED:
        raise PreventUpdate
    usual = _options(cohort, chosen)
    id = (text or "").removesuffix(people.CASE)  # a choice fills the box with its label before its value arrives
    return usual if {"value": chosen, "label": text} in usual else _options(cohort, chosen, id)


@callback(
    [Output(f"patient-{name}", part) for name in Triage.model_fields for part in ("label", "value", "display")],
    Output("patient-typed", "description"),
    Input("patient-rule", "value"),
    State("patient-shown", "data"),
)
def fit_the_form_to_the_rule(rule: str, shown: Shown) -> list[Any]:
    """Only a fitted Bayesian rule has cut-offs for triage: on the risk, in per cent, or else on its ratio."""
    contest = _contest(shown, rule)
    settings, fitted = (contest.rule, None) if contest else ((frozen := ready_rule(rule)).settings, frozen.rule)
    on_risk, display = (
        isinstance(fitted, BayesRule) and fitted.calibration,
        "block" if isinstance(fitted, BayesRule) else "none",
    )
    measure, (repeat, refer) = ("risk of, %", (5, 20)) if on_risk else ("likelihood ratio of", (3, 20))
    how = (
        f"One visit on each line: its date or year, then {', '.join(settings.markers)}. Write - for a missing value. "
        "Nothing is stored."
    )
    return [f"Repeat from a {measure}", repeat, display, f"Refer from a {measure}", refer, display, how]


@callback(
    Output("patient-results", "children"),
    *(Input(f"patient-{name}", "value") for name in ("person", "rule", "typed", *Triage.model_fields)),
    State("patient-shown", "data"),
)
@ui.explained
def show(chosen: str, rule: str, typed: str | None, repeat: Any, refer: Any, shown: Shown) -> View:
    here = shown | {"person": chosen, "rule": rule}
    set_props("address", {"data": ui.href(PATH, **here)})
    cohort, contest, reminder = _cohort(shown), _contest(shown, rule), None
    if chosen == NEW:
        frozen = contest.frozen() if contest else ready_rule(rule)
        if frozen.settings.covariates:
            raise InputError(
                "This rule needs covariates. Upload the new patients as a file, and apply the rule to that."
            )
        if not (typed or "").strip():
            return ui.empty(
                "Type the patient’s results above", "Their thresholds and flags, or their risk, will appear here."
            )
        alone = typed_visits(str(typed), frozen.settings.markers)
    else:
        position = int(chosen) % len(cohort.ids)
        alone = cohort.alone(position)
        if contest:
            tables = [
                (one, contest.visits(one).iloc[slice(*cohort.first_visit[position : position + 2])])
                for one in contest.pair
            ]
            about = f"Thresholds are set for a false-positive rate of {rate(contest.choices.fpr)}. {contest.checked_by}"
            return [
                bayes.doubt(contest, contest.pair),
                *person.results(alone, tables, about, contest.trial(contest.rule).rules[0]),
            ]
        frozen = ready_rule(rule)
        names = marker_match.read(shown["match"], frozen, alone)
        if question := marker_match.question(frozen, alone, names, PATH, here):
            return question
        alone, reminder = frozen.matched(alone, names), marker_match.reminder(names, PATH, here)
    triage = None
    if isinstance(frozen.rule, BayesRule) and not contest:
        triage = Triage(repeat=repeat, refer=refer).per(100 if frozen.rule.calibration else 1)
    return [
        doubt(frozen, rule),
        reminder,
        *person.results(alone, [(frozen.settings, frozen.apply(alone))], frozen.describe(), frozen.rule, triage),
    ]


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=11, group="Clinician"
)
