"""A curve or a number with its uncertainty."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Numbers


class Band(NamedTuple):
    """The median, with the central 95% interval."""

    low: Numbers
    median: Numbers
    high: Numbers

    @classmethod
    def of(cls, draws: Floats) -> "Band":
        """Over the first axis."""
        return cls(*np.quantile(draws, [0.025, 0.5, 0.975], axis=0))

    @classmethod
    def of_chances(cls, draws: Floats) -> "Band":
        """With the mean in place of the median: that is the chance itself, once its uncertainty is allowed for."""
        return cls.of(draws)._replace(median=draws.mean(axis=0))

    def at(self, index: int) -> "Band":
        return Band(*(part[index] for part in self))

    def parts(self) -> list[tuple[str, Floats]]:
        """Each with the ending of its column's name."""
        return [("", self.median), ("_low", self.low), ("_high", self.high)]
