"""Screening programmes, side by side on the same simulated lives.

A positive test after onset finds the cancer and ends screening. Finding a cancer earlier is not the same as saving a
life, and nothing here says what treatment does.
"""

from collections.abc import Sequence, Sized
from dataclasses import dataclass
from string import ascii_uppercase
from typing import Any, Literal, NamedTuple, Self

import numpy as np
from pydantic import Field, field_validator, model_validator
from scipy import special

from ..base.arrays import Floats, Numbers
from ..base.errors import InputError, within
from ..base.record import Record
from ..base.words import rate
from ..baseline.peb import History, Variances
from ..baseline.reml import fit_reml
from ..natural_history import hazards as h
from ..natural_history.lives import Disease, Lines
from .life_table import LifeTable
from .overdiagnosis import BATCHES, PopulationSettings

MOST_TESTS = 101
LIVES = 100_000
_TRAINING_LIVES = 2_000


class Programme(Record):
    start: float = Field(50, ge=21, le=100, title="First age")
    stop: float = Field(70, ge=21, le=100, title="Last age")
    interval: float = Field(2, ge=0.25, le=50, title="Years between tests")
    rule: Literal["fixed", "peb"] = "fixed"
    threshold: float = Field(4, gt=0, title="Threshold")  # in the lab's units; for PEB, the false-positive rate

    @model_validator(mode="after")
    def _can_be_run(self) -> Self:
        if not 1 <= len(self.ages) <= MOST_TESTS:
            raise InputError(
                f"A programme's last age must not be before its first, and it can have up to {MOST_TESTS} tests."
            )
        if self.rule == "peb" and self.threshold >= 1:
            raise InputError("A PEB programme's false-positive rate must be below 100%.")
        return self

    @property
    def ages(self) -> Floats:
        return np.arange(self.start, self.stop + 1e-9, self.interval)

    def describe(self) -> str:
        rule = f"PEB at {rate(self.threshold)}" if self.rule == "peb" else f"above {self.threshold:g}"
        return (
            f"Ages {self.start:g} to {self.stop:g}, every "
            f"{'year' if self.interval == 1 else f'{self.interval:g} years'}, {rule}"
        )

    def nearby_thresholds(self) -> Floats:
        """Its own, and then others, to trace what a stricter or a laxer test would trade."""
        factors = np.array([1, 1 / 4, 1 / 2.5, 1 / 1.6, 1.6, 2.5, 4])
        if self.rule == "fixed":
            return np.asarray(self.threshold * factors)
        return np.asarray(special.expit(special.logit(self.threshold) + 2 * np.log(factors)))


class ProgrammeSettings(PopulationSettings):
    programmes: dict[str, Programme] = Field(
        title="Programmes",
        description="Each is a first age, a last age, the years between tests, `fixed` or `peb`, and a threshold or "
        "a false-positive rate: 50 70 2 fixed 4",
    )
    lives: int = Field(LIVES, ge=10_000, le=2_000_000, title="Simulated lives")

    @field_validator("programmes", mode="before")
    @classmethod
    def _lettered(cls, given: Any) -> Any:
        """From a list as well, in which a programme may be its five values in order."""
        if not isinstance(given, Sized) or not 1 <= len(given) <= len(ascii_uppercase):
            raise InputError(f"Give from 1 to {len(ascii_uppercase)} programmes.", "programmes")
        programmes = {}
        for name, one in given.items() if isinstance(given, dict) else zip(ascii_uppercase, given, strict=False):  # type: ignore[call-overload]
            with within(f"Programme {name}"):
                is_row = isinstance(one, list | tuple) and len(one) == len(Programme.model_fields)
                programmes[name] = Programme.model_validate(
                    dict(zip(Programme.model_fields, one, strict=True)) if is_row else one
                )
        return programmes


class Yield(NamedTuple):
    """Per 1,000 people, with one entry for each threshold. What is about metastasis is NaN if no stage is known."""

    tests: Numbers
    false_alarms: Numbers
    people_alarmed: Numbers  # with a false alarm, and no cancer found by screening
    found: Numbers
    found_localized: Numbers
    spread_averted: Numbers  # found while localized, and otherwise metastatic at clinical diagnosis
    overdiagnosed: Numbers
    lead_years: Numbers  # the mean, among those found who are not overdiagnosed
    fpr: Numbers  # achieved, per test before onset


