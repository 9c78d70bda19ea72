"""Tayob's simulation study (section 2, Figure 2): does PEB need a marker that is normally distributed?"""

import math
from dataclasses import replace
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, model_validator
from scipy import special

from ..base.arrays import Floats, Numbers
from ..base.errors import InputError
from ..base.running import HERE, Runner
from ..baseline.peb import USUAL_FPR
from ..cohort.data import Cohort
from ..planning.truth import LOG_SLOPE_SD, TypedMarker
from ..screening.bootstrap import Interval, Verdict, verdict_of
from ..screening.evaluate import WINDOWS, Evaluation
from .simulated import Scenario, Simulated, evaluate, simulate

Noise = Literal["normal", "uniform", "weibull"]
NOISES: dict[Noise, str] = {"normal": "Normal", "uniform": "Uniform", "weibull": "Weibull"}
RULES = {"peb": "PEB", "peb-boxcox": "PEB after Box-Cox", "fixed": "Fixed threshold"}
PAPER_AUC: dict[tuple[Noise, str], float] = {  # all that the paper's text prints
    ("normal", "peb"): 0.87,
    ("uniform", "peb"): 0.86,
    ("weibull", "peb"): 0.86,
    ("uniform", "peb-boxcox"): 0.87,
    ("weibull", "peb-boxcox"): 0.87,
}
PRINTED = ("cohorts", "people", "cases", "years", "gap_months", "rising_share", "max_lead")
MOST_VISITS = 30_000_000  # planned, in all cohorts together: fifteen times the paper's
LEVEL_IN_SDS = 7  # how far the mean is above zero: Box-Cox needs positive values
_COHORTS_PER_TASK = 10


class ReplicationSettings(TypedMarker):
    """The defaults of `PRINTED` are the paper's. It gives none for the rest."""

    cohorts: int = Field(500, ge=2, le=2_000, title="Cohorts")
    people: int = Field(400, ge=50, le=5_000, title="People in each")
    cases: int = Field(50, ge=5, le=2_500, title="Cases in each")
    years: float = Field(5, ge=2, le=20, title="Longest follow-up, years")
    gap_months: float = Field(6, ge=1, le=18, title="Months between tests")
    weibull_shape: float = Field(1.2, ge=0.5, le=10, title="Weibull shape")
    seed: int = Field(1, ge=0, title="Seed")

    @model_validator(mode="after")
    def _fits_together(self) -> Self:
        if 2 * self.cases > self.people:
            raise InputError(
                "At most half of the people can be cases. Give fewer cases, or more people.", "cases", "people"
            )
        if self.cohorts * self.people * 12 * self.years / self.gap_months > MOST_VISITS:
            raise InputError(f"That plans over {MOST_VISITS:,} tests in all. Give fewer cohorts, people or tests.")
        return self

    @property
    def assumptions(self) -> list[str]:
        """What the paper does not print, and what stands in for it."""
        return [
            f"Variances of {self.between:g} between people and {self.within:g} within a person, around a mean "
            f"{LEVEL_IN_SDS} SDs above zero.",
            f"A median rise of {self.slope:g} a year, whose log varies between cases with an SD of {LOG_SLOPE_SD:g}.",
            "A preclinical time that is normal around half of the longest, with an SD of a quarter, cut at both ends.",
            f"Follow-up that is uniform from 1 to {self.years:g} years, with gaps between tests that vary by "
            "up to 15%.",
            f"A Weibull shape of {self.weibull_shape:g}. The three distributions shape the noise, at one variance; "
            "people’s own levels are always normal.",
            "Each rule is fitted and judged on the same cohort.",
        ]


class MeanCurve(NamedTuple):
    """Of one rule under one noise, over the cohorts."""

    auc: float
    auc_error: float  # the Monte Carlo standard error of that mean
    sensitivity: Numbers  # the mean ROC curve, at `FPR_GRID`
    chance_auc: float  # the rule's own
    chance: Numbers


class MeanGain(NamedTuple):
    """Of one rule over the fixed threshold, at `USUAL_FPR`. Intervals are 95% ones, of the simulation error."""

    difference: Interval  # in sensitivity
    beyond_chance: Interval
    verdict: Verdict


class _Judged(NamedTuple):
    """One rule, on one cohort; or with each field stacked over the cohorts."""

    auc: Any
    sensitivity: Any
    chance_auc: Any
    chance: Any
    flagged: Any  # the share of cases, at `USUAL_FPR`
    beyond_chance: Any


