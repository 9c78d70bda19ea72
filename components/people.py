"""Choosing one person. A person goes by their position in the cohort, so that no ID reaches an address."""

from typing import Any

import dash_mantine_components as dmc

from engine.arrays import Ints
from engine.cohort.data import Cohort

from .ui import View

MOST_OFFERED = 2_000


def options(cohort: Cohort, people: Ints | list[int]) -> list[dict[str, str]]:
    return [{"value": str(i), "label": f"{cohort.ids[i]}{' (case)' * int(cohort.is_case[i])}"} for i in people]


def chooser(id: object, cohort: Cohort, people: Ints, **props: Any) -> View:
    """It opens on the first of `people`."""
    usual = {"value": str(people[0]), "data": options(cohort, people[:MOST_OFFERED]), "w": 200}
    return dmc.Select(
        id=id,
        label="Person",
        searchable=True,
        limit=50,
        allowDeselect=False,
        nothingFoundMessage="No such ID",
        **usual | props,
    )
