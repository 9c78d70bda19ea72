"""Simulation-based calibration: if a sampler is right, the truth ranks uniformly among its draws.

The priors are fixed, proper and plausible. SOJOURN_LONG_TESTS=1 runs ten times as many cohorts.
"""

import numpy as np
import pytest
from scipy import stats

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.running import on_all_cores
from sojourn.engine.cohort.data import Marker
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.mcmc.chains import WARMUP_DRAWS
from sojourn.engine.multimarker import simulate as multimarker
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.natural_history import simulate as natural_history
from sojourn.engine.policy.presets import INOUE

from .helpers import LONG, prepare, read

VALUE = [Marker(name="value")]  # the marker of a simulated natural history
COHORTS = 800 if LONG else 80
LEAST_P = 1e-5  # some 600 tests are made, so a right sampler fails one with a chance under 1%


def normal(mean, sd):
    return {"mean": mean, "variance": sd**2}


def lognormal(median, sd):
    return {"log_mean": np.log(median), "log_variance": sd**2}


PANEL_PRIORS = {
    "baseline_mean": normal(2, 0.5),
    "between_variance": {"shape": 6, "scale": 4},
    "within_variance": {"shape": 6, "scale": 1.5},
    "log_slope_mean": normal(1.2, 0.5),
    "log_slope_variance": {"shape": 5, "scale": 1},
    "lead_mean": normal(1, 0.4),
    "lead_variance": {"shape": 5, "scale": 1.5},
    "mrf_intercept": {"a": 4, "b": 4},
    "mrf_coupling": {"a": 2, "b": 4},
}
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


def least_p(simulate, settings, seed):
    """The smallest p-value, over the parameters, of tests of the ranks' centre and of their spread."""

    def ranks(rng):
        while True:  # leaving out cohorts for what they hold keeps the ranks uniform
            truth, cohort = simulate(rng)
            try:
                _, sampler = prepare(settings, cohort)
                break
            except InputError:
                continue
        draws = sampler.advance(sampler.start(rng), rng, 0, WARMUP_DRAWS + 120)[WARMUP_DRAWS + 2 :: 3]
        below = (draws < [truth[one.key] for one in sampler.parameters]).sum(axis=0)
        return (below + rng.random(len(below))) / (len(draws) + 1)

    with on_all_cores() as runner:
        z = stats.norm.ppf(runner.map(ranks, [(rng,) for rng in np.random.default_rng(seed).spawn(COHORTS)]))
    spread = stats.chi2(COHORTS).cdf((z**2).sum(axis=0))
    return 2 * min(stats.norm.sf(np.abs(z.sum(axis=0)) / COHORTS**0.5).min(), spread.min(), 1 - spread.max())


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


@pytest.mark.parametrize("markers", [1, 3])
def test_the_multimarker_sampler_with_missing_values(markers):
    names = [str(k) for k in range(markers)]
    settings = MultimarkerSettings(priors=PANEL_PRIORS)

    def cohort_of(theta, rng):
        study = multimarker.simulate_study(rng, theta, 2, people=40, cases=20, follow_up_years=(1, 3))
        gone = (rng.random((len(study), markers)) < 0.15) | (rng.random((41, markers)) < 0.1)[study.id]
        study[names] = study[names].mask(gone)
        return cohort_of_study(study, [Marker(name=name, transform="none") for name in names])

    setup, sampler = prepare(
        settings, cohort_of(np.r_[[2, 1, 1, 1, 1, 1, 1] * markers, 0, 0], np.random.default_rng(0))
    )

    def simulate(rng):
        truth = from_prior(sampler.parameters, rng)
        return truth, cohort_of(setup.vectors({key: np.array([value]) for key, value in truth.items()})[0], rng)

    assert least_p(simulate, settings, markers) > LEAST_P
