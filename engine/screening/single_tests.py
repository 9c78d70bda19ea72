"""The accuracy of single tests, by years before diagnosis.

Each of a case's visits in a span is judged against all control visits. They are averaged within the case, so that each
case counts once. Chance is then the diagonal for every rule.
"""

import math
from dataclasses import dataclass, field
from functools import cached_property
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from .bootstrap import FEWEST_CASES, Interval, ResampledRuns
from .evaluate import Evaluation, Window, cutoffs

_UNKNOWN = Interval(math.nan, math.nan, math.nan)


class PerTest(NamedTuple):
    """Of tests that were taken more than `start` and up to `end` years before diagnosis."""

    start: float
    end: float
    cases: int
    sensitivity: Interval
    auc: Interval


@dataclass(frozen=True, eq=False)
class _Span:
    judged: Evaluation  # in the span
    controls: ResampledRuns

    @cached_property
    def _tests(self) -> tuple[Floats, Ints, Floats]:
        """Their scores, rising; the place of each one's case among the span's; and its weight, of 1 for each case."""
        counts, scores = self.judged.tests, self.judged.scores[self.judged.case_visits]
        order = np.argsort(scores)
        case = np.repeat(np.arange(len(counts)), counts)[order]
        return scores[order], case, 1 / counts[case]

    def _resampled(self, values: Floats, more: Floats | float = 0) -> Floats:
        """The mean over cases of their tests' values, with `more` added to each resample's sum."""
        (_, case, weights), drawn = self._tests, self.controls.resamples.times_drawn[self.judged.cases]
        total = drawn.sum(axis=0).astype(float)
        return np.asarray((np.bincount(case, weights * values).astype(np.float32) @ drawn + more) / _known(total))

    def sensitivity(self, cutoff: float, resampled_cutoffs: Floats) -> Interval:
        """As for a window, it is no narrower than the exact interval where the cases are few, or all alike."""
        (scores, case, weights), cases = self._tests, len(self.judged.cases)
        value, always = float(np.average(scores > cutoff, weights=weights)), scores > resampled_cutoffs.max()
        unsure = np.flatnonzero((scores > resampled_cutoffs.min()) & ~always)
        drawn = self.controls.resamples.times_drawn[self.judged.cases[case[unsure]]]
        sometimes = weights[unsure] @ (drawn * (scores[unsure, None] > resampled_cutoffs))
        _, low, high = Interval.of(value, np.minimum(self._resampled(always, sometimes), 1))
        if cases < FEWEST_CASES or value in (0, 1):
            exact = Interval.exact(value * cases, cases)
            low, high = min(exact.low, low), max(exact.high, high)
        return Interval(value, low, high)

    @cached_property
    def auc(self) -> Interval:
        """A resample's AUC moves by what its cases and what its controls do alone, as in DeLong's method."""
        (scores, _, weights), runs, drawn = self._tests, self.controls.runs, self.controls.resamples.times_drawn
        placements = self.judged.placements(scores)
        value = float(np.average(placements, weights=weights))
        if len(self.judged.cases) < FEWEST_CASES:
            return _UNKNOWN._replace(value=value)
        below = np.r_[0, weights.cumsum()] / weights.sum()
        edges = (np.searchsorted(runs.sorted, scores, side=side) for side in ("left", "right"))
        beaten = 1 - sum(below.repeat(np.diff(one, prepend=0, append=len(runs.sorted))) for one in edges) / 2
        by_person = np.array([np.bincount(runs.peaks.person[::-1], beaten - value, len(drawn)), runs.visits])
        shift, visits = by_person.astype(np.float32) @ drawn
        return Interval.of(value, np.clip(self._resampled(placements) + shift / _known(visits), 0, 1))


def _known(total: Floats) -> Floats:
    return np.where(total > 0, total, np.nan)


@dataclass(frozen=True, eq=False)
class SingleTests:
    """For 0 to 1 years, 1 to 2, 2 to 4 and so on, as far back as any case was tested."""

    controls: ResampledRuns
    _by_rate: dict[float, list[PerTest]] = field(default_factory=dict)

    @cached_property
    def _spans(self) -> dict[tuple[int, int], _Span]:
        runs, edges = self.controls.runs, [0, 1]
        while edges[-1] < runs.cohort.lag[runs.cohort.is_case_visit].max(initial=0):
            edges.append(2 * edges[-1])
        return {
            (start, end): _Span(
                Evaluation(runs.cohort, runs.scores, Window(length=end, exclude=start), runs), self.controls
            )
            for start, end in pairwise(edges)
        }

    def at(self, fpr: float) -> list[PerTest]:
        """Each resample finds the cut-off again."""
        if fpr not in self._by_rate:
            self._by_rate[fpr] = self._table(float(cutoffs(self.controls.runs.sorted, fpr)), self.controls.cutoffs(fpr))
        return self._by_rate[fpr]

    def above(self, cutoff: float) -> list[PerTest]:
        """At a cut-off that was given."""
        return self._table(cutoff, np.full(self.controls.resamples.count, cutoff))

    def _table(self, cutoff: float, resampled: Floats) -> list[PerTest]:
        return [
            PerTest(*years, cases, span.sensitivity(cutoff, resampled), span.auc)
            if (cases := len(span.judged.cases))
            else PerTest(*years, 0, _UNKNOWN, _UNKNOWN)
            for years, span in self._spans.items()
        ]
