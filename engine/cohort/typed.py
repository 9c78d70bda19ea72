"""One patient's rows of cells, as `pasted.py` made them or the user corrected them, read as results."""

import re
from collections.abc import Collection, Mapping, Sequence
from dataclasses import dataclass
from datetime import date, timedelta
from typing import get_args

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from . import grammar
from .data import DAYS_PER_YEAR, OLDEST_AGE, Cohort, Design, Marker
from .grammar import DateOrder
from .pasted import Row

WHEN = -1  # the column of the dates, beside those of the markers
_YEARS = range(1950, 2101)
_FAR = 30  # times, from all of a patient's other results
_MARKS = ("point", "comma")
_PLAIN = re.compile(r"[<>≤≥= ]*(-?[0-9]*\.?[0-9]+)(?![\d.,]| \d)")
_OF_YEARS = re.compile(r"^(?:aged?|year)[ :]*| ?(?:years?|yrs?|yo|y)(?: old)?$|:$", re.IGNORECASE)
Place = tuple[int, int]  # a row and a column


def typed_number(text: str, marks: Collection[str] = _MARKS) -> float:
    """One number, with a decimal mark among `marks` if that is in doubt."""
    readings = {mark: value for mark in _MARKS if np.isfinite(value := grammar.number(text, mark))}
    if not readings:
        raise InputError(f"“{text[:40]}” is not a number. Write one such as 1.4.")
    if len(set(readings.values())) > 1 and len(marks) > 1:
        if "," in text:
            raise InputError(_either(text, *sorted(readings.values(), key=abs)))
        return readings["point"]
    return next((value for mark, value in readings.items() if mark in marks), next(iter(readings.values())))


def _either(text: str, small: float, large: float) -> str:
    plain = f"{small:g}" if round(small, 2) == small else f"{small:.4f}"  # three decimals would be in doubt again
    return f"“{text[:40]}” could be {plain} or {large:.15g}. Write the one that you mean."


def typed_numbers(text: str) -> list[float]:
    """A list of settings, such as ages. Words, such as units, are passed over."""
    return [typed_number(one.rstrip(".:")) for one in re.split(r"[\s;]+", text) if re.search(r"\d", one)]


@dataclass(frozen=True, eq=False)
class Typed:
    """The rows that hold a result, oldest first."""

    markers: tuple[str, ...]
    rows: Ints  # their positions among those given
    whens: list[str]  # as typed, or empty
    years: Floats  # NaN if there are no dates
    is_dated: bool  # by dates, and not by years or ages
    values: Floats  # (rows, markers)
    signs: list[list[str]]  # any `<` or `>`
    problems: dict[Place, str]  # while there are any, the rest is not to be used
    notes: dict[Place, str]  # how a cell is read, where that is not plain

    def checked(self) -> "Typed":
        for (row, _), problem in sorted(self.problems.items()):
            raise InputError(f"Row {row + 1}: {problem}")
        return self

    def cohort(self) -> Cohort:
        """With no ID."""
        if not len(self.checked().rows):
            raise InputError("Enter at least one result.")
        time, visits = np.nan_to_num(self.years), np.arange(len(self.rows))
        negative = (self.values < 0).sum(axis=0)
        return Cohort(
            markers=tuple(
                Marker(name=n, transform="none" if negative[k] else "log") for k, n in enumerate(self.markers)
            ),
            design=Design(),
            has_outcomes=False,
            time_unit=None if self.is_dated else "years",
            ids=np.array([""]),
            is_case=np.zeros(1, dtype=bool),
            competing=np.zeros(1, dtype=bool),
            end=time[-1:],
            birth=np.full(1, np.nan),
            stage=np.zeros(1, dtype=np.int64),
            person=np.zeros(len(time), dtype=np.int64),
            time=time,
            covariates={},
            result_visit=visits,
            results=self.values,
        )


@dataclass(frozen=True)
class Wanted:
    """What the rows are to hold."""

    markers: tuple[str, ...]
    timed: bool = False  # the times matter, and not only the order
    by_age: bool = False  # and they must be ages
    positive: Collection[str] = ()  # the markers on a log scale
    units: Mapping[str, str] | None = None  # of the markers, where known


