"""Inoue's printed results (section 4), each beside what the preset gives."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..natural_history import curves
from ..natural_history import hazards as h
from ..natural_history.lives import Disease, Lines
from ..policy.life_table import us_life_table
from ..policy.overdiagnosis import OverdiagnosisSettings, overdiagnosis_table
from ..policy.population import Lives
from ..policy.presets import INOUE, PRESETS
from ..policy.testing import chance_positive

VALUES = PRESETS["inoue"].values
AGES, THRESHOLD = (50, 60, 70, 80), 4
PAPER_TABLE_4 = {  # its column for 4 ng/mL
    "sensitivity": (0.17, 0.41, 0.54, 0.62),
    "specificity": (0.86, 0.65, 0.55, 0.51),
    "overdiagnosis": (0.03, 0.14, 0.28, 0.55),
}
WIDE_SLOPE_SD, START_AGE = 0.17, 40  # our inferences about the paper's simulation, not the authors' statements
_ONSET_AGE, _LIVES = 70, 500_000


class Printed(NamedTuple):
    name: str
    paper: float
    ours: float
    unit: Literal["share", "ng/mL", "years"]
    matched: bool = False  # the preset was recovered from this figure, so agreement is no check


class Table4(NamedTuple):
    """Each measure at `AGES`, for a threshold of 4 ng/mL."""

    preset: dict[str, Floats]
    inferred: dict[str, Floats]  # sensitivity and specificity under our first inference; overdiagnosis our second
    wide_log_sd: float  # of PSA at the last age in men with no onset, under the first inference


def printed_results() -> list[Printed]:
    disease = INOUE.disease()
    no_onset = 1 - curves.onset_by_age(disease, np.array([70.0])).median[0]
    undiagnosed = curves.undiagnosed_after_onset(disease, _ONSET_AGE, np.array([1.0, 2.0])).median
    psa, spread = _median_man(disease, np.array([5.0, 10.0]))
    rng, shape = np.random.default_rng(1), (1, _LIVES)
    _, sojourn = disease.course(rng, shape, disease.lines(rng, shape), _ONSET_AGE - disease.origin)
    shortest, longest = np.quantile(sojourn, [0.025, 0.975])
    return [
        Printed("No onset by age 70", 0.8063, no_onset, "share", matched=True),
        Printed("Undiagnosed 1 year after onset", 0.7423, undiagnosed[0], "share", matched=True),
        Printed("Undiagnosed 2 years after onset", 0.5472, undiagnosed[1], "share", matched=True),
        Printed("Median man, onset at 70: PSA at 75", 4.44, psa[0], "ng/mL"),
        Printed("His PSA at 80", 13.07, psa[1], "ng/mL"),
        Printed("His chance of metastasis in 5 years", 0.1730, spread[0], "share"),
        Printed("His chance of metastasis in 10 years", 0.5273, spread[1], "share"),
        Printed("Sojourn time, mean", 3.27, sojourn.mean(), "years"),
        Printed("Sojourn time, 2.5th percentile", 0.09, shortest, "years"),
        Printed("Sojourn time, 97.5th percentile", 11.58, longest, "years"),
    ]


def _median_man(disease: Disease, years: Floats) -> tuple[Floats, Floats]:
    """His PSA, and his chance of metastasis, so many years after onset (Inoue's Figure 6)."""
    man, onset = Lines(*disease.theta[[h.INTERCEPT_MEAN, h.SLOPE_MEAN, h.EXTRA_MEAN]]), _ONSET_AGE - disease.origin
    hazard = h.metastasis(disease.theta, disease.form, man.at(onset, onset), man.growth)
    return np.exp(man.at(onset + years, onset))[0], -np.expm1(-h.cumulative(hazard, years))[0]


@cache
def table_4() -> Table4:
    """The preset's Table 4, and the two variants that account for most of its distance from the paper's."""
    life_table, settings = us_life_table("male"), OverdiagnosisSettings(ages=AGES, thresholds=(THRESHOLD,))
    table = overdiagnosis_table(INOUE.disease(), life_table, settings)
    preset = {measure: estimate.value[:, 0] for measure, estimate in table.estimates.items()}
    # Under M7.1 the marker has no part in onset or diagnosis, so its clock can move while theirs stays.
    wide = Disease.of("M7.1", VALUES | {"slope_sd": WIDE_SLOPE_SD})
    lives = Lives.simulate(np.random.default_rng(1), wide, life_table, (1, _LIVES), 0)._replace(origin=START_AGE)
    sensitivity, specificity = [], []
    for age in AGES:
        positive = chance_positive(lives.level(age), lives.noise_sd, np.log(THRESHOLD))
        sensitivity.append(positive[(lives.onset <= age) & (age < lives.eligible_until)].mean())
        specificity.append(1 - positive[(age < lives.onset) & (age < lives.eligible_until)].mean())
    # Death is independent of the disease, and whoever died before the screen also died before diagnosis.
    dead = life_table.dies_between(START_AGE, np.array(AGES, dtype=float))
    inferred = {
        "sensitivity": np.array(sensitivity),
        "specificity": np.array(specificity),
        "overdiagnosis": dead + (1 - dead) * preset["overdiagnosis"],
    }
    return Table4(preset, inferred, float(lives.lines.at(AGES[-1] - START_AGE, np.inf).std()))
