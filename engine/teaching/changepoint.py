"""A lesson on seeing a changepoint through noise: one person's posterior, under the model that simulated them."""

from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy import special

from ..base.arrays import Floats
from ..baseline.peb import Variances, histories
from ..natural_history.lives import Lines
from .lesson import LEVEL, NOISE_SD, MarkerLessonSettings
from .simulated import Scenario, Simulated, simulate

YEARS, SLOPE, BETWEEN_SD = 6, 10.0, 2 * NOISE_SD
CASE_SHARE = 0.5
STEP_YEARS = 1 / 12
STARTS = np.arange(STEP_YEARS / 2, YEARS, STEP_YEARS)
_PEOPLE = 200


class ChangepointSettings(MarkerLessonSettings):
    years_seen: float = Field(3.5, ge=1, le=YEARS, title="Years of results seen")
    noise: float = Field(NOISE_SD, ge=1, le=15, title="Noise in each result")

    def simulate(self) -> Simulated:
        """With so wide an SD, a rise is as likely to start at one time as at another."""
        cases = round(CASE_SHARE * _PEOPLE)
        scenario = Scenario(_PEOPLE, cases, (YEARS, YEARS), SLOPE, YEARS, YEARS / 2, lead_sd=1_000, gap_years=0.25)
        return simulate(np.random.default_rng(self.seed), scenario, LEVEL, BETWEEN_SD, self.noise)


class Belief(NamedTuple):
    """What the results so far say about the start of a rise."""

    starts: Floats  # those of `STARTS` that have passed
    chances: Floats  # of each; the rest belongs to a later rise, or to none

    @property
    def begun(self) -> float:
        return float(self.chances.sum())

    def interval(self, mass: float) -> Floats:
        """The central credible interval of the start, if the rise has begun."""
        edges = np.r_[0, self.starts + STEP_YEARS / 2]
        return np.interp([(1 - mass) / 2, (1 + mass) / 2], np.r_[0, self.chances.cumsum()] / self.begun, edges)


class Watched(NamedTuple):
    years: Floats
    results: Floats
    belief: Belief
    truth: Lines
    true_start: float


def believe(years: Floats, results: Floats, now: float, noise: float) -> Belief:
    """Take away the rise that each start implies. What is left is a cancer-free person's series, whose likelihood is
    the product of PEB's predictive densities. Their SDs are the same for every start, so only the z-scores count.
    """
    starts = np.r_[STARTS[now > STARTS], np.inf]
    left = (results - LEVEL - SLOPE * np.maximum(years - starts[:, None], 0)).ravel()
    history = histories(left, np.arange(len(starts)).repeat(len(years)))
    z = Variances(between=BETWEEN_SD**2, within=noise**2).expect(0, history).score(left).reshape(len(starts), -1)
    prior = np.full(len(starts) - 1, CASE_SHARE / len(STARTS))
    posterior = special.softmax(np.log(np.r_[prior, 1 - prior.sum()]) - (z**2).sum(axis=1) / 2)
    return Belief(starts[:-1], posterior[:-1])


def watch(settings: ChangepointSettings) -> Watched:
    """One person with a rise, from somewhere in the middle of their follow-up."""
    simulated = settings.simulate()
    cohort, last = simulated.cohort, simulated.cohort.first_visit[1:] - 1
    starts = cohort.time[last] - simulated.rise[last, 0] / SLOPE
    person = int(np.argmax(np.abs(starts - YEARS / 2) < 1))
    seen = (cohort.person == person) & (cohort.time <= settings.years_seen)
    years, results = cohort.time[seen], cohort.results[seen, 0]
    truth = Lines(simulated.own_level[last[person]], np.zeros(1), np.full(1, SLOPE))
    belief = believe(years, results, settings.years_seen, settings.noise)
    return Watched(years, results, belief, truth, float(starts[person]))
