"""Intervals for what is simulated in batches, and how many of its digits are more than noise."""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Numbers
from ..base.words import UNKNOWN, percent

BATCHES = 100  # of lives; from a fit, each batch has its own posterior draw


def interval_name(from_posterior: bool) -> str:
    return "95% credible interval" if from_posterior else "95% range of simulation error"


class Estimate(NamedTuple):
    """Numbers, or arrays of one shape. NaN where nothing is known."""

    value: Numbers
    low: Numbers
    high: Numbers
    error: Numbers  # the standard error of the value, from one seed to another

    @classmethod
    def over_batches(cls, values: Floats) -> "Estimate":
        """The mean over the last axis, with its simulation error."""
        value, error = values.mean(axis=-1), values.std(axis=-1, ddof=1) / np.sqrt(values.shape[-1])
        return cls(value, value - 1.96 * error, value + 1.96 * error, error)

    @classmethod
    def over_halves(cls, halves: Floats) -> "Estimate":
        """The same, where the last axis has two halves of each batch in turn, and batches may have their own draws."""
        value, gaps = halves.mean(axis=-1), halves[..., ::2] - halves[..., 1::2]
        error = np.sqrt((gaps**2).sum(axis=-1)) / halves.shape[-1]
        return cls(value, value - 1.96 * error, value + 1.96 * error, error)

    @classmethod
    def over_draws(cls, halves: Floats) -> "Estimate":
        """The mean, with a credible interval, from two halves of each posterior draw's lives in turn.

        The draws' values spread by the posterior and by the simulation. The halves share only the first, so their
        covariance is the posterior's variance, and the spread is shrunk to that. Where there are too few lives to
        measure it, its standard error stands in, so that noise widens the interval and never closes it.
        """
        value, low, high, error = cls.over_halves(halves)
        first, second = halves[::2] - value, halves[1::2] - value
        shared, spread = first * second, (first + second) / 2
        variance = max(shared.mean(), shared.std() / np.sqrt(len(shared))) + error**2
        ends = value + np.quantile(spread, [0.025, 0.975]) * np.sqrt(variance / (spread.var() or 1))
        return cls(value, np.minimum(ends[0], low), np.maximum(ends[1], high), error)

    def at(self, *index: int) -> "Estimate":
        return Estimate(*(part[index] for part in self))

    def within(self, least: float, most: float = math.inf) -> "Estimate":
        return self._replace(low=np.maximum(self.low, least), high=np.minimum(self.high, most))

    def columns(self, name: str) -> dict[str, float]:
        return {name: float(self.value), f"{name}_low": float(self.low), f"{name}_high": float(self.high)}

    def _decimals(self, scale: float, most: int) -> int:
        """Down to the last digit whose unit is at least the error: at least one digit, and at most four."""
        value, error = scale * abs(float(self.value)), scale * float(self.error)
        first, last = -math.floor(math.log10(max(value, error, 1e-12))), -math.ceil(math.log10(max(error, 1e-12)))
        return min(most, first + 3, max(first, last))

    def in_words(self, share: bool = False, signed: bool = False, decimals: int = 1) -> tuple[str, str]:
        """The value and its interval, which is rounded outward, and is empty if it has no width."""
        if np.isnan(self.value):
            return UNKNOWN, ""
        scale = 100 if share else 1
        decimals = self._decimals(scale, decimals)
        unit = 10.0**-decimals / scale

        def words(value: float) -> str:
            if share and not signed:
                return percent(value if decimals >= 0 else round(value / unit) * unit, max(decimals, 0))
            if not (rounded := round(scale * value, decimals)):
                return f"<{unit:g}" if value > 0 and not signed else "0"
            return f"{rounded:{'+' if signed else ''},.{max(decimals, 0)}f}".replace("-", "−")

        if self.high - self.low < 1e-9:
            return words(float(self.value)), ""
        low, high = math.floor(self.low / unit + 1e-9) * unit, math.ceil(self.high / unit - 1e-9) * unit
        return words(float(self.value)), f"{words(low)} to {words(high)}"


def by_batch(part: Floats, whole: Floats) -> Floats:
    """One value for each batch on the last axis, whose mean is Σ part / Σ whole and whose spread gives its error.

    Unlike the batches' own ratios, these exist where a batch has no cancer, and can be subtracted for a paired
    difference.
    """
    with np.errstate(invalid="ignore", divide="ignore"):
        ratio = part.sum(axis=-1, keepdims=True) / whole.sum(axis=-1, keepdims=True)
        return np.asarray(ratio + (part - ratio * whole) / whole.mean(axis=-1, keepdims=True))


def by_draw(part: Floats, whole: Floats) -> Floats:
    """The same within each draw's two halves, so that their mean is that draw's own ratio, if it has one."""
    own = by_batch(*(one.reshape(*one.shape[:-1], -1, 2) for one in (part, whole))).reshape(part.shape)
    return np.where(np.isnan(own), by_batch(part, whole), own)
