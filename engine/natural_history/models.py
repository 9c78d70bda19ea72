"""The models of Inoue's Table 2, and their priors."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import TYPE_CHECKING, Literal

import numpy as np

from ..base.arrays import Floats
from ..mcmc.priors import PRIOR_SHARES, Parameter, PriorChanges, change_priors
from . import hazards as h
from .parameters import MARKER_PARAMETERS, PARAMETERS, ordered_pairs

PriorSet = Literal["default", "paper"]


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
        return [*MARKER_PARAMETERS, *(f"{part}_{name}" for part in parts for name in getattr(self, part))]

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
            theta[PARAMETERS[name].slot] = value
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
MODELS: dict[str, HazardModel] = {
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
if TYPE_CHECKING:  # a type checker cannot read names out of a dict; pydantic checks them
    ModelName = str
else:
    ModelName = Literal[*MODELS]


def parameters(
    model: HazardModel, staged: bool, prior_set: PriorSet, changes: PriorChanges, typical_log_level: float
) -> tuple[Parameter, ...]:
    chosen = []
    for name in model.names(staged):
        row = PARAMETERS[name]
        if prior_set == "paper":
            chosen.append(Parameter(name=name, support=row.support, prior=row.paper))
        else:
            default = row.default(model.form, typical_log_level) if callable(row.default) else row.default
            chosen.append(Parameter(name=name, support=row.default_support or row.support, prior=default))
    return change_priors(chosen, changes, {name: PARAMETERS[name].families for name in model.names()})


def chance_in_order(chosen: Sequence[Parameter], key: str) -> Floats:
    """At each of PRIOR_SHARES of a parameter's own prior, the prior chance that its ordered pair is in order."""
    named = {one.key: one for one in chosen}
    for low, high in ordered_pairs(named):
        if key in (low, high):
            own, other = (named[name].quantile(PRIOR_SHARES) for name in (key, low if key == high else high))
            below = np.searchsorted(other, own) / len(other)
            return below if key == high else 1 - below
    return np.ones(len(PRIOR_SHARES))
