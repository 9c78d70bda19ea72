"""A lesson on lead time and overdiagnosis: the lives of the men whose cancer one PSA test finds."""

from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ..base.arrays import Bools, Floats
from ..examples import EXAMPLES, prostate_study
from ..natural_history.lives import Disease
from ..policy.follow import FOUND, follow
from ..policy.life_table import us_life_table
from ..policy.limits import Rules
from ..policy.overdiagnosis import OverdiagnosisSettings, overdiagnosis_table
from ..policy.population import Lives
from ..policy.presets import INOUE
from ..policy.programmes import Programme
from ..policy.testing import Pathway, Tests
from .lesson import LessonSettings
from .simulated import CohortFile

MEN, THRESHOLD = 50_000, 4
LIKE_US_MEN = 3  # the slowness that overdiagnoses about as much as `realistic_share`, at every age


class LeadTimeSettings(LessonSettings):
    age: float = Field(75, ge=55, le=85, title="Age at the test")
    slowness: float = Field(2, ge=1, le=5, title="Cancers’ slowness")  # times the sojourn time of Inoue's preset

    def disease(self) -> Disease:
        return INOUE.replace(sojourn_factor=self.slowness).disease()

    def file(self) -> CohortFile:
        """No study sees whole lives. This is one that follows men with the same disease."""
        study = prostate_study(np.random.default_rng(self.seed), self.disease())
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
    disease, life_table = settings.disease(), us_life_table("male")
    lives = Lives.simulate(np.random.default_rng(settings.seed), disease, life_table, (1, MEN), 0)
    once = Programme(start=settings.age, stop=settings.age, threshold=THRESHOLD)
    tests = Tests.draw([settings.seed], lives, once.ages, Pathway())
    (counts,) = follow(lives, tests, [(once, Rules(disease, life_table).limits(once))], life_table, 1)
    found = counts[:, FOUND] > 0
    return Found(settings.age, lives.diagnosis[found], lives.death[found])


@lru_cache(maxsize=16)
def realistic_share(age: float) -> float:
    """Overdiagnosis in the same test, under the preset that is calibrated to US men."""
    settings = OverdiagnosisSettings(preset="gulati", ages=[age], thresholds=[THRESHOLD], lives=100_000)
    table = overdiagnosis_table(settings.disease(), us_life_table("male"), settings)
    return float(table.estimates["overdiagnosis"].value[0, 0])
