"""The parameters of the natural-history models: one row for each.

The paper's priors are in Inoue's section 3.5, where a Gamma(1, 1) precision is an inverse gamma on the SD's square.
The default priors are weak, on plausible scales. They move with the marker's units, so those change no result.
"""

import math
from collections.abc import Callable, Collection
from functools import partial
from typing import NamedTuple

import numpy as np

from ..mcmc.priors import Family, Prior, Support, prior
from . import hazards as h


class Rough(NamedTuple):
    """The model's form and a rough look at the cohort, from which chains start."""

    form: h.Form
    intercept: float  # of one line through the controls' log values
    slope: float
    spread: float  # the SD of those values
    level: float  # the mean of everyone's log values
    off_centre: float  # how far that is from the level at which a free marker effect counts for nothing
    incidence: float  # the onset rate at which the observed cases would arise


class Row(NamedTuple):
    slot: int  # in `theta`
    meaning: str
    default: Prior | Callable[[h.Form, float], Prior]  # may depend on the controls' typical log level
    start: float | Callable[[Rough], float]
    support: Support
    families: tuple[Family, ...]  # that a priors file may choose from
    paper: Prior
    default_support: Support | None = None  # where the default priors allow less than the paper's
    above: str | None = None  # the parameter that it is held above
    share: str | None = None  # and its share, if the two are the rates of a mixture


_normal, _lognormal = partial(prior, "normal"), partial(prior, "lognormal")  # each takes a mean and a variance

# fmt: off
# What the rows of one kind share.
_mean = partial(Row, support="real", families=("normal",), paper=_normal(0, 0.1))
_sd = partial(Row, support="positive", families=("normal", "inverse_gamma_on_square", "lognormal"),
    paper=prior("inverse_gamma_on_square", 1, 1))
_rate = partial(Row, support="positive", families=("gamma", "lognormal"), paper=prior("gamma", 0.1, 1))
_power = partial(Row, support="above_minus_one", families=("normal",), paper=_normal(1, 1))
_share = partial(Row, support="unit", families=("beta",), paper=prior("beta", 1, 1))
_coefficient = partial(Row, support="positive", families=("normal",), paper=_normal(0.1, 0.1))

_RARE_ONSET = _lognormal(math.log(1e-4), 2**2)
_TYPICAL_YEARS = 3  # a linear hazard reaches the typical one after this long


def _after_onset(part: str, at: int, typical: float, log_variance: float, start: float) -> dict[str, Row]:
    """The default priors put a typical person's yearly hazard, at onset, near `typical`; chains begin near `start`."""

    def default_rate(form: h.Form, level: float) -> Prior:
        per = math.log(_TYPICAL_YEARS) if getattr(form, f"linear_{part}") else level
        return _lognormal(math.log(typical) - per, log_variance)

    def start_rate(rough: Rough) -> float:
        return start if getattr(rough.form, f"linear_{part}") else start * np.exp(-rough.level) / 2

    return {
        f"{part}_rate": _rate(at + h.RATE, f"{part.capitalize()} hazard: rate",
            default=default_rate, start=start_rate),
        f"{part}_intercept": _coefficient(at + h.INTERCEPT, f"Log {part} hazard at onset",
            default=_normal(math.log(typical), log_variance), start=np.log(start), support="real"),
        f"{part}_time_effect": _coefficient(at + h.TIME_EFFECT, f"Log {part} hazard: rise per year since onset",
            default=_normal(0, 0.25**2), start=0.05),
        f"{part}_marker_effect": _coefficient(at + h.MARKER_EFFECT, f"Log {part} hazard: rise per unit of log marker",
            default=_normal(0, 1), start=lambda rough: 0.3 / (1 + rough.off_centre)),
    }


MARKER_PARAMETERS = {  # every model has these
    "intercept_mean": _mean(h.INTERCEPT_MEAN, "Log marker at the start of time",
        default=lambda _, level: _normal(level, 3**2), start=lambda rough: rough.intercept),
    "slope_mean": _mean(h.SLOPE_MEAN, "Yearly growth of the log marker before onset",
        default=_normal(0, 0.1**2), start=lambda rough: rough.slope),
    "extra_slope_mean": _mean(h.EXTRA_MEAN, "Extra growth after onset: centre",
        default=_normal(0, 0.5**2), start=lambda rough: 0.2 + abs(rough.slope), default_support="positive"),
    "intercept_sd": _sd(h.INTERCEPT_SD, "SD of the starting level",
        default=_normal(0, 1), start=lambda rough: 0.6 * rough.spread),
    "slope_sd": _sd(h.SLOPE_SD, "SD of growth before onset",
        default=_normal(0, 0.05**2), start=lambda rough: 0.015 * rough.spread),
    "extra_slope_sd": _sd(h.EXTRA_SD, "SD of the extra growth",
        default=_normal(0, 0.25**2), start=0.1),
    "noise_sd": _sd(h.NOISE_SD, "SD of one measurement",
        default=_normal(0, 1), start=lambda rough: 0.4 * rough.spread),
}
_DETECTION = _after_onset("detection", h.DETECTION, typical=0.15, log_variance=1.25**2, start=0.2)
PARAMETERS: dict[str, Row] = {
    **MARKER_PARAMETERS,
    "onset_rate": _rate(h.ONSET_RATE, "Onset hazard, per year of time",
        default=_RARE_ONSET, start=lambda rough: rough.incidence / (2 if rough.form.mixture else 1)),
    "onset_power": _power(h.ONSET_POWER, "Power of time in the onset hazard",
        default=_normal(1, 1), start=0.7),
    "onset_high_rate": _rate(h.ONSET_HIGH_RATE, "Onset hazard in the early group", above="onset_rate",
        share="onset_high_share", default=_RARE_ONSET, start=lambda rough: 1.5 * rough.incidence),
    "onset_high_share": _share(h.ONSET_HIGH_SHARE, "Share of people in the early group",
        default=prior("beta", 1, 1), start=0.5),
    **_after_onset("metastasis", h.METASTASIS, typical=0.03, log_variance=1.5**2, start=0.03),
    **_DETECTION,
    "detection_late_rate": _rate(h.LATE_DETECTION_RATE, "Detection hazard after metastasis", above="detection_rate",
        default=_DETECTION["detection_rate"].default, start=lambda rough: 3 * first_guess("detection_rate", rough)),
}
# fmt: on


def first_guess(name: str, rough: Rough) -> float:
    start = PARAMETERS[name].start
    return start(rough) if callable(start) else start


def ordered_pairs(names: Collection[str]) -> list[tuple[str, str]]:
    """Each (low, high) of a model with these parameters, where high is held above low."""
    return [(row.above, name) for name, row in PARAMETERS.items() if row.above and name in names]
