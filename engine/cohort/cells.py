"""A column's numbers and dates. Each function takes a column of a `Table`."""

import re
from collections.abc import Callable, Sequence
from contextlib import suppress
from functools import partial
from typing import Any, TypeAlias, get_args

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, some
from . import grammar
from .data import DAYS_PER_YEAR
from .grammar import LAST_SHORT_YEAR, MISSING, DateOrder, DecimalMark, day_number, number

Column: TypeAlias = "pd.Series[str]"

PEOPLE_TABLE = "the people table"  # names the index of a column whose rows are that table's
BLANK = "(blank)"  # how an answer names an empty cell

_MISSING_AS_TYPED = [spell(text) for text in MISSING for spell in (str.lower, str.upper, str.capitalize)]
_MISSING_AS_TYPED += ["NaN", "NaT"]
_CENSORED = re.compile(rf"\D*{grammar.SIGN}")
_FIRST_CELLS = 2_000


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
    everything = "".join(np.asarray(column))
    return where(column, _CENSORED.match) if any(sign in everything for sign in "<>≤≥") else np.zeros(len(column), bool)


def is_text(column: Column, values: Floats) -> Bools:
    """Which cells hold something, but have no value."""
    found = np.isnan(values)
    found[found] = ~is_missing(column[found])
    return found


def _of_table(column: Column) -> str:
    return f" of {column.index.name}" if column.index.name else ""


def examples(column: Column, chosen: Bools) -> str:
    """A few chosen cells, for a message: `“x” on row 3 and “y” on row 8`."""
    shown = (f"“{text[:40]}” on row {row}{_of_table(column)}" for row, text in column[chosen].head(1000).items())
    return some(dict.fromkeys(shown), 3)


def rows_of(column: Column, chosen: Bools) -> str:
    """A few chosen rows, for a message: `3 and 8`."""
    return some(column.index[chosen].unique()) + _of_table(column)


def firsts(column: Column, chosen: Bools) -> Bools:
    """Of the chosen cells, the first with each text."""
    first = chosen.copy()
    first[chosen] = ~column[chosen].duplicated().to_numpy()
    return first


def reading_as(column: Column, chosen: Bools, *values: str) -> list[str]:
    """Answers that would read the first chosen cell as each of the values."""
    return [f"read_as={column.name}:{column[chosen].iloc[0]}={value}" for value in values]


def unreadable(column: Column, chosen: Bools, fault: str, remedy: str) -> Question:
    return Question(
        "read_as",
        f"Column “{column.name}” has values that {fault}: {examples(column, firsts(column, chosen))}. {remedy}",
        *reading_as(column, chosen, "missing"),
    )


def _read_with(column: Column, mark: str) -> Floats:
    codes, texts = pd.factorize(np.asarray(column))
    if mark == "point" and not "".join(texts).encode().translate(None, b"0123456789.-+eE"):
        with suppress(ValueError):  # plain numbers, as most are, need no grammar
            values = np.where(texts == "", "nan", texts).astype(float)
            return np.asarray(np.where(np.abs(values) < grammar.LARGEST, values, np.nan)[codes])
    return np.array([number(text, mark) for text in texts], dtype=float)[codes]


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
    bad = np.isnan(values)
    bad[bad] = where(column[bad], lambda text: re.match(r"(?!#).*\d", text))  # not #DIV/0!
    if bad.any():
        raise unreadable(column, bad, "cannot be read as numbers", "Say what each is to be read as.")
    return values


def without_clock(column: Column) -> Column:
    """Dates without their times of day, which leaves few distinct texts to read."""
    return rewritten(column, grammar.without_clock)


def holds_words(column: Column) -> bool:
    """Whether at most half of the filled cells are numbers."""
    return bool(np.isfinite(rough_numbers(column)).sum() <= (~is_missing(column)).sum() / 2)


def holds_dates(column: Column) -> bool:
    """Whether most of the first filled cells are dates."""
    part = top if (~is_missing(top := column.head(_FIRST_CELLS))).sum() >= 200 else column
    first = part[~is_missing(part)].head(200)
    return bool(where(first, grammar.is_date).sum() > len(first) / 2)


def _readings(texts: Column) -> dict[DateOrder, Floats]:
    return {order: each(texts, partial(day_number, order=order)) for order in get_args(DateOrder)}


def rough_days(column: Column) -> Floats:
    """For guessing: it neither asks nor refuses."""
    readings = _readings(without_clock(column))
    return readings[grammar.likely_orders(readings)[0]]


def date_order(columns: Sequence[Column], answer: DateOrder | None = None) -> DateOrder:
    """The order of day, month and year that the dates themselves show, or else the user's answer."""
    distinct = [column.drop_duplicates() for column in columns]
    orders = grammar.likely_orders(_readings(pd.concat(distinct)))
    if len(orders) == 1 or answer:
        return answer if answer and len(orders) > 1 else orders[0]
    for column in distinct:
        readings = _readings(column)
        if (disagree := np.abs(readings[orders[0]] - readings[orders[1]]) > 0).any():
            raise Question(
                "date_order",
                f"In column “{column.name}”, {examples(column, disagree)} could be "
                f"{' or '.join(grammar.DATE_ORDERS[order].lower() for order in orders)}. Say which comes first.",
                *(f"date_order={order}" for order in orders),
            )
    return orders[0]


def date_years(column: Column, order: DateOrder, last_year: int = LAST_SHORT_YEAR) -> Floats:
    """A column's dates, as years since 1970."""
    days = each(column, lambda text: day_number(text, order, last_year))
    if (bad := is_text(column, days)).any():
        raise unreadable(column, bad, "are not dates like the rest", "Say what each is to be read as: 2020-01-31, say.")
    return days / DAYS_PER_YEAR
