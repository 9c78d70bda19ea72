"""Describing a marker in cancer-free people: by a preset, by a cohort, or by numbers of one's own."""

import math
from contextlib import suppress
from typing import Any, NamedTuple

import dash_mantine_components as dmc
from dash import Input, Output, clientside_callback, html

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure
from sojourn.engine.baseline.personal import PRESETS, Reference
from sojourn.engine.screening.rules import PebRule, RuleSettings, fit_rule
from sojourn.engine.screening.study import StudySettings
from sojourn.engine.workspace.records import StoredCohort

from ..shared import ui, visitor
from ..shared.ui import View

OWN = {"cvs": "My own: from CVs", "variances": "My own: from variances"}
NUMBERS = {
    "cvs": {
        "median": ("Typical level", 5.0),
        "between_cv": ("Between-person CV, %", 50.0),
        "within_cv": ("Within-person CV, %", 15.0),
        "analytical_cv": ("Analytical CV, %", 0.0),
    },
    "variances": {
        "mean": ("Mean", 1.0),
        "between": ("Between-person variance", 0.5),
        "within": ("Within-person variance", 0.1),
    },
}
INPUTS = {
    name: Input(f"reference-{name}", "value")
    for name in ("preset", *NUMBERS["cvs"], *NUMBERS["variances"], "scale", "direction", "unit")
}


class Described(NamedTuple):
    name: str
    unit: str
    reference: Reference
    source: str
    assumed: str
    address: dict[str, Any]  # the settings that give the same view to anyone


def from_address(text: object, default: float) -> float:
    with suppress(ValueError):
        return float(str(text)) if math.isfinite(float(str(text))) else default
    return default


def fields(cohort_id: str | None, query: dict[str, str]) -> list[View]:
    presets = {key: f"{preset.name} ({preset.unit})" for key, preset in PRESETS.items()}
    with suppress(InputError):
        cohort = visitor.workspace().get(StoredCohort, cohort_id)
        presets |= {
            str(k): f"{marker.name}, from {cohort.name}"
            for k, marker in enumerate(cohort.markers)
            if cohort.has_outcomes
        }
    presets |= OWN

    def choice(name: str, label: str, options: dict[str, str], **props: Any) -> View:
        wanted = str(query.get(name))
        return ui.select(
            f"reference-{name}", label, options, wanted if wanted in options else next(iter(options)), **props
        )

    def numbers(kind: str) -> list[View]:
        return [
            ui.number(f"reference-{name}", label, from_address(query.get(name), default))
            for name, (label, default) in NUMBERS[kind].items()
        ]

    scale = choice(
        "scale", "These are of", {"log": "The natural log of the results", "none": "The results as they are"}
    )
    unit = dmc.TextInput(
        id="reference-unit",
        label="Unit",
        value=str(query.get("unit", ""))[:20],
        placeholder="such as ng/mL",
        debounce=300,
    )
    return [
        choice("preset", "Marker", presets, wide=True),
        ui.stack(*numbers("cvs"), id="reference-cvs", hidden=True),
        ui.stack(*numbers("variances"), scale, id="reference-variances", hidden=True),
        ui.stack(
            choice("direction", "With cancer, it", {"rises": "Rises", "falls": "Falls"}),
            unit,
            id="reference-own",
            hidden=True,
        ),
    ]


clientside_callback(
    "preset => [preset !== 'cvs', preset !== 'variances', preset !== 'cvs' && preset !== 'variances']",
    [Output(f"reference-{part}", "hidden") for part in ("cvs", "variances", "own")],
    Input("reference-preset", "value"),
)


def read(values: dict[str, Any], cohort_id: str | None) -> Described:
    key = values["preset"]
    if key in PRESETS:
        return Described(*PRESETS[key], {"preset": key})
    if key not in OWN:
        return _from_cohort(str(cohort_id), int(key))
    numbers = {name: from_address(values[name], math.nan) for name in NUMBERS[key]}
    if missing := [NUMBERS[key][name][0] for name, value in numbers.items() if math.isnan(value)]:
        raise InputError(f"Fill in “{missing[0]}”.")
    falls, unit = values["direction"] == "falls", (values["unit"] or "")[:20]
    address = {"preset": key, **numbers, "direction": values["direction"], "unit": unit or None}
    source = (
        "Entered by hand: "
        + "; ".join(f"{NUMBERS[key][name][0].lower()} {value:g}" for name, value in numbers.items())
        + "."
    )
    if key == "cvs":
        median, *cvs = numbers.values()
        reference = Reference.from_cvs(median, cvs[0] / 100, cvs[1] / 100, cvs[2] / 100, falls)
        return Described(
            "Result",
            unit,
            reference,
            source,
            "That results are lognormal, with the typical level as their median.",
            address,
        )
    reference = Reference.of(numbers["mean"], numbers["between"], numbers["within"], values["scale"], falls)
    return Described(
        "Result",
        unit,
        reference,
        source,
        "That results are normal on this scale.",
        address | {"scale": values["scale"]},
    )


def _from_cohort(id: str, k: int) -> Described:
    """Its address holds the fitted numbers, as no one else can open the cohort. So Box-Cox gives way to the log."""
    stored, cohort = visitor.workspace().get(StoredCohort, id), visitor.cohort(id)
    marker = cohort.markers[k].replace(transform="none" if cohort.markers[k].transform == "none" else "log")
    settings = RuleSettings(kind="peb", markers=(marker.name,))
    rule = visitor.remember(
        ("reference", id, k), lambda: fit_rule(settings, StudySettings(markers=(marker,)).prepare(cohort))
    )
    assert isinstance(rule, PebRule)
    fitted = rule.baselines[0].parameters()
    reference = Reference.of(fitted["mean"], fitted["between"], fitted["within"], marker.transform, marker.falls)
    source = (
        f"Fitted on the {stored.counts['controls']:,} controls of "
        f"“{stored.name}”{', which are simulated' * stored.simulated}."
    )
    address = {
        "preset": "variances",
        **{name: f"{value:.8g}" for name, value in fitted.items()},
        "scale": marker.transform,
    }
    return Described(
        marker.name,
        "",
        reference,
        source,
        "That your patient and assay are like theirs.",
        address | {"direction": "falls" if marker.falls else None},
    )


def source(marker: Described) -> View:
    reference = marker.reference
    numbers = (
        f"Mean {figure(reference.mean)}; variance {figure(reference.variances.between)} between people and "
        f"{figure(reference.variances.within)} within a person ({reference.scale.describe()})."
    )
    facts = {"Source": marker.source, "Assumed": marker.assumed, "In use": numbers}
    return ui.card(
        html.Dl([part for name, text in facts.items() for part in (html.Dt(name), html.Dd(text))]),
        title="Where the numbers come from",
        className="compact",
    )
