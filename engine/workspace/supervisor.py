"""The one owner of a data folder's jobs: it queues them, runs them, and picks them up again after a crash."""

import threading
import time
from collections import Counter
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, wait
from contextlib import suppress
from typing import Any, TypeVar

from filelock import FileLock, Timeout

from ..base.errors import InputError, explain, is_disk_full, is_refusal
from ..base.record import Settings
from ..base.running import Runner
from .board import Board, Entry
from .folder import DataFolder
from .jobs import carry_out, checked, store_result
from .pool import Pool
from .records import Job, Manifest
from .store import NotFoundError, Workspace

Value = TypeVar("Value")
AT_ONCE = 2
MOST_PENDING_PER_WORKSPACE, MOST_PENDING = 6, 100
MOST_CRASHES = 2  # of a worker, under one job
MOST_ATTEMPTS = 4  # or a job that brings down the server would do so at every start
WAITING_FOR_ROOM = "The disk is full. This fit goes on by itself once there is room"
_LONGEST_PAUSE = 8  # seconds, between tries at a disk that refuses


class _StoppedError(Exception):
    """Raised between two chunks of a job that is no longer wanted."""


class Supervisor:
    def __init__(self, data: DataFolder, workers: int | None = None, cluster: Executor | None = None) -> None:
        self._data = data
        self._lock = FileLock(data.path / "lock", thread_local=False)
        try:
            self._lock.acquire(blocking=False)
        except Timeout:
            raise InputError(f"Another Sojourn is using {data.path}. Stop it, or choose another --data-dir.") from None
        data.tidy()
        self._board = Board(data.path / "queue")
        self._changed = threading.Condition()  # guards the board, and the manifests of pending jobs
        self._served: dict[str, float] = {}  # when each workspace last had a job started
        self._closing = False
        self._pool = Pool(workers, cluster)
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
            self._changed.notify_all()
        return job

    def run_again(self, workspace: Workspace, id: str) -> Job:
        """A new job with this one's name, settings and seed, in its place."""
        old = workspace.get(Job, id)
        new = self.submit(workspace, old.cohort_id, old.settings, old.validation_id)
        self.delete(workspace, Job, id)
        self.rename(workspace, new.id, old.name)
        return new

    def pending(self, workspace: Workspace) -> dict[str, Entry]:
        return {entry.job: entry for entry in self._board.entries() if entry.workspace == workspace.path.name}

    def cancel(self, workspace: Workspace, id: str) -> None:
        """At once; a running job stops after its present chunk. With no room even to note that, it is deleted."""
        try:
            self._end(workspace, workspace.get(Job, id).id, status="cancelled")
        except OSError as error:
            if not is_disk_full(error):
                raise
            self.delete(workspace, Job, id)

    def delete(self, workspace: Workspace, kind: type[Manifest], id: str) -> None:
        """Anything that is stored. The jobs that go with it stop."""
        workspace.delete(kind, id)
        with self._changed:
            for job in self.pending(workspace).keys() - workspace.ids(Job):
                self._board.remove(job)

    def runner(self) -> Runner:
        """For work that a page waits for."""
        return Runner(self._pool)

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
        """Nothing that befalls one job may end this thread."""
        while entry := self._next():
            try:
                self._see_through(Workspace(self._data.path / "workspaces" / entry.workspace), entry)
            except _StoppedError:
                pass
            except Exception as error:
                explain(error)  # logs a fault of ours
            with self._changed:
                self._board.remove(entry.job)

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

    def _see_through(self, workspace: Workspace, entry: Entry) -> None:
        try:
            outcome = self._attempt(workspace, entry)
        except Exception as error:
            if self._closing or isinstance(error, _StoppedError):
                with suppress(OSError):
                    self._count_attempt(workspace, entry.job, -1)
                return
            outcome = {"status": "failed", "error": explain(error)}
        self._patiently(entry, lambda: self._end(workspace, entry.job, **outcome))

    def _attempt(self, workspace: Workspace, entry: Entry) -> dict[str, Any]:
        """Run a job to its end, and once more if a worker dies under it."""
        job = self._patiently(entry, lambda: self._count_attempt(workspace, entry.job, +1))
        if job.attempts > MOST_ATTEMPTS:
            raise InputError(f"Sojourn was stopped {MOST_ATTEMPTS} times while this fit ran, and then gave it up.")
        for _ in range(MOST_CRASHES):
            with suppress(BrokenExecutor):
                return self._run(workspace, job, entry)
        raise InputError("This fit crashed twice, perhaps for lack of memory. Try fewer people or markers.")

    def _run(self, workspace: Workspace, job: Job, entry: Entry) -> dict[str, Any]:
        self._report(entry, "Starting")
        while wait(self._pool.warming, timeout=0.1).not_done:
            self._report(entry, "Getting the samplers ready")
        began = time.monotonic()
        runner = Runner(self._pool, lambda stage, done: self._report(entry, stage, done, time.monotonic() - began))
        result = carry_out(workspace, job, runner)
        seconds = time.monotonic() - began
        self._patiently(entry, lambda: store_result(workspace, job, result, self.runner()), fraction=1)
        return {"status": "done", "converged": bool(result.converged), "seconds": seconds}

    def _patiently(self, entry: Entry, write: Callable[[], Value], fraction: float = 0) -> Value:
        """While the disk refuses, the job keeps its work, says why it waits, and can be cancelled."""
        pause = 0.25
        while True:
            try:
                return write()
            except OSError as error:
                if not is_refusal(error):
                    raise
                stage = WAITING_FOR_ROOM if is_disk_full(error) else f"Waiting to be saved ({error.strerror})"
            with self._changed:
                self._report(entry, stage, fraction)
                self._changed.wait(pause)
            pause = min(2 * pause, _LONGEST_PAUSE)

    def _report(self, entry: Entry, stage: str, fraction: float = 0, seconds: float = 0) -> None:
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
        with self._changed:
            with suppress(NotFoundError):
                if (job := workspace.get(Job, id)).status == "pending":
                    workspace.update(job.replace(**outcome))
            self._board.remove(id)
