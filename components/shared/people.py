"""Choosing one person. A person goes by their position in the cohort, so that no ID reaches an address."""

from contextlib import suppress
from typing import Any

import dash_mantine_components as dmc
import numpy as np

from sojourn.engine.base.arrays import Ints
from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.cohort.scale import shown_values

from .address import Address
from .ui import View

MOST_OFFERED = 2_000
CASE = " (case)"


def label(cohort: Cohort, person: int) -> str:
    return f"{cohort.ids[person]}{CASE * int(cohort.is_case[person])}"


def visit_time(cohort: Cohort, written: Any) -> str:
    """A date, or a number in the file's unit."""
    return f"{round(written, 2):g}" if cohort.time_unit else str(written)


def in_order(cohort: Cohort, people: Ints) -> Ints:
    """Cases first, and by ID with 9 before 10. A cohort keeps its people in the order of text."""
    return people[np.lexsort((people, np.strings.str_len(cohort.ids[people]), ~cohort.is_case[people]))]


def options(cohort: Cohort, people: Ints | list[int]) -> list[dict[str, str]]:
    return [{"value": str(i), "label": label(cohort, i)} for i in people]


def chosen(address: Address, cohort: Cohort) -> int:
    position = address.get("person")
    if position and not (position.isdecimal() and len(position) < 10 and int(position) < len(cohort.ids)):
        raise InputError("This address names someone who is not in the cohort. Choose a person.")
    return int(position) if position else telling_case(cohort)


def chooser(address: Address, cohort: Cohort, people: Ints, **props: Any) -> View:
    first = []
    with suppress(InputError):
        first.append(chosen(address, cohort))
    offered = options(cohort, list(dict.fromkeys([*first, *in_order(cohort, people)[:MOST_OFFERED]])))
    usual = {"value": str(first[0]) if first else None, "data": offered, "w": 200}
    return dmc.Select(
        id=address.id("person"),
        label="Person",
        searchable=True,
        selectFirstOptionOnChange=True,
        filter={"function": "findPeople"},  # from assets/controls.js
        limit=50,
        allowDeselect=False,
        nothingFoundMessage="No such ID" + f" among the first {MOST_OFFERED:,}" * (len(people) > MOST_OFFERED),
        **usual | props,
    )


def telling_case(cohort: Cohort) -> int:
    """Someone to open on: of the cases with many visits, the one whose first marker moved most."""
    ranks, first = np.nan_to_num(shown_values(cohort, cohort.marker_names[0])).argsort().argsort(), cohort.first_visit
    moved = np.abs(ranks[first[1:] - 1] - ranks[first[:-1]])
    return int(np.lexsort((moved, np.minimum(np.diff(first), 6), cohort.is_case))[-1])
