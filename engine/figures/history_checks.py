"""A cohort's marker, beside what a natural-history fit expects of it."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats
from ..natural_history.setup import Aspect, MarkerCheck
from .base import BLUE, INK, PURPLE, Figure, Trace, axis, graph, lab_axis, points, whiskers


def _columns(checks: Sequence[MarkerCheck], *aspects: Aspect) -> Floats:
    rows = [(one.at, one.observed, one.expected, one.low, one.high) for one in checks if one.aspect in aspects]
    return np.reshape(rows, (-1, 5)).T


def _pair(columns: Floats, of: str = "", colour: str = BLUE, symbol: str = "circle") -> list[Trace]:
    """The model's median with its 95% range, and the cohort's own value."""
    x, observed, expected, low, high = columns
    bars = whiskers(expected, low, high, colour) | {"thickness": 9}
    model = points(x, expected, f"Model{of}", colour, "square", 9, error_y=bars)
    return [model, points(x, observed, f"Cohort{of}", INK, symbol)] if len(x) else []


def by_age(checks: Sequence[MarkerCheck], marker: str) -> Figure:
    traces = _pair(_columns(checks, "usual"), ": median")
    traces += _pair(_columns(checks, "high"), ": 90th percentile", PURPLE, "diamond")
    y = lab_axis(marker, True, _columns(checks, "usual", "high")[1:])
    return graph("marker-by-age", traces, axis("Age"), y, 300)


def before_diagnosis(checks: Sequence[MarkerCheck], marker: str) -> Figure:
    columns = _columns(checks, "cases")
    x, y = axis("Years before diagnosis", autorange="reversed"), lab_axis(marker, True, columns[1:])
    return graph("marker-before-diagnosis", _pair(columns, ": median"), x, y, 300)


def residuals(checks: Sequence[MarkerCheck]) -> Figure:
    x = axis("Percentile", type="category")
    return graph("marker-residuals", _pair(_columns(checks, "residuals")), x, axis("Residual, in logs"), 300)
