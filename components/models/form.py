"""The form that starts a fit: a page's own fields, the chains, and an editor for the priors."""

import json
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, clientside_callback, ctx, dcc, html
from dash.exceptions import PreventUpdate

from sojourn.engine.analyses.fits import FitSettings, parameters_of
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure
from sojourn.engine.cohort.typed import typed_numbers
from sojourn.engine.mcmc.chains import Sampling
from sojourn.engine.mcmc.priors import KEYS, Parameter, parse_priors
from sojourn.engine.workspace.records import JobSettings

from ..shared import ui, visitor
from ..shared.status import start
from ..shared.ui import View
from .posterior import named

Values = dict[str, Any]
_SHARED = ("chains", "draws", "seed", "priors")


@dataclass(frozen=True)
class FitForm:
    """Creating a form registers its callbacks, so a page does that on import."""

    prefix: str
    own: Mapping[str, str]  # the page's fields, each with the property that holds its value
    settings: Callable[[Values, Sampling, Values], FitSettings]  # from those, the chains and the priors
    job: Callable[[Values, Any], tuple[str, JobSettings]]  # the name and settings of the job, from those settings
    preview: Callable[[str, Any, str | None], View] = lambda *_: None  # of the priors, for a cohort and a marker

    def __post_init__(self) -> None:
        fields = {**self.own, **dict.fromkeys(_SHARED, "value"), "cohort": "data"}
        values = {name: State(self.id(name), part) for name, part in fields.items()}
        cell = {"type": self.id("prior"), "name": ALL, "key": ALL, "at": ALL, "of": ALL}
        callback(
            output=Output(self.id("refusal"), "children"),
            inputs={"_": Input(self.id("start"), "n_clicks")},
            state={"values": values},
            running=[(Output(self.id("start"), "loading"), True, False)],
            prevent_initial_call=True,
        )(self._start)
        callback(
            output=Output(self.id("editor"), "children"),
            inputs={
                "opened": Input(self.id("dialog"), "opened"),
                "_": Input(self.id("priors"), "value"),
                "marker": Input(self.id("group"), "value"),
            },
            state={"values": values},
            prevent_initial_call=True,
        )(self._editor)
        callback(
            Output(self.id("priors"), "value"),
            Input(cell, "value"),
            Input(self.id("reset"), "n_clicks"),
            State(self.id("priors"), "value"),
            prevent_initial_call=True,
        )(self._edit)
        clientside_callback(
            "() => dash_clientside.callback_context.triggered_id.endsWith('edit')",
            Output(self.id("dialog"), "opened"),
            Input(self.id("edit"), "n_clicks"),
            Input(self.id("done"), "n_clicks"),
            prevent_initial_call=True,
        )

    def id(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    def controls(
        self, cohort_id: str, last: FitSettings, action: str, main: list[View], more: list[View], groups: list[str]
    ) -> list[View]:
        """`groups` are the markers that have priors of their own."""
        whole, sampling = {"allowDecimal": False, "debounce": False}, last.sampling
        text = json.dumps(last.priors) if last.priors else ""
        dialog = ui.stack(
            ui.row(
                ui.select(
                    self.id("group"),
                    "",
                    groups,
                    next(iter(groups), None),
                    display=None if len(groups) > 1 else "none",
                    **{"aria-label": "Marker"},
                ),
                ui.button("Back to the defaults", self.id("reset")),
                ui.button("Done", self.id("done"), primary=True, ml="auto"),
            ),
            ui.live(self.id("editor")),
            dmc.Textarea(
                id=self.id("priors"),
                label="As a priors file",
                description="Your changes, as JSON. You can paste a file here.",
                value=text,
                autosize=True,
                maxRows=6,
                debounce=400,
            ),
        )
        return [
            dcc.Store(id=self.id("cohort"), data=cohort_id),
            *main,
            ui.more(
                "Priors and sampling",
                *more,
                ui.button("Edit the priors", self.id("edit")),
                ui.number(self.id("chains"), "Chains", sampling.chains, **whole),
                ui.number(self.id("draws"), "Draws per chain", sampling.draws, placeholder="Until converged", **whole),
                ui.number(
                    self.id("seed"), "Seed", sampling.seed, description="The same seed gives the same draws", **whole
                ),
            ),
            ui.small("The priors have been edited.") if last.priors else None,
            ui.button(action, self.id("start"), primary=True),
            html.Div(id=self.id("refusal")),
            dmc.Modal(
                dialog,
                id=self.id("dialog"),
                title=html.B("Priors"),
                size=1000,
                opened=False,
                closeButtonProps={"aria-label": "Close"},
            ),
        ]

    def _settings(self, values: Values, with_priors: bool = True) -> FitSettings:
        sampling = Sampling(chains=values["chains"], seed=values["seed"], draws=ui.given(values["draws"]))
        return self.settings(values, sampling, _parsed(values["priors"]) if with_priors else {})

    @ui.explained
    def _start(self, _: int, values: Values) -> View:
        name, settings = self.job(values, self._settings(values))
        start(name, values["cohort"], settings)

    @ui.explained
    def _editor(self, opened: bool, _: str, marker: str | None, values: Values) -> View:
        if not opened:
            raise PreventUpdate
        cohort, settings = visitor.cohort(values["cohort"]), self._settings(values)
        defaults, problem = parameters_of(self._settings(values, with_priors=False), cohort), None
        try:
            chosen = parameters_of(settings, cohort)
        except InputError as error:  # the fields must stay, so that it can be put right
            chosen, problem = defaults, ui.problem(error)
        markers = list(dict.fromkeys(one.marker for one in chosen if one.marker))
        marker = marker if marker in markers else next(iter(markers), None)
        rows = [
            self._row(one, default, settings.priors.get(one.name, {}), markers)
            for one, default in zip(chosen, defaults, strict=True)
            if one.marker in (marker, None)
        ]
        table = html.Div(
            [html.Div(rows, className="priors"), ui.small("Grey numbers are the defaults. Type over one to change it.")]
        )
        return ui.stack(problem, ui.grid(table, None if problem else self.preview(values["cohort"], settings, marker)))

    def _row(self, parameter: Parameter, default: Parameter, changes: Values, markers: list[str]) -> View:
        at, of = (markers.index(parameter.marker), len(markers)) if parameter.marker else (0, 1)
        cells = []
        for key, usual in zip(KEYS[parameter.prior.family], (default.prior.first, default.prior.second), strict=True):
            id = {"type": self.id("prior"), "name": parameter.name, "key": key, "at": at, "of": of}
            given = _per_marker(changes.get(key), of)[at]
            cells.append(
                dmc.TextInput(  # a number field would drop the “e” and the “−” of 1e−4 without a word
                    id=id,
                    label=key.replace("_", " "),
                    value="" if given is None else f"{given:.15g}" if isinstance(given, int | float) else str(given),
                    placeholder=figure(usual),
                    size="xs",
                    debounce=True,
                    **{"aria-label": f"{parameter.key}: {key}"},
                )
            )
        return html.Div([html.Div([*named(parameter), ui.small(parameter.distribution.capitalize())]), *cells])

    def _edit(self, _: list[Any], __: int, text: str) -> str:
        if ctx.triggered_id == self.id("reset"):
            return ""
        before, priors = _parsed(text), _parsed(text)
        for cell in ctx.inputs_list[0]:
            name, key, at, of = (cell["id"][part] for part in ("name", "key", "at", "of"))
            numbers = _per_marker(priors.get(name, {}).get(key), of)
            if numbers[at] != (typed := _number(cell.get("value") or "")):
                numbers[at] = typed
                kept = {**priors.get(name, {}), key: numbers[0] if len(set(numbers)) == 1 else numbers}
                priors[name] = {key: value for key, value in kept.items() if value is not None}
        if priors == before:
            raise PreventUpdate
        return json.dumps({name: changes for name, changes in priors.items() if changes != {}})


def _number(text: str) -> float | None:
    numbers = typed_numbers(text)
    if len(numbers) != bool(text.strip()):
        raise InputError(f"“{text[:30]}” is not a number. Write one such as 0.25 or 1e-4.")
    return numbers[0] if numbers else None


def _parsed(text: str | None) -> Values:
    return parse_priors(text) if text and text.strip() else {}


def _per_marker(value: Any, count: int) -> list[Any]:
    return list(value) if isinstance(value, list) else [value] * count
