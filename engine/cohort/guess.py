"""The column roles, from the columns' names and contents. A guess stands only if nothing rivals it."""

from collections.abc import Callable, Iterable
from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..base.errors import quoted
from . import cells
from .cells import Question
from .columns import MAX_MARKERS, SINGLE_ROLES, Columns
from .data import UNITS_PER_YEAR
from .doubts import check_meanings
from .layout import VISIT_NUMBER, arrange
from .people import AGE_SLACK_YEARS, STAGE_WORDS
from .profile import SAMPLE_ROWS, Profile, named, only_named, person_of_row
from .results import is_logged
from .table import Table
from .times import named_unit
from .wide import repeats

_ENOUGH_ROWS = 10  # to tell a pattern from chance
_FEW_KINDS = 6
_PURPOSES = {
    "id": "identify the person",
    "time": "hold the time when the blood was taken",
    "status": "tell cases from controls",
    "end": "hold the diagnosis or last follow-up",
    "last_seen": "hold the last follow-up",
}
_Test = Callable[[str], bool]


class Guess(NamedTuple):
    columns: Columns  # a role that has no likely column, or several, is empty
    questions: list[Question]  # about the roles that have several
    profile: Profile


def guess_columns(table: Table, given: Columns) -> Columns:
    """Fill in the layout and the roles that `given` leaves out, or ask about them."""
    found = guess(table, given)
    if found.questions:
        raise found.questions[0]
    check_meanings(found.profile, found.columns, status_is_chosen=bool(given.status))
    return found.columns


def confirm(table: Table, columns: Columns) -> None:
    """Ask what `guess_columns` would, of roles that a user has seen. Those left empty stay so."""
    found = guess(table, columns)
    if found.questions:
        raise found.questions[0]
    if (name := found.columns.last_seen) and columns.end and not columns.last_seen:
        raise Question(
            "last_seen",
            f"Column “{columns.end}” is empty for people who have a time in “{name}”. Say whether that is their last "
            "follow-up.",
            f"last_seen={name}",
            f"ignore={name}",
        )
    check_meanings(found.profile, columns, status_is_chosen=False)


def guess(table: Table, given: Columns) -> Guess:
    top = table.cells.head(SAMPLE_ROWS)
    people = [given.id] if given.id else _people(top[given.unused(top.columns)], not _is_wide(top, given))
    given = _with_layout(table, given.replace(id=people[0] if people else None))
    if table.people and not given.people_id:
        given = given.replace(people_id=_key(table.people, table, given.id))
    arranged = arrange(table, given)
    roles = given.replace(covariates=()).resolve(arranged)  # the covariate `age` may come from a guess
    guesser = _Guesser(Profile(table, roles), roles.replace(covariates=given.covariates))
    columns = guesser.guess()
    markers = roles.markers or [name for name in columns.markers if (name,) not in arranged.defined.values()]
    columns = columns.replace(markers=tuple(dict.fromkeys((*markers, *arranged.defined))))
    if len(people) > 1:
        return Guess(columns.replace(id=None), [_rivals("id", people)], guesser.profile)
    needs_outcomes = columns.status or not columns.no_outcomes
    return Guess(columns, [one for one in guesser.questions if needs_outcomes or one.field == "time"], guesser.profile)


def _rivals(role: str, names: list[str]) -> Question:
    return Question(
        role,
        f"Each of the columns {quoted(names)} could {_PURPOSES[role]}. Choose one.",
        *(f"{role}={name}" for name in names[:5]),
        *["ignore"] * (role in ("end", "last_seen")),
    )


