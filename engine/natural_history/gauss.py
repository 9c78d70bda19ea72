"""Gauss rules: for an interval, for the normal distribution, and for any distribution that is given on a grid."""

from functools import cache
from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats

RECENT_YEARS = 2.0  # the time since onset is integrated on the scale of log(1 + it / this)
_MOST_HERMITE = 5


def durations(x: Floats, end: Floats) -> tuple[Floats, Floats]:
    """The years from onset to the `end`, which are none at x = 0 and all of time at x = 1; and their slope in x."""
    span = np.log1p(end / RECENT_YEARS)
    years = RECENT_YEARS * np.expm1(x * span)
    return years, span * (years + RECENT_YEARS)


@cache
def unit_rule(count: int) -> tuple[Floats, Floats]:
    """Nodes and weights from 0 to 1."""
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return (nodes + 1) / 2, weights / 2


@cache
def normal_rule(count: int) -> tuple[Floats, Floats]:
    """Hermite's, for a few nodes. Larger rules are Gauss's in Φ(z/1.5), which spends fewer nodes on the tails."""
    nodes, weights = np.polynomial.hermite_e.hermegauss(count)
    if count > _MOST_HERMITE:
        z = np.linspace(-8, 8, 400)
        (shares,), (weights,) = Measure(special.ndtr(z / 1.5), np.exp(-z * z / 2)[None]).rule(count)
        nodes = 1.5 * special.ndtri(shares)
    return nodes, weights / weights.sum()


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
