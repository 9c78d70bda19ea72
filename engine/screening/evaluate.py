"""The one evaluator: from a score per visit to false positives, sensitivity and the ROC curve.

False positives are counted per control visit and sensitivity per case, as in Tayob's section 2.
"""

import math
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError
from ..base.record import Record
from ..cohort.data import Cohort

FPR_GRID = np.r_[np.linspace(0, 0.3, 61), np.linspace(0.31, 1, 70)].round(4)


class Window(Record):
    """The visits with `exclude` < years before diagnosis ≤ `length`."""

    length: float | None = Field(None, gt=0)
    exclude: float = Field(0, ge=0, title="Time left out before diagnosis")

    def holds(self, lag: Floats) -> Bools:
        return (lag > round(self.exclude, 9)) & (lag <= (self.length or math.inf))


WindowName = Literal["6m", "12m", "24m", "any"]
WINDOWS = {"any": Window(), "6m": Window(length=0.5), "12m": Window(length=1), "24m": Window(length=2)}


class Point(NamedTuple):
    """One operating point."""

    cutoff: float
    false_positives: int
    control_visits: int
    detected: int
    cases: int

    @property
    def fpr(self) -> float:
        return self.false_positives / self.control_visits

    @property
    def sensitivity(self) -> float:
        return self.detected / self.cases if self.cases else math.nan


class PerTest(NamedTuple):
    """The accuracy of single tests, taken more than `start` and up to `end` years before diagnosis."""

    start: float
    end: float
    cases: int
    sensitivity: float
    auc: float


def allowed_positives(fpr: Floats | float, visits: Floats | float) -> Floats:
    """The most control visits that may be positive. The nudge keeps 0.29 × 100 from rounding down to 28."""
    return np.asarray(np.floor(fpr * visits + 1e-9))


def cutoffs(sorted_controls: Floats, fpr: Floats | float) -> Floats:
    """The inverse-ECDF quantile (R's type 1) at 1 − FPR. A positive score is strictly greater."""
    rank = len(sorted_controls) - allowed_positives(fpr, len(sorted_controls)).astype(int)
    return np.where(rank > 0, sorted_controls[np.maximum(rank - 1, 0)], -np.inf)


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One rule's scores on one cohort, in one window. A visit whose score is NaN is not counted."""

    cohort: Cohort
    scores: Floats
    window: Window

    @cached_property
    def controls(self) -> Floats:
        """Control visits' scores, sorted."""
        scores = self.scores[~self.cohort.is_case_visit & ~np.isnan(self.scores)]
        if not scores.size:
            raise InputError("There are no control visits to count false positives on. Add controls to the cohort.")
        return np.sort(scores)

    @cached_property
    def case_visits(self) -> Ints:
        """The cases' scored visits in the window."""
        return np.flatnonzero(self.cohort.is_case_visit & self.window.holds(self.cohort.lag) & ~np.isnan(self.scores))

    @cached_property
    def _case_starts(self) -> Ints:
        return np.flatnonzero(np.diff(self.cohort.person[self.case_visits], prepend=-1))

    @cached_property
    def best(self) -> Floats:
        """The highest score of each case that has a scored visit in the window."""
        return np.maximum.reduceat(self.scores[self.case_visits], self._case_starts)

    @property
    def cases(self) -> Ints:
        """The people to whom `best` belongs."""
        return self.cohort.person[self.case_visits[self._case_starts]]

    @property
    def unscored_visits(self) -> int:
        return int(np.isnan(self.scores).sum())

    def at(self, fpr: float) -> Point:
        """The point at equal FPR: the cut-off comes from these controls."""
        cutoff = float(cutoffs(self.controls, fpr))
        positives, detected = int((self.controls > cutoff).sum()), int((self.best > cutoff).sum())
        return Point(cutoff, positives, len(self.controls), detected, len(self.best))

    def sensitivity(self, fprs: Floats = FPR_GRID) -> Floats:
        """The ROC curve: the share of cases detected at each FPR."""
        missed = np.searchsorted(np.sort(self.best), cutoffs(self.controls, fprs), side="right")
        return 1 - missed / (len(self.best) or math.nan)

    @property
    def auc(self) -> float:
        """P(a case's highest score > a control visit's score), plus half the ties."""
        return float(self._placements(self.best).sum() / (len(self.best) or math.nan))

    def _placements(self, scores: Floats) -> Floats:
        """The share of control visits below each score, plus half the ties."""
        below, up_to = (np.searchsorted(self.controls, scores, side=side) for side in ("left", "right"))
        return (below + up_to) / (2 * len(self.controls))

    def per_test(self, fpr: float, start: float = 0, end: float = 1) -> PerTest:
        """Each of a case's visits in a span before diagnosis, against all control visits, whatever the window.

        Visits are averaged within the case, so that each case counts once. Chance is the diagonal for every rule.
        """
        visits = Evaluation(self.cohort, self.scores, Window(length=end, exclude=start)).case_visits
        _, case, tests = np.unique(self.cohort.person[visits], return_inverse=True, return_counts=True)
        if not tests.size:
            return PerTest(start, end, 0, math.nan, math.nan)
        scores, weights = self.scores[visits], 1 / tests[case]
        sensitivity = np.average(scores > cutoffs(self.controls, fpr), weights=weights)
        auc = np.average(self._placements(scores), weights=weights)
        return PerTest(start, end, len(tests), float(sensitivity), float(auc))

    def by_lag(self, fpr: float) -> list[PerTest]:
        """That, for 0 to 1 years, 1 to 2, 2 to 4 and so on, as far back as any case was tested."""
        longest, edges = self.cohort.lag[self.cohort.is_case_visit].max(initial=0), [0, 1]
        while edges[-1] < longest:
            edges.append(2 * edges[-1])
        return [self.per_test(fpr, start, end) for start, end in pairwise(edges)]

    def chance_sensitivity(self, fprs: Floats = FPR_GRID) -> Floats:
        """What pure noise detects: a case with k visits has k chances, so this lies above the diagonal."""
        looks, cases = self._looks
        return (1 - (1 - fprs[:, None]) ** looks) @ cases / (len(self.best) or math.nan)

    def chance_at(self, fpr: float) -> float:
        return float(self.chance_sensitivity(np.array([fpr]))[0])

    @property
    def chance_auc(self) -> float:
        looks, cases = self._looks
        return float((looks / (looks + 1)) @ cases / (len(self.best) or math.nan))

    @cached_property
    def _looks(self) -> tuple[Ints, Ints]:
        """The numbers of visits that cases have in the window, and how many cases have each."""
        return np.unique(np.diff(self._case_starts, append=len(self.case_visits)), return_counts=True)
