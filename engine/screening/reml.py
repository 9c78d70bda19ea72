"""The random-intercept model y = x′β + u + e, fitted by restricted maximum likelihood."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..errors import InputError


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
    raw = np.column_stack([covariates, values])
    centre, spread = raw.mean(axis=0), raw.std(axis=0)
    if (spread[:-1] <= 1e-12 * np.abs(centre[:-1])).any():
        raise InputError("A covariate has the same value for every control. Leave it out.")
    columns = np.column_stack([np.ones(len(values)), (raw - centre) / spread])
    sums = np.column_stack([np.bincount(person, column) for column in columns.T])
    deviations = columns - (sums / np.maximum(visits, 1)[:, None])[person]
    within = deviations.T @ deviations
    if within[-1, -1] < 1e-12 * len(values):
        raise InputError(f"No control's {name} changes between visits, so its noise is unknown. Choose another marker.")
    sizes, people = np.unique(visits[visits > 0], return_counts=True)
    between = np.stack([sums[visits == n].T @ sums[visits == n] / n for n in sizes])
    if np.linalg.eigvalsh(within + between.sum(axis=0))[0] < 1e-9 * len(values):
        raise InputError(f"The covariates repeat each other, or repeat {name}. Leave one out.")

    def factors(ratios: Floats) -> Floats:
        shrunk = np.tensordot(1 / (1 + np.outer(ratios, sizes)), between, axes=1)
        return np.linalg.cholesky(within + shrunk).astype(float)

    freedom = len(values) - (columns.shape[1] - 1)
    grid = np.r_[0, np.geomspace(1e-6, 1e9, 61)]
    for _ in range(6):  # each round narrows the bracket sixteenfold
        logs = 2 * np.log(np.diagonal(factors(grid), axis1=1, axis2=2))
        deviance = freedom * logs[:, -1] + logs[:, :-1].sum(axis=1) + np.log1p(np.outer(grid, sizes)) @ people
        best = int(deviance.argmin())
        ratio = grid[best]
        grid = np.linspace(grid[max(best - 1, 0)], grid[min(best + 1, len(grid) - 1)], 33)
    factor = factors(np.array([ratio]))[0]
    standardised = np.linalg.solve(factor[:-1, :-1].T, factor[-1, :-1]) * spread[-1]
    slopes = standardised[1:] / spread[:-1]
    noise = (factor[-1, -1] * spread[-1]) ** 2 / freedom
    return Estimates(np.r_[centre[-1] + standardised[0] - slopes @ centre[:-1], slopes], ratio * noise, noise)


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
