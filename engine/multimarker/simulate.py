"""A simulated screening cohort under the multi-marker model."""

from collections.abc import Sequence

import numpy as np
import pandas as pd
from scipy import special

from ..base.arrays import Bools, Floats, Ints
from .model import WIDTH


def simulate_study(
    rng: np.random.Generator,
    theta: Floats,
    max_lead: float,
    people: int,
    cases: int,
    follow_up_years: tuple[float, float] = (1, 6),
    gap_years: float = 0.5,
) -> pd.DataFrame:
    """One row per visit: id, years, status, end, and each marker's value, numbered from 0, on the analysis scale."""
    is_case = rng.permutation(people) < cases
    end, person, years = simulate_visits(rng, people, follow_up_years, gap_years)
    study = pd.DataFrame({"id": person + 1, "years": years, "status": is_case[person].astype(int), "end": end[person]})
    values = simulate_values(rng, theta, max_lead, is_case, person, end[person] - years)
    return study.assign(**{str(k): marker for k, marker in enumerate(values)})


def simulate_visits(
    rng: np.random.Generator, people: int, follow_up_years: tuple[float, float], gap_years: float
) -> tuple[Floats, Ints, Floats]:
    """Each person's end, and each visit's person and time. Follow-up is uniform, and gaps vary by up to 15%."""
    end = rng.uniform(*follow_up_years, people)
    gaps = rng.uniform(0.85, 1.15, (people, int(follow_up_years[1] / (0.85 * gap_years)) + 1)) * gap_years
    times = gaps.cumsum(axis=1) - gaps[:, :1]
    person, visit = np.nonzero(times < end[:, None])
    return end, person, times[person, visit]


def simulate_values(
    rng: np.random.Generator,
    theta: Floats,
    max_lead: float | Sequence[float],
    is_case: Bools,
    person: Ints,
    lag: Floats,
) -> Floats:
    """(markers, visits), for visits that lie `lag` years before each person's end. Each marker may have its limit."""
    people, values, limits = len(is_case), [], np.broadcast_to(max_lead, len(theta) // WIDTH)
    signals = _signals(rng, len(theta) // WIDTH, theta[-2], theta[-1], people) & is_case
    for k, marker in enumerate(theta[:-2].reshape(-1, WIDTH)):
        mean, between, within, slope_mean, slope_variance, lead_mean, lead_variance = marker
        lead = draw_leads(rng, lead_mean, lead_variance, limits[k], people)
        slope = signals[k] * rng.lognormal(slope_mean, np.sqrt(slope_variance), people)
        rise = slope[person] * np.maximum(lead[person] - lag, 0)
        values.append(rng.normal(rng.normal(mean, np.sqrt(between), people)[person] + rise, np.sqrt(within)))
    return np.array(values)


def draw_leads(
    rng: np.random.Generator, mean: Floats, variance: Floats, max_lead: float, count: int | tuple[int, ...]
) -> Floats:
    sd = np.sqrt(variance) * np.where(mean < max_lead / 2, -1, 1)  # work in the nearer tail, which keeps its digits
    first, last = (special.ndtr((edge - mean) / sd) for edge in (0, max_lead))
    return np.asarray(np.clip(mean + sd * special.ndtri(first + (last - first) * rng.random(count)), 0, max_lead))


def _signals(rng: np.random.Generator, markers: int, intercept: float, coupling: float, people: int) -> np.ndarray:
    """How many markers signal comes from the field, which treats them alike; which ones is then a lottery."""
    s = np.arange(markers + 1)
    chances = special.softmax(np.log(special.comb(markers, s)) + intercept * s + coupling * s * (s - 1) / 2)
    return np.asarray(rng.random((markers, people)).argsort(axis=0) < rng.choice(s, people, p=chances))
