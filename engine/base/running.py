"""Where long work runs, and how it reports."""

import os
import sys
import threading
from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import Executor, ProcessPoolExecutor, ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import dataclass, replace
from multiprocessing import get_context
from typing import Any, TypeVar

from .cluster import Cluster

Result = TypeVar("Result")
Report = Callable[[str, float], None]


def _silent(stage: str, fraction: float) -> None:
    """Report to no one."""


@dataclass(frozen=True)
class Runner:
    """Runs pure tasks on an executor, or on the spot if there is none.

    `report` hears the stage and the fraction done between tasks. It cancels the work by raising.
    """

    executor: Executor | None = None
    report: Report = _silent

    def map(self, task: Callable[..., Result], arguments: Iterable[tuple[Any, ...]], stage: str = "") -> list[Result]:
        """The tasks' results, in order. With a `stage`, each finished task is reported."""
        calls = list(arguments)
        futures = [self.executor.submit(task, *call) for call in calls] if self.executor else []
        results: list[Result] = []
        try:
            for done, call in enumerate(calls):
                if stage:
                    self.report(stage, done / len(calls))
                results.append(futures[done].result() if futures else task(*call))
        finally:
            for future in futures[len(results) :]:
                future.cancel()
        return results

    def call(self, task: Callable[..., Result], *arguments: Any) -> Result:
        return self.map(task, [arguments])[0]

    def part(self, start: float, stop: float, prefix: str = "") -> "Runner":
        """A runner for the stretch of this one's work from fraction `start` to `stop`."""
        return replace(self, report=lambda stage, done: self.report(prefix + stage, start + done * (stop - start)))

    def steps(self, count: int, noun: str = "") -> list["Runner"]:
        """Equal parts. With a `noun`, their stages begin like `Fold 2 of 10: `."""
        prefixes = (f"{noun} {i + 1} of {count}: " if noun and count > 1 else "" for i in range(count))
        return [self.part(i / count, (i + 1) / count, prefix) for i, prefix in enumerate(prefixes)]


HERE = Runner()


def can_fork() -> bool:
    """A forked process need not import everything again, but forking is safe only on Linux and from a lone thread."""
    return sys.platform == "linux" and threading.active_count() == 1


@contextmanager
def on_all_cores(report: Report = _silent, threads: bool = True, scheduler: str | None = None) -> Iterator[Runner]:
    """A runner for scripts, here or on a Dask cluster. Threads cost nothing to start, and kernels release the GIL."""
    if scheduler:
        with Cluster(scheduler) as workers:
            yield Runner(workers, report)
        return
    cores = os.cpu_count()
    context = get_context("fork" if can_fork() else "spawn")
    with ThreadPoolExecutor(cores) if threads else ProcessPoolExecutor(cores, context) as executor:
        yield Runner(executor, report)
