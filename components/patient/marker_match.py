"""Saying which of a cohort's markers is which, for a rule that knows them by other names.

The answer travels in the address as `match`: JSON, from the rule's names to the cohort's.
"""

import json

from dash import ALL, Input, Output, State, callback, dcc, html
from pydantic import TypeAdapter, ValidationError

from sojourn.engine.base.errors import InputError, quoted, some
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.screening.frozen import FrozenRule, check_match

from ..shared import ui
from ..shared.ui import View

_NAMES = TypeAdapter(dict[str, str])


def read(match: str | None, frozen: FrozenRule, cohort: Cohort) -> dict[str, str]:
    """What the address says of this rule and this cohort."""
    try:
        names = _NAMES.validate_json(match or "{}")
    except ValidationError:
        return {}
    return {
        own: other for own, other in names.items() if own in frozen.settings.markers and other in cohort.marker_names
    }


def question(frozen: FrozenRule, cohort: Cohort, names: dict[str, str]) -> View:
    """A form that puts the answer in the address; None if the rule has all its markers."""
    known = {own: names.get(own) or _namesake(own, cohort) for own in frozen.settings.markers}
    absent = [own for own, other in known.items() if not other]
    if not absent:
        return None
    fields = [
        ui.select({"type": "match", "at": k}, f"The rule’s {own} is", cohort.marker_names, other, placeholder="Choose")
        for k, (own, other) in enumerate(known.items())
    ]
    return ui.card(
        dcc.Store(id="match-asked", data=list(known)),
        ui.grid(*fields, kind="fields"),
        html.Div(id="match-refusal"),
        ui.row(ui.button("Apply the rule", "match-apply", primary=True)),
        title="Which marker is which?",
        hint=f"This cohort has no marker called {quoted(absent)}. Choose the one that is the same test, in the same "
        "units: no value is converted.",
    )


def reminder(names: dict[str, str]) -> View:
    pairs = [f"this cohort’s “{other}” as its “{own}”" for own, other in names.items() if own != other]
    again = ui.link("Match them again", ui.href("", match=""))
    return ui.notice([f"The rule reads {some(pairs, 10)}. ", again]) if pairs else None


def _namesake(name: str, cohort: Cohort) -> str | None:
    try:
        return cohort.marker(name).name
    except InputError:
        return None


@callback(
    Output("match-refusal", "children"),
    Input("match-apply", "n_clicks"),
    State({"type": "match", "at": ALL}, "value"),
    State("match-asked", "data"),
    prevent_initial_call=True,
)
@ui.explained
def answer(_: int, chosen: list[str], asked: list[str]) -> View:
    ui.clicked()
    if not all(chosen):
        raise InputError("Choose one of the cohort’s markers for each of the rule’s.")
    check_match(chosen)
    ui.go("", match=json.dumps(dict(zip(asked, chosen, strict=True))))
