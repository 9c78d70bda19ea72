"""The lessons' figures, with type that can be read from the back of a room."""

from collections.abc import Sequence
from typing import Any

import numpy as np
from dash import html

from sojourn.engine.base.arrays import Bools, Floats
from sojourn.engine.base.words import percent
from sojourn.engine.figures import base
from sojourn.engine.figures.base import (
    BLUE,
    GREEN,
    GREY,
    INK,
    PALE,
    VERMILLION,
    Trace,
    axis,
    bars,
    line,
    points,
    share_axis,
)
from sojourn.engine.teaching.changepoint import STEP_YEARS, YEARS, Watched
from sojourn.engine.teaching.history import SPREADS, Person, Sweep, TwoThresholds
from sojourn.engine.teaching.lead_time import Found
from sojourn.engine.teaching.panel import Race

from ..shared import ui
from ..shared.ui import View

Axis = dict[str, Any]
CAUGHT = "Cancers caught"
_TYPE = {"size": 17}


def _graph(traces: Sequence[Trace], x: Axis, y: Axis, **layout: Any) -> View:
    """Its height comes from the style sheet, which fits it to the screen. Hover labels would miss when enlarged."""

    def large(one: Axis) -> Axis:
        return one | {"title": one["title"] | {"font": _TYPE}, "tickfont": {"size": 16}}

    others: dict[str, Any] = {
        name: large(value) if name[1:].startswith("axis") else value for name, value in layout.items()
    }
    legend = base.LEGEND | base.AT_THE_TOP | {"font": {"size": 16}, "traceorder": "normal"}
    graph = base.graph("lesson-figure", traces, large(x), large(y), legend=legend, hovermode=False, **others)
    return html.Div(ui.graph(graph), className="lesson-figure")


def _note(text: str, **place: Any) -> dict[str, Any]:
    return {"text": text, "showarrow": False, "font": _TYPE, **place}


def two_people(comparison: TwoThresholds, truth: bool) -> View:
    people = (comparison.high_and_healthy, comparison.low_with_cancer)
    names = ("Ann: no cancer", "Bea: cancer") if truth else ("Ann", "Bea")
    traces = [
        trace | {"xaxis": on, "showlegend": False}
        for person, on in zip(people, ("x", "x2"), strict=True)
        for trace in _person(person, truth)
    ]
    # Plotly leaves an empty trace out of the legend, and either person may have no alarm.
    traces += [trace | {"x": [None], "y": [None]} for trace in _person(people[0], truth) if trace["name"]]
    years = [axis("Years", domain=domain, dtick=1, range=[-0.2, 5]) for domain in ([0, 0.48], [0.52, 1])]
    levels = np.concatenate([np.r_[one.results, one.personal, one.fixed] for one in people])
    top = levels.max() + 0.16 * np.ptp(levels)  # room for the names
    titles = [
        _note(f"<b>{name}</b>", xref=f"{on} domain", x=0.5, yref="paper", y=1, yanchor="top")
        for name, on in zip(names, ("x", "x2"), strict=True)
    ]
    y = axis("Marker level", range=[levels.min() - 4, top])
    return _graph(traces, years[0], y, xaxis2=years[1], annotations=titles)


def _person(person: Person, truth: bool) -> list[Trace]:
    years, results, fixed, personal = person.years, person.results, person.fixed_alarms, person.personal_alarms
    return [
        line(years, person.fixed, "Fixed threshold", GREY, "dash", 3),
        points(years[fixed], results[fixed], "Fixed alarm", GREY, "square-open", 22),
        line(years, person.personal, "Personal threshold", BLUE, width=3, shape="hvh"),
        points(years[personal], results[personal], "Personal alarm", VERMILLION, "diamond", 18),
        *([line(years, person.true_level, "True level", GREEN, "dot", 3)] if truth else []),
        points(years[~personal], results[~personal], "", INK, size=12),
    ]


def by_spread(sweep: Sweep, at: int, truth: bool) -> View:
    traces = [
        line(SPREADS, sweep.personal, "Personal threshold", BLUE, width=4),
        line(SPREADS, sweep.fixed, "Fixed threshold", GREY, "dash", 4),
        line(SPREADS, sweep.personal_chance, "Personal, by chance", BLUE, "dot", 2),
        line(SPREADS, sweep.fixed_chance, "Fixed, by chance", GREY, "dot", 2),
        *([line(SPREADS, sweep.ideal, "Knowing each true normal", GREEN, "dashdot", 3)] if truth else []),
        points(SPREADS[[at]], sweep.fixed[[at]], "", GREY, "square", 16),
        points(SPREADS[[at]], sweep.personal[[at]], "", BLUE, size=16),
    ]
    x = axis("How much people differ, against the noise", range=[-0.1, 4.1], dtick=1, ticksuffix="×")
    return _graph(traces, x, share_axis(CAUGHT), shapes=[base.upright(float(SPREADS[at]))])


