"""Diseases that need no fit."""

import math
from typing import NamedTuple

from pydantic import Field, field_validator

from ..base.errors import find_name
from ..base.record import Settings
from ..natural_history.lives import Disease
from ..natural_history.models import ModelName


class DiseasePreset(NamedTuple):
    name: str
    about: str
    model: ModelName
    origin: float
    values: dict[str, float]


PRESETS = {
    "inoue": DiseasePreset(
        "Inoue’s prostate preset",
        "The preset is model M7.1 for PSA, recovered from the results that Inoue prints. The paper gives no standard "
        "deviations, so realistic ones are assumed, and the table differs from its Table 4. That cohort’s cancers "
        "surfaced within about three years, which keeps overdiagnosis low.",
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

    preset: str = Field("inoue", title="Preset", description=f"A disease that needs no fit: {', '.join(PRESETS)}")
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
        preset, faster = PRESETS[self.preset], 1 / self.sojourn_factor
        factors = {"onset_rate": self.onset_factor, "onset_high_rate": self.onset_factor}
        factors |= dict.fromkeys(("extra_slope_mean", "extra_slope_sd"), self.growth_factor)
        factors |= dict.fromkeys(("detection_rate", "detection_late_rate", "detection_time_effect"), faster)
        values = {name: value * factors.get(name, 1) for name, value in preset.values.items()}
        if "detection_intercept" in values:
            values["detection_intercept"] -= math.log(self.sojourn_factor)
        return Disease.of(preset.model, values, preset.origin)


INOUE = DiseaseSettings(preset="inoue")
