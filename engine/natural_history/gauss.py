"""Gauss rules: for an interval, for the normal distribution, and for any distribution that is given on a grid."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats

_RECENT_YEARS = 0.7
_MOST_HERMITE = 5


def onset_times(x: Floats, end: Floats) -> tuple[Floats, Floats]:
    """The time of onset, from `end` at x = 0 back to zero at x = 1; and the years in each unit of x.

    Recent years are stretched by a log, since a rise changes fast. So are the first, by a cube: M1's density of onset
    may be infinite at zero.
    """
    whole = np.maximum(end, 1e-9)
    span = np.log1p(whole / _RECENT_YEARS)
    back = _RECENT_YEARS * np.expm1(x * span)
    left = np.maximum(1 - back / whole, 0)
    return end * left * left * left, 3 * left * left * span * (back + _RECENT_YEARS) * end / whole


@cache
def unit_rule(count: int) -> tuple[Floats, Floats]:
    """Nodes and weights from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


@cache
def normal_rule(count: int) -> tuple[Floats, Floats]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    return nodes, weights / weights.sum()


def growth_rule(count: int) -> tuple[Floats, Floats]:
    """Beyond a few nodes, Gauss's in Φ(z/1.5). Outcomes change sharply with growth, but not in its tails."""
    if count <= _MOST_HERMITE:
        return normal_rule(count)
    z = np.linspace(-8, 8, 400)
    (shares,), (weights,) = Measure(special.ndtr(z / 1.5), np.exp(-z * z / 2)[None]).rule(count)
    return 1.5 * special.ndtri(shares), weights / weights.sum()


class Measure(NamedTuple):
    """A distribution in each row."""

    points: Floats
    masses: Floats

    def rule(self, count: int) -> tuple[Floats, Floats]:
        """Nodes and weights that sum polynomials of degree below 2·count as it does (Golub and Welsch)."""
        whole, jacobi = self.masses.sum(axis=1, keepdims=True), np.zeros((len(self.masses), count + 1, count))
        before, now = 0.0, np.sqrt(self.masses / whole)
        for j in range(count):
            following = self.points * now - before
            jacobi[:, j, j] = np.vecdot(following, now)
            following -= jacobi[:, j, j, None] * now
            jacobi[:, j + 1, j] = np.sqrt(np.vecdot(following, following))
            before, now = jacobi[:, j + 1, j, None] * now, following / jacobi[:, j + 1, j, None]
        nodes, vectors = np.linalg.eigh(jacobi[:, :count])
        return nodes, whole * vectors[:, 0] ** 2
