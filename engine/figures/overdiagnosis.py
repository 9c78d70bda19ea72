"""Figures of what screening does to a population."""

from collections.abc import Mapping
from itertools import cycle
from typing import Any

import numpy as np

from ..policy.frontier import FrontierSettings, Searched
from ..policy.outcomes import MEASURES
from ..policy.overdiagnosis import OverdiagnosisTable
from ..policy.uncertainty import Estimate
from . import base
from .base import DASHES, SERIES, Figure, Trace, axis, band, graph, line, points, share_axis, whiskers

_MARKS = ((base.VERMILLION, "diamond"), (base.GREEN, "star"), (base.PURPLE, "square"))


def by_threshold(result: OverdiagnosisTable, measure: str) -> Figure:
    """One line for each age at the screen."""
    estimate, x, traces = result.estimates[measure], result.settings.thresholds, []
    for a, age in enumerate(result.settings.ages):
        colour, (value, low, high, _) = SERIES[a % 4], estimate.at(a)
        traces.append(band(x, low, high, colour=colour))
        traces.append(line(x, value, f"Age {age:g}", colour, DASHES[(a + a // 4) % 4], 2, mode="lines+markers"))
    y = share_axis(measure.capitalize(), range=None, rangemode="tozero")
    return graph(f"{measure}-by-threshold", traces, axis("Threshold, in the lab’s units"), y, 260)


def _per_thousand(measure: str, **more: Any) -> dict[str, Any]:
    return axis(f"{MEASURES[measure].title}, per 1,000", **more)


def trade_off(programmes: Mapping[str, Mapping[str, Estimate]], benefit: str) -> Figure:
    """Benefit against overdiagnosis, with their intervals."""
    traces = []
    for (name, found), (colour, symbol) in zip(programmes.items(), cycle(_MARKS)):
        x, y = (np.array(found[measure][:3])[:, None] for measure in ("overdiagnosed", benefit))
        bars = {"error_x": whiskers(x[0], x[1], x[2], colour), "error_y": whiskers(y[0], y[1], y[2], colour)}
        traces.append(points(x[0], y[0], name, colour, symbol, 14, **bars))
    x_axis, y_axis = (_per_thousand(measure, rangemode="tozero") for measure in ("overdiagnosed", benefit))
    return graph("trade-off", traces, x_axis, y_axis, 360)


def frontier(
    searched: Searched, benefit: str, settings: FrontierSettings, unbeaten: list[int], marked: Mapping[str, int]
) -> Figure:
    """Each point carries its programme's words, for a click."""
    y, x = (searched.estimates[measure].value for measure in (benefit, settings.cost))

    def hover(i: int) -> str:
        shown = dict.fromkeys((benefit, "overdiagnosed", "tests", "biopsies"))
        lines = [f"{MEASURES[name].title}: {searched.estimates[name].at(i).in_words()[0]}" for name in shown]
        return "<br>".join(map(base.text, [*searched.programmes[i].describe().split("; "), *lines]))

    def some(chosen: list[int], name: str, colour: str, symbol: str, size: float) -> Trace:
        more: dict[str, Any] = {
            "text": [hover(i) for i in chosen],
            "customdata": [searched.programmes[i].words() for i in chosen],
            "hovertemplate": "%{text}<extra></extra>",
            "hoverlabel": {"bgcolor": "white", "font": {"color": base.INK}},
        }
        return points(x[chosen], y[chosen], name, colour, symbol, size, **more)

    traces = [
        some(sorted(set(range(len(x))) - set(unbeaten)), "Beaten", base.PALE, "circle", 7),
        line(x[unbeaten], y[unbeaten], width=1.5, shape="hv", hoverinfo="skip", hovertemplate=None),
        some(unbeaten, "Nothing beats these", base.BLUE, "circle", 10),
        *(some([i], name, *mark, 17) for (name, i), mark in zip(marked.items(), cycle(_MARKS))),
    ]
    budget = base.upright(min(float(settings.budget or x[0]), 1.05 * float(x.max())), "Budget")
    return graph(
        "frontier", traces, _per_thousand(settings.cost, tickformat=",~g"), _per_thousand(benefit), 420, shapes=[budget]
    )
