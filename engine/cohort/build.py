"""From a table and its column roles to a cohort and its audit."""

from collections.abc import Hashable, Iterable
from dataclasses import dataclass, replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError, counted, quoted, some
from . import cells, results
from .audit import SEVERAL, Audit, Finding, every_row
from .cells import BLANK, Column, Question
from .codes import coded, coded_times
from .columns import Columns
from .data import Cohort, Design, Marker
from .direction import require_directions
from .ids import check_padding, check_people, one_spelling, person_of_row
from .layout import VISIT_NUMBER, Arranged, arrange, read_as
from .outcomes import Outcomes
from .people import COMPETING, People, births, sexes, stages
from .table import Table
from .times import Clock


@dataclass(frozen=True, repr=False)
class Reading:
    """A cohort, with how it was read."""

    cohort: Cohort
    columns: Columns
    findings: tuple[Finding, ...]
    name: str = "Cohort"
    unused: tuple[str, ...] = ()  # the columns that have no role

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

    def describe_rest(self) -> str:
        """What the roles do not say."""
        unit = f"Times are in {self.cohort.time_unit}. " if self.cohort.time_unit else ""
        return (unit + (f"Not used: {quoted(self.unused, 20)}." if self.unused else "")).strip()

    @property
    def personal_answers(self) -> set[str]:
        """Those of `only` and `read_as` that are about single people."""
        return {answer for one in self.findings for answer in one.answers} - self._shared_answers

    @property
    def _shared_answers(self) -> set[str]:
        return {answer for one in self.findings if not one.is_personal for answer in one.answers}

    def impersonal(self) -> "Reading":
        """Without the personal answers, nor those that changed nothing: either may hold someone's ID."""
        shared, columns = self._shared_answers, self.columns
        kept = {name: [one for one in getattr(columns, name) if one in shared] for name in ("only", "read_as")}
        findings = [
            one
            if shared.issuperset(one.answers)
            else one.replace(reason=f"{one.reason.partition('“')[0]}(withheld)", answers=())
            for one in self.findings
        ]
        return replace(self, columns=columns.replace(**kept), findings=tuple(findings))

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
    for one in filter(None, (table, table.people)):
        _check_short_rows(one, columns, "" if one is table else f" of {cells.PEOPLE_TABLE}")
    arranged = arrange(table, columns)
    columns = columns.replace(markers=(*columns.markers, *arranged.defined)).resolve(arranged.find)
    columns.check()
    _check_made(arranged, columns)
    return _Builder(arranged, columns).build(design)


def _check_short_rows(table: Table, columns: Columns, which: str) -> None:
    if table.short and not columns.short_rows:
        first = table.separator.join(table.cells.loc[list(table.short)].iloc[0]).rstrip(table.separator)
        raise Question(
            "short_rows",
            f"There are fewer cells than column names on row {some(table.short)}{which}: “{first[:100]}”. If a cell is "
            "lost from the middle, the later ones are in the wrong columns. Say whether to keep or skip such rows.",
            "short_rows=skip",
            "short_rows=keep",
        )


def _check_made(arranged: Arranged, columns: Columns) -> None:
    """In a wide file, a column that does not repeat would give every visit the same time or result."""
    names = [columns.time, *(name for marker in columns.markers for name in arranged.sources(marker))]
    if columns.layout == "wide" and (once := [name for name in names if name not in arranged.made]):
        raise InputError(f"Column {quoted(once)} does not repeat for each visit. Choose among {quoted(arranged.made)}.")


