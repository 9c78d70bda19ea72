"""Which column takes which role. A guess stands only if nothing rivals it."""

from collections.abc import Callable, Iterable

import numpy as np
import pandas as pd

from ..base.errors import quoted
from . import cells
from .cells import Question
from .columns import MAX_MARKERS, SINGLE_ROLES, Columns
from .data import UNITS_PER_YEAR
from .layout import VISIT_NUMBER
from .people import AGE_SLACK_YEARS, STAGE_WORDS
from .profile import Profile, named, only_named
from .times import named_unit

_ENOUGH_ROWS = 10  # to tell a pattern from chance
_MOST_STATUSES = _MOST_CODES = 4
_PURPOSES = {
    "id": "identify the person",
    "time": "hold the time when the blood was taken",
    "status": "tell cases from controls",
    "end": "hold the diagnosis or last follow-up",
    "last_seen": "hold the last follow-up",
}
_Test = Callable[[str], bool]


def rivals(role: str, names: list[str]) -> Question:
    return Question(
        role,
        f"Each of the columns {quoted(names)} could {_PURPOSES[role]}. Choose one.",
        *(f"{role}={name}" for name in names[:5]),
        *["ignore"] * (role in ("end", "last_seen")),
    )


def _names_an_end(name: str) -> bool:
    return named(name, "end") or name.lower() == "d"  # as in Tayob's files


class Guesser:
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
        return self.roles.replace(markers=self.roles.markers or tuple(filter(self.is_marker, candidates))[:MAX_MARKERS])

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
            self.questions.append(rivals(role, passing))
        elif passing:
            fullest = max(passing, key=lambda name: (~cells.is_missing(self.profile.column(name))).sum())
            self.roles = self.roles.replace(**{role: fullest})

    def agree(self, role: str, one: str, other: str) -> bool:
        """Whether two columns say the same, so that it does not matter which is taken."""
        if role == "status":
            return self.profile.is_status(one) and self.profile.says_yes(one).equals(self.profile.says_yes(other))
        gaps = np.abs(self.values(one) - self.values(other))
        is_same = bool(np.isfinite(gaps).any() and np.nanmax(gaps) == 0)
        return is_same or (role == "time" and not self.holds_dates(one) and self.in_step(one, other) > 0)

    def guess_status(self) -> None:
        """New patients may have no status, so for them only a name that leaves no doubt counts."""
        profile = self.profile

        def is_plain(name: str) -> bool:
            return only_named(name, "outcome", "status", "of a status") and named(name, "outcome", "status")

        def is_clear(name: str) -> bool:
            return profile.is_status(name) and (is_plain(name) or "case" in profile.words(name))

        def is_possible(name: str) -> bool:
            is_binary = profile.is_status(name) and not named(name, "death", "sex")
            return profile.is_personal(name) and (is_binary or named(name, "outcome", "status", "group"))

        names = [name for name in self.free() if 0 < len(profile.words(name)) <= _MOST_STATUSES]
        self.choose("status", is_clear, lambda name: is_plain(name) and profile.is_personal(name), among=names)
        if not self.roles.no_outcomes:
            self.choose("status", is_possible, is_plain, among=names)

    def guess_time(self) -> None:
        def is_plain(name: str) -> bool:
            return only_named(name, "time", "drawn", "of a time")

        made = self.profile.table.made
        names = [name for name in self.free() if (name in made or self.roles.layout != "wide") and name != VISIT_NUMBER]
        names = [name for name in names if not named(name, "birth", "death") and self.profile.varies(name)]
        visits = [name for name in names if not _names_an_end(name)]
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
            (_names_an_end(name) or is_time_of_event or self.names_time_left(name))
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
        """Whether it numbers the rows, each person's visits, the samples, or a few tests or units."""
        values = self.values(name)
        known = values[np.isfinite(values)]
        if len(known) < _ENOUGH_ROWS or not (known == np.round(known)).all():
            return False
        distinct = len(np.unique(known))
        is_serial = distinct == len(known) and np.ptp(known) < max(2 * len(known), known.min() / 2)
        steps = self.by_person(values).diff().dropna()
        counts_up = (steps == 1).mean() > 0.9 or ((steps == 1).mean() > 0.5 and (steps >= 0).all())
        is_code = distinct < len(known) / _ENOUGH_ROWS and (distinct <= _MOST_CODES or self.names_tests(name))
        return bool(is_serial or counts_up or is_code)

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
