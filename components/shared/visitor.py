"""The workspace of the browser that made this request, and a memory of what is slow to load or compute."""

import threading
from collections.abc import Callable, Hashable
from typing import Any, TypeVar, cast

import flask
from cachetools import LRUCache

from sojourn.engine.analyses.fits import Fit
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.workspace.jobs import stored_fit
from sojourn.engine.workspace.records import Job, JobSettings, Manifest, StoredCohort
from sojourn.engine.workspace.store import Workspace
from sojourn.engine.workspace.supervisor import Supervisor

Value = TypeVar("Value")
MEMORY_BYTES = 1_500_000_000  # roughly, for all visitors together
_LEAST_BYTES = 1_000_000

_memory: LRUCache[Hashable, tuple[Any, int]] = LRUCache(MEMORY_BYTES, getsizeof=lambda kept: kept[1])
_computing: dict[Hashable, threading.Lock] = {}
_lock = threading.Lock()


def workspace() -> Workspace:
    return cast(Workspace, flask.g.workspace)


def supervisor() -> Supervisor:
    return cast(Supervisor, flask.current_app.extensions["supervisor"])


def remember(key: Hashable, compute: Callable[[], Value], size: Callable[[Value], int] = lambda _: 0) -> Value:
    """What `compute` gives, kept for this workspace alone. Requests that want the same thing at once share the work."""
    key = workspace().path, key
    with _lock:
        turn = _computing.setdefault(key, threading.Lock())
    try:
        with turn:
            with _lock:
                kept = _memory.get(key)
            if kept is None:
                value = compute()
                kept = value, min(max(size(value), _LEAST_BYTES), MEMORY_BYTES // 4)
                with _lock:
                    _memory[key] = kept
            return cast(Value, kept[0])
    finally:
        with _lock:
            _computing.pop(key, None)


def cohort_bytes(cohort: Cohort) -> int:
    return cohort.results.nbytes + 50 * len(cohort.time)


def cohort(id: str) -> Cohort:
    workspace().folder(StoredCohort, id)  # still there?
    return remember(("cohort", id), lambda: workspace().cohort(id), cohort_bytes)


def fit(id: str) -> Fit:
    workspace().folder(Job, id)
    return remember(("fit", id), lambda: stored_fit(workspace(), id), lambda one: one.posterior.draws.nbytes)


def job_with(cohort_id: str, settings: JobSettings) -> Job | None:
    """The newest job with just these settings, but a finished one before any other."""
    jobs = [job for job in workspace().jobs_of(cohort_id) if (job.cohort_id, job.settings) == (cohort_id, settings)]
    return max(jobs, key=lambda job: job.status == "done", default=None)


def delete(kind: type[Manifest], id: str) -> None:
    """Stop whatever is running on it, and remove it from the disk and from memory."""
    doomed = [job.id for job in workspace().jobs_of(id)] + [id] * (kind is Job)
    for job in doomed:
        supervisor().cancel(workspace(), job)
    workspace().delete(kind, id)
    with _lock:
        for key in [key for key in _memory if cast(tuple[Any, ...], key)[0] == workspace().path]:
            del _memory[key]
