"""A Metropolis proposal that ignores where the chain is: a draw from a t distribution, fitted during warm-up.

Where a block's posterior is near Gaussian, one leap does the work of many steps of its walk. Where it is not, leaps
are refused, so they are always mixed with steps.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.compiled import kernel
from .walk import NOISE, STEP, Walks, take_step, unbounded

DEGREES = 8.0  # of freedom: tails heavier than the posterior's keep the chain from sticking in them
LEARN_FROM, LEAP_FROM = 0.3, 0.55  # shares of the warm-up; at first the chain is still on its way in


class Leaps(NamedTuple):
    """The running mean and covariance of each walk's block, on its unbounded scales."""

    centres: Floats  # (blocks, width)
    factors: Floats  # (blocks, width, width): lower Cholesky factors


def new_leaps(walks: Walks) -> Leaps:
    return Leaps(np.zeros(walks.slots.shape), walks.shapes.copy())


@kernel
def learn(walks: Walks, leaps: Leaps, priors: Floats, theta: Floats, count: int) -> None:
    """Add `theta` to every block's moments, after `count` others. Later states weigh more."""
    gain, gap = 3 / (count + 30), walks.scratch[STEP]
    for block in range(len(walks.sizes)):
        size, centre, factor = walks.sizes[block], leaps.centres[block], leaps.factors[block]
        for i in range(size):
            here = unbounded(priors, theta, walks.slots[block, i])
            if count == 0:
                centre[i] = here
            gap[i] = (here - centre[i]) * math.sqrt(gain)
            centre[i] += (here - centre[i]) * gain
        for i in range(size):  # covariance ← (1 − gain)·(covariance + gap·gapᵀ), by Givens rotations of its factor
            length = math.hypot(factor[i, i], gap[i])
            cos, sin = factor[i, i] / length, gap[i] / length
            for j in range(i, size):
                turned, gap[j] = cos * factor[j, i] + sin * gap[j], cos * gap[j] - sin * factor[j, i]
                factor[j, i] = turned * math.sqrt(1 - gain)


@kernel
def leap(rng: np.random.Generator, walks: Walks, leaps: Leaps, block: int, priors: Floats, theta: Floats) -> float:
    """Like `propose`, but `settle` must be given no gain. The ratio includes the proposal's own densities."""
    size, factor = walks.sizes[block], leaps.factors[block]
    whitened, step = walks.scratch[NOISE], walks.scratch[STEP]
    old_distance = new_distance = DEGREES
    for i in range(size):
        step[i] = leaps.centres[block, i] - unbounded(priors, theta, walks.slots[block, i])
        rest = step[i]
        for j in range(i):
            rest -= factor[i, j] * whitened[j]
        whitened[i] = rest / factor[i, i]
        old_distance += whitened[i] ** 2
    scale = math.sqrt(DEGREES / rng.chisquare(DEGREES))
    for j in range(size):
        noise = scale * rng.standard_normal()
        new_distance += noise**2
        for i in range(j, size):
            step[i] += factor[i, j] * noise
    return take_step(walks, block, priors, theta) + float(DEGREES + size) / 2 * math.log(new_distance / old_distance)
