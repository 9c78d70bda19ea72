"""A rule that weighs how high each marker is, as well as how far it has moved from the person's own level."""

from typing import Self

import numpy as np
from pydantic import Field
from scipy import special

from ...base.arrays import Floats
from ...base.errors import InputError
from ...base.logistic import fit_logistic
from ...base.record import Record
from ...base.running import HERE, Runner
from ...baseline.covariates import Covariate, design_matrix, slope_names
from ...baseline.peb import MaxHistory
from ...cohort.data import Cohort
from .base import Rule, RuleSettings
from .baseline import Baseline
from .peb import RIDGE

_RANKS = np.linspace(-3, 3, 61)  # as normal scores
_FAR = 1e6


class Ranking(Record):
    """From a predictor to its percentile among the training controls' visits, written as a normal score.

    That puts all folds on one scale. It rises strictly, also past the controls, so the predictor breaks every tie.
    """

    predictors: tuple[float, ...]
    scores: tuple[float, ...]

    @classmethod
    def learn(cls, controls: Floats) -> "Ranking":
        ranks = _RANKS[special.ndtr(-np.abs(_RANKS)) >= 0.5 / len(controls)]
        knots, tied = np.unique(np.quantile(np.sort(controls), special.ndtr(ranks)).round(10), return_inverse=True)
        scores = (np.bincount(tied, ranks) / np.bincount(tied)).round(8)
        reach = _FAR * (float(controls.std().round(10)) or 1)
        return cls(
            predictors=[knots[0] - reach, *knots, knots[-1] + reach],
            scores=[scores[0] - _FAR, *scores, scores[-1] + _FAR],
        )


class LevelChangeRule(Rule):
    """A logistic regression on each marker's level and PEB's z, in which no marker's slope is negative."""

    title = "Level and change"
    phrase = "the level-and-change rule"
    method = (
        "The level-and-change rule is a logistic regression, with a ridge penalty of 1 and no negative coefficient on "
        "a marker, on each marker’s standardised level and its change from the person’s expected level. It sets cases’ "
        "visits within the horizon, each case counting once, against controls’ visits; a missing marker takes its "
        "expected value."
    )
    parameters_are = "Log odds ratios: for an SD of a level or a change towards disease, and for a unit of a covariate."
    uses = ("covariates", "max_history", "horizon")

    kind: str = "level-change"
    baselines: tuple[Baseline, ...] = Field(min_length=1)  # one for each marker
    covariates: tuple[Covariate, ...]
    max_history: MaxHistory = None
    slopes: tuple[float, ...] = ()  # of each marker's level and change in turn, then of the covariates' columns
    ranking: Ranking = Ranking(predictors=(-_FAR, _FAR), scores=(-_FAR, _FAR))

    @classmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self:
        rule = cls(
            baselines=[Baseline.fit(cohort, [scale], [1], ()) for scale in settings.scales(cohort)],
            covariates=[Covariate.learn(cohort, name) for name in settings.covariates],
            max_history=settings.max_history,
        )
        columns, own = rule._columns(cohort), 2 * len(rule.baselines)
        used = ~np.isnan(sum(columns)) & (~cohort.is_case_visit | (cohort.lag <= settings.horizon + 1e-9))
        columns = [one[used] for one in columns]
        table = np.stack(columns).T  # with each column in one piece
        is_case, person = cohort.is_case_visit[used], cohort.person[used]
        if is_case.all() or not is_case.any():
            raise InputError(
                f"{cls.title} learns from cases’ results in the {12 * settings.horizon:g} months before diagnosis, and "
                "from controls’. There are too few. Choose a longer horizon, or fewer folds.",
                "horizon",
            )
        weights = np.where(is_case, 1 / np.bincount(person)[person], 1)
        spread = np.r_[np.ones(own), np.where(np.ptp(table[:, own:], axis=0) > 0, table[:, own:].std(axis=0), 1)]
        table -= table.mean(axis=0)
        table /= spread
        slopes = fit_logistic(table, is_case, weights, ridge=RIDGE, positive=own)[1:] / spread
        rule = rule.replace(slopes=slopes.tolist())
        return rule.replace(ranking=Ranking.learn(rule._predictor(columns)[~is_case]))

    def _predictor(self, columns: list[Floats]) -> Floats:
        return np.asarray(sum(slope * column for slope, column in zip(self.slopes, columns, strict=True)))

    def _columns(self, cohort: Cohort) -> list[Floats]:
        """A missing marker counts as what was expected of the person. A visit with none at all is NaN."""
        columns, is_empty = [], np.ones(len(cohort.time), dtype=bool)
        for baseline in self.baselines:
            values, expected = baseline.expect(cohort, self.max_history, None)
            is_empty &= (missing := np.isnan(values))
            values = np.where(missing, expected.mean, values) if missing.any() else values
            columns += [(values - baseline.coefficients[0]) / _total_sd(baseline), expected.score(values)]
        columns[0][is_empty] = np.nan
        return [*columns, *design_matrix(cohort, self.covariates).T]

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        predictor = self._predictor(self._columns(cohort)).round(10)  # or rounding error would break ties
        return np.asarray(np.interp(predictor, self.ranking.predictors, self.ranking.scores).round(8))

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        if len(self.baselines) > 1:
            return {}
        (baseline,), (per_level, per_change, *others) = self.baselines, self.slopes
        (scale,), (_, expected) = baseline.scales, baseline.expect(cohort, self.max_history, None)
        level, change = per_level / _total_sd(baseline), per_change / expected.sd  # for each unit of the marker
        room = np.interp(cutoff + 1e-8, self.ranking.scores, self.ranking.predictors)  # a tie is no flag
        room -= design_matrix(cohort, self.covariates) @ np.array(others)
        with np.errstate(divide="ignore"):  # a marker with no weight never raises a flag
            limit = (room + level * baseline.coefficients[0] + change * expected.mean) / (level + change)
        return {scale.marker.name: scale.back(limit)}

    def parameters(self) -> dict[str, float]:
        names = [f"{part}[{one.scales[0].marker.name}]" for one in self.baselines for part in ("level", "change")]
        names += slope_names(self.covariates)
        return dict(zip(names, self.slopes, strict=True))


def _total_sd(baseline: Baseline) -> float:
    return float(np.sqrt(baseline.variances.between + baseline.variances.within))
