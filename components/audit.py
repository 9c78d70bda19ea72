"""A cohort's audit."""

from collections.abc import Sequence

import pandas as pd

from engine.cohort.audit import Finding
from engine.errors import some

from . import ui
from .ui import View


def counts(numbers: dict[str, int], has_outcomes: bool) -> View:
    names = numbers if has_outcomes else ("people", "visits")
    return ui.stats(*((f"{numbers[name]:,}", name) for name in names))


def findings(found: Sequence[Finding]) -> View:
    if not found:
        return ui.small("Every row was used as it stands: nothing was set aside or changed.")
    rows = [[one.action, one.reason, some(one.rows), f"{len(one.rows):,}"] for one in found]
    return ui.table(["Action", "Why", "Rows of the file", "Count"], rows, 3)


def every_row(found: Sequence[Finding]) -> pd.DataFrame:
    rows = [(row, one.action, one.reason) for one in found for row in one.rows]
    return pd.DataFrame(sorted(rows), columns=["row", "action", "reason"])
