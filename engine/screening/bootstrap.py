"""Confidence intervals from resampling people within status, with the cut-off and the chance found again each time.

No resample is ever listed or sorted. The control visits are put in order once, and all resamples then walk down them
together, each counting a visit as often as it has drawn that person.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Bools, Floats, Ints, Numbers
from ..base.memory import cached_property, keeps
from ..cohort.data import Cohort
from .chance import ControlRuns, beyond_chance, running_down, runs_in
from .counting import (
    Counts,
    Drawn,
    add_drawn,
    add_flagged,
    add_passed,
    count_down_to,
    find_places,
    find_rates,
    split_flagged,
)
from .evaluate import Evaluation, Window
from .rates import FINEST_STEP, FPR_GRID, SLIDER_STOPS, allowed_positives

MOST_RESAMPLES, FEWEST_RESAMPLES = 2_000, 200
FEWEST_CASES = 5  # resampling fewer says next to nothing of how cases vary
_CELLS = 4_000_000  # people × resamples; large cohorts have narrow intervals, and get fewer resamples
_STEPS = FPR_GRID.searchsorted(np.arange(0, 1 + FINEST_STEP / 2, FINEST_STEP) - 1e-9)


class Interval(NamedTuple):
    """An estimate with its 95% confidence interval."""

    value: float
    low: float
    high: float

    @classmethod
    def of(cls, value: float, resampled: Floats) -> "Interval":
        """The ends are `np.quantile`'s, which takes several times as long."""
        rising = np.sort(resampled)  # with NaN last
        if (last := int(rising.searchsorted(np.nan)) - 1) < 0:
            return cls(value, math.nan, math.nan)

        def quantile(share: float) -> float:
            below = int(share * last)
            low, high = rising.item(below), rising.item(min(below + 1, last))
            return float(low + (high - low) * (share * last - below))

        return cls(value, quantile(0.025), quantile(0.975))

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

    times_drawn: Drawn  # (people, resamples)

    @classmethod
    def draw(cls, cohort: Cohort, seed: int, count: int | None = None) -> "Resamples":
        count = count or int(np.clip(_CELLS // len(cohort.ids), FEWEST_RESAMPLES, MOST_RESAMPLES))
        rng, drawn = np.random.default_rng([seed, 1]), np.zeros((len(cohort.ids), count), dtype=np.uint8)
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

    def total(self, people: Ints, weights: Floats | Ints | float = 1) -> Floats:
        """In each resample, the sum of their weights, each as often as its person is drawn."""
        return self.totals(people, np.zeros(len(people), np.int64), weights).ravel().astype(float)

    def totals(self, people: Ints, rows: Ints, weights: Floats | Ints | float = 1) -> Counts:
        """The same, with each added to its own row."""
        sums = np.zeros((rows.max(initial=0) + 1, self.count), dtype=np.float32)
        add_drawn(people, np.full(len(people), weights, np.float32), rows, self.times_drawn, sums)
        return sums

    def flagged(self, people: Ints, weights: Floats, scores: Floats, cutoffs: Floats) -> Floats:
        """The `total` of those whose score passes the resample's cut-off."""
        some, sums = scores > cutoffs.min(), np.zeros(self.count)
        add_flagged(people[some], weights[some], scores[some], self.times_drawn, cutoffs, sums)
        return sums


class Roc(NamedTuple):
    """One rule's curve, at each rate of FPR_GRID."""

    sensitivity: Numbers
    chance: Numbers
    band: Numbers | None  # the low and the high end of the pointwise 95% interval
    point: tuple[float, float]  # the false-positive rate and the sensitivity at the chosen rate


@dataclass(frozen=True, eq=False)
class ResampledRuns:
    """One rule's controls, in each resample. They are the same for every window."""

    runs: ControlRuns
    resamples: Resamples

    def judged(self, window: Window) -> "Bootstrap":
        return Bootstrap(Evaluation(self.runs.cohort, self.runs.scores, window, self.runs), self.resamples, self)

    @cached_property
    def visits(self) -> Floats:
        return self.resamples.total(np.arange(len(self.runs.visits)), self.runs.visits)

    @keeps(1)
    def cutoffs(self, fpr: float) -> Floats:
        """The score at which too many visits would be flagged. Only the highest need be put in order for that."""
        rising, allowed = self.runs.sorted, allowed_positives(fpr, self.visits)
        wanted = int(fpr * len(rising) + 8 * math.sqrt(len(rising))) + 1  # nearly always enough
        while True:
            person, places = self.runs.people_from_top(wanted), np.zeros(self.resamples.count, np.int32)
            find_places(person, self.resamples.times_drawn, allowed.astype(np.int32), places)
            if places.max() < len(person):
                return rising[len(rising) - 1 - places]
            if len(person) == len(rising):
                return np.append(rising[::-1], -np.inf)[places]
            wanted *= 4

    @cached_property
    def _all_runs(self) -> Counts:
        return runs_in(self.resamples.totals(np.arange(len(self.runs.visits)), self.runs.visits))

    @keeps(1)
    def _flagged_runs(self, fpr: float) -> Counts:
        rising, lost = self.runs.sorted, np.zeros(self._all_runs.shape, dtype=np.float32)
        flagged = (len(rising) - rising.searchsorted(self.cutoffs(fpr), side="right")).astype(np.int32)
        person, before, after = (one[: flagged.max()] for one in self.runs.peaks)
        split_flagged(person, before, after, self.resamples.times_drawn, flagged, lost)
        return runs_in(lost)

    def chances(self, fpr: float, most_tests: int) -> Floats:
        """Of a flag, by (number of tests from 1, resample)."""
        rows = slice(1, most_tests + 1)
        with np.errstate(invalid="ignore"):
            return np.divide(self._flagged_runs(fpr)[rows], self._all_runs[rows], dtype=float)


class _Passed(NamedTuple):
    """The control visits that each resample has at or above each case's score."""

    counts: Counts  # (rows, resamples)
    at_least: Ints  # each case's row
    above: Ints  # and its row without ties


@dataclass(frozen=True, eq=False)
class Bootstrap:
    evaluation: Evaluation
    resamples: Resamples
    known: ResampledRuns | None = None  # of these scores, from another window

    @cached_property
    def runs(self) -> ResampledRuns:
        return self.known or ResampledRuns(self.evaluation.runs, self.resamples)

    @cached_property
    def cases(self) -> Floats:
        """Each resample's number of them, which is NaN in place of zero."""
        total = self.resamples.total(self.evaluation.cases)
        return np.where(total > 0, total, np.nan)

    def _share_flagged(self, best: Floats, fpr: float) -> Floats:
        flagged = self.resamples.flagged(self.evaluation.cases, np.ones(len(best)), best, self.runs.cutoffs(fpr))
        return flagged / self.cases

    @keeps(SLIDER_STOPS)
    def sensitivities(self, fpr: float) -> Floats:
        """One for each resample; NaN if it has no case to detect."""
        return self._share_flagged(self.evaluation.best, fpr)

    @cached_property
    def _passed(self) -> _Passed:
        rising, best = self.evaluation.controls, self.evaluation.best
        ends = [len(rising) - rising.searchsorted(best, side=side) for side in ("left", "right")]
        distinct, rows = np.unique(np.concatenate(ends), return_inverse=True)
        counts = np.zeros((len(distinct), self.resamples.count), dtype=np.float32)
        count_down_to(self.evaluation.runs.peaks.person, self.resamples.times_drawn, distinct, counts)
        return _Passed(counts, rows[: len(best)], rows[len(best) :])

    @cached_property
    def aucs(self) -> Floats:
        (counts, *either), lost = self._passed, np.zeros(self.resamples.count)
        for rows in either:  # so that a tie counts half
            add_passed(self.evaluation.cases, rows, counts, self.resamples.times_drawn, lost)
        with np.errstate(invalid="ignore"):
            return np.asarray(1 - lost / (2 * self.runs.visits * self.cases))

    @cached_property
    def _by_tests(self) -> Counts:
        """The cases, by (number of comparable tests from 1, resample)."""
        return self.resamples.totals(self.evaluation.cases, self.evaluation.comparable[1] - 1)

    @keeps(SLIDER_STOPS)
    def beyond_chances(self, fpr: float) -> Floats:
        """One for each resample."""
        chance = (self._by_tests * self.runs.chances(fpr, len(self._by_tests))).sum(axis=0) / self.cases
        return beyond_chance(self._share_flagged(self.evaluation.comparable[0], fpr), chance)

    @property
    def has_enough_cases(self) -> bool:
        return len(self.evaluation.best) >= FEWEST_CASES

    def interval(self, value: float, resampled: Floats) -> Interval:
        """Its ends are NaN if the cases are too few."""
        return Interval.of(value, resampled) if self.has_enough_cases else Interval(value, math.nan, math.nan)

    @keeps(SLIDER_STOPS)
    def sensitivity(self, fpr: float) -> Interval:
        """Where the cases are few, or all alike, resamples vary too little: then it is no narrower than the exact."""
        point = self.evaluation.at(fpr)
        found = Interval.of(point.sensitivity, self._share_flagged(self.evaluation.best, fpr))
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
        (counts, rows, _), drawn = self._passed, self.resamples.times_drawn
        curves = np.zeros((len(FPR_GRID), self.resamples.count), dtype=np.float32)
        find_rates(self.evaluation.cases, rows, counts, self.runs.visits, drawn, _STEPS, curves)
        running_down(curves)
        curves /= self.cases.astype(np.float32)
        curves.sort(axis=1)  # resamples with no case are NaN, and go last
        known = int(np.isfinite(self.cases).sum())
        return curves[:, int(0.025 * known)].copy(), curves[:, int(0.975 * known)].copy()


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
