"""Renaming and deleting what is stored."""

import dash_mantine_components as dmc
from dash import ALL, Input, State, callback, ctx, html

from sojourn.engine.base.errors import counted, quoted
from sojourn.engine.workspace import records
from sojourn.engine.workspace.records import Job, Manifest, StoredCohort, Upload

from . import ui, visitor
from .ui import View

KINDS = {kind.noun: kind for kind in records.KINDS}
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
    rename = ui.stack(name, ui.button("Save the name", _id("rename", thing.noun, thing.id), primary=True))
    renaming = _asking("Rename", html.Div(rename, className="enter-runs"))
    return ui.row(*more, renaming, deleting(type(thing), thing.id, thing.name))


def deleting(kind: type[Manifest], id: str, name: str | None) -> View:
    what = f"“{name}”" if name else f"this {kind.noun}"
    question = [f"Delete {what}? This cannot be undone.", *(_consequences(id) if kind is StoredCohort else [])]
    button = dmc.Button("Delete for good", id=_id("delete", kind.noun, id), color="red.9")
    return _asking("Delete", *map(html.P, question), button)


def _consequences(cohort_id: str) -> list[str]:
    workspace, said = visitor.workspace(), []
    going = workspace.goes_with(StoredCohort, cohort_id)
    jobs = [one for one in going if isinstance(one, Job)]
    if own := sum(job.cohort_id == cohort_id for job in jobs):
        said.append(f"{counted(own, 'fit')} of it will go too.")
    if others := [job for job in jobs if job.cohort_id != cohort_id]:
        names = {one.id: one.name for one in workspace.all(StoredCohort)}
        for job in others:
            owner = names.get(job.cohort_id, "another cohort")
            said.append(f"The fit “{job.name}” of “{owner}” will go too, because it was judged on this cohort.")
    if uploads := sum(isinstance(one, Upload) for one in going):
        said.append(f"{counted(uploads, 'unfinished upload')} of its file will go too.")
    if twins := workspace.with_file_of(cohort_id, StoredCohort):
        said.append(f"A copy of its file stays with {quoted(one.name for one in twins)}.")
    return said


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
