"""The accuracy of single tests, by years before diagnosis.

Each of a case's visits in a span is judged against all control visits. They are averaged within the case, so that each
case counts once. Chance is then the diagonal for every rule.
"""

import math
from dataclasses import dataclass
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.memory import cached_property, keeps
from .bootstrap import FEWEST_CASES, Bootstrap, Interval, ResampledRuns
from .evaluate import Window
from .rates import SLIDER_STOPS, cutoffs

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
    judged: Bootstrap  # in the span

    @cached_property
    def _tests(self) -> tuple[Ints, Floats, Floats]:
        """Whose each is; its weight, of 1 for each case; and its score. The lowest score is first."""
        found = self.judged.evaluation
        order = (scores := found.scores[found.case_visits]).argsort()
        return found.cases.repeat(found.tests)[order], (1 / found.tests).repeat(found.tests)[order], scores[order]

    @property
    def cases(self) -> int:
        return len(self.judged.evaluation.cases)

    def sensitivity(self, cutoff: float, resampled_cutoffs: Floats) -> Interval:
        """As for a window, it is no narrower than the exact interval where the cases are few, or all alike."""
        person, weights, scores = self._tests
        value = float(weights[scores > cutoff].sum() / weights.sum())
        flagged = self.judged.resamples.flagged(person, weights, scores, resampled_cutoffs)
        _, low, high = Interval.of(value, np.minimum(flagged / self.judged.cases, 1))
        if self.cases < FEWEST_CASES or value in (0, 1):
            exact = Interval.exact(value * self.cases, self.cases)
            low, high = min(exact.low, low), max(exact.high, high)
        return Interval(value, low, high)

    @cached_property
    def auc(self) -> Interval:
        """A resample's AUC moves by what its cases and what its controls do alone, as in DeLong's method."""
        (person, weights, scores), controls = self._tests, self.judged.runs
        runs, resamples, placements = controls.runs, controls.resamples, self.judged.evaluation.placements(scores)
        value = float(weights @ placements / weights.sum())
        if self.cases < FEWEST_CASES:
            return _UNKNOWN._replace(value=value)
        size, people = len(runs.sorted), np.arange(len(runs.visits))
        ends = np.concatenate([runs.sorted.searchsorted(scores, side=side) for side in ("left", "right")])
        order = ends.argsort()
        passed = np.r_[0, np.tile(weights, 2)[order].cumsum()] / (2 * weights.sum())
        excess = (1 - value - passed).repeat(np.diff(ends[order], prepend=0, append=size))  # of each control visit
        shift = resamples.total(people, np.bincount(runs.peaks.person[::-1], excess, len(people)))
        with np.errstate(invalid="ignore"):
            resampled = resamples.total(person, weights * placements) / self.judged.cases + shift / controls.visits
        return Interval.of(value, np.clip(resampled, 0, 1))


@dataclass(frozen=True, eq=False)
class SingleTests:
    """For 0 to 1 years, 1 to 2, 2 to 4 and so on, as far back as any case was tested."""

    controls: ResampledRuns

    @cached_property
    def _spans(self) -> dict[tuple[int, int], _Span]:
        runs, edges = self.controls.runs, [0, 1]
        while edges[-1] < runs.cohort.lag[runs.cohort.is_case_visit].max(initial=0):
            edges.append(2 * edges[-1])
        return {
            (start, end): _Span(self.controls.judged(Window(length=end, exclude=start)))
            for start, end in pairwise(edges)
        }

    @keeps(SLIDER_STOPS)
    def at(self, fpr: float) -> list[PerTest]:
        """Each resample finds the cut-off again."""
        return self._table(float(cutoffs(self.controls.runs.sorted, fpr)), self.controls.cutoffs(fpr))

    def above(self, cutoff: float) -> list[PerTest]:
        """At a cut-off that was given."""
        return self._table(cutoff, np.full(self.controls.resamples.count, cutoff))

    def _table(self, cutoff: float, resampled: Floats) -> list[PerTest]:
        return [
            PerTest(*years, span.cases, span.sensitivity(cutoff, resampled), span.auc)
            if span.cases
            else PerTest(*years, 0, _UNKNOWN, _UNKNOWN)
            for years, span in self._spans.items()
        ]
