"""Diseases that need no fit."""

import math
from dataclasses import replace
from functools import lru_cache
from typing import NamedTuple

import numpy as np
import scipy  # its slow parts load on first use
from pydantic import Field, field_validator

from ..base.errors import find_name
from ..base.record import Settings
from ..natural_history.lives import Disease
from ..natural_history.models import ModelName

ONSET_AGE = 70  # at which a preset's sojourn time is stated


class DiseasePreset(NamedTuple):
    name: str
    about: str
    caveat: str  # goes with every answer that rests on it
    model: ModelName
    origin: float
    values: dict[str, float]
    cut_at_zero: bool = False

    def disease(self, factors: dict[str, float]) -> Disease:
        values = {name: value * factors.get(name, 1) for name, value in self.values.items()}
        return replace(Disease.of(self.model, values, self.origin), cut_at_zero=self.cut_at_zero)


US_MODELS = "Three models calibrated to US incidence put overdiagnosis at 23% to 42% of the cancers found"
PRESETS = {
    "gulati": DiseasePreset(
        "Gulati’s prostate preset",
        "The preset is model M5 for PSA, with the values that Gulati and others calibrated to US incidence "
        "(Biostatistics, 2010).",
        f"{US_MODELS}, under the screening of 1985 to 2000. This preset is one of them, but gives longer lead times.",
        "M5",
        35,
        {
            "intercept_mean": -1.6094,
            "slope_mean": 0.0200,
            "extra_slope_mean": 0.1094,
            "intercept_sd": math.sqrt(0.0568),
            "slope_sd": math.sqrt(0.0019),
            "extra_slope_sd": math.sqrt(0.0237),
            "noise_sd": math.sqrt(0.0829),
            "onset_rate": 0.0005,
            "metastasis_rate": 0.0004,
            "detection_rate": 0.0015,
            "detection_late_rate": 0.0015 * 19.1334,
        },
        cut_at_zero=True,
    ),
    "inoue": DiseasePreset(
        "Inoue’s prostate preset",
        "The preset is model M7.1 for PSA, recovered from the results that Inoue prints. The paper gives no standard "
        "deviations, so realistic ones are assumed, and the table differs from its Table 4.",
        f"Inoue’s cancers surfaced within about three years, which keeps overdiagnosis far too low. {US_MODELS}.",
        "M7.1",
        20,
        {
            "intercept_mean": -1.39,
            "slope_mean": 0.0356,
            "extra_slope_mean": 0.181,
            "intercept_sd": 0.5,
            "slope_sd": 0.012,
            "extra_slope_sd": 0.08,
            "noise_sd": 0.25,
            "onset_rate": 1.722e-4,
            "metastasis_rate": 0.0140,
            "detection_intercept": -1.222,
            "detection_time_effect": 0.023,
        },
    ),
}


class DiseaseSettings(Settings):
    """A preset, or a disease that differs from it by these factors. A fit, if there is one, takes their place."""

    preset: str = Field("gulati", title="Preset", description=f"A disease that needs no fit: {', '.join(PRESETS)}")
    sojourn_factor: float = Field(1, ge=0.1, le=10, title="Sojourn time", description="As a factor on the preset’s")
    onset_factor: float = Field(1, ge=0.1, le=10, title="Onset rate", description="As a factor on the preset’s")
    growth_factor: float = Field(
        1, ge=0.1, le=10, title="Extra growth after onset", description="As a factor on the preset’s"
    )

    @field_validator("preset")
    @classmethod
    def _is_known(cls, name: str) -> str:
        return find_name(name, list(PRESETS), "preset")

    def disease(self) -> Disease:
        preset = PRESETS[self.preset]
        factors = {"onset_rate": self.onset_factor}
        factors |= dict.fromkeys(("extra_slope_mean", "extra_slope_sd"), self.growth_factor)
        if "detection_intercept" not in preset.values:
            return preset.disease(factors | dict.fromkeys(_RATES, _detection_factor(self.preset, self.sojourn_factor)))
        intercept = preset.values["detection_intercept"] - math.log(self.sojourn_factor)
        slowed = preset._replace(values=preset.values | {"detection_intercept": intercept})
        return slowed.disease(factors | {"detection_time_effect": 1 / self.sojourn_factor})


_RATES = ("detection_rate", "detection_late_rate")


def mean_sojourn_years(disease: Disease) -> float:
    """After an onset at ONSET_AGE, were there no deaths. It is good to two digits, and quick enough for a slider."""
    rng, shape = np.random.default_rng(0), (1, 20_000)
    return float(disease.course(rng, shape, disease.lines(rng, shape), ONSET_AGE - disease.origin)[1].mean())


@lru_cache(maxsize=64)
def _detection_factor(preset: str, sojourn_factor: float) -> float:
    """What multiplies the mean sojourn time by that factor. Where detection follows the marker, no formula gives it."""

    def log_mean_sojourn(log_factor: float) -> float:
        return math.log(mean_sojourn_years(PRESETS[preset].disease(dict.fromkeys(_RATES, math.exp(log_factor)))))

    if sojourn_factor == 1:
        return 1
    wanted = log_mean_sojourn(0) + math.log(sojourn_factor)
    return math.exp(
        scipy.optimize.brentq(lambda log_factor: log_mean_sojourn(log_factor) - wanted, -100, 20, xtol=1e-3)
    )


INOUE = DiseaseSettings(preset="inoue")
