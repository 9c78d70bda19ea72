"""Confidence intervals from resampling people within status, with the cut-off and the chance found again each time.

A case is detected at an FPR if few enough control visits score as high as it does. So a resample needs only the
number of control visits at or above each case's score, and one sparse product gives those for all resamples.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from typing import Literal, NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import sparse, special

from ..base.arrays import Bools, Floats, Numbers
from ..cohort.data import Cohort
from .chance import ControlRuns, beyond_chance, runs_in
from .counting import count_reached, find_places, split_stretches, tally
from .evaluate import FPR_GRID, Evaluation, allowed_positives

MOST_RESAMPLES, FEWEST_RESAMPLES = 2_000, 200
FEWEST_CASES = 5  # resampling fewer says next to nothing of how cases vary
_CELLS = 4_000_000  # people × resamples; large cohorts have narrow intervals, and get fewer resamples


class Interval(NamedTuple):
    """An estimate with its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, resampled: Floats) -> "Interval":
        """The ends are `np.quantile`'s, which takes several times as long."""
        if not (known := np.sort(resampled[~np.isnan(resampled)])).size:
            return cls(value, math.nan, math.nan)
        low, high = np.interp([0.025 * (known.size - 1), 0.975 * (known.size - 1)], np.arange(known.size), known)
        return cls(value, float(low), float(high))

    @classmethod
    def exact(cls, count: float, total: int) -> "Interval":
        """Clopper and Pearson's, for a share."""
        if not total:
            return cls(math.nan, math.nan, math.nan)
        low = special.betaincinv(count, total - count + 1, 0.025) if count else 0
        high = special.betaincinv(count + 1, total - count, 0.975) if count < total else 1
        return cls(count / total, float(low), float(high))


