"""What a rule flags by chance, read from its own controls.

"Any flag in the window" favours a rule whose false alarms are independent over one that keeps alarming the same
people. So the chance of a case with k visits is the share of controls' runs of k consecutive scored visits that hold
a flag. If no control has k visits, the longest runs stand in.

No run is ever listed. A stretch of n visits holds n − k + 1 runs, so it is enough to count stretches.
"""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError
from ..base.memory import cached_property
from ..cohort.data import Cohort
from .counting import Places, count_lower, count_stretches, split_in_turn
from .rates import FPR_GRID, cutoffs

_ENOUGH_CONTROLS = 10  # with runs of some length, for the chance at that length to bear a verdict


class Peaks(NamedTuple):
    """Control visits, the highest score first. Each is the highest in a stretch of its person's visits."""

    person: Places
    before: Places  # the visits of that stretch that come before it
    after: Places


def running_down(table: Floats) -> Floats:
    """Cumulative sums down the columns, in place. Row by row, a wide table is several times quicker than `cumsum`."""
    if table.size < 200 * len(table):
        return table.cumsum(axis=0, out=table)
    for row in range(1, len(table)):
        table[row] += table[row - 1]
    return table


def runs_in(stretches: Floats) -> Floats:
    """In place, from the number of stretches of each length, in rows from 0, to the number of runs of each length."""
    return running_down(running_down(stretches[::-1]))[::-1]


def beyond_chance(sensitivity: Floats | float, chance: Floats | float) -> Floats:
    """The share flagged of the cases that chance would miss; none if it would miss none."""
    return np.asarray((sensitivity - chance) / np.where(chance > 1 - 1e-9, np.inf, 1 - chance))


@dataclass(frozen=True, eq=False)
class ControlRuns:
    """One rule's scores in the controls. They are the same for every window."""

    cohort: Cohort
    scores: Floats

    @cached_property
    def _scored(self) -> Bools:
        scored = self.cohort.is_control_visit & ~np.isnan(self.scores)
        if not scored.any():
            raise InputError("There are no control visits to count false positives on. Add controls to the cohort.")
        return scored

    @cached_property
    def sorted(self) -> Floats:
        return np.sort(self.scores[self._scored])

    @cached_property
    def visits(self) -> Ints:
        """Each person's number of scored control visits."""
        return np.bincount(self.cohort.person[self._scored], minlength=len(self.cohort.ids))

    @cached_property
    def longest(self) -> int:
        return int(self.visits.max())

    @cached_property
    def longest_common(self) -> int:
        """The most visits that ten controls have, or half of them if they are few."""
        visits = np.sort(self.visits[self.visits > 0])
        return int(visits[-min(_ENOUGH_CONTROLS, (len(visits) + 1) // 2)])

    @cached_property
    def _runs(self) -> Floats:
        return runs_in(np.bincount(self.visits).astype(float))

    def chances(self, cutoff: float, tests: Ints) -> Floats:
        """For each number of tests, the chance of a flag among them."""
        count_stretches(self.scores, self._scored, self.cohort.person, cutoff, clear := np.zeros(self.longest + 1))
        chances = 1 - runs_in(clear) / self._runs
        chances[0] = 0
        return chances.take(tests, mode="clip")

    def people_from_top(self, visits: int) -> Ints:
        """Whose visit each is, the highest score first, for at least so many."""
        chosen = (self._scored & (self.scores >= self.sorted[-min(visits, len(self.sorted))])).nonzero()[0]
        return np.asarray(self.cohort.person[chosen[(-self.scores[chosen]).argsort()]])

    @cached_property
    def peaks(self) -> Peaks:
        scores, person = self.scores[self._scored], self.cohort.person[self._scored].astype(np.int32)
        before, after = np.zeros((2, len(scores)), dtype=np.int32)
        count_lower(scores, person, before, after)
        order = (-scores).argsort()
        return Peaks(person[order], before[order], after[order])

    @cached_property
    def curves(self) -> tuple[Floats, Floats]:
        """For each number of tests: the chance of a flag at each rate of FPR_GRID, and the AUC by chance."""
        lost, placed = np.zeros((self.longest + 1, len(FPR_GRID) + 1)), np.zeros(self.longest + 1)
        split_in_turn(self.sorted, self.peaks.before, self.peaks.after, cutoffs(self.sorted, FPR_GRID), lost, placed)
        return runs_in(lost[:, :-1].cumsum(axis=1)) / self._runs[:, None], runs_in(placed) / self._runs
