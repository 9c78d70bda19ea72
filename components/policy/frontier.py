"""The best trade-offs among hundreds of programmes: their controls, and what the search found."""

import math

from dash import Input, Output, clientside_callback, html

from sojourn.engine.analyses.frontier import BEST, CHOSEN, Frontier
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.policy.frontier import FrontierSettings
from sojourn.engine.policy.outcomes import MEASURES
from sojourn.engine.policy.programmes import Programme, ProgrammeSettings

from ..shared import controls, ui
from ..shared.address import Address, control_id
from ..shared.ui import View
from . import programme_form, programmes

_QUESTION = ("benefit", "cost", "budget")
_MOST_ROWS = 15


def form(address: Address, disease: Disease) -> View:
    usual = FrontierSettings()
    benefits, costs = (
        {
            one: MEASURES[one].title
            for one in usual.options()[name].choices
            if disease.staged or not MEASURES[one].needs_stage
        }
        for name in ("benefit", "cost")
    )
    question = [
        ui.select(address.id("benefit"), "Benefit", benefits, address.get("benefit", next(iter(benefits)))),
        controls.option(address, usual, "cost", costs),
        controls.option(address, usual, "budget"),
    ]
    placed = (*ProgrammeSettings.options(), *_QUESTION)
    tried = usual.options().keys() - {*placed, "beside"}
    rest = programme_form.folded(address, "What to try", tried, *controls.the_rest(address, usual, *placed))
    return ui.card(
        ui.grid(programme_form.one_form(address, disease, "A"), html.Div(question, className="programme")),
        programme_form.pathway(address),
        rest,
    )


clientside_callback(
    "click => click?.points[0].customdata ?? dash_clientside.no_update",
    Output(control_id("overdiagnosis", "beside"), "value"),
    Input("frontier", "clickData"),
    prevent_initial_call=True,
)


def results(result: Frontier) -> list[View]:
    fresh, tried, ranked = result.confirmed, result.searched.programmes, result.ranked()
    listed = [
        programmes.described(name, one, None if name == fresh.first else _edit(one))
        for name, one in fresh.settings.programmes.items()
    ]
    rows = [
        [
            [tried[i].describe(), " ", ui.link("Open", ui.href("", beside=tried[i].words()))],
            *(result.words(i, name) for name in result.shown),
        ]
        for i in ranked[:: math.ceil(len(ranked) / _MOST_ROWS)]
    ]
    some = f"{len(rows)} of the {len(ranked)}, evenly spread. " if len(rows) < len(ranked) else ""
    which, stop, rest = result.answer().partition(". ")
    return [
        ui.card(
            ui.lead(which, stop),
            programmes.gist(fresh, BEST) if BEST in fresh.paired else None,
            ui.proviso(rest),
            ui.proviso(result.confirmation()),
            programmes.caveat(result.caveat),
        ),
        ui.card(
            result.figure(),
            title="Every programme tried",
            hint=[result.about(), html.Span(" Click one to open it beside your own.", className="on-screen")],
        ),
        ui.card(
            *listed,
            programmes.contrast(fresh, CHOSEN),
            programmes.table(fresh),
            title="Beside your own, on fresh lives",
            hint=f"With the {fresh.interval}.",
        ),
        programmes.by_disease(fresh),
        ui.card(
            ui.table(["Per 1,000 people", *(MEASURES[name].title for name in result.shown)], rows, folds=True),
            title="Those that nothing beats",
            hint=f"{some}On the lives that they were picked on, which flatters them a little.",
            className="compact",
        ),
    ]


def _edit(programme: Programme) -> View:
    return ui.link("Edit it as programme C", ui.href("", tab="programmes", **programme_form.query("C", programme)))
