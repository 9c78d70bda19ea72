"""The two papers' results beside Sojourn's."""

from typing import Any

from dash import Input, Output, State, callback, html

from sojourn.components.shared import controls, ui, visitor
from sojourn.components.shared.address import Address, control_id
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.components.teaching import inoue, keep, tayob
from sojourn.engine.analyses.replication import replicate
from sojourn.engine.base.errors import InputError
from sojourn.engine.teaching.tayob import NOISES, ReplicationSettings, simulate_cohort

page = Page("replication", "Replication", menu=(31, "Teacher"), settings=(ReplicationSettings,))
PAPERS = {"tayob": "Tayob’s simulation", "inoue": "Inoue’s results"}


@page.layout
def layout(address: Address) -> View:
    return ui.page(
        page.title,
        "Does Sojourn find what the two papers found?",
        controls.tabs(address, PAPERS),
        html.Div(tayob.study(address), id="replication-tayob", className="enter-runs"),
        ui.live("replication-inoue"),
        aside=ui.tag("Simulated data"),
    )


@callback(
    Output("replication-tayob", "hidden"),
    Output("replication-inoue", "children"),
    Input(control_id(page.name, "tab"), "value"),
)
def show_paper(paper: str) -> tuple[bool, View]:
    return (True, inoue.comparison()) if paper == "inoue" else (False, None)


@page.fills(
    "replication-results",
    also=(Input("replication-run", "n_clicks"),),
    follows=False,
    running=[
        (Output("replication-working", "hidden"), False, True),
        (Output("replication-run", "loading"), True, False),
    ],
)
def run(address: Address, *_: object) -> View:
    settings, runner = address.settings(ReplicationSettings()), visitor.supervisor().runner()
    result = visitor.memory().remember(("replication", settings), lambda: replicate(settings, runner))
    return tayob.results(result, address)


@callback(
    Input("replication-download", "n_clicks"),
    Input("replication-open", "n_clicks"),
    State("replication-settings", "data"),
    page.state,
    prevent_initial_call=True,
)
def keep_cohort(_download: int, _open: int, shown: dict[str, Any], data: dict[str, Any]) -> None:
    """Of the run that is shown, whatever has been typed since."""
    button, settings, address = ui.clicked(), ReplicationSettings(**shown), Address(**data)
    noise = next(one for one in NOISES if one == address.choice("noise", list(NOISES)))
    number = address.typed("number", "The cohort’s number", 1, whole=True)
    if number not in range(1, settings.cohorts + 1):
        raise InputError(f"Give a cohort’s number, from 1 to {settings.cohorts:,}.")
    name = ", ".join(
        [f"Simulated cohort {number:g} of Tayob’s study", f"{NOISES[noise]} noise", *settings.unusual("cohorts")]
    )
    keep.keep(button, name[:190], simulate_cohort(settings, int(number) - 1)[noise].file())
