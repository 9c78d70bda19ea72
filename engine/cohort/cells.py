"""Numbers and dates as people write them. Each function takes a column of a `Table`."""

import re
from collections.abc import Callable, Sequence
from datetime import date
from functools import partial
from typing import Any, Literal, TypeAlias

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, some
from .data import DAYS_PER_YEAR

Column: TypeAlias = "pd.Series[str]"
DateOrder = Literal["dmy", "mdy"]
DecimalMark = Literal["point", "comma"]

MISSING = frozenset({"", "na", "n/a", "#n/a", "nan", "null", "none", ".", "-", "--", "–", "—", "?"})
LAST_SHORT_YEAR = 2049  # the latest that two digits stand for
PEOPLE_TABLE = "the people table"  # names the index of a column whose rows are that table's

_MISSING_AS_TYPED = [*(spell(text) for text in MISSING for spell in (str.lower, str.upper, str.capitalize)), "NaN"]
_GRAMMAR = r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = {
    "point": re.compile(_GRAMMAR.format(mark=".", group=",")),
    "comma": re.compile(_GRAMMAR.format(mark=",", group=".")),
}
_DECORATION = re.compile(r"^[<>≤≥]=?\s*|(?<=\d)[\s'’](?=\d{3}(?!\d))|^'")
_PLAIN_SIGNS = str.maketrans("−－．", "--.")
_FIRST_CELLS = 2_000
_LARGEST = 1e15
_CLOCK = re.compile(r"(?:,?\s{1,3}|T|(?<=\d{4}):)\d{1,2}:\d{2}.*$")
_YEAR_FIRST = re.compile(r"(\d{4})[-/.](\d{1,2})[-/.](\d{1,2})|((?:19|20)\d\d)([01]\d)([0-3]\d)")
_YEAR_LAST = re.compile(r"(\d{1,2})[-/.] ?(\d{1,2})[-/.] ?(\d{4}|\d{2})")
_DAY_THEN_NAME = re.compile(r"(?P<day>\d{1,2})(?:st|nd|rd|th)?\W*(?P<month>[a-z]{3})[a-z]*\W*(?P<year>\d{4}|\d{2})")
_NAME_THEN_DAY = re.compile(r"(?P<month>[a-z]{3})[a-z]*\W*(?P<day>\d{1,2})(?:st|nd|rd|th)?\W+(?P<year>\d{4}|\d{2})")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")


class Question(InputError):
    """Only the user can say how this is to be read. `field` names the part of `Columns` that takes the answer."""

    def __init__(self, field: str, message: str, *fields: str) -> None:
        super().__init__(message, *fields or [field])
        self.field = field


def _for_each(column: Column, read: Callable[[str], object], kind: type) -> NDArray[Any]:
    """Read every cell, doing the work once for each distinct text."""
    codes, texts = pd.factorize(np.asarray(column))
    return np.fromiter(map(read, texts), kind, len(texts))[codes]


def each(column: Column, read: Callable[[str], float]) -> Floats:
    return _for_each(column, read, float)


def where(column: Column, test: Callable[[str], object]) -> Bools:
    return _for_each(column, test, bool)


def rewritten(column: Column, rewrite: Callable[[str], str]) -> Column:
    return pd.Series(_for_each(column, rewrite, object), index=column.index, name=column.name, dtype=str)


def is_blank(column: Column) -> Bools:
    return np.asarray(np.asarray(column) == "")  # several times faster than pandas' own comparison


def is_missing(column: Column) -> Bools:
    return column.isin(_MISSING_AS_TYPED).to_numpy()


def is_censored(column: Column) -> Bools:
    """Which cells are written as `<x` or `>x`."""
    return np.isin(np.asarray(column).astype("U1"), list("<>≤≥"))


def _of_table(column: Column) -> str:
    return f" of {column.index.name}" if column.index.name else ""


def examples(column: Column, chosen: Bools) -> str:
    """A few chosen cells, for a message: `“x” on row 3 and “y” on row 8`."""
    shown = (f"“{text[:40]}” on row {row}{_of_table(column)}" for row, text in column[chosen].head(1000).items())
    return some(dict.fromkeys(shown), 3)


def rows_of(column: Column, chosen: Bools) -> str:
    """A few chosen rows, for a message: `3 and 8`."""
    return some(column.index[chosen].unique()) + _of_table(column)


def number(text: str, mark: str = "point") -> float:
    """One number, with any `<` or `>` dropped; NaN if it is not one."""
    is_number = _NUMBER[mark].fullmatch
    if not (is_number(text) or is_number(text := _DECORATION.sub("", text).translate(_PLAIN_SIGNS))):
        return np.nan
    value = float(text.replace(",", "") if mark == "point" else text.replace(".", "").replace(",", "."))
    return value if abs(value) < _LARGEST else np.nan


