"""Every fit in the workspace, running or finished."""

import dash
from dash import ALL, Input, Output, callback, ctx, dcc, html, set_props

from components import fit_status, ui, visitor
from components.ui import View
from engine.words import duration
from engine.workspace.records import Job, StoredCohort


def layout(cohort: str | None = None, **_: str) -> View:
    return ui.page(
        "Fits",
        "What is running, and what has finished? Fits are kept until you delete them.",
        html.Div(_listing(cohort), id="fits-listing"),
    )


def _listing(cohort: str | None = None) -> View:
    workspace = visitor.workspace()
    jobs, cohorts = workspace.all(Job), {one.id: one.name for one in workspace.all(StoredCohort)}
    if not jobs:
        return ui.empty(
            "No fits yet",
            "A fit runs in the background, and shows up here with its progress.",
            ui.link_button("Fit the multi-marker model", ui.href("/multimarker", cohort=cohort), primary=True),
            ui.link_button("Fit a natural history", ui.href("/natural-history", cohort=cohort)),
        )
    pending, rows = visitor.supervisor().pending(workspace), []
    for job in jobs:
        status = ui.with_detail(fit_status.status_tag(job), job.seconds and f"took {duration(job.seconds)}")
        action = ui.delete_button({"type": "fits-delete", "id": job.id}, f"Delete the fit “{job.name}”?")
        if job.id in pending:
            status = html.Div(fit_status.progress(pending[job.id]), id={"type": "fits-progress", "id": job.id})
            action = ui.quiet_button("Cancel", {"type": "fits-cancel", "id": job.id})
        name = ui.with_detail(ui.link(job.name, fit_status.job_href(job)), ui.when(job.created))
        rows.append([name, cohorts.get(job.cohort_id), status, action])
    poll = dcc.Interval(id="fits-poll", interval=2 * fit_status.POLL_MILLISECONDS) if pending else None
    return ui.card(ui.table(["Fit", "Cohort", "Status", html.Span("Actions", className="unseen")], rows, 3), poll)


@callback(
    Output({"type": "fits-progress", "id": ALL}, "children"),
    Input("fits-poll", "n_intervals"),
    prevent_initial_call=True,
)
def poll(_: int) -> list[View]:
    pending, shown = visitor.supervisor().pending(visitor.workspace()), [one["id"]["id"] for one in ctx.outputs_list]
    if not pending.keys() >= set(shown):
        set_props("fits-listing", {"children": _listing()})
        return [dash.no_update] * len(shown)
    return [fit_status.progress(pending[id]) for id in shown]


@callback(Input({"type": "fits-cancel", "id": ALL}, "n_clicks"), prevent_initial_call=True)
def cancel(_: list[int]) -> None:
    visitor.supervisor().cancel(visitor.workspace(), ui.clicked()["id"])


@callback(Input({"type": "fits-delete", "id": ALL}, "n_clicks"), prevent_initial_call=True)
def delete(_: list[int]) -> None:
    visitor.delete(Job, ui.clicked()["id"])
    set_props("fits-listing", {"children": _listing()})


dash.register_page(
    __name__, path="/fits", name="Fits", title="Fits · Sojourn", layout=layout, order=26, group="Researcher"
)
