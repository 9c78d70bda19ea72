"""A background job on a page: its progress while it runs, and how it ended.

Whenever a job starts or ends under a page's eyes, the store JOBS_CHANGED gets a new value, for views to listen to.
"""

import dash_mantine_components as dmc
from dash import ALL, MATCH, Input, Output, callback, ctx, dcc, html, no_update, set_props

from sojourn.engine.analyses.jobs import JOBS
from sojourn.engine.base.record import Settings
from sojourn.engine.base.words import duration, percent
from sojourn.engine.workspace.board import Entry
from sojourn.engine.workspace.records import Job

from . import ui, visitor
from .ui import View

JOBS_CHANGED = "jobs-changed"
POLL_MILLISECONDS = 300


def own_page(job: Job) -> str:
    """The link to a job that has a page named after its kind. The page's form then shows that job's settings."""
    return ui.href(f"/{job.kind}", cohort=job.cohort_id or None, fit=job.id, fresh=1)


def progress(entry: Entry | None) -> View:
    fraction, left = (entry.fraction, entry.seconds_left) if entry else (1, None)
    words = [entry.stage if entry else "Finishing", percent(round(fraction, 2))]
    words += [f"about {duration(left)} left"] if left else []
    bar = dmc.Progress(value=100 * fraction, **{"aria-label": "Progress"})
    return [bar, ui.small(" · ".join(words))]


def status_tag(job: Job) -> View:
    if job.status == "done" and JOBS[job.kind].noun == "fit":
        return ui.tag("Converged", "good") if job.converged else ui.tag("Not converged", "warning")
    return ui.tag(
        "Running" if job.status == "pending" else job.status.capitalize(), "warning" if job.error else "plain"
    )


def watch(job: Job) -> View:
    """A pending job's progress, with a way to cancel it."""
    entry = visitor.supervisor().pending(visitor.workspace()).get(job.id)
    return html.Div(
        [
            html.Div(progress(entry), id={"type": "job-progress", "id": job.id}),
            ui.button("Cancel", {"type": "job-cancel", "id": job.id}, size="xs"),
            dcc.Interval(id={"type": "job-poll", "id": job.id}, interval=POLL_MILLISECONDS),
        ],
        className="watch",
    )


def unfinished(job: Job) -> View:
    if job.status == "pending":
        return ui.stack(watch(job), ui.small("You can leave this page: it keeps running."))
    return ui.problem(job.error) if job.error else ui.notice(f"This {JOBS[job.kind].noun} was cancelled.")


def again_button(job: Job) -> View:
    return ui.quiet_button("Run it again", {"type": "job-again", "id": job.id})


@callback(
    Output({"type": "job-progress", "id": MATCH}, "children"),
    Input({"type": "job-poll", "id": MATCH}, "n_intervals"),
    prevent_initial_call=True,
)
def poll(_: int) -> View:
    if entry := visitor.supervisor().pending(visitor.workspace()).get(ctx.triggered_id["id"]):
        return progress(entry)
    set_props(ctx.triggered_id, {"disabled": True})
    set_props(JOBS_CHANGED, {"data": ctx.triggered_id["id"]})
    return no_update


@callback(Input({"type": "job-cancel", "id": ALL}, "n_clicks"), prevent_initial_call=True)
def cancel(_: list[int]) -> None:
    visitor.supervisor().cancel(visitor.workspace(), ui.clicked()["id"])


@callback(Input({"type": "job-again", "id": ALL}, "n_clicks"), prevent_initial_call=True)
def run_again(_: list[int]) -> None:
    old = ui.clicked()["id"]
    visitor.supervisor().run_again(visitor.workspace(), old)
    ui.go("", without=old)


def start(cohort_id: str, settings: Settings) -> None:
    """From a callback: queue a job, and go to its page."""
    ui.go(own_page(visitor.supervisor().submit(visitor.workspace(), cohort_id, settings)))


def start_in_place(cohort_id: str, settings: Settings, validation_id: str | None = None) -> None:
    """From a callback: queue a job whose results belong on the present page."""
    job = visitor.supervisor().submit(visitor.workspace(), cohort_id, settings, validation_id)
    set_props(JOBS_CHANGED, {"data": f"started {job.id}"})
