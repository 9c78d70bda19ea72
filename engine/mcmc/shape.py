"""A posterior's shape: a normal distribution, each of whose coordinates is then bent to one side.

Coordinates are often skewed. The log of a variance from a few cases, or of a parameter that lies against zero, has one
exponential tail and one that is lighter than normal. A bend makes just such a pair out of two normal tails.
"""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.compiled import formula

_MOST_BEND = 0.8  # per SD; it gives a skewness of about two
_OLD_DRAWS = 5  # what the old shape counts for


@formula
def bent(y: float, bend: float) -> tuple[float, float, float, float]:
    """The integral of exp(asinh(bend·y)) from 0 to y; its derivative; the log of that; and the log's derivative."""
    bend = bend + 1e-7 * (bend == 0)
    radius = np.sqrt(1 + (bend * y) ** 2)
    stretch = radius + bend * y
    log_stretch = np.log(stretch)
    return (y * stretch + log_stretch / bend) / 2, stretch, log_stretch, bend / radius


def _unbent(offsets: Floats, bend: Floats) -> Floats:
    """By Newton's method, which cannot fail on a curve that rises and bends one way."""
    y = offsets
    for _ in range(50):
        reached, stretch, _, _ = bent(y, bend)  # type: ignore[arg-type]
        y = y + (step := (offsets - reached) / stretch)
        if np.abs(step * bend).max() < 1e-7:
            break
    return y


class Shape(NamedTuple):
    """With z standard normal, the coordinates are roughly `origin + bent(centre + root @ z, bend)`."""

    centre: Floats
    root: Floats
    origin: Floats
    bend: Floats

    @classmethod
    def normal(cls, mean: Floats, root: Floats) -> "Shape":
        return cls(np.zeros(len(mean)), root, mean, np.zeros(len(mean)))

    def point(self, z: Floats) -> Floats:
        """Of one z, or of each row."""
        return np.add(self.origin, bent(self.centre + z @ self.root.T, self.bend)[0])  # type: ignore[arg-type]

    def z(self, point: Floats) -> Floats:
        return np.asarray(np.linalg.solve(self.root, (_unbent(point - self.origin, self.bend) - self.centre).T).T)


def learn_shape(old: Shape, points: Floats, gradients: Floats) -> Shape:
    """From draws, and the log density's gradients at them: (draws, coordinates).

    The shape is the one whose own gradients are closest (the Fisher divergence, as in nutpie). If the posterior has
    such a shape, that finds it from very few draws. Rounds of fitting the normal alternate with steps in the bends.
    """
    origin, bend, most = np.median(points, axis=0), old.bend, _MOST_BEND / points.std(axis=0).clip(1e-9)
    offsets = points - origin

    def straightened(bend: Floats) -> Floats:
        y = _unbent(offsets, bend)
        _, stretch, _, pull = bent(y, bend)  # type: ignore[arg-type]
        return np.array([y, gradients * stretch + pull])

    for _ in range(2 if old.bend.any() else 4):
        both = straightened(bend := bend.clip(-most, most))
        root = _normal_root(old.root, *both)
        covariance, precision = root @ root.T, np.linalg.inv(root @ root.T)
        changes = (straightened(bend + 1e-3 * most) - both) / (1e-3 * most)
        (y, slopes), (by_y, by_slopes) = (pair - pair.mean(axis=1, keepdims=True) for pair in (both, changes))
        misfit = slopes + y @ precision
        normal = covariance * (by_slopes.T @ by_slopes) + precision * (by_y.T @ by_y)
        normal += np.diag(2 * (by_y * by_slopes).sum(axis=0) + _OLD_DRAWS * covariance.diagonal())
        bend = bend - np.linalg.solve(normal, (misfit @ covariance * by_slopes + misfit * by_y).sum(axis=0))
    y, slopes = straightened(bend := bend.clip(-most, most))
    root = _normal_root(old.root, y, slopes)
    return Shape(y.mean(axis=0) + root @ root.T @ slopes.mean(axis=0), root, origin, bend)


def _normal_root(old: Floats, y: Floats, slopes: Floats) -> Floats:
    """The best covariance is the geometric mean of the draws' own and the inverse of the gradients'."""
    z, forces = np.linalg.solve(old, (y - y.mean(axis=0)).T).T, (slopes - slopes.mean(axis=0)) @ old
    few = _OLD_DRAWS * np.eye(len(old))
    half = np.linalg.cholesky(forces.T @ forces + few)
    values, vectors = np.linalg.eigh(half.T @ (z.T @ z + few) @ half)
    return triangular(old @ np.linalg.solve(half.T, vectors * values**0.25))


def triangular(root: Floats) -> Floats:
    """Cholesky's root of the same covariance. Unlike eigenvectors, it changes little when the covariance does."""
    upper = np.linalg.qr(root.T).R
    return np.ascontiguousarray(upper.T * np.sign(upper.diagonal()))
