"""What was set aside or changed on the way from the file to the cohort."""

from collections.abc import Iterator
from typing import Literal

import numpy as np

from ..base.arrays import Bools, Ints
from ..base.record import Record

Action = Literal["Set aside", "Changed"]


class Finding(Record):
    action: Action
    reason: str
    rows: tuple[int, ...]  # as numbered in the user's file
    visits: tuple[int, ...] = ()  # of a wide file: which of each row's visits is meant
    in_people_table: bool = False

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

    def set_aside(self, chosen: Bools, reason: str) -> None:
        self._note("Set aside", chosen, reason)
        self.kept &= ~chosen

    def changed(self, chosen: Bools, reason: str) -> None:
        self._note("Changed", chosen, reason)

    def _note(self, action: Action, chosen: Bools, reason: str) -> None:
        chosen = chosen & self.kept
        if chosen.any():
            visits = [] if self.visits is None else self.visits[chosen].tolist()
            self.findings.append(Finding(action=action, reason=reason, rows=self.rows[chosen].tolist(), visits=visits))
