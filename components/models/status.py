"""A background job on a page: its progress while it runs, and then its results.

Whenever a job starts or ends under a page's eyes, the store JOBS_CHANGED gets a new value, for views to listen to.
"""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import dash_mantine_components as dmc
from dash import ALL, MATCH, Input, Output, State, callback, ctx, dcc, html, no_update, set_props
from dash.exceptions import PreventUpdate

from engine.words import NOT_CONVERGED, duration, percent
from engine.workspace.board import Entry
from engine.workspace.records import Job, JobSettings

from .. import ui, visitor
from ..shell import JOBS_CHANGED
from ..ui import View

PAGES = {"multimarker": "/multimarker", "natural-history": "/natural-history", "comparison": "/comparison"}
POLL_MILLISECONDS = 300
Tabs = Mapping[str, tuple[str, Callable[[Job], View]]]


def job_href(job: Job) -> str:
    if job.settings.kind == "trial":
        return ui.href("/screening", cohort=job.cohort_id, tab="rules", view=job.view)
    if job.settings.kind == "prior-check":
        checked = visitor.job_with(job.cohort_id, job.settings.fit)
        return ui.href(PAGES[job.settings.fit.kind], cohort=job.cohort_id, fit=checked and checked.id, tab="checks")
    return ui.href(PAGES[job.settings.kind], cohort=job.cohort_id, fit=job.id)


def progress(entry: Entry | None) -> View:
    fraction, left = (entry.fraction, entry.seconds_left) if entry else (1, None)
    words = [entry.stage if entry else "Finishing", percent(round(fraction, 2))]
    words += [f"about {duration(left)} left"] if left else []
    bar = dmc.Progress(value=100 * fraction, animated=True, **{"aria-label": "Progress"})
    return [bar, ui.small(" · ".join(words))]


def status_tag(job: Job) -> View:
    if job.status == "done":
        return ui.tag("Converged", "good") if job.converged else ui.tag("Not converged", "warning")
    return ui.tag(
        "Running" if job.status == "pending" else job.status.capitalize(), "warning" if job.error else "plain"
    )


def not_converged() -> View:
    return ui.notice(f"{NOT_CONVERGED} Look at the chains, or run it with more draws.", "warning not-converged")


def convergence_warning(job: Job) -> View:
    return None if job.converged else not_converged()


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
        return ui.stack(watch(job), ui.small("You can leave this page: the fit keeps running."))
    return ui.problem(job.error) if job.error else ui.notice("This fit was cancelled.")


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


def start_in_place(name: str, cohort_id: str, settings: JobSettings, view: str | None = None) -> None:
    """From a callback: queue a job whose results belong on the present page."""
    job = visitor.supervisor().submit(visitor.workspace(), name[:200], cohort_id, settings, view)
    set_props(JOBS_CHANGED, {"data": f"started {job.id}"})


def chosen_job(cohort_id: str, kind: str, wanted: str | None) -> tuple[Job | None, list[Job]]:
    """The fit that the address names, or else the newest of its kind; and all those of its kind."""
    jobs = [job for job in visitor.workspace().jobs_of(cohort_id) if job.settings.kind == kind]
    return next((job for job in jobs if job.id == wanted), jobs[0] if jobs else None), jobs


@dataclass(frozen=True)
class FitPanel:
    """One job, with its results in tabs. Creating a panel registers its callbacks, so a page does that on import."""

    prefix: str
    tabs: Tabs
    hidden: Callable[[Job], Collection[str]] = lambda job: ()  # the tabs that have nothing to show for a job

    def __post_init__(self) -> None:
        changed, shown = Input(JOBS_CHANGED, "data"), State(self.id("shown"), "data")
        callback(Output(self.id("panel"), "children"), changed, shown, prevent_initial_call=True)(self._show_ended)
        callback(Output(self.id("results"), "children"), Input(self.id("tab"), "value"), changed, shown)(self._show_tab)

    def id(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    def view(self, job: Job, others: list[Job], tab: str = "") -> View:
        """With links to the page's other fits on this cohort."""
        items = [dmc.MenuItem(f"{other.name}, {ui.when(other.created)}", href=job_href(other)) for other in others[:12]]
        return [
            dcc.Store(id=self.id("shown"), data=job.id),
            html.Div(ui.menu(f"All {len(others)} fits", items), className="other-fits") if len(others) > 1 else None,
            ui.stack(*self._body(job, tab), id=self.id("panel")),
        ]

    def _body(self, job: Job, tab: str = "") -> list[View]:
        about = ui.small(ui.when(job.created) + (f" · took {duration(job.seconds)}" if job.seconds else ""))
        heading = html.Div([html.H2(job.name), status_tag(job), about], className="fit-heading")
        if job.status != "done":
            return [heading, ui.card(unfinished(job))]
        strip = ui.tabs(
            self.id("tab"), {key: name for key, (name, _) in self.tabs.items() if key not in self.hidden(job)}, tab
        )
        return [heading, convergence_warning(job), strip, ui.live(self.id("results"))]

    def _show_ended(self, changed: str, id: str) -> list[View]:
        if changed != id:
            raise PreventUpdate
        return self._body(visitor.workspace().get(Job, id))

    @ui.explained
    def _show_tab(self, tab: str, _: str, id: str) -> View:
        return self.tabs[tab][1](visitor.workspace().get(Job, id))
