"""A quadrature node: one log slope and lead time, for one marker of one case.

A node's mass is its weight, times the density of that slope and lead, times the likelihood ratio of that rise against
none. The log of it is linear in a few numbers that the data fix, so that no visit is looked at while sampling.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, cast

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Floats, Ints
from ..base.compiled import formula, kernel, vector_kernel
from ..mcmc.normal import normal_cdf
from .model import BASELINE, BETWEEN, LEAD_MEAN, LEAD_VARIANCE, SLOPE_MEAN, SLOPE_VARIANCE, WITHIN

# The rows of a table of nodes. A rise lifts the mean of the case's n values by SHIFT. It lowers half their sum of
# squares about that mean by INNER_GAIN, and half the square of the mean by MEAN_GAIN. PER_VALUE is 1/n.
LOG_WEIGHT, LOG_SLOPE, LOG_SLOPE_SQUARED, LEAD, LEAD_SQUARED, INNER_GAIN, MEAN_GAIN, SHIFT, PER_VALUE, ROWS = range(10)
Singles = NDArray[np.float32]
Owners = NDArray[np.uint32]
_ONE = np.uint64(1)
_LN2 = math.log(2)
_f = cast(Callable[[float], float], np.float32)  # a literal would turn the arithmetic into double precision
_SERIES = np.polynomial.Chebyshev.interpolate(np.exp2, 5, (-0.5, 0.5)).convert(kind=np.polynomial.Polynomial)
_EXP2 = tuple(map(_f, _SERIES.coef[::-1]))


class Terms(NamedTuple):
    """One marker's parameters, as the nodes take them."""

    baseline: float
    between: float
    within: float
    by_slope: float
    by_slope_squared: float
    by_lead: float
    by_lead_squared: float


@kernel
def terms_of(theta: Floats) -> Terms:
    slope, lead = 1 / theta[SLOPE_VARIANCE], 1 / theta[LEAD_VARIANCE]
    by_slope, by_lead = slope * theta[SLOPE_MEAN], lead * theta[LEAD_MEAN]
    return Terms(theta[BASELINE], theta[BETWEEN], theta[WITHIN], by_slope, -slope / 2, by_lead, -lead / 2)


@kernel
def in_singles(t: Terms) -> Terms:
    return Terms(_f(t[0]), _f(t[1]), _f(t[2]), _f(t[3]), _f(t[4]), _f(t[5]), _f(t[6]))


@kernel
def log_normaliser(theta: Floats, max_lead: float) -> tuple[float, float, float]:
    """What the nodes lack of the log density of a slope and a lead; and the mean and mean square of the lead."""
    mean, variance = theta[LEAD_MEAN], theta[LEAD_VARIANCE]
    sd, side = math.sqrt(variance), 1 if mean > max_lead / 2 else -1  # the nearer tail keeps its digits
    low, high = -mean / sd, (max_lead - mean) / sd
    inside = side * (normal_cdf(side * high) - normal_cdf(side * low))
    at_low, at_high = math.exp(-low * low / 2), math.exp(-high * high / 2)
    scale = sd / (math.sqrt(2 * math.pi) * inside)
    lead = mean + scale * (at_low - at_high)
    squares = theta[SLOPE_MEAN] ** 2 / theta[SLOPE_VARIANCE] + low * low
    total = -squares / 2 - math.log(2 * math.pi * math.sqrt(theta[SLOPE_VARIANCE]) * sd * inside)
    return total, lead, variance + mean * lead - scale * max_lead * at_high


@formula
def log_mass(nodes: Floats, j: int, t: Terms) -> float:
    prior = t.by_slope * nodes[LOG_SLOPE, j] + t.by_slope_squared * nodes[LOG_SLOPE_SQUARED, j]
    prior += t.by_lead * nodes[LEAD, j] + t.by_lead_squared * nodes[LEAD_SQUARED, j]
    of_mean = (nodes[MEAN_GAIN, j] - t.baseline * nodes[SHIFT, j]) / (t.between + t.within * nodes[PER_VALUE, j])
    total: float = nodes[LOG_WEIGHT, j] + prior + of_mean + nodes[INNER_GAIN, j] / t.within
    return total


