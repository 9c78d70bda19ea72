"""One person: their markers, thresholds, flags and risk. The address holds their position, never their ID."""

import re
from contextlib import suppress
from typing import Any

import numpy as np
import pandas as pd
from dash import Input, Output, callback, clientside_callback, html, set_props
from dash.exceptions import PreventUpdate

from sojourn.components.patient import marker_match, person, triage
from sojourn.components.patient.applied import doubt, ready_rule, ready_rules
from sojourn.components.patient.entry import Entry, read_entered
from sojourn.components.screening import chosen as screening
from sojourn.components.screening import headline
from sojourn.components.screening.controls import rule_names
from sojourn.components.shared import people, ui, visitor
from sojourn.components.shared.address import Address, control_id
from sojourn.components.shared.convergence import misfit
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.study import Study
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import rate
from sojourn.engine.cohort.blanks import with_blank_visits
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.cohort.scale import scales_in
from sojourn.engine.cohort.typed import Wanted
from sojourn.engine.screening.frozen import triaged
from sojourn.engine.screening.rules import RuleSettings
from sojourn.engine.screening.visits import visit_table
from sojourn.engine.workspace.records import ID, StoredCohort

page = Page(
    "patient",
    "Patient",
    "What did a rule see in one person, and when? PEB is the personal threshold.",
    (11, "Clinician"),
    "liver",
    of_cohort=("person", "among", "rule", "match"),
)
NEW = "new"
MOST_MATCHES = 50  # of a cohort that is too large to offer whole
_PERSON = control_id(page.name, "person")


def _people(address: Address) -> Cohort:
    """Those whom Screening performance judges, unless the link that led here named others."""
    return visitor.cohort(address.get("among") or screening.validation_id(address) or address.cohort)


def _rule(address: Address) -> str:
    """A rule's name in the study, by default the one that is chosen there; or the ID of one that is ready to apply."""
    if address.get("rule") or not visitor.cohort(address.cohort).has_outcomes:
        return address.get("rule") or next(iter(ready_rules(address.cohort)), "")
    return screening.settings_of(address).rules[-1]


def _study(address: Address) -> Study | None:
    if re.fullmatch(ID, name := _rule(address)):
        return None
    settings = screening.settings_of(address)
    return screening.study_of(address, settings.replace(rules=[*settings.rules[:-1], name]))


def _wanted(address: Address) -> Wanted:
    frozen = study.frozen(study.rule) if (study := _study(address)) else ready_rule(_rule(address))
    logged = [scale.marker.name for scale in scales_in(frozen.rule) if scale.marker.transform != "none"]
    return Wanted(tuple(frozen.settings.markers), timed=True, positive=logged)


entry = Entry(page, "patient-typed", _wanted)


def _options(address: Address, search: str = "") -> list[dict[str, str]]:
    """The chosen person, and those who match: cases first."""
    cohort, first = _people(address), []
    matches = np.flatnonzero(np.strings.find(np.strings.lower(cohort.ids), search.lower()) >= 0)
    matches = matches[np.lexsort((np.strings.str_len(cohort.ids[matches]), ~cohort.is_case[matches] & (not search)))]
    matches = matches if len(cohort.ids) <= people.MOST_OFFERED else matches[:MOST_MATCHES]
    with suppress(InputError):
        first.append(people.chosen(address, cohort))
    return [{"value": NEW, "label": "A new patient…"}, *people.options(cohort, list(dict.fromkeys([*first, *matches])))]


@page.layout
def layout(address: Address, stored: StoredCohort) -> View:
    rule, rules = _rule(address), {}
    if stored.has_outcomes:
        study = screening.study_of(address)
        rules = {
            name: label
            for name, label in rule_names(study, rule).items()
            if name == rule or study.is_ready(study.named(name)[0])
        }
    if not (rules := rules | ready_rules(stored.id)):
        text = "These patients have no outcomes to learn from. Freeze a rule on another cohort first."
        return ui.empty("No rule to apply", text, ui.link_button("Frozen rules", "/rules", True))
    new = {"value": NEW} if address.get("person") == NEW else {}
    fields = [
        people.chooser(address, _people(address), np.arange(0), data=_options(address), w=None, **new),
        ui.select(address.id("rule"), "Rule", rules, rule, wide=True),
        *triage.fields(address),
    ]
    typed = html.Div(ui.stack(*entry.box("The new patient’s visits")), id="patient-new", hidden=True)
    return [ui.card(ui.grid(*fields, kind="fields"), typed, className="no-print"), ui.live("patient-results")]


