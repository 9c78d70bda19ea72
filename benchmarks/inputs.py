"""Cohorts to time on, and ways to time."""

import os
import statistics
import threading
import time
from pathlib import Path

import numpy as np
import psutil

from sojourn.engine.base.words import figure
from sojourn.engine.examples import LIVER, LIVER_FIELD
from sojourn.engine.multimarker import simulate as multimarker
from sojourn.engine.natural_history import simulate as natural_history
from sojourn.engine.policy.presets import INOUE


def folder_from(variable):
    if not os.environ.get(variable):
        raise SystemExit(f"This benchmark needs {variable}; see docs/performance.md.")
    return Path(os.environ[variable]).absolute()


def reference(name):
    return folder_from("SOJOURN_REFERENCE_DATA") / name


def panel(folder, people, cases):
    """Three markers, and about 7.5 visits a person."""
    theta = np.r_[*LIVER.values(), LIVER["AFP"], LIVER_FIELD]
    study = multimarker.simulate_study(np.random.default_rng(people), theta, 2, people, cases)
    for k, name in enumerate("ABC"):
        study[name] = np.exp(np.minimum(study.pop(str(k)), 25))
    study.to_csv(file := folder / f"panel-{people}.csv", index=False, float_format="%.5g")
    return file


def men(folder, people):
    study = natural_history.simulate_study(np.random.default_rng(people), INOUE.disease(), people)
    study.to_csv(file := folder / f"men-{people}.csv", index=False, float_format="%.6g")
    return file


def seconds(value):
    return f"{figure(1000 * value, 2)} ms" if value < 1 else f"{figure(value, 2)} s"


def timed(work, repeats=5, clock=time.perf_counter):
    """The median time, after one run that is not counted."""
    times = []
    for _ in range(repeats + 1):
        began = clock()
        work()
        times.append(clock() - began)
    return seconds(statistics.median(times[1:]))


class Usage:
    """The server's own CPU time and peak resident memory while a block runs. Its workers are not counted."""

    def __init__(self, server):
        self._process, self._ended, self._bytes = psutil.Process(server.process.pid), threading.Event(), 0

    def __enter__(self):
        self._began = sum(self._process.cpu_times()[:2])
        threading.Thread(target=self._watch).start()
        return self

    def _watch(self):
        while not self._ended.wait(0.05):
            self._bytes = max(self._bytes, self._process.memory_info().rss)

    def __exit__(self, *_):
        self._ended.set()
        self.cpu_seconds, self.peak = sum(self._process.cpu_times()[:2]) - self._began, f"{self._bytes / 1e9:.2f} GB"
