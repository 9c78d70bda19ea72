"""The one graph factory, with its colours and its kinds of trace."""

import html
import zlib
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import ArrayLike
from pydantic_core import to_json

from ..base.arrays import Floats

Trace = dict[str, Any]
Plot: TypeAlias = Any  # a `plotly.graph_objects.Figure`, which has no types
Dash = Literal["solid", "dash", "dot", "dashdot", "longdash"]

# Okabe and Ito's colours. Blue is the rule or the posterior, vermillion disease or a flag, and grey what they are
# compared with.
BLUE, VERMILLION, GREEN, PURPLE, GREY, PALE = "#0072B2", "#D55E00", "#009E73", "#CC79A7", "#66707a", "#aab2ba"
SERIES = (BLUE, VERMILLION, GREEN, PURPLE)
DASHES: tuple[Dash, ...] = ("solid", "dash", "dashdot", "longdash")
FONT = 'Inter, ui-sans-serif, system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif'
INK, RULE = "#2b3640", "#e9edf1"
LEGEND = {
    "orientation": "h",
    "x": 0,
    "y": 1.02,
    "yanchor": "bottom",
    "font": {"size": 12},
    "itemclick": False,
    "itemdoubleclick": False,
}
# Placed from the plot's own top, a legend lands on the curves when a phone is turned and it needs fewer lines.
AT_THE_TOP = {"yref": "container", "y": 1, "yanchor": "top"}
# Plotly's own toolbar would offer to upload the chart, patients and all.
CONFIG: Any = {"showSendToCloud": False, "displayModeBar": False, "responsive": True}
_MANY = 30  # numbers


class Figure(NamedTuple):
    id: str
    content: dict[str, Any]  # Plotly's `data` and `layout`
    height: int

    def plotly(self) -> Plot:
        from .plot import PrivateFigure  # slow to import, and the dashboard does without

        return PrivateFigure(self.content, layout_template="none", layout_height=self.height + 100)


def text(users: object) -> str:
    """Plotly reads titles, names and hover text as HTML."""
    return html.escape(str(users), quote=False)


def faint(colour: str, opacity: float = 0.16) -> str:
    red, green, blue = bytes.fromhex(colour[1:])
    return f"rgba({red},{green},{blue},{opacity})"


def numbers(values: ArrayLike) -> list[Any]:
    """Short in JSON, with a gap for what is not finite. Dates and categories pass through as text."""
    array = np.asarray(values)
    if array.dtype.kind in "UO":
        return [text(value) for value in array]
    if array.size > _MANY and np.isfinite(array).all():  # the same six digits, all at once
        shift = 10.0 ** (5 - np.floor(np.log10(np.abs(array, dtype=float) + (array == 0))))
        if 1 <= shift.min() <= shift.max() <= 1e22:  # these powers of ten are exact
            return list(((array * shift).round() / shift).tolist())
    return [float(f"{value:.6g}") if abs(value) < np.inf else None for value in array.astype(float).tolist()]


def line(
    x: ArrayLike,
    y: ArrayLike,
    name: str = "",
    colour: str = BLUE,
    dash: Dash = "solid",
    width: float = 2.5,
    shape: str = "linear",
    **more: Any,
) -> Trace:
    style = {"color": colour, "dash": dash, "width": width, "shape": shape}
    return _trace(x, y, name) | {"mode": "lines", "line": style} | more


def points(
    x: ArrayLike, y: ArrayLike, name: str = "", colour: str = BLUE, symbol: str = "circle", size: float = 9, **more: Any
) -> Trace:
    style = {
        "color": colour,
        "symbol": symbol,
        "size": size,
        "line": {"color": "white" if "open" not in symbol else colour, "width": 1.5},
    }
    return _trace(x, y, name) | {"mode": "markers", "marker": style, "cliponaxis": False} | more


def whiskers(value: ArrayLike, low: ArrayLike, high: ArrayLike, colour: str = BLUE) -> dict[str, Any]:
    up, down = numbers(np.subtract(high, value)), numbers(np.subtract(value, low))
    return {"array": up, "arrayminus": down, "color": faint(colour, 0.6), "thickness": 1.5, "width": 0}


def bars(x: ArrayLike, y: ArrayLike, name: str = "", colour: str = BLUE, **more: Any) -> Trace:
    return _trace(x, y, name) | {"type": "bar", "marker": {"color": colour}} | more


def band(x: ArrayLike, low: ArrayLike, high: ArrayLike, name: str = "", colour: str = BLUE) -> Trace:
    there = np.asarray(x)
    outline = line(np.r_[there, there[::-1]], np.r_[low, np.asarray(high)[::-1]], name, colour, width=0)
    return outline | {"fill": "toself", "fillcolor": faint(colour), "hoverinfo": "skip", "hovertemplate": None}


