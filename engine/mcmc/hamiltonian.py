"""Hamiltonian Monte Carlo about a normal approximation (split HMC: Shahbaba, Lan, Johnson and Neal, 2014).

A chain moves in z, where the posterior is roughly standard normal. For that normal, the motion is an exact rotation of
position and momentum, and a quarter turn gives an independent draw. What the posterior has beyond it enters as kicks
between parts of the turn, so the nearer it is to normal, the fewer gradients a draw takes.
"""

import math
from collections.abc import Callable
from typing import NamedTuple, TypeVar

import numpy as np
from numba.extending import register_jitable

from ..base.arrays import Floats
from ..base.compiled import kernel, vector_kernel
from .coordinates import add_priors, to_parameters
from .normal import normal_cdf
from .shape import Shape, bent

Data = TypeVar("Data")
ACCEPTANCE = 0.88  # that warm-up aims for
MOST_STEPS = 48  # in a quarter turn
EXTRA_NOISE = 3  # a draw's normal variates beyond its momentum: for its turn, its steps and its acceptance
Z, MOMENTUM, FORCE, POINT, THETA, GRADIENT, STRETCH, PULL, ROWS = range(9)  # of a place


class Flight(NamedTuple):
    """One stretch of one chain."""

    priors: Floats
    shape: Shape
    noise: Floats  # (draws, parameters + EXTRA_NOISE)
    gains: Floats  # for each draw, how fast the step adapts: zero after warm-up
    log_step: Floats  # one number, updated in place
    here: Floats  # (ROWS, parameters), updated in place; only Z need be filled at first
    there: Floats
    draws: Floats  # (draws, 2, parameters): the parameters, and the log posterior's gradient by coordinate


@register_jitable(inline="always")
def fly(log_likelihood: Callable[[Data, Floats, Floats], float], data: Data, flight: Flight) -> None:
    """Fill the flight's draws. This runs as Python, or compiled as part of a kernel that names its likelihood."""
    here, there, theta, gradient = flight.here, flight.there, flight.there[THETA], flight.there[GRADIENT]
    _copy(here, there)
    height = _turn(flight, 0.0, 0.0)
    height += _arrive(flight, log_likelihood(data, theta, gradient))
    _copy(there, here)
    for draw in range(len(flight.noise)):
        steps, angle = _launch(flight, draw)
        reached = height
        for step in range(steps):
            reached = _turn(flight, angle if step else angle / 2, angle)
            reached += _arrive(flight, log_likelihood(data, theta, gradient))
            if not reached > height - 1_000:
                reached = -np.inf
                break
        height = _land(flight, draw, angle / 2, height, reached)


@kernel
def _copy(source: Floats, target: Floats) -> None:
    for row in range(ROWS):
        for i in range(source.shape[1]):
            target[row, i] = source[row, i]


@kernel
def _launch(flight: Flight, draw: int) -> tuple[int, float]:
    """Draw a momentum, a number of steps and their angle. Some draws step finely, to get out of tight corners."""
    noise, size = flight.noise[draw], flight.here.shape[1]
    for i in range(size):
        flight.here[MOMENTUM, i] = noise[i]
    _copy(flight.here, flight.there)
    turn = math.pi / 2 * (0.9 + 0.4 * normal_cdf(noise[size]))
    steps = math.ceil(turn / math.exp(flight.log_step[0])) * (3 if noise[size + 1] > 1.75 else 1)
    return steps, turn / steps


@vector_kernel
def _turn(flight: Flight, kick: float, angle: float) -> float:
    """Kick, rotate, and work out the parameters there. Returns the log of the bends' Jacobian."""
    there, (centre, root, origin, bend), cos, sin = flight.there, flight.shape, math.cos(angle), math.sin(angle)
    for i in range(len(centre)):
        z, momentum = there[Z, i], there[MOMENTUM, i] + kick * there[FORCE, i]
        there[Z, i], there[MOMENTUM, i] = cos * z + sin * momentum, cos * momentum - sin * z
    total = 0.0
    for i in range(len(centre)):
        y = centre[i]
        for j in range(len(centre)):
            y += root[i, j] * there[Z, j]
        offset, there[STRETCH, i], log_stretch, there[PULL, i] = bent(y, bend[i])
        there[POINT, i] = origin[i] + offset
        total += log_stretch
    to_parameters(flight.priors, there[POINT], there[THETA])
    return total


@vector_kernel
def _arrive(flight: Flight, log_likelihood: float) -> float:
    """The coordinates' log posterior there. The force is the gradient in z, less the standard normal's."""
    there, root = flight.there, flight.shape.root
    height = log_likelihood + add_priors(flight.priors, there[POINT], there[THETA], there[GRADIENT])
    force = there[FORCE]
    for j in range(len(root)):
        force[j] = there[Z, j]
    for i in range(len(root)):
        slope, row = there[GRADIENT, i] * there[STRETCH, i] + there[PULL, i], root[i]
        for j in range(len(root)):
            force[j] += row[j] * slope
    return height


@kernel
def _land(flight: Flight, draw: int, kick: float, height: float, reached: float) -> float:
    """Give the last kick, accept or refuse, and record the draw. Returns the chain's log posterior."""
    here, there, log_ratio = flight.here, flight.there, reached - height
    for i in range(here.shape[1]):
        log_ratio += 0.5 * (here[MOMENTUM, i] ** 2 - (there[MOMENTUM, i] + kick * there[FORCE, i]) ** 2)
    chance = math.exp(min(log_ratio, 0.0)) if log_ratio > -np.inf else 0.0
    log_step = flight.log_step[0] + flight.gains[draw] * (chance - ACCEPTANCE)
    flight.log_step[0] = min(max(log_step, math.log(math.pi / 2 / MOST_STEPS)), math.log(2.0))
    if normal_cdf(flight.noise[draw, -1]) < chance:
        _copy(there, here)
        height = reached
    for i in range(here.shape[1]):
        flight.draws[draw, 0, i], flight.draws[draw, 1, i] = here[THETA, i], here[GRADIENT, i]
    return height
