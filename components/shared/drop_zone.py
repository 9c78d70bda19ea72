"""Sending a file to the server. `assets/upload.js` streams it, and then puts the upload's ID in the zone's store."""

from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from dash import dcc, html

from sojourn.engine.cohort.limits import MAX_BYTES, TOO_LARGE
from sojourn.engine.workspace.records import Upload
from sojourn.engine.workspace.store import SOURCE

from . import visitor
from .ui import View


def drop_zone(id: str, title: str, large: bool = False) -> View:
    """`id` names the store."""
    limits: dict[str, Any] = {"data-store": id, "data-max-bytes": MAX_BYTES, "data-too-large": TOO_LARGE}
    parts = [html.B(title), html.Span("or drop it here") if large else None, html.Progress(hidden=True, max="1")]
    zone = html.Button(parts, className="drop-zone" + " large" * large, **limits)
    problem = html.Div(id=f"{id}-problem", className="notice warning", role="alert")
    return html.Div([zone, problem, dcc.Store(id=id, data="")], className="stack")


@contextmanager
def used_up(upload_id: str) -> Iterator[tuple[str, Path]]:
    """An upload's name and file, which is deleted afterwards whatever happens."""
    workspace = visitor.workspace()
    try:
        yield workspace.get(Upload, upload_id).name, workspace.folder(Upload, upload_id) / SOURCE
    finally:
        workspace.discard(Upload, upload_id)
