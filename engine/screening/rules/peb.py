"""Personal thresholds, on one marker or on several (Tayob, sections 2 and 3)."""

from collections.abc import Sequence
from typing import Self

import numpy as np
from pydantic import Field

from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.logistic import fit_logistic
from ...base.record import Record
from ...base.running import HERE, Runner
from ...baseline.covariates import Covariate, design_matrix
from ...baseline.peb import Expectation, MaxHistory, Variances, histories
from ...baseline.reml import fit_reml
from ...cohort.data import Cohort
from ...cohort.scale import Scale
from .base import Rule, RuleSettings

RIDGE = 1.0  # the penalty on the standardised markers' logistic coefficients: a standard normal prior


class Baseline(Record):
    """How a marker, or a weighted sum of markers, behaves in controls."""

    scales: tuple[Scale, ...]
    weights: tuple[float, ...]
    covariates: tuple[Covariate, ...]
    coefficients: tuple[float, ...]  # the mean, or the intercept and then one for each covariate column
    variances: Variances

    @classmethod
    def fit(cls, cohort: Cohort, scales: Sequence[Scale], weights: Sequence[float], names: Sequence[str]) -> "Baseline":
        covariates = tuple(Covariate.learn(cohort, name) for name in names)
        values, columns = _weighted_sum(cohort, scales, weights), design_matrix(cohort, covariates)
        used = ~cohort.is_case_visit & ~np.isnan(values + columns.sum(axis=1))
        name = " with ".join(scale.marker.name for scale in scales)
        coefficients, between, within = fit_reml(values[used], columns[used], cohort.person[used], name)
        return cls(
            scales=scales,
            weights=weights,
            covariates=covariates,
            coefficients=coefficients.tolist(),
            variances=Variances(between=between, within=within),
        )

    def parameters(self) -> dict[str, float]:
        """On the textbook scale of a single marker: `mean`, `between`, `within` and a slope for each covariate."""
        factor, offset = self.scales[0].textbook() if self.weights == (1,) else (1, 0)
        labels = [f"slope[{label}]" for covariate in self.covariates for label in covariate.labels]
        return {
            "mean": factor * self.coefficients[0] + offset,
            "between": factor**2 * self.variances.between,
            "within": factor**2 * self.variances.within,
        } | {label: factor * slope for label, slope in zip(labels, self.coefficients[1:], strict=True)}

    def expect(self, cohort: Cohort, max_history: int | None, ratio: float | None) -> tuple[Floats, Expectation]:
        """Each visit's value, and what was expected of it."""
        values = _weighted_sum(cohort, self.scales, self.weights)
        mean = self.coefficients[0] + design_matrix(cohort, self.covariates) @ self.coefficients[1:]
        variances = self.variances if ratio is None else self.variances.with_ratio(ratio)
        return values, variances.expect(mean, histories(values - mean, cohort.person, max_history))


class PebRule(Rule):
    """The largest z among the baselines whose markers are present."""

    title = "PEB"
    one_marker = True
    uses = ("covariates", "max_history", "ratio")
    tunes = ("max_history", "ratio")

    kind: str = "peb"
    baselines: tuple[Baseline, ...] = Field(min_length=1)
    max_history: MaxHistory = None
    ratio: float | None = Field(None, ge=0)  # in place of the fitted between/within

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        baselines = [Baseline.fit(cohort, [scale], [1], settings.covariates) for scale in settings.scales(cohort)]
        return cls.of(settings, baselines=baselines)

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        expected = (baseline.expect(cohort, self.max_history, self.ratio) for baseline in self.baselines)
        scores: Floats = np.fmax.reduce([expectation.score(values) for values, expectation in expected])
        return scores.round(10)  # so that rounding error does not break a tie

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        limits = {}
        for baseline in self.baselines:
            if baseline.weights == (1,):
                (scale,), (_, expected) = baseline.scales, baseline.expect(cohort, self.max_history, self.ratio)
                limits[scale.marker.name] = scale.back(expected.mean + cutoff * expected.sd)
        return limits

    def parameters(self) -> dict[str, float]:
        return self.baselines[0].parameters() if self.one_marker else {}


class PebPanel(PebRule):
    title = "PEB panel"
    phrase = "the PEB panel"
    one_marker = False
    suits_one_marker = False

    kind: str = "peb-panel"


class PebScore(PebRule):
    """PEB on a logistic score of cases' last complete visits against controls' complete visits."""

    title = "PEB on a combined score"
    one_marker = False
    suits_one_marker = False

    kind: str = "peb-score"

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        scales = settings.scales(cohort)
        values = np.column_stack([scale.visit_values(cohort) for scale in scales])
        complete = np.flatnonzero(~np.isnan(values).any(axis=1))
        is_last = np.diff(cohort.person[complete], append=-1) != 0
        used = complete[is_last | ~cohort.is_case_visit[complete]]
        values, is_case = values[used], cohort.is_case_visit[used]
        if is_case.all() or not is_case.any():
            raise InputError("A combined score needs cases and controls with all its markers at a visit. Choose fewer.")
        if (constant := np.ptp(values, axis=0) == 0).any():
            raise InputError(f"{settings.markers[constant.argmax()]} is constant. Choose another marker.")
        spread = values.std(axis=0)
        weights = fit_logistic((values - values.mean(axis=0)) / spread, is_case, ridge=RIDGE)[1:] / spread
        return cls.of(settings, baselines=[Baseline.fit(cohort, scales, weights.tolist(), settings.covariates)])


def _weighted_sum(cohort: Cohort, scales: Sequence[Scale], weights: Sequence[float]) -> Floats:
    return np.asarray(sum(weight * scale.visit_values(cohort) for scale, weight in zip(scales, weights, strict=True)))
