"""The screening rules. Each is fitted on training people, and then scores any visit from it and earlier ones."""

from collections.abc import Callable, Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import Field
from scipy import special

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.record import Record
from ..base.running import HERE, Runner
from ..baseline.covariates import Covariate, design_matrix
from ..baseline.peb import Expectation, Variances, histories
from ..baseline.reml import fit_reml
from ..cohort.data import Cohort
from ..cohort.scale import Scale
from ..mcmc.chains import sample
from ..multimarker.model import MultimarkerSettings, set_up
from ..multimarker.sampler import MultimarkerSampler
from ..multimarker.score import BayesRule

RuleKind = Literal["fixed", "peb", "peb-panel", "peb-score", "bayes"]
SINGLE_MARKER_KINDS = ("fixed", "peb")
LABELS: dict[RuleKind, str] = {
    "fixed": "Fixed threshold",
    "peb": "PEB",
    "peb-panel": "PEB panel",
    "peb-score": "PEB on a combined score",
    "bayes": "Bayesian rule",
}
RIDGE = 1.0  # the penalty on the standardised markers' logistic coefficients: a standard normal prior


class Tuning(Record):
    """The PEB settings that need no new fit."""

    max_history: int | None = Field(None, ge=0, title="Most earlier results used")
    ratio: float | None = Field(None, ge=0, le=1e6, title="Variance ratio")  # in place of the fitted between/within


class RuleSettings(Record):
    kind: RuleKind
    markers: tuple[str, ...] = Field(min_length=1)
    covariates: tuple[str, ...] = ()  # for the PEB rules
    tuning: Tuning = Tuning()
    model: MultimarkerSettings = MultimarkerSettings()  # for `bayes`

    @property
    def label(self) -> str:
        return LABELS[self.kind] + (f" on {self.markers[0]}" if self.kind in SINGLE_MARKER_KINDS else "")


class FixedRule(Record):
    kind: Literal["fixed"] = "fixed"
    scale: Scale

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        return self.scale.sign * self.scale.lab_values(cohort)

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        return {self.scale.marker.name: np.full(len(cohort.time), self.scale.sign * cutoff)}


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

    def expect(self, cohort: Cohort, tuning: Tuning) -> tuple[Floats, Expectation]:
        """Each visit's value, and what was expected of it."""
        values = _weighted_sum(cohort, self.scales, self.weights)
        mean = self.coefficients[0] + design_matrix(cohort, self.covariates) @ self.coefficients[1:]
        variances = self.variances if tuning.ratio is None else self.variances.with_ratio(tuning.ratio)
        return values, variances.expect(mean, histories(values - mean, cohort.person, tuning.max_history))


class PebRule(Record):
    """The largest z among the baselines whose markers are present."""

    kind: Literal["peb"] = "peb"
    baselines: tuple[Baseline, ...]
    tuning: Tuning

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        expected = (baseline.expect(cohort, self.tuning) for baseline in self.baselines)
        scores: Floats = np.fmax.reduce([expectation.score(values) for values, expectation in expected])
        return scores.round(10)  # so that rounding error does not break a tie

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        """For each marker that is judged alone, the lab value past which each visit is flagged."""
        limits = {}
        for baseline in self.baselines:
            if baseline.weights == (1,):
                (scale,), (_, expected) = baseline.scales, baseline.expect(cohort, self.tuning)
                limits[scale.marker.name] = scale.back(expected.mean + cutoff * expected.sd)
        return limits


Rule = Annotated[FixedRule | PebRule | BayesRule, Field(discriminator="kind")]


def each_rule(kinds: Sequence[RuleKind], markers: Sequence[str], **shared: object) -> list[RuleSettings]:
    """`fixed` and `peb` once for each marker, and the other kinds once for all."""
    return [
        RuleSettings.model_validate({"kind": kind, "markers": panel, **shared})
        for kind in dict.fromkeys(kinds)
        for panel in ([[marker] for marker in markers] if kind in SINGLE_MARKER_KINDS else [markers])
    ]


