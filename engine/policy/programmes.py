"""The programme: whom to test, when, and what counts as positive."""

from collections.abc import Sequence, Sized
from functools import lru_cache
from string import ascii_uppercase
from typing import Annotated, Any, Literal, NoReturn, Self

import numpy as np
from pydantic import BeforeValidator, Field, model_validator

from ..base.arrays import Floats
from ..base.errors import InputError, some, within
from ..base.record import Record
from ..base.words import rate
from .overdiagnosis import PopulationSettings
from .testing import Pathway

MOST_TESTS = 101
LIVES = 200_000
RuleName = Literal["fixed", "peb", "level-change"]
RULES: dict[RuleName, str] = {"fixed": "Fixed threshold", "peb": "PEB", "level-change": "Level and change"}
GRAMMAR = "FIRST LAST EVERY RULE VALUE [below LIMIT EVERY] [from AGE THRESHOLD]... [repeat]"
_FIRST_WORDS = ("start", "stop", "interval", "rule", "threshold")


class Programme(Record):
    """It can also be given as words, in a sequence or in one string: see GRAMMAR."""

    start: float = Field(50, ge=21, le=100, title="First age")
    stop: float = Field(70, ge=21, le=100, title="Last age")
    interval: float = Field(2, ge=0.25, le=50, title="Years between tests")
    rule: RuleName = "fixed"
    threshold: float = Field(4, gt=0, title="Threshold")  # in the lab's units; for other rules, the false-positive rate
    low_limit: float | None = Field(None, gt=0, title="Low limit")
    low_interval: float | None = Field(None, le=100, title="Years after a low result")
    by_age: tuple[tuple[float, Annotated[float, Field(gt=0)]], ...] = Field((), title="Thresholds by age")
    repeat: bool = Field(False, title="Repeat a positive test")

    @model_validator(mode="before")
    @classmethod
    def _from_words(cls, given: Any) -> Any:
        if not isinstance(given, str | list | tuple):
            return given
        words = " ".join(map(str, [given] if isinstance(given, str) else given)).split()
        if len(words) < len(_FIRST_WORDS):
            raise InputError(f"{cls._title(_FIRST_WORDS[len(words)])}: it is missing. Write {GRAMMAR}.")
        fields: dict[str, Any] = dict(zip(_FIRST_WORDS, words, strict=False), by_age=[])
        rest = words[len(_FIRST_WORDS) :]
        while unread := rest:
            match unread:
                case ["below", limit, years, *rest] if "low_limit" not in fields:
                    fields |= {"low_limit": limit, "low_interval": years}
                case ["from", age, threshold, *rest]:
                    fields["by_age"].append((age, threshold))
                case ["repeat", *rest]:
                    fields["repeat"] = True
                case _:
                    raise InputError(f"“{' '.join(unread)}” is not understood. Write {GRAMMAR}.")
        return fields

    @classmethod
    def _title(cls, name: str) -> str:
        return cls.model_fields[name].title or name.capitalize()

    def _refuse(self, name: str, advice: str) -> NoReturn:
        raise InputError(f"{self._title(name)}: {advice}.")

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if self.stop < self.start:
            self._refuse("stop", f"{self.stop:g} is before the first age, {self.start:g}")
        if len(self.usual_ages) > MOST_TESTS:
            self._refuse("interval", f"a programme can have up to {MOST_TESTS} tests, so leave longer between them")
        if self.rule != "fixed" and self.threshold >= 1:
            raise InputError(f"False-positive rate (it is {rate(self.threshold)}): it should be below 100%.")
        if self.by_age and self.rule != "fixed":
            self._refuse("by_age", "only a fixed threshold can have them, since the other rules allow for age already")
        changes = [age for age, _ in self.by_age]
        if changes and (min(np.diff([self.start, *changes])) <= 0 or changes[-1] > self.stop):
            self._refuse("by_age", f"give rising ages, after {self.start:g} and up to {self.stop:g}")
        if self.low_limit is not None or self.low_interval is not None:
            self._check_low_result()
        return self

    def _check_low_result(self) -> None:
        if self.low_limit is None:
            self._refuse("low_limit", "give the result below which the longer interval holds")
        if self.low_interval is None or self.low_interval <= self.interval:
            self._refuse("low_interval", f"give more than the usual {self.interval:g}")
        lowest = min([self.threshold, *(threshold for _, threshold in self.by_age)])
        if self.rule == "fixed" and self.low_limit > lowest:
            self._refuse("low_limit", f"{self.low_limit:g} is above the threshold, {lowest:g}")
        if len(self.ages) > MOST_TESTS:
            self._refuse("low_interval", f"tests could fall at over {MOST_TESTS} ages. Give a multiple of the usual")

    @property
    def usual_ages(self) -> Floats:
        """Of the tests of someone who never has a low result."""
        return _ages(self.start, self.stop, self.interval, None)

    @property
    def ages(self) -> Floats:
        """At which anyone may be invited."""
        return _ages(self.start, self.stop, self.interval, self.low_interval)

    def thresholds(self, ages: Floats) -> Floats:
        since, values = np.transpose([(self.start, self.threshold), *self.by_age])
        return np.asarray(values[np.maximum(np.searchsorted(since, ages, "right") - 1, 0)])

    def words(self) -> str:
        """As the command line takes it."""
        words: list[Any] = [getattr(self, name) for name in _FIRST_WORDS]
        words += ["below", self.low_limit, self.low_interval] if self.low_limit else []
        words += [word for change in self.by_age for word in ("from", *change)]
        words += ["repeat"] if self.repeat else []
        return " ".join(word if isinstance(word, str) else f"{word:.12g}" for word in words)

    def describe(self) -> str:
        rule = f"{'PEB' if self.rule == 'peb' else 'level and change'} at {rate(self.threshold)}"
        if self.rule == "fixed":
            rule = f"above {self.threshold:g}"
        parts = [f"Ages {self.start:g} to {self.stop:g}, {_every(self.interval)}, {rule}"]
        if self.by_age:
            parts.append("above " + some((f"{value:g} from age {age:g}" for age, value in self.by_age), MOST_TESTS))
        if self.low_interval:
            parts.append(f"{_every(self.low_interval)} if below {self.low_limit:g}")
        if self.repeat:
            parts.append("a positive test is repeated")
        return "; ".join(parts)


