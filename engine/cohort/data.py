"""The cohort as every analysis sees it."""

from collections.abc import Callable, Hashable
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any, Literal, Self, TypeVar, cast

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ..base.arrays import Bools, Floats, Ints, Texts
from ..base.errors import InputError, find_name, some
from ..base.record import Record

Value = TypeVar("Value")
Transform = Literal["none", "log", "boxcox"]
TimeUnit = Literal["days", "weeks", "months", "years"]
DAYS_PER_YEAR = 365.25
OLDEST_AGE = 125
UNITS_PER_YEAR: dict[TimeUnit, float] = {
    "days": DAYS_PER_YEAR,
    "weeks": DAYS_PER_YEAR / 7,
    "months": 12.0,
    "years": 1.0,
}
UNKNOWN_STAGE, LOCALIZED, METASTATIC = 0, 1, 2


class Marker(Record):
    name: str
    transform: Transform = "log"
    falls: bool = False


class Design(Record):
    """How people came to be in the cohort. It is asked, never guessed."""

    kind: Literal["unstated", "cohort", "sampled", "matched"] = Field("unstated", title="Study design")
    control_fraction: float | None = Field(None, ge=0.001, le=1, title="Fraction of controls sampled")

    @model_validator(mode="after")
    def _fraction_goes_with_sampling(self) -> Self:
        if self.kind == "sampled" and self.control_fraction is None:
            raise InputError("Give the fraction of controls that was drawn, such as 0.2.", "control_fraction")
        if self.kind != "sampled" and self.control_fraction is not None:
            raise InputError("A fraction of controls goes only with the sampled design.", "design=sampled")
        return self

    @property
    def control_weight(self) -> float:
        """How many of the population's controls each control stands for."""
        return 1 / (self.control_fraction or 1)

    @property
    def withheld_because(self) -> str | None:
        """Why results that depend on how common the disease is cannot be given; None if they can."""
        return {
            "unstated": "the study design is not stated, so the cohort may not show how common the disease is",
            "matched": "a matched case-control study does not show how common the disease is",
        }.get(self.kind)


@dataclass(frozen=True, eq=False, repr=False)
class Cohort:
    """People, their visits and their results. Times are in years; visits are sorted by person, then time.

    Results stay in the lab's units, one row per row of the file, because repeats at one visit are averaged on a
    scale that each analysis learns from its own training people.
    """

    markers: tuple[Marker, ...]
    design: Design
    has_outcomes: bool  # False for new patients, none of whom is marked as a case
    time_unit: TimeUnit | None  # of the file; None if it had dates, and then time counts from 1970
    # One entry per person:
    ids: Texts
    is_case: Bools
    competing: Bools  # follow-up ended in another event, such as a transplant; never true of a case
    end: Floats  # diagnosis, the competing event, or last follow-up
    birth: Floats  # on the scale of `time`; NaN if the age is unknown
    stage: Ints
    # One entry per visit:
    person: Ints
    time: Floats
    covariates: dict[str, NDArray[Any]]  # numbers with NaN for missing, or text with "" for missing
    # One row per result:
    result_visit: Ints
    results: Floats  # (rows, markers), NaN where missing
    simulated: bool = False
    blank_visits: NDArray[np.void] | None = None  # the `id`, `time` and `is_case` of any with no result at all

    def __repr__(self) -> str:
        counts = ", ".join(f"{count:,} {name}" for name, count in self.counts.items())
        return f"<Cohort of {counts}; markers {some(self.marker_names, 10)}; design {self.design.kind}>"

    @property
    def counts(self) -> dict[str, int]:
        """People with a competing event are counted apart from the controls, if there are any."""
        people, cases, competing = len(self.ids), int(self.is_case.sum()), int(self.competing.sum())
        counts = {"people": people, "cases": cases, "controls": people - cases - competing}
        return counts | ({"competing": competing} if competing else {}) | {"visits": len(self.time)}

    @property
    def has_stages(self) -> bool:
        return bool((self.stage != UNKNOWN_STAGE).any())

    @property
    def marker_names(self) -> tuple[str, ...]:
        return tuple(marker.name for marker in self.markers)

    @cached_property
    def is_case_visit(self) -> Bools:
        return self.is_case[self.person]

    @cached_property
    def is_control(self) -> Bools:
        """Neither a case, nor someone with a competing event."""
        return ~(self.is_case | self.competing)

    @cached_property
    def is_control_visit(self) -> Bools:
        return self.is_control[self.person]

    @cached_property
    def lag(self) -> Floats:
        """Years from each visit to the person's end, rounded so that twelve months are exactly one year."""
        return np.round(self.end[self.person] - self.time, 9)

    @cached_property
    def first_visit(self) -> Ints:
        """Person i has the visits from `first_visit[i]` up to `first_visit[i + 1]`."""
        return np.searchsorted(self.person, np.arange(len(self.ids) + 1))

    def shared(self, key: Hashable, compute: Callable[[], Value]) -> Value:
        """What several rules would each work out from these same people. It lasts as long as this object."""
        known = vars(self).setdefault("_shared", {})
        if (found := known.get(key)) is None:
            found = known[key] = compute()
        return cast(Value, found)

    def position(self, marker: str) -> int:
        return self.marker_names.index(find_name(marker, self.marker_names, "marker"))

    def covariate(self, name: str) -> NDArray[Any]:
        return self.covariates[find_name(name, list(self.covariates), "covariate")]

    def as_written(self, time: Floats) -> NDArray[Any]:
        """Times as the file gave them: dates, or numbers in its unit."""
        if self.time_unit is None:
            return np.round(time * DAYS_PER_YEAR).astype("datetime64[D]").astype(str)
        return np.round(time * UNITS_PER_YEAR[self.time_unit], 9)

    def require_outcomes(self) -> None:
        if not self.has_outcomes:
            raise InputError(
                "This cohort has no outcomes, so nothing can be learned from it. Apply a frozen rule to it."
            )

    def marker(self, name: str) -> Marker:
        return self.markers[self.position(name)]

    def find(self, id: object) -> int:
        """The position of the person with this ID."""
        if not (matches := np.flatnonzero(self.ids == str(id))).size:
            raise InputError("The cohort has no one with that ID.")
        return int(matches[0])

    def alone(self, person: int) -> "Cohort":
        return self.subset(np.arange(len(self.ids)) == person)

    def subset(self, people: Bools) -> "Cohort":
        """The cohort of the chosen people."""
        if people.all():
            return self
        visits, chosen = people[self.person], people.nonzero()[0]
        kept = visits.nonzero()[0]  # taking by position is several times faster than a mask
        rows, result_visit = kept, np.arange(len(kept))
        if len(self.results) != len(self.time):
            rows = visits[self.result_visit].nonzero()[0]
            result_visit = (visits.cumsum() - 1)[self.result_visit[rows]]
        return replace(
            self,
            ids=self.ids.take(chosen),
            is_case=self.is_case[chosen],
            competing=self.competing[chosen],
            end=self.end[chosen],
            birth=self.birth[chosen],
            stage=self.stage[chosen],
            person=(people.cumsum() - 1)[self.person[kept]],
            time=self.time[kept],
            covariates={name: values[kept] for name, values in self.covariates.items()},
            blank_visits=None,
            result_visit=result_visit,
            results=self.results.take(rows, axis=0),
        )
