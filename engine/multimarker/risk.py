"""From the score to the absolute risk of a diagnosis within the horizon.

The likelihood ratio times the prior odds would be overconfident: some rising cancers are diagnosed later, and
correlated markers count twice. So the risk is learned from the training visits, as a smooth, rising function of the
score. The score sees only changes, so each marker's level counts as well.
"""

from typing import Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import special

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError
from ..base.record import Record
from ..cohort.data import Cohort

Measure = Literal["risk", "ratio"]
REFER, REPEAT, REVIEW, ROUTINE = "Refer", "Repeat", "Review", "Routine"
FEWEST_EVENTS = 5
_DEGREE = 2
_SMOOTHING = 0.3  # the penalty on changes in the curve's slope
_LEVEL_RIDGE = 1.0  # on a level's log odds per SD: a standard normal prior


class Known(NamedTuple):
    """The visits whose outcome at the horizon is known."""

    scores: Floats
    diagnosed: Bools
    weights: Floats
    visits: Ints  # their places in the cohort


def known_outcomes(cohort: Cohort, scores: Floats, horizon: float) -> Known:
    """Each is weighted for the controls that were not sampled, and for the visits like it that were lost sooner.

    Without the second weight (the inverse Kaplan-Meier chance of still being followed), the last year of each
    control's follow-up would be dropped while each case's is kept, and every risk would be too high. A competing event
    is no such loss: it settles that no diagnosis came. So the risk is a cumulative incidence, Aalen and Johansen's.
    """
    scored = ~np.isnan(scores)
    lag, is_case, is_control = cohort.lag[scored], cohort.is_case_visit[scored], cohort.is_control_visit[scored]
    weights, order = np.where(is_case, 1, cohort.design.control_weight), np.lexsort((is_control, lag))
    lost = (weights * is_control)[order] / weights[order][::-1].cumsum()[::-1]
    followed = np.r_[1, np.cumprod(1 - lost)][np.searchsorted(lag[order], np.minimum(lag, horizon))]
    known = ~is_control | (lag >= horizon)
    visits = np.flatnonzero(scored)[known]
    return Known(scores[visits], (is_case & (lag <= horizon))[known], weights[known] / followed[known], visits)


class LevelEffect(Record):
    """What a marker's level adds to the log odds. It is flat past the levels that were seen in training."""

    slope: float = Field(ge=0)
    least: float
    most: float


class Calibration(Record):
    """The log odds: a quadratic spline in asinh(score), plus a line in each marker's level. Neither can fall.

    Levels are (markers, visits), in SDs from the controls' mean. The spline is flat past its ends.
    """

    knots: tuple[float, ...]
    coefficients: tuple[float, ...]
    levels: tuple[LevelEffect, ...] = ()  # one for each marker; release 0.1.0 had none

    @model_validator(mode="after")
    def _is_a_spline(self) -> Self:
        if len(self.knots) < 2 or len(self.coefficients) != len(self.knots) + 1 or (np.diff(self.knots) <= 0).any():
            raise InputError("Its risk curve is incomplete.")
        return self

    @classmethod
    def fit(cls, cohort: Cohort, scores: Floats, levels: Floats, horizon: float) -> "Calibration | None":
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
        seen, of_curve = levels[:, known.visits], len(knots) + 1
        columns = np.column_stack([steps, seen.T])
        penalty = np.diag(np.r_[0, np.full(len(knots), 0.01), np.full(len(seen), _LEVEL_RIDGE)])
        penalty[:of_curve, :of_curve] += _SMOOTHING * bends.T @ bends
        weights = known.weights / known.weights[events].mean()

        def loss(rises: Floats) -> tuple[float, Floats]:
            log_odds = columns @ rises
            value = weights @ (np.logaddexp(0, log_odds) - events * log_odds) + rises @ penalty @ rises / 2
            return float(value), columns.T @ (weights * (special.expit(log_odds) - events)) + penalty @ rises

        start = np.r_[-4, np.ones(len(knots)), np.zeros(len(seen))]
        bounds = [(None, None), *[(0, None)] * (len(start) - 1)]
        best = minimize(loss, start, jac=True, bounds=bounds, method="L-BFGS-B", options={"ftol": 1e-13, "gtol": 1e-7})
        effects = [
            LevelEffect(slope=slope, least=row.min(), most=row.max())
            for slope, row in zip(best.x[of_curve:], seen, strict=True)
        ]
        return cls(knots=knots.tolist(), coefficients=best.x[:of_curve].cumsum().tolist(), levels=effects)

    def risk(self, scores: Floats, levels: Floats | None = None) -> Floats:
        """With no `levels`, at the controls' mean."""
        log_odds = _basis(np.arcsinh(np.nan_to_num(scores)), np.array(self.knots)) @ self.coefficients
        if levels is not None and self.levels:
            for effect, row in zip(self.levels, levels, strict=True):
                log_odds += effect.slope * np.clip(row, effect.least, effect.most)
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

    def advice(self, values: Floats, flagged: Bools, out_of_reach: Bools) -> list[str]:
        """A visit is never routine if the rule flags it, or cannot judge its level."""
        choices = [np.isnan(values), values >= self.refer, values >= self.repeat, out_of_reach, flagged]
        return list(map(str, np.select(choices, ["", REFER, REPEAT, REVIEW, REPEAT], ROUTINE)))


USUAL_TRIAGE: dict[Measure, Triage] = {"risk": Triage(repeat=0.05, refer=0.2), "ratio": Triage(repeat=3, refer=20)}


class Reliability(NamedTuple):
    """Predicted against observed risk, in groups of visits with like predictions."""

    predicted: Floats
    observed: Floats
    low: Floats
    high: Floats
    visits: Floats


def reliability(cohort: Cohort, risks: Floats, horizon: float) -> Reliability:
    """The groups expect like numbers of diagnoses. The 95% intervals are Jeffreys', for independent visits."""
    risk, diagnosed, weights, _ = known_outcomes(cohort, risks, horizon)
    order, groups = np.argsort(risk), int(np.clip(diagnosed.sum() // 12, 2, 10))
    expected = (risk * weights)[order].cumsum()
    edges = np.unique(risk[order][np.searchsorted(expected, expected[-1] * np.arange(1, groups) / groups)])
    group = np.unique(np.searchsorted(edges, risk), return_inverse=True)[1]
    total, visits = np.bincount(group, weights), np.bincount(group) * 1.0
    predicted, observed = np.bincount(group, weights * risk) / total, np.bincount(group, weights * diagnosed) / total
    low, high = (special.betaincinv(observed * visits + 0.5, (1 - observed) * visits + 0.5, p) for p in (0.025, 0.975))
    return Reliability(predicted, observed, np.minimum(low, observed), np.maximum(high, observed), visits)
