"""A random-walk Metropolis step that learns its own shape, and the priors as kernels see them.

A step moves one block of parameters on unbounded scales (log, logit). During warm-up its shape follows Vihola's
robust adaptive Metropolis rule (2012), which needs only the acceptance probability, and so learns the block's spread
given everything else. After warm-up the shape is fixed.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import formula, kernel
from .priors import KEYS, LOWEST, Parameter

NORMAL, LOGNORMAL, GAMMA, INVERSE_GAMMA, INVERSE_GAMMA_ON_SQUARE, BETA, BETA_ON_LOGISTIC = range(len(KEYS))
REAL, POSITIVE, UNIT, ABOVE_MINUS_ONE, TOUCHING_ZERO = range(len(LOWEST) + 1)
FAMILY, FIRST, SECOND, SUPPORT = range(4)  # the columns of a table of priors
NOISE, STEP, BEFORE = range(3)  # the rows of a walk's scratch


class Walks(NamedTuple):
    """One walk per block. Block b moves the first `sizes[b]` of `slots[b]`."""

    slots: Ints
    sizes: Ints
    shapes: Floats  # (blocks, width, width): step = shape @ noise
    scratch: Floats


def new_walks(blocks: Sequence[Sequence[int]], first_steps: Floats) -> Walks:
    """Walks over the given slots, starting with a step of `first_steps[slot]` in each."""
    width = max(map(len, blocks))
    slots, shapes = np.zeros((len(blocks), width), dtype=np.int64), np.zeros((len(blocks), width, width))
    for b, block in enumerate(blocks):
        slots[b, : len(block)] = block
        shapes[b] = np.diag(first_steps[slots[b]])
    return Walks(slots, np.array([len(block) for block in blocks]), shapes, np.zeros((3, width)))


def prior_table(parameters: Sequence[Parameter], slots: Sequence[int], slot_count: int) -> Floats:
    table = np.tile([NORMAL, 0, np.inf, REAL], (slot_count, 1))  # flat, where there is no parameter
    for parameter, slot in zip(parameters, slots, strict=True):
        prior = parameter.prior
        support = TOUCHING_ZERO if parameter.may_touch_zero else list(LOWEST).index(parameter.support)
        table[slot] = list(KEYS).index(prior.family), prior.first, prior.second, support
    return table


def log_prior_density(parameter: Parameter, values: Floats) -> Floats:
    """The normalised log density of a proper prior, at values within its support."""
    family, first, second, _ = prior_table([parameter], [0], 1)[0]
    return np.asarray(log_prior(family, first, second, values) + parameter.log_normaliser())  # type: ignore[arg-type]


@formula
def log_prior(family: float, a: float, b: float, x: float) -> float:
    """The log density at x, less a constant."""
    if family == NORMAL:
        result = -0.5 * (x - a) ** 2 / b
    elif family == LOGNORMAL:
        result = -0.5 * (np.log(x) - a) ** 2 / b - np.log(x)
    elif family == GAMMA:
        result = (a - 1) * np.log(x) - b * x
    elif family == INVERSE_GAMMA:
        result = -(a + 1) * np.log(x) - b / x
    elif family == INVERSE_GAMMA_ON_SQUARE:
        result = -(2 * a + 1) * np.log(x) - b / x**2
    elif family == BETA:
        result = (a - 1) * np.log(x) + (b - 1) * np.log1p(-x)
    else:
        result = a * x - (a + b) * np.logaddexp(0.0, x)
    return result


@kernel
def adaptation_gain(sweep: int, warmup_sweeps: int) -> float:
    return 0.0 if sweep >= warmup_sweeps else min(0.6, 3 / math.sqrt(1 + sweep))


@kernel
def _shifted(support: float, x: float, step: float) -> tuple[float, float]:
    """x after a step on its unbounded scale, and the log of the Jacobian's ratio."""
    if support == REAL:
        return x + step, 0.0
    if support == TOUCHING_ZERO:
        return (x + step, 0.0) if x + step > 0 else (x, -np.inf)
    if support == POSITIVE:
        return x * math.exp(step), step
    if support == ABOVE_MINUS_ONE:
        return (x + 1) * math.exp(step) - 1, step
    new = x / (x + (1 - x) * math.exp(-step))
    return new, math.log(new * (1 - new) / (x * (1 - x)))


@kernel
def unbounded(priors: Floats, theta: Floats, slot: int) -> float:
    """A parameter on the scale on which it steps."""
    support, x = priors[slot, SUPPORT], float(theta[slot])
    if support in (REAL, TOUCHING_ZERO):
        return x
    return math.log(x if support == POSITIVE else x + 1 if support == ABOVE_MINUS_ONE else x / (1 - x))


@kernel
def take_step(walks: Walks, block: int, priors: Floats, theta: Floats) -> float:
    """Move a block of `theta` in place by the scratch's step. Returns the priors' part of the log acceptance ratio."""
    slots, sizes, _, scratch = walks
    log_ratio = 0.0
    for i in range(sizes[block]):
        slot = slots[block, i]
        family, a, b, old = priors[slot, FAMILY], priors[slot, FIRST], priors[slot, SECOND], theta[slot]
        theta[slot], jacobian = _shifted(priors[slot, SUPPORT], old, scratch[STEP, i])
        scratch[BEFORE, i] = old
        log_ratio += jacobian + log_prior(family, a, b, theta[slot]) - log_prior(family, a, b, old)
    return log_ratio


@kernel
def propose(rng: np.random.Generator, walks: Walks, block: int, priors: Floats, theta: Floats) -> float:
    """Take a random step, for `settle` to judge. Returns the priors' part of the log acceptance ratio."""
    _, sizes, shapes, scratch = walks
    for i in range(sizes[block]):
        scratch[NOISE, i] = rng.standard_normal()
    for i in range(sizes[block]):
        scratch[STEP, i] = 0.0
        for j in range(sizes[block]):
            scratch[STEP, i] += shapes[block, i, j] * scratch[NOISE, j]
    return take_step(walks, block, priors, theta)


@kernel
def settle(rng: np.random.Generator, walks: Walks, block: int, theta: Floats, log_ratio: float, gain: float) -> bool:
    """Accept the last proposal, or put `theta` back. A ratio that is NaN is refused."""
    slots, sizes, shapes, scratch = walks
    size = sizes[block]
    if gain > 0:
        chance = math.exp(min(log_ratio, 0.0)) if log_ratio > -np.inf else 0.0
        target = 0.23 + 0.21 / size  # the best rates: 0.44 in one dimension, 0.23 in many
        length = 0.0
        for j in range(size):
            length += scratch[NOISE, j] ** 2
        stretch = (math.sqrt(1 + gain * (chance - target)) - 1) / length
        for i in range(size):
            for j in range(size):
                shapes[block, i, j] += stretch * scratch[STEP, i] * scratch[NOISE, j]
    if log_ratio > -rng.standard_exponential():
        return True
    for i in range(size):
        theta[slots[block, i]] = scratch[BEFORE, i]
    return False
