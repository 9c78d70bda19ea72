"""A cohort's audit."""

from collections.abc import Sequence

from sojourn.engine.base.errors import some
from sojourn.engine.cohort.audit import Finding

from ..shared import ui
from ..shared.ui import View


def counts(numbers: dict[str, int], has_outcomes: bool) -> View:
    names = numbers if has_outcomes else ("people", "visits")
    return ui.stats(*((f"{numbers[name]:,}", name.replace("competing", "with a competing event")) for name in names))


def findings(found: Sequence[Finding]) -> View:
    if not found:
        return ui.small("Every row was used as it stands: nothing was set aside or changed.")
    rows = [[one.action, one.reason, some(one.places()), f"{len(one.rows):,}"] for one in found]
    return ui.table(["Action", "Why", "Rows of the file", "Count"], rows, 3, folds=True)
