"""Thin a fine quadrature rule to the few nodes that give the same integral, for every theta that matters.

Over a posterior, one person's integrand changes in only a few ways. So a dozen well-chosen nodes, with new weights,
can stand in for hundreds (empirical cubature: Hernández, Caicedo and Ferrer, 2017).
"""

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel, vector_kernel

_NEAR_ENOUGH = 3  # times the tolerance, where the candidates can do no better


def thin(masses: Floats, scales: Floats, tolerance: float) -> tuple[Ints, Floats]:
    """The nodes to keep, and a positive factor for each one's weight. If no few will do, that is all of them.

    Args:
        masses: (thetas, nodes), whose rows add up to the integrals.
        scales: For each theta, what an error in its integral is measured against.
        tolerance: For the root mean square of those relative errors.
    """
    promise = np.sqrt((1 / scales).astype(masses.dtype) @ masses).cumsum()
    shares = np.linspace(0, promise[-1], len(masses) * 3 // 4 + 2)[1:-1]
    tried = np.flatnonzero(np.bincount(promise.searchsorted(shares)))
    table, factors = np.empty((len(masses), len(tried) + 1)), np.zeros(len(tried))
    table[:, :-1], table[:, -1] = masses.take(tried, 1), masses @ np.ones(len(promise), masses.dtype)
    table /= scales[:, None]
    if _regress(table.T @ table, len(table) * tolerance**2, len(table) // 3, factors):
        return tried[factors > 0], factors[factors > 0]
    return np.arange(len(promise)), np.ones(len(promise))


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
