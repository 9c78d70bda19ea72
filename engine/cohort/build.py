"""From a table and its column roles to a cohort and its audit."""

import re
from dataclasses import dataclass, replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..arrays import Bools, Floats, Ints
from ..errors import InputError, quoted, some
from . import cells
from .audit import Audit, Finding
from .cells import Column
from .columns import Columns
from .data import UNITS_PER_YEAR, Cohort, Design, Marker
from .people import (
    CASE,
    CONTROL,
    OLDEST_AGE,
    OTHER,
    People,
    births,
    fill_ledger,
    stages,
    status_codes,
    turns_case_on_last_row,
)
from .table import Table


@dataclass(frozen=True)
class Reading:
    """A cohort, with how it was read."""

    cohort: Cohort
    columns: Columns
    findings: tuple[Finding, ...]

    def with_design(self, design: Design) -> "Reading":
        return replace(self, cohort=replace(self.cohort, design=design))


def build_cohort(table: Table, columns: Columns, design: Design) -> Reading:
    """Read the table by the given roles. Nothing is guessed here, and nothing is dropped without a finding."""
    columns = columns.resolve(table)
    columns.check()
    _refuse_wide(table, columns)
    return _Builder(table, columns).build(design)


def _refuse_wide(table: Table, columns: Columns) -> None:
    stem = re.sub(r"\d+$", "", str(columns.time))
    numbered = [name for name in table.names if re.fullmatch(re.escape(stem) + r"\d+", name)]
    if columns.time in numbered and len(numbered) > 1 and table.cells[columns.id].is_unique:
        raise InputError(
            f"The file has one row per person, with the visits side by side in {quoted(numbered, 2)}. "
            "Rearrange it to one row per visit."
        )


