"""Renaming and deleting what is stored."""

import dash_mantine_components as dmc
from dash import ALL, Input, State, callback, ctx, html

from sojourn.engine.workspace.records import Job, Manifest, StoredCohort, StoredLifeTable, StoredRule

from . import ui, visitor
from .ui import View

KINDS: dict[str, type[Manifest]] = {kind.noun: kind for kind in (StoredCohort, Job, StoredRule, StoredLifeTable)}
HEADER = html.Span("Actions", className="unseen")


def _id(action: str, noun: object = ALL, id: object = ALL) -> dict[str, object]:
    return {"type": f"manage-{action}", "noun": noun, "id": id}


def _asking(label: str, *content: View) -> View:
    parts = [
        dmc.PopoverTarget(html.Span(label), **ui.as_button()),
        dmc.PopoverDropdown(ui.stack(*content)),
    ]
    return dmc.Popover(
        parts, width=280, shadow="md", position="bottom-end", trapFocus=True, returnFocus=True, keepMounted=False
    )


def actions(thing: Manifest, *more: View) -> View:
    """Each asks before it acts."""
    name = dmc.TextInput(id=_id("name", thing.noun, thing.id), label="New name", value=thing.name)
    question = f"Delete “{thing.name}”{', with all its fits' * isinstance(thing, StoredCohort)}? This cannot be undone."
    return ui.row(
        *more,
        _asking("Rename", name, ui.button("Save the name", _id("rename", thing.noun, thing.id), primary=True)),
        _asking(
            "Delete",
            html.P(question),
            dmc.Button("Delete for good", id=_id("delete", thing.noun, thing.id), color="red.9"),
        ),
    )


@callback(Input(_id("rename"), "n_clicks"), State(_id("name"), "value"), prevent_initial_call=True)
def rename(*_: object) -> None:
    button, workspace = ui.clicked(), visitor.workspace()
    name = next(one["value"] for one in ctx.states_list[0] if one["id"]["id"] == button["id"]).strip()
    if KINDS[button["noun"]] is Job:
        visitor.supervisor().rename(workspace, button["id"], name)
    else:
        workspace.update(workspace.named_apart(workspace.get(KINDS[button["noun"]], button["id"]).replace(name=name)))
    ui.go("")


@callback(Input(_id("delete"), "n_clicks"), prevent_initial_call=True)
def delete(_: list[int]) -> None:
    button = ui.clicked()
    visitor.delete(KINDS[button["noun"]], button["id"])
    ui.go("", without=button["id"])
