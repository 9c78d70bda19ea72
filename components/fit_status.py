"""A background fit on its page: its progress while it runs, and then its results."""

from collections.abc import Callable
from dataclasses import dataclass

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, dcc, html, no_update, set_props

from engine.errors import InputError
from engine.fits import FitSettings
from engine.words import NOT_CONVERGED, duration, percent
from engine.workspace.board import Entry
from engine.workspace.records import Job

from . import ui, visitor
from .ui import View

PAGES = {"multimarker": "/multimarker", "natural-history": "/natural-history"}
POLL_MILLISECONDS = 300


def job_href(job: Job) -> str:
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


def convergence_warning(job: Job) -> View:
    return (
        None
        if job.converged
        else ui.notice(f"{NOT_CONVERGED} Look at the chains, or run it with more draws.", "warning")
    )


def chosen_job(cohort_id: str, kind: str, wanted: str | None) -> tuple[Job | None, list[Job]]:
    """The fit that the address names, or else the newest of its kind; and all those of its kind."""
    jobs = [job for job in visitor.workspace().jobs_of(cohort_id) if job.settings.kind == kind]
    return next((job for job in jobs if job.id == wanted), jobs[0] if jobs else None), jobs


def start(name: str, cohort_id: str, settings: Callable[[], FitSettings]) -> View:
    """From a callback: queue a fit and go to it, or say why it cannot start."""
    try:
        job = visitor.supervisor().submit(visitor.workspace(), name, cohort_id, settings())
    except InputError as error:
        return ui.problem(error)
    ui.go(job_href(job))
    return None


@dataclass(frozen=True)
class FitPanel:
    """Creating one registers its callbacks, so a page does that once, when it is imported."""

    prefix: str
    results: Callable[[Job], View]

    def __post_init__(self) -> None:
        job = State(self.id("job"), "data")
        ended = Input(self.id("ended"), "data")
        callback(Output(self.id("progress"), "children"), Input(self.id("poll"), "n_intervals"), job)(self._poll)
        callback(Output(self.id("panel"), "children"), ended, prevent_initial_call=True)(self._show_ended)
        callback(Input(self.id("cancel"), "n_clicks"), job, prevent_initial_call=True)(self._cancel)

    def id(self, name: str) -> str:
        return f"{self.prefix}-{name}"

    def view(self, job: Job, others: list[Job]) -> View:
        """With links to the page's other fits on this cohort."""
        items = [dmc.MenuItem(f"{other.name}, {ui.when(other.created)}", href=job_href(other)) for other in others[:12]]
        opener = dmc.Button(f"All {len(others)} fits", variant="subtle", size="compact-sm")
        menu = dmc.Menu([dmc.MenuTarget(opener), dmc.MenuDropdown(items)], shadow="md") if len(others) > 1 else None
        return [
            dcc.Store(id=self.id("job"), data=job.id),
            dcc.Store(id=self.id("ended"), data=""),
            menu and ui.row(menu),
            ui.stack(*self._body(job), id=self.id("panel")),
        ]

    def _body(self, job: Job) -> list[View]:
        took = f" · took {duration(job.seconds)}" if job.seconds else ""
        heading = html.Div(
            [html.H2(job.name), status_tag(job), ui.small(ui.when(job.created) + took)], className="fit-heading"
        )
        if job.status == "done":
            return [heading, convergence_warning(job), ui.explained(self.results)(job)]
        if job.status != "pending":
            return [heading, ui.notice(job.error, "warning") if job.error else ui.notice("This fit was cancelled.")]
        running = ui.card(
            html.Div(progress(visitor.supervisor().pending(visitor.workspace()).get(job.id)), id=self.id("progress")),
            ui.row(ui.button("Cancel", self.id("cancel")), ui.small("You can leave this page: the fit keeps running.")),
            dcc.Interval(id=self.id("poll"), interval=POLL_MILLISECONDS),
        )
        return [heading, running]

    def _poll(self, _: int, id: str) -> View:
        if entry := visitor.supervisor().pending(visitor.workspace()).get(id):
            return progress(entry)
        set_props(self.id("poll"), {"disabled": True})
        set_props(self.id("ended"), {"data": id})
        return no_update

    def _show_ended(self, id: str) -> list[View]:
        return self._body(visitor.workspace().get(Job, id))

    def _cancel(self, _: int, id: str) -> None:
        ui.clicked()
        visitor.supervisor().cancel(visitor.workspace(), id)
