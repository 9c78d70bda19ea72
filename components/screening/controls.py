"""The Screening performance page's controls."""

import math
from collections import defaultdict
from contextlib import suppress

import dash_mantine_components as dmc
from dash import ClientsideFunction, Input, Output, State, clientside_callback, dcc, html

from sojourn.engine.analyses.study import Study
from sojourn.engine.base.errors import InputError
from sojourn.engine.baseline.moving import BASELINES
from sojourn.engine.screening.rules import RULES, BayesRule
from sojourn.engine.workspace.records import StoredCohort

from ..cohorts.column_form import SCALES
from ..shared import controls, ui, visitor
from ..shared.address import Address
from ..shared.ui import View
from .chosen import AUTOMATIC, OF_BAYES, OF_RULES, OF_STUDY, USUAL

WINDOW_NAMES = {"6m": "The last 6 months", "12m": "The last 12 months", "24m": "The last 24 months", "any": "Any time"}
LABELS = {"rules": "Rule", "folds": "Judge the rules", "markers": "Markers of a panel"}
_RATIO_MARKS: dict[float, str] = {-4: "1/16", -2: "1/4", 0: "1", 2: "4", 4: "16", 6: "64"}  # the slider holds log₂


def rule_names(study: Study, *wanted: str) -> dict[str, str]:
    """The label of each rule on offer, and of any other that is `wanted`, by its name in an address."""
    names = {rule.name if rule.rule.one_marker else rule.kind: rule.label for rule in study.offered}
    for name in wanted:
        with suppress(InputError):
            label = study.named(name)[0].label
            names = {name if text == label else key: text for key, text in names.items()} | {name: label}
    return names


def form(address: Address, stored: StoredCohort) -> list[View]:
    cohort = visitor.cohort(stored.id)
    study, markers = Study(USUAL.replace(covariates=stored.covariates), cohort), cohort.marker_names
    rule, comparator = address.get("rule", USUAL.rules[-1]), address.get("comparator", AUTOMATIC)
    falling = USUAL.replace(falling=[marker.name for marker in cohort.markers if marker.falls])
    no_covariates = {} if stored.covariates else {"disabled": True, "placeholder": "The cohort has no covariates"}
    placed = ("rules", "fpr", "ratio", "window", "folds", "covariates", "baseline", "cutoffs", "scale", "falling")
    folds = defaultdict(list)
    for control in controls.the_rest(address, USUAL, *placed):
        folds[_fold_of(control.id["kept"])].append(control)
    return [
        ui.select(address.id("rule"), LABELS["rules"], rule_names(study, rule), rule),
        ui.select(
            address.id("comparator"),
            "Compared with",
            {AUTOMATIC: "Automatic"} | rule_names(study, comparator),
            comparator,
        ),
        controls.fpr_slider(address),
        html.Div(_ratio(address), id="screening-ratio-part", className="stack"),
        controls.option(address, USUAL, "window", WINDOW_NAMES),
        _check(address, stored),
        controls.more(
            address,
            OF_RULES,
            _cutoffs(address, markers[0]),
            controls.option(address, USUAL, "covariates", stored.covariates, **no_covariates),
            controls.option(address, USUAL, "baseline", {str(name): text for name, text in BASELINES.items()}),
            ui.multi_select(
                address.id("markers"), LABELS["markers"], markers, address.all("markers"), description="By default, all"
            ),
            *folds[OF_RULES],
        ),
        controls.more(address, OF_BAYES, *folds[OF_BAYES]),
        controls.more(
            address,
            OF_STUDY,
            controls.option(address, USUAL, "scale", SCALES),
            controls.option(address, falling, "falling", markers, description=None),
            *folds[OF_STUDY],
        ),
    ]


def _fold_of(option: str) -> str:
    users = [rule for rule in RULES.values() if option in rule.uses]
    if not users or option == "seed":  # which also deals the folds
        return OF_STUDY
    return OF_BAYES if users == [BayesRule] else OF_RULES


def _cutoffs(address: Address, marker: str) -> View:
    return dmc.TagsInput(
        id=address.id("cutoffs"),
        label=USUAL.options()["cutoffs"].title,
        description=f"Type one as {marker}=4, and press Enter",
        value=address.all("cutoffs"),
        splitChars=[";"],
    )


def _check(address: Address, stored: StoredCohort) -> View:
    chosen = address.get("check", str(USUAL.folds))
    folds = dict.fromkeys(["10", "5", "2", *([chosen] if chosen.isdecimal() and len(chosen) < 4 else [])])
    checks = {count: f"{count}-fold cross-validation" for count in folds} | {"1": "On the same people"}
    others = (one for one in visitor.workspace().all(StoredCohort) if one.id != stored.id and one.has_outcomes)
    checks |= {one.id: f"On “{one.name}”" for one in others}
    return ui.select(address.id("check"), LABELS["folds"], checks, chosen, wide=True)


def _ratio(address: Address) -> list[View]:
    """`controls.ratio` in assets/controls.js keeps these in step, and writes the address."""
    given = address.number("ratio", -1)
    position = math.log2(min(max(abs(given), 2 ** min(_RATIO_MARKS)), 2 ** max(_RATIO_MARKS)))
    title, hint = ["Variance ratio", html.Span(id="screening-ratio-shown")], "Between people ÷ within a person"
    return [
        ui.slider("screening-ratio", title, round(position, 1), _RATIO_MARKS, 0.1, hint, label=ui.POWER_OF_TWO),
        dmc.Checkbox(id="screening-as-fitted", label="Use the fitted ratio", checked=given < 0, size="xs"),
        dcc.Store(id="screening-fitted"),
        dcc.Store(id="screening-given", data=None if given < 0 else given),
    ]


clientside_callback(
    ClientsideFunction("controls", "ratio"),
    Output("screening-ratio", "value"),
    Output("screening-as-fitted", "checked"),
    Output("screening-ratio-shown", "children"),
    Output("screening-given", "data"),
    Input("screening-ratio", "value"),
    Input("screening-as-fitted", "checked"),
    Input("screening-fitted", "data"),
    State("screening-given", "data"),
    prevent_initial_call=True,
)
