"""The Screening performance page's controls, and reading them back."""

import math
from typing import Any

import dash_mantine_components as dmc
from dash import dcc, html

from sojourn.engine.workspace.records import StoredCohort

from ..cohorts.column_form import SCALES
from ..shared import ui, visitor
from ..shared.ui import View
from .contest import WINDOW_NAMES, Choices, entrants

AS_IS = "as-is"
NAMES = (*Choices.model_fields, "own_ratio")
_RATIO_MARKS: dict[float, str] = {-4: "1/16", -2: "1/4", 0: "1", 2: "4", 4: "16", 6: "64"}  # the slider holds log₂


def control(name: str) -> str:
    return f"screening-{name}"


def controls(cohort: StoredCohort, choices: Choices) -> list[View]:
    markers = [marker.name for marker in cohort.markers]
    rules = {str(i): rule.label for i, rule in enumerate(entrants(markers))}
    others = {
        one.id: f"On “{one.name}”"
        for one in visitor.workspace().all(StoredCohort)
        if one.id != cohort.id and one.has_outcomes
    }
    checks = {"10": "10-fold cross-validation", "5": "5-fold cross-validation", "1": "On the same people"} | others
    comparator = AS_IS if choices.comparator is None else str(choices.comparator)
    falls = [marker.name for marker in cohort.markers if marker.falls] if choices.falls is None else choices.falls
    ratio_label = ["Variance ratio", html.Span(id="screening-ratio-shown")]
    return [
        dcc.Input(id=control("fit"), type="hidden", value=choices.fit or "", style={"display": "none"}),
        ui.select(control("rule"), "Rule", rules, str(choices.rule)),
        ui.select(control("comparator"), "Compared with", {AS_IS: "Automatic"} | rules, comparator),
        ui.fpr_slider(control("fpr"), choices.fpr),
        ui.slider(
            control("ratio"),
            ratio_label,
            slider_position(choices.ratio or 1),
            _RATIO_MARKS,
            0.1,
            "Between people ÷ within a person",
            label=ui.POWER_OF_TWO,
        ),
        dmc.Checkbox(id=control("own_ratio"), label="Use the fitted ratio", checked=choices.ratio is None, size="xs"),
        ui.select(
            control("window"),
            "Count flags in",
            WINDOW_NAMES,
            choices.window,
            description="Before each case’s diagnosis",
        ),
        ui.select(
            control("check"),
            "Judge the rules",
            checks,
            choices.check,
            wide=True,
        ),
        ui.more(
            "More settings",
            ui.number(
                control("max_history"),
                "Most earlier results used",
                choices.max_history,
                placeholder="All",
                allowDecimal=False,
            ),
            ui.multi_select(
                control("covariates"),
                "Adjust PEB for",
                cohort.covariates,
                choices.covariates,
                disabled=not cohort.covariates,
                placeholder=None if cohort.covariates else "The cohort has no covariates",
            ),
            ui.select(
                control("scale"), "Scale of the markers", {AS_IS: "As in the cohort"} | SCALES, choices.scale or AS_IS
            ),
            ui.multi_select(control("falls"), "Markers that fall with cancer", markers, falls),
            ui.number(
                control("exclude_months"),
                "Leave out the last months",
                choices.exclude_months,
                description="A flag just before diagnosis gains little",
            ),
            ui.number(
                control("least_follow_up"),
                "Controls’ least follow-up, in years",
                choices.least_follow_up,
                description="Tayob asks for 1",
            ),
            ui.number(
                control("seed"), "Seed", choices.seed, description="For the folds and the bootstrap", allowDecimal=False
            ),
        ),
    ]


def slider_position(ratio: float) -> float:
    return round(math.log2(min(max(ratio, 2 ** min(_RATIO_MARKS)), 2 ** max(_RATIO_MARKS))), 1)


def read(values: dict[str, Any], cohort: StoredCohort, as_fitted: bool) -> Choices:
    given = {name: value for name, value in values.items() if name != "own_ratio" and value not in ("", AS_IS, None)}
    if set(given["falls"]) == {marker.name for marker in cohort.markers if marker.falls}:
        del given["falls"]
    ratio = None if as_fitted else float(f"{2 ** values['ratio']:.3g}")
    return Choices.model_validate(given | {"fpr": round(values["fpr"] / 100, 6), "ratio": ratio})
