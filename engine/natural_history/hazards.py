"""The hazards of onset, metastasis and clinical detection, written once for all of Inoue's Table 2.

Every model is a choice of free slots in one vector `theta`, and a `Form`. These formulas take arrays, where `theta` may
be (slots, draws, 1), or the traced values from which the likelihood and its gradient are compiled. Time t is
age − origin, and u is years since onset.

    log marker   φ(t) = b₀ + b₁·t + b₂·(t − onset)⁺
    onset        h(t) = rate·centre·(t/centre)^power, or a mixture of two such densities
    after onset  h(u) = rate·exp(intercept + time_effect·u + marker_effect·(φ − centre)), or rate·u
"""

from typing import Any, NamedTuple, TypeAlias

import numpy as np

Value: TypeAlias = Any  # a number, an array or a traced value

INTERCEPT_MEAN, SLOPE_MEAN, EXTRA_MEAN, INTERCEPT_SD, SLOPE_SD, EXTRA_SD, NOISE_SD = range(7)
ONSET_RATE, ONSET_POWER, ONSET_HIGH_RATE, ONSET_HIGH_SHARE = range(7, 11)
RATE, INTERCEPT, TIME_EFFECT, MARKER_EFFECT, CENTRE = range(5)  # counted from METASTASIS or DETECTION
METASTASIS, DETECTION, LATE_DETECTION_RATE = 11, 16, 21
ONSET_CENTRE, SLOTS = 22, 23

UNDIAGNOSED, DIAGNOSED, DIAGNOSED_LOCALIZED, DIAGNOSED_METASTATIC = OUTCOMES = range(4)
_FLAT = 1e-12  # added to exponents that are divided by, so that a constant hazard needs no case of its own


class Form(NamedTuple):
    power: bool = False  # onset_power is free (M1)
    mixture: bool = False  # M2
    linear_metastasis: bool = False  # M3
    linear_detection: bool = False  # M6
    late_detection: bool = False  # detection speeds up at metastasis (M5)


class Hazard(NamedTuple):
    """scale·u if linear, else scale·exp(exponent·u)."""

    linear: bool
    scale: Value
    exponent: Value


def _onset_cumulative(theta: Value, form: Form, t: Value) -> Value:
    if form.power:
        centre, degree = theta[ONSET_CENTRE], theta[ONSET_POWER] + 1
        return theta[ONSET_RATE] * centre**2 * (t / centre) ** degree / degree
    return theta[ONSET_RATE] * t * t / 2


def log_onset_survival(theta: Value, form: Form, t: Value) -> Value:
    low = _onset_cumulative(theta, form, t)
    if form.mixture:
        return np.log1p(theta[ONSET_HIGH_SHARE] * np.expm1(low - theta[ONSET_HIGH_RATE] * t * t / 2)) - low
    return -low


def onset_density(theta: Value, form: Form, t: Value) -> tuple[Value, Value]:
    """As (exponent, factor): the density is factor·exp(exponent)."""
    low, rate = _onset_cumulative(theta, form, t), theta[ONSET_RATE]
    if form.mixture:
        high_rate, share = theta[ONSET_HIGH_RATE], theta[ONSET_HIGH_SHARE]
        rate = (1 - share) * rate + share * high_rate * np.exp(low - high_rate * t * t / 2)
    centre = theta[ONSET_CENTRE]
    return -low, rate * (centre * (t / centre) ** theta[ONSET_POWER] if form.power else t)


def onset_time(theta: Value, form: Form, high: Value, exponential: Value) -> Value:
    """When the cumulative hazard reaches `exponential`, for someone who is or is not in the `high` group."""
    rate = theta[ONSET_RATE] + high * (theta[ONSET_HIGH_RATE] - theta[ONSET_RATE])
    if form.power:
        centre, degree = theta[ONSET_CENTRE], theta[ONSET_POWER] + 1
        return centre * (exponential * degree / (rate * centre**2)) ** (1 / degree)
    return np.sqrt(2 * exponential / rate)


def after_onset(theta: Value, at: int, linear: bool, level: Value, growth: Value) -> Hazard:
    """The hazard of someone whose log marker is `level` at onset, and then grows by `growth` = b₁ + b₂ a year."""
    effect = theta[at + MARKER_EFFECT]
    scale = theta[at + RATE] * np.exp(theta[at + INTERCEPT] + effect * (level - theta[at + CENTRE]))
    return Hazard(linear, scale, theta[at + TIME_EFFECT] + effect * growth + _FLAT)


def metastasis(theta: Value, form: Form, level: Value, growth: Value) -> Hazard:
    return after_onset(theta, METASTASIS, form.linear_metastasis, level, growth)


def detection(theta: Value, form: Form, level: Value, growth: Value) -> Hazard:
    """While the disease is localized."""
    return after_onset(theta, DETECTION, form.linear_detection, level, growth)


def detection_speedup(theta: Value, form: Form) -> Value:
    """The factor by which metastasis multiplies the hazard of detection."""
    return theta[LATE_DETECTION_RATE] / theta[DETECTION + RATE] if form.late_detection else 1.0


def cumulative(hazard: Hazard, u: Value) -> Value:
    return hazard.scale * (u * u / 2 if hazard.linear else np.expm1(hazard.exponent * u) / hazard.exponent)


def time_to_reach(hazard: Hazard, total: Value) -> Value:
    """The inverse of `cumulative`."""
    if hazard.linear:
        return np.sqrt(2 * total / hazard.scale)
    return np.log1p(hazard.exponent * total / hazard.scale) / hazard.exponent


def log_undiagnosed_metastatic(spread: Value, found: Value, speedup: Value) -> Value:
    """log P(metastatic and undiagnosed), from the cumulative hazards of metastasis and of localized detection.

    With a speed-up, both hazards follow the marker, so this is a three-state chain with constant rates on its clock.
    """
    gap = np.abs((speedup - 1) * found - spread) + _FLAT
    return np.log(-np.expm1(-gap) * spread / gap) - np.minimum(speedup * found, spread + found)


def outcome_chance(theta: Value, form: Form, outcome: int, level: Value, growth: Value, u: Value) -> Value:
    """The probability, or density, of an outcome u years after onset, with the time of metastasis summed out."""
    finding = detection(theta, form, level, growth)
    found = cumulative(finding, u)
    rate = (
        1
        if outcome == UNDIAGNOSED
        else finding.scale * u
        if finding.linear
        else finding.scale + finding.exponent * found
    )
    if outcome in (UNDIAGNOSED, DIAGNOSED) and not form.late_detection:
        return rate * np.exp(-found)
    spread, speedup = cumulative(metastasis(theta, form, level, growth), u), detection_speedup(theta, form)
    localized = np.exp(-found - spread) * (outcome != DIAGNOSED_METASTATIC)
    if form.late_detection:
        metastatic = np.exp(log_undiagnosed_metastatic(spread, found, speedup))
    else:
        metastatic = np.exp(-found) * -np.expm1(-spread)
    return rate * (
        localized + metastatic * (outcome != DIAGNOSED_LOCALIZED) * (1 if outcome == UNDIAGNOSED else speedup)
    )
