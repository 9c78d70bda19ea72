"""The study that is being planned."""

from typing import Annotated, Self

from pydantic import Field, model_validator

from ..base.errors import InputError
from ..baseline.peb import USUAL_FPR, Fpr
from ..screening.bootstrap import FEWEST_CASES, MOST_RESAMPLES
from ..screening.evaluate import WindowName
from ..screening.rules.base import Rule, kind_of
from .power import SIZES
from .truth import TypedMarker

MOST_VISITS = 2_000_000  # planned, in one study
MOST_VISITS_IN_ALL = 3_000_000_000
MOST_SLOW_FITS = 2_000


class PlanSettings(TypedMarker):
    rules: tuple[str, ...] = Field(
        ("fixed", "peb"), title="Rules", description="Two: the comparator, and then the rule that should beat it"
    )
    cases: tuple[Annotated[int, Field(ge=FEWEST_CASES, le=5_000)], ...] = Field(
        (), max_length=20, title="Cases", description="By default, as many as it takes"
    )
    controls_per_case: float = Field(7, ge=0.5, le=1_000, title="Controls per case")
    gap_months: tuple[Annotated[float, Field(ge=1, le=60)], ...] = Field(
        (6,), min_length=1, max_length=4, title="Months between tests"
    )
    years: float = Field(5, ge=1, le=30, title="Longest follow-up, years", description="The shortest is 1")
    fpr: Fpr = USUAL_FPR
    window: WindowName = Field("12m", title="Count flags in", description="The time before each case’s diagnosis")
    rise_factor: float = Field(
        1, ge=0, le=100, title="Multiply every rise by", description="Under 1 is cautious, and 0 a useless marker"
    )
    studies: int = Field(500, ge=20, le=20_000, title="Simulated studies", description="Of each design")
    folds: int = Field(10, ge=1, le=100, title="Folds", description="1 fits and judges on the same people")
    resamples: int = Field(400, ge=20, le=MOST_RESAMPLES, title="Bootstrap resamples", description="In each study")
    seed: int = Field(1, ge=0, title="Seed")

    @model_validator(mode="after")
    def _can_be_done(self) -> Self:
        if len(self.rules) != 2:
            raise InputError("Give two rules: the comparator, and then the rule that should beat it.", "rules")
        if max(self.gap_months) >= 12 * self.years:
            raise InputError(
                "Hardly anyone would be tested twice. Test more often, or for longer.", "gap_months", "years"
            )
        if min(self.sizes, default=0) > 0 and self.folds > min(least := min(self.sizes), self.controls(least)):
            raise InputError(
                f"{least} cases and {self.controls(least)} controls are too few for {self.folds} folds.",
                "folds",
                "cases",
            )
        if not self.sizes or self._visits(max(self.sizes), min(self.gap_months)) > MOST_VISITS:
            raise InputError(
                f"A study would have over {MOST_VISITS:,} tests. Give fewer people.", "cases", "controls_per_case"
            )
        if self.studies * sum(self._visits(n, gap) for n in self.sizes for gap in self.gap_months) > MOST_VISITS_IN_ALL:
            raise InputError(
                f"That simulates over {MOST_VISITS_IN_ALL:,} tests in all. Give fewer studies or designs.",
                "studies",
                "cases",
            )
        fits = self.studies * self.folds * len(self.sizes) * len(self.gap_months)
        if slow := next((kind for kind in self._kinds if kind.slow and fits > MOST_SLOW_FITS), None):
            raise InputError(
                f"{slow.title} is slow, and would be fitted {fits:,} times: in each fold of each study. The most is "
                f"{MOST_SLOW_FITS:,}. Give one number of cases, and fewer studies or folds.",
                "cases",
                "studies",
                "folds",
            )
        return self

    @property
    def _kinds(self) -> list[type[Rule]]:
        return [kind_of(name.partition(":")[0]) for name in self.rules]

    @property
    def sizes(self) -> list[int]:
        """The numbers of cases that may be simulated."""
        possible = (
            size
            for size in SIZES
            if self.folds <= min(size, self.controls(size)) and self._visits(size, min(self.gap_months)) <= MOST_VISITS
        )
        return list(dict.fromkeys(self.cases or possible))

    def controls(self, cases: int) -> int:
        return round(cases * self.controls_per_case)

    def _visits(self, cases: int, gap_months: float) -> float:
        return (cases + self.controls(cases)) * (1 + 6 * (1 + self.years) / gap_months)