@dataclass(frozen=True, eq=False)
class Lives:
    """People who are alive and undiagnosed at one age, with all their times as ages."""

    origin: float
    staged: bool
    seed: int
    lines: Lines
    noise_sd: Floats
    onset: Floats
    metastasis: Floats
    diagnosis: Floats
    death: Floats

    @classmethod
    def simulate(cls, disease: Disease, life_table: LifeTable, age: float, seed: int, count: int = LIVES) -> "Lives":
        """From a fit, the lives are shared out among posterior draws."""
        batches = disease.draws if disease.draws > 1 else BATCHES
        rng, shape = np.random.default_rng([seed, 3]), (batches, count // batches)
        lines, onset = disease.lines(rng, shape), disease.onsets(rng, shape)
        events = [disease.origin + onset + years for years in (0, *disease.course(rng, shape, lines, onset))]
        noise_sd, kept = np.broadcast_to(disease.theta[h.NOISE_SD], shape), events[2] > age
        if kept.sum() < _TRAINING_LIVES:
            raise InputError(f"Almost everyone is diagnosed before age {age:g} in this model. Start screening earlier.")
        rest = (one[kept] for one in (noise_sd, *events, life_table.deaths(rng, shape, age)))
        return cls(disease.origin, disease.staged, seed, Lines(*(part[kept] for part in lines)), *rest)

    def test(self, age: float) -> Floats:
        """Everyone's log result. The noise belongs to the age, so programmes that test then see the same result."""
        noise = np.random.default_rng([self.seed, 4, round(100 * age)]).standard_normal(len(self.onset))
        return self.lines.at(age - self.origin, self.onset - self.origin) + self.noise_sd * noise


def run_programme(lives: Lives, programme: Programme, thresholds: Sequence[float] | Floats) -> Yield:
    cuts = (-special.ndtri(thresholds) if programme.rule == "peb" else np.log(thresholds))[:, None]
    intercept, slope, variances = _peb(lives, programme) if programme.rule == "peb" else (0, 0, None)
    shape, total = (len(cuts), len(lives.onset)), np.zeros(len(lives.onset))
    found_at, alarmed = np.full(shape, np.inf), np.zeros(shape, dtype=bool)
    tests, alarms, healthy_tests = np.zeros(len(cuts)), np.zeros(len(cuts)), 0
    for n, age in enumerate(programme.ages):
        score = lives.test(age) - intercept - slope * age
        if variances:
            score, total = variances.expect(0, History(np.array(float(n)), total)).score(score), total + score
        invited = np.minimum(lives.diagnosis, lives.death) > age
        healthy, sick = invited & (lives.onset > age), np.flatnonzero(invited & (lives.onset <= age))
        false, unfound = (score > cuts) & healthy, np.isinf(found_at[:, sick])
        found_at[:, sick] = np.where(unfound & (score[sick] > cuts), age, found_at[:, sick])
        alarmed |= false
        alarms += np.count_nonzero(false, axis=1)
        healthy_tests += int(healthy.sum())
        tests += unfound.sum(axis=1)
    found = np.isfinite(found_at)
    surfaces, localized = found & (lives.diagnosis < lives.death), found_at < lives.metastasis
    per, staged = 1000 / shape[1], 1 if lives.staged else np.nan
    with np.errstate(invalid="ignore"):
        return Yield(
            tests=per * (tests + healthy_tests),
            false_alarms=per * alarms,
            people_alarmed=per * (alarmed & ~found).sum(axis=1),
            found=per * found.sum(axis=1),
            found_localized=per * staged * localized.sum(axis=1),
            spread_averted=per * staged * (localized & surfaces & (lives.metastasis < lives.diagnosis)).sum(axis=1),
            overdiagnosed=per * (found & ~surfaces).sum(axis=1),
            lead_years=np.where(surfaces, lives.diagnosis - found_at, 0).sum(axis=1) / surfaces.sum(axis=1),
            fpr=alarms / healthy_tests,
        )


def _peb(lives: Lives, programme: Programme) -> tuple[float, float, Variances]:
    """Fitted on onset-free lives at the programme's ages, with age as a covariate, because the marker drifts upward."""
    ages = programme.ages if len(programme.ages) > 1 else programme.start + np.array([0, programme.interval])
    free = np.flatnonzero(lives.onset > ages[-1])
    free = free[:: max(1, len(free) // _TRAINING_LIVES)]  # spread over the posterior draws
    mine = Lines(*(part[free, None] for part in lives.lines))
    noise = np.random.default_rng([lives.seed, 5]).standard_normal((len(free), len(ages)))
    values = (mine.at(ages - lives.origin, np.inf) + lives.noise_sd[free, None] * noise).ravel()
    person = np.repeat(np.arange(len(free)), len(ages))
    (intercept, slope), between, within = fit_reml(values, np.tile(ages, len(free))[:, None], person, "the marker")
    return intercept, slope, Variances(between=between, within=within)


def run_programmes(
    disease: Disease, life_table: LifeTable, programmes: Sequence[Programme], seed: int = 1, count: int = LIVES
) -> list[Yield]:
    """Per 1,000 people who are alive and undiagnosed at the earliest start, at each one's `nearby_thresholds`."""
    first = min(one.start for one in programmes)
    life_table.check_screens(first, max(one.ages[-1] for one in programmes))
    lives = Lives.simulate(disease, life_table, first, seed, count)
    return [run_programme(lives, one, one.nearby_thresholds()) for one in programmes]
