"""The models of Inoue's Table 2, and their priors."""

import math
from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import Literal, NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..mcmc.priors import PRIOR_SHARES, Family, Parameter, Prior, PriorChanges, Support, change_priors, prior
from . import hazards as h

ModelName = Literal["M0", "M1", "M2", "M3", "M4", "M4.1", "M4.2", "M5", "M6", "M7", "M7.1", "M7.2"]
PriorSet = Literal["default", "paper"]


class Slot(NamedTuple):
    at: int
    support: Support


def _after_onset(name: str, at: int) -> dict[str, Slot]:
    return {
        f"{name}_rate": Slot(at + h.RATE, "positive"),
        f"{name}_intercept": Slot(at + h.INTERCEPT, "real"),
        f"{name}_time_effect": Slot(at + h.TIME_EFFECT, "positive"),
        f"{name}_marker_effect": Slot(at + h.MARKER_EFFECT, "positive"),
    }


MARKER_SLOTS = {
    "intercept_mean": Slot(h.INTERCEPT_MEAN, "real"),
    "slope_mean": Slot(h.SLOPE_MEAN, "real"),
    "extra_slope_mean": Slot(h.EXTRA_MEAN, "real"),
    "intercept_sd": Slot(h.INTERCEPT_SD, "positive"),
    "slope_sd": Slot(h.SLOPE_SD, "positive"),
    "extra_slope_sd": Slot(h.EXTRA_SD, "positive"),
    "noise_sd": Slot(h.NOISE_SD, "positive"),
}
SLOTS = {
    **MARKER_SLOTS,
    "onset_rate": Slot(h.ONSET_RATE, "positive"),
    "onset_power": Slot(h.ONSET_POWER, "above_minus_one"),
    "onset_high_rate": Slot(h.ONSET_HIGH_RATE, "positive"),
    "onset_high_share": Slot(h.ONSET_HIGH_SHARE, "unit"),
    **_after_onset("metastasis", h.METASTASIS),
    **_after_onset("detection", h.DETECTION),
    "detection_late_rate": Slot(h.LATE_DETECTION_RATE, "positive"),
}


# A model that has the second of a pair holds it above the first. The sampler does so in `sweep._log_likelihood`.
ORDERED = (("onset_rate", "onset_high_rate"), ("detection_rate", "detection_late_rate"))


@dataclass(frozen=True)
class HazardModel:
    """The free parameters of each hazard. A `rate` alone multiplies the marker's level, unless the form is linear."""

    summary: str
    onset: tuple[str, ...] = ("rate",)
    metastasis: tuple[str, ...] = ("rate",)
    detection: tuple[str, ...] = ("rate",)
    form: h.Form = field(default_factory=h.Form)

    def names(self, staged: bool = True) -> list[str]:
        parts = ("onset", "metastasis", "detection") if staged else ("onset", "detection")
        return [*MARKER_SLOTS, *(f"{part}_{name}" for part in parts for name in getattr(self, part))]

    def theta(self, values: Mapping[str, Floats | float], centre: float = 0.0, onset_centre: float = 1.0) -> Floats:
        """The vector that `hazards` reads: (slots,) from numbers, or (slots, draws) from draws."""
        theta = np.zeros((h.SLOTS, *np.broadcast_shapes(*map(np.shape, values.values()))))
        theta[[h.ONSET_POWER, h.METASTASIS + h.RATE, h.DETECTION + h.RATE]] = 1
        theta[h.ONSET_CENTRE] = onset_centre
        for at, free, linear in (
            (h.METASTASIS, self.metastasis, self.form.linear_metastasis),
            (h.DETECTION, self.detection, self.form.linear_detection),
        ):
            theta[at + h.MARKER_EFFECT] = "rate" in free and not linear
            theta[at + h.CENTRE] = centre if "marker_effect" in free else 0
        for name, value in values.items():
            theta[SLOTS[name].at] = value
        return theta

    @property
    def needs_stage(self) -> bool:
        """Whether it differs from M0 only in what the stage at diagnosis shows."""
        return self.metastasis != ("rate",) or self.form.linear_metastasis or self.form.late_detection

    @property
    def detection_follows_marker(self) -> bool:
        return "marker_effect" in self.detection or ("rate" in self.detection and not self.form.linear_detection)


