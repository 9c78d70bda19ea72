"""Simulated people under a natural-history model."""

from collections.abc import Mapping
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError
from ..mcmc.chains import Posterior
from . import hazards as h
from .models import MODELS, ModelName
from .setup import USUAL_ORIGIN, NaturalHistorySetup

Shape = tuple[int, ...]
_STEPS = (np.arange(500) + 0.5) / 500


def normal_above(least: Floats | float, mean: Floats, sd: Floats, share: Floats) -> Floats:
    """That quantile of a normal distribution which is cut off below `least`."""
    kept = np.maximum(special.ndtr((mean - least) / sd), 1e-300)
    return np.asarray(np.maximum(mean - sd * special.ndtri((1 - share) * kept), least))


class Lines(NamedTuple):
    """People's log marker: b₀ + b₁·t + b₂·(t − onset)⁺."""

    intercept: Floats
    slope: Floats
    extra: Floats

    @property
    def growth(self) -> Floats:
        return self.slope + self.extra

    def at(self, t: Floats | float, onset: Floats | float) -> Floats:
        return self.intercept + self.slope * t + self.extra * np.maximum(t - onset, 0)


@dataclass(frozen=True, eq=False)
class Disease:
    """A model with values for its parameters: one set, or many posterior draws.

    `theta` is (slots, draws, 1), so simulated people come as (draws, people). All times are age − origin.
    """

    theta: Floats
    form: h.Form
    origin: float
    staged: bool = True  # whether anything is known of metastasis
    cut_at_zero: bool = False  # whether b₁ and b₂ are each cut at zero, as Gulati's are; if not, their sum is

    @classmethod
    def of(cls, model: ModelName, values: Mapping[str, Floats | float], origin: float = USUAL_ORIGIN) -> "Disease":
        return cls(MODELS[model].theta(values).reshape(h.SLOTS, -1, 1), MODELS[model].form, origin)

    @classmethod
    def fitted(cls, setup: NaturalHistorySetup, posterior: Posterior, draws: int) -> "Disease":
        if setup.withheld_because:
            raise InputError(
                f"Onset, sojourn time and overdiagnosis are withheld, because {setup.withheld_because}. They need a "
                "whole cohort, or all cases with a known fraction of the controls.",
                "design",
            )
        theta = setup.theta(posterior.spread(draws)).reshape(h.SLOTS, -1, 1)
        return cls(theta, MODELS[setup.model].form, setup.origin, setup.staged)

    @property
    def draws(self) -> int:
        return int(self.theta.shape[1])

    def lines(self, rng: np.random.Generator, shape: Shape) -> Lines:
        """With `shape` = (1, people), every draw gets the same random numbers."""
        theta = self.theta
        intercept = theta[h.INTERCEPT_MEAN] + theta[h.INTERCEPT_SD] * rng.standard_normal(shape)
        if self.cut_at_zero:
            slope = normal_above(0, theta[h.SLOPE_MEAN], theta[h.SLOPE_SD], rng.random(shape))
        else:
            slope = theta[h.SLOPE_MEAN] + theta[h.SLOPE_SD] * rng.standard_normal(shape)
        least = 0 if self.cut_at_zero else -slope
        return Lines(intercept, slope, normal_above(least, theta[h.EXTRA_MEAN], theta[h.EXTRA_SD], rng.random(shape)))

    def result_before_onset(self, t: Floats | float) -> tuple[Floats, Floats]:
        """The mean and the SD of the log result, across people with no onset, as (draws, times)."""
        theta = self.theta
        slope, variance = theta[h.SLOPE_MEAN], theta[h.SLOPE_SD] ** 2
        if self.cut_at_zero:
            z = slope / theta[h.SLOPE_SD]
            lift = np.sqrt(2 / np.pi) / special.erfcx(-z / np.sqrt(2))  # the inverse Mills ratio
            slope, variance = slope + lift * theta[h.SLOPE_SD], variance * (1 - lift * (lift + z))
        sd = np.sqrt(theta[h.INTERCEPT_SD] ** 2 + t**2 * variance + theta[h.NOISE_SD] ** 2)
        return theta[h.INTERCEPT_MEAN] + t * slope, sd

    def share_below(self, t: Floats | float, values: Floats) -> Floats:
        """Of people with no onset at t, the share whose log result is below each value: (draws, values)."""
        if not self.cut_at_zero:
            mean, sd = self.result_before_onset(t)
            return np.asarray(special.ndtr((values - mean) / sd))
        theta = self.theta[..., None]
        slopes = _STEPS * (theta[h.SLOPE_MEAN] + 8 * theta[h.SLOPE_SD])
        weights = special.softmax(-0.5 * ((slopes - theta[h.SLOPE_MEAN]) / theta[h.SLOPE_SD]) ** 2, axis=-1)
        rest = values[:, None] - theta[h.INTERCEPT_MEAN] - slopes * np.reshape(t, (-1, 1))
        below = special.ndtr(rest / np.hypot(theta[h.INTERCEPT_SD], theta[h.NOISE_SD]))
        return np.asarray(np.minimum((weights * below).sum(axis=-1), 1))

    def onsets(self, rng: np.random.Generator, shape: Shape) -> Floats:
        high = rng.random(shape) < self.theta[h.ONSET_HIGH_SHARE]
        return np.asarray(h.onset_time(self.theta, self.form, high, rng.standard_exponential(shape)))

    def onsets_before(self, rng: np.random.Generator, shape: Shape, t: float) -> Floats:
        """Onset times, given that they are before t: one from each of `shape[1]` equally likely stretches."""
        grid, strata = np.linspace(0, t, 2_000), (np.arange(shape[1]) + rng.random(shape[1])) / shape[1]
        return np.stack([np.interp(strata * share[-1], share, grid) for share in self.onset_by(grid)])

    def onset_by(self, t: Floats) -> Floats:
        """P(onset ≤ t), as (draws, times)."""
        return np.asarray(-np.expm1(h.log_onset_survival(self.theta, self.form, t)))

    def course(
        self, rng: np.random.Generator, shape: Shape, lines: Lines, onset: Floats | float
    ) -> tuple[Floats, Floats]:
        """The years from onset to metastasis, and to clinical diagnosis."""
        level = lines.at(onset, onset)
        with np.errstate(over="ignore", divide="ignore", invalid="ignore"):
            spreading = h.metastasis(self.theta, self.form, level, lines.growth)
            finding = h.detection(self.theta, self.form, level, lines.growth)
            spread, total = h.time_to_reach(spreading, rng.standard_exponential(shape)), rng.standard_exponential(shape)
            if self.form.late_detection:
                early = np.fmin(total, h.cumulative(finding, spread))
                total = early + (total - early) / h.detection_speedup(self.theta, self.form)
            return spread, h.time_to_reach(finding, total)


