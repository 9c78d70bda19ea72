"""The controls' model of one marker, on which several rules rest."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ...base.arrays import Bools, Floats
from ...base.record import Record
from ...baseline.covariates import Covariate, design_matrix, slope_names
from ...baseline.level import expect_levels
from ...baseline.moving import BaselineName, Course, Drift, Prediction, Profile, Serial, centred_rows, fit_moving
from ...baseline.peb import Expectation, Variances
from ...baseline.reml import fit_reml
from ...cohort.data import Cohort
from ...cohort.scale import Scale


class Likelihood(NamedTuple):
    reml: float  # its log, as nlme gives it
    bic: float  # from the ordinary likelihood, at REML's ratios of the variances; lower is better


class Baseline(Record):
    """How a marker, or a weighted sum of markers, behaves in controls."""

    scales: tuple[Scale, ...]
    weights: tuple[float, ...]
    covariates: tuple[Covariate, ...]
    coefficients: tuple[float, ...]  # the mean, or the intercept and then one for each covariate column
    variances: Variances
    movement: Drift | Serial | None = Field(None, discriminator="kind")  # of a person's own level

    @classmethod
    def fit(
        cls,
        cohort: Cohort,
        scales: Sequence[Scale],
        weights: Sequence[float],
        names: Sequence[str],
        kind: BaselineName = "level",
    ) -> "Baseline":
        model = tuple(scales), tuple(weights), tuple(names), kind
        return cohort.shared(model, lambda: cls._fit(cohort, *model))

    @classmethod
    def _fit(
        cls, cohort: Cohort, scales: Sequence[Scale], weights: Sequence[float], names: Sequence[str], kind: BaselineName
    ) -> "Baseline":
        covariates = tuple(Covariate.learn(cohort, name) for name in names)
        values, columns, used = _of_controls(cohort, scales, weights, covariates)
        name, person = " with ".join(scale.marker.name for scale in scales), cohort.person[used]
        if kind == "level":
            coefficients, between, within = fit_reml(values, columns, person, name)
            variances, movement = Variances(between=between, within=within), None
        else:
            coefficients, variances, movement = fit_moving(kind, values, columns, person, cohort.time[used], name)
        return cls(
            scales=scales,
            weights=weights,
            covariates=covariates,
            coefficients=coefficients.tolist(),
            variances=variances,
            movement=movement,
        )

    @property
    def name(self) -> str:
        return self.scales[0].marker.name if self.weights == (1,) else "Combined score"

    @property
    def _textbook(self) -> tuple[float, float]:
        return self.scales[0].textbook() if self.weights == (1,) else (1, 0)

    def parameters(self) -> dict[str, float]:
        """On the textbook scale of a single marker: `mean`, `between`, `within`, any movement's, covariates' slopes."""
        (factor, offset), movement = self._textbook, self.movement
        found = {
            "mean": factor * self.coefficients[0] + offset,
            "between": factor**2 * self.variances.between,
            "within": factor**2 * self.variances.within,
        }
        if isinstance(movement, Drift):
            found["drift"] = factor * movement.slope
            found["drift_variance"] = factor**2 * movement.slope_variance
            found["drift_covariance"] = factor**2 * movement.covariance(self.variances)
        if isinstance(movement, Serial):
            found |= {"serial_variance": factor**2 * movement.serial_variance, "range_years": movement.range_years}
        labels = slope_names(self.covariates)
        return found | {label: factor * slope for label, slope in zip(labels, self.coefficients[1:], strict=True)}

    def expect(self, cohort: Cohort, max_history: int | None, ratio: float | None) -> tuple[Floats, Expectation]:
        """Each visit's value, and what was expected of it."""
        values = _weighted_sum(cohort, self.scales, self.weights)
        mean = np.full(len(values), self.coefficients[0])
        if self.covariates:
            mean += design_matrix(cohort, self.covariates) @ self.coefficients[1:]
        variances = self.variances if ratio is None else self.variances.with_ratio(ratio)
        if not self.movement:
            return values, expect_levels(variances, values, mean, cohort.person, max_history)
        course = Course.of(values - mean, cohort.person, cohort.time, max_history)
        if isinstance(self.movement, Drift):
            mean = mean + self.movement.slope * course.years
        (own,), spread = self.movement.predict(variances, (values - mean)[None], course)
        return values, Expectation(mean + own, np.sqrt(spread))

    def likelihood(self, training: Cohort) -> Likelihood:
        """Of the controls that it was fitted on, on the textbook scale."""
        values, columns, used = _of_controls(training, self.scales, self.weights, self.covariates)
        course = Course.of(values, person := training.person[used], training.time[used])
        design = np.column_stack([columns, course.years]) if isinstance(self.movement, Drift) else columns
        rows, _ = centred_rows(self._textbook[0] * values, design)
        if self.movement:
            predicted = self.movement.predict(self.variances, rows, course)
        else:
            each = [expect_levels(self.variances, row, np.zeros(len(row)), person, None) for row in rows]
            predicted = Prediction(np.array([one.mean for one in each]), each[0].sd ** 2)
        fitted, count = Profile.of(rows, predicted), len(rows) - 1 + (4 if self.movement else 2)
        return Likelihood(fitted.restricted, count * math.log(len(values)) - 2 * fitted.full)


def _of_controls(
    cohort: Cohort, scales: Sequence[Scale], weights: Sequence[float], covariates: Sequence[Covariate]
) -> tuple[Floats, Floats, Bools]:
    """The values and the covariates at controls' complete visits, and which visits those are."""
    values, columns = _weighted_sum(cohort, scales, weights), design_matrix(cohort, covariates)
    used = cohort.is_control_visit & ~np.isnan(sum(columns.T, values))
    return values[used], columns.compress(used, axis=0), used


def _weighted_sum(cohort: Cohort, scales: Sequence[Scale], weights: Sequence[float]) -> Floats:
    if len(scales) == 1 and weights[0] == 1:
        return marker_values(cohort, scales[0])
    return np.asarray(sum(weight * marker_values(cohort, scale) for scale, weight in zip(scales, weights, strict=True)))


def marker_values(cohort: Cohort, scale: Scale) -> Floats:
    """Not to be changed."""
    return cohort.shared(scale, lambda: scale.visit_values(cohort))
