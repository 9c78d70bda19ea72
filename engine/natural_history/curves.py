"""What a natural-history model says about a population (Inoue's Figures 4 and 5)."""

from typing import NamedTuple

import numpy as np

from ..arrays import Floats
from ..mcmc.chains import Posterior
from . import hazards as h
from .lives import Disease
from .setup import NaturalHistorySetup

PEOPLE = 1_000  # simulated for each draw, with the same random numbers in all


class Band(NamedTuple):
    """The posterior median, with the central 95% credible interval."""

    low: Floats
    median: Floats
    high: Floats

    @classmethod
    def of(cls, draws: Floats) -> "Band":
        return cls(*np.quantile(draws, [0.025, 0.5, 0.975], axis=0))


def onset_by_age(disease: Disease, ages: Floats) -> Band:
    """The share of people whose disease has begun, were there no deaths."""
    return Band.of(disease.onset_by(ages - disease.origin))


def undiagnosed_after_onset(disease: Disease, onset_age: float, years: Floats) -> Band:
    lines, onset = disease.lines(np.random.default_rng(0), (1, PEOPLE)), onset_age - disease.origin
    level, growth = lines.at(onset, onset), lines.growth
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        shares = [
            np.nan_to_num(np.exp(h.log_outcome(disease.theta, disease.form, h.UNDIAGNOSED, level, growth, u))).mean(1)
            for u in years
        ]
    return Band.of(np.column_stack(shares))


def mean_sojourn_years(disease: Disease, onset_age: float) -> Band:
    """The mean time from onset to clinical diagnosis, were there no deaths."""
    rng, shape = np.random.default_rng(0), (1, 4 * PEOPLE)
    _, sojourn = disease.course(rng, shape, disease.lines(rng, shape), onset_age - disease.origin)
    return Band.of(sojourn.mean(axis=1))


def median_growth(setup: NaturalHistorySetup, posterior: Posterior, draws: int) -> tuple[Band, Band]:
    """The population's median growth of the marker before and after onset, as a share per year.

    The cut b₁ + b₂ > 0 makes extra_slope_mean a location and not a mean, so growth after onset is simulated.
    """
    disease = Disease.of(setup.model, posterior.spread(draws))
    after = np.median(disease.lines(np.random.default_rng(0), (1, PEOPLE)).growth, axis=1)
    return Band.of(np.expm1(disease.theta[h.SLOPE_MEAN, :, 0])), Band.of(np.expm1(after))
