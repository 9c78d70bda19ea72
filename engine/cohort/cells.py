"""Numbers and dates as people write them. Each function takes a column of a `Table`."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from typing import Literal, TypeAlias

import numpy as np
import pandas as pd

from ..arrays import Bools, Floats
from ..errors import InputError, some
from .data import DAYS_PER_YEAR

Column: TypeAlias = "pd.Series[str]"
DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-", "--", "–", "—", "?"})

_NUMBER = {
    "point": re.compile(r"[-+]?(?:(?:[1-9]\d{0,2}(?:,\d{3})+|\d+)(?:\.\d*)?|\.\d+)(?:[eE][-+]?\d+)?"),
    "comma": re.compile(r"[-+]?(?:(?:[1-9]\d{0,2}(?:\.\d{3})+|\d+)(?:,\d*)?|,\d+)(?:[eE][-+]?\d+)?"),
}
_DECORATION = re.compile(r"^[<>≤≥]=?\s*|(?<=\d)[\s'’](?=\d{3}(?!\d))|^'")
_LARGEST = 1e15
_CLOCK = re.compile(r"(?:,?\s+|T)\d{1,2}:\d{2}.*$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})|((?:19|20)\d\d)([01]\d)([0-3]\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d{2})")
_DAY_THEN_NAME = re.compile(r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\W*(?P<month>[a-z]{3})[a-z]*\W*(?P<year>\d{4}|\d{2})")
_NAME_THEN_DAY = re.compile(r"(?P<month>[a-z]{3})[a-z]*\W*(?P<day>\d{1,2})(?:st|nd|rd|th)?\W+(?P<year>\d{4}|\d{2})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


def each(column: Column, read: Callable[[str], float]) -> Floats:
    """Read every cell, doing the work once for each distinct text."""
    codes, texts = pd.factorize(column)
    return np.array([read(text) for text in texts.tolist()], dtype=float)[codes]


def where(column: Column, test: Callable[[str], object]) -> Bools:
    return each(column, lambda text: bool(test(text))) > 0


def is_missing(column: Column) -> Bools:
    return where(column, lambda text: text.lower() in MISSING)


def is_censored(column: Column) -> Bools:
    """Which cells are written as `<x` or `>x`."""
    return where(column, lambda text: text.startswith(tuple("<>≤≥")))


def examples(column: Column, chosen: Bools) -> str:
    """A few chosen cells, for a message: `“x” on row 3 and “y” on row 8`."""
    return some((f"“{text[:40]}” on row {row}" for row, text in column[chosen].items()), 3)


def number(text: str, mark: str = "point") -> float:
    """One number, with any `<` or `>` dropped; NaN if it is not one."""
    text = _DECORATION.sub("", text).replace("−", "-")
    if not _NUMBER[mark].fullmatch(text):
        return np.nan
    value = float(text.replace(",", "") if mark == "point" else text.replace(".", "").replace(",", "."))
    return value if abs(value) < _LARGEST else np.nan


def numbers(column: Column, mark: DecimalMark | None, separator: str) -> Floats:
    """A column's numbers. Words such as `not done` give NaN; a cell that has digits must be a number."""
    values = each(column, lambda text: number(text, mark or "point"))
    if mark is None:
        values = _settle_decimal_mark(column, values, separator)
    unreadable = np.isnan(values)
    unreadable[unreadable] = where(column[unreadable], lambda text: re.search(r"\d", text))
    if unreadable.any():
        raise InputError(
            f"Column “{column.name}” has values that cannot be read as numbers: {examples(column, unreadable)}. "
            "Write each as a plain number with the same decimal mark as the rest, or leave the cell empty."
        )
    return values


def _settle_decimal_mark(column: Column, by_point: Floats, separator: str) -> Floats:
    """Take the mark under which more cells are numbers, and ask if both fit but disagree, as on `1,234`."""
    if separator != ";" and not where(column, lambda text: "," in text).any():
        return by_point
    by_comma = each(column, lambda text: number(text, "comma"))
    lead = np.isfinite(by_point).sum() - np.isfinite(by_comma).sum()
    disagree = np.abs(by_point - by_comma) > 0
    if lead == 0 and disagree.any():
        raise InputError(
            f"In column “{column.name}”, {examples(column, disagree)} could hold decimals or thousands. "
            "Say whether the decimal mark is a point or a comma (--decimal)."
        )
    return by_point if lead >= 0 else by_comma


def day_number(text: str, order: str) -> float:
    """Days since 1970 of one date, whatever the time of day; NaN if it is not a date."""
    text = _CLOCK.sub("", text).lower()
    if match := _YEAR_FIRST.fullmatch(text):
        year, month, day = (part for part in match.groups() if part)
    elif match := _YEAR_LAST.fullmatch(text):
        day, month, year = match.groups() if order == "dmy" else match.group(2, 1, 3)
    elif (match := _DAY_THEN_NAME.fullmatch(text) or _NAME_THEN_DAY.fullmatch(text)) and match["month"] in _MONTHS:
        day, month, year = match["day"], str(_MONTHS.index(match["month"]) + 1), match["year"]
    else:
        return np.nan
    century = 0 if len(year) == 4 else 2000 if int(year) < 50 else 1900  # as spreadsheets read two digits
    try:
        return (date(century + int(year), int(month), int(day)) - date(1970, 1, 1)).days
    except ValueError:
        return np.nan


def holds_dates(column: Column) -> bool:
    """Whether most of the first filled cells are dates."""
    first = column[~is_missing(column)].head(200)
    dated = where(first, lambda text: any(np.isfinite(day_number(text, order)) for order in ("dmy", "mdy")))
    return bool(dated.sum() > len(first) / 2)


def date_order(columns: Sequence[Column]) -> DateOrder:
    """The order of day and month that the dates themselves show. It is never guessed."""
    readings = [(each(c, lambda t: day_number(t, "dmy")), each(c, lambda t: day_number(t, "mdy"))) for c in columns]
    lead = sum(np.isfinite(dmy).sum() - np.isfinite(mdy).sum() for dmy, mdy in readings)
    for column, (dmy, mdy) in zip(columns, readings, strict=True):
        disagree = np.abs(dmy - mdy) > 0
        if lead == 0 and disagree.any():
            raise InputError(
                f"In column “{column.name}”, {examples(column, disagree)} could be day first or month first. "
                "Say which comes first (--date-order dmy or mdy)."
            )
    return "dmy" if lead >= 0 else "mdy"


def date_years(column: Column, order: DateOrder) -> Floats:
    """A column's dates, as years since 1970."""
    days = each(column, lambda text: day_number(text, order))
    unreadable = np.isnan(days) & ~is_missing(column)
    if unreadable.any():
        raise InputError(
            f"Column “{column.name}” has values that are not dates like the rest: {examples(column, unreadable)}. "
            "Correct them; 2020-01-31 is always understood."
        )
    return days / DAYS_PER_YEAR
