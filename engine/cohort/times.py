"""The times of visits, of the end and of birth, in years on one scale."""

import re
from collections.abc import Callable, Hashable
from functools import cache

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, quoted
from ..base.words import figure
from . import cells, grammar
from .cells import Column, Question
from .columns import Columns
from .data import DAYS_PER_YEAR, UNITS_PER_YEAR, TimeUnit
from .grammar import DateOrder
from .layout import read_as
from .people import People

_UNITS: dict[TimeUnit, str] = {
    "days": "days?|dys?|tagen?|jours?|d[ií]as?",
    "weeks": "weeks?|wks?|wochen?|semaines?|semanas?",
    "months": "months?|mths?|mos?|mons?|monate?|mois|mes|meses",
    "years": "years?|yrs?|jahre?|ans|ann[ée]es?|a[ñn]os?",
}
_EPOCH_YEAR = 1970
_SERIAL_DAYS = 20_000, 60_000  # a spreadsheet's numbers for the dates from 1954 to 2064
_LONGEST_USUAL_GAP, _LONGEST_USUAL_STUDY = 3, 30  # years between visits, and from the first to the last
_ROUNDING = 1.01  # in the end's unit
_ISO = re.compile(r"(\d{4})-(\d\d)-(\d\d)")


def named_unit(name: str) -> TimeUnit | None:
    """The unit of time in a column's name, such as `days` for `studyDay`."""
    return next((unit for word in grammar.words(name) for unit, one in _UNITS.items() if re.fullmatch(one, word)), None)


def _answers(field: str) -> list[str]:
    return [f"{field}={unit}" for unit in UNITS_PER_YEAR]


