"""One person's marker line b = (b₀, b₁, b₂), given their values and onset time.

Before the cut b₁ + b₂ > 0, b has a Gaussian conditional. It is written as a function of two normal numbers and
a uniform one, the person's `noise`, so that b follows along when the onset time or a population parameter moves. The
algebra is a Cholesky factor of the precision of (b − mean)/SD, whose first two rows do not depend on the onset.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from ..mcmc.normal import normal_cdf, normal_quantile
from .hazards import EXTRA_MEAN, EXTRA_SD, INTERCEPT_MEAN, INTERCEPT_SD, NOISE_SD, SLOPE_MEAN, SLOPE_SD

COUNT, T, TT, Y, TY, YY = range(6)  # a person's sums over their visits
Triple = tuple[float, float, float]
RiseSums = tuple[float, float, float, float]  # Σx, Σtx, Σx², Σxy, with x = (t − onset)⁺


class Population(NamedTuple):
    """Values of y are centred on `centre`, which keeps sums of squares accurate."""

    centre: float
    mean: Triple
    sd: Triple
    precision: float  # of the noise


class Line(NamedTuple):
    """The part of the factor, and of the whitened residual, that does not depend on the onset."""

    inverse00: float
    factor10: float
    inverse11: float
    pull0: float
    pull1: float


def visit_sums(person: Ints, t: Floats, y: Floats, people: int) -> Floats:
    return np.stack([np.bincount(person, term, people) for term in (t**0, t, t * t, y, t * y, y * y)])


@kernel
def population(theta: Floats, centre: float) -> Population:
    mean = theta[INTERCEPT_MEAN] - centre, theta[SLOPE_MEAN], theta[EXTRA_MEAN]
    return Population(centre, mean, (theta[INTERCEPT_SD], theta[SLOPE_SD], theta[EXTRA_SD]), theta[NOISE_SD] ** -2)


@kernel
def line(p: Population, sums: Floats, i: int) -> Line:
    n, t, tt = sums[COUNT, i], sums[T, i], sums[TT, i]
    inverse00 = 1 / math.sqrt(1 + n * p.sd[0] ** 2 * p.precision)
    factor10 = t * p.sd[0] * p.sd[1] * p.precision * inverse00
    inverse11 = 1 / math.sqrt(1 + tt * p.sd[1] ** 2 * p.precision - factor10**2)
    pull0 = (sums[Y, i] - p.mean[0] * n - p.mean[1] * t) * p.sd[0] * p.precision * inverse00
    pull1 = ((sums[TY, i] - p.mean[0] * t - p.mean[1] * tt) * p.sd[1] * p.precision - factor10 * pull0) * inverse11
    return Line(inverse00, factor10, inverse11, pull0, pull1)


@kernel
def line_log_likelihood(p: Population, sums: Floats, first: int, stop: int) -> float:
    """The log density of these people's values if none had an onset, with b summed out."""
    mean0, mean1 = p.mean[0], p.mean[1]
    ratio0, ratio1 = p.sd[0] ** 2 * p.precision, p.sd[1] ** 2 * p.precision
    values = squares = log_determinant = 0.0
    product = 1.0  # of determinants: logs are dear, so one is taken only before this would overflow
    for i in range(first, stop):
        n, t, tt = sums[COUNT, i], sums[T, i], sums[TT, i]
        r, tr = sums[Y, i] - mean0 * n - mean1 * t, sums[TY, i] - mean0 * t - mean1 * tt
        a, c = 1 + n * ratio0, 1 + tt * ratio1
        determinant = a * c - t * t * ratio0 * ratio1
        explained = (r * r * ratio0 * c + tr * ratio1 * (tr * a - 2 * r * t * ratio0)) / determinant
        squares += sums[YY, i] - mean0 * (sums[Y, i] + r) - mean1 * (sums[TY, i] + tr) - explained
        values += n
        product *= determinant
        if product > 1e200:
            log_determinant, product = log_determinant + math.log(product), 1.0
    return 0.5 * (
        values * math.log(p.precision / math.tau) - squares * p.precision - log_determinant - math.log(product)
    )


@kernel
def rise_sums(times: Floats, values: Floats, first: int, stop: int, onset: float) -> RiseSums:
    sx = stx = sxx = sxy = 0.0
    for j in range(stop - 1, first - 1, -1):
        x = times[j] - onset
        if x <= 0:
            break
        sx += x
        stx += times[j] * x
        sxx += x * x
        sxy += x * values[j]
    return sx, stx, sxx, sxy


@kernel
def bend(
    p: Population, straight: Line, rise: RiseSums, noise: Triple, onset: float
) -> tuple[float, float, float, float]:
    """The log weight of a line that bends at `onset` against one that does not; its level at onset; b₁ + b₂; b₁.

    The weight is the ratio of the marginal likelihoods, times the chance of b₂ > −b₁ given the values over that
    chance without them. It is zero for someone with no value after the onset.
    """
    sx, stx, sxx, sxy = rise
    factor20, factor21 = sx * p.sd[0] * p.precision * straight.inverse00, stx * p.sd[1] * p.precision
    factor21 = (factor21 - factor20 * straight.factor10) * straight.inverse11
    information = max(sxx * p.precision - factor20**2 - factor21**2, 0.0)
    evidence = (sxy - p.mean[0] * sx - p.mean[1] * stx) * p.precision
    evidence -= factor20 * straight.pull0 + factor21 * straight.pull1
    shrink = 1 / (1 + information * p.sd[2] ** 2)
    surprise, variance = evidence - information * p.mean[2], p.sd[2] ** 2 * shrink
    extra_mean = p.mean[2] + variance * surprise
    # b₁ with the others summed out; then b₂ given b₁, above −b₁; then b₀ given both.
    widening = math.sqrt(1 + factor21**2 * variance)
    slope_z = (straight.pull1 - factor21 * extra_mean + widening * noise[1]) * straight.inverse11
    slope = p.mean[1] + p.sd[1] * slope_z
    extra_mean, extra_sd = extra_mean - factor21 * variance * noise[1] / widening, math.sqrt(variance) / widening
    rising = normal_cdf((extra_mean + slope) / extra_sd)
    extra = max(extra_mean - extra_sd * normal_quantile(noise[2] * rising), -slope)
    intercept_z = (straight.pull0 + noise[0] - straight.factor10 * slope_z - factor20 * extra) * straight.inverse00
    weight = 0.0
    if sx > 0:
        weight = p.mean[2] * (evidence - 0.5 * information * p.mean[2]) + 0.5 * variance * surprise**2
        weight += math.log(math.sqrt(shrink) * rising / normal_cdf((p.mean[2] + slope) / p.sd[2]))
    return weight, p.centre + p.mean[0] + p.sd[0] * intercept_z + slope * onset, slope + extra, slope


@kernel
def fresh_noise(rng: np.random.Generator) -> Triple:
    return rng.standard_normal(), rng.standard_normal(), 1 - rng.random()
