"""The disease in a population: whole simulated lives, as they would be with no screening."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..natural_history import hazards as h
from ..natural_history.lives import Disease, Lines
from .life_table import LifeTable

_NEVER = 1_000  # years


class Lives(NamedTuple):
    """All times are ages. Death is from other causes: the model has no death from cancer."""

    onset: Floats
    metastasis: Floats
    diagnosis: Floats
    death: Floats
    lines: Lines
    noise_sd: Floats
    origin: float  # the age from which the marker's lines count

    @classmethod
    def simulate(
        cls, rng: np.random.Generator, disease: Disease, life_table: LifeTable, shape: tuple[int, int], age: float
    ) -> "Lives":
        """Of people who are alive at `age`. `shape` is (batches, people in each); a fit has a batch for each draw."""
        lines, onset = disease.lines(rng, shape), disease.onsets(rng, shape)
        course = np.fmin(disease.course(rng, shape, lines, onset), _NEVER)
        events = [disease.origin + onset + years for years in (0, *course)]
        onset, metastasis, diagnosis, death = (one.ravel() for one in (*events, life_table.deaths(rng, shape, age)))
        noise_sd = np.broadcast_to(disease.theta[h.NOISE_SD], shape)
        lines = Lines(*(part.ravel() for part in lines))
        return cls(onset, metastasis, diagnosis, death, lines, noise_sd.ravel(), disease.origin)

    @property
    def eligible_until(self) -> Floats:
        """Only those who are alive and undiagnosed can be screened."""
        return np.minimum(self.diagnosis, self.death)

    def level(self, age: float) -> Floats:
        """Everyone's true log marker."""
        return self.lines.at(age - self.origin, self.onset - self.origin)
