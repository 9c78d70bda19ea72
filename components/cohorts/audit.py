"""A cohort's audit."""

from collections.abc import Sequence
from itertools import zip_longest

import pandas as pd

from sojourn.engine.base.errors import some
from sojourn.engine.cohort.audit import Finding

from ..shared import ui
from ..shared.ui import View


def counts(numbers: dict[str, int], has_outcomes: bool) -> View:
    names = numbers if has_outcomes else ("people", "visits")
    return ui.stats(*((f"{numbers[name]:,}", name) for name in names))


def findings(found: Sequence[Finding]) -> View:
    if not found:
        return ui.small("Every row was used as it stands: nothing was set aside or changed.")
    rows = [[one.action, one.reason, some(one.places()), f"{len(one.rows):,}"] for one in found]
    return ui.table(["Action", "Why", "Rows of the file", "Count"], rows, 3, folds=True)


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