class _Builder:
    """The steps of `build_cohort`, which share the table's rows, the people they belong to and the audit."""

    def __init__(self, arranged: Arranged, columns: Columns) -> None:
        self.table, self.arranged, self.columns = arranged.table, arranged, columns
        self.column, self.times = cache(self._column), cache(self._times)
        self.audit = Audit(arranged.rows, arranged.visits)
        self.audit.findings += self.table.findings
        sources = dict.fromkeys(name for marker in columns.markers for name in arranged.sources(marker))
        self.unused = [name for name in columns.unused(arranged.names) if name not in sources]
        self.units = results.unit_columns(arranged, self.unused, sources)
        self.is_text: dict[str, Bools] = {}  # for each column of results, its cells with words
        self.values = {name: self.marker_values(name) for name in sources}
        self.set_aside_empty()
        self.with_results, self.first_loss = self.audit.kept.copy(), len(self.audit.findings)
        self.people = People.from_ids(self.ids())
        self.join_people()
        timed = {role: getattr(columns, role) for role in ("time", "end", "last_seen")}
        timed["birth"] = columns.age_kind == "birth" and columns.age
        given = {role: self.column(name) for role, name in timed.items() if name}
        self.clock = Clock(given, columns, self.times, self.people)
        self.time = self.clock.time
        for chosen, reason in self.clock.changes:
            self.audit.changed(chosen, reason)
        self.results = np.column_stack([self.marker_results(name) for name in columns.markers])

    def _column(self, name: Hashable) -> Column:
        """What the user said to read as something else is noted on every row, since each may tell a person's status."""
        arranged = self.arranged
        for text, answer in arranged.answers(str(name)).items():
            written = arranged.as_written(str(name))
            if (chosen := cells.rewritten(written, str.casefold).to_numpy() == text).any():
                people = np.unique(person_of_row(arranged.as_written(str(self.columns.id)))[chosen])
                reason = f"{name}: “{written[chosen].iloc[0] or BLANK}” is read as {read_as(answer) or 'missing'}"
                self.audit.note("Changed", chosen, reason, answers=[answer], is_personal=len(people) < SEVERAL)
        return arranged.column(str(name))

    def numbers(self, column: Column) -> Floats:
        source = self.table.people if column.name in self.arranged.joined else None
        return cells.numbers(column, self.columns.decimal, (source or self.table).separator)

    def _times(self, name: Hashable) -> Floats:
        """The numbers in a column of times or ages."""
        values = self.numbers(column := self.column(name))
        self.audit.changed(cells.is_text(column, values), f"{name}: text is read as a missing value")
        return np.where(self.find_codes(column, values, are_times=True), np.nan, values)

    def find_codes(self, column: Column, values: Floats, are_times: bool = False) -> Bools:
        """The cells in which a number, such as -99, means that there is no value."""
        found = (coded_times if are_times else coded)(column, values, self.columns.missing)
        self.audit.changed(found, f"{column.name}: a code is read as a missing value")
        return found

    def set_aside_empty(self) -> None:
        columns = self.columns
        if columns.analyte and columns.value:
            tests, values = (
                self.column(self.table.find(columns.analyte)),
                self.table.cells[self.table.find(columns.value)],
            )
            unused = np.all([cells.is_blank(self.arranged.as_written(name)) for name in self.values], axis=0)
            other = unused & ~cells.is_blank(values)
            self.audit.set_aside(other, f"The result is of another test: {quoted(tests[other].unique())}")
        self.blank = self.audit.kept & ~np.isfinite([*self.values.values()]).any(axis=0)
        self.audit.set_aside(self.blank, "The row has no marker value")

    def ids(self) -> Column:
        written = self.column(self.columns.id)
        if (orphans := cells.is_blank(written) & self.audit.kept).any():
            rows = cells.rows_of(written, orphans)
            raise InputError(f"Column “{written.name}” is empty on row {rows}. Fill in the person's ID.")
        ids = one_spelling(written, self.columns.similar_ids)
        self.audit.changed(np.asarray(ids) != np.asarray(written), "The ID is read as it was first spelled")
        return ids

    def join_people(self) -> None:
        found, people, columns = self.arranged.person_at, self.table.people, self.columns
        if people is None or found is None:
            return
        if not columns.people_id:
            raise InputError("Choose the column of the people table that identifies the person.", "people_id")
        key = people.find(columns.people_id)
        if not columns.similar_ids:
            check_padding(self.column(columns.id), people.cells[key], found)
        self.audit.findings += check_people(people, key, found, columns.similar_ids)
        if columns.status in self.arranged.joined and BLANK not in columns.control:
            unlisted = self.people.reduce(found.astype(float), "max")[self.people.of_row] < 0
            self.audit.set_aside(unlisted, "The person is not in the people table")

    def build(self, design: Design) -> Reading:
        self.audit.set_aside(np.isnan(self.time), "The visit has no time")
        stated = self.column(self.columns.status) if self.columns.status else None
        outcomes = Outcomes(stated, self.columns, self.people, self.clock, self.audit)
        outcomes.require_few_losses(self.with_results, self.first_loss)
        status, is_case, end = outcomes.status, outcomes.is_case, outcomes.end
        self.audit.set_aside(np.asarray(np.isnan(self.results).all(axis=1)), "The visit lacks a part of the ratio")
        markers = tuple(self.marker(name, self.results[:, k]) for k, name in enumerate(self.columns.markers))
        rows, result_visit, first_rows = self.visits()
        kept, person = np.unique(self.people.of_row[first_rows], return_inverse=True)
        age = self.ages()
        cohort = Cohort(
            markers=markers,
            design=design,
            has_outcomes=self.columns.status is not None,
            time_unit=self.clock.unit,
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
        unused = tuple(name for name in self.unused if name not in (*self.units.values(), VISIT_NUMBER))
        return Reading(cohort, self.columns, tuple(self.audit.findings), unused=unused)

    def marker_values(self, name: str) -> Floats:
        """The results in one column of the table."""
        values = self.numbers(column := self.column(name))
        self.is_text[name] = cells.is_text(column, values)
        values[self.find_codes(column, values)] = np.nan
        if np.isnan(values).all():
            raise InputError(f"Column “{name}” holds no numbers, so it cannot be a marker. Choose another column.")
        results.refuse_words(column, values, self.is_text[name])
        beside = self.column(self.units[name]) if name in self.units else None
        return results.in_one_unit(column, values, beside, self.columns.unit_of(name), self.audit)

    def marker_results(self, name: str) -> Floats:
        above, *below = (self.values[one] for one in self.arranged.sources(name))
        return results.ratio(above, below[0], self.people.of_row, self.time) if below else above

    def marker(self, name: str, values: Floats) -> Marker:
        usual = results.usual_transform(values[self.audit.kept], "none" in self.columns.missing)
        transform = self.columns.transforms.get(name, usual)
        for source in self.arranged.sources(name):
            column = self.column(source)
            if transform != "none":
                results.refuse_negatives(column, (self.values[source] < 0) & self.audit.kept)
            if source == name or source not in self.columns.markers:
                is_censored = cells.is_censored(column) & np.isfinite(self.values[source])
                self.audit.changed(is_censored, f"{source}: “<x” or “>x” is read as x")
                self.audit.changed(self.is_text[source], f"{source}: text is read as a missing value")
        if transform != "none":
            self.audit.changed(values == 0, f"{name}: zero is read as the smallest positive value")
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
        for present in (~np.isnan(values[rows]) for values in self.values.values()):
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
        """A value holds for all the rows of its visit; or, where each person has only one, for all of theirs."""
        column = column.mask(cells.is_missing(column))
        groups: Any = column.groupby(self.people.of_row)
        if groups.nunique().max() > 1:
            groups = column.groupby([self.people.of_row, self.time], dropna=False)
        return column.fillna(groups.transform("first")).fillna("")

    def covariate(self, name: str) -> NDArray[Any]:
        """Numbers, or else groups."""
        column = self.column(name)
        if cells.holds_words(column):
            return _groups(self.filled_in(column))
        return self.numbers(self.filled_in(column.mask(self.find_codes(column, self.numbers(column)), "")))


def _groups(column: Column) -> NDArray[Any]:
    return np.array(cells.rewritten(column, lambda text: text.lower()[:100]), dtype=str)
