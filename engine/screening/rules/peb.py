"""Personal thresholds, on one marker or on several (Tayob, sections 2 and 3)."""

from functools import reduce
from typing import Self

import numpy as np
from pydantic import Field

from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.logistic import fit_logistic
from ...base.running import HERE, Runner
from ...baseline.peb import MaxHistory
from ...cohort.data import Cohort
from .base import Rule, RuleOptions, RuleSettings
from .baseline import Baseline, marker_values

RIDGE = 1.0  # the penalty on the standardised markers' logistic coefficients: a standard normal prior


class PebRule(Rule):
    """The largest z among the baselines whose markers are present."""

    title = "PEB"
    method = (
        "Parametric empirical Bayes (PEB; Tayob, doi 10.3233/CBM-210307) scores each result against what the person’s "
        "earlier results and the population lead one to expect, under a linear mixed model that is fitted to controls "
        "by restricted maximum likelihood."
    )
    one_marker = True
    uses = ("covariates", "baseline", "max_history", "ratio")
    tunes = ("max_history", "ratio")

    kind: str = "peb"
    baselines: tuple[Baseline, ...] = Field(min_length=1)
    max_history: MaxHistory = None
    ratio: float | None = Field(None, ge=0)  # in place of the fitted between/within

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        model = settings.covariates, settings.baseline
        return cls.of(settings, baselines=[Baseline.fit(cohort, [one], [1], *model) for one in settings.scales(cohort)])

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        expected = (baseline.expect(cohort, self.max_history, self.ratio) for baseline in self.baselines)
        scores: Floats = reduce(np.fmax, (expectation.score(values) for values, expectation in expected))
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
    method = f"{PebRule.method} The PEB panel takes the largest of the markers’ scores."
    one_marker = False

    kind: str = "peb-panel"

    @classmethod
    def suits(cls, options: RuleOptions, cohort: Cohort) -> bool:
        return len(cohort.markers) > 1


class PebScore(PebPanel):
    """PEB on a logistic score of cases' last complete visits against controls' complete visits."""

    title = phrase = "PEB on a combined score"
    method = (
        f"{PebRule.method} The combined score is a ridge logistic regression of cases’ last complete visits against "
        "controls’ visits."
    )

    kind: str = "peb-score"

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        scales = settings.scales(cohort)
        values = np.stack([marker_values(cohort, scale) for scale in scales])
        complete = np.flatnonzero(~np.isnan(values).any(axis=0))
        is_last = np.diff(cohort.person[complete], append=-1) != 0
        used = complete[is_last | ~cohort.is_case_visit[complete]]
        values, is_case = values.take(used, axis=1).T, cohort.is_case_visit[used]  # with each column in one piece
        if is_case.all() or not is_case.any():
            raise InputError("A combined score needs cases and controls with all its markers at a visit. Choose fewer.")
        if (constant := np.ptp(values, axis=0) == 0).any():
            raise InputError(f"{settings.markers[constant.argmax()]} is constant. Choose another marker.")
        spread = values.std(axis=0)
        weights = fit_logistic((values - values.mean(axis=0)) / spread, is_case, ridge=RIDGE)[1:] / spread
        baseline = Baseline.fit(cohort, scales, weights.tolist(), settings.covariates, settings.baseline)
        return cls.of(settings, baselines=[baseline])
