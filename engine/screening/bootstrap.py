"""Confidence intervals from resampling people within status, with the cut-off found again in every resample.

A case is detected at an FPR if few enough control visits score as high as it does. So a resample needs only the
number of control visits at or above each case's score, and one sparse product gives those for all resamples.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse

from ..arrays import Floats
from ..cohort.data import Cohort
from .evaluate import FPR_GRID, Evaluation, allowed_positives

MOST_RESAMPLES, FEWEST_RESAMPLES = 2_000, 200
_CELLS = 4_000_000  # people × resamples; large cohorts have narrow intervals, and get fewer resamples


class Interval(NamedTuple):
    """An estimate with its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, resampled: Floats) -> "Interval":
        known = resampled[~np.isnan(resampled)]
        low, high = np.quantile(known, [0.025, 0.975]) if known.size else (np.nan, np.nan)
        return cls(value, float(low), float(high))


@dataclass(frozen=True, eq=False)
class Resamples:
    """How often each person is drawn in each resample. All rules share them, so their differences are paired."""

    times_drawn: NDArray[np.float32]  # (people, resamples)

    @classmethod
    def draw(cls, cohort: Cohort, seed: int, count: int | None = None) -> "Resamples":
        count = count or int(np.clip(_CELLS // len(cohort.ids), FEWEST_RESAMPLES, MOST_RESAMPLES))
        rng, drawn = np.random.default_rng([seed, 1]), np.zeros((len(cohort.ids), count), dtype=np.float32)
        for group in (cohort.is_case, ~cohort.is_case):
            if size := int(group.sum()):
                cell = rng.integers(size, size=(count, size)) + size * np.arange(count)[:, None]
                drawn[group] = np.bincount(cell.ravel(), minlength=size * count).reshape(count, size).T
        return cls(drawn)

    @property
    def count(self) -> int:
        return int(self.times_drawn.shape[1])


@dataclass(frozen=True, eq=False)
class Bootstrap:
    evaluation: Evaluation
    resamples: Resamples

    @cached_property
    def _counts(self) -> tuple[Floats, Floats, Floats]:
        """Control visits that score at least as high as each case, and as high exactly, and in all, by resample."""
        cohort, scores, drawn = self.evaluation.cohort, self.evaluation.scores, self.resamples.times_drawn
        levels, level_of_case = np.unique(self.evaluation.best, return_inverse=True)
        visits = np.flatnonzero(~cohort.is_case_visit & ~np.isnan(scores))
        below = np.searchsorted(levels, scores[visits], side="right")
        tied = np.r_[np.nan, levels][below] == scores[visits]

        def tally(rows: NDArray[np.intp], people: NDArray[np.intp]) -> Floats:
            ones = np.ones(len(rows), dtype=np.float32)
            return np.asarray(sparse.coo_array((ones, (rows, people)), (len(levels) + 1, len(drawn))) @ drawn, float)

        at_least = tally(below, cohort.person[visits])[::-1].cumsum(axis=0)[::-1]
        exactly = tally(below[tied], cohort.person[visits[tied]])
        return at_least[level_of_case + 1], exactly[level_of_case + 1], at_least[0]

    @cached_property
    def _case_shares(self) -> Floats:
        drawn = self.resamples.times_drawn[self.evaluation.cases].astype(float)
        with np.errstate(invalid="ignore"):
            return np.asarray(drawn / drawn.sum(axis=0)) if len(drawn) else drawn

    def sensitivities(self, fpr: float) -> Floats:
        """One for each resample; NaN if it has no case to detect."""
        at_least, _, visits = self._counts
        return self._mean_over_cases(at_least <= allowed_positives(fpr, visits))

    def aucs(self) -> Floats:
        at_least, exactly, visits = self._counts
        with np.errstate(invalid="ignore"):
            return self._mean_over_cases(1 - (at_least - exactly / 2) / visits)

    def _mean_over_cases(self, values: NDArray[np.float64 | np.bool_]) -> Floats:
        return (values * self._case_shares).sum(axis=0) if len(values) else np.full(self.resamples.count, np.nan)

    def sensitivity(self, fpr: float) -> Interval:
        return Interval.of(self.evaluation.at(fpr).sensitivity, self.sensitivities(fpr))

    def auc(self) -> Interval:
        return Interval.of(self.evaluation.auc, self.aucs())

    @cached_property
    def band(self) -> tuple[Floats, Floats]:
        """The ROC curve's pointwise 95% band, on FPR_GRID."""
        at_least, _, visits = self._counts
        first = np.searchsorted(FPR_GRID, (at_least - 1e-9) / np.maximum(visits, 1))  # where each case is first found
        count = self.resamples.count
        cells = np.bincount(
            (first * count + np.arange(count)).ravel(), self._case_shares.ravel(), len(FPR_GRID) * count
        )
        curves = cells.reshape(len(FPR_GRID), count).cumsum(axis=0)
        curves = np.sort(curves[:, ~np.isnan(curves[-1])], axis=1)
        return curves[:, int(0.025 * curves.shape[1])], curves[:, int(0.975 * curves.shape[1])]


class Difference(NamedTuple):
    sensitivity: Interval
    auc: Interval
    cases: int


def paired_difference(rule: Bootstrap, comparator: Bootstrap, fpr: float) -> Difference:
    """The rule less the comparator, on the visits that both score."""
    unscored = np.isnan(rule.evaluation.scores), np.isnan(comparator.evaluation.scores)
    if (unscored[0] != unscored[1]).any():
        rule, comparator = (_without(one, unscored[0] | unscored[1]) for one in (rule, comparator))
    first, second = rule.evaluation, comparator.evaluation
    gain = first.at(fpr).sensitivity - second.at(fpr).sensitivity
    return Difference(
        Interval.of(gain, rule.sensitivities(fpr) - comparator.sensitivities(fpr)),
        Interval.of(first.auc - second.auc, rule.aucs() - comparator.aucs()),
        len(first.best),
    )


def _without(bootstrap: Bootstrap, visits: NDArray[np.bool_]) -> Bootstrap:
    old = bootstrap.evaluation
    return Bootstrap(Evaluation(old.cohort, np.where(visits, np.nan, old.scores), old.window), bootstrap.resamples)
