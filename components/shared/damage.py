"""Stored things that are damaged, each with what can be done about it."""

from collections.abc import Sequence

from dash import ALL, Input, callback, html

from sojourn.engine.workspace.damage import Damage
from sojourn.engine.workspace.jobs import REMEDY
from sojourn.engine.workspace.records import Job, StoredCohort
from sojourn.engine.workspace.store import has_whole_source

from . import manage, status, ui, visitor
from .ui import View


def card(damage: Sequence[Damage]) -> View:
    rows = [html.Div([html.P(one.words), _remedies(one)], className="example") for one in damage]
    hint = "Exports leave out what cannot be opened. The rest of your work is not affected."
    return ui.card(*rows, title="Damaged files", hint=hint, className="damage") if rows else None


def _remedies(damage: Damage) -> View:
    if damage.usable:
        return None
    remedy = None
    if isinstance(damage.thing, Job) and damage.words.endswith(REMEDY):  # not if its cohort is at fault
        remedy = status.again_button(damage.thing)
    if damage.kind is StoredCohort and has_whole_source(visitor.workspace().folder(StoredCohort, damage.id)):
        remedy = ui.quiet_button("Read its file again", {"type": "read-again", "id": damage.id})
    return ui.row(remedy, manage.deleting(damage.kind, damage.id, damage.thing.name if damage.thing else None))


@callback(Input({"type": "read-again", "id": ALL}, "n_clicks"), prevent_initial_call=True)
def read_again(_: list[int]) -> None:
    ui.go("/upload", upload=visitor.workspace().upload_again(ui.clicked()["id"]).id)
