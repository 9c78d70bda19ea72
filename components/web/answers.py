"""What holds for every callback. `assets/requests.js` is the other half of this."""

from collections.abc import Callable
from typing import Any

import flask
from dash import ctx

from sojourn.engine.base.errors import explain

from ..shared import ui, visitor


def failed(error: Exception) -> None:
    """Say why, and have the page hide the answers that this would have replaced."""
    ui.announce(explain(error))
    ctx.response.set_header("X-Failed", "1")


def acting_once(dispatch: Callable[[], Any]) -> Callable[[], Any]:
    """A press of a button is sent again if its answer is lost. It then gets that answer, and does no more."""

    def answer() -> tuple[bytes, int, list[tuple[str, str]]]:
        response = flask.make_response(dispatch())
        return response.get_data(), response.status_code, list(response.headers)

    def view() -> Any:
        action = flask.request.headers.get(visitor.ACTION)
        return visitor.memory().remember(("action", action), answer) if action else dispatch()

    return view
