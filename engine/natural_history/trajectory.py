"""One person's marker line b = (b₀, b₁, b₂), given their values and onset time.

Before the cut b₁ + b₂ > 0, b has a Gaussian conditional, so all but the cut and the hazards integrate in closed form.
What is left is taken in turn: the slope b₁, the growth b₁ + b₂ above zero, and the level at onset. Like the hazards,
these formulas take arrays or traced values.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from .hazards import EXTRA_MEAN, EXTRA_SD, INTERCEPT_MEAN, INTERCEPT_SD, NOISE_SD, SLOPE_MEAN, SLOPE_SD, Value

_TINY = 1e-12  # of a variance, kept when it is conditioned on, in case rounding leaves less than nothing


class Sums(NamedTuple):
    """Over a person's visits, at times t with log values y."""

    count: Value
    t: Value
    tt: Value
    y: Value
    ty: Value
    yy: Value


class Rise(NamedTuple):
    """More such sums, where x = (t − onset)⁺."""

    x: Value
    tx: Value
    xx: Value
    xy: Value


class Line(NamedTuple):
    """With no onset: the values' log density, and the mean of (b₀, b₁) and its covariance over the noise's variance."""

    log_density: Value
    intercept: Value
    slope: Value
    w00: Value
    w01: Value
    w11: Value


class Bend(NamedTuple):
    """With an onset, and before the cut: the mean and covariance of the slope s, the growth g and the level l.

    The values' density is the straight line's times factor·exp(exponent).
    """

    exponent: Value
    factor: Value
    slope: Value
    growth: Value
    level: Value
    ss: Value
    sg: Value
    sl: Value
    gg: Value
    gl: Value
    ll: Value


class Course(NamedTuple):
    """At one slope: the normals of the growth before its cut, and of the level given the growth."""

    slope: Value
    weight: Value  # the chance of growth above zero given the values, over that chance without them
    rising: Value  # the first of those chances
    growth: Value
    growth_sd: Value
    level: Value
    level_per_sd: Value  # of the growth
    level_sd: Value

    def at_growth(self, share: Value) -> tuple[Value, Value]:
        """The growth that this share of them exceed, and the mean level with it."""
        z = special.ndtri(share * self.rising)
        return np.maximum(self.growth - self.growth_sd * z, 0), self.level - self.level_per_sd * z


def line(theta: Value, sums: Sums) -> Line:
    mean0, mean1, variance = theta[INTERCEPT_MEAN], theta[SLOPE_MEAN], theta[NOISE_SD] ** 2
    ratio0, ratio1 = theta[INTERCEPT_SD] ** 2 / variance, theta[SLOPE_SD] ** 2 / variance
    r, tr = sums.y - mean0 * sums.count - mean1 * sums.t, sums.ty - mean0 * sums.t - mean1 * sums.tt
    a, c, across = 1 + sums.count * ratio0, 1 + sums.tt * ratio1, sums.t * (ratio0 * ratio1)
    determinant = a * c - sums.t * across
    w00, w01, w11 = ratio0 * c / determinant, -across / determinant, ratio1 * a / determinant
    intercept, slope = mean0 + w00 * r + w01 * tr, mean1 + w01 * r + w11 * tr
    squares = sums.yy - mean0 * sums.y - mean1 * sums.ty - intercept * r - slope * tr
    log_density = -0.5 * (sums.count * np.log(math.tau * variance) + squares / variance + np.log(determinant))
    return Line(log_density, intercept, slope, w00, w01, w11)


def bend(theta: Value, straight: Line, rise: Rise, onset: Value) -> Bend:
    _, intercept, slope, w00, w01, w11 = straight
    noise, mean = theta[NOISE_SD] ** 2, theta[EXTRA_MEAN]
    a0, a1 = w00 * rise.x + w01 * rise.tx, w01 * rise.x + w11 * rise.tx  # what a straight line takes up of the rise
    information = (rise.xx - a0 * rise.x - a1 * rise.tx) / noise
    evidence = (rise.xy - intercept * rise.x - slope * rise.tx) / noise
    shrink, surprise = 1 / (1 + information * theta[EXTRA_SD] ** 2), evidence - information * mean
    variance = theta[EXTRA_SD] ** 2 * shrink
    extra, left, a, with_level = mean + variance * surprise, 1 - a1, a0 + a1 * onset, w01 + w11 * onset
    return Bend(
        exponent=0.5 * (mean * evidence + extra * surprise),
        factor=np.sqrt(shrink),
        slope=slope - a1 * extra,
        growth=slope + left * extra,
        level=intercept + slope * onset - a * extra,
        ss=noise * w11 + a1 * (a1 * variance),
        sg=noise * w11 - left * (a1 * variance),
        sl=noise * with_level + a * (a1 * variance),
        gg=noise * w11 + left * (left * variance),
        gl=noise * with_level - a * (left * variance),
        ll=noise * (w00 + (w01 + with_level) * onset) + a * a * variance,
    )


def course(theta: Value, bent: Bend, z: Value, known: Value = 1) -> Course:
    """At a slope z SDs from its mean. With `known` = 0 and z = 0, one node stands for all slopes.

    Their spread then goes into the growth's and the level's, and the cut's normaliser tilts all three. That is exact to
    the second order in the slope's SD over the extra growth's.
    """
    told, step, unknown = known * (1 - _TINY) / bent.ss, z / np.sqrt(bent.ss), 1 - known
    spread = np.sqrt(theta[EXTRA_SD] ** 2 + unknown * bent.ss)
    margin = (theta[EXTRA_MEAN] + bent.slope + step * bent.ss) / spread
    usual = special.ndtr(margin)
    tilt = unknown / math.sqrt(math.tau) * np.exp(-0.5 * margin * margin) / usual / spread
    step = step - tilt
    growth, growth_sd = bent.growth + step * bent.sg, np.sqrt(bent.gg - told * bent.sg * bent.sg)
    rising, level_per_sd = special.ndtr(growth / growth_sd), (bent.gl - told * bent.sg * bent.sl) / growth_sd
    return Course(
        slope=bent.slope + step * bent.ss,
        weight=rising / usual * (1 + tilt * tilt * bent.ss),
        rising=rising,
        growth=growth,
        growth_sd=growth_sd,
        level=bent.level + step * bent.sl,
        level_per_sd=level_per_sd,
        level_sd=np.sqrt(np.maximum(bent.ll - told * bent.sl * bent.sl - level_per_sd**2, _TINY)),
    )