clientside_callback(f"person => person !== '{NEW}'", Output("patient-new", "hidden"), Input(_PERSON, "value"))


@callback(Output(_PERSON, "data"), Input(_PERSON, "searchValue"), page.state, prevent_initial_call=True)
def search(text: str | None, data: dict[str, Any]) -> list[dict[str, str]]:
    """Only where the browser cannot hold everyone, because options that arrive during a choice can undo it."""
    if len(_people(address := Address(**data)).ids) <= people.MOST_OFFERED:
        raise PreventUpdate
    usual = _options(address)
    id = (text or "").removesuffix(people.CASE)  # a choice fills the box with its label before its value arrives
    return usual if text in [one["label"] for one in usual[:2]] else _options(address, id)


@page.fills("patient-results", also=(entry.changed,))
def show(address: Address, entered: dict[str, Any] | None) -> View:
    study, id, is_new = _study(address), _rule(address), address.get("person") == NEW
    triage.reveal(address, None if study else ready_rule(id).triaged_by)
    alone = None if is_new else with_blank_visits(_people(address)).alone(people.chosen(address, _people(address)))
    if (
        study
        and alone
        and _people(address) is (study.validation or study.cohort)
        and alone.ids[0] in study.split.evaluated.ids
    ):
        return _as_judged(study, study.settings.rescaled(alone))
    frozen, reminder = study.frozen(study.rule) if study else ready_rule(id), None
    signs: person.Signs = {}
    if alone:
        names = marker_match.read(address.get("match"), frozen, alone)
        if question := marker_match.question(frozen, alone, names):
            return question
        alone, reminder = frozen.matched(alone, names), marker_match.reminder(names)
    else:
        markers = ", ".join(frozen.settings.markers)
        how = (
            f"One visit on each line: its date or year, then {markers}. Write - for a missing value. Nothing is stored."
        )
        set_props("patient-typed", {"description": how})
        if frozen.settings.covariates:
            raise InputError(
                "This rule needs covariates. Upload the new patients as a file, and apply the rule to that."
            )
        typed = read_entered(_wanted(address), entered).typed
        if not len(typed.rows):
            return ui.empty(
                "Type the patient’s results above", "Their thresholds and flags, or their risk, will appear here."
            )
        alone = typed.cohort()
        signs = {f"value[{name}]": [row[k] for row in typed.signs] for k, name in enumerate(typed.markers)}
    table, cut_offs = frozen.table(alone), None
    if frozen.triaged_by:
        triage.reveal(address, frozen.triaged_by)
        table = triaged(table, cut_offs := triage.read(address, frozen.triaged_by))
    shown = person.results(
        alone, [(frozen.settings, table)], frozen.origin, frozen.rule, cut_offs, frozen.reaches, signs
    )
    return [doubt(frozen, id), reminder, *shown]


def _as_judged(study: Study, alone: Cohort) -> View:
    tables = [(rule, _judged_visits(study, rule, alone)) for rule in study.pair]
    about = f"Thresholds are set for a false-positive rate of {rate(study.settings.fpr)}. {study.checked_by}"
    fitted = study.held_out(study.rule).rules[0]
    doubts = [headline.doubt(study, study.pair), misfit(study.misfit(study.pair))]
    return [*doubts, *person.results(alone, tables, about, fitted)]


def _judged_visits(study: Study, rule: RuleSettings, alone: Cohort) -> pd.DataFrame:
    """The person's rows of the study, and any visits with no result, which the study leaves out."""
    cohort = study.split.evaluated
    own = cohort.person == cohort.find(alone.ids[0])
    judged, is_judged = study.visits(rule)[own], np.isin(alone.time, cohort.time[own])
    blank = visit_table(alone, rule, np.full(len(alone.time), np.nan), judged["cutoff"].iloc[0], {}, {})[~is_judged]
    return pd.concat([judged.set_axis(np.flatnonzero(is_judged)), blank]).sort_index()
