"""A page that starts one kind of job, and shows its results in tabs. It is named after that kind."""

from collections.abc import Callable, Collection, Mapping
from dataclasses import dataclass
from typing import Any, Generic, TypeVar

import dash_mantine_components as dmc
from dash import Input, html
from dash.exceptions import PreventUpdate

from sojourn.engine.analyses.jobs import JOBS
from sojourn.engine.base.errors import DamagedError
from sojourn.engine.base.record import Settings
from sojourn.engine.base.words import duration
from sojourn.engine.workspace.records import Job
from sojourn.engine.workspace.store import NotFoundError

from ..shared import controls, convergence, status, ui, visitor
from ..shared.address import Address, control_id
from ..shared.page import Page
from ..shared.ui import View

Chosen = TypeVar("Chosen", bound=Settings)
Tabs = Mapping[str, tuple[str, Callable[[Any, Address], View]]]  # each view takes the job's result
OF_COHORT = ("fit", "ended", "markers", "marker", "priors", "person", "group", "origin", "model", "models", "onset_age")


@dataclass(frozen=True)
class JobPage(Generic[Chosen]):
    """Creating one registers its callbacks."""

    page: Page
    defaults: Chosen
    tabs: Tabs
    hidden: Callable[[Any], Collection[str]] = lambda result: ()  # the tabs that have nothing to show for a result

    def __post_init__(self) -> None:
        page, changed = self.page, Input(status.JOBS_CHANGED, "data")
        page.on_click(self.id("start"), self.id("refusal"), slow=True)(self._start)
        page.fills(self.id("panel"), also=(changed,), follows=False, prevent_initial_call=True)(self._show_ended)
        page.fills(self.id("results"), also=(Input(control_id(page.name, "tab"), "value"), changed), follows=False)(
            self._show_tab
        )

    def id(self, name: str) -> str:
        return f"{self.page.name}-{name}"

    @property
    def noun(self) -> str:
        return JOBS[self.page.name].noun

    def all(self, address: Address) -> list[Job]:
        return visitor.jobs(address.cohort if self.page.example else "", self.page.name)

    def job(self, address: Address) -> Job | None:
        """The one that the address names, or else the newest."""
        jobs, wanted = self.all(address), address.get("fit")
        return next((job for job in jobs if job.id == wanted or not wanted), None)

    def shown(self, address: Address) -> Job:
        if not (job := self.job(address)):
            raise NotFoundError(
                f"The {self.noun} that this address names is not here. It was deleted, or belongs to another browser."
            )
        return job

    def result(self, address: Address) -> Any:
        return visitor.result(self.shown(address))

    def usual(self, address: Address) -> Chosen:
        """What the form shows until it is changed: the settings of the job beside it, or of one that gave way."""
        last = self._last_settings(address)
        return last if isinstance(last, type(self.defaults)) else self.defaults

    def _last_settings(self, address: Address) -> Settings | None:
        job = self._ended(address) or self.job(address)
        return job.settings if job else None

    def _ended(self, address: Address) -> Job | None:
        return next((job for job in self.all(address) if job.id == address.get("ended")), None)

    def _stand_in(self, address: Address) -> Job | None:
        """A job that was cancelled, or has failed, gives way to the newest that finished."""
        finished = (job for job in self.all(address) if job.status == "done")
        return next(finished, None) if self.shown(address).status in ("cancelled", "failed") else None

    def settings(self, address: Address, *unread: str) -> Chosen:
        return address.settings(self.usual(address), *unread)

    def layout(self, address: Address, form: list[View], actions: tuple[str, str], nothing: View) -> View:
        """`actions` name the button before the first job, and after."""
        jobs = self.all(address)
        start = [ui.button(actions[bool(jobs)], self.id("start"), primary=True), html.Div(id=self.id("refusal"))]
        shown = self._panel(address, jobs) if jobs or address.get("fit") else nothing
        return ui.beside([*form, *start], shown, f"Settings, and a new {self.noun}" if jobs else "")

    def _panel(self, address: Address, jobs: list[Job]) -> View:
        try:
            address.pin(fit=self.shown(address).id)
            if finished := self._stand_in(address):
                address.pin(ended=address.get("fit"), fit=finished.id)
        except NotFoundError as error:
            way_on = ui.link_button(f"Show the newest {self.noun}" if jobs else "Start afresh", ui.href("", fit=""))
            return [ui.problem(error), ui.row(way_on)]
        items = [dmc.MenuItem(f"{job.name}, {ui.when(job.created)}", href=status.own_page(job)) for job in jobs[:12]]
        others = (
            html.Div(ui.menu(f"All {len(jobs)} {self.noun}s", items), className="other-fits") if len(jobs) > 1 else None
        )
        return [self._gave_way(address), others, ui.stack(*self._body(address), id=self.id("panel"))]

    def _gave_way(self, address: Address) -> View:
        if not (job := self._ended(address)):
            return None
        below = f"The {self.noun} below is an earlier one."
        if job.error:
            return ui.problem(f"“{job.name}” failed. {job.error} {below}")
        return ui.notice(f"“{job.name}” was cancelled. {below}")

    def _body(self, address: Address) -> list[View]:
        job = self.shown(address)
        about = ui.small(ui.when(job.created) + (f" · took {duration(job.seconds)}" if job.seconds else ""))
        heading = html.Div([html.H2(job.name), status.status_tag(job), about], className="fit-heading")
        if job.status != "done":
            return [heading, ui.card(status.unfinished(job))]
        try:
            hidden = self.hidden(visitor.result(job))
        except DamagedError as error:
            return [html.H2(job.name), ui.card(ui.problem(error), ui.row(status.again_button(job)))]
        strip = controls.tabs(address, {key: name for key, (name, _) in self.tabs.items() if key not in hidden})
        return [heading, convergence.warning(job), strip, ui.live(self.id("results"))]

    def _start(self, address: Address) -> None:
        status.start(address.cohort, self.settings(address))

    def _show_ended(self, address: Address, changed: str) -> list[View]:
        if changed != address.get("fit"):
            raise PreventUpdate
        if self._stand_in(address):
            ui.go("")
        return self._body(address)

    def _show_tab(self, address: Address, tab: str, _: str) -> View:
        return ui.stack(self.tabs[tab][1](self.result(address), address))