@dataclass(frozen=True, eq=False)
class Resamples:
    """How often each person is drawn in each resample. All rules share them, so their differences are paired."""

    times_drawn: NDArray[np.float32]  # (people, resamples)

    @classmethod
    def draw(cls, cohort: Cohort, seed: int, count: int | None = None) -> "Resamples":
        count = count or int(np.clip(_CELLS // len(cohort.ids), FEWEST_RESAMPLES, MOST_RESAMPLES))
        rng, drawn = np.random.default_rng([seed, 1]), np.zeros((len(cohort.ids), count), dtype=np.float32)
        for group in (cohort.is_case, cohort.is_control, cohort.competing):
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


class Controls(NamedTuple):
    """Numbers of control visits, in each resample."""

    at_least: Floats  # (levels, resamples): at or above the level
    tied: Floats  # the same, at just that level
    visits: Floats  # (resamples,): all of them

    @property
    def placements(self) -> Floats:
        """The share below each level, plus half the ties."""
        with np.errstate(invalid="ignore"):
            return 1 - (2 * self.at_least - self.tied) / (2 * self.visits)


def controls_above(levels: Floats, cohort: Cohort, scores: Floats, drawn: NDArray[np.float32]) -> Controls:
    """`drawn` is how often each person is in each resample."""
    rising, reached = np.sort(levels), np.zeros(len(scores), dtype=np.int32)
    count_reached(rising, scores, reached)
    above, scored = len(levels) - reached, cohort.is_control_visit & ~np.isnan(scores)
    counts, ties = np.zeros((2, len(levels) + 1, drawn.shape[1]), dtype=np.float32)  # by the number of levels above
    tally(above, scored, cohort.person, drawn, counts)
    tally(above, scored & (np.r_[np.nan, rising][reached] == scores), cohort.person, drawn, ties)
    own, counts = len(levels) - np.searchsorted(rising, levels, side="right"), _running_down(counts)
    return Controls(counts[own], ties[own], counts[-1].astype(float))


@dataclass(frozen=True, eq=False)
class ResampledRuns:
    """One rule's controls, in each resample. They are the same for every window."""

    runs: ControlRuns
    resamples: Resamples
    _latest: dict[float, tuple[Floats, Floats]] = field(default_factory=dict)

    def at(self, fpr: float) -> tuple[Floats, Floats]:
        """Each resample's cut-off; and the chance of a flag, by (number of tests, resample)."""
        if (found := self._latest.get(fpr)) is None:
            cutoffs = self.cutoffs(fpr)
            with np.errstate(invalid="ignore", divide="ignore"):
                found = cutoffs, 1 - runs_in(self._unflagged(cutoffs)) / self._all_runs
            self._latest.clear()
            self._latest[fpr] = found
        return found

    @cached_property
    def _above_blocks(self) -> Floats:
        """With the visits in blocks, highest first: how many are drawn above each block, and last in all."""
        person, drawn = self.runs.peaks.person, self.resamples.times_drawn
        block = np.arange(len(person)) // math.isqrt(len(person)) + 1
        ones = np.ones(len(person), dtype=np.float32)
        return _running_down(sparse.csc_array((ones, (block, person)), (block[-1] + 1, len(drawn))) @ drawn)

    def cutoffs(self, fpr: float) -> Floats:
        """The score at which too many visits would be flagged: first its block is found, then its place in that."""
        person, above, places = self.runs.peaks.person, self._above_blocks, np.empty(self.resamples.count, np.int64)
        allowed, size = allowed_positives(fpr, above[-1].astype(float)), math.isqrt(len(person))
        find_places(person, self.resamples.times_drawn, above, size, allowed, places)
        return np.where(places < len(person), self.runs.sorted[::-1][np.minimum(places, len(person) - 1)], -np.inf)

    def _stretches(self, cutoff: float) -> Floats:
        """The number of unflagged stretches, by (length, resample), if all resamples had this cut-off."""
        (lengths, starts), drawn = self.runs.unflagged(cutoff), self.resamples.times_drawn
        ones, shape = np.ones(len(lengths), dtype=np.float32), (self.runs.longest + 1, len(drawn))
        return np.asarray(sparse.csc_array((ones, lengths, starts), shape) @ drawn)

    @cached_property
    def _all_runs(self) -> Floats:
        return runs_in(self._stretches(np.inf))

    def _unflagged(self, cutoffs: Floats) -> Floats:
        """The same, at each one's own cut-off."""
        flagged = len(self.runs.sorted) - np.searchsorted(self.runs.sorted, cutoffs, side="right")
        stretches = self._stretches(cutoffs.max())
        split_stretches(*self.runs.peaks, self.resamples.times_drawn, flagged, flagged.min(), flagged.max(), stretches)
        return stretches


@dataclass(frozen=True, eq=False)
class Bootstrap:
    evaluation: Evaluation
    resamples: Resamples
    known: ResampledRuns | None = None  # of these scores, from another window
    _beyond: dict[float, Floats] = field(default_factory=dict)  # by rate, since a comparator is asked again and again

    @cached_property
    def runs(self) -> ResampledRuns:
        return self.known or ResampledRuns(self.evaluation.runs, self.resamples)

    @cached_property
    def _controls(self) -> Controls:
        judged = self.evaluation
        return controls_above(judged.best, judged.cohort, judged.scores, self.resamples.times_drawn)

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
        return self._mean_over_cases(self._controls.placements)

    def _mean_over_cases(self, values: NDArray[np.floating | np.bool_]) -> Floats:
        drawn, total = self._cases_drawn
        return np.asarray(np.einsum("cr,cr->r", values, drawn) / total)

    def beyond_chances(self, fpr: float) -> Floats:
        """One for each resample."""
        if fpr not in self._beyond:
            (best, tests), (cutoffs, chances) = self.evaluation.comparable, self.runs.at(fpr)
            found, chance = self._mean_over_cases(best[:, None] > cutoffs), self._mean_over_cases(chances[tests])
            self._beyond[fpr] = beyond_chance(found, chance)
        return self._beyond[fpr]

    @property
    def has_enough_cases(self) -> bool:
        return len(self.evaluation.best) >= FEWEST_CASES

    def interval(self, value: float, resampled: Floats) -> Interval:
        """Its ends are NaN if the cases are too few."""
        return Interval.of(value, resampled) if self.has_enough_cases else Interval(value, math.nan, math.nan)

    def sensitivity(self, fpr: float) -> Interval:
        """Where the cases are few, or all alike, resamples vary too little: then it is no narrower than the exact."""
        point = self.evaluation.at(fpr)
        found = Interval.of(point.sensitivity, self.sensitivities(fpr))
        if not point.cases or (self.has_enough_cases and 0 < point.detected < point.cases):
            return found
        exact = Interval.exact(point.detected, point.cases)
        return Interval(found.value, min(exact.low, found.low), max(exact.high, found.high))

    def auc(self) -> Interval:
        return self.interval(self.evaluation.auc, self.aucs)

    def roc(self, fpr: float, with_band: bool = True) -> Roc:
        judged, point = self.evaluation, self.evaluation.at(fpr)
        band = np.array(self.band, dtype=float) if with_band and self.has_enough_cases else None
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


Verdict = Literal["wins", "loses", "unclear"]


class Difference(NamedTuple):
    sensitivity: Interval
    auc: Interval
    cases: int
    beyond_chance: Interval
    verdict: Verdict


def verdict_of(raw: Interval, beyond: Interval) -> Verdict:
    """A rule must flag more cases, and more beyond its own chance."""
    if raw.low > 0 and beyond.low > 0:
        return "wins"
    return "loses" if raw.high < 0 and beyond.high < 0 else "unclear"


def paired_difference(rule: Bootstrap, comparator: Bootstrap, fpr: float) -> Difference:
    """The rule less the comparator, on the visits that both score."""
    rule, comparator = on_shared_visits(rule, comparator)
    first, second = rule.evaluation, comparator.evaluation
    if not len(first.best):
        unknown = Interval(math.nan, math.nan, math.nan)
        return Difference(unknown, unknown, 0, unknown, "unclear")
    ours, theirs = first.against_chance(fpr), second.against_chance(fpr)
    gain = first.at(fpr).sensitivity - second.at(fpr).sensitivity
    raw = rule.interval(gain, rule.sensitivities(fpr) - comparator.sensitivities(fpr))
    beyond = rule.interval(ours.beyond - theirs.beyond, rule.beyond_chances(fpr) - comparator.beyond_chances(fpr))
    # Where chance flags nearly everyone, a rule may flag every case by luck, and then does so in every resample.
    ahead = ours if gain > 0 else theirs
    beats_chance = Interval.exact(ahead.detected, ahead.cases).low > ahead.chance
    auc = rule.interval(first.auc - second.auc, rule.aucs - comparator.aucs)
    return Difference(raw, auc, len(first.best), beyond, verdict_of(raw, beyond) if beats_chance else "unclear")


def on_shared_visits(rule: Bootstrap, comparator: Bootstrap) -> tuple[Bootstrap, Bootstrap]:
    """Each as it is, if the other scores every visit that it does."""
    return _without(rule, comparator.evaluation.unscored), _without(comparator, rule.evaluation.unscored)


def _without(bootstrap: Bootstrap, visits: Bools) -> Bootstrap:
    old = bootstrap.evaluation
    if not (visits & ~old.unscored).any():
        return bootstrap
    return Bootstrap(Evaluation(old.cohort, np.where(visits, np.nan, old.scores), old.window), bootstrap.resamples)
