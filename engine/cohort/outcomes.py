"""Each person's status and end, and the people who are lost on the way."""

import numpy as np

from ..base.arrays import Bools, Floats
from ..base.errors import counted, some
from . import cells
from .audit import Audit
from .cells import BLANK, Column, Question
from .codes import coded
from .columns import Columns
from .data import OLDEST_AGE
from .people import CASE, COMPETING, CONTROL, OTHER, People, status_codes, turns_on_last_row, word
from .times import Clock

_FEW_PEOPLE = 2  # losing this many is never asked about
_MANY = {"people": 0.1, "cases": 0.25}  # nor is losing up to these shares


class Outcomes:
    """Sets aside the rows that a person's status and end rule out. `status` is None for new patients."""

    def __init__(self, status: "Column | None", columns: Columns, people: People, clock: Clock, audit: Audit) -> None:
        self.columns, self.people, self.clock, self.audit = columns, people, clock, audit
        self.status, self.end = self._read(status)
        self.is_case = self.status == CASE
        self._set_aside_visits()

    def _read(self, column: "Column | None") -> tuple[Floats, Floats]:
        people, columns, clock = self.people, self.columns, self.clock
        codes = np.full(len(clock.time), CONTROL) if column is None else self._codes(column)
        if turns_on_last_row(people, codes, clock.time):
            status = people.reduce(codes, "max")
            end, last_seen = people.reduce(clock.end, "max"), people.reduce(clock.last_seen, "max")
        else:
            status = people.constant(codes, clock.given["time"] if column is None else column)
            end, last_seen = self._own("end", clock.end), self._own("last_seen", clock.last_seen)
        if column is not None and self._is_time_of_diagnosis(column):
            status = np.nan_to_num(status, nan=CONTROL)
        for code, texts in ((CASE, columns.case), (CONTROL, columns.control), (COMPETING, columns.competing)):
            status = np.nan_to_num(status, nan=code) if BLANK in map(word, texts) else status
        if columns.ends_at_zero:
            return status, np.where((status == CASE) | columns.before_diagnosis, 0.0, np.nan)
        return status, np.where((status == CASE) | np.isnan(last_seen), end, last_seen)

    def _own(self, role: str, times: Floats) -> Floats:
        return self.people.constant(times, self.clock.given.get(role, self.clock.given["time"]))

    def _is_time_of_diagnosis(self, column: Column) -> bool:
        return column.name == self.columns.end or cells.holds_dates(column)

    def _codes(self, column: Column) -> Floats:
        """Beside two outcomes, a code such as -99 would join the controls when only `case` is given."""
        columns = self.columns
        if self._is_time_of_diagnosis(column):
            times = (cells.rough_days if cells.holds_dates(column) else cells.rough_numbers)(column)
            if (is_text := cells.is_text(column, times)).any():
                raise cells.unreadable(column, is_text, "are no times of diagnosis", "For a control, say “missing”.")
            return np.where(np.isfinite(self.clock.end if column.name == columns.end else times), CASE, np.nan)
        if not (columns.case and columns.control) and column[~cells.is_missing(column)].nunique() > 2:
            column = column.mask(coded(column, cells.rough_numbers(column), columns.missing), "")
        return status_codes(column, columns)

    def _set_aside_visits(self) -> None:
        audit, time, of_row = self.audit, self.clock.time, self.people.of_row
        status, end = self.status[of_row], self.end[of_row]
        audit.set_aside(np.isnan(status), "The person has no status")
        audit.set_aside(status == OTHER, "The person is neither a case nor a control")
        cases = (status == CASE) & audit.kept
        self._require_diagnosis(cases & np.isnan(end))
        if self.columns.ends_at_zero and cases.any() and (time[cases] >= 0).all():
            raise Question(
                "end",
                f"By column “{self.columns.time}”, every case’s visits would come after diagnosis. Say whether it "
                "counts from diagnosis, or tells how long before diagnosis each visit was.",
                "diagnosis_at_zero" if self.columns.before_diagnosis else "before_diagnosis",
            )
        audit.set_aside(cases & (time >= end), "The visit is at or after diagnosis")
        audit.set_aside((status == COMPETING) & (time > end), "The visit is after a competing event")
        audit.changed(time > end, "A control's follow-up was extended to this later visit")
        kept_time = np.where(audit.kept, time, np.nan)
        self.end = np.fmax(self.end, self.people.reduce(kept_time, "max"))
        if (too_long := self.end[of_row] - kept_time > OLDEST_AGE).any():
            raise Question(
                "time_unit",
                f"Follow-up from {cells.examples(self.clock.given['time'], too_long)} lasts over {OLDEST_AGE} years. "
                "Correct those times, or say that they are in days or months.",
                "time_unit",
                "end_unit",
            )

    def _require_diagnosis(self, undated: Bools) -> None:
        if undated.any() and "end" not in self.clock.given:
            raise Question(
                "end",
                "Cases need a time of diagnosis. Choose the column that holds it, or say that times count from "
                "diagnosis, or are how long before it.",
                "end",
                "diagnosis_at_zero",
                "before_diagnosis",
            )
        if undated.any() and not self.columns.accept_losses:
            raise Question(
                "accept_losses",
                f"Column “{self.columns.end}” has no time of diagnosis for the case on row "
                f"{cells.rows_of(self.clock.given['end'], undated)}. Choose another column, or go on without them.",
                "end",
                "accept_losses",
            )
        self.audit.set_aside(undated, "The case has no time of diagnosis")

    def require_few_losses(self, with_results: Bools, since: int) -> None:
        """Of those who have results. The findings from number `since` on say why the others were lost."""
        people, columns = self.people, self.columns
        had, has = (np.bincount(people.of_row, rows, len(people.ids)) > 0 for rows in (with_results, self.audit.kept))
        had &= ~((self.status == OTHER) & bool(columns.case and columns.control))  # the user left these out
        is_blank = had & np.isnan(self.status)
        no_controls = is_blank.any() and not (self.status == CONTROL).any()
        for group, chosen in (("people", had), ("cases", had & self.is_case)):
            lost = int((chosen & ~has).sum())
            is_needed = columns.no_outcomes and is_blank.any()  # a rule is applied for the sake of just these people
            if not columns.accept_losses and lost > (0 if is_needed else max(_FEW_PEOPLE, _MANY[group] * chosen.sum())):
                reasons = some(
                    f"{one.reason[0].lower()}{one.reason[1:]} ({counted(len(one.rows), 'row')}, from row {one.rows[0]})"
                    for one in self.audit.findings[since:]
                    if one.action == "Set aside" and not one.in_people_table
                )
                remedy = "Say that those with no status are controls" if is_blank.any() else "Check the columns’ roles"
                raise Question(
                    "control" if no_controls else "accept_losses",
                    f"{lost:,} of {chosen.sum():,} {group} would be lost: {reasons}. {remedy}, or go on without them.",
                    *[f"control={BLANK}"] * bool(is_blank.any()),
                    "accept_losses",
                )
