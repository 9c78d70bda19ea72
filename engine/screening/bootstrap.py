"""Confidence intervals from resampling people within status, with the cut-off found again in every resample.

A case is detected at an FPR if few enough control visits score as high as it does. So a resample needs only the
number of control visits at or above each case's score, and one sparse product gives those for all resamples.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal, NamedTuple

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

    def _controls_past(self, side: Literal["left", "right"]) -> tuple[Floats, Floats]:
        """By resample, the control visits above (left), or at or above (right), each case's score; and all of them."""
        cohort, scores, best = self.evaluation.cohort, self.evaluation.scores, self.evaluation.best
        visits, order = np.flatnonzero(~cohort.is_case_visit & ~np.isnan(scores)), np.argsort(best)
        unreached = len(best) - np.searchsorted(best[order], scores[visits], side=side)
        shape, ones = (len(best) + 1, len(cohort.ids)), np.ones(len(visits), dtype=np.float32)
        counts = (
            sparse.coo_array((ones, (unreached, cohort.person[visits])), shape).tocsr() @ self.resamples.times_drawn
        )
        _running_down(counts)
        return counts[len(best) - 1 - np.argsort(order)], counts[-1].astype(float)

    @cached_property
    def _at_least(self) -> tuple[Floats, Floats]:
        return self._controls_past("right")

    @cached_property
    def _cases_drawn(self) -> tuple[NDArray[np.float32], Floats]:
        """How often each resample has each case, and its number of cases, which is NaN in place of zero."""
        drawn = self.resamples.times_drawn[self.evaluation.cases]
        total = drawn.sum(axis=0).astype(float)
        return drawn, np.where(total > 0, total, np.nan)

    def sensitivities(self, fpr: float) -> Floats:
        """One for each resample; NaN if it has no case to detect."""
        at_least, visits = self._at_least
        return self._mean_over_cases(at_least <= allowed_positives(fpr, visits))

    @cached_property
    def aucs(self) -> Floats:
        at_least, visits = self._at_least
        tied = np.isin(self.evaluation.best, self.evaluation.controls).any()
        above = self._controls_past("left")[0] if tied else at_least
        with np.errstate(invalid="ignore"):
            return self._mean_over_cases(1 - (at_least + above) / (2 * visits))

    def _mean_over_cases(self, values: NDArray[np.float64 | np.bool_]) -> Floats:
        drawn, total = self._cases_drawn
        return np.asarray((values * drawn).sum(axis=0) / total)

    def sensitivity(self, fpr: float) -> Interval:
        return Interval.of(self.evaluation.at(fpr).sensitivity, self.sensitivities(fpr))

    def auc(self) -> Interval:
        return Interval.of(self.evaluation.auc, self.aucs)

    @cached_property
    def band(self) -> tuple[Floats, Floats]:
        """The ROC curve's pointwise 95% band, on FPR_GRID."""
        at_least, visits = self._at_least
        first = np.searchsorted(
            FPR_GRID, (at_least.astype(float) - 1e-9) / np.maximum(visits, 1)
        )  # where each case is first found
        (drawn, total), count, steps = self._cases_drawn, self.resamples.count, len(FPR_GRID)
        cells = np.bincount((first * count + np.arange(count)).ravel(), drawn.ravel(), steps * count)
        curves = _running_down(cells.astype(np.float32).reshape(steps, count))
        curves /= total.astype(np.float32)
        curves.sort(axis=1)  # resamples with no case are NaN, and go last
        known = int(np.isfinite(total).sum())
        return curves[:, int(0.025 * known)], curves[:, int(0.975 * known)]


def _running_down(table: Floats) -> Floats:
    """Cumulative sums down the columns, in place. Row by row, this is several times quicker than `cumsum`."""
    for row in range(1, len(table)):
        table[row] += table[row - 1]
    return table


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
        Interval.of(first.auc - second.auc, rule.aucs - comparator.aucs),
        len(first.best),
    )


def _without(bootstrap: Bootstrap, visits: NDArray[np.bool_]) -> Bootstrap:
    old = bootstrap.evaluation
    return Bootstrap(Evaluation(old.cohort, np.where(visits, np.nan, old.scores), old.window), bootstrap.resamples)
