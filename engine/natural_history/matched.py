"""The likelihood of a study that chose people for their outcomes, and so does not show how common the disease is.

Each person's likelihood is divided by the chance of their outcome at their age: of a diagnosis just then, or of none
yet. What is left is that of their results given that outcome, whatever the share of cases. Delayed entry cancels.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import polynomial

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from . import hazards as h
from .likelihood import RECENT_YEARS, usual_rules
from .onsets import NO_RISE, Data
from .trajectory import bend, line, population

_AGES = 3  # for the cases, and again for the controls


class Given(NamedTuple):
    """The outcomes that a fit is conditioned on. A few ages stand for everyone's, as the chances are smooth."""

    outcome: Ints
    end: Floats
    people: Floats  # how many each stands for
    durations: Floats  # (ages, nodes): a rule for the time since onset
    widths: Floats  # and its weights
    noise: Floats


def given_outcomes(data: Data, conditioned: bool) -> Given:
    """With no ages at all, if the fit is not `conditioned`."""
    rules, is_case, rows = usual_rules(), data.outcome != h.UNDIAGNOSED, []
    for outcome, chosen in ((h.DIAGNOSED, is_case), (h.UNDIAGNOSED, ~is_case)) if conditioned else ():
        roots, counts = _gauss_rule(np.sqrt(data.end[chosen]))  # a polynomial in the root follows both t² and log t
        rows += [(outcome, root**2, count) for root, count in zip(roots, counts, strict=True)]
    outcomes, end, people = np.reshape(rows, (-1, 3)).T.copy()
    (nodes, weights), span = rules.coarse_times.T, np.log1p(end / RECENT_YEARS)[:, None]
    durations = RECENT_YEARS * np.expm1(nodes * span)
    noise = rules.coarse_noise[1:] if data.detection_follows_marker else rules.coarse_noise[:1]
    return Given(outcomes.astype(np.int64), end, people, durations, weights * span * (durations + RECENT_YEARS), noise)


def _gauss_rule(values: Floats) -> tuple[Floats, Floats]:
    """A few points, with weights that give the sum of any polynomial of degree below 2·_AGES over `values`."""
    distinct, counts = np.unique(values.round(4), return_counts=True)
    if len(distinct) <= _AGES:
        return distinct, counts.astype(float)
    powers = polynomial.polyvander((values - values.mean()) / values.std(), _AGES)
    lower = np.linalg.lstsq(powers[:, :-1], powers[:, -1])[0]
    points = polynomial.polyroots(np.r_[-lower, 1]).real
    weights = np.linalg.solve(polynomial.polyvander(points, _AGES - 1).T, powers[:, :-1].sum(axis=0))
    return values.mean() + values.std() * points, weights


@kernel
def log_given(data: Data, theta: Floats, given: Given) -> float:
    """The log chance of all those outcomes, for people about whom nothing else is known."""
    p, noise, total = population(theta, data.centre), given.noise, 0.0
    unmeasured = line(p, data.sums, len(data.end))
    for a in range(len(given.end)):
        end, outcome = given.end[a], given.outcome[a]
        chance = math.exp(h.log_onset_survival(theta, data.form, end)) if outcome == h.UNDIAGNOSED else 0.0
        for j in range(len(noise)):
            _, start, growth, slope = bend(p, unmeasured, NO_RISE, (noise[j, 0], noise[j, 1], noise[j, 2]), 0.0)
            for n in range(given.durations.shape[1]):
                u = given.durations[a, n]
                term = h.log_outcome(theta, data.form, outcome, start + slope * (end - u), growth, u)
                if term > -np.inf and u > 0:
                    term += h.log_onset_density(theta, data.form, end - u)
                    chance += noise[j, 3] * given.widths[a, n] * math.exp(term)
        if not chance > 0:
            return np.inf  # so that these values are turned down
        total += given.people[a] * math.log(chance)
    return total