def chance_localized(
    theta: Floats, form: h.Form, level: Floats, growth: Floats, u: Floats, diagnosed: Bools | bool
) -> Floats:
    """That the disease is localized u years after onset, in someone who is diagnosed just then, or not yet."""
    spread = h.cumulative(h.metastasis(theta, form, level, growth), u)
    found, speedup = h.cumulative(h.detection(theta, form, level, growth), u), h.detection_speedup(theta, form)
    late = h.log_undiagnosed_metastatic(spread, found, speedup) + diagnosed * np.log(speedup)
    return np.asarray(special.expit(-found - spread - late))


def years_to_metastasis(
    rng: np.random.Generator, theta: Floats, form: h.Form, outcome: Ints, level: Floats, growth: Floats, u: Floats
) -> Floats:
    """Counted from onset, given each person's outcome u years after it. Left alone, every cancer spreads in the end."""
    with np.errstate(all="ignore"):
        hazard = h.metastasis(theta, form, level, growth)
        spread, found = h.cumulative(hazard, u), h.cumulative(h.detection(theta, form, level, growth), u)
        chance = chance_localized(theta, form, level, growth, u, outcome != h.UNDIAGNOSED)
        known = [outcome == h.DIAGNOSED_LOCALIZED, outcome == h.DIAGNOSED_METASTATIC]
        localized = rng.random(len(u)) < np.select(known, [1, 0], chance)
        tilt = (
            spread - (h.detection_speedup(theta, form) - 1) * found + 1e-12
        )  # an early spread had to escape detection
        earlier = -spread * np.log1p(rng.random(len(u)) * np.expm1(-tilt)) / tilt
        return np.asarray(
            h.time_to_reach(hazard, np.where(localized, spread + rng.standard_exponential(len(u)), earlier))
        )
