"""The figure of a study plan."""

from collections.abc import Mapping, Sequence

import numpy as np

from ..planning.power import TARGETS, Power
from ..planning.words import every
from .base import DASHES, PALE, SERIES, Figure, axis, graph, line, points, share_axis, whiskers


def power_curves(by_spacing: Mapping[float, Sequence[Power]]) -> Figure:
    """Whiskers are the simulation's 95% intervals."""
    most = 1.05 * max(one.cases for rows in by_spacing.values() for one in rows)
    traces = [line([0, most], [target, target], "", PALE, "dot", 1.5, hoverinfo="skip") for target in TARGETS]
    for (gap, rows), colour, dash in zip(by_spacing.items(), SERIES, DASHES, strict=False):
        cases, (power, low, high) = [one.cases for one in rows], np.array([one.interval for one in rows]).T
        traces.append(line(cases, power, f"A test {every(gap)}", colour, dash))
        traces.append(points(cases, power, "", colour, error_y=whiskers(power, low, high, colour)))
    return graph("plan-power", traces, axis("Cases", range=[0, most], hoverformat=","), share_axis("Power"), 340)