def _read_with(column: Column, mark: str) -> Floats:
    return each(column, lambda text: number(text, mark))


def _decimal_mark(column: Column, separator: str) -> tuple[DecimalMark, Bools | None]:
    """The mark under which more cells are numbers. If both fit, also the cells on which they disagree, as `1,234`."""
    if separator != ";" and "," not in "".join(np.asarray(column)):
        return "point", None
    for part in (column[~is_blank(column)].head(_FIRST_CELLS), column):  # the first cells nearly always settle it
        by_point, by_comma = _read_with(part, "point"), _read_with(part, "comma")
        if lead := np.isfinite(by_point).sum() - np.isfinite(by_comma).sum():
            return "point" if lead > 0 else "comma", None
    return "point", np.abs(by_point - by_comma) > 0


def rough_numbers(column: Column) -> Floats:
    """For guessing: it neither asks nor refuses."""
    return _read_with(column, _decimal_mark(column, "")[0])


def numbers(column: Column, mark: DecimalMark | None, separator: str) -> Floats:
    """A column's numbers. Words such as `not done` give NaN; a cell that has digits must be a number."""
    if mark is None:
        mark, doubtful = _decimal_mark(column, separator)
        if doubtful is not None and doubtful.any():
            raise Question(
                "decimal",
                f"In column “{column.name}”, {examples(column, doubtful)} could hold decimals or thousands. "
                "Say whether the decimal mark is a point or a comma.",
            )
    values = _read_with(column, mark)
    unreadable = np.isnan(values)
    unreadable[unreadable] = where(column[unreadable], lambda text: re.match(r"(?!#).*\d", text))  # not #DIV/0!
    if unreadable.any():
        raise InputError(
            f"Column “{column.name}” has values that cannot be read as numbers: {examples(column, unreadable)}. "
            "Write each as a plain number with the same decimal mark as the rest, or leave the cell empty."
        )
    return values


def day_number(text: str, order: str, last_year: int = LAST_SHORT_YEAR) -> float:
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
    full_year = int(year) if len(year) == 4 else last_year - (last_year - int(year)) % 100
    try:
        return (date(full_year, int(month), int(day)) - date(1970, 1, 1)).days
    except ValueError:
        return np.nan


def without_clock(column: Column) -> Column:
    """Dates without their times of day, which leaves few distinct texts to read."""
    return rewritten(column, partial(_CLOCK.sub, ""))


def holds_words(column: Column) -> bool:
    """Whether at most half of the filled cells are numbers."""
    return bool(np.isfinite(rough_numbers(column)).sum() <= (~is_missing(column)).sum() / 2)


def holds_dates(column: Column) -> bool:
    """Whether most of the first filled cells are dates."""
    first = column[~is_missing(column)].head(200)
    dated = where(first, lambda text: any(np.isfinite(day_number(text, order)) for order in ("dmy", "mdy")))
    return bool(dated.sum() > len(first) / 2)


def date_order(columns: Sequence[Column], answer: DateOrder | None = None) -> DateOrder:
    """The order of day and month that the dates themselves show, or else the user's answer. It is never guessed."""
    readings = [(each(c, lambda t: day_number(t, "dmy")), each(c, lambda t: day_number(t, "mdy"))) for c in columns]
    lead = sum(np.isfinite(dmy).sum() - np.isfinite(mdy).sum() for dmy, mdy in readings)
    for column, (dmy, mdy) in zip(columns, readings, strict=True):
        disagree = np.abs(dmy - mdy) > 0
        if lead == 0 and disagree.any() and not answer:
            raise Question(
                "date_order",
                f"In column “{column.name}”, {examples(column, disagree)} could be day first or month first. "
                "Say which comes first.",
                "date_order=dmy",
                "date_order=mdy",
            )
    return "dmy" if lead > 0 else "mdy" if lead < 0 else answer or "dmy"


def date_years(column: Column, order: DateOrder, last_year: int = LAST_SHORT_YEAR) -> Floats:
    """A column's dates, as years since 1970."""
    days = each(column, lambda text: day_number(text, order, last_year))
    unreadable = np.isnan(days) & ~is_missing(column)
    if unreadable.any():
        raise InputError(
            f"Column “{column.name}” has values that are not dates like the rest: {examples(column, unreadable)}. "
            "Correct them; 2020-01-31 is always understood."
        )
    return days / DAYS_PER_YEAR
