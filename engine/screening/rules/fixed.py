"""One cut-off for everyone, or for everyone with the same covariates."""

from typing import Self

import numpy as np

from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.running import HERE, Runner
from ...cohort.data import Cohort
from ...cohort.scale import Scale
from .base import Rule, RuleOptions, RuleSettings
from .baseline import Baseline


class FixedRule(Rule):
    title = "Fixed threshold"
    phrase = "a fixed threshold"
    method = "A fixed threshold judges each result alone."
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


class AdjustedRule(Rule):
    """PEB with no history: the result's distance from the controls' regression on covariates, in SDs."""

    title = "Adjusted threshold"
    phrase = "an adjusted threshold"
    method = (
        "The adjusted threshold judges each result against the controls’ regression on the covariates, with a random "
        "intercept, and uses none of the person’s earlier results."
    )
    one_marker = True
    parameters_are = "The controls’ regression, on the analysis scale."
    uses = ("covariates",)

    kind: str = "fixed-adjusted"
    baseline: Baseline

    @classmethod
    def suits(cls, options: RuleOptions, cohort: Cohort) -> bool:
        return bool(options.covariates)

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        if not settings.covariates:
            raise InputError("An adjusted threshold needs something to adjust for, such as age.", "covariates")
        return cls(baseline=Baseline.fit(cohort, settings.scales(cohort), [1], settings.covariates))

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        values, expected = self.baseline.expect(cohort, 0, None)
        return expected.score(values).round(10)  # so that rounding error does not break a tie

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        (scale,), (_, expected) = self.baseline.scales, self.baseline.expect(cohort, 0, None)
        return {scale.marker.name: scale.back(expected.mean + cutoff * expected.sd)}

    def parameters(self) -> dict[str, float]:
        return self.baseline.parameters()