def run_study(
    settings: ReplicationSettings, runner: Runner = HERE
) -> tuple[dict[Noise, dict[str, MeanCurve]], dict[Noise, dict[str, MeanGain]]]:
    """Each cohort has its own random stream, so the result does not depend on how the work is shared out."""
    numbers = range(settings.cohorts)
    tasks = [(settings, numbers[start : start + _COHORTS_PER_TASK]) for start in numbers[::_COHORTS_PER_TASK]]
    cohorts = [one for part in runner.map(_judge_cohorts, tasks, "Simulating cohorts") for one in part]
    curves, gains = {}, {}
    for noise in NOISES:
        rules = {
            rule: _Judged(*map(np.array, zip(*(one[noise][rule] for one in cohorts), strict=True))) for rule in RULES
        }
        curves[noise] = {rule: _mean_curve(one) for rule, one in rules.items()}
        gains[noise] = {rule: _mean_gain(one, rules["fixed"]) for rule, one in rules.items() if rule != "fixed"}
    return curves, gains


def _mean_curve(rule: _Judged) -> MeanCurve:
    auc, sensitivity, chance_auc, chance, *_ = (one.mean(axis=0) for one in rule)
    return MeanCurve(auc, _error(rule.auc), sensitivity, chance_auc, chance)


def _mean_gain(rule: _Judged, fixed: _Judged) -> MeanGain:
    raw, beyond = _mean(rule.flagged - fixed.flagged), _mean(rule.beyond_chance - fixed.beyond_chance)
    return MeanGain(raw, beyond, verdict_of(raw, beyond))


def _error(values: Floats) -> float:
    return float(values.std(ddof=1) / math.sqrt(len(values)))


def _mean(values: Floats) -> Interval:
    mean, half = float(values.mean()), float(special.stdtrit(len(values) - 1, 0.975)) * _error(values)
    return Interval(mean, mean - half, mean + half)


def simulate_cohort(settings: ReplicationSettings, number: int) -> dict[Noise, Simulated]:
    """One cohort under each noise. People, rises and the ranks of the noise are shared, so differences are paired."""
    scenario = Scenario(
        people=settings.people,
        cases=settings.cases,
        follow_up_years=(1, settings.years),
        slope=settings.slope,
        max_lead=settings.max_lead,
        lead_mean=settings.lead[0],
        lead_sd=settings.lead[1],
        log_slope_sd=LOG_SLOPE_SD,
        rising_share=settings.rising_share,
        gap_years=settings.gap_months / 12,
    )
    level = LEVEL_IN_SDS * math.sqrt(settings.between + settings.within)
    rng = np.random.default_rng([settings.seed, number])
    normal = simulate(rng, scenario, level, math.sqrt(settings.between), math.sqrt(settings.within))
    return {
        "normal": normal,
        "uniform": replace(normal, noise=math.sqrt(12) * (special.ndtr(normal.noise) - 0.5)),
        "weibull": replace(normal, noise=_weibull(normal.noise, settings.weibull_shape)),
    }


def _weibull(normal: Floats, shape: float) -> Floats:
    """The same quantiles of a Weibull distribution, moved to a mean of 0 and a variance of 1."""
    mean, square = math.gamma(1 + 1 / shape), math.gamma(1 + 2 / shape)
    return np.asarray(((-special.log_ndtr(-normal)) ** (1 / shape) - mean) / math.sqrt(square - mean**2))


def _judge_cohorts(settings: ReplicationSettings, numbers: range) -> list[dict[Noise, dict[str, _Judged]]]:
    return [{noise: _judge(one.cohort) for noise, one in simulate_cohort(settings, n).items()} for n in numbers]


def _judge(cohort: Cohort) -> dict[str, _Judged]:
    """Box-Cox keeps the order of values, so it cannot change the fixed threshold's ROC."""
    box_cox = replace(cohort, markers=tuple(marker.replace(transform="boxcox") for marker in cohort.markers))
    rules = {"peb": (cohort, "peb"), "peb-boxcox": (box_cox, "peb"), "fixed": (cohort, "fixed")}
    return {name: _summarise(evaluate(*rule, WINDOWS["any"])) for name, rule in rules.items()}


def _summarise(rule: Evaluation) -> _Judged:
    flagged, beyond = rule.at(USUAL_FPR).sensitivity, rule.against_chance(USUAL_FPR).beyond
    return _Judged(rule.auc, rule.sensitivity(), rule.chance_auc, rule.chance_sensitivity(), flagged, beyond)
