"""How long before diagnosis a rule first flags a case, beside what its own chance would give."""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from .evaluate import Evaluation


class Lead(NamedTuple):
    cases: int
    flagged: int
    median_years: float  # from the first flag to diagnosis, among those flagged
    chance_flagged: float
    chance_median_years: float


class FirstFlags(NamedTuple):
    """The cases' scored visits, the furthest from diagnosis first."""

    cases: int
    person: Ints
    years: Floats  # before diagnosis
    is_first: Bools  # whether it is its case's first flag
    chance: Floats  # that it would be, if cases were like controls

    @classmethod
    def of(cls, evaluation: Evaluation, fpr: float) -> "FirstFlags":
        return cls.above(evaluation, evaluation.at(fpr).cutoff)

    @classmethod
    def above(cls, evaluation: Evaluation, cutoff: float) -> "FirstFlags":
        visits, tests = evaluation.case_visits, evaluation.tests
        person, years = evaluation.cohort.person[visits], evaluation.cohort.lag[visits]
        earlier = np.arange(len(visits)) - np.repeat(tests.cumsum() - tests, tests)
        chance = np.diff(evaluation.runs.chances(cutoff, np.arange(tests.max(initial=0) + 1)))[earlier]
        flags, is_first = np.flatnonzero(evaluation.scores[visits] > cutoff), np.zeros(len(visits), dtype=bool)
        is_first[flags[np.diff(person[flags], prepend=-1) != 0]] = True
        order = np.argsort(-years, kind="stable")
        return cls(len(tests), person[order], years[order], is_first[order], chance[order])

    def by(self, years: Floats) -> tuple[Floats, Floats]:
        """The share of cases flagged at least so long before diagnosis; and the same by chance."""
        visits, cases = np.searchsorted(-self.years, -years, side="right"), self.cases or math.nan
        return np.r_[0, self.is_first.cumsum()][visits] / cases, np.r_[0, self.chance.cumsum()][visits] / cases

    def earlier_than(self, other: "FirstFlags") -> Floats:
        """In years, for each case that both flag."""
        _, ours, theirs = np.intersect1d(self.person[self.is_first], other.person[other.is_first], return_indices=True)
        return np.asarray(self.years[self.is_first][ours] - other.years[other.is_first][theirs])

    @property
    def quartiles(self) -> Floats:
        """Of the years from the first flag to diagnosis."""
        return np.quantile(self.years[self.is_first], [0.25, 0.75]) if self.is_first.any() else np.full(2, np.nan)

    @property
    def lead(self) -> Lead:
        leads, expected = self.years[self.is_first], float(self.chance.sum())
        median = np.median(leads) if leads.size else math.nan
        by_chance = self.years[np.argmax(self.chance.cumsum() >= expected / 2)] if expected > 0 else math.nan
        return Lead(self.cases, len(leads), float(median), expected, float(by_chance))