def _every(years: float) -> str:
    return "every year" if years == 1 else f"every {years:g} years"


@lru_cache(maxsize=1024)
def _ages(start: float, stop: float, interval: float, longer: float | None) -> Floats:
    end = stop + 1e-9
    firsts = np.arange(start, end, longer) if longer else [start]
    return np.unique(np.concatenate([np.arange(first, end, interval) for first in firsts]).round(6))


def _lettered(given: Any) -> Any:
    """From a list as well."""
    if isinstance(given, str) or not isinstance(given, Sized) or not 1 <= len(given) <= len(ascii_uppercase):
        raise InputError(f"Give a list of 1 to {len(ascii_uppercase)} programmes.", "programmes")
    programmes = {}
    for name, one in given.items() if isinstance(given, dict) else zip(ascii_uppercase, given, strict=False):  # type: ignore[call-overload]
        with within(f"Programme {name}"):
            programmes[name] = Programme.model_validate(one)
    return programmes


Lettered = Annotated[dict[str, Programme], BeforeValidator(_lettered)]


def all_ages(programmes: Sequence[Programme]) -> Floats:
    return np.unique(np.concatenate([one.ages for one in programmes]))


class ProgrammeSettings(Pathway, PopulationSettings):
    programmes: Lettered = Field(
        title="Programmes",
        description=f"Each is {GRAMMAR}. RULE is `fixed`, with a threshold, or `peb` or `level-change`, with a "
        "false-positive rate. `below` gives a longer interval after a low result, `from` another threshold from an "
        "age, and `repeat` a second test before biopsy: 55 69 2 fixed 3 below 1 4",
    )
    lives: int = Field(LIVES, ge=10_000, le=5_000_000, title="Simulated lives")

    @property
    def counted_at(self) -> float:
        """Figures are per 1,000 people who are alive and undiagnosed at this age."""
        return min(one.start for one in self.programmes.values())
