"""A first guess at the column roles, from the columns' names and contents."""

import re
from collections.abc import Callable
from functools import cache

import numpy as np
import pandas as pd

from ..arrays import Floats
from . import cells
from .columns import MAX_MARKERS, SINGLE_ROLES, Columns
from .data import UNITS_PER_YEAR, TimeUnit
from .people import AGE_SLACK_YEARS, CASE, STAGE_WORDS, STATUS_WORDS, word
from .table import Table

_SAMPLE_ROWS = 5_000
_NAMES = {
    "id": r"\b(id|patient|subject|person|participant|ref|mrn|pid|ptid|patid|usubjid)\b",
    "status": r"\b(status|case|outcome|group|event|cancer|disease|diagnosed|d)\b",
    "end": r"\b(end|ende|exit|stop|diagnosis|dx|last|follow|followup|censor|censoring|d)\b",
    "time": r"\b(t|time|date|datum|day|days|month|months|year|years|start)\b",
    "age": r"\bage\b",
    "stage": r"\bstage\b",
    "sex": r"\b(sex|gender)\b",
    "birth": r"\b(birth|dob|born)\b",
    "bookkeeping": r"\b(visit|obs|number|row|index|column|code|batch|plate|site)\b",
}


def _named(name: str, role: str) -> bool:
    words = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).lower()
    return re.search(_NAMES[role], words) is not None


def guess_columns(table: Table, given: Columns) -> Columns:
    """Fill in the roles that `given` leaves out. A role with no likely column stays empty."""
    return _Guesser(table, given.resolve(table)).guess()


