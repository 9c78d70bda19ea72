"""The editor of a fit's priors. Its state is one control, with a priors file in it; its cells are a view of that."""

import json
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from typing import Any
from urllib.parse import quote

import dash_mantine_components as dmc
from dash import (
    ALL,
    ClientsideFunction,
    Input,
    Output,
    State,
    callback,
    clientside_callback,
    dcc,
    html,
    no_update,
    set_props,
)
from dash.exceptions import PreventUpdate

from sojourn.engine.analyses.prior_check import FITS
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.mcmc.chains import Sampling
from sojourn.engine.mcmc.priors import KEYS, Parameter, parse_priors

from ..shared import controls, ui, visitor
from ..shared.address import Address, control_id
from ..shared.ui import View
from .job_page import JobPage
from .posterior import named


@dataclass(frozen=True)
class PriorsEditor:
    """Creating one registers its callbacks."""

    owner: JobPage[Any]
    fit: Callable[[Any, Cohort], Any] = lambda settings, cohort: settings  # the settings of the fit whose priors show
    preview: Callable[[Any, Cohort, str | None], View] = lambda *_: None  # from those, and the chosen marker

    def __post_init__(self) -> None:
        id, page = self.owner.id, self.owner.page
        cells, text = {"type": id("prior"), "key": ALL, "part": ALL}, control_id(page.name, "priors")
        places = id("prior-problem"), id("prior-rows"), id("prior-preview")
        inputs = (
            Input(id("dialog"), "opened"),
            Input(id("group"), "value"),
            page.changed,
            State(id("rows-shown"), "data"),
        )
        callback(*(Output(place, "children") for place in places), *inputs, prevent_initial_call=True)(self._show)
        clientside_callback(
            ClientsideFunction("controls", "priors"),
            Output(cells, "value"),
            Output(text, "value"),
            Input(cells, "value"),
            Input(text, "value"),
            Input(id("reset"), "n_clicks"),
            prevent_initial_call=True,
        )
        clientside_callback(
            "() => dash_clientside.callback_context.triggered_id.endsWith('edit')",
            Output(id("dialog"), "opened"),
            Input(id("edit"), "n_clicks"),
            Input(id("done"), "n_clicks"),
            prevent_initial_call=True,
        )
        clientside_callback("text => !text?.trim()", Output(id("edited"), "hidden"), Input(text, "value"))

    def controls(self, address: Address, markers: Sequence[str], *placed: str, **choices: Any) -> list[View]:
        """With every option that is not `placed` elsewhere. `markers` have priors of their own."""
        id, usual = self.owner.id, self.owner.usual(address)
        group = {"display": None if len(markers) > 1 else "none", "aria-label": "Marker"}
        buttons = ui.button("Back to the defaults", id("reset")), ui.button("Done", id("done"), True, ml="auto")
        hint = ui.small("Grey numbers are the defaults. Type over one to change it.")
        dialog = ui.stack(
            ui.row(ui.select(id("group"), "", markers, next(iter(markers), None), **group), *buttons),
            html.Div(id=id("prior-problem")),
            ui.grid(
                html.Div([html.Div(id=id("prior-rows"), className="priors"), hint]), html.Div(id=id("prior-preview"))
            ),
            controls.option(
                address,
                usual,
                "priors",
                label="As a priors file",
                description="Your changes, as JSON. You can paste a file here.",
            ),
        )
        rest = [name for name in usual.options() if name not in (*placed, "priors")]
        rest.sort(key=lambda name: name in Sampling.options())
        fields = [controls.option(address, usual, name, choices.get(name)) for name in rest]
        close = {"aria-label": "Close"}
        return [
            controls.more(address, "Priors and sampling", ui.button("Edit the priors", id("edit")), *fields),
            html.P("The priors have been edited.", id=id("edited"), className="small", hidden=True),
            dcc.Store(id=id("rows-shown")),
            dmc.Modal(dialog, id=id("dialog"), title=html.B("Priors"), size=1000, opened=False, closeButtonProps=close),
        ]

    def _show(self, opened: bool, marker: str | None, data: dict[str, Any], rows_shown: list[str] | None) -> list[View]:
        address, problem = Address(**data), None
        if not (opened or address.has("priors")):
            raise PreventUpdate
        try:
            cohort = visitor.cohort(address.cohort)
            plain = self.fit(self.owner.settings(address, "priors").replace(priors={}), cohort)
            defaults = chosen = FITS[plain.kind].usual_priors(plain, cohort)
        except InputError as error:
            return [self.owner.page.problem(error), no_update, None]
        try:
            settings = self.fit(self._tidied(address), cohort)
            chosen = FITS[plain.kind].prepare(settings, cohort)[1].parameters
            defaults = FITS[plain.kind].usual_priors(settings, cohort)
        except InputError as error:  # the cells must stay, so that it can be put right
            settings, problem = plain, self.owner.page.problem(error)
        if not opened:
            raise PreventUpdate
        markers = [one.marker for one in chosen if one.marker]
        marker = marker if marker in markers else next(iter(markers), None)
        pairs = [pair for pair in zip(chosen, defaults, strict=True) if pair[0].marker in (marker, None)]
        shape = [f"{one.key} {one.prior.family} {usual.describe_prior()}" for one, usual in pairs]
        rows: View = no_update  # drawn again, a cell would lose what is being typed in it
        if shape != rows_shown and not (problem and rows_shown):
            set_props(self.owner.id("rows-shown"), {"data": shape})
            rows = [self._row(*pair, settings) for pair in pairs]
        return [problem, rows, None if problem else self.preview(settings, cohort, marker)]

    def _tidied(self, address: Address) -> Any:
        """A pasted file's lists go under their markers' names, and any option in it into that option's control."""
        pasted = parse_priors(address.get("priors"))
        options = {name: one for name, one in pasted.items() if name in self.owner.defaults.options()}
        settings = self.owner.settings(address).replace(**options)
        if address.has("priors") and settings.priors != pasted:
            for name, value in (options | {"priors": json.dumps(settings.priors) if settings.priors else ""}).items():
                set_props(address.id(name), {"value": value})
        return settings

    def _row(self, parameter: Parameter, default: Parameter, settings: Any) -> View:
        given, cells = settings.priors.get(parameter.name, {}) | settings.priors.get(parameter.key, {}), []
        for part, usual in zip(KEYS[parameter.prior.family], (default.prior.first, default.prior.second), strict=True):
            cells.append(
                dmc.TextInput(  # a number field would drop the “e” and the “−” of 1e−4 without a word
                    id={"type": self.owner.id("prior"), "key": quote(parameter.key), "part": part},
                    label=part.replace("_", " "),
                    value=f"{given[part]:.15g}" if isinstance(given.get(part), float) else "",
                    placeholder=figure(usual),
                    size="xs",
                    debounce=True,
                    **{"aria-label": f"{parameter.key}: {part}"},
                )
            )
        return html.Div([html.Div([*named(parameter), ui.small(parameter.distribution.capitalize())]), *cells])
