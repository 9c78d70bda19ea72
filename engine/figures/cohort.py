"""A cohort's trajectories."""

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats
from ..cohort.data import Cohort
from ..cohort.scale import shown_values
from .base import BLUE, VERMILLION, Figure, Trace, axis, faint, graph, lab_axis, line

MOST_PEOPLE, MOST_VISITS = 60, 3_000  # drawn in each group; the median uses everyone


def trajectories(cohort: Cohort, marker: str) -> dict[str, Figure]:
    """One figure for the cases and one for the controls, on the same axes."""
    values, logarithmic = shown_values(cohort, marker), cohort.marker(marker).transform != "none"
    groups = {
        "Cases": (cohort.is_case, VERMILLION, "diagnosis"),
        "Controls": (cohort.is_control, BLUE, "the end of follow-up"),
    }
    drawn = {name: _some_visits(cohort, people, values) for name, (people, _, _) in groups.items() if people.any()}
    shown = np.any([np.zeros(len(values), dtype=bool), *drawn.values()], axis=0)
    y, longest = lab_axis(marker, logarithmic, values[shown]), cohort.lag[shown].max(initial=0.1)
    figures = {}
    for name, visits in drawn.items():
        people, colour, end = groups[name]
        traces = [_people(cohort, visits, values, colour), _median(cohort, people, values, colour)]
        x = axis(f"Years before {end}", range=[1.02 * longest, -0.02 * longest])
        figures[name] = graph(f"trajectories-{name.lower()}", traces, x, y)
    return figures


def _some_visits(cohort: Cohort, people: Bools, values: Floats) -> Bools:
    chosen = np.random.default_rng(0).permutation(np.flatnonzero(people))[:MOST_PEOPLE]
    visits = np.isin(cohort.person, chosen) & ~np.isnan(values)
    return np.asarray(visits & (np.cumsum(visits) % (visits.sum() // MOST_VISITS + 1) == 0))


def _people(cohort: Cohort, visits: Bools, values: Floats, colour: str) -> Trace:
    gaps = np.flatnonzero(np.diff(cohort.person[visits])) + 1
    x, y = np.insert(cohort.lag[visits], gaps, np.nan), np.insert(values[visits], gaps, np.nan)
    dots = {"size": 3, "color": faint(colour, 0.45)}
    return line(x, y, "One person", faint(colour, 0.28), width=1, mode="lines+markers", marker=dots)


def _median(cohort: Cohort, people: Bools, values: Floats, colour: str) -> Trace:
    visits = people[cohort.person] & ~np.isnan(values)
    table = pd.DataFrame({"lag": cohort.lag[visits], "value": values[visits]})
    bins = int(np.clip(len(table) // 25, 1, 14))
    medians = table.groupby(table["lag"].rank(method="min") * bins // (len(table) + 1)).median()
    return line(medians["lag"], medians["value"], "Median of all", colour, width=3)
