"""Describing a marker in cancer-free people: by a preset, by a cohort, or by numbers of one's own."""

from contextlib import suppress

import dash_mantine_components as dmc
from dash import Input, Output, clientside_callback, html

from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure
from sojourn.engine.baseline.personal import PRESETS, MarkerPreset, Reference
from sojourn.engine.screening.rules import RuleSettings
from sojourn.engine.workspace.records import StoredCohort

from ..shared import controls, ui, visitor
from ..shared.address import Address, control_id
from ..shared.ui import View

NAMELESS = "Result"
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
_SCALES = {"log": "The natural log of the results", "none": "The results as they are"}
_OF_COHORT = "marker:"  # begins a choice of one of the cohort's markers
_THEIRS = "That your patient and assay are like theirs."


def _of_cohort(address: Address) -> dict[str, str]:
    with suppress(InputError):
        stored = visitor.workspace().get(StoredCohort, address.cohort)
        return {
            _OF_COHORT + one.name: f"{one.name}, from {stored.name}" for one in stored.markers if stored.has_outcomes
        }
    return {}


def _choices(address: Address) -> dict[str, str]:
    """Someone else cannot open the cohort, so the address also holds the numbers that were fitted to it."""
    chosen = address.get("preset")
    shared = {chosen: f"{chosen.removeprefix(_OF_COHORT)}, from this link"} if chosen.startswith(_OF_COHORT) else {}
    return {key: f"{one.name} ({one.unit})" for key, one in PRESETS.items()} | shared | _of_cohort(address) | OWN


def fields(address: Address) -> list[View]:
    cvs, variances = (  # a phone's keypad for numbers may have no minus
        [controls.number(address, name, *about, inputProps={}) for name, about in group.items()]
        for group in NUMBERS.values()
    )
    direction = controls.select(address, "direction", "With cancer, it", {"rises": "Rises", "falls": "Falls"})
    unit = dmc.TextInput(
        id=address.id("unit"), label="Unit", value=address.get("unit")[:20], placeholder="such as ng/mL"
    )
    return [
        controls.select(address, "preset", "Marker", _choices(address), wide=True),
        ui.stack(*cvs, id="reference-cvs", hidden=True),
        ui.stack(
            *variances,
            controls.select(address, "scale", "These are of", _SCALES),
            id="reference-variances",
            hidden=True,
        ),
        ui.stack(direction, unit, id="reference-own", hidden=True),
    ]


clientside_callback(
    "preset => [preset !== 'cvs', preset !== 'variances', preset !== 'cvs' && preset !== 'variances']",
    [Output(f"reference-{part}", "hidden") for part in ("cvs", "variances", "own")],
    Input(control_id("threshold", "preset"), "value"),
)


def read(address: Address) -> MarkerPreset:
    key = address.choice("preset", _choices(address))
    if key not in OWN:
        return PRESETS.get(key) or _from_cohort(address, key)
    for name, (label, _) in NUMBERS[key].items():
        if address.has(name) and not address.get(name).strip():
            raise InputError(f"Fill in “{label}”.")
    given = {name: address.typed(name, *about) for name, about in NUMBERS[key].items()}
    falls, unit = address.get("direction") == "falls", address.get("unit")[:20]
    entered = " ".join(f"{NUMBERS[key][name][0]}: {value:g}." for name, value in given.items())
    if key == "cvs":
        median, *cvs = given.values()
        reference = Reference.from_cvs(median, cvs[0] / 100, cvs[1] / 100, cvs[2] / 100, falls)
        assumed = "That results are lognormal, with the typical level as their median."
    else:
        reference = Reference.of(given, transform=address.choice("scale", _SCALES), falls=falls)
        assumed = "That results are normal on this scale."
    return MarkerPreset(NAMELESS, unit, reference, f"Entered by hand. {entered}", assumed)


def _from_cohort(address: Address, key: str) -> MarkerPreset:
    """Box-Cox gives way to the log, so that a few numbers say it all."""
    name = key.removeprefix(_OF_COHORT)
    if key not in _of_cohort(address):
        reference = Reference.of(dict(zip(Reference.model_fields, address.all("fitted"), strict=False)))
        return MarkerPreset(name, "", reference, "Fitted on the controls of a cohort that is not open here.", _THEIRS)
    stored, cohort = visitor.workspace().get(StoredCohort, address.cohort), visitor.cohort(address.cohort)
    marker = cohort.marker(name)
    settings = ScreenSettings(folds=1, scale="none" if marker.transform == "none" else "log")
    study = Study(settings, cohort, memory=visitor.memory_of_studies(address.cohort, None))
    fitted = study.whole(RuleSettings(kind="peb", markers=[name])).parameters()
    reference = Reference.of(fitted, transform=settings.scale, falls=marker.falls)
    address.pin(fitted=[str(value) for _, value in reference])
    whom = f"{stored.counts['controls']:,} controls of “{stored.name}”{', which are simulated' * stored.simulated}"
    return MarkerPreset(name, "", reference, f"Fitted on the {whom}.", _THEIRS)


def source(marker: MarkerPreset) -> View:
    reference = marker.reference
    in_use = (
        f"Mean {figure(reference.mean)}; variance {figure(reference.between)} between people and "
        f"{figure(reference.within)} within a person ({reference.scale.describe()})."
    )
    facts = {"Source": marker.published, "Assumed": marker.assumed, "In use": in_use}
    return ui.card(
        html.Dl([part for name, text in facts.items() for part in (html.Dt(name), html.Dd(text))]),
        title="Where the numbers come from",
        className="compact",
    )
