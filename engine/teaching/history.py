"""Two lessons on a person's own history: why it helps, and when it does not."""

from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ..base.arrays import Bools, Floats
from ..screening.evaluate import Evaluation, Point
from ..screening.rules import RuleSettings, fit_rule
from .lesson import FPR, LAST_YEAR, LEVEL, NOISE_SD, Contest, MarkerLessonSettings
from .simulated import Scenario, Simulated, evaluate, simulate

SPREADS = np.arange(0, 4.5, 0.5)
RISE_BY_DIAGNOSIS = 3 * NOISE_SD


class PersonalSettings(MarkerLessonSettings):
    spread: float = Field(3, ge=0, le=4, title="How much people differ")  # as a multiple of the noise's SD
    false_alarms: float = Field(5, ge=1, le=20, title="False alarms allowed")  # per cent of cancer-free people's tests

    def simulate(self) -> Simulated:
        scenario = Scenario(1_000, 200, (4, 5), slope=3 * NOISE_SD, max_lead=2, lead_mean=1.5, lead_sd=0.3)
        return simulate(np.random.default_rng(self.seed), scenario, LEVEL, self.spread * NOISE_SD, NOISE_SD)


class Person(NamedTuple):
    years: Floats
    results: Floats
    true_level: Floats
    personal: Floats  # each visit's threshold
    fixed: Floats

    @property
    def personal_alarms(self) -> Bools:
        return self.results > self.personal

    @property
    def fixed_alarms(self) -> Bools:
        return self.results > self.fixed


class TwoThresholds(NamedTuple):
    personal: Point
    fixed: Point
    high_and_healthy: Person
    low_with_cancer: Person
    contest: Contest


def compare_thresholds(settings: PersonalSettings) -> TwoThresholds:
    """The two people are chosen by their own level alone, not by how either rule treats them."""
    simulated = settings.simulate()
    cohort, fpr, judged = simulated.cohort, settings.false_alarms / 100, []
    limits: list[Floats] = []
    for kind in ("peb", "fixed"):
        rule = fit_rule(RuleSettings(kind=kind, markers=cohort.marker_names), cohort)
        judged.append(Evaluation(cohort, rule.score(cohort), LAST_YEAR))
        limits.extend(rule.thresholds(cohort, judged[-1].at(fpr).cutoff).values())
    columns = (cohort.time, cohort.results[:, 0], simulated.true_level[:, 0], *limits)

    def person(is_case: bool, quantile: float) -> Person:
        people = np.flatnonzero(cohort.is_case == is_case)
        ranked = people[simulated.offset[cohort.first_visit[people], 0].argsort()]
        visits = cohort.person == ranked[int(quantile * len(ranked))]
        return Person(*(column[visits] for column in columns))

    personal, fixed = judged
    contest = Contest.between(personal, fixed, fpr, settings.seed)
    return TwoThresholds(personal.at(fpr), fixed.at(fpr), person(False, 0.97), person(True, 0.2), contest)


class LimitsSettings(MarkerLessonSettings):
    spread: float = Field(0, ge=0, le=4, multiple_of=0.5, title="How much people differ")
    rise_years: float = Field(2, ge=1, le=15, title="How long the rise takes")

    def simulate(self) -> Simulated:
        """Every cancer has raised the marker by as much at diagnosis. A long rise began before the first test."""
        years = self.rise_years
        scenario = Scenario(
            1_000, 400, (3, 5), RISE_BY_DIAGNOSIS / years, 2 * years, lead_mean=years, lead_sd=years / 20
        )
        return simulate(np.random.default_rng(self.seed), scenario, LEVEL, self.spread * NOISE_SD, NOISE_SD)


class Sweep(NamedTuple):
    """The share of cancers flagged in their last year, at each of `SPREADS`."""

    personal: Floats
    fixed: Floats
    ideal: Floats  # by a rule that is told each person's own level
    personal_chance: Floats
    fixed_chance: Floats


def sweep_spreads(settings: LimitsSettings) -> Sweep:
    return _sweep(settings.replace(spread=0))


@lru_cache(maxsize=64)
def _sweep(settings: LimitsSettings) -> Sweep:
    alike, rows = settings.simulate(), []
    ideal = evaluate(alike.cohort, "fixed", LAST_YEAR)  # taking away a known level makes everyone alike
    for spread in SPREADS:
        cohort = replace(alike, between_sd=spread * NOISE_SD).cohort
        rules = (evaluate(cohort, "peb", LAST_YEAR), evaluate(cohort, "fixed", LAST_YEAR), ideal)
        rows.append([*(rule.at(FPR).sensitivity for rule in rules), *(rule.chance_at(FPR) for rule in rules[:2])])
    return Sweep(*np.transpose(rows))


@lru_cache(maxsize=64)
def judge_history(settings: LimitsSettings) -> Contest:
    """The personal threshold against the fixed one, at the chosen spread."""
    cohort = settings.simulate().cohort
    return Contest.between(evaluate(cohort, "peb", LAST_YEAR), evaluate(cohort, "fixed", LAST_YEAR), FPR, settings.seed)
