"""The priors, and the unbounded coordinates in which chains move.

A positive parameter moves as its log and a share as its logit. One that is held above another moves as the log of
the gap. If those two are the rates of a mixture, data pin only their mean, so they move as its log and as the logit of
the part of it that the gap gives; that change has a Jacobian of one. Models never see any of this:
they give a likelihood and its gradient in the parameters themselves.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.compiled import formula, kernel
from .priors import KEYS, LOWEST, Parameter

NORMAL, LOGNORMAL, GAMMA, INVERSE_GAMMA, INVERSE_GAMMA_ON_SQUARE, BETA, BETA_ON_LOGISTIC = range(len(KEYS))
REAL, ABOVE_FLOOR, UNIT, ABOVE_OTHER = range(4)
# The columns of a table of priors. BOUND is a real parameter's unit, a floor, or the position of the other parameter.
# SHARE is, for the higher rate of a mixture, the position of its share; and otherwise -1.
FAMILY, FIRST, SECOND, SUPPORT, BOUND, SHARE = range(6)


class Pair(NamedTuple):
    """Positions among the parameters. The later is held above the earlier."""

    low: int
    high: int
    share: int = -1  # of the higher, if they are the rates of a mixture


def prior_table(parameters: Sequence[Parameter], ordered: Sequence[Pair] = ()) -> Floats:
    """The priors as kernels see them."""
    table = np.full((len(parameters), 6), -1.0)
    for row, parameter in zip(table, parameters, strict=True):
        prior = parameter.prior
        row[:SUPPORT] = list(KEYS).index(prior.family), prior.first, prior.second
        if parameter.support == "real":
            row[SUPPORT:SHARE] = REAL, math.sqrt(prior.second) if prior.family == "normal" else 1
        else:
            row[SUPPORT:SHARE] = UNIT if parameter.support == "unit" else ABOVE_FLOOR, LOWEST[parameter.support]
    for low, high, share in ordered:
        table[high, SUPPORT:] = ABOVE_OTHER, low, share
    return table


def log_prior_density(parameter: Parameter, values: Floats) -> Floats:
    """The normalised log density of a proper prior, at values within its support."""
    family, first, second = prior_table([parameter])[0, :SUPPORT]
    return np.asarray(log_prior(family, first, second, values)[0] + parameter.log_normaliser())  # type: ignore[arg-type]


@formula
def log_prior(family: float, a: float, b: float, x: float) -> tuple[float, float]:
    """The log density at x, less a constant, and its derivative."""
    if family == NORMAL:
        return -0.5 * (x - a) ** 2 / b, (a - x) / b
    if family == BETA_ON_LOGISTIC:
        return a * x - (a + b) * np.logaddexp(0.0, x), a - (a + b) / (1 + np.exp(-x))
    log = np.log(x)
    if family == LOGNORMAL:
        return -0.5 * (log - a) ** 2 / b - log, ((a - log) / b - 1) / x
    if family == GAMMA:
        return (a - 1) * log - b * x, (a - 1) / x - b
    if family == INVERSE_GAMMA:
        return -(a + 1) * log - b / x, (b / x - a - 1) / x
    if family == INVERSE_GAMMA_ON_SQUARE:
        return -(2 * a + 1) * log - b / x**2, (2 * b / x**2 - 2 * a - 1) / x
    return (a - 1) * log + (b - 1) * np.log1p(-x), (a - 1) / x - (b - 1) / (1 - x)


def to_coordinates(priors: Floats, theta: Floats) -> Floats:
    """The inverse of `to_parameters`, along the last axis."""
    point = np.empty(theta.shape)
    for i, (support, bound) in enumerate(priors[:, SUPPORT:SHARE]):
        x = theta[..., i]
        if support == REAL:
            point[..., i] = x / bound
        elif support == UNIT:
            point[..., i] = np.log(x / (1 - x))
        else:
            point[..., i] = np.log(x - (bound if support == ABOVE_FLOOR else theta[..., int(bound)]))
    for high in np.flatnonzero(priors[:, SHARE] >= 0):
        low, share = priors[high, BOUND:].astype(int)
        own, added = point[..., low].copy(), point[..., high] + np.log(theta[..., share])
        point[..., low], point[..., high] = np.logaddexp(own, added), added - own
    return point


@kernel
def to_parameters(priors: Floats, point: Floats, theta: Floats) -> None:
    """Fill `theta` with the parameters at these coordinates."""
    for i in range(len(point)):
        support, bound = priors[i, SUPPORT], priors[i, BOUND]
        if support == REAL:
            theta[i] = point[i] * bound
        elif support == UNIT:
            theta[i] = 1 / (1 + math.exp(-point[i]))
        else:
            theta[i] = math.exp(point[i]) + (bound if support == ABOVE_FLOOR else theta[int(bound)])
    for high in range(len(point)):
        if priors[high, SHARE] >= 0:
            low, share = int(priors[high, BOUND]), theta[int(priors[high, SHARE])]
            theta[low] /= 1 + math.exp(point[high])
            theta[high] = theta[low] * (1 + math.exp(point[high]) / share)


@kernel
def add_priors(priors: Floats, point: Floats, theta: Floats, gradient: Floats) -> float:
    """The coordinates' log prior, less a constant. Makes `gradient` the posterior's, by coordinate."""
    total = 0.0
    for i in range(len(point) - 1, -1, -1):
        support, bound, x = priors[i, SUPPORT], priors[i, BOUND], theta[i]
        value, slope = log_prior(priors[i, FAMILY], priors[i, FIRST], priors[i, SECOND], x)
        slope += gradient[i]
        if support == REAL:
            gradient[i] = slope * bound
        elif support == UNIT:
            value += math.log(x * (1 - x))
            gradient[i] = slope * x * (1 - x) + 1 - 2 * x
        else:
            value += point[i]
            if support == ABOVE_OTHER:
                gradient[int(bound)] += slope
                bound = theta[int(bound)]
            gradient[i] = slope * (x - bound) + 1
        total += value
    for high in range(len(point)):  # so far, a mixture's rates were taken to move as any other pair's
        if priors[high, SHARE] >= 0:
            low, share = int(priors[high, BOUND]), int(priors[high, SHARE])
            part, by_low, by_gap = 1 / (1 + math.exp(-point[high])), gradient[low], gradient[high]
            total += 2 * math.log(theta[low]) - math.log(theta[share]) - point[low]
            gradient[low], gradient[high] = by_low + by_gap, (1 - part) * by_gap - part * by_low
            gradient[share] -= (1 - theta[share]) * by_gap
    return total