class Clock:
    """Reads a file's times. `given` holds the columns of the visit, and of any `end`, `last_seen` and `birth`.

    `numbers` reads the column of a given name.
    """

    def __init__(
        self, given: dict[str, Column], columns: Columns, numbers: Callable[[Hashable], Floats], people: People
    ) -> None:
        self.columns, self.numbers, self.people = columns, numbers, people
        self.given = {role: one for role, one in given.items() if role == "time" or not cells.is_missing(one).all()}
        self.dates = {role: cells.without_clock(one) for role, one in self.given.items() if cells.holds_dates(one)}
        self.dated = "time" in self.dates
        self.changes: list[tuple[Bools, str]] = []  # for the audit
        self._check_scales()
        self._put_back_swapped_dates()
        self.order = cache(self._order)
        self.unit = None if self.dated else self._unit()
        self.time = self._years("time") * (-1 if columns.before_diagnosis else 1)
        self.end, self.last_seen = self._end("end"), self._end("last_seen")
        if self.dated:
            self._refuse_placeholders()

    def _check_scales(self) -> None:
        for role in self.dates if not self.dated else ():
            raise InputError(
                f"Of columns {quoted([self.columns.time, self.given[role].name])}, one holds dates and the other does "
                f"not. Give the {role.replace('_', ' ')} on the same scale as the visits."
            )
        if self.dated and self.columns.ends_at_zero:
            raise InputError("Dates cannot count from diagnosis. Choose the column with the date of diagnosis.")

    def _put_back_swapped_dates(self) -> None:
        """A spreadsheet that expects the other order converts the dates that it can, wrongly, and leaves the rest."""
        for table in {one.index.name for one in self.dates.values()} if self.columns.swapped_dates != "no" else ():
            own = {role: one for role, one in self.dates.items() if one.index.name == table}
            if not _looks_swapped([text for one in own.values() for text in one.unique()]):
                continue
            for role, column in own.items():
                converted = cells.where(column, _ISO.fullmatch)
                if converted.any() and not self.columns.swapped_dates:
                    raise Question(
                        "swapped_dates",
                        f"In column “{column.name}”, only days up to the 12th are stored as dates, such as "
                        f"{cells.examples(column, cells.firsts(column, converted))}; later days are text. "
                        "A spreadsheet may have swapped their day and month. Say whether it did.",
                        "swapped_dates=yes",
                        "swapped_dates=no",
                    )
                self.dates[role] = cells.rewritten(column, lambda text: _ISO.sub(r"\1-\3-\2", text))
                self.changes.append((converted, f"{column.name}: day and month are swapped back"))

    def _order(self, table: Hashable) -> DateOrder:
        """Two tables may come from two systems, so neither speaks for the other, and an answer settles only doubt."""
        own = [one for one in self.dates.values() if one.index.name == table]
        if self.columns.date_order and len(own) == len(self.dates):
            return self.columns.date_order
        return cells.date_order(own, self.columns.date_order)

    def _unit(self) -> TimeUnit:
        """As stated, or as named. Otherwise years, unless the visits would then lie unusually far apart."""
        column, values = self.given["time"], self.numbers(self.given["time"].name)
        if unit := self.columns.time_unit or named_unit(str(column.name)):
            return unit
        if ((values > _SERIAL_DAYS[0]) & (values < _SERIAL_DAYS[1])).sum() > np.isfinite(values).sum() / 2:
            return "days"
        if column.name == self.columns.age:
            return "years"
        unit = named_unit(self.columns.end or "") or "years"
        order = np.lexsort((values, self.people.of_row))
        gaps = np.diff(values[order])[np.diff(self.people.of_row[order]) == 0]
        gap = float(np.median(gaps[gaps > 0])) if (gaps > 0).any() else np.nan
        is_odd = unit != "years" and gap < UNITS_PER_YEAR[unit] / 12  # it took the end's unit, which may not be its own
        longest = (self.people.reduce(values, "max") - self.people.reduce(values, "min")) > _LONGEST_USUAL_STUDY
        is_odd |= unit == "years" and gap > 2 and bool(longest.any())  # as quarterly visits in months are
        if is_odd or gap > _LONGEST_USUAL_GAP * UNITS_PER_YEAR[unit]:
            raise Question(
                "time_unit",
                f"Column “{column.name}” names no unit. In {unit}, a person’s visits would usually lie "
                f"{figure(gap, 2)} {unit} apart. Say what the unit is.",
                *_answers("time_unit"),
            )
        return unit

    def _years(self, role: str, last_year: int = grammar.LAST_SHORT_YEAR) -> Floats:
        if role not in self.given:
            return np.full(len(self.given["time"]), np.nan)
        if role in self.dates:
            return cells.date_years(self.dates[role], self.order(self.dates[role].index.name), last_year)
        return self.numbers(self.given[role].name) / UNITS_PER_YEAR[self.unit or "years"]

    def _end(self, role: str) -> Floats:
        if role not in self.given or role in self.dates:
            return self._years(role)
        column, values = self.given[role], self.numbers(self.given[role].name)
        if (ends := self._counted_down(values)) is not None:
            self.changes.append((np.isfinite(values), f"{column.name} is read as the time left until the end"))
            return ends
        if self.dated:
            if not self.columns.end_unit:
                raise Question(
                    "end_unit",
                    f"The visits have dates, but column “{column.name}” has numbers. Choose a column of dates or, if "
                    "these count from each person’s first visit, say their unit.",
                    role,
                    *_answers("end_unit"),
                )
            first = self.people.reduce(self.time, "min")[self.people.of_row]
            return first + values / UNITS_PER_YEAR[self.columns.end_unit]
        own = named_unit(str(column.name))
        is_apart = own != named_unit(str(self.columns.time))
        ends = values / UNITS_PER_YEAR[self.columns.end_unit or (is_apart and own) or self.unit or "years"]
        if not self.columns.end_unit:
            self._check_end_fits(column, ends)
        return ends

    def _counted_down(self, left: Floats) -> Floats | None:
        """The ends, if the column falls from visit to visit just as the time goes on. That also shows its unit."""
        people = self.people
        varies = people.reduce(left, "max") > people.reduce(left, "min")
        for per_year in UNITS_PER_YEAR.values() if varies.any() else ():
            ends = self.time + left / per_year
            spread, span = (people.reduce(one, "max") - people.reduce(one, "min") for one in (ends, self.time))
            if not (spread > _ROUNDING / per_year).any() and spread[varies].sum() < span[varies].sum() / 4:
                return people.reduce(ends, "median")[people.of_row]
        return None

    def _check_end_fits(self, column: Column, ends: Floats) -> None:
        """In another unit than the visits, follow-up would end long before or long after nearly everyone's last."""
        first, last = (self.people.reduce(self.time, how) for how in ("min", "max"))
        end, span = self.people.reduce(ends, "max"), last - first
        is_borrowed = self.unit != "years" and not (self.columns.time_unit or named_unit(str(self.columns.time)))
        is_borrowed &= bool(named_unit(str(column.name)))  # then it is the visits' unit that is in doubt
        late = end - last > (2 * span if is_borrowed else np.maximum(5 * span, 10))
        ratios = {one / other for one in UNITS_PER_YEAR.values() for other in UNITS_PER_YEAR.values() if one > other}
        late &= max((np.abs(end / ratio - last - span) <= span for ratio in ratios), key=np.sum)  # another unit fits
        early, known = end < last - span / 2, np.isfinite(end) & (span > 0)
        if known.sum() >= 5 and max(early[known].mean(), late[known].mean()) > 0.8:
            field, name = ("time_unit", self.columns.time) if is_borrowed else ("end_unit", column.name)
            raise Question(
                field,
                f"By column “{column.name}”, nearly everyone’s follow-up ends long "
                f"{'before' if early[known].mean() > 0.5 else 'after'} their last visit. Say what unit “{name}” is in.",
                *_answers(field),
            )

    def _refuse_placeholders(self) -> None:
        """Programs write 1900, 1970 or 9999 where they have no date."""
        if not (distinct := pd.unique(self.time[np.isfinite(self.time)])).size:
            return
        lower, upper = np.quantile(distinct, [0.25, 0.75])
        reach = max(20, 3 * (upper - lower))
        for role, years in (("time", self.time), ("end", self.end), ("last_seen", self.last_seen)):
            earliest, latest = max(lower - reach, 1910 - _EPOCH_YEAR), upper + reach * (1 if role == "time" else 2)
            odd = (years < earliest) | (years > min(latest, 2500 - _EPOCH_YEAR))
            if role in self.dates and odd.any():
                column = self.given[role]
                if (odd := odd & ~column.isin(list(map(read_as, self.columns.read_as))).to_numpy()).any():
                    raise Question(
                        "read_as",
                        f"In column “{column.name}”, {cells.examples(column, cells.firsts(column, odd))} lies decades "
                        "from the other dates, as a placeholder would. Say what it is to be read as.",
                        *cells.reading_as(column, odd, "missing", column[odd].iloc[0]),
                    )

    @property
    def has_birth_years(self) -> bool:
        return self.dated and "birth" in self.given and "birth" not in self.dates

    def births(self) -> Floats:
        """A year alone stands for its middle. A year of two digits lies in the century up to the last visit."""
        if self.has_birth_years:
            return self.numbers(self.given["birth"].name) + 0.5 - _EPOCH_YEAR
        births = self._years("birth", _EPOCH_YEAR + int(np.nanmax(self.time, initial=0)))
        if self.unit == "days" and "birth" in self.given:
            written = births * DAYS_PER_YEAR
            if np.nanmin(written, initial=np.inf) > 1850 and np.nanmax(written, initial=0) < 2100:
                raise InputError(
                    f"Column “{self.columns.age}” holds years, but the visits are numbers of days. "
                    "Save the visits as dates, such as 2020-01-31."
                )
        return births


def _looks_swapped(texts: list[str]) -> bool:
    """Whether the real dates all have a day up to 12, and the dates that are still text a day above it."""
    converted = [match for match in map(_ISO.fullmatch, texts) if match]
    left = [match for match in map(grammar.DAY_OR_MONTH_FIRST.fullmatch, texts) if match]
    return (
        bool(left)
        and sum(match[2] != match[3] for match in converted) >= 3
        and all(int(match[3]) <= 12 for match in converted)
        and all(max(int(match["first"]), int(match["second"])) > 12 for match in left)
    )
