"""The random-intercept model y = x′β + u + e, fitted by restricted maximum likelihood."""

import math
from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from ..base.errors import InputError

_RATIOS = np.r_[0, np.geomspace(1e-6, 1e9, 61)]
_STEPS = np.linspace(0, 1, 65)


class Estimates(NamedTuple):
    coefficients: Floats  # the intercept, then one per covariate
    between: float
    within: float


def fit_reml(values: Floats, covariates: Floats, person: Ints, name: str) -> Estimates:
    """Fit controls' complete visits. `covariates` is (visits, p), with p = 0 for none; `name` is for messages.

    With ρ = between/within, generalised least squares needs only W + Σₙ Sₙ / (n(1 + nρ)), where W holds the
    within-person cross-products of (1, x, y), and Sₙ those of the sums of the people with n visits.
    """
    visits = np.bincount(person)
    _check(values, visits, name)
    raw = np.vstack([covariates.T, values])
    centre, spread = raw.mean(axis=1), raw.std(axis=1)
    if (spread[:-1] <= 1e-12 * np.abs(centre[:-1])).any():
        raise InputError("A covariate has the same value for every control. Leave it out.")
    rows = np.vstack([np.ones(len(values)), (raw - centre[:, None]) / spread[:, None]])
    within, sizes, people, between = _cross_products(rows, person, visits)
    if within[-1, -1] < 1e-12 * len(values):
        raise InputError(f"No control's {name} changes between visits, so its noise is unknown. Choose another marker.")
    if np.linalg.eigvalsh(within + between.sum(axis=0))[0] < 1e-9 * len(values):
        raise InputError(f"The covariates repeat each other, {name} or a baseline’s drift. Leave one out.")
    freedom = len(values) - (len(rows) - 1)
    factor = np.zeros_like(within)

    def deviances(ratios: Floats) -> Floats:
        _deviances(ratios, within, between, sizes, people, freedom, factor, heights := np.empty(len(ratios)))
        return heights

    ratio = _best_ratio(deviances)
    deviances(np.array([ratio]))
    standardised = np.linalg.solve(factor[:-1, :-1].T, factor[-1, :-1]) * spread[-1]
    slopes = standardised[1:] / spread[:-1]
    noise = (factor[-1, -1] * spread[-1]) ** 2 / freedom
    return Estimates(np.append(centre[-1] + standardised[0] - slopes @ centre[:-1], slopes), ratio * noise, noise)


def _cross_products(rows: Floats, person: Ints, visits: Ints) -> tuple[Floats, Ints, Ints, Floats]:
    """W; and for each number of visits n that occurs, n itself, how many people have it, and Sₙ/n."""
    means = np.array([np.bincount(person, row) for row in rows]) / np.maximum(visits, 1)
    deviations = rows - means.take(person, axis=1)
    people = np.bincount(visits)
    sizes = np.flatnonzero(people[1:]) + 1
    between = np.array([[np.bincount(visits, visits * one * other)[sizes] for one in means] for other in means])
    return deviations @ deviations.T, sizes, people[sizes], between.T.copy()


@kernel
def _deviances(
    ratios: Floats,
    within: Floats,
    between: Floats,
    sizes: Ints,
    people: Ints,
    freedom: int,
    factor: Floats,
    out: Floats,
) -> None:
    """It leaves in `factor` the Cholesky factor of the cross-products at the last ratio."""
    last = len(within) - 1
    for r in range(len(ratios)):
        out[r] = 0
        for n in range(len(sizes)):
            out[r] += people[n] * math.log1p(ratios[r] * sizes[n])
        for i in range(last + 1):
            for j in range(i + 1):
                total = within[i, j]
                for n in range(len(sizes)):
                    total += between[n, i, j] / (1 + ratios[r] * sizes[n])
                for k in range(j):
                    total -= factor[i, k] * factor[j, k]
                factor[i, j] = math.sqrt(total) if i == j else total / factor[j, j]
            out[r] += 2 * math.log(factor[i, i]) * (freedom if i == last else 1)


def _best_ratio(deviances: Callable[[Floats], Floats]) -> float:
    """The lowest point of a wide grid, of two finer ones, and then of the parabola through the lowest three."""
    grid, heights = _RATIOS, deviances(_RATIOS)
    for _ in range(2):
        best = int(heights.argmin())
        low, high = grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)]
        grid = low + (high - low) * _STEPS
        heights = deviances(grid)
    best = int(heights.argmin())
    if best in (0, len(grid) - 1):
        return float(grid[best])
    left, right = heights[[best - 1, best + 1]] - heights[best]
    return float(grid[best] + (grid[1] - grid[0]) * (left - right) / (2 * (left + right)))


def _check(values: Floats, visits: Ints, name: str) -> None:
    if np.count_nonzero(visits) < 2:
        raise InputError(f"Fewer than two controls have a value of {name}. Its normal range is learned from controls.")
    if visits.max() < 2:
        raise InputError(
            f"No control has more than one visit with {name}, so change within a person cannot be told from "
            "differences between people. Add repeated visits."
        )
    if np.ptp(values) == 0:
        raise InputError(f"{name} is constant: it has the same value at every control visit. Choose another marker.")
