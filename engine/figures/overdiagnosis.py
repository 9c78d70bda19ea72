"""Figures of what screening does to a population."""

from collections.abc import Mapping, Sequence
from itertools import cycle
from typing import Any

import numpy as np

from ..base.words import figure, percent
from ..policy.overdiagnosis import OverdiagnosisTable
from ..policy.programmes import Programme, Yield
from .base import DASHES, SERIES, Figure, axis, band, graph, line, points, share_axis


def by_threshold(result: OverdiagnosisTable, measure: str) -> Figure:
    """One line for each age at the screen."""
    estimate, x, traces = result.estimates[measure], result.settings.thresholds, []
    for a, age in enumerate(result.settings.ages):
        colour, (value, low, high) = SERIES[a % 4], (part[a] for part in estimate)
        traces.append(band(x, low, high, colour=colour))
        traces.append(line(x, value, f"Age {age:g}", colour, DASHES[(a + a // 4) % 4], 2, mode="lines+markers"))
    y = share_axis(measure.capitalize(), range=None, rangemode="tozero")
    return graph(f"{measure}-by-threshold", traces, axis("Threshold, in the lab’s units"), y, 260)


def trade_off(programmes: Mapping[str, Programme], yields: Sequence[Yield], staged: bool) -> Figure:
    """Benefit against overdiagnosis, as each programme's threshold moves."""
    traces = []
    for (name, programme), found, colour, dash in zip(programmes.items(), yields, cycle(SERIES), cycle(DASHES)):
        thresholds, benefit = (
            programme.nearby_thresholds(),
            found.spread_averted if staged else found.found - found.overdiagnosed,
        )
        order = np.argsort(thresholds)
        labels = [
            f"PEB at {percent(one, 1)}" if programme.rule == "peb" else f"above {figure(one, 2)}"
            for one in thresholds[order]
        ]
        hover: dict[str, Any] = {"text": labels, "hovertemplate": "%{text}: %{x}, %{y}<extra></extra>"}
        traces.append(
            line(
                found.overdiagnosed[order],
                benefit[order],
                f"Programme {name}",
                colour,
                dash,
                2,
                mode="lines+markers",
                **hover,
            )
        )
        traces.append(points(found.overdiagnosed[:1], benefit[:1], "", colour, "diamond", 15))
    y = axis("Found before they would have spread" if staged else "Found earlier", rangemode="tozero")
    return graph("trade-off", traces, axis("Overdiagnosed, per 1,000 people", rangemode="tozero"), y, 360)
