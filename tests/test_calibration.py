"""What the calibration tests rest on: fixed, proper and plausible priors, and cohorts made straight from studies."""

import numpy as np
import pytest

from sojourn.engine.cohort.data import Marker
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.multimarker import simulate as multimarker
from sojourn.engine.natural_history import simulate as natural_history
from sojourn.engine.policy.presets import INOUE

from .helpers import read

VALUE = [Marker(name="value")]  # the marker of a simulated natural history
LEAST_P = 1e-5  # some 600 tests are made, so a right sampler fails one with a chance under 1%


def normal(mean, sd):
    return {"mean": mean, "variance": sd**2}


def lognormal(median, sd):
    return {"log_mean": np.log(median), "log_variance": sd**2}


HISTORY_PRIORS = {
    "intercept_mean": normal(-1.4, 0.2),
    "slope_mean": normal(0.035, 0.005),
    "extra_slope_mean": normal(0.12, 0.08),
    "intercept_sd": lognormal(0.4, 0.3),
    "slope_sd": normal(0.012, 0.005),
    "extra_slope_sd": {"shape": 4, "scale": 0.05},
    "noise_sd": lognormal(0.25, 0.3),
    "onset_rate": {"shape": 6, "rate": 10_000},
    "onset_power": normal(1, 0.1),
    "onset_high_rate": lognormal(1.5e-3, 0.4),
    "onset_high_share": {"a": 3, "b": 5},
    "detection_late_rate": lognormal(0.2, 0.6),
}
for part, rate in (("metastasis", 0.06), ("detection", 0.08)):
    HISTORY_PRIORS[f"{part}_rate"] = lognormal(rate, 0.6)
    HISTORY_PRIORS[f"{part}_intercept"] = normal(np.log(1.5 * rate), 0.6)
    HISTORY_PRIORS[f"{part}_time_effect"] = normal(0.05, 0.1)
    HISTORY_PRIORS[f"{part}_marker_effect"] = normal(0.6, 0.4)


def from_prior(chosen, rng):
    while True:
        truth = {one.key: float(one.quantile(rng.random(1))[0]) for one in chosen}
        ordered = ("onset_rate", "onset_high_rate"), ("detection_rate", "detection_late_rate")
        if all(truth[low] < truth[high] for low, high in ordered if high in truth):
            return truth


@pytest.mark.parametrize("by_age", [False, True])
def test_a_study_gives_the_cohort_that_reading_it_would(by_age):
    rng = np.random.default_rng(1)
    if by_age:
        study, markers = natural_history.simulate_study(rng, INOUE.replace(onset_factor=5).disease(), 200), VALUE
        study["stage"] = study.stage.mask(study.id % 5 == 0, "")
    else:
        study = multimarker.simulate_study(rng, np.r_[[2, 1, 1, 1, 1, 1, 1] * 2, 0, 0], 2, people=200, cases=50)
        markers = [Marker(name=name, transform="none") for name in "01"]
    transforms = {marker.name: marker.transform for marker in markers}
    for name in transforms:  # some results are missing, and so some visits and one person
        study[name] = study[name].mask((rng.random(len(study)) < 0.3) | (study.id == 7))
    study["id"] += 1000  # reading sorts IDs as text
    direct, from_file = (
        cohort_of_study(study, markers),
        read(study, markers=[*transforms], transforms=transforms).cohort,
    )
    assert set(direct.stage) == ({0, 1, 2} if by_age else {0})
    np.testing.assert_equal(vars(direct), vars(from_file) | {"blank_visits": None})
