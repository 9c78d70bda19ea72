"""The test: what it reads, who comes for it, and what follows a positive one."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy import special

from ..base.arrays import Bools, Floats
from ..base.record import Settings
from .population import Lives


class Pathway(Settings):
    """From an invitation to a diagnosis. Each chance holds anew each time, whatever the person did before."""

    attendance: float = Field(
        1, gt=0, le=1, title="Attendance", description="The chance of coming when invited, from 0 to 1"
    )
    biopsy_uptake: float = Field(
        1, gt=0, le=1, title="Biopsy uptake", description="The chance of a biopsy after a positive test"
    )
    biopsy_sensitivity: float = Field(
        1, gt=0, le=1, title="Biopsy sensitivity", description="The chance that it finds a cancer that is there"
    )


def chance_positive(level: Floats, noise_sd: Floats, cut: Floats | float) -> Floats:
    """That a log result, which is the true level plus normal noise, is above the cut."""
    return np.asarray(special.ndtr((level - cut) / noise_sd))


class Tests(NamedTuple):
    """What would happen to each person if invited at each age, as (ages, people).

    Luck belongs to the person and the age. So programmes that test at the same age see the same result, and differ
    by less noise; and no programme's figures depend on which others are run.
    """

    ages: Floats
    result: Floats  # on the log scale
    repeat: Floats  # of a second sample, taken soon after
    attends: Bools
    has_biopsy: Bools
    biopsy_finds: Bools

    @classmethod
    def draw(cls, seed: Sequence[int], lives: Lives, ages: Floats, pathway: Pathway, repeats: bool = False) -> "Tests":
        shape = len(ages), len(lives.onset)
        results, luck = np.zeros((2, *shape), np.float32), np.ones((3, *shape), bool)
        chances = pathway.attendance, pathway.biopsy_uptake, pathway.biopsy_sensitivity
        for a, age in enumerate(ages):
            level, key = lives.level(age), [*seed, round(100 * age)]
            for i in range(1 + repeats):
                results[i, a] = level + lives.noise_sd * np.random.default_rng([*key, i]).standard_normal(shape[1])
            for i, chance in enumerate(chances):
                if chance < 1:
                    luck[i, a] = np.random.default_rng([*key, 2 + i]).random(shape[1]) < chance
        return cls(ages, *results, *luck)
