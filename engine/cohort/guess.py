"""A first guess at the column roles, from the columns' names and contents."""

import re
from collections.abc import Callable
from dataclasses import replace
from functools import cache, partial
from typing import Any

import numpy as np
import pandas as pd

from ..base.arrays import Floats, Ints
from . import cells
from .cells import Column
from .columns import MAX_MARKERS, SINGLE_ROLES, Columns
from .data import UNITS_PER_YEAR, TimeUnit
from .layout import Arranged, arrange, stems
from .people import AGE_SLACK_YEARS, CASE, STAGE_WORDS, STATUS_WORDS, word
from .table import Table
from .times import named_unit

_SAMPLE_ROWS = 5_000
_ENOUGH_ROWS = 10  # to tell a pattern from chance
_SERIAL_DAYS = 20_000, 60_000  # a spreadsheet's numbers for the dates from 1954 to 2064
_NAMES = {
    "id": "id|patient|subject|person|participant|ref|mrn|pid|ptid|patid|usubjid|patientid|subjid",
    "status": "status|case|outcome|group|event|cancer|disease|diagnosed|hcc|d",
    "end": "end|ende|exit|stop|diagnosis|dx|last|follow|followup|censor|censoring|d",
    "diagnosis": "diagnosis|dx",
    "time": "t|time|date|datum|day|days|week|weeks|month|months|year|years|start",
    "drawn": "sample|collected|collection|draw|drawn|visit",
    "age": "age|alter",
    "entry": "^age$|^alter$|entry|baseline|enrolment|enrollment|recruitment|inclusion|first|start",
    "stage": "stage",
    "sex": "sex|gender|geschlecht",
    "birth": "birth|dob|born|birthdate|birthday|geburtsdatum|yob",
    "death": "death|died|dod",
    "analyte": "test|analyte|assay|parameter|marker|biomarker|component|analyt",
    "value": "result|value|wert|ergebnis|concentration",
    "not a person": "sample|specimen|accession|visit|site|centre|center|lab|batch|plate|test|order|study|range",
    "bookkeeping": "visit|obs|number|no|nr|num|seq|row|index|column|code|batch|plate|site|lot|run|tube|accession|"
    "barcode|zip|dilution|volume|weight|height|bmi",
}


def _named(name: str, *roles: str) -> bool:
    words = re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().strip()
    return any(re.search(rf"\b({_NAMES[role]})\b", words) for role in roles)


def guess_columns(table: Table, given: Columns) -> Columns:
    """Fill in the layout and the roles that `given` leaves out. A role with no likely column stays empty."""
    top = table.cells.head(_SAMPLE_ROWS)
    given = given.replace(id=given.id or _person(top))
    given = _with_layout(top, given)
    if table.people and not given.people_id:
        same = [name for name in table.people.names if name.casefold() == str(given.id).casefold()]
        likely = same[0] if same else _person(table.people.cells.head(_SAMPLE_ROWS), repeats=False)
        given = given.replace(people_id=likely or table.people.names[0])
    roles = given.replace(covariates=()).resolve(arrange(table, given))  # the covariate `age` may come from a guess
    return _Guesser(arrange(_some_people(table, roles.id), roles), roles.replace(covariates=given.covariates)).guess()


