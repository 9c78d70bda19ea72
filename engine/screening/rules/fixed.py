"""One cut-off for everyone, or for everyone with the same covariates."""

from typing import Self

import numpy as np
from pydantic import Field

from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.running import HERE, Runner
from ...baseline.covariates import Covariate, design_matrix, slope_names
from ...cohort.data import Cohort
from ...cohort.scale import Scale
from .base import Rule, RuleOptions, RuleSettings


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
    """A result's distance from the controls' regression on covariates, in SDs (Janes and Pepe, 2008).

    The regression is by least squares. PEB's mixed model would follow changes within people, which need not even out
    the false positives between them.
    """

    title = "Adjusted threshold"
    phrase = "an adjusted threshold"
    method = (
        "The adjusted threshold judges each result alone, against the controls’ linear regression on the covariates."
    )
    parameters_are = "The controls’ regression, on the analysis scale."
    one_marker = True
    uses = ("covariates",)

    kind: str = "fixed-adjusted"
    scale: Scale
    covariates: tuple[Covariate, ...]
    coefficients: tuple[float, ...]  # the intercept, and then one for each covariate column
    sd: float = Field(gt=0)

    @classmethod
    def suits(cls, options: RuleOptions, cohort: Cohort) -> bool:
        return bool(options.covariates)

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        if not settings.covariates:
            raise InputError("An adjusted threshold needs something to adjust for, such as age.", "covariates")
        (scale,), covariates = settings.scales(cohort), [Covariate.learn(cohort, name) for name in settings.covariates]
        rows = np.column_stack(
            [np.ones(len(cohort.time)), design_matrix(cohort, covariates), scale.visit_values(cohort)]
        )
        rows = rows[cohort.is_control_visit & ~np.isnan(rows).any(axis=1)]
        if not len(rows) or np.linalg.matrix_rank(rows / np.maximum(np.abs(rows).max(axis=0), 1e-300)) < rows.shape[1]:
            raise InputError(
                f"Among the controls, {scale.marker.name} or a covariate is constant, or repeats the others. Leave one "
                "out.",
                "covariates",
            )
        coefficients = np.linalg.lstsq(rows[:, :-1], rows[:, -1])[0]
        sd = (rows[:, -1] - rows[:, :-1] @ coefficients).std(ddof=len(coefficients))
        return cls(scale=scale, covariates=covariates, coefficients=coefficients.tolist(), sd=sd)

    def _expected(self, cohort: Cohort) -> Floats:
        return np.asarray(self.coefficients[0] + design_matrix(cohort, self.covariates) @ self.coefficients[1:])

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        scores: Floats = (self.scale.visit_values(cohort) - self._expected(cohort)) / self.sd
        return scores.round(10)  # so that rounding error does not break a tie

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        return {self.scale.marker.name: self.scale.back(self._expected(cohort) + cutoff * self.sd)}

    def parameters(self) -> dict[str, float]:
        (factor, offset), (intercept, *slopes) = self.scale.textbook(), self.coefficients
        found = {"intercept": factor * intercept + offset, "residual_sd": abs(factor) * self.sd}
        return found | dict(zip(slope_names(self.covariates), (factor * slope for slope in slopes), strict=True))