class _Guesser:
    def __init__(self, table: Table, given: Columns) -> None:
        self.sample = table.cells.head(_SAMPLE_ROWS)
        self.roles = given
        self.values = cache(self._values)

    def guess(self) -> Columns:
        self.choose("id", lambda name: _named(name, "id"), self.first_with_repeats)
        self.choose("status", lambda name: _named(name, "status") and self.is_status(name), self.names_outcome)
        self.choose("status", lambda name: self.is_status(name) and self.is_personal(name) and not _named(name, "sex"))
        self.choose("time", self.names_visit_time, self.is_visit_date, self.is_age_at_visit)
        if not self.roles.diagnosis_at_zero:
            self.choose("end", self.names_end, self.is_personal_date)
        if not self.roles.end and self.cases_count_down():
            self.roles = self.roles.replace(diagnosis_at_zero=True)
        if self.roles.time and not cells.holds_dates(self.sample[self.roles.time]):
            self.roles = self.roles.replace(time_unit=self.roles.time_unit or self.time_unit())
            if _named(str(self.roles.time), "age") and not self.roles.age:
                self.roles = self.roles.replace(age=self.roles.time)
        self.choose("age", lambda name: self.is_age_at_visit(name) and self.advances_with_time(name))
        self.choose("stage", lambda name: _named(name, "stage") and self.words(name) <= STAGE_WORDS.keys())
        self.choose("sex", lambda name: _named(name, "sex"))
        markers = self.roles.markers or tuple(filter(self.is_marker, self.free()))[:MAX_MARKERS]
        return self.roles.replace(markers=markers)

    def free(self) -> list[str]:
        taken = {getattr(self.roles, role) for role in SINGLE_ROLES} | set(self.roles.markers)
        return [name for name in self.sample.columns if name not in taken]

    def choose(self, role: str, *tests: Callable[[str], bool]) -> None:
        """Give an empty role to the first free column that passes the first test that any passes."""
        if not getattr(self.roles, role):
            found = (name for test in tests for name in self.free() if test(name))
            self.roles = self.roles.replace(**{role: next(found, None)})

    def _values(self, name: str) -> Floats:
        """A rough reading, as days or numbers, which never asks about what is ambiguous."""
        column = self.sample[name]
        if cells.holds_dates(column):
            readings = [cells.each(column, lambda t, o=o: cells.day_number(t, o)) for o in ("dmy", "mdy")]  # type: ignore[misc]
        else:
            readings = [cells.each(column, lambda t, m=m: cells.number(t, m)) for m in ("point", "comma")]  # type: ignore[misc]
        return max(readings, key=lambda values: int(np.isfinite(values).sum()))

    def words(self, name: str) -> set[str]:
        return {word(text) for text in self.sample[name].unique()} - cells.MISSING

    def by_person(self, values: Floats) -> "pd.api.typing.SeriesGroupBy[float, str]":
        ids = self.sample[self.roles.id or self.sample.columns[0]]
        return pd.Series(values, index=ids.index).groupby(ids.mask(ids == "").ffill())

    def is_personal(self, name: str) -> bool:
        """Whether nearly everyone keeps one value."""
        column = self.sample[name]
        codes = np.where(cells.is_missing(column), np.nan, pd.factorize(column)[0])
        return bool((self.by_person(codes).nunique() > 1).mean() < 0.1)

    def varies(self, name: str) -> bool:
        """Whether it holds numbers or dates that change from visit to visit, as far as the file can show."""
        values = self.values(name)
        readable = np.isfinite(values).sum() > (~cells.is_missing(self.sample[name])).sum() / 2
        return bool(readable and (not self.is_personal(name) or (self.by_person(values).size() > 1).mean() < 0.2))

    def first_with_repeats(self, name: str) -> bool:
        return name in self.sample.columns[:2] and not self.sample[name].is_unique

    def is_status(self, name: str) -> bool:
        return bool(self.words(name)) and self.words(name) <= STATUS_WORDS.keys()

    def names_outcome(self, name: str) -> bool:
        return _named(name, "status") and 0 < len(self.words(name)) <= 4

    def names_visit_time(self, name: str) -> bool:
        return _named(name, "time") and not (_named(name, "end") or _named(name, "birth")) and self.varies(name)

    def is_visit_date(self, name: str) -> bool:
        return cells.holds_dates(self.sample[name]) and self.varies(name)

    def is_age_at_visit(self, name: str) -> bool:
        return _named(name, "age") and not _named(name, "end") and self.varies(name)

    def names_end(self, name: str) -> bool:
        return _named(name, "end") and bool(np.isfinite(self.values(name)).any()) and not self.is_status(name)

    def is_personal_date(self, name: str) -> bool:
        if not (self.roles.time and cells.holds_dates(self.sample[name]) and self.is_personal(name)):
            return False
        return bool(
            (self.values(name) >= self.values(self.roles.time)).sum() > np.isfinite(self.values(name)).sum() / 2
        )

    def cases_count_down(self) -> bool:
        """Whether the cases' times are mostly negative, as when they count from diagnosis."""
        if not (self.roles.time and self.roles.status):
            return False
        case_words = {word(self.roles.case)} if self.roles.case else {w for w, c in STATUS_WORDS.items() if c == CASE}
        times = self.values(self.roles.time)[
            cells.where(self.sample[self.roles.status], lambda t: word(t) in case_words)
        ]
        return bool((times < 0).sum() > len(times) / 2)

    def time_unit(self) -> TimeUnit:
        name = str(self.roles.time).lower()
        return "days" if "day" in name else "months" if "month" in name else "years"

    def advances_with_time(self, name: str) -> bool:
        if not self.roles.time:
            return False
        per_year = UNITS_PER_YEAR[self.roles.time_unit or "days"]
        birth = self.by_person(self.values(self.roles.time) / per_year - self.values(name))
        return not (birth.max() - birth.min() > AGE_SLACK_YEARS).any()

    def is_marker(self, name: str) -> bool:
        if any(_named(name, role) for role in ("id", "age", "birth", "bookkeeping")) or name in self.roles.covariates:
            return False
        if not self.varies(name) or cells.holds_dates(self.sample[name]) or self.is_status(name):
            return False
        is_counter = (self.by_person(self.values(name)).diff() == 1).sum() > 0.7 * len(self.sample)
        return not is_counter
