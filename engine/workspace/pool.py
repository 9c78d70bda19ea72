"""The warm pool of worker processes on which the dashboard's fits run."""

import multiprocessing
import os
import signal
import threading
from concurrent.futures import Future, ProcessPoolExecutor

import numpy as np

from ..examples import EXAMPLES
from ..fits import prepare
from ..mcmc.diagnostics import summarise
from ..multimarker.model import MultimarkerSettings
from ..natural_history.setup import NaturalHistorySettings
from ..screening.rules import RuleSettings, fit_rule

MOST_WORKERS = 8


class Pool:
    def __init__(self, workers: int | None = None) -> None:
        workers = workers or min(os.cpu_count() or 1, MOST_WORKERS)
        self.executor = ProcessPoolExecutor(workers, multiprocessing.get_context("spawn"), _begin_worker)
        tasks = [_warm_multimarker, _warm_natural_history]
        self.warming: list[Future[None]] = [self.executor.submit(task) for task in tasks]

    def close(self) -> None:
        self.executor.shutdown(wait=False, cancel_futures=True)


def _begin_worker() -> None:
    """Give way to the pages, leave Ctrl-C to the server, and never outlive it."""
    if hasattr(os, "nice"):
        os.nice(10)
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    threading.Thread(target=_exit_with_parent, daemon=True).start()
    summarise(np.random.default_rng(0).random((2, 10, 1)))  # imports what diagnostics need


def _exit_with_parent() -> None:
    if parent := multiprocessing.parent_process():
        parent.join()
        os._exit(1)


def _warm_multimarker() -> None:
    """Compile the kernels, or load them from their cache, before anyone is waiting."""
    cohort = EXAMPLES["liver"].read().cohort
    brief = MultimarkerSettings.model_validate({"sampling": {"chains": 1, "draws": 10}})
    fit_rule(RuleSettings(kind="bayes", markers=("AFP",), model=brief), cohort).score(cohort.subset(cohort.is_case))


def _warm_natural_history() -> None:
    _, sampler = prepare(NaturalHistorySettings(), EXAMPLES["prostate"].read().cohort)
    rng = np.random.default_rng(0)
    sampler.advance(sampler.start(rng), rng, 0, 1)
