"""Every fit in the workspace, running or finished."""

import dash
from dash import Input, Output, State, callback, dcc

from sojourn.components.shared import manage, status, ui, visitor
from sojourn.components.shared.shell import JOBS_CHANGED
from sojourn.components.shared.ui import View
from sojourn.engine.base.words import duration
from sojourn.engine.workspace.records import Job, StoredCohort


def layout(cohort: str | None = None, **_: str) -> View:
    question = "What is running, and what has finished? Fits are kept until you delete them."
    return ui.page("Fits", question, dcc.Store(id="fits-cohort", data=cohort), ui.live("fits-listing"))


@callback(Output("fits-listing", "children"), Input(JOBS_CHANGED, "data"), State("fits-cohort", "data"))
def show(_: str, cohort: str | None) -> View:
    workspace = visitor.workspace()
    jobs, cohorts = workspace.all(Job), {one.id: one.name for one in workspace.all(StoredCohort)}
    if not jobs:
        return ui.empty(
            "No fits yet",
            "A fit runs in the background, and shows up here with its progress.",
            ui.link_button("Fit the multi-marker model", ui.href("/multimarker", cohort=cohort), primary=True),
            ui.link_button("Fit a natural history", ui.href("/natural-history", cohort=cohort)),
        )
    rows = []
    for job in jobs:
        state = ui.with_detail(status.status_tag(job), job.seconds and f"took {duration(job.seconds)}")
        name = ui.with_detail(
            ui.link(job.name, status.job_href(job)), f"{cohorts.get(job.cohort_id)} · {ui.when(job.created)}"
        )
        rows.append([name, status.watch(job), None] if job.status == "pending" else [name, state, manage.actions(job)])
    return ui.card(ui.table(["Fit", "Status", manage.HEADER], rows, 2, saveable=False))


dash.register_page(
    __name__, path="/fits", name="Fits", title="Fits · Sojourn", layout=layout, order=27, group="Researcher"
)