class _Builder:
    """The steps of `build_cohort`, which share the table's rows, the people they belong to and the audit."""

    def __init__(self, table: Table, columns: Columns) -> None:
        self.table, self.columns = table, columns
        self.audit = Audit(table.cells.index.to_numpy())
        self.results = np.column_stack([self.marker_values(name) for name in columns.markers])
        self.has_result = np.isfinite(self.results).sum(axis=1) > 0
        personal = [self.column(name) for name in (columns.status, columns.end, columns.stage) if name]
        self.people = People.from_ids(fill_ledger(self.column(columns.id), personal, self.has_result))
        self.time, self.row_end = self.times()

    def column(self, name: str | None) -> Column:
        return self.table.cells[str(name)]

    def numbers(self, name: str | None) -> Floats:
        return cells.numbers(self.column(name), self.columns.decimal, self.table.separator)

    def build(self, design: Design) -> Reading:
        self.audit.set_aside(~self.has_result, "The row has no marker value")
        self.audit.set_aside(np.isnan(self.time), "The visit has no time")
        is_case, end = self.outcomes()
        markers = tuple(self.marker(name, self.results[:, k]) for k, name in enumerate(self.columns.markers))
        rows, result_visit, first_rows = self.visits()
        kept, person = np.unique(self.people.of_row[first_rows], return_inverse=True)
        cohort = Cohort(
            markers=markers,
            design=design,
            has_outcomes=self.columns.status is not None,
            time_unit=None if cells.holds_dates(self.column(self.columns.time)) else self.columns.time_unit or "years",
            ids=self.people.ids[kept],
            is_case=is_case[kept],
            end=end[kept],
            birth=self.births()[kept],
            stage=(self.stages() * is_case)[kept],
            person=person,
            time=self.time[first_rows],
            covariates={name: self.covariate(name)[first_rows] for name in self.covariate_names()},
            result_visit=result_visit,
            results=self.results[rows],
        )
        return Reading(cohort, self.columns, tuple(self.audit.findings))

    def marker_values(self, name: str) -> Floats:
        values = self.numbers(name)
        if np.isnan(values).all():
            raise InputError(f"Column “{name}” holds no numbers, so it cannot be a marker. Choose another column.")
        return values

    def times(self) -> tuple[Floats, Floats]:
        """Each row's visit time and end time, in years."""
        given = [self.column(name) for name in (self.columns.time, self.columns.end) if name]
        dated = {cells.holds_dates(column) for column in given if not cells.is_missing(column).all()}
        if len(dated) > 1:
            raise InputError(
                f"Of columns {quoted(column.name for column in given)}, one holds dates and the other does not. "
                "Give the end on the same scale as the visits."
            )
        if dated == {True}:
            if self.columns.diagnosis_at_zero:
                raise InputError("Dates cannot count from diagnosis. Choose the column with the date of diagnosis.")
            order = self.columns.date_order or cells.date_order(given)
            years = [cells.date_years(column, order) for column in given]
        else:
            per_year = UNITS_PER_YEAR[self.columns.time_unit or "years"]
            years = [self.numbers(str(column.name)) / per_year for column in given]
        return years[0], years[1] if self.columns.end else np.full(len(years[0]), np.nan)

    def outcomes(self) -> tuple[Bools, Floats]:
        """Each person's status and end. Sets aside the rows that these rule out."""
        people, columns, of_row = self.people, self.columns, self.people.of_row
        codes = np.full(len(of_row), CONTROL)
        if columns.status:
            codes = status_codes(self.column(columns.status), columns.case, columns.control)
        if turns_case_on_last_row(people, codes, self.time):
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
        self.audit.changed(self.time > end[of_row], "A control's follow-up was extended to this later visit")
        kept_time = np.where(self.audit.kept, self.time, np.nan)
        end = np.fmax(end, people.reduce(kept_time, "max"))
        self.require_lifespan(end[of_row] - kept_time > OLDEST_AGE)
        return is_case, end

    def require_diagnosis(self, undated: Bools) -> None:
        if undated.any() and not self.columns.end:
            raise InputError(
                "Cases need a time of diagnosis. Choose the column that holds it (--end), or say that times count "
                "from diagnosis (--diagnosis-at-zero)."
            )
        if undated.any():
            raise InputError(
                f"Column “{self.columns.end}” has no time of diagnosis for the case on row "
                f"{some(self.audit.rows[undated])}. Fill it in, or remove the person."
            )

    def require_lifespan(self, too_long: Bools) -> None:
        if too_long.any():
            raise InputError(
                f"Follow-up from {cells.examples(self.column(self.columns.time), too_long)} lasts over {OLDEST_AGE} "
                "years. Correct those times, or say that they are in days or months (--time-unit)."
            )

    def marker(self, name: str, values: Floats) -> Marker:
        column, negative = self.column(name), (values < 0) & self.audit.kept
        transform = self.columns.transforms.get(name, "none" if negative.any() else "log")
        if transform != "none":
            if negative.any():
                raise InputError(
                    f"Marker “{name}” has negative values, which have no logarithm: "
                    f"{cells.examples(column, negative)}. Correct them, or use the marker as it is (--transform none)."
                )
            self.audit.changed(values == 0, f"{name}: zero is read as the smallest positive value")
        self.audit.changed(cells.is_censored(column), f"{name}: “<x” or “>x” is read as x")
        self.audit.changed(np.isnan(values) & ~cells.is_missing(column), f"{name}: text is read as a missing value")
        return Marker(name=name, transform=transform, falls=name in self.columns.falls)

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

    def births(self) -> Floats:
        if not self.columns.age:
            return np.full(len(self.people.ids), np.nan)
        age = self.time if self.columns.age == self.columns.time else self.numbers(self.columns.age)
        return births(self.people, self.column(self.columns.age), np.where(self.audit.kept, age, np.nan), self.time)

    def stages(self) -> Ints:
        if not self.columns.stage:
            return np.zeros(len(self.people.ids), dtype=np.int64)
        return stages(self.people, self.column(self.columns.stage))

    def covariate_names(self) -> list[str]:
        return [name for name in dict.fromkeys((self.columns.age, self.columns.sex, *self.columns.covariates)) if name]

    def covariate(self, name: str) -> NDArray[Any]:
        """Numbers, or else groups. Where each person has one value, it also fills their blank rows."""
        column = self.column(name).mask(cells.is_missing(self.column(name)))
        by_person = column.groupby(self.people.of_row)
        if name != self.columns.age and by_person.nunique().max() <= 1:
            column = by_person.transform("first")
        column = column.fillna("")
        numeric = cells.where(column, lambda text: np.isfinite([cells.number(text), cells.number(text, "comma")]).any())
        if numeric.sum() > (column != "").sum() / 2:
            return cells.numbers(column, self.columns.decimal, self.table.separator)
        return np.array(pd.Series(column).str.lower().str.slice(0, 100), dtype=str)
