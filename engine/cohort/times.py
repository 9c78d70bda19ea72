"""The times of visits, of the end and of birth, in years on one scale."""

import re
from collections.abc import Callable, Hashable
from functools import cache

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError, quoted
from . import cells
from .cells import Column, DateOrder
from .columns import Columns
from .data import UNITS_PER_YEAR

_UNIT = re.compile(r"(?<![a-z])(hour|day|week|month|year)s?(?![a-z])")
_EPOCH_YEAR = 1970


def named_unit(name: str) -> str | None:
    """The unit of time in a column's name, such as `days` for `studyDay`."""
    match = _UNIT.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower())
    return f"{match[1]}s" if match else None


class Clock:
    """Reads a file's times. `given` holds the columns of the visit, and of the end and birth if there are any.

    `numbers` reads the column of a given name.
    """

    def __init__(self, given: dict[str, Column], columns: Columns, numbers: Callable[[Hashable], Floats]) -> None:
        self.columns, self.numbers = columns, numbers
        self.given = {role: one for role, one in given.items() if role == "time" or not cells.is_missing(one).all()}
        self.dates = {role: cells.without_clock(one) for role, one in self.given.items() if cells.holds_dates(one)}
        self.dated = "time" in self.dates
        self._check_scales()
        self.order = cache(self._order)
        self.time = self._years("time")
        self.end = self._years("end")

    def _check_scales(self) -> None:
        for role, column in self.given.items():
            if (role in self.dates) != self.dated and not (role == "birth" and self.dated):
                raise InputError(
                    f"Of columns {quoted([self.columns.time, column.name])}, one holds dates and the other does not. "
                    f"Give the {role} on the same scale as the visits."
                )
        if self.dated and self.columns.diagnosis_at_zero:
            raise InputError("Dates cannot count from diagnosis. Choose the column with the date of diagnosis.")
        names = [str(column.name) for column in self.given.values()]
        units = set(map(named_unit, names)) - {None}
        if not self.dated and (len(units) > 1 or units - UNITS_PER_YEAR.keys()):
            raise InputError(
                f"By their names, the times in {quoted(names)} are in {' and '.join(sorted(map(str, units)))}. "
                "Give them all in days, all in months or all in years, and name the columns so."
            )

    def _order(self, table: Hashable) -> DateOrder:
        """Two tables may come from two systems, so neither speaks for the other, and an answer settles only doubt."""
        own = [one for one in self.dates.values() if one.index.name == table]
        if self.columns.date_order and len(own) == len(self.dates):
            return self.columns.date_order
        return cells.date_order(own, self.columns.date_order)

    def _years(self, role: str, last_year: int = cells.LAST_SHORT_YEAR) -> Floats:
        if role not in self.given:
            return np.full(len(self.given["time"]), np.nan)
        if role in self.dates:
            return cells.date_years(self.dates[role], self.order(self.dates[role].index.name), last_year)
        return self.numbers(self.given[role].name) / UNITS_PER_YEAR[self.columns.time_unit or "years"]

    @property
    def has_birth_years(self) -> bool:
        return self.dated and "birth" in self.given and "birth" not in self.dates

    def births(self) -> Floats:
        """A year alone stands for its middle. A year of two digits lies in the century up to the last visit."""
        if self.has_birth_years:
            return self.numbers(self.given["birth"].name) + 0.5 - _EPOCH_YEAR
        births = self._years("birth", _EPOCH_YEAR + int(np.nanmax(self.time, initial=0)))
        if self.columns.time_unit == "days" and not self.dated and "birth" in self.given:
            written = self.numbers(self.given["birth"].name)
            if np.nanmin(written, initial=np.inf) > 1850 and np.nanmax(written, initial=0) < 2100:
                raise InputError(
                    f"Column “{self.columns.age}” holds years, but the visits are numbers of days. "
                    "Save the visits as dates, such as 2020-01-31."
                )
        return births
