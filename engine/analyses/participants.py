"""Who is in a cohort, by status: a paper's Table 1."""

from collections.abc import Iterator

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats
from ..base.words import UNKNOWN, figure, percent
from ..cohort.data import Cohort
from ..cohort.scale import shown_values
from ..screening.groups import STAGES, is_known, own_groups

FEWEST = 5  # the quartiles of fewer would give away single people's values
CONVENTIONS = (
    f"Median (quartiles), or number (per cent). Covariates are at the first visit. Fewer than {FEWEST} values are not "
    "summarised."
)


def participants(cohort: Cohort) -> pd.DataFrame:
    """As text, with a column for each status."""
    statuses = {"Cases": cohort.is_case, "Controls": cohort.is_control, "Competing event": cohort.competing}
    columns = {name: dict(_rows(cohort, people)) for name, people in statuses.items() if people.any()}
    return pd.DataFrame(columns).rename_axis("Characteristic")


def _rows(cohort: Cohort, people: Bools) -> Iterator[tuple[str, str]]:
    first, last, visits = cohort.first_visit[:-1], cohort.first_visit[1:] - 1, people[cohort.person]
    yield "People", f"{people.sum():,}"
    for name, values in cohort.covariates.items():
        at_first = values[first]
        groups = own_groups(name, at_first, np.ones_like(people))
        yield from ((f"{name}: {group.name}", _count(group.visits[people])) for group in groups)
        if not groups and values.dtype.kind == "f":
            yield name, _quartiles(at_first[people])
        if not is_known(at_first).all():
            yield f"{name}: missing", _count(~is_known(at_first)[people])
    for code, name in STAGES.items() if cohort.has_stages else ():
        yield f"Stage: {name}", _count(cohort.stage[people] == code) if cohort.is_case[people].any() else UNKNOWN
    yield "Visits", f"{visits.sum():,}"
    yield "Visits a person", _quartiles(np.diff(cohort.first_visit)[people] * 1.0, whole=True)
    yield "Months between visits", _quartiles(12 * np.diff(cohort.time)[(np.diff(cohort.person) == 0) & visits[1:]])
    yield "Years from the first visit to the end", _quartiles(cohort.lag[first[people]])
    yield "Months from the last visit to the end", _quartiles(12 * cohort.lag[last[people]])
    for name in cohort.marker_names:
        values = shown_values(cohort, name)
        yield f"{name} at the first visit", _quartiles(values[first[people]])
        yield f"{name} at the last visit", _quartiles(values[last[people]])
        if np.isnan(values).any():
            yield f"{name}: visits without it", _count(np.isnan(values[visits]))


def _count(holds: Bools) -> str:
    return f"{holds.sum():,} ({percent(float(holds.mean()))})"


def _quartiles(values: Floats, whole: bool = False) -> str:
    if len(known := values[~np.isnan(values)]) < FEWEST:
        return UNKNOWN
    low, median, high = (f"{one:g}" if whole else figure(one) for one in np.quantile(known, [0.25, 0.5, 0.75]))
    return f"{median} ({low} to {high})"
