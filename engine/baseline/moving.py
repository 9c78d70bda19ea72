"""Baselines on which a cancer-free person's level moves. With s the years since their first result:

    drift     y = x′β + u + (slope + v)·s + e       (u, v) are correlated
    serial    y = x′β + u + w(s) + e                w has the correlation exp(−gap/range)

Each has a state of two numbers, so one Kalman filter gives the likelihood and each visit's z, in linear time.
"""

import math
from collections.abc import Callable
from itertools import product
from typing import Literal, NamedTuple

import numpy as np
import scipy  # its slow parts load on first use
from pydantic import Field

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from ..base.errors import InputError
from ..base.record import Record
from .peb import Variances, histories
from .reml import fit_reml

BaselineName = Literal["level", "drift", "serial"]
BASELINES: dict[BaselineName, str] = {
    "level": "A steady level",
    "drift": "A personal drift",
    "serial": "Serial correlation",
}


class Course(NamedTuple):
    """When each visit was, and which earlier ones count."""

    years: Floats  # since the person's first result
    gaps: Floats  # since the visit before
    start: Ints  # the first visit of its history, or itself

    @classmethod
    def of(cls, values: Floats, person: Ints, time: Floats, cap: int | None = None) -> "Course":
        present, own = ~np.isnan(values), np.arange(len(values))
        places, seen = np.r_[own[present], 0], np.cumsum(present) - present
        earlier = histories(values, person).size.astype(int)
        first, start = (
            np.where(count > 0, places[seen - count], own)
            for count in (earlier, earlier if cap is None else np.minimum(earlier, cap))
        )
        return cls(time - time[first], np.maximum(np.diff(time, prepend=np.inf), 0), start)


class Prediction(NamedTuple):
    """Of each visit, from those before it."""

    means: Floats  # (rows, visits)
    variances: Floats


class Drift(Record):
    kind: Literal["drift"] = "drift"
    slope: float  # the controls' mean, in a year
    slope_variance: float = Field(ge=0)
    correlation: float = Field(ge=-1, le=1)  # of a person's slope with their first level

    def covariance(self, variances: Variances) -> float:
        return self.correlation * math.sqrt(variances.between * self.slope_variance)

    def predict(self, variances: Variances, rows: Floats, course: Course) -> Prediction:
        prior = variances.between, self.covariance(variances), self.slope_variance, variances.within
        return _predict(rows, course, course.years, np.ones(len(course.years)), prior)


class Serial(Record):
    kind: Literal["serial"] = "serial"
    serial_variance: float = Field(ge=0)
    range_years: float = Field(gt=0)

    def predict(self, variances: Variances, rows: Floats, course: Course) -> Prediction:
        prior = variances.between, 0.0, self.serial_variance, variances.within
        return _predict(rows, course, np.ones(len(course.gaps)), np.exp(-course.gaps / self.range_years), prior)


def _predict(rows: Floats, course: Course, loading: Floats, decay: Floats, prior: tuple[float, ...]) -> Prediction:
    found = Prediction(np.empty(rows.shape), np.empty(len(decay)))
    _filter(np.ascontiguousarray(rows), course.start, loading, decay, np.array(prior), np.empty((2, len(rows))), *found)
    return found


@kernel
def _filter(
    rows: Floats,
    start: Ints,
    loading: Floats,
    decay: Floats,
    prior: Floats,
    state: Floats,
    means: Floats,
    variances: Floats,
) -> None:
    """Fills `means` and `variances`, for y = a + loading·b + e in each row, where b decays towards its prior.

    `prior` is the variance of a, its covariance with b, and the variances of b and e. A visit that is NaN in the first
    row is predicted, but teaches nothing.
    """
    aa = ab = bb = 0.0
    for visit in range(len(start)):
        goes_on = visit > 0 and start[visit] == start[visit - 1]
        if not goes_on:
            aa, ab, bb = prior[0], prior[1], prior[2]
            for k in range(len(rows)):
                state[0, k] = state[1, k] = 0.0
        for j in range(visit if goes_on else start[visit], visit + 1):
            ab *= decay[j]
            bb = prior[2] + decay[j] ** 2 * (bb - prior[2])
            with_a, with_b = aa + loading[j] * ab, ab + loading[j] * bb
            variances[visit] = total = max(with_a + loading[j] * with_b, 0.0) + prior[3]
            gain = 0.0 if math.isnan(rows[0, j]) else 1 / total
            for k in range(len(rows)):
                state[1, k] *= decay[j]
                means[k, visit] = state[0, k] + loading[j] * state[1, k]
                if gain:
                    error = gain * (rows[k, j] - means[k, visit])
                    state[0, k] += with_a * error
                    state[1, k] += with_b * error
            aa -= gain * with_a * with_a
            ab -= gain * with_a * with_b
            bb -= gain * with_b * with_b


