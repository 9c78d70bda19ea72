"""What was set aside or changed on the way from the file to the cohort."""

from typing import Literal

import numpy as np

from ..arrays import Bools, Ints
from ..record import Record


class Finding(Record):
    action: Literal["Set aside", "Changed"]
    reason: str
    rows: tuple[int, ...]  # as numbered in the user's file


class Audit:
    """Tracks which rows are still in, and why the others are not."""

    def __init__(self, rows: Ints) -> None:
        self.rows = rows
        self.kept = np.ones(len(rows), dtype=bool)
        self.findings: list[Finding] = []

    def set_aside(self, chosen: Bools, reason: str) -> None:
        self._note("Set aside", chosen, reason)
        self.kept &= ~chosen

    def changed(self, chosen: Bools, reason: str) -> None:
        self._note("Changed", chosen, reason)

    def _note(self, action: Literal["Set aside", "Changed"], chosen: Bools, reason: str) -> None:
        if rows := self.rows[chosen & self.kept].tolist():
            self.findings.append(Finding(action=action, reason=reason, rows=tuple(rows)))
