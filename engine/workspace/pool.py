"""The warm pool of worker processes on which the dashboard's fits run."""

import multiprocessing
import os
import signal
import threading
from collections.abc import Callable
from concurrent.futures import BrokenExecutor, Executor, Future, ProcessPoolExecutor
from typing import Any

import numpy as np

from ..analyses.multimarker import MultimarkerFit
from ..analyses.natural_history import NaturalHistoryFit
from ..analyses.study import ScreenSettings, Study
from ..examples import EXAMPLES
from ..multimarker.model import MultimarkerSettings, set_up
from ..multimarker.score import Scorer
from ..natural_history.outlook import outlook
from ..natural_history.setup import NaturalHistorySettings
from ..policy.presets import INOUE
from ..teaching.lead_time import LeadTimeSettings, screen_once

MOST_WORKERS = 8


class Pool(Executor):
    """Processes of its own, which start afresh once one of them has died; or a cluster that someone else keeps."""

    def __init__(self, workers: int | None = None, cluster: Executor | None = None) -> None:
        self._workers, self._cluster = workers or min(os.cpu_count() or 1, MOST_WORKERS), cluster
        self._lock, self._closed = threading.Lock(), False
        self._start()

    def _start(self) -> None:
        context = multiprocessing.get_context("spawn")
        self._executor = self._cluster or ProcessPoolExecutor(self._workers, context, _begin_worker)
        self.warming = [self._executor.submit(task) for task in (_warm_multimarker, _warm_natural_history)]

    def submit(self, task: Callable[..., Any], /, *arguments: Any, **keywords: Any) -> Future[Any]:
        with self._lock:
            try:
                return self._executor.submit(task, *arguments, **keywords)
            except BrokenExecutor:
                if self._closed:
                    raise
                self._start()
                return self._executor.submit(task, *arguments, **keywords)

    def close(self) -> None:
        if not self._cluster:
            with self._lock:
                self._closed = True
                self._executor.shutdown(wait=False, cancel_futures=True)
            for worker in multiprocessing.active_children():  # or the server would wait for a compile to end
                worker.terminate()


def warm_pages() -> None:
    """Compile, or load from their cache, the few kernels that pages call themselves."""
    cohort = EXAMPLES["liver"].read().cohort
    study = Study(ScreenSettings(folds=1, resamples=20), cohort)
    study.difference(study.rule, study.comparator)
    study.judge(study.rule).roc(study.settings.fpr)
    setup, parameters = set_up(MultimarkerSettings(), cohort)
    middle = setup.vectors({one.key: one.quantile(np.array([0.5])) for one in parameters})
    Scorer(setup=setup, draws=middle.tolist()).score(cohort.subset(cohort.is_case))
    outlook(INOUE.disease(), np.array([60.0]), np.array([1.0]))
    screen_once(LeadTimeSettings())


def _begin_worker() -> None:
    """Give way to the pages, leave Ctrl-C to the server, and never outlive it."""
    if hasattr(os, "nice"):
        os.nice(15)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _warm_multimarker() -> None:
    """Compile the kernels, or load them from their cache, before anyone is waiting."""
    MultimarkerFit.run(MultimarkerSettings(chains=1, draws=10), EXAMPLES["liver"].read().cohort)
    warm_pages()


def _warm_natural_history() -> None:
    NaturalHistoryFit.run(
        NaturalHistorySettings(chains=1, draws=10), EXAMPLES["prostate"].read().cohort, per_person=False
    )
