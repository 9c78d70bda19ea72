"""From a table and its column roles to a cohort and its audit."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError, counted, quoted
from . import cells
from .audit import Audit, Finding, every_row
from .cells import Column, Question
from .codes import coded, coded_times
from .columns import Columns
from .data import Cohort, Design, Marker
from .direction import require_directions
from .ids import check_people, fill_ledger, one_spelling
from .layout import Arranged, arrange
from .people import (
    CASE,
    COMPETING,
    CONTROL,
    OLDEST_AGE,
    OTHER,
    People,
    births,
    sexes,
    stages,
    status_codes,
    turns_on_last_row,
)
from .table import Table
from .times import Clock

_UNIT_COLUMNS = ("unit", "units", "uom", "einheit")


@dataclass(frozen=True, repr=False)
class Reading:
    """A cohort, with how it was read."""

    cohort: Cohort
    columns: Columns
    findings: tuple[Finding, ...]
    name: str = "Cohort"

    def __repr__(self) -> str:
        return repr(self.cohort)

    @property
    def simulated(self) -> bool:
        return self.cohort.simulated

    @property
    def counts(self) -> dict[str, int]:
        """The people, cases, controls and visits that are left to analyse."""
        return self.cohort.counts

    @property
    def audit(self) -> pd.DataFrame:
        """Every row that was set aside or changed, and why."""
        return every_row(self.findings)

    @property
    def set_aside(self) -> int:
        """How many of the main table's records are left out: its rows or, in a wide file, its visits."""
        return sum(len(one.rows) for one in self.findings if one.action == "Set aside" and not one.in_people_table)

    def describe_set_aside(self) -> str:
        return f"Set aside {counted(self.set_aside, 'visit' if self.columns.layout == 'wide' else 'row')}"

    def with_design(self, design: Design) -> "Reading":
        return replace(self, cohort=replace(self.cohort, design=design))

    def marked(self, simulated: bool) -> "Reading":
        return replace(self, cohort=replace(self.cohort, simulated=simulated))

    def with_directions_checked(self, falling: Iterable[str] = ()) -> "Reading":
        """For a cohort that a user describes afresh. `falling` are markers that the analysis itself turns over."""
        turned = {name.casefold() for name in falling}
        stated = [name for name in self.columns.markers if name.casefold() in turned]
        require_directions(self.cohort, [*self.columns.falls, *self.columns.rises, *stated])
        return self


def build_cohort(table: Table, columns: Columns, design: Design) -> Reading:
    """Read the table by the given roles. Nothing is guessed here, and nothing is dropped without a finding."""
    columns.check_layout()
    arranged = arrange(table, columns)
    columns = columns.resolve(arranged)
    columns.check()
    _check_made(arranged, columns)
    return _Builder(table, arranged, columns).build(design)


def _check_made(arranged: Arranged, columns: Columns) -> None:
    """In a wide file, a column that does not repeat would give every visit the same time or result."""
    if columns.layout == "wide" and (once := [n for n in (columns.time, *columns.markers) if n not in arranged.made]):
        raise InputError(f"Column {quoted(once)} does not repeat for each visit. Choose among {quoted(arranged.made)}.")


