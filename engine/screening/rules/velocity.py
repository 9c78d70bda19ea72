"""How fast a marker is changing, in the lab's units a year, as in PSA velocity."""

import math
from typing import Self

import numpy as np
from pydantic import Field

from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.running import HERE, Runner
from ...baseline.peb import histories
from ...cohort.data import Cohort
from ...cohort.scale import Scale
from .base import Rule, RuleSettings

USUAL_HISTORY = 2  # so three results in all
_DIGITS = 9  # more than any lab reports, and fewer than rounding errors reach


class VelocityRule(Rule):
    """The least-squares slope through a result and the latest few before it."""

    title = "Velocity"
    phrase = "velocity"
    method = (
        "Velocity is the least-squares slope, in the lab’s units a year, through a result and by default up to two "
        "before it; a first result has none."
    )
    one_marker = True
    needs_history = True
    uses = ("max_history",)

    kind: str = "velocity"
    scale: Scale
    earlier: int = Field(ge=1)
    decimals: int  # of a score, so that slopes which are equal on paper stay tied

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        if settings.max_history == 0:
            raise InputError("Velocity needs at least one earlier result.", "max_history")
        (scale,) = settings.scales(cohort)
        values = scale.lab_values(cohort)
        known = cohort.is_control_visit & ~np.isnan(values)
        if np.bincount(cohort.person[known]).max(initial=0) < 2:
            raise InputError(f"No control has more than one visit with {scale.marker.name}, so none has a velocity.")
        rising = np.sort(np.abs(values[known]))  # quicker than `median`
        size = math.ceil(math.log10((rising[len(rising) // 2] + rising[(len(rising) - 1) // 2]) / 2 or 1))
        return cls(scale=scale, earlier=settings.max_history or USUAL_HISTORY, decimals=_DIGITS - size)

    def _line(self, cohort: Cohort) -> tuple[Floats, Floats, Floats]:
        """Each visit's value; and the a and b for which its slope is a + b × value, NaN with no history."""
        values = self.scale.sign * self.scale.lab_values(cohort)
        present, count = ~np.isnan(values), histories(values, cohort.person, self.earlier).size
        places, seen = np.r_[np.flatnonzero(present), 0], np.cumsum(present) - present
        years, squares, total, products = np.zeros((4, len(values)))
        for back in range(1, int(count.max(initial=0)) + 1):
            other, counts = places[np.maximum(seen - back, 0)], back <= count
            gap, value = np.where(counts, cohort.time[other] - cohort.time, 0), np.where(counts, values[other], 0)
            years += gap
            squares += gap**2
            total += value
            products += gap * value
        middle = years / (count + 1)
        spread = np.where(count > 0, squares - middle * years, np.nan)
        return values, (products - middle * total) / spread, -middle / spread

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        values, start, per_unit = self._line(cohort)
        return np.round(start + per_unit * values, self.decimals)

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        _, start, per_unit = self._line(cohort)
        return {self.scale.marker.name: self.scale.sign * (cutoff - start) / per_unit}
