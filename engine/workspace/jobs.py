"""A job's cohorts and its result, whatever its kind."""

from collections.abc import Callable
from typing import Any

from ..analyses.jobs import JOBS
from ..base.errors import DamagedError, InputError, damaged_if_unreadable
from ..base.files import new_folder, remove_folder
from ..base.running import HERE, Runner
from ..cohort.data import Cohort
from .checksums import changed_files, seal
from .records import Job
from .store import Workspace, damaged_words

RESULT = "result"  # the folder within a job's
REMEDY = "Its settings and seed are kept, so the Fits page can run it again."


def cohorts_of(job: Job, cohort: Callable[[str], Cohort]) -> dict[str, Cohort]:
    """As the keywords that a `JobKind`'s functions take."""
    return dict(zip(("cohort", "validation"), map(cohort, job.cohort_ids), strict=False))


def checked(workspace: Workspace, job: Job) -> Job:
    """Named after its settings. It quickly raises whatever is wrong with those, or with its cohorts."""
    kind, cohorts = JOBS[job.kind], cohorts_of(job, workspace.cohort)
    kind.check(job.settings, **cohorts)
    return job.named(kind.name(job.settings, **cohorts))


def carry_out(workspace: Workspace, job: Job, runner: Runner) -> Any:
    return JOBS[job.kind].run(job.settings, runner=runner, **cohorts_of(job, workspace.cohort))


def store_result(workspace: Workspace, job: Job, result: Any, runner: Runner = HERE) -> None:
    path = workspace.folder(Job, job.id) / RESULT
    if path.exists():  # written just before a crash
        remove_folder(path)
    with new_folder(path) as folder:
        JOBS[job.kind].store(result, folder, runner)
        seal(folder)
        workspace.require_room()


def require_unchanged(workspace: Workspace, job: Job) -> None:
    if changed := changed_files(workspace.folder(Job, job.id) / RESULT):
        raise DamagedError(f"{damaged_words(job, changed)} {REMEDY}")


def result_of(workspace: Workspace, job: Job, cohort: Callable[[str], Cohort] | None = None) -> Any:
    """`cohort` gives one by its ID, if there is a quicker way than from the disk."""
    if job.status != "done":
        raise InputError(f"“{job.name}” has not finished, so it has no results.")
    cohorts = cohorts_of(job, cohort or workspace.cohort)
    require_unchanged(workspace, job)
    folder, damaged = workspace.folder(Job, job.id) / RESULT, f"The fit “{job.name}” is damaged. {REMEDY}"
    try:
        with damaged_if_unreadable(damaged):
            return JOBS[job.kind].load(folder, job.settings, **cohorts)
    except InputError:
        raise DamagedError(damaged) from None
