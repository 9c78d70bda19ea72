"""A job's cohorts and its result, whatever its kind."""

from collections.abc import Callable
from pathlib import Path
from typing import Any

from ..analyses.jobs import JOBS
from ..base.errors import InputError
from ..base.running import Runner
from ..cohort.data import Cohort
from .records import Job
from .store import Workspace

RESULT = "result"  # the folder within a job's


def cohorts_of(job: Job, cohort: Callable[[str], Cohort]) -> dict[str, Cohort]:
    """As the keywords that a `JobKind`'s functions take."""
    return dict(zip(("cohort", "validation"), map(cohort, job.cohort_ids), strict=False))


def checked(workspace: Workspace, job: Job) -> Job:
    """Named after its settings. It quickly raises whatever is wrong with those, or with its cohorts."""
    kind, cohorts = JOBS[job.kind], cohorts_of(job, workspace.cohort)
    kind.check(job.settings, **cohorts)
    return job.named(kind.name(job.settings, **cohorts))


def carry_out(workspace: Workspace, job: Job, folder: Path, runner: Runner) -> bool:
    """Write the job's result into `folder`, and say whether all its chains converged."""
    result = JOBS[job.kind].run(job.settings, runner=runner, **cohorts_of(job, workspace.cohort))
    JOBS[job.kind].store(result, folder)
    return bool(result.converged)


def result_of(workspace: Workspace, job: Job, cohort: Callable[[str], Cohort] | None = None) -> Any:
    """`cohort` gives one by its ID, if there is a quicker way than from the disk."""
    if job.status != "done":
        raise InputError(f"“{job.name}” has not finished, so it has no results.")
    folder = workspace.folder(Job, job.id) / RESULT
    return JOBS[job.kind].load(folder, job.settings, **cohorts_of(job, cohort or workspace.cohort))
