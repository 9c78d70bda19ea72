"""Thin fine quadrature rules to the few nodes that give the same likelihood, for every theta that matters.

Over a posterior, one person's integrand changes in only a few ways. So a few well-chosen nodes, with new weights, can
stand in for hundreds (empirical cubature: Hernández, Caicedo and Ferrer, 2017). Each person also makes up for the error
that those before have left, so errors do not add up, however many people there are.
"""

from dataclasses import dataclass
from typing import Self

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel, vector_kernel

_NEAR_ENOUGH = 3  # times the tolerance, where the candidates can do no better


@dataclass
class Thinner:
    """For the integrals of one likelihood, at the same thetas."""

    tolerance: float  # for the root mean square error, over the thetas, of each log likelihood and of their sum
    debt: Floats  # the sum's error so far, less its mean

    @classmethod
    def at(cls, thetas: Floats, level: int, tolerance: float) -> Self:
        """The tolerance is level 1's. It must be well under the sampler's, as a rule errs more between its thetas."""
        return cls(tolerance / 2 ** (level - 1), np.zeros(len(thetas)))

    def __call__(self, chances: Floats, lacking: Floats | float = 0.0) -> tuple[Ints, Floats]:
        """The nodes to keep, and a positive factor for each one's weight. If no few will do, that is all of them.

        Args:
            chances: (thetas, nodes): each node's share of one person's likelihood.
            lacking: What the log of that likelihood is known to lack.
        """
        count, nodes = chances.shape
        share = chances @ np.ones(nodes, chances.dtype)
        promise = np.sqrt(np.ones(count, chances.dtype) @ chances).cumsum()
        most = count * 3 // 4  # candidates
        kept = np.flatnonzero(np.bincount(promise.searchsorted(np.arange(1, most + 1) * (promise[-1] / (most + 1)))))
        table, factors = np.empty((count, len(kept) + 1)), np.empty(len(kept))
        table[:, :-1] = chances.take(kept, 1)
        affordable = min(1, self.tolerance / (np.sqrt(self.debt @ self.debt / count) + 1e-9))
        for more in (np.expm1(lacking - affordable * self.debt), 0):
            table[:, -1], factors[:] = share + more, 0
            if _regress(table.T @ table, count * self.tolerance**2, count // 3, factors):
                self.debt += np.log(np.maximum(1 + table[:, :-1] @ factors - share, 0.1)) - lacking
                self.debt -= self.debt.sum() / count
                return kept[factors > 0], factors[factors > 0]
        return np.arange(nodes), np.ones(nodes)


@kernel
def _regress(gram: Floats, allowed: float, most: int, factors: Floats) -> bool:
    """Stepwise regression of the last column on the others, with Lawson and Hanson's rule to keep factors positive."""
    last, count = len(factors), 0
    for _ in range(3 * most):
        if count and gram[last, last] <= allowed:
            return True
        best, gain = -1, 0.0
        for j in range(last):
            if factors[j] == 0 and gram[last, j] > 0 and gram[j, j] > 1e-15 and gram[last, j] ** 2 > gain * gram[j, j]:
                best, gain = j, gram[last, j] ** 2 / gram[j, j]
        if best < 0 or count == most:
            break
        _sweep(gram, best, 1.0)
        factors[best], count = 1e-300, count + 1
        while True:  # move towards the least-squares factors, dropping each that reaches zero on the way
            share, dropped = 1.0, -1
            for j in range(last):
                if factors[j] > 0 >= gram[last, j] and factors[j] / (factors[j] - gram[last, j]) <= share:
                    share, dropped = factors[j] / (factors[j] - gram[last, j]), j
            for j in range(last):
                if factors[j] > 0:
                    factors[j] = max(factors[j] + share * (gram[last, j] - factors[j]), 1e-300)
            if dropped < 0:
                break
            _sweep(gram, dropped, -1.0)
            factors[dropped], count = 0.0, count - 1
    return bool(count and gram[last, last] <= _NEAR_ENOUGH**2 * allowed)


@vector_kernel
def _sweep(gram: Floats, k: int, sign: float) -> None:
    """The sweep operator: take column k into the regression, or with a negative sign out of it."""
    pivot = gram[k]
    inverse = 1 / pivot[k]
    for i in range(len(gram)):
        if i != k:
            row, factor = gram[i], pivot[i] * inverse
            for j in range(len(row)):
                row[j] -= factor * pivot[j]
            row[k] = sign * factor
    for j in range(len(pivot)):
        pivot[j] *= sign * inverse
    pivot[k] = -inverse
