"""A simulated cohort study under a natural-history model."""

import numpy as np
import pandas as pd

from . import hazards as h
from .lives import Disease, Lines


def simulate_study(
    rng: np.random.Generator,
    disease: Disease,
    people: int,
    entry_ages: tuple[float, float] = (45, 68),
    follow_up_years: tuple[float, float] = (8, 22),
    gap_years: float = 2,
) -> pd.DataFrame:
    """One row per visit: id, age, value, status, end_age and stage. People join only if they are undiagnosed."""
    entry = rng.uniform(*entry_ages, people) - disease.origin
    lives = np.empty((6, people))
    redraw = np.ones(people, dtype=bool)
    while redraw.any():
        shape = (1, int(redraw.sum()))
        lines, onset = disease.lines(rng, shape), disease.onsets(rng, shape)
        lives[:, redraw] = np.concatenate(
            [*lines, onset, *(onset + u for u in disease.course(rng, shape, lines, onset))]
        )
        redraw = lives[-1] <= entry
    onset, metastasis, diagnosis = lives[3:]
    end = np.minimum(diagnosis, entry + rng.uniform(*follow_up_years, people))
    gaps = rng.uniform(0.75, 1.25, (people, int(follow_up_years[1] / (0.75 * gap_years)) + 1)) * gap_years
    times = entry[:, None] + gaps.cumsum(axis=1) - gaps[:, :1]
    person, visit = np.nonzero(times < end[:, None])
    t, is_case = times[person, visit], diagnosis <= end
    level = Lines(*lives[:3, person]).at(t, onset[person]) + disease.theta[h.NOISE_SD, 0] * rng.standard_normal(len(t))
    stage = np.where(is_case, np.where(metastasis < diagnosis, "metastatic", "localized"), "")
    return pd.DataFrame(
        {
            "id": person + 1,
            "age": disease.origin + t,
            "value": np.exp(level),
            "status": is_case[person].astype(int),
            "end_age": disease.origin + end[person],
            "stage": stage[person],
        }
    )
