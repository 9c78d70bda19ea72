"""One person's results against their thresholds."""

from collections.abc import Sequence
from typing import Any

import numpy as np

from ..base.arrays import Bools, Floats
from ..baseline.personal import Limits
from .base import (
    BLUE,
    DASHES,
    GREY,
    INK,
    VERMILLION,
    Figure,
    Trace,
    axis,
    band,
    faint,
    graph,
    lab_axis,
    line,
    points,
    text,
    upright,
)


def _results(x: Floats, values: Floats, flagged: Bools, counted: Bools) -> list[Trace]:
    kinds = (
        (counted & ~flagged, "Result", INK, "circle", 9),
        (counted & flagged, "Flagged", VERMILLION, "diamond", 13),
        (~counted, "Left out", GREY, "circle-open", 9),
    )
    dots = [points(x[chosen], values[chosen], *style) for chosen, *style in kinds if chosen.any()]  # type: ignore[arg-type]
    dots = [trace | {"showlegend": trace["name"] != "Result"} for trace in dots]  # it takes room, and says nothing
    joined = counted & ~np.isnan(values)
    return [
        line(x[joined], values[joined], "", faint(INK, 0.35), width=1.2, hoverinfo="skip", hovertemplate=None),
        *dots,
    ]


def personal_limits(
    limits: Limits,
    results: Sequence[float],
    labels: Sequence[str],
    left_out: Sequence[int],
    restarts: Sequence[int],
    title: str,
    logarithmic: bool,
) -> Figure:
    """Each result between the limits that its earlier ones gave it, and the limits for the next."""
    values, x = np.array(results, dtype=float), np.arange(len(results) + 1.0)
    edges = np.repeat(x, 2) + np.tile([-0.5, 0.5], len(x))
    threshold, other = np.repeat(limits.threshold, 2), np.repeat(limits.other_limit, 2)
    traces = [
        band(edges, other, threshold, "Usual range"),
        line(edges, threshold, "Threshold", BLUE),
        line(edges[[0, -1]], [limits.fixed] * 2, "Usual cut-off", GREY, "dash", 2),
        *_results(x[:-1], values, limits.flagged | limits.past_fixed, ~np.isin(x[:-1], left_out)),
    ]
    shown = x[::-1][:: -(-len(x) // 12)].astype(int)
    ticks = {"tickvals": shown.tolist(), "ticktext": [text([*labels, "Next"][i]) for i in shown]}
    y = lab_axis(title, logarithmic, np.r_[values, threshold, other, limits.fixed])
    lines = [upright(position - 0.5) for position in restarts]
    return graph(
        "personal-limits",
        traces,
        axis("Result", showgrid=False, range=[-0.5, x[-1] + 0.5], **ticks),
        y,
        340,
        shapes=lines,
    )


def timeline(
    id: str,
    years: Floats,
    values: Floats,
    flagged: Bools,
    thresholds: dict[str, Floats],
    title: str,
    logarithmic: bool,
    end: tuple[float, str] | None,
) -> Figure:
    """Values over the years since the first visit, with up to two rules' thresholds, and the end of follow-up."""
    mode = "lines" if len(years) > 1 else "markers"
    traces = [
        line(years, limit, name, colour, dash, 2, "hvh", connectgaps=True, mode=mode)
        for (name, limit), colour, dash in zip(thresholds.items(), (BLUE, GREY), DASHES, strict=False)
    ]
    traces += _results(years, values, flagged, np.ones(len(years), dtype=bool))
    y = lab_axis(title, logarithmic, np.r_[values, *thresholds.values()])
    x, shapes = years_axis(years, end)
    return graph(id, traces, x, y, 280, shapes=shapes, showlegend=True)


def years_axis(years: Floats, end: tuple[float, str] | None) -> tuple[dict[str, Any], list[dict[str, Any]]]:
    """With a line at the end of follow-up, if there is one."""
    span, marks = max(end[0] if end else years[-1], 0.1), []
    if end:
        colour = VERMILLION if end[1] == "Diagnosis" else GREY
        marks.append(upright(end[0], colour=colour) | {"name": end[1], "showlegend": True})
    return axis("Years since the first visit", range=[-0.03 * span, 1.03 * span]), marks