def _people(top: pd.DataFrame, repeats: bool = True) -> list[str]:
    """The column of IDs, and any rivals. Of those that are named alike, it is the finest that still groups rows."""
    likely = [name for name in top.columns if named(name, "id") and not named(name, "age", "sex", "birth", "time")]
    unnamed = [name for name in top.columns[:2] if _may_identify(top[name]) and top[name].is_unique != repeats]
    groups = {name: person_of_row(top[name]) for name in (*likely, *unnamed) if (top[name] != "").any()}
    sizes = {name: int(codes.max()) + 1 for name, codes in groups.items()}

    def faults(name: str) -> tuple[bool, ...]:
        """The gravest first."""
        is_plain = name in likely and only_named(name, "id", "of an id")
        return (
            named(name, "not a person", "outcome", "status", "group"),
            sizes[name] < min(2 if is_plain else _FEW_KINDS, max(sizes.values())),  # as a study, or a type of patient
            name not in likely,
            (sizes[name] == len(top)) == repeats,
            not is_plain,
        )

    best = [name for name in groups if faults(name) == min(map(faults, groups))]
    if not best or best[0] not in likely:
        return best[:1]
    finest = max(best, key=sizes.__getitem__)
    return [finest, *(name for name in best if pd.Series(groups[name]).groupby(groups[finest]).nunique().max() > 1)]


def _may_identify(column: cells.Column) -> bool:
    roles = ("time", "age", "sex", "analyte", "value", "outcome", "status", "group", "end", "stage")
    has_decimals = (cells.rough_numbers(column) % 1 > 0).any()
    return bool(column.iloc[0]) and not (named(str(column.name), *roles) or has_decimals or cells.holds_dates(column))


def _key(people: Table, table: Table, id: str | None) -> str:
    """The people table's column of IDs: the one of the same name, or else the one that shares most IDs."""
    if same := [name for name in people.names if name.casefold() == str(id).casefold()]:
        return same[0]
    ids = table.cells[table.find(id)].head(SAMPLE_ROWS).unique() if id else []
    likely = _people(people.cells.head(SAMPLE_ROWS), repeats=False)
    return max(people.names, key=lambda name: (people.cells[name].drop_duplicates().isin(ids).sum(), name in likely))


def _with_layout(table: Table, given: Columns) -> Columns:
    top = table.cells.head(SAMPLE_ROWS)
    if given.layout in ("visits", "wide"):
        return given
    names = [name for name in top.columns if name not in given.ignore and not named(name, "time")]
    tests = (n for n in names if named(n, "analyte") and not named(n, "id", "value") and cells.holds_words(top[n]))
    values = (n for n in names if named(n, "value") and not named(n, "id") and not cells.holds_words(top[n]))
    analyte, value = given.analyte or next(tests, None), given.value or next(values, None)
    if given.analyte and not value:  # the one column that would be a marker
        markers = guess(replace(table, cells=top, people=None), Columns(layout="visits", id=given.id)).columns.markers
        value = markers[0] if len(markers) == 1 else None
    is_said = given.layout or given.analyte or given.value
    if is_said or (analyte and value and not (value in given.markers and top[analyte].nunique() == 1)):
        return given.replace(layout="results", analyte=analyte, value=value)
    return given.replace(layout="wide" if _is_wide(top, given) else "visits")


def _is_wide(top: pd.DataFrame, given: Columns) -> bool:
    """Whether people have one row each, on which a time and something else repeat, or names count the visits."""
    stems, _, are_marked = repeats(list(top.columns))
    ids = next((top[name] for name in top.columns if name.casefold() == str(given.id).casefold()), top.iloc[:, 0])
    timed = any(
        named(stem, "time", "age") or stem == given.time or cells.holds_dates(top[visits[min(visits)]])
        for stem, visits in stems.items()
    )
    return ((timed and len(stems) > 1) or are_marked) and ids.nunique() > 0.9 * len(ids)


