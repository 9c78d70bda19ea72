"""Both models at their default settings, in CPU seconds, start-up included"""

import resource
import subprocess
import sys
import time

import numpy as np
import pandas as pd

from sojourn import engine
from sojourn.engine.multimarker.simulate import simulate_study
from tests.cohorts import REAL, scales_of
from tests.web.driving import APP

from .inputs import men, reference, timed

MARKER = [2, 0.8, 0.3, 1.2, 0.3, 1, 0.3]


def _command(*words):
    def children():
        return sum(resource.getrusage(resource.RUSAGE_CHILDREN)[:2])

    return timed(lambda: subprocess.run([sys.executable, APP, *words], capture_output=True, check=True), 1, children)


def _real(name):
    file, columns = REAL[name]
    roles = [f"--{role}={columns[role]}" for role in ("id", "time", "status", "end", "design")]
    markers = [f"--{flag}={one}" for flag, key in (("marker", "markers"), ("falls", "falls")) for one in columns[key]]
    return reference(file), *roles, *markers, *(f"--transform={one}={scale}" for one, scale in scales_of(name).items())


def _simulated(folder, people, cases, markers, missing):
    rng, names = np.random.default_rng(1), [str(k) for k in range(markers)]
    study = simulate_study(rng, np.r_[MARKER * markers, 0, 0.5 / (markers - 1)], 2, people, cases)
    study[names] = np.exp(study[names]).mask(rng.random((len(study), markers)) < missing)
    study.rename(columns={name: f"M{name}" for name in names}).to_csv(file := folder / "panel.csv", index=False)
    return file, "--design=cohort"


def run(folder):
    fit = "fit", "multimarker", "--out", folder / "fit"
    yield "Work", "CPU time"
    for name in ("pbc", "renal", "prothro"):
        yield f"`fit multimarker`, {name}", _command(*fit, *_real(name))
    yield "`screen --rule bayes --folds 5`, pbc", _command("screen", *_real("pbc"), "--rule=bayes", "--folds=5")
    for size in ((400, 120, 3, 0), (4_000, 1_200, 3, 0), (4_000, 400, 10, 0.4)):
        about = "{:,} simulated people, {:,} cases, {} markers, {:.0%} missing".format(*size)
        yield f"`fit multimarker`, {about}", _command(*fit, *_simulated(folder, *size))
    yield "`compare`, twelve models, 600 simulated men", _command("compare", men(folder, 600), "--design=cohort")
    training = engine.load(reference("scenario-a-training.csv"), design="cohort")
    rule = engine.freeze(training, "bayes").rule
    for visits in (1_000, 3_000):
        daily = pd.DataFrame(np.random.default_rng(1).normal(3, 0.5, (visits, 3)), columns=["Y1", "Y2", "Y3"])
        one = engine.load(daily.assign(id=1, years=np.arange(visits) / 365), no_outcomes=True).cohort
        yield (
            f"Scoring one person's {visits:,} daily visits",
            timed(lambda one=one: rule.score(one), 1, time.process_time),
        )
