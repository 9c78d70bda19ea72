"""A cohort as the likelihood sees it: a weighted sum over histories, each a set of values with an outcome at an end.

The design enters as blank histories, which have no values:

- Delayed entry divides each person's likelihood by the chance of being undiagnosed on joining.
- Controls that were not sampled are like the sampled ones, with no values.
- A study that chose people for their outcomes does not show how common the disease is. So each likelihood is divided
  by the chance of that outcome at that age, of a diagnosis just then or of none yet. Delayed entry cancels.

Those chances are smooth in age, so a few ages stand for everyone's.
"""

from dataclasses import dataclass, replace
from functools import cached_property
from typing import Self

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.compiled import kernel
from ..base.lanes import LANES
from ..cohort.data import Cohort
from . import hazards as h
from .gauss import Measure
from .setup import NaturalHistorySetup
from .trajectory import Rise, Sums


@dataclass(frozen=True, eq=False)
class Histories:
    """History i has the values in rows `first[i]` up to `stop[i]`, in order of time. Histories may share rows."""

    times: Floats
    values: Floats  # logs
    first: Ints
    stop: Ints
    end: Floats
    outcome: Ints
    weight: Floats

    @classmethod
    def of_people(cls, setup: NaturalHistorySetup, cohort: Cohort) -> Self:
        (times, end), values = setup.times(cohort), setup.scale.visit_values(cohort)
        present = ~np.isnan(values)
        edges = np.searchsorted(cohort.person[present], np.arange(len(end) + 1))
        outcome = np.where(cohort.is_case, h.DIAGNOSED + cohort.stage, h.UNDIAGNOSED)
        return cls(times[present], values[present], edges[:-1], edges[1:], end, outcome, np.ones(len(end)))

    def only(self, who: Ints) -> Self:
        return replace(
            self, **{name: getattr(self, name)[who] for name in ("first", "stop", "end", "outcome", "weight")}
        )

    def with_blanks(self, end: Floats, outcome: int, weight: Floats) -> Self:
        none = np.zeros(len(end), dtype=np.int64)
        more = {"first": none, "stop": none, "end": end, "outcome": none + outcome, "weight": weight}
        return replace(self, **{name: np.append(getattr(self, name), column) for name, column in more.items()})

    @property
    def is_blank(self) -> Bools:
        return np.asarray(self.first == self.stop)

    @cached_property
    def sums(self) -> Sums:
        sums = np.zeros((len(self.end), len(Sums._fields)))
        _add_sums(self.times, self.values, self.first, self.stop, sums)
        return Sums(*sums.T)

    def rise(self, who: Ints, onsets: Floats) -> Rise:
        """For each of these histories, with the onset beside it."""
        who, sums = np.broadcast_to(who, onsets.shape).ravel(), np.zeros((onsets.size, len(Rise._fields)))
        _add_rises(self.times, self.values, self.first[who], self.stop[who], onsets.ravel(), sums)
        return Rise(*sums.T.reshape(len(Rise._fields), *onsets.shape))


@kernel
def _add_sums(times: Floats, values: Floats, first: Ints, stop: Ints, sums: Floats) -> None:
    for i in range(len(first)):
        for j in range(first[i], stop[i]):
            t, y = times[j], values[j]
            for column, term in enumerate((1.0, t, t * t, y, t * y, y * y)):
                sums[i, column] += term


@kernel
def _add_rises(times: Floats, values: Floats, first: Ints, stop: Ints, onsets: Floats, sums: Floats) -> None:
    for i in range(len(first)):
        for j in range(stop[i] - 1, first[i] - 1, -1):
            x = times[j] - onsets[i]
            if x <= 0:
                break
            for column, term in enumerate((x, times[j] * x, x * x, x * values[j])):
                sums[i, column] += term


def with_design(setup: NaturalHistorySetup, cohort: Cohort, ages: int = LANES) -> tuple[Histories, Floats]:
    """The people's histories, then blanks at so many `ages`; and each person's weight on each blank."""
    histories = Histories.of_people(setup, cohort)
    entry, end, is_case = setup.times(cohort)[0][cohort.first_visit[:-1]], histories.end, cohort.is_case
    everyone, unsampled = np.ones(len(end)), ~is_case * (cohort.design.control_weight - 1)
    terms: dict[int, list[tuple[Floats, Floats, Floats]]]  # times, with weights of the people's own and of others'
    if setup.given_outcomes:
        terms = {
            h.UNDIAGNOSED: [(end, -everyone * ~is_case, 0 * end)],
            h.DIAGNOSED: [(end, -everyone * is_case, 0 * end)],
        }
    else:
        late = -everyone * setup.delayed_entry
        terms = {h.UNDIAGNOSED: [(entry, late, late * unsampled), (end, 0 * end, unsampled)]}
    own_weights = [np.empty((len(end), 0))]
    for outcome, parts in terms.items():
        times, own, others = np.swapaxes(parts, 0, 1)
        if (used := (own != 0) | (others != 0)).any():
            nodes, shares = _interpolation(np.sqrt(times), used, ages)  # a polynomial in √t follows both t² and log t
            histories = histories.with_blanks(nodes**2, outcome, np.einsum("pi,pin->n", own + others, shares))
            own_weights.append(np.einsum("pi,pin->in", own, shares))
    return histories, np.hstack(own_weights)


def _interpolation(x: Floats, used: Bools, most: int) -> tuple[Floats, Floats]:
    """The Gauss nodes of the x that are `used`, and along a last axis each node's share in interpolating to each x."""
    points, counts = np.unique(x[used].round(6), return_counts=True)
    nodes = points if len(points) <= most else Measure(points[None], counts[None] * 1.0).rule(most)[0][0]
    shares = np.ones((*x.shape, len(nodes)))
    for n, node in enumerate(nodes):
        for other in np.delete(nodes, n):
            shares[..., n] *= (x - other) / (node - other)
    return nodes, shares