def histogram_below(draws: ArrayLike, edges: Floats, total: float, name: str, colour: str) -> Trace:
    """Draws of a time, in the strip that `under` makes. The bars add up to `total`, less what falls outside."""
    shares = np.histogram(draws, edges)[0] * total / max(np.size(draws), 1)
    return bars((edges[1:] + edges[:-1]) / 2, shares, name, faint(colour, 0.65), yaxis="y2")


def under(y: dict[str, Any]) -> dict[str, Any]:
    """Arguments for `graph`, which leave a strip below the main plot."""
    strip = share_axis(
        "", domain=[0, 0.17], range=None, showticklabels=False, showgrid=False, autorangeoptions={"include": [0, 0.12]}
    )
    return {"y": y | {"domain": [0.21, 1]}, "yaxis2": strip, "barmode": "overlay", "bargap": 0.05, "height": 340}


def _trace(x: ArrayLike, y: ArrayLike, name: str) -> Trace:
    hover = "%{x}, %{y}<extra>%{fullData.name}</extra>" if name else "%{x}, %{y}<extra></extra>"
    return {
        "type": "scatter",
        "x": numbers(x),
        "y": numbers(y),
        "name": text(name),
        "showlegend": bool(name),
        "hovertemplate": hover,
    }


def axis(title: str = "", **more: Any) -> dict[str, Any]:
    return {
        "title": {"text": text(title), "standoff": 8, "font": {"size": 13}},
        "gridcolor": RULE,
        "linecolor": PALE,
        "zeroline": False,
        "automargin": True,
        "fixedrange": True,  # so that a finger scrolls the page, not the plot
        "hoverformat": ".3~g",
        "exponentformat": "e",
    } | more


def share_axis(title: str, **more: Any) -> dict[str, Any]:
    return axis(title, **{"tickformat": ".0%", "hoverformat": ".1%", "range": [0, 1.02]} | more)


def lab_axis(title: str, logarithmic: bool, values: ArrayLike) -> dict[str, Any]:
    """An axis in the lab's units that covers `values`, with round ticks."""
    known = np.asarray(values, dtype=float)
    known = known[np.isfinite(known) & ((known > 0) | (not logarithmic))]
    if not known.size:
        return axis(title)
    low, high = (np.log10 if logarithmic else np.asarray)([known.min(), known.max()])
    margin = 0.07 * (high - low) or 0.3
    if not logarithmic:
        return axis(title, range=[low - margin, high + margin])
    steps = (1,) if high - low > 2.7 else (1, 2, 5) if high - low > 0.9 else (1, 1.5, 2, 3, 4, 5, 7)
    powers = range(int(low) - 2, int(high) + 2, max(1, int(high - low) // 6))
    ticks = [float(f"{step}e{power}") for power in powers for step in steps]
    labels = {"tickvals": ticks, "ticktext": [f"{tick:,g}" for tick in ticks]} if high - low > 0.3 else {}
    return axis(title, type="log", range=[low - margin, high + margin], **labels)


def upright(x: float | str, label: str = "", colour: str = GREY) -> dict[str, Any]:
    """A vertical line, for a figure's `shapes`."""
    caption = {
        "text": text(label),
        "textposition": "end",
        "textangle": 0,
        "xanchor": "right",
        "yanchor": "top",
        "font": {"size": 12, "color": INK},
    }
    return {
        "type": "line",
        "x0": x,
        "x1": x,
        "y0": 0,
        "y1": 1,
        "yref": "paper",
        "line": {"color": colour, "width": 1.5, "dash": "dot"},
        "label": caption,
    }


def graph(
    id: str, traces: Sequence[Trace], x: dict[str, Any], y: dict[str, Any], height: int = 320, **layout: Any
) -> Figure:
    figure = {
        "data": list(traces),
        "layout": {
            "xaxis": x,
            "yaxis": y,
            "font": {"family": FONT, "size": 12, "color": INK},
            "margin": {"l": 8, "r": 14, "t": 8, "b": 8},
            "legend": LEGEND | AT_THE_TOP,
            "showlegend": any(trace["showlegend"] for trace in traces),
            "hovermode": "closest",
            "hoverlabel": {"namelength": -1},
            "dragmode": False,
            "datarevision": zlib.crc32(
                to_json(traces, fallback=repr)
            ),  # Plotly skips the redraw while this stays the same
            "paper_bgcolor": "white",
            "plot_bgcolor": "white",
        }
        | layout,
    }
    return Figure(id, figure, height)
