"""The one evaluator: from a score per visit to false positives, sensitivity and the ROC curve.

False positives are counted per control visit and sensitivity per case, as in Tayob's section 2.
"""

import math
from dataclasses import dataclass
from typing import Literal, NamedTuple

import numpy as np
from pydantic import Field

from ..base.arrays import Bools, Floats, Ints
from ..base.memory import cached_property, keeps
from ..base.record import Record
from ..cohort.data import Cohort
from .chance import ControlRuns, beyond_chance
from .rates import FPR_GRID, SLIDER_STOPS, cutoffs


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


class AgainstChance(NamedTuple):
    """A rule's count and its chance, on tests that can be compared with the controls'."""

    detected: int
    cases: int
    chance: float

    @property
    def beyond(self) -> float:
        return float(beyond_chance(self.detected / (self.cases or math.nan), self.chance))


@dataclass(frozen=True, eq=False)
class Evaluation:
    """One rule's scores on one cohort, in one window. A visit whose score is NaN is not counted."""

    cohort: Cohort
    scores: Floats
    window: Window
    known: ControlRuns | None = None  # of these scores, from another window

    @cached_property
    def runs(self) -> ControlRuns:
        return self.known or ControlRuns(self.cohort, self.scores)

    @property
    def controls(self) -> Floats:
        """Control visits' scores, sorted."""
        return self.runs.sorted

    @cached_property
    def case_visits(self) -> Ints:
        """The cases' scored visits in the window."""
        visits = self.cohort.is_case_visit.nonzero()[0]
        return visits[self.window.holds(self.cohort.lag[visits]) & ~np.isnan(self.scores[visits])]

    @cached_property
    def _by_person(self) -> tuple[Ints, Ints]:
        visits = np.bincount(self.cohort.person[self.case_visits])
        return (cases := visits.nonzero()[0]), visits[cases]

    @property
    def cases(self) -> Ints:
        """Those who have a scored visit in the window."""
        return self._by_person[0]

    @property
    def tests(self) -> Ints:
        """Each one's number of such visits."""
        return self._by_person[1]

    @cached_property
    def best(self) -> Floats:
        """Each one's highest score there."""
        return np.maximum.reduceat(self.scores[self.case_visits], self.tests.cumsum() - self.tests)

    @property
    def unscored(self) -> Bools:
        return np.isnan(self.scores)

    @property
    def unscored_visits(self) -> int:
        return int(np.count_nonzero(self.unscored))

    @keeps(SLIDER_STOPS)
    def at(self, fpr: float) -> Point:
        """The point at equal FPR: the cut-off comes from these controls."""
        cutoff = float(cutoffs(self.controls, fpr))
        positives = len(self.controls) - int(self.controls.searchsorted(cutoff, side="right"))
        return Point(cutoff, positives, len(self.controls), int(np.count_nonzero(self.best > cutoff)), len(self.best))

    def sensitivity(self, fprs: Floats = FPR_GRID) -> Floats:
        """The ROC curve: the share of cases detected at each FPR."""
        missed = np.searchsorted(np.sort(self.best), cutoffs(self.controls, fprs), side="right")
        return 1 - missed / (len(self.best) or math.nan)

    @cached_property
    def auc(self) -> float:
        """P(a case's highest score > a control visit's score), plus half the ties."""
        return float(self.placements(self.best).sum() / (len(self.best) or math.nan))

    def placements(self, scores: Floats) -> Floats:
        """The share of control visits below each score, plus half the ties."""
        below, up_to = (np.searchsorted(self.controls, scores, side=side) for side in ("left", "right"))
        return (below + up_to) / (2 * len(self.controls))

    @keeps(SLIDER_STOPS)
    def chance_at(self, fpr: float) -> float:
        """What this rule would detect if cases were like controls. With several tests, that exceeds the FPR."""
        return self.chance_above(self.at(fpr).cutoff)

    def chance_above(self, cutoff: float) -> float:
        return float(self.runs.chances(cutoff, self.tests).sum() / (len(self.tests) or math.nan))

    def chance_sensitivity(self) -> Floats:
        """The same, at each rate of FPR_GRID."""
        return self._mean_by_tests(self.runs.curves[0])

    @property
    def chance_auc(self) -> float:
        return float(self._mean_by_tests(self.runs.curves[1]))

    def _mean_by_tests(self, table: Floats) -> Floats:
        cases = np.bincount(np.minimum(self.tests, len(table) - 1), minlength=len(table))
        return np.asarray(cases @ table / (len(self.tests) or math.nan))

    @cached_property
    def comparable(self) -> tuple[Floats, Ints]:
        """Each case's highest score and number of tests, of no more of its last tests than controls commonly have.

        The chance of a longer run is not known, so a case that is tested more often would seem to beat chance.
        """
        if self.tests.max(initial=0) <= self.runs.longest_common:
            return self.best, self.tests
        tests = np.minimum(self.tests, self.runs.longest_common)
        is_late = np.arange(len(self.case_visits)) >= np.repeat(self.tests.cumsum() - tests, self.tests)
        return np.maximum.reduceat(self.scores[self.case_visits[is_late]], tests.cumsum() - tests), tests

    def against_chance(self, fpr: float) -> AgainstChance:
        (best, tests), cutoff = self.comparable, self.at(fpr).cutoff
        chance = self.runs.chances(cutoff, tests).sum() / (len(tests) or math.nan)
        return AgainstChance(int((best > cutoff).sum()), len(best), float(chance))