def read_rows(rows: Sequence[Row], wanted: Wanted, date_order: DateOrder | None = None) -> Typed:
    reader = _Reader(rows, wanted)
    values = np.column_stack([reader.column(k) for k in range(len(wanted.markers))])
    has_value = np.isfinite(values).any(axis=1) | np.isin(np.arange(len(rows)), [row for row, _ in reader.problems])
    whens = [row.when.strip() for row in rows]
    is_visit = [wanted.timed and bool(when) and whens.count(when) == 1 for when in whens]  # even with no result
    used = np.flatnonzero(has_value | np.array(is_visit, dtype=bool))
    years, is_dated = reader.years(used.tolist(), date_order)
    for i, row in enumerate(rows):
        if row.when.strip() and not any(map(str.strip, row.cells)):
            reader.problems[i, 0] = f"“{row.when[:40]}” has no result. Enter it, or - if there is none."
    order = np.argsort(years, kind="stable")
    used = used[order]
    signs = [[parts.sign if (parts := grammar.result(text)) else "" for text in rows[i].cells] for i in used.tolist()]
    return Typed(
        wanted.markers,
        used,
        [whens[i] for i in used],
        years[order],
        is_dated,
        values[used],
        signs,
        reader.problems,
        reader.notes,
    )


def date_readings(whens: Sequence[str]) -> dict[DateOrder, Floats]:
    """The days that these may stand for, in each order that they leave open."""
    readings = {order: np.array([grammar.day_number(text, order) for text in whens]) for order in get_args(DateOrder)}
    return {order: readings[order] for order in grammar.likely_orders(readings)}


