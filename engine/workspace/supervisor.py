"""The one owner of a data folder's jobs: it queues them, runs them, and picks them up again after a crash."""

import threading
import time
from collections import Counter
from concurrent.futures import BrokenExecutor, CancelledError, Executor, wait
from contextlib import suppress
from functools import partial
from typing import Any

from filelock import FileLock, Timeout

from ..base.errors import InputError, explain
from ..base.files import new_folder, remove_folder
from ..base.record import Settings
from ..base.running import Runner
from .board import Board, Entry
from .folder import DataFolder
from .jobs import RESULT, carry_out, checked
from .pool import Pool
from .records import Job
from .store import NotFoundError, Workspace

AT_ONCE = 2
MOST_PENDING_PER_WORKSPACE, MOST_PENDING = 6, 100
MOST_ATTEMPTS = 2


class _StoppedError(Exception):
    """Raised between two chunks of a job that is no longer wanted."""


class Supervisor:
    def __init__(self, data: DataFolder, workers: int | None = None, cluster: Executor | None = None) -> None:
        self._data, self._new_pool = data, partial(Pool, workers, cluster)
        self._lock = FileLock(data.path / "lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another Sojourn is using {data.path}. Stop it, or choose another --data-dir.") from None
        data.tidy()
        self._board = Board(data.path / "queue")
        self._changed = threading.Condition()  # guards the board, the pool, and the manifests of pending jobs
        self._served: dict[str, float] = {}  # when each workspace last had a job started
        self._closing = False
        self._pool = self._new_pool()
        for workspace in data.workspaces():
            workspace.drop_old_uploads()
            for job in workspace.all(Job):
                if job.status == "pending":
                    self._board.put(Entry(workspace=workspace.path.name, job=job.id, queued=job.created.timestamp()))
        self._threads = [threading.Thread(target=self._work, daemon=True) for _ in range(AT_ONCE)]
        for thread in self._threads:
            thread.start()

    def wait_until_warm(self) -> None:
        wait(self._pool.warming)

    def submit(self, workspace: Workspace, cohort_id: str, settings: Settings, validation_id: str | None = None) -> Job:
        """Queue a job. What is wrong with its cohorts or its settings is raised now, not later."""
        job = checked(workspace, Job(name="Job", cohort_id=cohort_id, validation_id=validation_id, settings=settings))
        with self._changed:
            pending = Counter(entry.workspace for entry in self._board.entries())
            if pending[workspace.path.name] >= MOST_PENDING_PER_WORKSPACE:
                raise InputError(f"You have {MOST_PENDING_PER_WORKSPACE} fits under way. Wait for one, or cancel one.")
            if pending.total() >= MOST_PENDING:
                raise InputError(f"This server has {MOST_PENDING} fits under way. Try again in a few minutes.")
            job = workspace.add(job)
            self._board.put(Entry(workspace=workspace.path.name, job=job.id))
            self._changed.notify()
        return job

    def pending(self, workspace: Workspace) -> dict[str, Entry]:
        return {entry.job: entry for entry in self._board.entries() if entry.workspace == workspace.path.name}

    def cancel(self, workspace: Workspace, id: str) -> None:
        """Takes effect at once. A running job stops after its present chunk."""
        self._end(workspace, workspace.get(Job, id).id, status="cancelled")

    def runner(self) -> Runner:
        """For work that a page waits for."""
        return Runner(self._live_pool().executor)

    def rename(self, workspace: Workspace, id: str, name: str) -> None:
        with self._changed:
            workspace.update(workspace.named_apart(workspace.get(Job, id).replace(name=name)))

    def close(self) -> None:
        """Stop in good order. Pending jobs stay pending, and run again from their seed at the next start."""
        with self._changed:
            self._closing = True
            self._changed.notify_all()
        self._pool.close()
        for thread in self._threads:
            thread.join(5)
        self._board.close()
        self._lock.release()

    def _work(self) -> None:
        while entry := self._next():
            workspace = Workspace(self._data.path / "workspaces" / entry.workspace)
            try:
                self._attempt(workspace, entry)
            except (_StoppedError, NotFoundError):
                self._board.remove(entry.job)
            except Exception as error:
                with suppress(OSError):  # the disk may be too full even to say so
                    self._end(workspace, entry.job, status="failed", error=explain(error))

    def _next(self) -> Entry | None:
        """Wait for a job. Workspaces take turns, so one long queue holds no one else up."""
        with self._changed:
            while not self._closing:
                if waiting := [entry for entry in self._board.entries() if entry.started is None]:
                    entry = min(waiting, key=lambda entry: self._served.get(entry.workspace, 0))
                    entry = entry.replace(started=time.time(), stage="Starting")
                    self._served[entry.workspace] = time.time()
                    self._board.put(entry)
                    return entry
                self._changed.wait()
        return None

    def _attempt(self, workspace: Workspace, entry: Entry) -> None:
        """Run a job to its end, on a new pool if a dying worker breaks the old one."""
        while True:
            pool, job = self._live_pool(), self._count_attempt(workspace, entry.job, +1)
            if job.attempts > MOST_ATTEMPTS:
                raise InputError("This fit crashed twice, perhaps for lack of memory. Try fewer people or markers.")
            try:
                return self._run(workspace, job, entry, pool)
            except (_StoppedError, CancelledError, RuntimeError) as error:
                if self._closing:
                    self._count_attempt(workspace, entry.job, -1)
                    raise _StoppedError from None
                if not isinstance(error, BrokenExecutor):
                    raise
            self._replace(pool)

    def _replace(self, broken: Pool) -> Pool:
        with self._changed:
            if self._pool is broken:
                self._pool = self._new_pool()
            return self._pool

    def _live_pool(self) -> Pool:
        """A worker that died while idle is no job's fault."""
        pool = self._pool
        return pool if pool.is_alive() or self._closing else self._replace(pool)

    def _run(self, workspace: Workspace, job: Job, entry: Entry, pool: Pool) -> None:
        while wait(pool.warming, timeout=0.1).not_done:
            self._report(entry, "Getting the samplers ready", 0, 0)
        result, began = workspace.folder(Job, job.id) / RESULT, time.monotonic()
        if result.exists():  # written just before a crash
            remove_folder(result)
        runner = Runner(pool.executor, lambda stage, done: self._report(entry, stage, done, time.monotonic() - began))
        with new_folder(result) as folder:
            converged = carry_out(workspace, job, folder, runner)
            workspace.require_room()
        self._end(workspace, job.id, status="done", converged=converged, seconds=time.monotonic() - began)

    def _report(self, entry: Entry, stage: str, fraction: float, seconds: float) -> None:
        with self._changed:
            if self._closing or not self._board.get(entry.job):
                raise _StoppedError
            left = seconds * (1 - fraction) / fraction if fraction > 0 else None
            self._board.put(entry.replace(stage=stage, fraction=fraction, seconds_left=left))

    def _count_attempt(self, workspace: Workspace, id: str, change: int) -> Job:
        with self._changed:
            job = workspace.get(Job, id)
            if job.status != "pending":
                raise _StoppedError
            return workspace.update(job.replace(attempts=job.attempts + change))

    def _end(self, workspace: Workspace, id: str, **outcome: Any) -> None:
        with self._changed, suppress(NotFoundError):
            try:
                if (job := workspace.get(Job, id)).status == "pending":
                    workspace.update(job.replace(**outcome))
            finally:
                self._board.remove(id)