class _Guesser:
    def __init__(self, profile: Profile, given: Columns) -> None:
        self.profile, self.roles = profile, given
        self.values, self.holds_dates, self.by_person = profile.values, profile.holds_dates, profile.by_person
        self.questions: list[Question] = []

    def guess(self) -> Columns:
        self.guess_status()
        self.guess_time()
        if not self.roles.ends_at_zero:
            self.guess_end()
        if self.roles.time and not self.holds_dates(self.roles.time) and named(self.roles.time, "age"):
            self.roles = self.roles.replace(age=self.roles.age or self.roles.time)
        for kind, test in (("visit", self.advances_with_time), ("birth", self.is_birth), ("entry", self.is_entry_age)):
            if not self.roles.age and (found := next(filter(test, self.free()), None)):
                self.roles = self.roles.replace(age=found, age_kind=kind)
        self.choose("stage", lambda name: named(name, "stage") and self.profile.words(name) <= STAGE_WORDS.keys())
        self.choose("sex", lambda name: named(name, "sex"))
        made = self.profile.table.made
        candidates = [name for name in self.free() if name in made or not made]
        markers = self.roles.markers or tuple(filter(self.is_marker, candidates))[:MAX_MARKERS]
        logged = {name: "none" for name in markers if is_logged(name)}
        return self.roles.replace(markers=markers, transforms=logged | self.roles.transforms)

    def free(self) -> list[str]:
        taken = {getattr(self.roles, role) for role in SINGLE_ROLES} | set(self.roles.markers)
        ignored = {name.strip().casefold() for name in self.roles.ignore}
        return [name for name in self.profile.sample if name not in taken and name.casefold() not in ignored]

    def choose(self, role: str, *tests: _Test, among: Iterable[str] | None = None) -> None:
        """Give an empty role to the column that passes the first test that any passes. Several are asked about."""
        if getattr(self.roles, role) or role in [question.field for question in self.questions]:
            return
        names = self.free() if among is None else list(among)
        passing = next(filter(None, (list(filter(test, names)) for test in tests)), [])
        if role in _PURPOSES and not all(self.agree(role, passing[0], name) for name in passing[1:]):
            self.questions.append(_rivals(role, passing))
        elif passing:
            fullest = max(passing, key=lambda name: (~cells.is_missing(self.profile.column(name))).sum())
            self.roles = self.roles.replace(**{role: fullest})

    def agree(self, role: str, one: str, other: str) -> bool:
        """Whether two columns say the same, so that it does not matter which is taken."""
        if role == "status":
            return self.profile.is_status(one) and self.profile.says_yes(one).equals(self.profile.says_yes(other))
        gaps = np.abs(self.values(one) - self.values(other))
        is_same = bool(np.isfinite(gaps).any() and np.nanmax(gaps) == 0)
        return is_same or (role == "time" and not self.holds_dates(one) and self.in_step(one, other) != 0)

    def guess_status(self) -> None:
        profile = self.profile

        def is_plain(name: str) -> bool:
            return only_named(name, "outcome", "status", "of a status") and named(name, "outcome", "status")

        def is_personal(name: str) -> bool:
            return profile.is_personal(name) and not named(name, "sex")

        self.choose(
            "status",
            lambda name: profile.is_status(name) and (is_plain(name) or "case" in profile.words(name)),
            lambda name: is_plain(name) and 0 < len(profile.words(name)) <= 4 and is_personal(name),
            lambda name: (
                (profile.is_status(name) and is_personal(name) and not named(name, "death"))
                or (
                    named(name, "outcome", "status", "group")
                    and 0 < len(profile.words(name)) <= 4
                    and is_personal(name)
                )
            ),
            lambda name: is_plain(name) and 0 < len(profile.words(name)) <= 4,
            among=[
                name
                for name in self.free()
                if not self.roles.no_outcomes or is_plain(name) or "case" in profile.words(name)
            ],
        )

    def guess_time(self) -> None:
        def is_plain(name: str) -> bool:
            return only_named(name, "time", "drawn", "of a time") or bool(
                named_unit(name) and not self.holds_dates(name)
            )

        made = self.profile.table.made
        names = [name for name in self.free() if (name in made or self.roles.layout != "wide") and name != VISIT_NUMBER]
        names = [name for name in names if not named(name, "birth", "death") and self.profile.varies(name)]
        visits = [name for name in names if not named(name, "end")]
        dates = list(filter(self.holds_dates, visits))
        self.choose("time", lambda name: is_plain(name) and named(name, "drawn"), is_plain, bool, among=dates)
        self.choose(
            "time",
            lambda name: only_named(name, "time"),
            lambda name: named(name, "time") or bool(named_unit(name)),
            lambda name: named(name, "age"),
            among=visits,
        )
        if not self.roles.time and not self.roles.end:
            self.choose("time", lambda name: bool(named_unit(name)) or self.names_time_left(name), among=names)
        if (
            self.roles.time
            and self.names_time_left(self.roles.time)
            and not (self.roles.end or self.roles.ends_at_zero)
        ):
            values = self.values(self.roles.time)
            self.roles = self.roles.replace(before_diagnosis=bool((values > 0).sum() > (values < 0).sum()))

    def names_time_left(self, name: str) -> bool:
        return named(name, "before") and named(name, "diagnosis", "outcome") and not self.holds_dates(name)

    def guess_end(self) -> None:
        """A column that only the cases fill is their diagnosis, whatever its name; another then ends the rest."""
        profile, is_case = self.profile, self.profile.cases(self.roles)
        ends = [name for name in self.free() if self.names_end(name) or self.is_personal_date(name)]
        ends = ends or list(filter(self.counts_down, self.free()))
        ends = [name for name in ends if not self.holds_dates(name) or self.follows_visit(name, "min")] or ends

        def is_of_cases(name: str) -> bool:
            return is_case is not None and not is_case.all() and profile.is_filled(name).equals(is_case)

        def is_diagnosis(name: str) -> bool:
            return named(name, "diagnosis")

        def is_plain(name: str) -> bool:
            return only_named(name, "end", "time", "age", "of a time")

        if self.roles.status and self.holds_dates(self.roles.status):
            self.choose("end", bool, among=[self.roles.status])
        tests = (
            lambda name: is_of_cases(name) and named(name, "diagnosis", "outcome"),
            is_diagnosis,
            lambda name: any(map(is_of_cases, ends)) and (is_of_cases(name) or only_named(name, "exit", "time")),
        )
        self.choose("end", *tests, is_plain, self.names_end, bool, among=ends)
        if not self.roles.end:
            self.roles = self.roles.replace(diagnosis_at_zero=self.cases_count_down() and not self.questions)
            return
        unended = ~profile.is_filled(self.roles.end)
        if not self.roles.status and is_diagnosis(self.roles.end) and unended.any() and not self.questions:
            self.roles = self.roles.replace(status=None if self.roles.no_outcomes else self.roles.end)
        if unended.any():
            others = [name for name in ends if name != self.roles.end and profile.is_filled(name)[unended].mean() > 0.5]
            self.choose("last_seen", self.names_end, bool, among=others)

    def is_like_time(self, name: str) -> bool:
        """Whether it could be on the scale of the visits."""
        if not self.roles.time or not np.isfinite(self.values(name)).any() or self.profile.is_status(name):
            return False
        is_dated = self.holds_dates(self.roles.time)
        return self.holds_dates(name) == is_dated or (is_dated and self.names_time_left(name))

    def names_end(self, name: str) -> bool:
        is_time_of_event = named(name, "outcome") and named(name, "time", "age") and self.profile.is_personal(name)
        is_other_scale = named(name, "age") and not named(str(self.roles.time), "age")
        return (
            (named(name, "end") or is_time_of_event or self.names_time_left(name))
            and self.is_like_time(name)
            and not is_other_scale
        )

    def is_birth(self, name: str) -> bool:
        if not (self.roles.time and named(name, "birth")):
            return False
        is_year = bool(((self.values(name) > 1850) & (self.values(name) < 2100)).any())
        return (self.holds_dates(name) or is_year) and self.holds_dates(self.roles.time)

    def is_entry_age(self, name: str) -> bool:
        is_number = np.isfinite(self.values(name)).any() and not self.holds_dates(name)
        is_named = only_named(name, "age") or (named(name, "age") and named(name, "entry"))
        return bool(is_named and is_number and not (self.by_person(self.values(name)).nunique() > 1).any())

    def is_personal_date(self, name: str) -> bool:
        if not (self.holds_dates(name) and self.is_like_time(name) and self.profile.is_personal(name)):
            return False
        return not named(name, "birth", "death") and self.follows_visit(name, "median")

    def follows_visit(self, name: str, which: str) -> bool:
        later = self.by_person(self.values(name)).max() >= self.by_person(self.values(str(self.roles.time))).agg(which)
        return bool(later.sum() > self.profile.is_filled(name).sum() / 2)

    def cases_count_down(self) -> bool:
        """Whether the cases' times are mostly negative, as when they count from diagnosis."""
        if not self.roles.time or (is_case := self.profile.cases(self.roles)) is None:
            return False
        times = self.values(self.roles.time)[is_case[self.profile.person].to_numpy()]
        return bool((times < 0).sum() > len(times) / 2)

    def advances_with_time(self, name: str) -> bool:
        time = self.roles.time
        if not (time and named(name, "age") and not named(name, "end") and self.profile.varies(name)):
            return False
        unit = "days" if self.holds_dates(time) else self.roles.time_unit or named_unit(time)
        scales = [UNITS_PER_YEAR[unit]] if unit else UNITS_PER_YEAR.values()
        births = (self.by_person(self.values(time) / per_year - self.values(name)) for per_year in scales)
        return any(not (birth.max() - birth.min() > AGE_SLACK_YEARS).any() for birth in births)

    def is_marker(self, name: str) -> bool:
        if named(name, "id", "age", "birth", "bookkeeping") or named_unit(name):
            return False
        if name.casefold() in (covariate.strip().casefold() for covariate in self.roles.covariates):
            return False
        if not self.profile.varies(name) or self.holds_dates(name) or self.profile.is_status(name):
            return False
        return not self.is_counter(name) and not (self.roles.time and self.in_step(name, self.roles.time))

    def is_counter(self, name: str) -> bool:
        """Whether it numbers the rows, each person's visits, the samples or the tests."""
        values = self.values(name)
        known = values[np.isfinite(values)]
        if len(known) < _ENOUGH_ROWS or not (known == np.round(known)).all():
            return False
        distinct = len(np.unique(known))
        is_serial = distinct == len(known) and np.ptp(known) < max(2 * len(known), known.min() / 2)
        steps = self.by_person(values).diff().dropna()
        counts_up = (steps == 1).mean() > 0.9 or ((steps == 1).mean() > 0.5 and (steps >= 0).all())
        return bool(is_serial or counts_up or (distinct < len(known) / _ENOUGH_ROWS and self.names_tests(name)))

    def names_tests(self, name: str) -> bool:
        """Whether it differs among the rows of one visit, where there are often several."""
        if not self.roles.time:
            return False
        visits = pd.Series(self.values(name)).groupby([self.profile.person, self.values(self.roles.time)])
        return bool((visits.nunique() > 1).mean() > 0.25)

    def counts_down(self, name: str) -> bool:
        return bool(self.roles.time) and not self.holds_dates(name) and self.in_step(name, str(self.roles.time)) < 0

    def in_step(self, one: str, other: str) -> int:
        """1 if they move together, as two clocks do; −1 if one counts down as the other counts up; otherwise 0."""
        steps = pd.DataFrame({k: self.by_person(self.values(name)).diff() for k, name in enumerate((one, other))})
        correlation = steps.corr(min_periods=_ENOUGH_ROWS).to_numpy()[0, 1]
        return int(np.sign(correlation)) if abs(correlation) > 0.999 else 0
