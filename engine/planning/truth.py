"""What is taken to be true of the markers, in a simulated study."""

import math
from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field, model_validator

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.record import Record, Settings
from ..cohort.data import Cohort, Marker
from ..cohort.study import cohort_of_study
from ..multimarker.model import FIELD, SLOPE_MEAN, WIDTH
from ..multimarker.simulate import simulate_values, simulate_visits

LOG_SLOPE_SD = 0.5
TYPED_MARKER = "marker"
_ALMOST = 1 - 1e-12  # so that a share of one has finite odds


def independent_markers(marker: Sequence[float], rising_share: float, count: int = 1) -> Floats:
    """The multi-marker model's parameters, for markers that are alike and signal independently of each other."""
    share = rising_share * _ALMOST
    return np.asarray(np.r_[np.tile(marker, count), math.log(share / (1 - share)), 0])


class TypedMarker(Settings):
    """One marker, on the scale on which it is analysed. The variances start as HALT-C's for the log of AFP."""

    between: float = Field(0.85, ge=0, le=100, title="Between-person variance")
    within: float = Field(0.19, ge=0.001, le=100, title="Within-person variance")
    slope: float = Field(2, ge=0.01, le=100, title="Median rise in a year")
    rising_share: float = Field(0.5, ge=0.01, le=1, title="Share of cases that rise")
    max_lead: float = Field(2, ge=0.1, le=30, title="Longest rise, years")

    @property
    def lead(self) -> tuple[float, float]:
        """The centre and the SD of the years of rise, before they are cut at both ends."""
        return self.max_lead / 2, self.max_lead / 4


class Truth(Record):
    """The multi-marker model's parameters. Study n takes draw n, so the power allows for what is not yet known."""

    markers: tuple[str, ...] = Field(min_length=1)
    max_leads: tuple[float, ...]
    draws: tuple[tuple[float, ...], ...] = Field(min_length=1)
    description: str  # a sentence for the grant
    source: str = ""  # a fit's name; none if the values were typed
    converged: bool = True
    misfit: str = ""

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        count = len(self.markers)
        if len(self.max_leads) != count or {len(one) for one in self.draws} != {count * WIDTH + len(FIELD)}:
            raise InputError("Its draws do not fit its markers.")
        return self

    @classmethod
    def typed(cls, marker: TypedMarker) -> Self:
        centre, sd = marker.lead
        own = (0, marker.between, marker.within, math.log(marker.slope), LOG_SLOPE_SD**2, centre, sd**2)
        description = (
            f"We assumed a marker with variances of {marker.between:g} between people and {marker.within:g} within a "
            f"person, which rises in {100 * marker.rising_share:g}% of cases by a median of {marker.slope:g} a year "
            f"(SD of the log {LOG_SLOPE_SD:g}), for up to {marker.max_lead:g} years before diagnosis (normal, with "
            f"mean {centre:g} and SD {sd:g})."
        )
        draws = [independent_markers(own, marker.rising_share).tolist()]
        return cls(markers=[TYPED_MARKER], max_leads=[marker.max_lead], draws=draws, description=description)

    def unnamed(self, rule: str) -> str:
        """A rule's label or phrase. A typed marker has no name worth saying."""
        return rule if self.source else rule.removesuffix(f" on {TYPED_MARKER}")

    def simulate(
        self, seed: int, number: int, cases: int, controls: int, years: float, gap_years: float, rise_factor: float
    ) -> Cohort:
        """The cases come first. Values are on the analysis scales, on which every marker rises."""
        rng, theta = np.random.default_rng([seed, number]), np.array(self.draws[number % len(self.draws)])
        theta[SLOPE_MEAN : -len(FIELD) : WIDTH] += math.log(rise_factor) if rise_factor else -math.inf
        is_case = np.arange(cases + controls) < cases
        end, person, time = simulate_visits(rng, len(is_case), (1, years), gap_years)
        values = simulate_values(rng, theta, self.max_leads, is_case, person, end[person] - time)
        visits = {"id": person + 1, "years": time, "status": is_case[person], "end": end[person]}
        return cohort_of_study(visits, [Marker(name=name, transform="none") for name in self.markers], results=values.T)
