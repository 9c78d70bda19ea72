"""Whole simulated lives, one by one, for what `overdiagnosis_table` averages away: who is found, and how early."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats
from ..natural_history import hazards as h
from ..natural_history.lives import Disease, Lines
from ..policy.life_table import LifeTable


class Screen(NamedTuple):
    """One test of everyone who is alive and undiagnosed."""

    tested: Bools
    has_cancer: Bools
    positive: Bools

    @property
    def found(self) -> Bools:
        return self.tested & self.has_cancer & self.positive

    @property
    def sensitivity(self) -> float:
        return float(self.positive[self.tested & self.has_cancer].mean())

    @property
    def specificity(self) -> float:
        return float(1 - self.positive[self.tested & ~self.has_cancer].mean())


class Lifetimes(NamedTuple):
    """Ages, as they would be without screening. Death is from other causes: the model has no death from cancer."""

    onset: Floats
    diagnosis: Floats
    death: Floats
    lines: Lines
    origin: float  # the age from which the marker's lines count
    noise: Floats  # of the one test

    @classmethod
    def simulate(cls, rng: np.random.Generator, disease: Disease, life_table: LifeTable, people: int) -> "Lifetimes":
        shape = (1, people)
        lines, onset = disease.lines(rng, shape), disease.onsets(rng, shape)
        _, sojourn = disease.course(rng, shape, lines, onset)
        death = np.interp(rng.standard_exponential(people), life_table.cumulative_hazard, life_table.ages)
        noise = disease.theta[h.NOISE_SD, 0] * rng.standard_normal(people)
        onset_age = disease.origin + onset[0]
        return cls(onset_age, onset_age + sojourn[0], death, Lines(*np.concatenate(lines)), disease.origin, noise)

    def screen(self, age: float, threshold: float) -> Screen:
        result = self.lines.at(age - self.origin, self.onset - self.origin) + self.noise
        return Screen((self.death > age) & (self.diagnosis > age), self.onset < age, result > np.log(threshold))
