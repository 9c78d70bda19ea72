"""From the score to the absolute risk of a diagnosis within the horizon.

The likelihood ratio times the prior odds would be overconfident: some rising cancers are diagnosed later, and
correlated markers count twice. So the risk is learned from the training visits, as a smooth, rising function of the
score.
"""

from typing import NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import special

from ..base.arrays import Bools, Floats
from ..base.errors import InputError
from ..base.record import Record
from ..cohort.data import Cohort

FEWEST_EVENTS = 5
_DEGREE = 2
_SMOOTHING = 0.3  # the penalty on changes in the curve's slope


class Known(NamedTuple):
    """The visits whose outcome at the horizon is known."""

    scores: Floats
    diagnosed: Bools
    weights: Floats


def known_outcomes(cohort: Cohort, scores: Floats, horizon: float) -> Known:
    """Each is weighted for the controls that were not sampled, and for the visits like it that were lost sooner.

    Without the second weight (the inverse Kaplan-Meier chance of still being followed), the last year of each
    control's follow-up would be dropped while each case's is kept, and every risk would be too high.
    """
    scored = ~np.isnan(scores)
    lag, is_case = cohort.lag[scored], cohort.is_case_visit[scored]
    weights, order = np.where(is_case, 1, cohort.design.control_weight), np.argsort(lag, kind="stable")
    lost = (weights * ~is_case)[order] / weights[order][::-1].cumsum()[::-1]
    followed = np.r_[1, np.cumprod(1 - lost)][np.searchsorted(lag[order], np.minimum(lag, horizon))]
    known = is_case | (lag >= horizon)
    return Known(scores[scored][known], (is_case & (lag <= horizon))[known], weights[known] / followed[known])


class Calibration(Record):
    """The log odds as a quadratic spline in asinh(score), with rising coefficients, and level past its ends."""

    knots: tuple[float, ...]
    coefficients: tuple[float, ...]

    @model_validator(mode="after")
    def _is_a_spline(self) -> Self:
        if len(self.knots) < 2 or len(self.coefficients) != len(self.knots) + 1 or (np.diff(self.knots) <= 0).any():
            raise InputError("Its risk curve is incomplete.")
        return self

    @classmethod
    def fit(cls, cohort: Cohort, scores: Floats, horizon: float) -> "Calibration | None":
        """None if the design withholds absolute risk, or if too few outcomes are known."""
        from scipy.optimize import minimize  # slow to import, and most commands do without

        known = known_outcomes(cohort, scores, horizon)
        events, x = known.diagnosed, np.arcsinh(known.scores)
        if cohort.design.withheld_because or min(events.sum(), (~events).sum()) < FEWEST_EVENTS or np.ptp(x) == 0:
            return None
        pieces = int(np.clip(events.sum() // 40, 3, 7))
        inner = np.quantile(x[events], np.linspace(0, 1, pieces + 1)[1:-1])
        knots = np.unique(np.r_[x.min(), inner, x.max()])
        steps = _basis(x, knots)[:, ::-1].cumsum(axis=1)[:, ::-1]  # each column rises from 0 to 1; the first is 1
        edges = np.r_[knots[0], knots, knots[-1]]
        bends = np.diff(np.diag(np.r_[0, 2 / (edges[2:] - edges[:-2])])[1:], axis=0)
        penalty = _SMOOTHING * bends.T @ bends + np.diag(np.r_[0, np.full(len(knots), 0.01)])
        weights = known.weights / known.weights[events].mean()

        def loss(rises: Floats) -> tuple[float, Floats]:
            log_odds = steps @ rises
            value = weights @ (np.logaddexp(0, log_odds) - events * log_odds) + rises @ penalty @ rises / 2
            return float(value), steps.T @ (weights * (special.expit(log_odds) - events)) + penalty @ rises

        start, bounds = np.r_[-4, np.ones(len(knots))], [(None, None), *[(0, None)] * len(knots)]
        best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-13, "gtol": 1e-7})
        return cls(knots=knots.tolist(), coefficients=best.x.cumsum().tolist())

    def risk(self, scores: Floats) -> Floats:
        log_odds = _basis(np.arcsinh(np.nan_to_num(scores)), np.array(self.knots)) @ self.coefficients
        return np.where(np.isnan(scores), np.nan, special.expit(log_odds))


def _basis(x: Floats, knots: Floats) -> Floats:
    from scipy.interpolate import BSpline  # as slow to import

    padded = np.pad(knots, _DEGREE, mode="edge")
    return np.asarray(BSpline.design_matrix(np.clip(x, knots[0], knots[-1]), padded, _DEGREE).toarray())


class Triage(Record):
    """Two cut-offs, on the risk or on the likelihood ratio."""

    repeat: float = Field(gt=0, title="The cut-off for a repeat test")
    refer: float = Field(gt=0, title="The cut-off for referral")

    @model_validator(mode="after")
    def _in_order(self) -> Self:
        if self.repeat > self.refer:
            raise InputError("The cut-off for a repeat test cannot be above the one for referral.", "repeat", "refer")
        return self

    def per(self, total: float) -> "Triage":
        return Triage(repeat=self.repeat / total, refer=self.refer / total)

    def advice(self, values: Floats) -> list[str]:
        choices = [values >= self.refer, values >= self.repeat, values >= 0]
        return list(map(str, np.select(choices, ["Refer", "Repeat", "Routine"], "")))


class Reliability(NamedTuple):
    """Predicted against observed risk, in groups of visits with like predictions."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    visits: Floats


def reliability(cohort: Cohort, risks: Floats, horizon: float) -> Reliability:
    """The groups expect like numbers of diagnoses. The 95% intervals are Jeffreys', for independent visits."""
    risk, diagnosed, weights = known_outcomes(cohort, risks, horizon)
    order, groups = np.argsort(risk), int(np.clip(diagnosed.sum() // 12, 2, 10))
    expected = (risk * weights)[order].cumsum()
    edges = np.unique(risk[order][np.searchsorted(expected, expected[-1] * np.arange(1, groups) / groups)])
    group = np.unique(np.searchsorted(edges, risk), return_inverse=True)[1]
    total, visits = np.bincount(group, weights), np.bincount(group) * 1.0
    predicted, observed = np.bincount(group, weights * risk) / total, np.bincount(group, weights * diagnosed) / total
    low, high = (special.betaincinv(observed * visits + 0.5, (1 - observed) * visits + 0.5, p) for p in (0.025, 0.975))
    return Reliability(predicted, observed, np.minimum(low, observed), np.maximum(high, observed), visits)