@vector_kernel
def exp(x: float) -> float:
    """To six digits, from 2⁻⁸⁰ to 2⁸⁰. The library's own is a call, which would keep a loop from being vectorised."""
    power = _f(x) * _f(1 / _LN2)
    power = power if power > _f(-80) else _f(-80)
    power = power if power < _f(80) else _f(80)
    whole: float = np.rint(power)
    r, (a, b, c, d, e, f) = power - whole, _EXP2
    two_to_whole = np.int32((np.int32(whole) + 127) << 23).view(np.float32)
    return (((((a * r + b) * r + c) * r + d) * r + e) * r + f) * _f(two_to_whole)  # type: ignore[arg-type]


@vector_kernel
def fill_masses(nodes: Singles, terms: Terms, masses: Singles) -> None:
    t = in_singles(terms)
    for j in range(len(masses)):
        masses[j] = exp(log_mass(nodes, j, t))


@vector_kernel
def add_slopes(nodes: Floats, weights: Floats, t: Terms, sums: Floats) -> None:
    """Add the weighted sums of the log masses' derivatives, by each of the terms."""
    baseline = between = within = inner = slope = slope_squared = lead = lead_squared = t.within - t.within
    for j in range(len(weights)):
        weight, variance = weights[j], t.between + t.within * nodes[PER_VALUE, j]
        share = weight / variance
        by_variance = share * (nodes[MEAN_GAIN, j] - t.baseline * nodes[SHIFT, j]) / variance
        baseline += share * nodes[SHIFT, j]
        between += by_variance
        within += by_variance * nodes[PER_VALUE, j]
        inner += weight * nodes[INNER_GAIN, j]
        slope += weight * nodes[LOG_SLOPE, j]
        slope_squared += weight * nodes[LOG_SLOPE_SQUARED, j]
        lead += weight * nodes[LEAD, j]
        lead_squared += weight * nodes[LEAD_SQUARED, j]
    for i, value in enumerate(
        (-baseline, -between, -within - inner / (t.within * t.within), slope, slope_squared, lead, lead_squared)
    ):
        sums[i] += value


@formula
def is_near(total: float) -> bool:
    """Whether masses with this sum lie near enough to their anchor for singles."""
    return 1e-10 < total < 1e10


@vector_kernel
def rescale(nodes: Singles, terms: Terms, masses: Singles, start: int, stop: int) -> tuple[float, float]:
    """Work out one case's masses again, in units of the greatest. Returns their sum, and the log of that unit."""
    total, unit = _f(0), -np.inf
    for j in range(start, stop):
        unit = max(unit, log_mass(nodes, j, terms))
    for j in range(start, stop):
        masses[j] = exp(log_mass(nodes, j, terms) - unit)
        total += masses[j]
    return total, unit


@kernel
def add_up(masses: Singles, first: Ints, totals: Floats) -> None:
    """Each case's masses. They are so few that two plain sums beat a vector loop's preparations."""
    for c in range(len(totals)):
        j, stop, even, odd = np.uint64(first[c]), np.uint64(first[c + 1]), _f(0), _f(0)
        while j + _ONE < stop:  # unsigned, so that no index is tested for wrapping
            j, even, odd = j + _ONE + _ONE, even + masses[j], odd + masses[j + _ONE]
        totals[c] = even + odd + (masses[j] if j < stop else _f(0))


@kernel
def share_out(masses: Singles, owners: Owners, shares: Singles) -> None:
    for j in range(len(masses)):
        masses[j] *= shares[owners[j]]


@vector_kernel
def fill_table(nodes: Singles, anchor: Floats, thetas: Floats, max_lead: float, masses: Singles, logs: Floats) -> None:
    """For each theta: the masses of one case's nodes as shares of their sum, and the log of that sum."""
    for s in range(len(thetas)):
        terms, own = terms_of(thetas[s]), masses[s]
        fill_masses(nodes, terms, own)
        total, unit = _f(0), 0.0
        for j in range(len(own)):
            total += own[j]
        if not is_near(total):
            total, unit = rescale(nodes, terms, own, 0, len(own))
        logs[s] = math.log(total) + unit + log_mass(anchor, 0, terms) + log_normaliser(thetas[s], max_lead)[0]
        share = _f(1 / total)
        for j in range(len(own)):
            own[j] *= share
