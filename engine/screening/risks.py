"""How good a rule's risks are: calibration, the Brier score, and net benefit (Vickers and Elkin, 2006).

Every measure is over the visits whose outcome at the horizon is known, with the weights of `known_outcomes`. A
person's visits are alike, so the 95% intervals come from each person's summed influence, as in a survey of clusters.
"""

import math
from typing import NamedTuple

import numpy as np
import scipy  # its slow parts load on first use
from scipy import special

from ..base.arrays import Floats, Ints
from ..base.logistic import fit_logistic
from ..cohort.data import Cohort
from ..multimarker.risk import known_outcomes
from .bootstrap import FEWEST_CASES, Interval

THRESHOLDS = np.arange(1, 51) / 100
_EDGE = 1e-9  # keeps a risk's log odds finite


class Decision(NamedTuple):
    """Net benefit, in diagnoses for each test, if work-up follows a risk of `threshold` or more."""

    threshold: float
    net_benefit: Interval
    work_up_all: float


class RiskAccuracy(NamedTuple):
    horizon: float
    visits: int
    cases: int  # with a visit within the horizon
    predicted: float  # the mean risk
    observed: Interval
    intercept: Interval  # with the slope held at 1; above 0, the risks are too low
    slope: Interval  # below 1, they are too extreme
    brier: Interval
    null_brier: float  # of one risk for everyone
    scaled_brier: Interval  # 1 − brier ÷ null_brier
    decisions: tuple[Decision, ...]

    @property
    def main_decisions(self) -> list[Decision]:
        """Few enough for a table."""
        return [one for one in self.decisions if one.threshold in (0.02, 0.05, 0.1, 0.2, 0.3, 0.5)]


class _Clusters(NamedTuple):
    person: Ints  # counted from 0, with no gap
    weights: Floats  # they add up to 1

    def interval(self, value: float, influence: Floats, least: float = -math.inf) -> Interval:
        totals = np.bincount(self.person, self.weights * influence)
        half = special.ndtri(0.975) * math.sqrt(len(totals) * totals.var(ddof=1))
        return Interval(float(value), float(max(value - half, least)), float(value + half))

    def mean(self, values: Floats, least: float = -math.inf) -> Interval:
        value = float(self.weights @ values)
        return self.interval(value, values - value, least)


def risk_accuracy(cohort: Cohort, risks: Floats, horizon: float) -> RiskAccuracy | None:
    """None if too few people are diagnosed within the horizon of a visit, or too few are not."""
    risks, diagnosed, weights, visits = known_outcomes(cohort, risks, horizon)
    person = np.unique(cohort.person[visits], return_inverse=True)[1]
    cases, others = (len(np.unique(person[group])) for group in (diagnosed, ~diagnosed))
    if min(cases, others) < FEWEST_CASES:
        return None
    clusters, outcome = _Clusters(person, weights / weights.sum()), diagnosed.astype(float)
    observed, errors = clusters.mean(outcome, 0), (outcome - risks) ** 2
    brier, null = clusters.mean(errors, 0), observed.value * (1 - observed.value)
    left = brier.value / null
    decisions = []
    for threshold in THRESHOLDS.tolist():
        gains = outcome - (1 - outcome) * threshold / (1 - threshold)
        benefit = clusters.mean(gains * (risks >= threshold))
        decisions.append(Decision(threshold, benefit, float(clusters.weights @ gains)))
    return RiskAccuracy(
        horizon,
        len(visits),
        cases,
        float(clusters.weights @ risks),
        observed,
        *_calibration(clusters, special.logit(np.clip(risks, _EDGE, 1 - _EDGE)), outcome),
        brier,
        null,
        clusters.interval(1 - left, (left * (outcome - observed.value) ** 2 - errors) / null),
        tuple(decisions),
    )


def _calibration(clusters: _Clusters, log_odds: Floats, outcome: Floats) -> tuple[Interval, Interval]:
    """The intercept and the slope. If the risks part the outcomes perfectly, or are all one, there is no slope."""
    weights, diagnosed = clusters.weights, outcome > 0
    shift = scipy.optimize.brentq(lambda shift: weights @ (outcome - special.expit(log_odds + shift)), -60, 60)
    fitted = special.expit(log_odds + shift)
    intercept = clusters.interval(shift, (outcome - fitted) / (weights @ (fitted * (1 - fitted))))
    if any(log_odds[group].min() >= log_odds[~group].max() for group in (diagnosed, ~diagnosed)):
        return intercept, Interval(math.nan, math.nan, math.nan)
    columns = np.column_stack([np.ones(len(log_odds)), log_odds])
    line = fit_logistic(columns[:, 1:], diagnosed, weights, ridge=0)
    fitted = special.expit(columns @ line)
    inverse = np.linalg.inv((columns.T * (weights * fitted * (1 - fitted))) @ columns)
    return intercept, clusters.interval(line[1], (outcome - fitted) * (columns @ inverse[1]))