def fit_rule(settings: RuleSettings, cohort: Cohort, runner: Runner = HERE) -> Rule:
    cohort.require_outcomes()
    if cohort.is_case.all():
        raise InputError("The cohort has no controls. Normal values and false positives are learned from controls.")
    return _FITTERS[settings.kind](settings, cohort, runner)


def tuned(rule: Rule, tuning: Tuning) -> Rule:
    return rule.model_copy(update={"tuning": tuning}) if isinstance(rule, PebRule) else rule


def _scales(settings: RuleSettings, cohort: Cohort) -> list[Scale]:
    return [Scale.learn(cohort, cohort.marker(name)) for name in settings.markers]


def _fit_fixed(settings: RuleSettings, cohort: Cohort, runner: Runner) -> Rule:
    return FixedRule(scale=_scales(settings, cohort)[0])


def _fit_panel(settings: RuleSettings, cohort: Cohort, runner: Runner) -> Rule:
    baselines = [Baseline.fit(cohort, [scale], [1], settings.covariates) for scale in _scales(settings, cohort)]
    return PebRule(baselines=baselines, tuning=settings.tuning)


def _fit_score(settings: RuleSettings, cohort: Cohort, runner: Runner) -> Rule:
    """Tayob's section 3: PEB on a logistic score of cases' last complete visits against controls' complete visits."""
    scales = _scales(settings, cohort)
    values = np.column_stack([scale.visit_values(cohort) for scale in scales])
    complete = np.flatnonzero(~np.isnan(values).any(axis=1))
    is_last = np.diff(cohort.person[complete], append=-1) != 0
    used = complete[is_last | ~cohort.is_case_visit[complete]]
    values, is_case = values[used], cohort.is_case_visit[used]
    if is_case.all() or not is_case.any():
        raise InputError("A combined score needs cases and controls with all the markers at one visit. Choose fewer.")
    if (constant := np.ptp(values, axis=0) == 0).any():
        raise InputError(f"{settings.markers[constant.argmax()]} is constant. Choose another marker.")
    weights = ridge_logistic((values - values.mean(axis=0)) / values.std(axis=0), is_case) / values.std(axis=0)
    baseline = Baseline.fit(cohort, scales, weights.tolist(), settings.covariates)
    return PebRule(baselines=(baseline,), tuning=settings.tuning)


def _fit_bayes(settings: RuleSettings, cohort: Cohort, runner: Runner) -> Rule:
    setup, parameters = set_up(settings.model.replace(markers=settings.markers), cohort)
    posterior = sample(MultimarkerSampler.of(setup, parameters, cohort), settings.model.sampling, runner)
    return BayesRule.of(setup, posterior)


_FITTERS: dict[RuleKind, Callable[[RuleSettings, Cohort, Runner], Rule]] = {
    "fixed": _fit_fixed,
    "peb": _fit_panel,
    "peb-panel": _fit_panel,
    "peb-score": _fit_score,
    "bayes": _fit_bayes,
}


def _weighted_sum(cohort: Cohort, scales: Sequence[Scale], weights: Sequence[float]) -> Floats:
    return np.asarray(sum(weight * scale.visit_values(cohort) for scale, weight in zip(scales, weights, strict=True)))


def ridge_logistic(columns: Floats, outcome: np.ndarray) -> Floats:
    """The slopes of a logistic regression whose intercept is free, by Newton's method with its steps held short."""
    x = np.column_stack([np.ones(len(columns)), columns])
    penalty = np.diag(np.r_[0, np.full(columns.shape[1], RIDGE)])
    beta: Floats = np.r_[special.logit(outcome.mean()), np.zeros(columns.shape[1])]
    for _ in range(200):
        p = special.expit(x @ beta)
        step = np.linalg.solve((x.T * (p * (1 - p))) @ x + penalty, x.T @ (outcome - p) - penalty @ beta)
        beta += step / max(1, 2 * np.abs(step).max())
        if np.abs(step).max() < 1e-11:
            break
    return beta[1:]
