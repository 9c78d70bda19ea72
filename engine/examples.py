"""Simulated cohorts for trying Sojourn out. Each is a CSV file, read like any other."""

import math
from collections.abc import Callable
from dataclasses import dataclass, fields, replace
from functools import cache, cached_property

import numpy as np
import pandas as pd

from .cohort.build import Reading, build_cohort
from .cohort.columns import Columns
from .cohort.data import Cohort, Design
from .cohort.stored import facts_of
from .cohort.table import read_table
from .multimarker import simulate as multimarker
from .natural_history import simulate as natural_history
from .natural_history.lives import Disease
from .policy.presets import INOUE

# The variances are HALT-C's, as Tayob reports them. The levels and the rises are invented.
LIVER = {
    "AFP": (1.8, 0.85, 0.19, math.log(2.0), 0.3, 1.0, 0.4),
    "DCP": (3.5, 0.71, 1.37, math.log(3.2), 0.1, 0.9, 0.4),
}
LIVER_FIELD = (0.5, 0.3)


@dataclass(frozen=True, eq=False)
class Example:
    name: str
    summary: str
    simulate: Callable[[np.random.Generator], pd.DataFrame]
    columns: Columns

    def frame(self) -> pd.DataFrame:
        return self.simulate(np.random.default_rng(1))

    @cache  # noqa: B019 (there are only two, and they last)
    def csv(self) -> bytes:
        return self.frame().to_csv(index=False, float_format="%.6g").encode()

    @cache  # noqa: B019
    def read(self) -> Reading:
        return build_cohort(read_table(self.csv()), self.columns, Design(kind="cohort"))

    @cached_property
    def cohort(self) -> Cohort:
        """As a workspace stores it."""
        return replace(self.read().cohort, simulated=True)


def _liver(rng: np.random.Generator) -> pd.DataFrame:
    study = multimarker.simulate_study(rng, np.r_[*LIVER.values(), LIVER_FIELD], max_lead=2, people=420, cases=50)
    for k, name in enumerate(LIVER):
        study[name] = np.exp(study.pop(str(k))).round(2)
    return study


def prostate_study(rng: np.random.Generator, disease: Disease) -> pd.DataFrame:
    study = natural_history.simulate_study(rng, disease, people=400)
    return study.assign(PSA=study.pop("value").round(3))


EXAMPLES = {
    "liver": Example(
        "Simulated liver cohort",
        "420 people with cirrhosis, tested for AFP and DCP every six months. Suits PEB and the multi-marker model.",
        _liver,
        Columns(id="id", time="years", status="status", end="end", markers=("AFP", "DCP")),
    ),
    "prostate": Example(
        "Simulated prostate cohort",
        "400 men with a PSA test every two years, and the stage at diagnosis. Suits natural history and overdiagnosis.",
        lambda rng: prostate_study(rng, INOUE.disease()),
        Columns(id="id", time="age", age="age", status="status", end="end_age", stage="stage", markers=("PSA",)),
    ),
}


def is_example(cohort: Cohort) -> bool:
    """Whether it is the very object that an example holds."""
    return cohort.simulated and any(cohort is example.cohort for example in EXAMPLES.values())


def example_or_itself(cohort: Cohort) -> Cohort:
    """The example's own object in place of an exact copy."""

    def arrays(one: Cohort) -> list[bytes]:
        parts = [*(getattr(one, field.name) for field in fields(one)), *one.covariates.values()]
        return [part.tobytes() for part in parts if isinstance(part, np.ndarray)]

    examples = [example.cohort for example in EXAMPLES.values()] if cohort.simulated else []
    return next(
        (one for one in examples if facts_of(one) == facts_of(cohort) and arrays(one) == arrays(cohort)), cohort
    )
