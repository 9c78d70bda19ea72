"""What a rule flags by chance, read from its own controls.

"Any flag in the window" favours a rule whose false alarms are independent over one that keeps alarming the same
people. So the chance of a case with k visits is the share of controls' runs of k consecutive scored visits that hold
a flag. If no control has k visits, the longest runs stand in.

No run is ever listed. A stretch of n visits holds n − k + 1 runs, so it is enough to count unflagged stretches.
"""

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError
from ..cohort.data import Cohort
from .counting import Places, count_lower

_ENOUGH_CONTROLS = 10  # with runs of some length, for the chance at that length to bear a verdict


class Peaks(NamedTuple):
    """Control visits, the highest score first. Each is the highest in a stretch of its person's visits."""

    person: Places
    before: Places  # the visits of that stretch that come before it
    after: Places


def runs_in(stretches: Floats) -> Floats:
    """From the number of stretches of each length, in rows from 0, to the number of runs of each length."""
    return np.asarray(stretches[::-1].cumsum(axis=0, dtype=float).cumsum(axis=0)[::-1])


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
    def _row(self) -> Floats:
        """The scores in one row, with a NaN before each person of the cohort and at the end."""
        return np.insert(self.scores[self._scored], np.r_[0, self.visits.cumsum()], np.nan)

    @cached_property
    def _runs(self) -> Floats:
        return runs_in(np.bincount(self.visits).astype(float))

    def unflagged(self, cutoff: float) -> tuple[Ints, Ints]:
        """The lengths of the stretches between flags, person by person; and where each person's begin among them."""
        breaks = np.flatnonzero(~(self._row <= cutoff))
        return np.diff(breaks) - 1, np.flatnonzero(np.isnan(self._row[breaks]))

    def chances(self, cutoff: float, tests: Ints) -> Floats:
        """For each number of tests, the chance of a flag among them."""
        clear = runs_in(np.bincount(self.unflagged(cutoff)[0], minlength=self.longest + 1).astype(float))
        return np.where(tests > 0, (1 - clear / self._runs)[np.minimum(tests, self.longest)], 0)

    @cached_property
    def peaks(self) -> Peaks:
        before, after = np.zeros((2, len(row := self._row)), dtype=np.int32)
        count_lower(row, before, after)
        places = np.flatnonzero(~np.isnan(row))
        order = np.argsort(-row[places])
        person, places = self.cohort.person[self._scored].astype(np.int32)[order], places[order]
        return Peaks(person, before[places], after[places])

    def best_scores(self, tests: Ints) -> Floats:
        """For cases with these numbers of tests, the chance that each of `sorted` would be a case's highest score."""
        cases = np.bincount(np.minimum(tests, self.longest), minlength=self.longest + 1)
        held = (cases / self._runs / (len(tests) or np.nan)).cumsum().cumsum()  # by a stretch of each length
        _, before, after = self.peaks
        return np.asarray(held[before + 1 + after] - held[before] - held[after])[::-1]
