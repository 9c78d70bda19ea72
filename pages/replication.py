"""The two papers' results beside Sojourn's."""

from typing import Any

import dash
from dash import Input, Output, State, callback, html

from sojourn.components.shared import ui, visitor
from sojourn.components.shared.ui import View
from sojourn.components.teaching import inoue, keep, tayob
from sojourn.engine.base.errors import InputError
from sojourn.engine.teaching.tayob import NOISES, Noise, Replication, ReplicationSettings, replicate, simulate_cohort

PATH, TITLE = "/replication", "Replication"
PAPERS = {"tayob": "Tayob’s simulation", "inoue": "Inoue’s results"}


def layout(**_: str) -> View:
    return ui.page(
        TITLE,
        "Does Sojourn find what the two papers found?",
        ui.tabs("replication-paper", PAPERS, "tayob"),
        html.Div(tayob.study(), id="replication-tayob"),
        ui.live("replication-inoue"),
        aside=ui.tag("Simulated data"),
    )


@callback(
    Output("replication-tayob", "hidden"), Output("replication-inoue", "children"), Input("replication-paper", "value")
)
def show_paper(paper: str) -> tuple[bool, View]:
    """The study is only hidden, so that it keeps its settings."""
    return (True, inoue.comparison()) if paper == "inoue" else (False, None)


@callback(
    Output("replication-results", "children"),
    Input("replication-run", "n_clicks"),
    Input(tayob.FIELD, "n_submit"),
    State(tayob.FIELD, "id"),
    State(tayob.FIELD, "value"),
    running=[
        (Output("replication-working", "hidden"), False, True),
        (Output("replication-run", "loading"), True, False),
    ],
)
@ui.explained
def run(_clicks: int | None, _enters: list[int], ids: list[dict[str, str]], values: list[object]) -> View:
    settings = ReplicationSettings.model_validate({id["name"]: value for id, value in zip(ids, values, strict=True)})

    def compute() -> Replication:
        return replicate(settings, visitor.supervisor().runner())

    return tayob.results(visitor.remember(("replication", settings), compute))


@callback(
    Input("replication-download", "n_clicks"),
    Input("replication-open", "n_clicks"),
    State("replication-settings", "data"),
    State("replication-noise", "value"),
    State("replication-number", "value"),
    prevent_initial_call=True,
)
def keep_cohort(_download: int, _open: int, stored: dict[str, Any], noise: Noise, number: object) -> None:
    button, settings = ui.clicked(), ReplicationSettings(**stored)
    if not (isinstance(number, int) and 1 <= number <= settings.cohorts):
        raise InputError(f"Give a cohort’s number, from 1 to {settings.cohorts:,}.")
    name = f"Simulated cohort {number} of Tayob’s study, {NOISES[noise]} noise"
    keep.keep(button, name, simulate_cohort(settings, number - 1)[noise].file())


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=31, group="Teacher"
)
