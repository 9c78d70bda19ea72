"""Find a posterior's modes, and its curvature at the highest."""

import numpy as np

from ..base.arrays import Floats
from .shape import Shape, triangular
from .target import Target

_WIDEST = 3.0  # SD along any axis at a mode; coordinates are logs, logits and prior SDs
_NEGLIGIBLE = 15.0  # a mode so far below the highest, in log density, holds none of the posterior
_FIRST_SD = 0.01


def find_modes(target: Target, starts: Floats, root: Floats | None = None) -> tuple[Floats, Shape]:
    """The mode that each start leads to, and the shape at the highest. A negligible mode is replaced by that one."""
    if root is None:
        root = _curvature(target, starts[0], _FIRST_SD * np.eye(starts.shape[1]))
        root = _curvature(target, _climb(target, starts[0], root)[1], root)
    climbed = [_climb(target, start, root) for start in starts]
    top, highest = max(climbed, key=lambda found: found[0])
    modes = np.array([mode if height > top - _NEGLIGIBLE else highest for height, mode in climbed])
    return modes, Shape.normal(highest, _curvature(target, highest, root))


def _climb(target: Target, point: Floats, root: Floats) -> tuple[float, Floats]:
    """BFGS. SciPy's gives up where the density is zero, which a long first step often finds; this one steps back."""
    (height, gradient), inverse = target.at(point), root @ root.T
    for _ in range(300):
        step = inverse @ gradient
        if step @ gradient < 0.01:
            break
        step /= max(1, np.abs(step).max())
        for _ in range(20):
            reached, slope = target.at(point + step)
            if reached > height + 1e-4 * step @ gradient:
                break
            step /= 3
        else:
            break
        change = gradient - slope
        if (bend := step @ change) > 0:
            across = np.eye(len(point)) - np.outer(step, change) / bend
            inverse = across @ inverse @ across.T + np.outer(step, step) / bend
        point, height, gradient = point + step, reached, slope
    return height, point


def _curvature(target: Target, point: Floats, root: Floats) -> Floats:
    """A root of the inverse Hessian, by differences of gradients along the axes of an earlier guess at it."""
    axes = 0.1 * root.T
    bends = np.array([target.at(point - axis)[1] - target.at(point + axis)[1] for axis in axes]) / 2
    hessian = np.linalg.solve(axes, bends)
    values, vectors = np.linalg.eigh(hessian + hessian.T)
    return triangular(vectors / np.sqrt(np.maximum(np.abs(values) / 2, _WIDEST**-2)))
