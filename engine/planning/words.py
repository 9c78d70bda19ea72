"""A plan's answer, and its paragraph for a grant."""

import math
from collections.abc import Sequence

from ..base.errors import counted
from ..base.words import percent, rate, share_range, share_with_interval, signed
from .power import SIZES, TARGETS, Needed, Power
from .settings import PlanSettings

COLUMNS = ("Cases", "Controls", "Months between tests", "Power", "Difference", "Interval width", "Locked FPR, %")
TABLE_NOTE = (
    "Power is the share of studies in which the rule wins, with its 95% simulation interval. The difference in cancers "
    "flagged and the width of its 95% interval are means, in percentage points. A cut-off that is locked on a study’s "
    "controls gives new people a false-positive rate (FPR) in the last column’s range, 19 times in 20."
)


def cells(row: Power) -> list[str]:
    design = [f"{row.cases:,}", f"{row.controls:,}", f"{row.gap_months:g}"]
    points = [signed(100 * row.difference), signed(100 * row.interval_width).lstrip("+")]
    return [*design, share_with_interval(*row.interval), *points, share_range(*row.locked_fpr, 1)]


def every(gap_months: float) -> str:
    return "every month" if gap_months == 1 else f"every {gap_months:g} months"


def about(cases: int) -> str:
    """Rounded up to two digits, since the simulation knows no more."""
    step = 10 ** max(0, len(str(cases)) - 2)
    return f"{-(-cases // step) * step:,}"


def cases_needed(needed: Needed, rows: Sequence[Power]) -> str:
    """For a table's cell. `rows` are those of its spacing."""
    if needed.cases:
        low = about(needed.low) if needed.low else f"{min(rows).cases:,} or fewer"
        high = about(needed.high) if needed.high else f"over {max(rows).cases:,}"
        return f"{about(needed.cases)} ({low} to {high})"
    return f"{min(rows).cases:,} or fewer" if needed.is_reached else f"over {max(rows).cases:,}"


def answer(settings: PlanSettings, rows: Sequence[Power], rule: str, against: str) -> str:
    """For one spacing."""
    (first, second), last = (Needed.of(rows, target) for target in TARGETS), max(rows)
    tested, shown = f"With a test {every(last.gap_months)}", f"{rule} beats {against}"
    if first.cases:
        then = about(second.cases) if second.cases else f"over {last.cases:,}"
        return (
            f"{tested}, about {about(first.cases)} cases give {rate(first.power)} power to show that {shown}, and "
            f"{rate(second.power)} takes {then}."
        )
    row = min(rows) if first.is_reached else last
    found = f"{tested}, {row.cases:,} cases give {percent(row.power)} power to show that {shown}."
    if first.is_reached:
        return f"{found} About {about(second.cases)} give {rate(second.power)}." if second.cases else found
    if last.is_hopeless and not last.has_gain:
        return f"{found} More cases will not mend that: {_why_not(last)}."
    if last.cases >= max(SIZES) or not (settings.cases or last.is_hopeless):
        return f"{found} No larger study was tried."
    if last.is_hopeless:
        return f"{found} {rate(first.power)} would take over {max(SIZES):,} cases."
    return f"{found} Leave out the number of cases to find how many give {rate(first.power)}."


def _why_not(row: Power) -> str:
    if not row.difference > 0:
        return "it is not expected to flag more cancers"
    return "beyond what each rule flags by chance, it gains little or nothing"


def paragraph(
    settings: PlanSettings, row: Power, needed: Sequence[Needed], rule: str, against: str, period: str, truth: str
) -> str:
    """On one design, with all that it assumes."""
    years = f"1 to {settings.years:g} years" if settings.years > 1 else "1 year"
    judged = f"{settings.folds}-fold cross-validation" if settings.folds > 1 else "fitting and judging on everyone"
    rises = "" if settings.rise_factor == 1 else f" Every rise was multiplied by {settings.rise_factor:g}."
    sizes = " and ".join(f"about {about(one.cases)} cases for {rate(one.power)} power" for one in needed if one.cases)
    low, high = (percent(end, 1) for end in row.locked_fpr)
    width = f"with an interval {100 * row.interval_width:.0f} points wide"
    if math.isnan(row.interval_width):
        width = "but too few cases were tested in that time for an interval"
    return (
        f"We will compare {rule} with {against} in {row.cases:,} cases and {row.controls:,} controls, tested "
        f"{every(row.gap_months)} and followed for {years}. The endpoint is the share of cases flagged {period}, at a "
        f"false-positive rate of {rate(settings.fpr)} per test, by {judged}. We will conclude that {rule} is better "
        "only if the paired 95% bootstrap intervals of the difference, and of the difference beyond each rule’s own "
        f"chance, both lie above zero. In {counted(row.studies, 'simulated study', 'simulated studies')} analysed in "
        f"that way, the power was {percent(row.power)} (95% simulation interval {share_range(*row.interval[1:])}). "
        f"The expected difference was {signed(100 * row.difference)} percentage points, {width}. "
        + (f"The same design needs {sizes}. " if sizes else "")
        + f"A cut-off locked on these controls would give a false-positive rate of {low} to {high} in new people "
        f"(95% range). {truth}{rises} Follow-up was uniform over its range, gaps between tests varied by up to 15%, "
        "and no test was missed."
    )
