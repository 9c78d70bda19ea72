"""Per-test AUC within a year of the event, by ten-fold cross-validation"""

import numpy as np

from sojourn import engine
from tests.cohorts import REAL, real_cohort

from .inputs import reference

RULES = ("Fixed threshold", "PEB", "Levels alone", "Level and change")


def aucs(cohort, validation=None):
    """The fixed threshold and PEB take the first marker."""
    main = cohort.cohort.marker_names[0]
    runs = [(f"fixed:{main}", None), (f"peb:{main}", None), ("level-change", 0), ("level-change", None)]
    results = (
        engine.screen(cohort, [rule], validation=validation, max_history=cap, resamples=20) for rule, cap in runs
    )
    return [result.by_lag.auc.iloc[0] for result in results]


def run(folder):
    def row(name, markers, found):
        return name, ", ".join(markers), *(f"{auc:.3f}" for auc in found)

    yield "Cohort", "Markers", *RULES
    real = []
    for name in REAL:
        cohort = real_cohort(reference(""), name)
        real.append(aucs(cohort))
        yield row(name, cohort.cohort.marker_names, real[-1])
    yield row("Mean of the real cohorts", [], np.mean(real, axis=0))
    simulated = {"Scenario A": reference("scenario-a-training.csv")} | {
        f"The {name} example": engine.example(name) for name in ("liver", "prostate")
    }
    for name, visits in simulated.items():
        cohort = engine.load(visits)
        yield row(f"{name} (simulated)", cohort.cohort.marker_names, aucs(cohort))
