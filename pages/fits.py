"""Every fit in the workspace, running or finished."""

from dash import Input

from sojourn.components.report.job_views import JOB_VIEWS
from sojourn.components.shared import damage, manage, status, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.status import JOBS_CHANGED
from sojourn.components.shared.ui import View
from sojourn.engine.base.words import duration
from sojourn.engine.workspace.damage import find_damage
from sojourn.engine.workspace.records import Job, StoredCohort

page = Page(
    "fits", "Fits", "What is running, and what has finished? Fits are kept until you delete them.", (27, "Researcher")
)


@page.layout
def layout(address: Address) -> View:
    return ui.live("fits-listing")


@page.fills("fits-listing", also=(Input(JOBS_CHANGED, "data"),))
def show(address: Address, _: str) -> View:
    workspace = visitor.workspace()
    damaged = find_damage(workspace, [Job])
    jobs = [job for job in workspace.all(Job) if job.id not in {one.id for one in damaged}]
    return ui.stack(damage.card(damaged), _listing(jobs) if jobs or not damaged else None)


def _listing(jobs: list[Job]) -> View:
    cohorts = {one.id: one.name for one in visitor.workspace().all(StoredCohort)}
    if not jobs:
        return ui.empty(
            "No fits yet",
            "A fit runs in the background, and shows up here with its progress.",
            ui.link_button("Fit the multi-marker model", "/multimarker", primary=True),
            ui.link_button("Fit a natural history", "/natural-history"),
        )
    rows = []
    for job in jobs:
        state = ui.with_detail(status.status_tag(job), job.seconds and f"took {duration(job.seconds)}")
        name = ui.with_detail(
            ui.link(job.name, JOB_VIEWS[job.kind].href(job)),
            f"{cohorts.get(job.cohort_id, 'A study plan')} · {ui.when(job.created)}",
        )
        actions = manage.actions(job, None if job.status == "done" else status.again_button(job))
        rows.append([name, status.watch(job), None] if job.status == "pending" else [name, state, actions])
    return ui.card(ui.table(["Fit", "Status", manage.HEADER], rows, 2, saveable=False, folds=True))