def changepoint(watched: Watched, now: float, truth: bool) -> View:
    """The results above, and the chance of each starting month below."""
    belief, start = watched.belief, watched.true_start
    corners = np.array([0, start, YEARS])
    level = watched.truth.at(corners, start)
    traces = [
        points(watched.years, watched.results, "Result", INK, size=12),
        bars(belief.starts, belief.chances, "Chance that it began that month", yaxis="y2", width=STEP_YEARS),
        *([line(corners, level, "True level", GREEN, "dot", 3)] if truth else []),
    ]
    future = {"type": "rect", "x0": now, "x1": YEARS, "y0": 0, "y1": 1, "yref": "paper", "layer": "below"}
    caption = {"text": "Not yet seen" * (now <= YEARS - 2), "font": _TYPE | {"color": GREY}}
    shapes = [future | {"fillcolor": base.faint(PALE), "line": {"width": 0}, "label": caption}]
    shown = np.r_[watched.results, level[0] - 12, level[-1] + 6]
    return _graph(
        traces,
        axis("Years", range=[-0.1, YEARS], dtick=1, anchor="y2"),
        axis("Marker level", domain=[0.36, 1], range=[shown.min() - 3, shown.max() + 3]),
        yaxis2=share_axis("Chance", domain=[0, 0.28], range=[0, max(0.1, 1.1 * belief.chances.max())], nticks=3),
        shapes=shapes + [base.upright(start, "", GREEN)] * truth,
    )


def panel(race: Race, truth: bool) -> View:
    entries = [*race.alone, race.panel]
    names = [*(one.markers[0] for one in race.alone), "Panel"]
    x, caught = np.arange(len(entries)), [one.point.sensitivity for one in entries]
    traces = [
        bars(x[:-1], caught[:-1], "One marker alone", GREY),
        bars(x[-1:], caught[-1:], "All together", BLUE),
        bars(x, [one.chance for one in entries], "By chance", PALE),
    ]
    if truth:
        traces.append(
            points(x, [one.truly_rising for one in entries], "Cancers with a true rise", GREEN, "diamond", 20)
        )
    labels = [f"{name}<br><b>{base.text(percent(share))}</b>" for name, share in zip(names, caught, strict=True)]
    ticks = axis(tickvals=x.tolist(), ticktext=labels, showgrid=False, range=[-0.5, x[-1] + 0.5])
    return _graph(traces, ticks, share_axis(CAUGHT), bargap=0.35, barmode="overlay")


def lives(men: Found, truth: bool) -> View:
    """One row for each man."""
    rows, test, over = np.arange(len(men.death)), np.full(len(men.death), men.age), men.overdiagnosed

    def spans(stop: Floats, chosen: Bools, name: str, colour: str) -> Trace:
        x = np.column_stack([test, stop, np.full(len(rows), np.nan)])[chosen].ravel()
        return line(x, rows[chosen].repeat(3), name, colour, width=12)

    traces = [spans(men.death, np.full(len(rows), True), "" if truth else "Life after the test", PALE)]
    if truth:
        traces += [
            spans(men.diagnosis, ~over, "Lead time", BLUE),
            points(men.diagnosis[~over], rows[~over], "Symptoms, with no test", GREEN, "diamond", 20),
            spans(men.death, over, "Overdiagnosed", VERMILLION),
        ]
    marked = over & truth  # in the bar's colour, since a short life's bar is hidden behind its cross
    traces.append(points(men.death[~marked], rows[~marked], "Death, other cause", INK, "x", 16))
    traces.append(points(men.death[marked], rows[marked], "", VERMILLION, "x", 16))
    x = axis(f"Age, from the test at {men.age:g}", range=[men.age - 0.5, max(men.death.max(), 100) + 1], dtick=5)
    y = axis(f"{len(rows)} of the men", showticklabels=False, showgrid=False, range=[-0.7, len(rows) - 0.3])
    return _graph(traces, x, y)
