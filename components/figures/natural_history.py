"""Figures of the natural-history model."""

import numpy as np

from engine.arrays import Floats
from engine.natural_history.curves import Band
from engine.natural_history.overdiagnosis import OverdiagnosisTable

from ..ui import View
from .base import DASHES, SERIES, axis, band, graph, line, share_axis


def share_curve(id: str, x: Floats, curve: Band, x_title: str, y_title: str) -> View:
    traces = [band(x, curve.low, curve.high, "95% credible band"), line(x, curve.median, "Median", legendrank=1)]
    return graph(id, traces, axis(x_title), share_axis(y_title, range=[0, min(1.02, 1.1 * curve.high.max())]))


def by_threshold(result: OverdiagnosisTable, measure: str) -> View:
    """One line for each age at the screen."""
    order, estimate, traces = np.argsort(result.settings.thresholds), result.estimates[measure], []
    x = np.array(result.settings.thresholds)[order]
    for a, age in enumerate(result.settings.ages):
        colour, (value, low, high) = SERIES[a % 4], (part[a, order] for part in estimate)
        traces.append(band(x, low, high, colour=colour))
        traces.append(line(x, value, f"Age {age:g}", colour, DASHES[(a + a // 4) % 4], 2, mode="lines+markers"))
    y = share_axis(measure.capitalize(), range=None, rangemode="tozero")
    return graph(f"{measure}-by-threshold", traces, axis("Threshold, in the lab's units"), y, 260)
