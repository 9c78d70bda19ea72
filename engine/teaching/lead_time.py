"""A lesson on lead time and overdiagnosis: the lives of the men whose cancer one PSA test finds."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ..base.arrays import Bools, Floats
from ..examples import EXAMPLES, prostate_study
from ..policy.life_table import us_life_table
from ..policy.presets import INOUE
from .lesson import LessonSettings
from .lifetimes import Lifetimes
from .simulated import CohortFile

MEN, THRESHOLD = 50_000, 4


class LeadTimeSettings(LessonSettings):
    age: float = Field(75, ge=55, le=85, title="Age at the test")
    slowness: float = Field(2, ge=1, le=5, title="Cancers’ slowness")  # times the preset's sojourn time

    def file(self) -> CohortFile:
        """No study sees whole lives. This is one that follows men with the same disease."""
        study = prostate_study(np.random.default_rng(self.seed), INOUE.replace(sojourn_factor=self.slowness).disease())
        return CohortFile(study, EXAMPLES["prostate"].columns)


class Found(NamedTuple):
    """The men whose cancer the test finds, with the ages at which things would have happened without it."""

    age: float
    diagnosis: Floats
    death: Floats

    @property
    def overdiagnosed(self) -> Bools:
        return self.death < self.diagnosis

    @property
    def lead_years(self) -> Floats:
        """Of those who would have been diagnosed anyway."""
        return self.diagnosis[~self.overdiagnosed] - self.age

    def sample(self, count: int) -> "Found":
        """Evenly through the order of years from diagnosis to death, so that the few mirror the many."""
        order = np.argsort(self.death - self.diagnosis)
        chosen = order[((np.arange(count) + 0.5) / count * len(order)).astype(int)]
        chosen = chosen[np.argsort(self.death[chosen])]
        return Found(self.age, self.diagnosis[chosen], self.death[chosen])


def screen_once(settings: LeadTimeSettings) -> Found:
    lives = _lives(settings.slowness, settings.seed)
    found = lives.screen(settings.age, THRESHOLD).found
    return Found(settings.age, lives.diagnosis[found], lives.death[found])


@lru_cache(maxsize=4)
def _lives(slowness: float, seed: int) -> Lifetimes:
    disease = INOUE.replace(sojourn_factor=slowness).disease()
    return Lifetimes.simulate(np.random.default_rng(seed), disease, us_life_table("male"), MEN)
