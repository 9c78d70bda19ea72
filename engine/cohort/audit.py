"""What was set aside or changed on the way from the file to the cohort."""

from collections.abc import Iterator, Sequence
from itertools import zip_longest
from typing import Literal

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Ints
from ..base.record import Record

Action = Literal["Set aside", "Changed"]
SEVERAL = 3  # what this many people share says nothing of any one of them


class Finding(Record):
    action: Action
    reason: str
    rows: tuple[int, ...]  # as numbered in the user's file
    visits: tuple[int, ...] = ()  # of a wide file: which of each row's visits is meant
    in_people_table: bool = False
    answers: tuple[str, ...] = ()  # those of `only` or `read_as` that the reason quotes
    is_personal: bool = False  # they are about so few people that they may hold someone's ID or result

    def places(self) -> Iterator[str]:
        """`4`, or in a wide file `4 (visit 2)`."""
        if self.visits:
            return (f"{row} (visit {visit})" for row, visit in zip(self.rows, self.visits, strict=True))
        return map(str, self.rows)


class Audit:
    """Tracks which rows are still in, and why the others are not."""

    def __init__(self, rows: Ints, visits: Ints | None = None) -> None:
        self.rows, self.visits = rows, visits
        self.kept = np.ones(len(rows), dtype=bool)
        self.findings: list[Finding] = []

    def set_aside(self, chosen: Bools, reason: str, **more: object) -> None:
        self.note("Set aside", chosen & self.kept, reason, **more)
        self.kept &= ~chosen

    def changed(self, chosen: Bools, reason: str) -> None:
        self.note("Changed", chosen & self.kept, reason)

    def note(self, action: Action, chosen: Bools, reason: str, **more: object) -> None:
        if chosen.any():
            rows, visits = self.rows[chosen].tolist(), [] if self.visits is None else self.visits[chosen].tolist()
            self.findings.append(Finding(action=action, reason=reason, rows=rows, visits=visits, **more))


def every_row(found: Sequence[Finding]) -> pd.DataFrame:
    """With columns for the table and the visit only where the layout has them."""
    rows = [
        ("people" if one.in_people_table else "main", row, visit, one.action, one.reason)
        for one in found
        for row, visit in zip_longest(one.rows, one.visits)
    ]
    table = pd.DataFrame(rows, columns=["table", "row", "visit", "action", "reason"]).astype({"visit": "Int64"})
    needed = {"table": any(one.in_people_table for one in found), "visit": any(one.visits for one in found)}
    return table.sort_values(list(table.columns)).drop(columns=[name for name in needed if not needed[name]])
