"""A cohort's marker, beside what a natural-history fit expects of it."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats
from ..natural_history.setup import Aspect, MarkerCheck
from .base import BLUE, INK, Figure, Trace, axis, graph, lab_axis, points, whiskers


def _columns(checks: Sequence[MarkerCheck], *aspects: Aspect) -> Floats:
    rows = [(one.at, one.observed, one.expected, one.low, one.high) for one in checks if one.aspect in aspects]
    return np.reshape(rows, (-1, 5)).T


def _pair(columns: Floats, name: str, symbol: str = "circle", is_first: bool = True) -> list[Trace]:
    """The model's median with its 95% range, and the cohort's own value."""
    x, observed, expected, low, high = columns
    bars = whiskers(expected, low, high) | {"thickness": 11}
    model = points(x, expected, "Model", BLUE, "square", 9, error_y=bars, showlegend=is_first)
    return [model, points(x, observed, name, INK, symbol)] if len(x) else []


def by_age(checks: Sequence[MarkerCheck], marker: str) -> Figure:
    traces = _pair(_columns(checks, "usual"), "Median")
    traces += _pair(_columns(checks, "high"), "90th percentile", "diamond", is_first=False)
    y = lab_axis(marker, True, _columns(checks, "usual", "high")[1:])
    return graph("marker-by-age", traces, axis("Age"), y, 300)


def before_diagnosis(checks: Sequence[MarkerCheck], marker: str) -> Figure:
    columns = _columns(checks, "cases")
    x, y = axis("Years before diagnosis", autorange="reversed"), lab_axis(marker, True, columns[1:])
    return graph("marker-before-diagnosis", _pair(columns, "Median"), x, y, 300)


def residuals(checks: Sequence[MarkerCheck]) -> Figure:
    """Less the model's medians, beside which its ranges would be too narrow to see."""
    columns = _columns(checks, "residuals")
    columns[1:] = columns[1:] - columns[2]
    x, y = axis("Percentile of the residuals", type="category"), axis("Cohort less model, in logs")
    return graph("marker-residuals", _pair(columns, "Cohort"), x, y, 300)
