"""One fit on its model's page: its heading, and its results in tabs."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass

import dash_mantine_components as dmc
from dash import Input, Output, State, callback, dcc, html
from dash.exceptions import PreventUpdate

from sojourn.engine.base.words import duration
from sojourn.engine.workspace.records import Job

from ..shared import convergence, ui, visitor
from ..shared.shell import JOBS_CHANGED
from ..shared.status import job_href, status_tag, unfinished
from ..shared.ui import View

Tabs = Mapping[str, tuple[str, Callable[[Job], View]]]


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
        return [heading, convergence.warning(job), strip, ui.live(self.id("results"))]

    def _show_ended(self, changed: str, id: str) -> list[View]:
        if changed != id:
            raise PreventUpdate
        return self._body(visitor.workspace().get(Job, id))

    @ui.explained
    def _show_tab(self, tab: str, _: str, id: str) -> View:
        return self.tabs[tab][1](visitor.workspace().get(Job, id))