_BY_TIME, _BY_MARKER = ("intercept", "time_effect"), ("intercept", "marker_effect")
_BY_BOTH = ("intercept", "time_effect", "marker_effect")
MODELS: dict[ModelName, HazardModel] = {
    "M0": HazardModel("Metastasis and detection follow the marker"),
    "M1": HazardModel("Onset follows a power of age", onset=("rate", "power"), form=h.Form(power=True)),
    "M2": HazardModel(
        "Onset is early in some, late in others", onset=("rate", "high_rate", "high_share"), form=h.Form(mixture=True)
    ),
    "M3": HazardModel("Metastasis grows linearly with time", form=h.Form(linear_metastasis=True)),
    "M4": HazardModel("Metastasis follows time and the marker", metastasis=_BY_BOTH),
    "M4.1": HazardModel("Metastasis follows the time since onset", metastasis=_BY_TIME),
    "M4.2": HazardModel("Metastasis follows a power of the marker", metastasis=_BY_MARKER),
    "M5": HazardModel(
        "Detection speeds up after metastasis", detection=("rate", "late_rate"), form=h.Form(late_detection=True)
    ),
    "M6": HazardModel("Detection grows linearly with time", form=h.Form(linear_detection=True)),
    "M7": HazardModel("Detection follows time and the marker", detection=_BY_BOTH),
    "M7.1": HazardModel("Detection follows the time since onset", detection=_BY_TIME),
    "M7.2": HazardModel("Detection follows a power of the marker", detection=_BY_MARKER),
}


def parameters(
    model: HazardModel, staged: bool, prior_set: PriorSet, changes: PriorChanges, typical_log_level: float
) -> tuple[Parameter, ...]:
    chosen = []
    for name in model.names(staged):
        if prior_set == "paper":
            chosen.append(Parameter(name=name, support=SLOTS[name].support, prior=_paper_prior(name)))
        else:
            support = "positive" if name == "extra_slope_mean" else SLOTS[name].support
            chosen.append(Parameter(name=name, support=support, prior=_default_prior(name, model, typical_log_level)))
    return change_priors(chosen, changes, {name: _families(name) for name in model.names()})


def chance_in_order(chosen: Sequence[Parameter], key: str) -> Floats:
    """At each of PRIOR_SHARES of a parameter's own prior, the prior chance that its ORDERED pair is in order."""
    named = {one.key: one for one in chosen}
    for low, high in ORDERED:
        if high in named and key in (low, high):
            own, other = (named[name].quantile(PRIOR_SHARES) for name in (key, low if key == high else high))
            below = np.searchsorted(other, own) / len(other)
            return below if key == high else 1 - below
    return np.ones(len(PRIOR_SHARES))


def _families(name: str) -> list[Family]:
    if name.endswith("_sd"):
        return ["normal", "inverse_gamma_on_square", "lognormal"]
    if name.endswith("_rate"):
        return ["gamma", "lognormal"]
    return ["beta"] if name.endswith("_share") else ["normal"]


def _paper_prior(name: str) -> Prior:
    """Inoue's section 3.5. A Gamma(1, 1) precision is an inverse gamma on the SD's square."""
    by_ending = {
        "mean": prior("normal", 0, 0.1),
        "sd": prior("inverse_gamma_on_square", 1, 1),
        "rate": prior("gamma", 0.1, 1),
        "power": prior("normal", 1, 1),
        "share": prior("beta", 1, 1),
    }
    return by_ending.get(name.rsplit("_", 1)[1], prior("normal", 0.1, 0.1))


# Each model's default priors put a typical person's yearly hazard, at onset, near these: (median, variance of the log).
_TYPICAL_HAZARD = {"metastasis": (0.03, 1.5**2), "detection": (0.15, 1.25**2)}
_TYPICAL_YEARS = 3  # a linear hazard reaches the typical one after this long


def _default_prior(name: str, model: HazardModel, typical_log_level: float) -> Prior:
    """Weak priors on plausible scales. They move with the marker's units, so a change of units changes no result."""
    part, role = name.split("_", 1)
    if part in _TYPICAL_HAZARD:
        hazard, variance = _TYPICAL_HAZARD[part]
        per = math.log(_TYPICAL_YEARS) if getattr(model.form, f"linear_{part}") else typical_log_level
        return {
            "intercept": prior("normal", math.log(hazard), variance),
            "time_effect": prior("normal", 0, 0.25**2),
            "marker_effect": prior("normal", 0, 1),
        }.get(role, prior("lognormal", math.log(hazard) - per, variance))
    return {
        "intercept_mean": prior("normal", typical_log_level, 3**2),
        "slope_mean": prior("normal", 0, 0.1**2),
        "extra_slope_mean": prior("normal", 0, 0.5**2),
        "intercept_sd": prior("normal", 0, 1),
        "slope_sd": prior("normal", 0, 0.05**2),
        "extra_slope_sd": prior("normal", 0, 0.25**2),
        "noise_sd": prior("normal", 0, 1),
        "onset_rate": prior("lognormal", math.log(1e-4), 2**2),
        "onset_power": prior("normal", 1, 1),
        "onset_high_rate": prior("lognormal", math.log(1e-4), 2**2),
        "onset_high_share": prior("beta", 1, 1),
    }[name]