class _Builder:
    """The steps of `build_cohort`, which share the table's rows, the people they belong to and the audit."""

    def __init__(self, table: Table, arranged: Arranged, columns: Columns) -> None:
        self.table, self.arranged, self.columns = table, arranged, columns
        self.column, self.times = cache(self._column), cache(self._times)
        self.audit = Audit(arranged.rows, arranged.visits)
        self.audit.findings += table.findings
        self.coded: dict[str, Bools] = {}  # for each marker, what `find_codes` found
        self.results = np.column_stack([self.marker_values(name) for name in columns.markers])
        self.set_aside_empty()
        self.people = People.from_ids(self.ids())
        self.join_people()
        timed = {"time": columns.time, "end": columns.end, "birth": columns.age_kind == "birth" and columns.age}
        self.clock = Clock({role: self.column(name) for role, name in timed.items() if name}, columns, self.times)
        self.time, self.row_end = self.clock.time, self.clock.end

    def _column(self, name: Hashable) -> Column:
        return self.arranged.column(str(name))

    def numbers(self, column: Column) -> Floats:
        source = self.table.people if column.name in self.arranged.joined else None
        return cells.numbers(column, self.columns.decimal, (source or self.table).separator)

    def _times(self, name: Hashable) -> Floats:
        """The numbers in a column of times or ages."""
        values = self.numbers(column := self.column(name))
        return np.where(self.find_codes(column, values, are_times=True), np.nan, values)

    def find_codes(self, column: Column, values: Floats, are_times: bool = False) -> Bools:
        """The cells in which a number, such as -99, means that there is no value."""
        found = (coded_times if are_times else coded)(column, values, self.columns.missing)
        self.audit.changed(found, f"{column.name}: a code is read as a missing value")
        return found

    def set_aside_empty(self) -> None:
        columns = self.columns
        if columns.analyte and columns.value:
            tests, values = (self.table.cells[self.table.find(name)] for name in (columns.analyte, columns.value))
            unused = np.all([cells.is_blank(self.column(name)) for name in columns.markers], axis=0)
            other = unused & ~cells.is_blank(values)
            self.audit.set_aside(other, f"The result is of another test: {quoted(tests[other].unique())}")
        self.blank = self.audit.kept & ~np.isfinite(self.results).any(axis=1)
        self.audit.set_aside(self.blank, "The row has no marker value")

    def ids(self) -> Column:
        columns, written = self.columns, self.column(self.columns.id)
        personal = [name for name in (columns.status, columns.end, columns.stage) if name]
        beside = [self.column(name) for name in personal if name not in self.arranged.joined]
        filled = fill_ledger(written, beside, self.audit.kept)
        self.audit.changed(cells.is_blank(written), "The ID is taken from the row above")
        ids = one_spelling(filled, columns.similar_ids)
        self.audit.changed(np.asarray(ids) != np.asarray(filled), "The ID is read as it was first spelled")
        return ids

    def join_people(self) -> None:
        found, people, columns = self.arranged.person_at, self.table.people, self.columns
        if people is None or found is None:
            return
        if not columns.people_id:
            raise InputError("Choose the column of the people table that identifies the person.", "people_id")
        self.audit.findings += check_people(people, people.find(columns.people_id), found, columns.similar_ids)
        if columns.status in self.arranged.joined:
            unlisted = self.people.reduce(found.astype(float), "max")[self.people.of_row] < 0
            self.audit.set_aside(unlisted, "The person is not in the people table")

    def build(self, design: Design) -> Reading:
        self.audit.set_aside(np.isnan(self.time), "The visit has no time")
        status, end = self.outcomes()
        is_case = status == CASE
        markers = tuple(self.marker(name, self.results[:, k]) for k, name in enumerate(self.columns.markers))
        rows, result_visit, first_rows = self.visits()
        kept, person = np.unique(self.people.of_row[first_rows], return_inverse=True)
        age = self.ages()
        cohort = Cohort(
            markers=markers,
            design=design,
            has_outcomes=self.columns.status is not None,
            time_unit=None if self.clock.dated else self.columns.time_unit or "years",
            ids=self.people.ids[kept],
            is_case=is_case[kept],
            competing=status[kept] == COMPETING,
            end=end[kept],
            birth=self.births(age)[kept],
            stage=(self.stages() * is_case)[kept],
            person=person,
            time=self.time[first_rows],
            covariates={name: values[first_rows] for name, values in self.covariates(age).items()},
            result_visit=result_visit,
            results=self.results[rows],
            blank_visits=self.blank_visits(is_case, end),
        )
        return Reading(cohort, self.columns, tuple(self.audit.findings))

    def marker_values(self, name: str) -> Floats:
        values = self.numbers(self.column(name))
        self.coded[name] = self.find_codes(self.column(name), values)
        values[self.coded[name]] = np.nan
        if np.isnan(values).all():
            raise InputError(f"Column “{name}” holds no numbers, so it cannot be a marker. Choose another column.")
        return values

    def outcomes(self) -> tuple[Floats, Floats]:
        """Each person's status and end. Sets aside the rows that these rule out."""
        people, columns, of_row = self.people, self.columns, self.people.of_row
        codes = np.full(len(of_row), CONTROL)
        if columns.status:
            codes = status_codes(self.statuses(), columns.case, columns.control, columns.competing)
        if turns_on_last_row(people, codes, self.time):
            status, end = people.reduce(codes, "max"), people.reduce(self.row_end, "max")
        else:
            status = people.constant(codes, self.column(columns.status or columns.id))
            end = people.constant(self.row_end, self.column(columns.end or columns.time))
        is_case = status == CASE
        if columns.diagnosis_at_zero:
            end = np.where(is_case, 0.0, np.nan)
        self.audit.set_aside(np.isnan(status)[of_row], "The person has no status")
        self.audit.set_aside(status[of_row] == OTHER, "The person is neither a case nor a control")
        self.require_diagnosis((is_case & np.isnan(end))[of_row] & self.audit.kept)
        late = self.time >= end[of_row]
        self.audit.set_aside(is_case[of_row] & late, "The visit is at or after diagnosis")
        is_after = self.time > end[of_row]
        self.audit.set_aside((status == COMPETING)[of_row] & is_after, "The visit is after a competing event")
        self.audit.changed(is_after, "A control's follow-up was extended to this later visit")
        kept_time = np.where(self.audit.kept, self.time, np.nan)
        end = np.fmax(end, people.reduce(kept_time, "max"))
        self.require_lifespan(end[of_row] - kept_time > OLDEST_AGE)
        return status, end

    def statuses(self) -> Column:
        """Beside two outcomes, a code such as -99 would join the controls when only `case` is given."""
        columns, column = self.columns, self.column(self.columns.status)
        if (columns.case and columns.control) or column[~cells.is_missing(column)].nunique() < 3 + len(
            columns.competing
        ):
            return column
        return column.mask(coded(column, cells.rough_numbers(column), columns.missing), "")

    def require_diagnosis(self, undated: Bools) -> None:
        if undated.any() and not self.columns.end:
            raise InputError(
                "Cases need a time of diagnosis. Choose the column that holds it, or say that times count "
                "from diagnosis.",
                "end",
                "diagnosis_at_zero",
            )
        if undated.any():
            raise InputError(
                f"Column “{self.columns.end}” has no time of diagnosis for the case on row "
                f"{cells.rows_of(self.column(self.columns.end), undated)}. Fill it in, or remove the person."
            )

    def require_lifespan(self, too_long: Bools) -> None:
        if too_long.any():
            raise Question(
                "time_unit",
                f"Follow-up from {cells.examples(self.column(self.columns.time), too_long)} lasts over {OLDEST_AGE} "
                "years. Correct those times, or say that they are in days or months.",
            )

    def marker(self, name: str, values: Floats) -> Marker:
        column, negative = self.column(name), (values < 0) & self.audit.kept
        self.require_one_unit(name, ~np.isnan(values) & self.audit.kept)
        transform = self.columns.transforms.get(name, "none" if negative.any() else "log")
        if transform != "none":
            if negative.any():
                raise InputError(
                    f"Marker “{name}” has negative values, which have no logarithm: "
                    f"{cells.examples(column, negative)}. Correct them, or use the marker as it is.",
                    "transforms=none",
                )
            self.audit.changed(values == 0, f"{name}: zero is read as the smallest positive value")
        self.audit.changed(cells.is_censored(column), f"{name}: “<x” or “>x” is read as x")
        is_text = np.isnan(values) & ~cells.is_missing(column) & ~self.coded[name]
        self.audit.changed(is_text, f"{name}: text is read as a missing value")
        return Marker(name=name, transform=transform, falls=name in self.columns.falls)

    def require_one_unit(self, marker: str, measured: Bools) -> None:
        """A column of units can only be this marker's where each row holds one result."""
        if self.columns.analyte or len(self.columns.markers) == 1:
            for name in (name for name in self.arranged.names if name.casefold() in _UNIT_COLUMNS):
                units = self.column(name)[measured & ~cells.is_missing(self.column(name))]
                firsts = ~cells.rewritten(units, str.casefold).duplicated().to_numpy()
                if firsts.sum() > 1:
                    raise InputError(
                        f"“{marker}” is in more than one unit: column “{name}” has {cells.examples(units, firsts)}. "
                        "Convert the results to one unit."
                    )

    def visits(self) -> tuple[Ints, Ints, Ints]:
        """The kept rows in order, the visit that each belongs to, and each visit's first row."""
        rows = np.flatnonzero(self.audit.kept)
        if not rows.size:
            reasons = "; ".join(f"{finding.reason.lower()} ({len(finding.rows):,})" for finding in self.audit.findings)
            raise InputError(f"Every row was set aside: {reasons}. Check the column roles.")
        rows = rows[np.lexsort((self.time[rows], self.people.of_row[rows]))]
        starts = np.r_[True, (np.diff(self.people.of_row[rows]) != 0) | (np.diff(self.time[rows]) != 0)]
        visit = np.cumsum(starts) - 1
        repeated = np.zeros(len(self.time), dtype=bool)
        for present in ~np.isnan(self.results[rows]).T:
            repeated[rows] |= present & (np.bincount(visit, present)[visit] > 1)
        self.audit.changed(repeated, "Repeats of a marker at one visit are averaged")
        return rows, visit, rows[starts]

    def blank_visits(self, is_case: Bools, end: Floats) -> NDArray[np.void] | None:
        """The rows with no marker value that still name a person, and a time before any diagnosis."""
        person = self.people.of_row[self.blank]
        ids, time = self.people.ids[person], self.time[self.blank]
        named = (ids != "") & np.isfinite(time) & ~(is_case[person] & (time >= end[person]))
        rows = np.rec.fromarrays([ids, time, is_case[person]], [("id", ids.dtype), ("time", float), ("is_case", bool)])
        return np.asarray(rows[named]) if named.any() else None

    def ages(self) -> Floats:
        """The age on each row; NaN where it is unknown."""
        columns, people = self.columns, self.people
        if not columns.age:
            return np.full(len(self.time), np.nan)
        column = self.column(columns.age)
        if columns.age_kind == "birth":
            if self.clock.has_birth_years:
                self.audit.changed(~cells.is_missing(column), "The year of birth is read as the middle of that year")
            return self.time - people.constant(self.clock.births(), column)[people.of_row]
        if cells.holds_dates(column):
            raise Question("age_kind", f"Column “{column.name}” holds dates. Say if they are dates of birth.", "birth")
        if columns.age_kind == "entry":
            birth = people.reduce(self.time, "min") - people.constant(self.times(columns.age), column)
            return self.time - birth[people.of_row]
        return self.time if columns.age == columns.time else self.times(columns.age)

    def births(self, age: Floats) -> Floats:
        column = self.column(self.columns.age or self.columns.time)
        return births(self.people, column, np.where(self.audit.kept, age, np.nan), self.time)

    def stages(self) -> Ints:
        if not self.columns.stage:
            return np.zeros(len(self.people.ids), dtype=np.int64)
        return stages(self.people, self.column(self.columns.stage))

    def covariates(self, age: Floats) -> dict[str, NDArray[Any]]:
        found: dict[str, NDArray[Any]] = {name: age for name in [self.columns.age_covariate] if name}
        if self.columns.sex:
            found[self.columns.sex] = _groups(self.filled_in(sexes(self.column(self.columns.sex))))
        return found | {name: self.covariate(name) for name in self.columns.covariates if name not in found}

    def filled_in(self, column: Column) -> Column:
        """Where each person has one value, it also fills their blank rows."""
        column = column.mask(cells.is_missing(column))
        by_person = column.groupby(self.people.of_row)
        return (by_person.transform("first") if by_person.nunique().max() <= 1 else column).fillna("")

    def covariate(self, name: str) -> NDArray[Any]:
        """Numbers, or else groups."""
        column = self.column(name)
        if cells.holds_words(column):
            return _groups(self.filled_in(column))
        return self.numbers(self.filled_in(column.mask(self.find_codes(column, self.numbers(column)), "")))


def _groups(column: Column) -> NDArray[Any]:
    return np.array(cells.rewritten(column, lambda text: text.lower()[:100]), dtype=str)
