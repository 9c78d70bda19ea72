"""Sensitivity, specificity and overdiagnosis of one screen, by age and threshold (Inoue's Table 4).

Among people who are alive and undiagnosed at the screen:

    sensitivity    P(positive | onset)
    specificity    P(negative | no onset)
    overdiagnosis  P(dies of something else before clinical diagnosis | onset, positive)

Only lives with an onset before the screen are simulated. The test's noise and the age at death are then averaged
exactly, and specificity needs no simulation, so there is far less simulation error than in a plain count of lives.
"""

from copy import deepcopy
from typing import Annotated, Self

import numpy as np
from pydantic import Field

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.record import Record
from ..natural_history import hazards as h
from ..natural_history.lives import Disease, Lines
from .life_table import LifeTable, Sex
from .presets import INOUE, DiseaseSettings
from .testing import chance_positive
from .uncertainty import BATCHES, Estimate, by_batch, interval_name

_USUAL_AGE = 65
MEASURES = ("sensitivity", "specificity", "overdiagnosis")


INOUE_AGES: tuple[float, ...] = (50, 60, 70, 80)
INOUE_THRESHOLDS = (2, 2.5, 3, 3.5, 4, 4.5, 5)


class PopulationSettings(DiseaseSettings):
    """Of whatever is worked out on simulated lives."""

    sex: Sex = Field("male", title="Sex", description="Whose life table gives the deaths from other causes")
    seed: int = Field(1, ge=0, title="Seed", description="The same seed gives the same numbers")
    compare_diseases: bool = Field(
        False, title="Compare diseases", description="Also gives the answer under each preset, side by side"
    )


class OverdiagnosisSettings(PopulationSettings):
    ages: tuple[Annotated[float, Field(gt=0, le=105)], ...] = Field(
        (), max_length=12, title="Ages at the screen", description="By default, Inoue’s"
    )
    thresholds: tuple[Annotated[float, Field(gt=0)], ...] = Field(
        (),
        max_length=12,
        title="Thresholds, in the lab’s units",
        description="By default Inoue’s, scaled to the marker",
    )
    lives: int = Field(500_000, ge=10_000, le=5_000_000, title="Simulated lives")

    def filled_in(self, disease: Disease) -> Self:
        """In order, and with Inoue's grid where none is given, as far as it suits this marker and these ages."""
        ages = self.ages or [age for age in INOUE_AGES if age > disease.origin] or [disease.origin + 1]
        thresholds = self.thresholds or in_units_of(disease, *INOUE_THRESHOLDS)
        return self.replace(ages=sorted(set(ages)), thresholds=sorted(set(thresholds)))


def threshold_factor(disease: Disease) -> float:
    """A round number that takes thresholds for PSA to this marker's units. It is 1 for a marker near PSA's level."""

    def level(one: Disease) -> float:
        return float(np.median(one.result_before_onset(_USUAL_AGE - one.origin)[0]))

    ratio = np.exp(level(disease) - level(INOUE.disease()))
    return 1.0 if 1 / 3 < ratio < 3 else float(f"{ratio:.1g}")


def in_units_of(disease: Disease, *psa_levels: float) -> list[float]:
    return [float(f"{threshold_factor(disease) * one:g}") for one in psa_levels]


class OverdiagnosisTable(Record):
    settings: OverdiagnosisSettings
    estimates: dict[str, Estimate]  # of (ages, thresholds); NaN where no simulated life tested positive
    from_posterior: bool

    @property
    def interval(self) -> str:
        return interval_name(self.from_posterior)

    @property
    def main_threshold(self) -> int:
        """The number of the one that a headline speaks of."""
        thresholds = self.settings.thresholds
        return thresholds.index(4) if 4 in thresholds else len(thresholds) // 2

    def rows(self) -> list[dict[str, float]]:
        return [
            {"age": age, "threshold": threshold}
            | {key: one for name in MEASURES for key, one in self.estimates[name].at(a, t).columns(name).items()}
            for a, age in enumerate(self.settings.ages)
            for t, threshold in enumerate(self.settings.thresholds)
        ]


def overdiagnosis_table(disease: Disease, life_table: LifeTable, settings: OverdiagnosisSettings) -> OverdiagnosisTable:
    """`disease` has one set of parameters, or BATCHES posterior draws."""
    settings = settings.filled_in(disease)
    if min(settings.ages) <= disease.origin:
        raise InputError(
            f"In this model disease begins only after age {disease.origin:g}. Choose later screening ages.", "ages"
        )
    life_table.check_screens(min(settings.ages), max(settings.ages))
    rng = np.random.default_rng(settings.seed)
    batches = disease.draws if disease.draws > 1 else BATCHES
    lines = disease.lines(rng, (batches, settings.lives // batches))
    cuts = np.log(settings.thresholds)
    # Every age starts from the same random numbers, so that its figures do not depend on which others are listed.
    sums = [_screen(deepcopy(rng), disease, lines, life_table, age, cuts) for age in settings.ages]
    latent, positive, overdiagnosed = np.moveaxis(np.array(sums), 1, 0)
    negative = np.array([disease.share_below(age - disease.origin, cuts).T for age in settings.ages])
    estimate = _over_draws if disease.draws > 1 else _over_batches
    ratios = (
        (positive, latent),
        (np.broadcast_to(negative, latent.shape), np.ones_like(latent)),
        (overdiagnosed, positive),
    )
    with np.errstate(invalid="ignore", divide="ignore"):
        estimates = {measure: estimate(*ratio) for measure, ratio in zip(MEASURES, ratios, strict=True)}
    return OverdiagnosisTable(settings=settings, estimates=estimates, from_posterior=disease.draws > 1)


def _screen(
    rng: np.random.Generator, disease: Disease, lines: Lines, life_table: LifeTable, age: float, cuts: Floats
) -> Floats:
    """Expected numbers with latent disease, positive, and overdiagnosed: (3, thresholds, batches)."""
    t, (batches, lives) = age - disease.origin, lines.slope.shape
    onset = disease.onsets_before(rng, (batches, lives), t)
    diagnosis = onset + disease.course(rng, (batches, lives), lines, onset)[1]
    level, noise_sd = lines.at(t, onset), np.broadcast_to(disease.theta[h.NOISE_SD], (batches, 1))
    dies_first = life_table.dies_between(age, disease.origin + diagnosis)
    sums = np.empty((3, len(cuts), batches))
    for b, latent in enumerate(diagnosis > t):
        positive = chance_positive(level[b, latent], noise_sd[b], cuts[:, None])
        sums[0, :, b], sums[1, :, b], sums[2, :, b] = (
            latent.sum(),
            positive.sum(axis=1),
            positive @ dies_first[b, latent],
        )
    return sums


def _over_draws(part: Floats, whole: Floats) -> Estimate:
    """The posterior mean and credible interval, over the draws in which the ratio is defined."""
    ratios = part / whole
    ratios = np.where(np.isnan(ratios).all(axis=-1, keepdims=True), -1.0, ratios)
    error = np.nanstd(ratios, axis=-1) / np.sqrt(ratios.shape[-1])
    summary = np.array([np.nanmean(ratios, axis=-1), *np.nanquantile(ratios, [0.025, 0.975], axis=-1), error])
    return Estimate(*np.where(summary < 0, np.nan, summary))


def _over_batches(part: Floats, whole: Floats) -> Estimate:
    return Estimate.over_batches(by_batch(part, whole)).within(0, 1)
