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

from ..base.arrays import Bools, Floats, Ints, Numbers
from ..cohort.data import Cohort
from .chance import ControlRuns, beyond_chance, runs_in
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
        known = resampled[~np.isnan(resampled)]
        low, high = np.quantile(known, [0.025, 0.975]) if known.size else (np.nan, np.nan)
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

    def tally(person: Ints, levels_above: Ints) -> Floats:
        """By resample, how many of these control visits have no level above them, how many have one, and so on."""
        starts = np.r_[0, np.bincount(person, minlength=len(drawn)).cumsum()]
        shape, ones = (len(levels) + 1, len(drawn)), np.ones(len(person), dtype=np.float32)
        by_person = sparse.csc_array((ones, levels_above, starts), shape)  # so `drawn` is passed through once, in order
        return np.asarray(by_person @ drawn)

    scored, rising = cohort.is_control_visit & ~np.isnan(scores), np.sort(levels)
    person, scores = cohort.person[scored], scores[scored]
    reached = np.searchsorted(rising, scores, side="right")
    tied = np.r_[np.nan, rising][reached] == scores
    above, own = len(levels) - reached, len(levels) - np.searchsorted(rising, levels, side="right")
    counts = _running_down(tally(person, above))
    return Controls(counts[own], tally(person[tied], above[tied])[own], counts[-1].astype(float))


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
        person, above, each = self.runs.peaks.person, self._above_blocks, np.arange(self.resamples.count)
        allowed, size = allowed_positives(fpr, above[-1].astype(float)), math.isqrt(len(person))
        block = (above[1:] <= allowed).sum(axis=0)
        places = np.minimum(block * size + np.arange(size)[:, None], len(person) - 1)
        drawn = above[block, each] + self.resamples.times_drawn[person[places], each].cumsum(axis=0)
        place = block * size + (drawn <= allowed).sum(axis=0)
        return np.where(place < len(person), self.runs.sorted[::-1][np.minimum(place, len(person) - 1)], -np.inf)

    def _stretches(self, cutoff: float) -> Floats:
        """The number of unflagged stretches, by (length, resample), if all resamples had this cut-off."""
        (lengths, starts), drawn = self.runs.unflagged(cutoff), self.resamples.times_drawn
        ones, shape = np.ones(len(lengths), dtype=np.float32), (self.runs.longest + 1, len(drawn))
        return np.asarray(sparse.csc_array((ones, lengths, starts), shape) @ drawn)

    @cached_property
    def _all_runs(self) -> Floats:
        return runs_in(self._stretches(np.inf))

    def _unflagged(self, cutoffs: Floats) -> Floats:
        """The same, at each one's own cut-off. Below the highest of those, each further flag splits a stretch."""
        stretches, step = self._stretches(cutoffs.max()), max(1, _CELLS // len(cutoffs))
        flagged = len(self.runs.sorted) - np.searchsorted(self.runs.sorted, cutoffs, side="right")
        for start in range(flagged.min(), flagged.max(), step):  # in blocks, to bound the memory
            places = np.arange(start, min(start + step, flagged.max()))
            person, before, after = (one[places] for one in self.runs.peaks)
            lengths = np.column_stack([before, after, before + 1 + after]).ravel()
            changes = np.tile(np.array([1, 1, -1], dtype=np.float32), len(places))
            splits = sparse.csc_array((changes, lengths, 3 * np.arange(len(places) + 1)), (len(stretches), len(places)))
            stretches += splits @ (self.resamples.times_drawn[person] * (places[:, None] < flagged))
        return stretches


@dataclass(frozen=True, eq=False)
class Bootstrap:
    evaluation: Evaluation
    resamples: Resamples
    known: ResampledRuns | None = None  # of these scores, from another window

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
        return np.asarray((values * drawn).sum(axis=0) / total)

    def beyond_chances(self, fpr: float) -> Floats:
        """One for each resample."""
        (best, tests), (cutoffs, chances) = self.evaluation.comparable, self.runs.at(fpr)
        return beyond_chance(self._mean_over_cases(best[:, None] > cutoffs), self._mean_over_cases(chances[tests]))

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
