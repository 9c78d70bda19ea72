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

from ..base.arrays import Floats, Ints, Numbers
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
                for start in range(0, count, step := max(1, _CELLS // size)):  # in blocks, to bound the memory
                    block = min(step, count - start)
                    cell = rng.integers(size, size=(block, size)) + size * np.arange(block)[:, None]
                    times = np.bincount(cell.ravel(), minlength=size * block).reshape(block, size)
                    drawn[group, start : start + block] = times.T
        return cls(drawn)

    @property
    def count(self) -> int:
        return int(self.times_drawn.shape[1])


class Roc(NamedTuple):
    """One rule's curve, at each rate of FPR_GRID."""

    sensitivity: Numbers
    chance: Numbers
    band: Numbers | None  # the low and the high end of the pointwise 95% interval
    point: tuple[float, float]  # the false-positive rate and the sensitivity at the chosen rate


class _Controls(NamedTuple):
    """Numbers of control visits, in each resample."""

    at_least: Floats  # (cases, resamples): at or above the case's score
    tied: Floats  # the same, at just that score
    visits: Floats  # (resamples,): all of them


@dataclass(frozen=True, eq=False)
class Bootstrap:
    evaluation: Evaluation
    resamples: Resamples

    @cached_property
    def _controls(self) -> _Controls:
        cohort, scores, best = self.evaluation.cohort, self.evaluation.scores, self.evaluation.best
        scored, rising = ~cohort.is_case_visit & ~np.isnan(scores), np.sort(best)
        person, scores = cohort.person[scored], scores[scored]
        reached = np.searchsorted(rising, scores, side="right")
        tied = np.r_[np.nan, rising][reached] == scores
        above, own = len(best) - reached, len(best) - np.searchsorted(rising, best, side="right")
        counts = _running_down(self._tally(person, above))
        return _Controls(counts[own], self._tally(person[tied], above[tied])[own], counts[-1].astype(float))

    def _tally(self, person: Ints, cases_above: Ints) -> Floats:
        """By resample, how many of these control visits have no case above them, how many have one, and so on."""
        drawn = self.resamples.times_drawn
        starts = np.r_[0, np.bincount(person, minlength=len(drawn)).cumsum()]
        shape, ones = (len(self.evaluation.best) + 1, len(drawn)), np.ones(len(person), dtype=np.float32)
        by_person = sparse.csc_array((ones, cases_above, starts), shape)  # so `drawn` is passed through once, in order
        return np.asarray(by_person @ drawn)

    @cached_property
    def _cases_drawn(self) -> tuple[NDArray[np.float32], Floats]:
        """How often each resample has each case, and its number of cases, which is NaN in place of zero."""
        drawn = self.resamples.times_drawn[self.evaluation.cases]
        total = drawn.sum(axis=0).astype(float)
        return drawn, np.where(total > 0, total, np.nan)

    def sensitivities(self, fpr: float) -> Floats:
        """One for each resample; NaN if it has no case to detect."""
        at_least, _, visits = self._controls
        return self._mean_over_cases(at_least <= allowed_positives(fpr, visits))

    @cached_property
    def aucs(self) -> Floats:
        at_least, tied, visits = self._controls
        with np.errstate(invalid="ignore"):
            return self._mean_over_cases(1 - (2 * at_least - tied) / (2 * visits))

    def _mean_over_cases(self, values: NDArray[np.float64 | np.bool_]) -> Floats:
        drawn, total = self._cases_drawn
        return np.asarray((values * drawn).sum(axis=0) / total)

    def sensitivity(self, fpr: float) -> Interval:
        return Interval.of(self.evaluation.at(fpr).sensitivity, self.sensitivities(fpr))

    def auc(self) -> Interval:
        return Interval.of(self.evaluation.auc, self.aucs)

    def roc(self, fpr: float, with_band: bool = True) -> Roc:
        judged, point = self.evaluation, self.evaluation.at(fpr)
        band = np.array(self.band, dtype=float) if with_band else None
        return Roc(judged.sensitivity(), judged.chance_sensitivity(), band, (point.fpr, point.sensitivity))

    @cached_property
    def band(self) -> tuple[Floats, Floats]:
        """The ROC curve's pointwise 95% band, on FPR_GRID."""
        at_least, _, visits = self._controls
        needed = (at_least.astype(float) - 1e-9) / np.maximum(visits, 1)
        first = np.searchsorted(FPR_GRID, needed)  # where each case is first found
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
