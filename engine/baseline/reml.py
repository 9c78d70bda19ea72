"""The random-intercept model y = x′β + u + e, fitted by restricted maximum likelihood."""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from ..base.errors import InputError

_RATIOS = np.r_[0, np.geomspace(1e-6, 1e9, 61)]
_STEPS = 64  # of each finer grid


class Estimates(NamedTuple):
    coefficients: Floats  # the intercept, then one per covariate
    between: float
    within: float


def fit_reml(values: Floats, covariates: Floats, person: Ints, name: str) -> Estimates:
    """Fit controls' complete visits, sorted by person. `covariates` is (visits, p), and `name` is for messages.

    With ρ = between/within, generalised least squares needs only W + Σₙ Sₙ / (n(1 + nρ)), where W holds the
    within-person cross-products of (1, x, y), and Sₙ those of the sums of the people with n visits.
    """
    visits = np.bincount(person)
    _check(values, visits, name)
    rows, people = np.empty((covariates.shape[1] + 2, len(values))), np.bincount(visits)
    rows[0], rows[1:-1], rows[-1] = 1, covariates.T, values
    centre = rows[1:].sum(axis=1) / len(values)
    rows[1:] -= centre[:, None]
    factor, shape = np.zeros((len(rows), len(rows))), (len(people), len(rows), len(rows))
    within, between, freedom = np.zeros(shape[1:]), np.zeros(shape), len(values) - (len(rows) - 1)
    _add_cross_products(rows, visits, np.empty(len(rows)), within, between)
    squares = within.diagonal() + between.diagonal(0, 1, 2).sum(axis=0)
    if covariates.size and (squares[1:-1] <= len(values) * (1e-12 * centre[:-1]) ** 2).any():
        raise InputError("A covariate has the same value for every control. Leave it out.")
    if within[-1, -1] < 1e-12 * squares[-1]:
        raise InputError(f"No control's {name} changes between visits, so its noise is unknown. Choose another marker.")
    _deviance(0.0, within, between, people, freedom, factor)
    if not (factor.diagonal() ** 2 >= 1e-9 * squares).all():
        raise InputError(f"The covariates repeat each other, {name} or a baseline’s drift. Leave one out.")
    ratio = _best_ratio(within, between, people, freedom, factor, *np.empty((2, _STEPS + 1)))
    _solve(factor, coefficients := np.empty(len(rows) - 1))
    coefficients[0] += centre[-1] - coefficients[1:] @ centre[:-1]
    noise = factor[-1, -1] ** 2 / freedom
    return Estimates(coefficients, ratio * noise, noise)


@kernel
def _add_cross_products(rows: Floats, visits: Ints, means: Floats, within: Floats, between: Floats) -> None:
    """The lower triangles of W, and of Sₙ/n for each number of visits n."""
    stop = 0
    for count in visits:
        start, stop = stop, stop + count
        for i in range(len(rows) if count else 0):
            means[i] = rows[i, start:stop].sum() / count
            for j in range(i + 1):
                total = 0.0
                for visit in range(start, stop if j else start):  # the intercept's row does not vary
                    total += (rows[i, visit] - means[i]) * (rows[j, visit] - means[j])
                within[i, j] += total
                between[count, i, j] += count * means[i] * means[j]


@kernel
def _deviance(ratio: float, within: Floats, between: Floats, people: Ints, freedom: int, factor: Floats) -> float:
    """`people` is how many have each number of visits. It leaves in `factor` the cross-products' Cholesky factor."""
    last, deviance = len(within) - 1, 0.0
    for n in range(len(people)):
        if people[n]:
            deviance += people[n] * math.log1p(ratio * n)
    for i in range(last + 1):
        for j in range(i + 1):
            total = within[i, j]
            for n in range(len(people)):
                if people[n]:
                    total += between[n, i, j] / (1 + ratio * n)
            for k in range(j):
                total -= factor[i, k] * factor[j, k]
            factor[i, j] = math.sqrt(total) if i == j else total / factor[j, j]
        deviance += 2 * math.log(factor[i, i]) * (freedom if i == last else 1)
    return deviance


@kernel
def _best_ratio(
    within: Floats, between: Floats, people: Ints, freedom: int, factor: Floats, grid: Floats, heights: Floats
) -> float:
    """The lowest point of a wide grid, of two finer ones, and then of the parabola through the lowest three."""
    low, high, best = 0.0, 0.0, 0
    for is_finer in (False, True, True):
        size, best = _STEPS + 1 if is_finer else len(_RATIOS), 0
        for i in range(size):
            grid[i] = low + (high - low) * i / _STEPS if is_finer else _RATIOS[i]
            heights[i] = _deviance(grid[i], within, between, people, freedom, factor)
            best = i if heights[i] < heights[best] else best
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, size - 1)]
    ratio = grid[best]
    if 0 < best < _STEPS:
        left, right = heights[best - 1] - heights[best], heights[best + 1] - heights[best]
        ratio += (grid[1] - grid[0]) * (left - right) / (2 * (left + right))
    _deviance(ratio, within, between, people, freedom, factor)
    return float(ratio)


@kernel
def _solve(factor: Floats, coefficients: Floats) -> None:
    """The regression of the last row on the others, from their Cholesky factor."""
    for i in range(len(coefficients) - 1, -1, -1):
        total = factor[-1, i]
        for j in range(i + 1, len(coefficients)):
            total -= factor[j, i] * coefficients[j]
        coefficients[i] = total / factor[i, i]


def _check(values: Floats, visits: Ints, name: str) -> None:
    if np.count_nonzero(visits) < 2:
        raise InputError(f"Fewer than two controls have a value of {name}. Its normal range is learned from controls.")
    if visits.max() < 2:
        raise InputError(
            f"No control has more than one visit with {name}, so change within a person cannot be told from "
            "differences between people. Add repeated visits."
        )
    if values.min() == values.max():
        raise InputError(f"{name} is constant: it has the same value at every control visit. Choose another marker.")