class Profile(NamedTuple):
    """A fit at given ratios of the variances, with the coefficients and their common factor at their best."""

    coefficients: Floats
    factor: float
    restricted: float  # the REML log likelihood, with nlme's constant
    full: float  # the ordinary one, which alone can compare models with different coefficients

    @classmethod
    def of(cls, rows: Floats, predicted: Prediction) -> "Profile":
        """`rows` are the columns of the design, and last the values."""
        errors = (rows - predicted.means) / np.sqrt(predicted.variances)
        root = np.linalg.cholesky(errors @ errors.T)
        squares, visits, freedom = root[-1, -1] ** 2, rows.shape[1], rows.shape[1] - len(rows) + 1
        logs = float(np.log(predicted.variances).sum())
        full, restricted = (-(n * (1 + math.log(2 * math.pi * squares / n)) + logs) / 2 for n in (visits, freedom))
        restricted -= np.log(root.diagonal()[:-1]).sum()
        return cls(np.linalg.solve(root[:-1, :-1].T, root[-1, :-1]), squares / freedom, float(restricted), full)


def centred_rows(values: Floats, columns: Floats) -> tuple[Floats, Floats]:
    """The rows of a `Profile`, and the means that were taken from all but the first."""
    raw = np.vstack([columns.T, values])
    centre = raw.mean(axis=1)
    return np.ascontiguousarray(np.vstack([np.ones(len(values)), raw - centre[:, None]])), centre


class _Search(NamedTuple):
    model: Callable[[Floats], tuple[Variances, Drift | Serial]]  # up to a common factor of the variances
    starts: list[tuple[float, ...]]
    bounds: list[tuple[float, float]]


def _of_drift(ratio: float, span: float) -> _Search:
    """Over the Cholesky factor of the covariance of (u, v), which reaches every edge smoothly."""
    unit = math.sqrt(1 + ratio)

    def model(point: Floats) -> tuple[Variances, Drift]:
        level, shared, own = unit * point / [1, span, span]
        spread = math.hypot(shared, own)
        correlation = math.copysign(1, level) * shared / (spread or 1)
        return Variances(between=level**2, within=1), Drift(slope=0, slope_variance=spread**2, correlation=correlation)

    return _Search(model, [(1, 0, own) for own in (0.05, 0.3, 1)], [(-1e3, 1e3)] * 3)


def _of_serial(ratio: float, span: float) -> _Search:
    """Over the log of the noise's share of all variance, the share of the rest that wanders, and the log range."""

    def model(point: Floats) -> tuple[Variances, Serial]:
        noise, wanders, years = math.exp(point[0]), point[1], span * math.exp(point[2])
        variances = Variances(between=(1 - noise) * (1 - wanders), within=noise)
        return variances, Serial(serial_variance=(1 - noise) * wanders, range_years=years)

    starts = list(product([math.log(0.6 / (1 + ratio))], (0.1, 0.5, 0.9), (-1.5, 0.5, 2.5)))
    return _Search(model, list(starts), [(-25, 0), (0, 1), (-6, 9)])


def fit_moving(
    kind: BaselineName, values: Floats, columns: Floats, person: Ints, time: Floats, name: str
) -> tuple[Floats, Variances, Drift | Serial]:
    """By REML, on controls' complete visits, as `fit_reml` takes them. The coefficients leave out a drift's slope."""
    course = Course.of(values, person, time)
    if np.bincount(person).max(initial=0) < 3:
        raise InputError(f"This baseline needs controls with three or more results of {name}.", "baseline=level")
    design = np.column_stack([columns, course.years]) if kind == "drift" else columns
    _, between, within = fit_reml(values, design, person, name)
    search = (_of_drift if kind == "drift" else _of_serial)(between / within, float(np.sqrt(np.mean(course.years**2))))
    rows, centre = centred_rows(values, design)

    def profile(point: Floats) -> Profile:
        variances, movement = search.model(point)
        return Profile.of(rows, movement.predict(variances, rows, course))

    height, start = max((profile(np.array(point)).restricted, point) for point in search.starts)

    def loss(point: Floats) -> float:
        return (height - profile(point).restricted) / len(values)

    best = scipy.optimize.minimize(
        loss,
        np.array(start),
        method="L-BFGS-B",
        bounds=search.bounds,
        options={"ftol": 1e-12, "gtol": 1e-7},
    ).x
    (variances, movement), (coefficients, factor, *_) = search.model(best), profile(best)
    coefficients[0] += centre[-1] - coefficients[1:] @ centre[:-1]
    if isinstance(movement, Drift):
        movement = movement.replace(slope=coefficients[-1], slope_variance=factor * movement.slope_variance)
    else:
        movement = movement.replace(serial_variance=factor * movement.serial_variance)
    variances = Variances(between=factor * variances.between, within=factor * variances.within)
    return coefficients[: 1 + columns.shape[1]], variances, movement
