"""The cut-offs for triage. They are set on Patient, and hold on Frozen rules too."""

from dash import set_props

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import rate
from sojourn.engine.multimarker.risk import REFER, REPEAT, REVIEW, USUAL_TRIAGE, Measure, Triage
from sojourn.engine.screening.visits import BEYOND, FLAGGED

from ..shared import controls, ui
from ..shared.address import Address
from ..shared.ui import View

_LABELS = {"risk": "from a risk of, %", "ratio": "from a likelihood ratio of"}
_UNITS = {"risk": 100, "ratio": 1}
_TONES: dict[str, ui.Tone] = {**dict.fromkeys((REFER, REVIEW, FLAGGED, BEYOND), "warning"), REPEAT: "good"}


def _usual(measure: Measure) -> dict[str, int]:
    return {name: round(value * _UNITS[measure]) for name, value in USUAL_TRIAGE[measure]}


def _label(name: str, measure: Measure) -> str:
    return f"{name.capitalize()} {_LABELS[measure]}"


def fields(address: Address) -> list[View]:
    """Hidden, until `reveal` is called."""
    return [
        controls.number(
            address, f"{name}_{measure}", _label(name, measure), usual, display="none", placeholder=str(usual)
        )
        for measure in USUAL_TRIAGE
        for name, usual in _usual(measure).items()
    ]


def reveal(address: Address, measure: Measure | None) -> None:
    for one in USUAL_TRIAGE:
        for name in Triage.model_fields:
            set_props(address.id(f"{name}_{one}"), {"display": "block" if one == measure else "none"})


def read(address: Address, measure: Measure) -> Triage:
    own = address.of("patient")
    given = {
        name: own.typed(f"{name}_{measure}", _label(name, measure), usual) for name, usual in _usual(measure).items()
    }
    if measure == "risk" and (above := [name for name, value in given.items() if value > 100]):
        raise InputError(f"{_label(above[0], measure)}: a risk cannot be above 100%.")
    return Triage.of(given).per(_UNITS[measure])


def describe(triage: Triage, measure: Measure) -> str:
    repeat, refer = (rate(value) if measure == "risk" else f"{value:g}" for _, value in triage)
    name = "risk" if measure == "risk" else "likelihood ratio"
    return (
        f"Triage is “refer” from a {name} of {refer}, and “repeat” from {repeat}. Below that it is “review” at a level "
        "that the rule cannot judge, and otherwise “repeat” if the test is flagged."
    )


def tag(answer: str) -> View:
    """For a result or a triage."""
    return ui.tag(answer, _TONES.get(answer, "plain")) if answer else ""
