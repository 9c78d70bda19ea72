"""Whether a fit's chances for single people can be believed: its expected diagnoses against the cohort's, by level.

After each result, the fit gives a hazard of diagnosis from that person's results so far. Summed up to each next test,
or to the end of follow-up, those hazards are the expected count.
"""

from collections.abc import Sequence
from dataclasses import replace

import numpy as np
from scipy import special

from ..base.arrays import Floats, Ints
from ..base.words import figure
from ..cohort.data import Cohort
from ..mcmc.chains import Posterior, evenly
from . import hazards as h
from .histories import Histories
from .likelihood import Free, Rule
from .lives import Disease
from .rules import log_likelihoods
from .setup import LevelCheck, NaturalHistorySetup

RAISED, HIGH = 0.8, 0.95  # shares of the people of that age with no onset, whose results are lower
RAISED_RESULTS, HIGH_RESULTS = "raised or high results", "high results"
CLOSE_ENOUGH = 1.25  # a ratio of observed to expected that is no fault, however large the cohort
FEWEST_DIAGNOSES = 3  # with fewer expected, none at all would be no surprise
_ENOUGH_VISITS = 500  # at each level; or a tenth of them, if that is more
_SIZES = (48, 1, 4, 2)  # of the quadrature
_PARTS, _DRAWS = 10, 40  # each part of the visits gets its own share of the draws


def check_by_level(setup: NaturalHistorySetup, posterior: Posterior, cohort: Cohort) -> tuple[LevelCheck, ...]:
    """Results that have not risen are also judged apart: the model takes those for normal, however high they are."""
    disease, data = Disease.fitted(setup, posterior, _DRAWS), Histories.of_people(setup, cohort)
    person = np.repeat(np.arange(len(data.end)), data.stop - data.first)
    position = np.arange(len(person)) - data.first[person]
    is_last = np.r_[position[1:] == 0, True]
    until = np.where(is_last, data.end[person], np.roll(data.times, -1))
    middle = replace(disease, theta=np.median(disease.theta, axis=1, keepdims=True))
    (mean,), (sd,) = middle.result_before_onset(data.times)
    excess = data.values - mean
    level = np.searchsorted([RAISED, HIGH], special.ndtr(excess / sd))
    clear_rise = special.ndtri(HIGH) * np.sqrt(2) * middle.theta[h.NOISE_SD].item()
    is_steady = excess - excess[data.first[person]] <= clear_rise
    is_case, weights, hazards = cohort.is_case[person], _sample(level), np.zeros(len(person))
    sampled, free, thetas = (
        np.flatnonzero(weights),
        Free.of(setup, posterior.parameters),
        evenly(posterior.draws, _DRAWS),
    )
    for part in range(_PARTS):
        if (visits := sampled[part::_PARTS]).size:
            hazards[visits] = _hazards(free, data, thetas[part::_PARTS], visits, person, until)
    stands_for = np.where(cohort.is_case, 1, cohort.design.control_weight)
    kinds = {
        "usual results": level == 0,
        RAISED_RESULTS: level > 0,
        f"{RAISED_RESULTS} with no clear rise": (level > 0) & is_steady,
        HIGH_RESULTS: level > 1,
        f"{HIGH_RESULTS} with no clear rise": (level > 1) & is_steady,
    }
    checks = []
    for name, chosen in kinds.items():
        by_visit = chosen * hazards * weights * stands_for[person]
        by_person = np.bincount(person, by_visit, len(stands_for))
        variance = by_visit**2 @ (1 - 1 / np.maximum(weights, 1)) + by_person**2 @ (1 - 1 / stands_for)
        checks.append(_judged(name, int((chosen & is_last & is_case).sum()), float(by_visit.sum()), variance))
    return tuple(checks)


def mismatch(checks: Sequence[LevelCheck]) -> str | None:
    """The worst mismatch, in words; None if there is none."""
    if not (failed := [one for one in checks if one.verdict == "does not match"]):
        return None
    worst = max(failed, key=lambda one: one.observed / one.expected)
    return f"after {worst.results} it expects {figure(worst.expected, 2)} diagnoses, and there were {worst.observed:,}"


def untested(checks: Sequence[LevelCheck], share_below: float) -> str | None:
    """Why the cohort cannot vouch for a result that is above this share of people's; None if it can."""
    own = HIGH_RESULTS if share_below > HIGH else RAISED_RESULTS if share_below > RAISED else None
    if any(one.results == own and one.verdict == "too few to tell" for one in checks):
        return f"the cohort has too few diagnoses after {own} to check the model there"
    return None


def _sample(level: Ints) -> Floats:
    """How many visits of its level each visit stands for: none, if it is not in the sample."""
    rng, weights = np.random.default_rng(0), np.zeros(len(level))
    for one in np.unique(level):
        visits = rng.permutation(np.flatnonzero(level == one))
        kept = visits[: max(_ENOUGH_VISITS, len(visits) // 10)]
        weights[kept] = len(visits) / len(kept)
    return weights


def _judged(name: str, observed: int, expected: float, variance: float) -> LevelCheck:
    """A Poisson test at 1% a side, widened by the `variance` that sampling visits or controls gives `expected`."""
    expected = max(expected, 1e-9)
    spread = 1 + variance / expected
    count, mean = observed / spread, expected / spread
    surprise = special.gammainc(count, mean) if count > mean else special.gammaincc(count + 1, mean)
    found = LevelCheck(results=name, observed=observed, expected=expected, verdict="matches")
    if surprise < 0.01 and not 1 / CLOSE_ENOUGH < observed / expected < CLOSE_ENOUGH:
        return found.replace(verdict="does not match")
    return found.replace(verdict="too few to tell") if expected < FEWEST_DIAGNOSES else found


def _hazards(free: Free, data: Histories, thetas: Floats, visits: Ints, person: Ints, until: Floats) -> Floats:
    """From each of these visits `until` then, as the fall in the log likelihood of still being undiagnosed."""
    so_far = replace(data.only(person[visits]), stop=visits + 1, outcome=np.full(len(visits), h.UNDIAGNOSED))
    rule = Rule.plain(np.tile(_SIZES, (len(visits), 1)))
    now, then = (log_likelihoods(free, replace(so_far, end=end[visits]), rule, thetas) for end in (data.times, until))
    possible = np.isfinite(now) & np.isfinite(then)  # far out in a chain's tails, a likelihood can underflow
    return np.asarray(np.subtract(now, then, np.zeros_like(now), where=possible).clip(0).mean(axis=0))
