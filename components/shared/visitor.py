"""The workspace of the browser that made this request, and a memory of what is slow to load or compute."""

from collections.abc import Iterable
from typing import Any, cast

import flask
from dash.exceptions import PreventUpdate

from sojourn.engine.analyses.jobs import kind_of
from sojourn.engine.base.memory import Memory
from sojourn.engine.base.record import Settings
from sojourn.engine.cohort.build import Reading
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.examples import example_or_itself, is_example
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.records import Job, Manifest, StoredCohort
from sojourn.engine.workspace.store import Workspace
from sojourn.engine.workspace.supervisor import Supervisor

MEMORY_BYTES = 900_000_000  # for all visitors together; with the program and the work in hand, about 1.5 GB
ACTION = "X-Action"  # the header by which assets/requests.js names one press of a button


def _drop_if_unwanted() -> None:
    """A browser hangs up on a request that a later one has replaced. What a button asked for is seen through."""
    if flask.request.environ.get("waitress.client_disconnected", bool)() and ACTION not in flask.request.headers:
        raise PreventUpdate


_memory = Memory.holding(MEMORY_BYTES, _drop_if_unwanted)


def workspace() -> Workspace:
    return cast(Workspace, flask.g.workspace)


def supervisor() -> Supervisor:
    return cast(Supervisor, flask.current_app.extensions["supervisor"])


def memory() -> Memory:
    """Of this workspace alone."""
    return _memory.within(str(workspace().path))


def cohort(id: str) -> Cohort:
    workspace().folder(StoredCohort, id)  # still there?
    return memory().remember(("cohort", id), lambda: example_or_itself(workspace().cohort(id)))


def memory_of_studies(cohort_id: str, second_id: str | None) -> Memory:
    """A class works on one example, so all share what comes of that alone. Nothing of a visitor's own is shared."""
    if not second_id and is_example(own := cohort(cohort_id)) and not jobs(cohort_id, "held-out"):
        return _memory.within("example", own)
    return memory().within("study", cohort_id, second_id)


def reading(id: str) -> Reading:
    stored = workspace().get(StoredCohort, id)
    return Reading(cohort(id), stored.columns, workspace().findings(id), stored.name)


def result(job: Job) -> Any:
    workspace().folder(Job, job.id)  # still there?
    return memory().remember(("result", job.id), lambda: result_of(workspace(), job, cohort))


def jobs(cohort_id: str, kind: str) -> list[Job]:
    """The newest first."""
    return [job for job in workspace().all(Job) if (job.cohort_id, job.kind) == (cohort_id, kind)]


def best(jobs: Iterable[Job]) -> Job | None:
    """The first, but a finished one before any other."""
    return max(jobs, key=lambda job: job.status == "done", default=None)


def job_with(cohort_id: str, settings: Settings) -> Job | None:
    return best(job for job in jobs(cohort_id, kind_of(settings)) if job.settings == settings)


def delete(kind: type[Manifest], id: str) -> None:
    """Stop whatever is running on it, and remove it from the disk and from memory."""
    supervisor().delete(workspace(), kind, id)
    memory().forget()
