"""One cut-off for everyone."""

from typing import Self

import numpy as np

from ...base.arrays import Floats
from ...base.running import HERE, Runner
from ...cohort.data import Cohort
from ...cohort.scale import Scale
from .base import Rule, RuleSettings


class FixedRule(Rule):
    title = "Fixed threshold"
    phrase = "a fixed threshold"
    one_marker = True

    kind: str = "fixed"
    scale: Scale

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        return cls(scale=settings.scales(cohort)[0])

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        return self.scale.sign * self.scale.lab_values(cohort)

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        return {self.scale.marker.name: np.full(len(cohort.time), self.scale.sign * cutoff)}
