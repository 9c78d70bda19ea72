"""Hundreds of programmes on the same lives, and those among them that nothing beats."""

from itertools import product
from math import prod
from typing import Annotated, Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, ValidationInfo, field_validator

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, within
from ..natural_history.lives import Disease
from .life_table import LifeTable
from .outcomes import run_programmes
from .overdiagnosis import in_units_of
from .programmes import RULES, Lettered, Programme, ProgrammeSettings, RuleName
from .uncertainty import Estimate

Cost = Literal["tests", "biopsies", "overdiagnosed"]
Benefit = Literal["spread_averted", "found_localized", "found_earlier"]
Ages = tuple[Annotated[float, Field(ge=21, le=100)], ...]
Levels = tuple[Annotated[float, Field(gt=0)], ...]
_MOST_PROGRAMMES, _MOST_WORK = 5_000, 1e9  # the second is programmes × lives
_NEARBY_YEARS = (-5, 0, 5)


class FrontierSettings(ProgrammeSettings):
    programmes: Lettered = Field(
        {"A": Programme()},
        title="Programmes",
        description="Your own, written as for `programmes`. The first is the one to beat (50 70 2 fixed 4)",
    )
    lives: int = Field(100_000, ge=10_000, le=5_000_000, title="Simulated lives")
    benefit: Benefit | None = Field(
        None, title="Benefit", description="By default, cancers found before they spread, if the stage is known"
    )
    cost: Cost = Field("tests", title="Against")
    budget: float | None = Field(
        None, gt=0, title="Budget", description="Per 1,000 people. By default, what your own programme takes"
    )
    beside: str | None = Field(None, title="Beside your own", description="One more programme to run on fresh lives")
    first_ages: Ages = Field((), title="First ages to try", description="By default yours, and 5 years either way")
    last_ages: Ages = Field((), title="Last ages to try", description="By default yours, and 5 years either way")
    intervals: tuple[Annotated[float, Field(ge=0.25, le=50)], ...] = Field(
        (1, 2, 4), title="Intervals to try", description="In years. After a low result, twice as long"
    )
    tried_rules: tuple[RuleName, ...] = Field(tuple(RULES), title="Rules to try")
    fixed_thresholds: Levels = Field(
        (), title="Fixed thresholds to try", description="By default 2.5, 3 and 4, scaled to the marker"
    )
    personal_fprs: tuple[Annotated[float, Field(gt=0, lt=1)], ...] = Field(
        (0.02, 0.05), title="False-positive rates to try", description="Fractions, for the personal rules"
    )
    low_limits: Levels = Field(
        (), title="Low limits to try", description="Besides none. By default 1 and 2, scaled to the marker"
    )
    with_repeats: bool = Field(False, title="Also try repeating a positive test")

    @field_validator("intervals", "tried_rules", "personal_fprs", mode="before")
    @classmethod
    def _usual_if_empty(cls, given: Any, field: ValidationInfo) -> Any:
        return (
            cls.model_fields[str(field.field_name)].default if isinstance(given, list | tuple) and not given else given
        )

    @field_validator("beside")
    @classmethod
    def _is_a_programme(cls, words: str | None) -> str | None:
        with within("Beside your own"):
            return words and Programme.model_validate(words).words()

    def filled_in(self, disease: Disease, life_table: LifeTable) -> Self:
        """With a grid about the user's own programme where none is given, as far as the model and the table allow."""
        own, earliest = next(iter(self.programmes.values())), max(21, disease.origin, life_table.first_age)
        if self.benefit not in (None, "found_earlier") and not disease.staged:
            raise InputError(
                "Benefit: this fit knows no stages, so it can count only cancers found earlier.", "benefit"
            )
        life_table.check_screens(own.start, own.stop)
        lasts = [own.stop + years for years in _NEARBY_YEARS]
        return self.replace(
            benefit=self.benefit or ("spread_averted" if disease.staged else "found_earlier"),
            first_ages=self.first_ages
            or [age for years in _NEARBY_YEARS if earliest <= (age := own.start + years) <= 100],
            last_ages=self.last_ages or [age for age in lasts if 21 <= age <= 100 and _covers(life_table, age)],
            fixed_thresholds=self.fixed_thresholds or in_units_of(disease, 2.5, 3, 4),
            low_limits=self.low_limits or in_units_of(disease, 1, 2),
        )

    @property
    def search(self) -> Self:
        """Without the settings that only choose among what the search found."""
        return self.of(self, **dict.fromkeys(("benefit", "cost", "budget", "beside", "compare_diseases")))

    def candidates(self) -> list[Programme]:
        """The user's own, then each combination that makes a programme."""
        rules = [
            (rule, value)
            for rule in self.tried_rules
            for value in (self.fixed_thresholds if rule == "fixed" else self.personal_fprs)
        ]
        repeats = (False, True) if self.with_repeats else (False,)
        parts = self.first_ages, self.last_ages, self.intervals, rules, (None, *self.low_limits), repeats
        if (count := prod(map(len, parts))) > _MOST_PROGRAMMES:
            raise InputError(f"That makes {count:,} programmes. Try up to {_MOST_PROGRAMMES:,}.", "first_ages")
        if count * self.lives > _MOST_WORK:
            raise InputError(f"For {count:,} programmes, simulate up to {_MOST_WORK // count:,.0f} lives.", "lives")
        tried = []
        for start, stop, interval, (rule, value), low, repeat in product(*parts):
            if start <= stop and not (low and rule == "fixed" and low > value):
                adaptive = ["below", low, 2 * interval] if low else []
                with within(f"Ages {start:g} to {stop:g}"):
                    words = [start, stop, interval, rule, value, *adaptive, *(["repeat"] if repeat else [])]
                    tried.append(Programme.model_validate(words))
        if not tried:
            raise InputError("Last ages to try: give one that is not before all the first ages.", "last_ages")
        return list(dict.fromkeys([*self.programmes.values(), *tried]))


def _covers(life_table: LifeTable, age: float) -> bool:
    try:
        life_table.check_screens(age, age)
    except InputError:
        return False
    return True


class Searched(NamedTuple):
    """The first programme is the user's own."""

    programmes: tuple[Programme, ...]
    estimates: dict[str, Estimate]  # each measure, over the programmes


def search(disease: Disease, life_table: LifeTable, settings: FrontierSettings) -> Searched:
    candidates = settings.filled_in(disease, life_table).candidates()
    return Searched(tuple(candidates), run_programmes(disease, life_table, settings, candidates).means())


def unbeaten(benefit: Floats, cost: Floats) -> Bools:
    """Those for which no other gives more for no greater cost, or as much for less. Of equals, the first."""
    order = np.lexsort((-benefit, cost))
    best_before = np.r_[-np.inf, np.maximum.accumulate(benefit[order])[:-1]]
    return np.isin(np.arange(len(order)), order[benefit[order] > best_before])


def best_within(benefit: Floats, cost: Floats, budget: float) -> int | None:
    allowed = np.flatnonzero(unbeaten(benefit, cost) & (cost <= budget))
    return int(allowed[benefit[allowed].argmax()]) if len(allowed) else None
