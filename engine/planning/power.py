"""From the verdicts of simulated studies to their power, and to the number of cases that a study needs."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..screening.bootstrap import Interval

TARGETS = (0.8, 0.9)
SIZES = (10, 25, 50, 100, 200, 400, 800)  # the cases that a search tries, in turn
_WIDTH = 2 * 1.96  # of a 95% interval, in standard errors


class Outcome(NamedTuple):
    """Of one study. Its numbers are NaN if it could not be analysed."""

    wins: bool = False
    loses: bool = False
    difference: float = math.nan  # in sensitivity
    interval_width: float = math.nan
    beyond_chance: float = math.nan
    beyond_chance_width: float = math.nan
    locked_low: float = math.nan  # the ends of the 95% interval of a locked cut-off's false-positive rate
    locked_high: float = math.nan


class Power(NamedTuple):
    """Of one design, over its studies. Differences and widths are means."""

    cases: int
    gap_months: float
    controls: int
    power: float
    power_error: float  # the standard error of the simulation
    loses: float
    difference: float
    interval_width: float
    beyond_chance: float
    beyond_chance_width: float
    locked_fpr: tuple[float, float]
    studies: int

    @classmethod
    def of(cls, cases: int, gap_months: float, controls: int, outcomes: Sequence[Outcome]) -> "Power":
        table = np.ma.masked_invalid(np.array(outcomes, dtype=float))
        mean = Outcome(*table.mean(axis=0).filled(math.nan).tolist())
        error = math.sqrt(mean.wins * (1 - mean.wins) / len(outcomes))
        return cls(cases, gap_months, controls, mean.wins, error, *mean[1:-2], mean[-2:], len(outcomes))

    @property
    def interval(self) -> Interval:
        """The 95% interval of the simulation."""
        return Interval.exact(round(self.power * self.studies), self.studies)

    @property
    def _errors(self) -> tuple[float, float]:
        """The least and the most that the lesser gain may be, in a study's standard errors."""
        gains = (self.difference, self.interval_width), (self.beyond_chance, self.beyond_chance_width)
        mean, doubt = min(_WIDTH * gain / width if width > 0 else 0 for gain, width in gains), 3 / self.studies**0.5
        return mean - doubt, mean + doubt

    @property
    def has_gain(self) -> bool:
        """Whether the rule is clearly ahead on average, however slightly."""
        return self._errors[0] > 0

    @property
    def is_hopeless(self) -> bool:
        """Whether even the largest study of a search would fall short, with the benefit of all doubt.

        A difference, in its standard errors, grows as the root of the study's size.
        """
        return bool(self._errors[1] * math.sqrt(SIZES[-1] / self.cases) < _WIDTH / 2 + special.ndtri(TARGETS[0]))


class Needed(NamedTuple):
    """The cases that give some power. Each number is None if it lies outside the sizes that were simulated."""

    gap_months: float
    power: float
    cases: int | None
    low: int | None  # with `high`, the simulation's 95% interval
    high: int | None
    is_reached: bool  # at some simulated size

    @classmethod
    def of(cls, rows: Sequence[Power], target: float) -> "Needed":
        """From the rows of one spacing."""
        rows = sorted(rows)
        estimate, least, most = np.array([one.interval for one in rows]).T
        cases, low, high = (_crossing(rows, powers, target) for powers in (estimate, most, least))
        return cls(rows[0].gap_months, target, cases, low, high, bool(estimate.max() >= target))


def _crossing(rows: Sequence[Power], powers: Floats, target: float) -> int | None:
    """Between two sizes, the normal quantile of the power is close to a straight line in the root of the cases."""
    after = int(np.argmax(powers >= target))
    if not after:
        return None
    nearly = 1 - 0.5 / rows[after].studies
    quantiles = special.ndtri(np.clip(powers[after - 1 : after + 1], 1 - nearly, nearly))
    roots = np.sqrt([rows[after - 1].cases, rows[after].cases])
    return math.ceil(round(float(np.interp(special.ndtri(target), quantiles, roots)) ** 2, 6))
