"""What a natural-history model says about a population (Inoue's Figures 4 and 5)."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..cohort.data import Cohort
from ..mcmc.band import Band
from ..mcmc.chains import Posterior
from . import hazards as h
from .lives import Disease, Lines
from .setup import NaturalHistorySetup

PEOPLE = 1_000  # simulated for each draw, with the same random numbers in all


def onset_by_age(disease: Disease, ages: Floats) -> Band:
    """The share of people whose disease has begun, were there no deaths."""
    return Band.of(disease.onset_by(ages - disease.origin))


def undiagnosed_after_onset(disease: Disease, onset_age: float, years: Floats) -> Band:
    lines, onset = disease.lines(np.random.default_rng(0), (1, PEOPLE)), onset_age - disease.origin
    level, growth = lines.at(onset, onset), lines.growth
    with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
        shares = [
            np.nan_to_num(h.outcome_chance(disease.theta, disease.form, h.UNDIAGNOSED, level, growth, u)).mean(1)
            for u in years
        ]
    return Band.of(np.column_stack(shares))


def sojourn_years(disease: Disease, onset_age: float) -> tuple[Band, Floats]:
    """From onset to clinical diagnosis, were there no deaths: the mean, and the range that holds 95% of cancers."""
    rng, shape = np.random.default_rng(0), (1, PEOPLE * PEOPLE // 2 // disease.draws)
    _, sojourn = disease.course(rng, shape, disease.lines(rng, shape), onset_age - disease.origin)
    return Band.of(sojourn.mean(axis=1)), np.quantile(sojourn, [0.025, 0.975])


def typical_course(disease: Disease, onset_age: float, growth_factor: float, ages: Floats) -> tuple[Band, Band]:
    """Inoue's Figure 6: by age, the marker's level and the chance of metastasis, for someone with the median line.

    `growth_factor` multiplies their growth after onset.
    """
    theta, onset = disease.theta, onset_age - disease.origin
    slope = theta[h.SLOPE_MEAN]
    rising = special.ndtr((theta[h.EXTRA_MEAN] + slope) / theta[h.EXTRA_SD])
    growth = growth_factor * (slope + theta[h.EXTRA_MEAN] - theta[h.EXTRA_SD] * special.ndtri(rising / 2))
    line, t = Lines(theta[h.INTERCEPT_MEAN], slope, growth - slope), ages - disease.origin
    spread = h.cumulative(h.metastasis(theta, disease.form, line.at(onset, onset), growth), np.maximum(t - onset, 0))
    return Band.of(np.exp(line.at(t, onset))), Band.of(-np.expm1(-spread))


def levels(disease: Disease, by_age: float) -> tuple[Floats, Floats]:
    """The marker's true level at onset and at metastasis, in simulated people who have both by that age."""
    rng, shape = np.random.default_rng(0), (disease.draws, 200 * PEOPLE // disease.draws)
    lines, onset = disease.lines(rng, shape), disease.onsets_before(rng, shape, by_age - disease.origin)
    spread = onset + disease.course(rng, shape, lines, onset)[0]
    return np.exp(lines.at(onset, onset)).ravel(), np.exp(lines.at(spread, onset)[spread < by_age - disease.origin])


class Incidence(NamedTuple):
    """Diagnoses per 1,000 years at risk, in bands of age."""

    edges: Floats
    cases: Floats
    years: Floats
    observed: Band  # with exact Poisson 95% intervals
    predicted: Band


def incidence(disease: Disease, cohort: Cohort) -> Incidence:
    start, end = cohort.time[cohort.first_visit[:-1]] - cohort.birth, cohort.end - cohort.birth
    edges = np.arange(5 * (start.min() // 5), end.max() + 5, 5)
    fine = np.linspace(edges[0], edges[-1], 5 * len(edges) - 4)
    weights = np.where(cohort.is_case, 1, cohort.design.control_weight)
    exposure = np.diff(np.clip(fine[:, None], start, end) @ weights)
    rng, shape = np.random.default_rng(0), (disease.draws, 5 * PEOPLE)
    onset = disease.onsets_before(rng, shape, edges[-1] - disease.origin)
    diagnosis = disease.origin + onset + disease.course(rng, shape, disease.lines(rng, shape), onset)[1]
    diagnosed = np.stack([np.searchsorted(np.sort(one), fine) for one in diagnosis]) / shape[1]
    hazard = -np.diff(np.log1p(-diagnosed * disease.onset_by(edges[-1:] - disease.origin) * (1 - 1e-9)))
    years, cases = exposure.reshape(-1, 5).sum(axis=1), np.histogram(end[cohort.is_case], edges)[0]
    per = 1000 / np.where(years > 0, years, np.nan)
    expected = (hazard * exposure).reshape(disease.draws, -1, 5).sum(axis=2)
    low, high = np.nan_to_num(special.gammaincinv(cases, 0.025)), special.gammaincinv(cases + 1, 0.975)
    return Incidence(
        edges,
        cases * 1.0,
        years,
        Band(low * per, cases * per, high * per),
        Band(*(per * part for part in Band.of(expected))),
    )


def median_growth(setup: NaturalHistorySetup, posterior: Posterior, draws: int) -> tuple[Band, Band]:
    """The population's median growth of the marker before and after onset, as a share per year.

    The cut b₁ + b₂ > 0 makes extra_slope_mean a location and not a mean, so growth after onset is simulated.
    """
    disease = Disease.of(setup.model, posterior.spread(draws))
    after = np.median(disease.lines(np.random.default_rng(0), (1, PEOPLE)).growth, axis=1)
    return Band.of(np.expm1(disease.theta[h.SLOPE_MEAN, :, 0])), Band.of(np.expm1(after))
