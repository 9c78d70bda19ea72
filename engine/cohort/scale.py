"""The scale on which a marker is analysed."""

import math

import numpy as np
import scipy  # its parts load on first use, and reading a cohort seldom needs them

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.record import Record
from .data import Cohort, Marker

BOX_COX_BOUNDS = (-2.0, 2.0)
_MEAN_DIGITS = 12  # more than any lab reports, and fewer than rounding errors reach


class Scale(Record):
    """Takes lab values to a scale on which disease always means a rise, and back.

    Box-Cox is applied to value / `unit`, which changes no score and keeps high powers of large values in range.
    """

    marker: Marker
    power: float = 0.0  # Box-Cox's λ; 0 is the log
    unit: float = 1.0
    detection_limit: float | None = None  # what a zero is read as

    @classmethod
    def learn(cls, cohort: Cohort, marker: Marker) -> "Scale":
        """The scale of `marker`, with all that it needs taken from these training people."""
        if marker.transform == "none":
            return cls(marker=marker)
        results = cohort.results[:, cohort.position(marker.name)]
        if not (results > 0).any():
            raise InputError(f"Marker “{marker.name}” has no positive value, so it has no logarithm. Use it as it is.")
        limit = float(results[results > 0].min())
        if marker.transform == "log":
            return cls(marker=marker, detection_limit=limit)
        controls = results[~cohort.is_case_visit[cohort.result_visit] & (results >= 0)]
        if not ((controls > controls.min(initial=np.inf)) & (controls < controls.max(initial=0))).any():  # 3 values
            raise InputError(f"Box-Cox needs controls whose “{marker.name}” varies. Choose the log scale instead.")
        logs = np.log(np.maximum(controls, limit))
        centre = logs.mean()
        return cls(marker=marker, power=_box_cox_power(logs - centre), unit=math.exp(centre), detection_limit=limit)

    @property
    def sign(self) -> float:
        return -1.0 if self.marker.falls else 1.0

    def textbook(self) -> tuple[float, float]:
        """The factor and the offset that turn this scale into the plain log or Box-Cox of the lab value."""
        return self.sign * self.unit**self.power, float(scipy.special.boxcox(self.unit, self.power))

    def describe(self) -> str:
        names = {"none": "as it is", "log": "natural log", "boxcox": f"Box-Cox, λ = {self.power:.2f}"}
        return names[self.marker.transform] + ", falling" * self.marker.falls

    def forward(self, lab: Floats) -> Floats:
        if self.marker.transform == "none":
            return self.sign * lab
        positive = np.where(lab == 0, self.detection_limit or np.nan, lab)
        return self.sign * scipy.special.boxcox(positive / self.unit, self.power)

    def back(self, values: Floats) -> Floats:
        """Lab values. A value past the end of a Box-Cox scale gives zero or infinity."""
        if self.marker.transform == "none":
            return self.sign * values
        lab = self.unit * scipy.special.inv_boxcox(self.sign * values, self.power)
        return np.where(np.isnan(lab) & ~np.isnan(values), 0.0 if self.power > 0 else np.inf, lab)

    def visit_values(self, cohort: Cohort) -> Floats:
        """One value per visit on this scale: the mean of any repeats, and NaN where the marker is missing."""
        results = cohort.results[:, cohort.position(self.marker.name)]
        if self.marker.transform != "none" and (results < 0).any():
            people = np.unique(cohort.ids[cohort.person[cohort.result_visit[results < 0]]])
            raise InputError(
                f"Marker “{self.marker.name}” has negative values, which have no logarithm. Correct them, or use the "
                "marker as it is.",
                "scale=none",
                people=people,
            )
        return self.forward(self.lab_values(cohort))

    def lab_values(self, cohort: Cohort) -> Floats:
        """One value per visit in the lab's units. A single result, or repeats that agree, are exactly as written.

        Other means are rounded, so that values which are equal on paper stay tied.
        """
        results = cohort.results[:, cohort.position(self.marker.name)]
        if len(results) == len(cohort.time):
            return results
        starts = np.flatnonzero(np.diff(cohort.result_visit, prepend=-1))
        values, highest = np.fmin.reduceat(results, starts), np.fmax.reduceat(results, starts)
        if (differ := values < highest).any():
            totals = np.add.reduceat(np.nan_to_num(self.forward(results)), starts)
            counts = np.bincount(cohort.result_visit, ~np.isnan(results))
            means = self.back(totals[differ] / counts[differ])
            size = np.maximum(-values, highest)[differ]
            shift = 10.0 ** (_MEAN_DIGITS - np.ceil(np.log10(size)))
            values[differ] = np.round(means * shift) / shift
        return values


def scales_in(part: object) -> list[Scale]:
    """Those that a fitted rule holds, at any depth."""
    if isinstance(part, Scale):
        return [part]
    inner = dict(part).values() if isinstance(part, Record) else part if isinstance(part, tuple) else ()
    return [scale for one in inner if isinstance(one, Record | tuple) for scale in scales_in(one)]


def shown_values(cohort: Cohort, name: str) -> Floats:
    """A marker's value at each visit in the lab's units, for display. No scale has to be learned for it."""
    marker = cohort.marker(name)
    results = cohort.results[:, cohort.position(name)]
    positive = results[results > 0]
    if marker.transform == "none" or not positive.size:
        return Scale(marker=marker.replace(transform="none")).lab_values(cohort)
    return Scale(marker=marker.replace(transform="log"), detection_limit=positive.min()).lab_values(cohort)


def _box_cox_power(centred_logs: Floats) -> float:
    """The λ of greatest profile likelihood: with a geometric mean of one, that is the λ of least variance.

    The log of that variance is convex in λ. Newton's method follows its differences, and halves the bracket instead
    whenever a step would leave it.
    """

    def log_variance(power: float) -> float:
        values = np.expm1(power * centred_logs) / power if power else centred_logs
        return math.log(values @ values - values.sum() ** 2 / len(values))

    (least, most), power, nudge = BOX_COX_BOUNDS, 0.0, 1e-4
    low, high = -math.inf, math.inf
    for _ in range(50):
        before, here, after = (log_variance(power + shift) for shift in (-nudge, 0, nudge))
        slope, curvature = (after - before) / (2 * nudge), (after - 2 * here + before) / nudge**2
        target = min(max(least, power - slope / max(curvature, 1e-12)), most)
        if abs(target - power) < nudge:  # the error that is left is about the square of this step
            return target
        low, high = (power, high) if slope < 0 else (low, power)
        power = target if low < target < high else (low + high) / 2
    return power