def _some_people(table: Table, id: str | None) -> Table:
    """All the rows of people from throughout the file, which may be sorted by date, by test or by outcome."""
    rows = table.cells
    if id in table.names and len(rows) > _SAMPLE_ROWS:
        person = _person_of_row(rows[id])
        rows = rows[person % (len(rows) // _SAMPLE_ROWS) == 0]
    return replace(table, cells=rows.head(2 * _SAMPLE_ROWS))


def _person_of_row(ids: Column) -> Ints:
    return pd.factorize(ids.mask(cells.is_blank(ids)).ffill())[0]


def _person(top: pd.DataFrame, repeats: bool = True) -> str | None:
    """The column of IDs. Where a sample's number stands beside the person's, it is the person's that repeats."""
    named = [name for name in top.columns if _named(name, "id") and not _named(name, "age", "sex", "birth", "time")]
    if named:
        return min(named, key=lambda name: (_named(name, "not a person", "status"), top[name].is_unique == repeats))
    roles = (*SINGLE_ROLES, "analyte", "value")
    first = (name for name in top.columns[:2] if not _named(name, *roles) and not cells.holds_dates(top[name]))
    return next((name for name in first if top[name].is_unique != repeats), None)


def _with_layout(top: pd.DataFrame, given: Columns) -> Columns:
    if given.layout in ("visits", "wide"):
        return given
    tests = (
        n
        for n in top.columns
        if _named(n, "analyte") and not _named(n, "id", "value", "time") and cells.holds_words(top[n])
    )
    values = (n for n in top.columns if _named(n, "value") and not _named(n, "time") and not cells.holds_words(top[n]))
    analyte, value = given.analyte or next(tests, None), given.value or next(values, None)
    is_said = given.layout or given.analyte or given.value
    if is_said or (analyte and value and not (value in given.markers and top[analyte].nunique() == 1)):
        return given.replace(layout="results", analyte=analyte, value=value)
    return given.replace(layout="wide" if _is_wide(top, given) else "visits")


def _is_wide(top: pd.DataFrame, given: Columns) -> bool:
    """Whether people have one row each, on which a time and something else repeat."""
    repeated = stems(list(top.columns))
    ids = next((top[name] for name in top.columns if name.casefold() == str(given.id).casefold()), top.iloc[:, 0])
    timed = any(
        _named(stem, "time", "age") or stem == given.time or cells.holds_dates(top[visits[min(visits)]])
        for stem, visits in repeated.items()
    )
    return timed and len(repeated) > 1 and ids.nunique() > 0.9 * len(ids)


class _Guesser:
    def __init__(self, table: Arranged, given: Columns) -> None:
        self.table, self.roles = table, given
        self.sample = {name: table.column(name).head(2 * _SAMPLE_ROWS) for name in table.names}
        for name in filter(None, (getattr(given, role) for role in SINGLE_ROLES)):
            self.sample.setdefault(name, self.sample[table.names[0]].str.slice(0, 0))  # a test that these people lack
        self.values = cache(self._values)
        self.holds_dates = cache(lambda name: cells.holds_dates(self.sample[name]))
        self.person = _person_of_row(self.sample[given.id or table.names[0]])

    def guess(self) -> Columns:
        self.choose("status", lambda name: _named(name, "status") and self.is_status(name), self.names_outcome)
        self.choose("status", self.only(self.is_personal_status))
        self.choose("time", lambda name: self.is_visit_date(name) and _named(name, "drawn"))
        self.choose("time", lambda name: self.is_visit_date(name) and self.names_visit_time(name))
        self.choose("time", self.names_visit_time, self.is_visit_date, self.is_age_at_visit)
        if not self.roles.diagnosis_at_zero:
            self.choose("end", lambda name: self.names_end(name) and _named(name, "diagnosis"), self.names_end)
            self.choose("end", self.is_personal_date)
        if not self.roles.end and self.cases_count_down():
            self.roles = self.roles.replace(diagnosis_at_zero=True)
        if self.roles.time and not self.holds_dates(self.roles.time):
            self.roles = self.roles.replace(time_unit=self.roles.time_unit or self.time_unit(self.roles.time))
            if _named(str(self.roles.time), "age") and not self.roles.age:
                self.roles = self.roles.replace(age=self.roles.time)
        for kind, test in (("visit", self.advances_with_time), ("birth", self.is_birth), ("entry", self.is_entry_age)):
            if not self.roles.age and (found := next(filter(test, self.free()), None)):
                self.roles = self.roles.replace(age=found, age_kind=kind)
        self.choose("stage", lambda name: _named(name, "stage") and self.words(name) <= STAGE_WORDS.keys())
        self.choose("sex", lambda name: _named(name, "sex"))
        candidates = [name for name in self.free() if name in self.table.made or not self.table.made]
        return self.roles.replace(markers=self.roles.markers or tuple(filter(self.is_marker, candidates))[:MAX_MARKERS])

    def free(self) -> list[str]:
        taken = {getattr(self.roles, role) for role in SINGLE_ROLES} | set(self.roles.markers)
        return [name for name in self.sample if name not in taken]

    def only(self, test: Callable[[str], bool]) -> Callable[[str], bool]:
        """Where several columns pass, such as `smoker` and `tumour`, the first is no likelier than the rest."""
        passing = list(filter(test, self.free()))
        return lambda name: passing == [name]

    def choose(self, role: str, *tests: Callable[[str], bool]) -> None:
        """Give an empty role to the first free column that passes the first test that any passes."""
        if not getattr(self.roles, role):
            found = (name for test in tests for name in self.free() if test(name))
            self.roles = self.roles.replace(**{role: next(found, None)})

    def _values(self, name: str) -> Floats:
        """A rough reading, as days or numbers, which never asks about what is ambiguous."""
        column = self.sample[name]
        if not self.holds_dates(name):
            return cells.rough_numbers(column)
        readings = (cells.each(column, partial(cells.day_number, order=order)) for order in ("dmy", "mdy"))
        return max(readings, key=lambda values: int(np.isfinite(values).sum()))

    def words(self, name: str) -> set[str]:
        return {word(text) for text in self.sample[name].unique()[:50]} - cells.MISSING

    def by_person(self, values: Floats) -> "pd.api.typing.SeriesGroupBy[float, Any]":
        return pd.Series(values).groupby(self.person)

    def is_personal(self, name: str) -> bool:
        """Whether nearly everyone keeps one value."""
        column = self.sample[name]
        codes = np.where(cells.is_missing(column), np.nan, pd.factorize(column)[0])
        distinct = self.by_person(codes).nunique()
        return bool((distinct > 1).sum() < 0.1 * max(1, (distinct > 0).sum()))

    def varies(self, name: str) -> bool:
        """Whether it holds numbers or dates that change from visit to visit, as far as the file can show."""
        values = self.values(name)
        readable = np.isfinite(values).sum() > (~cells.is_missing(self.sample[name])).sum() / 2
        return bool(readable and (not self.is_personal(name) or (self.by_person(values).size() > 1).mean() < 0.2))

    def is_status(self, name: str) -> bool:
        return bool(self.words(name)) and self.words(name) <= STATUS_WORDS.keys()

    def is_personal_status(self, name: str) -> bool:
        return self.is_status(name) and self.is_personal(name) and not _named(name, "sex", "death")

    def names_outcome(self, name: str) -> bool:
        return _named(name, "status") and 0 < len(self.words(name)) <= 4

    def names_visit_time(self, name: str) -> bool:
        return _named(name, "time") and not _named(name, "end", "birth", "death") and self.varies(name)

    def is_visit_date(self, name: str) -> bool:
        return self.holds_dates(name) and not _named(name, "end", "birth", "death") and self.varies(name)

    def is_age_at_visit(self, name: str) -> bool:
        return _named(name, "age") and not _named(name, "end") and self.varies(name)

    def is_like_time(self, name: str) -> bool:
        """Whether it could be on the scale of the visits."""
        if not self.roles.time or not np.isfinite(self.values(name)).any() or self.is_status(name):
            return False
        return self.holds_dates(name) == self.holds_dates(self.roles.time)

    def names_end(self, name: str) -> bool:
        is_other_scale = _named(name, "age") and not _named(str(self.roles.time), "age")
        return _named(name, "end") and self.is_like_time(name) and not is_other_scale

    def is_birth(self, name: str) -> bool:
        if not (self.roles.time and _named(name, "birth")):
            return False
        is_year = bool(((self.values(name) > 1850) & (self.values(name) < 2100)).any())
        return (self.holds_dates(name) or is_year) and self.holds_dates(self.roles.time)

    def is_entry_age(self, name: str) -> bool:
        is_constant = not (self.by_person(self.values(name)).nunique() > 1).any()
        is_number = np.isfinite(self.values(name)).any() and not self.holds_dates(name)
        return bool(_named(name, "age") and _named(name, "entry") and is_constant and is_number)

    def is_personal_date(self, name: str) -> bool:
        if not (self.is_like_time(name) and self.holds_dates(name) and self.is_personal(name)) or _named(
            name, "birth", "death"
        ):
            return False
        return bool(
            (self.values(name) >= self.values(str(self.roles.time))).sum() > np.isfinite(self.values(name)).sum() / 2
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

    def time_unit(self, name: str) -> TimeUnit:
        values = self.values(name)[np.isfinite(self.values(name))]
        is_serial = ((values > _SERIAL_DAYS[0]) & (values < _SERIAL_DAYS[1])).sum() > len(values) / 2
        named = named_unit(name) or named_unit(self.roles.end or "")
        return next((unit for unit in UNITS_PER_YEAR if unit == named), "days" if is_serial else "years")

    def advances_with_time(self, name: str) -> bool:
        if not (self.roles.time and self.is_age_at_visit(name)):
            return False
        per_year = UNITS_PER_YEAR["days" if self.holds_dates(self.roles.time) else self.roles.time_unit or "years"]
        birth = self.by_person(self.values(self.roles.time) / per_year - self.values(name))
        return not (birth.max() - birth.min() > AGE_SLACK_YEARS).any()

    def is_marker(self, name: str) -> bool:
        if _named(name, "id", "age", "birth", "bookkeeping") or named_unit(name):
            return False
        if name.casefold() in (covariate.strip().casefold() for covariate in self.roles.covariates):
            return False
        if not self.varies(name) or self.holds_dates(name) or self.is_status(name):
            return False
        return not self.is_counter(name) and not self.is_another_clock(name)

    def is_counter(self, name: str) -> bool:
        """Whether it numbers the rows, each person's visits, or the samples."""
        values = self.values(name)
        if len(values) < _ENOUGH_ROWS or not (values == np.round(values)).all():
            return False
        is_serial = len(np.unique(values)) == len(values) and np.ptp(values) < max(2 * len(values), values.min() / 2)
        return bool(is_serial or (self.by_person(values).diff().dropna() == 1).mean() > 0.9)

    def is_another_clock(self, name: str) -> bool:
        """Whether it moves in step with the visits' times, as the time since entry does."""
        if not self.roles.time:
            return False
        steps = pd.DataFrame({one: self.by_person(self.values(one)).diff() for one in (name, self.roles.time)})
        return bool(abs(steps.corr(min_periods=_ENOUGH_ROWS).to_numpy()[0, 1]) > 0.999)
