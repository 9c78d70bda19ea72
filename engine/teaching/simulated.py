"""A simulated screening cohort that keeps its truth: each person's own level, and what their cancer adds to it."""

import math
from dataclasses import dataclass, replace
from functools import cached_property
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..base.arrays import Floats
from ..base.export import csv_bytes
from ..cohort.build import Reading, build_cohort
from ..cohort.columns import Columns
from ..cohort.data import Cohort, Marker
from ..cohort.study import WHOLE_COHORT, cohort_of_study
from ..cohort.table import read_table
from ..multimarker.simulate import simulate_study
from ..planning.truth import independent_markers
from ..screening.evaluate import Evaluation, Window
from ..screening.rules import RuleSettings, fit_rule


class CohortFile(NamedTuple):
    """A simulated cohort as a table, which is read like any other file."""

    table: pd.DataFrame
    columns: Columns

    def csv(self) -> bytes:
        return csv_bytes(self.table.round(6))

    def read(self) -> Reading:
        return build_cohort(read_table(self.csv()), self.columns, WHOLE_COHORT)


class Scenario(NamedTuple):
    """Who is screened, and how their cancers raise the markers. The markers signal independently of each other."""

    people: int
    cases: int
    follow_up_years: tuple[float, float]
    slope: float  # the median rise in a year
    max_lead: float  # a rise starts up to this many years before diagnosis
    lead_mean: float
    lead_sd: float
    log_slope_sd: float = 0.0
    rising_share: float = 1.0  # of the cases, for each marker
    gap_years: float = 0.5
    markers: tuple[str, ...] = ("marker",)


@dataclass(frozen=True, eq=False)
class Simulated:
    """A result is level + between_sd·offset + rise + within_sd·noise. The arrays are (visits, markers)."""

    rises: Cohort  # whose results are what cancer adds, alone
    offset: Floats  # standardised, and the same at all of a person's visits
    noise: Floats  # standardised
    level: float
    between_sd: float
    within_sd: float

    @property
    def rise(self) -> Floats:
        return self.rises.results

    @property
    def own_level(self) -> Floats:
        return self.level + self.between_sd * self.offset

    @property
    def true_level(self) -> Floats:
        return self.own_level + self.rise

    @cached_property
    def cohort(self) -> Cohort:
        """What a study would see."""
        return replace(self.rises, results=self.true_level + self.within_sd * self.noise)

    def file(self) -> CohortFile:
        cohort, person, names = self.cohort, self.cohort.person, self.cohort.marker_names
        visits = {"id": person + 1, "years": cohort.time, "status": 1 * cohort.is_case_visit, "end": cohort.end[person]}
        as_they_are = dict.fromkeys(names, "none")
        roles = Columns(id="id", time="years", status="status", end="end", markers=names, transforms=as_they_are)
        return CohortFile(pd.DataFrame(visits | dict(zip(names, cohort.results.T, strict=True))), roles)


def simulate(
    rng: np.random.Generator, scenario: Scenario, level: float, between_sd: float, within_sd: float
) -> Simulated:
    """The multi-marker model gives the visits and the rises. Levels and noise are drawn apart, so they stay known."""
    rise_alone = (0, 0, 0, math.log(scenario.slope), scenario.log_slope_sd**2, scenario.lead_mean, scenario.lead_sd**2)
    count = len(scenario.markers)
    theta = independent_markers(rise_alone, scenario.rising_share, count)
    study = simulate_study(
        rng, theta, scenario.max_lead, scenario.people, scenario.cases, scenario.follow_up_years, scenario.gap_years
    )
    markers = [Marker(name=name, transform="none") for name in scenario.markers]
    rises = cohort_of_study(study, markers, results=np.column_stack([study[str(k)] for k in range(count)]))
    offset = rng.standard_normal((scenario.people, count))[rises.person]
    return Simulated(rises, offset, rng.standard_normal(offset.shape), level, between_sd, within_sd)


def evaluate(cohort: Cohort, kind: str, window: Window, markers: tuple[str, ...] = ()) -> Evaluation:
    """A rule, fitted on this cohort's controls and judged on this cohort. By default it uses all the markers."""
    rule = fit_rule(RuleSettings(kind=kind, markers=markers or cohort.marker_names), cohort)
    return Evaluation(cohort, rule.score(cohort), window)