class _Reader:
    def __init__(self, rows: Sequence[Row], wanted: Wanted) -> None:
        self.rows, self.wanted = rows, wanted
        self.problems: dict[Place, str] = {}
        self.notes: dict[Place, str] = {}
        readable = [np.isfinite([grammar.number(text, mark) for mark in _MARKS]) for row in rows for text in row.cells]
        shown = {_MARKS[int(one[1])] for one in readable if one.sum() == 1}
        self.marks = shown if len(shown) == 1 else set(_MARKS)  # the cells that allow one decimal mark settle the rest

    def column(self, k: int) -> Floats:
        texts = [row.cells[k].strip() for row in self.rows]
        units = [parts.unit if (parts := grammar.result(text)) else "" for text in texts]
        values = np.full(len(texts), np.nan)
        for i, text in enumerate(texts):
            try:
                if not grammar.is_no_result(text):
                    values[i] = self.value(text, k, units[i], next(filter(None, units), ""))
            except InputError as error:
                self.problems[i, k] = error.message
        for i in np.flatnonzero(np.isfinite(values)).tolist():
            if problem := self.stands_out(texts[i], values[i], np.delete(values, i), self.rows[i].when):
                self.problems[i, k] = problem
            elif not (plain := _PLAIN.match(texts[i])) or values[i] != float(plain[1]):
                self.notes[i, k] = f"Read as {values[i]:.15g} {self.unit(k)}".strip()
        return values

    def unit(self, k: int) -> str:
        name = self.wanted.markers[k]
        return (self.wanted.units or {}).get(name) or grammar.unit_in(name)

    def value(self, text: str, k: int, unit: str, first_unit: str) -> float:
        name = self.wanted.markers[k]
        if not grammar.result(text):
            what = f"one result{f' for {name}' if name else ''}"
            limit = "" if re.search(r"\d", text) else " For one outside the assay’s range, enter its limit, as <0.1."
            raise InputError(f"“{text[:40]}” is not {what}. Correct it, or enter - if there is none.{limit}")
        if len(self.rows) == 1 and not self.rows[0].when and (pair := re.fullmatch(r"([1-9]\d*),([1-9]\d?)", text)):
            raise InputError(f"“{text}” could be one result or two. Write {pair[1]}.{pair[2]}, or put a space between.")
        value, target = typed_number(text, self.marks), self.unit(k)
        factor = grammar.factor(unit, target or first_unit) if unit else 1.0
        if np.isnan(factor) or (factor != 1 and not target):
            usual = f"not in {target}" if target else f"but others are in {first_unit}"
            raise InputError(f"“{text[:40]}” is in {unit}, {usual}. Convert it, or enter - to leave it out.")
        if value <= 0 and name in self.wanted.positive:
            raise InputError(
                f"“{text[:40]}” has no logarithm. For a result too low to detect, enter the limit, as <0.1."
            )
        return grammar.scaled(value, factor)

    def stands_out(self, text: str, value: float, others: Floats, when: str) -> str:
        """Why a number that can be read may not be what it seems."""
        if not (others := others[np.isfinite(others)]).size:
            return ""
        if text.isdigit() and value in _YEARS and not when and others.min() < value / 10:
            return f"“{text}” may be a year. Move it to the date or, if it is a result, write {text}.0."
        readings = sorted({grammar.number(text, mark) for mark in _MARKS}, key=abs)
        is_far = not others.min() / _FAR < value < others.max() * _FAR
        if is_far and len(readings) > 1 and np.isfinite(readings).all():
            return _either(text, *readings)
        return ""

    def years(self, used: list[int], answer: DateOrder | None) -> tuple[Floats, bool]:
        """The time of each row that is used, and whether those are dates."""
        whens = [self.rows[i].when.strip() for i in used]
        if not any(whens) and not self.wanted.by_age and (not self.wanted.timed or len(used) < 2):
            return np.full(len(used), np.nan), False
        if is_dated := any(map(grammar.is_date, whens)):
            years = self.days(used, whens, answer) / DAYS_PER_YEAR
        else:
            years = np.array([grammar.number(_OF_YEARS.sub("", text).replace(",", ".")) for text in whens])
        self.check_times(used, whens, years, is_dated)
        return years, is_dated

    def days(self, used: list[int], whens: list[str], answer: DateOrder | None) -> Floats:
        """Where only the order of the results matters, dates may stay in doubt as long as that does not."""
        readings = date_readings(whens)
        options = [readings[answer]] if answer and answer in readings else list(readings.values())
        in_order = {np.argsort(days, kind="stable").tobytes() for days in options}
        matters = len(in_order) > 1 or (self.wanted.timed and len(whens) > 1)
        for i, text, days, gap in zip(used, whens, options[0], np.ptp(options, axis=0), strict=True):
            if gap > 0 and matters:
                self.problems[i, WHEN] = (
                    f"“{text}” can be read in more than one way. Say what comes first in the dates."
                )
            elif gap == 0 and grammar.DAY_OR_MONTH_FIRST.match(text):
                self.notes[i, WHEN] = f"{date(1970, 1, 1) + timedelta(days):%d %b %Y}".lstrip("0")
        return options[0]

    def check_times(self, used: list[int], whens: list[str], years: Floats, is_dated: bool) -> None:
        known = years[np.isfinite(years)]
        for at, (i, text) in enumerate(zip(used, whens, strict=True)):
            if self.wanted.by_age and (is_dated or not 0 < years[at] < OLDEST_AGE):
                self.problems[i, WHEN] = "Give the age at each test, in years."
            elif not text:
                need = "each visit its date or its year" if self.wanted.timed else "a date for each result, or for none"
                self.problems[i, WHEN] = f"Give {need}."
            elif np.isnan(years[at]):
                self.problems[i, WHEN] = (
                    f"“{text[:40]}” is not a {'date like the rest' if is_dated else 'date, year or age'}."
                )
            elif abs(years[at] - known[0]) > OLDEST_AGE:
                self.problems[i, WHEN] = f"“{text[:40]}” is not within a lifetime of the first."
            elif years[at] in years[:at]:
                self.problems[i, WHEN] = (
                    f"“{text[:40]}” is there twice. Give each its own date, or leave one out with -."
                )
