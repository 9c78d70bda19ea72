"""People's own lines and hidden times, drawn after the population's parameters."""

import numpy as np

from ..base.arrays import Floats, Ints
from ..mcmc.chains import Latents
from . import hazards as h
from .gauss import onset_times, unit_rule
from .histories import Histories
from .likelihood import Free
from .lives import Lines, years_to_metastasis
from .models import MODELS
from .rules import log_likelihoods, mean_errors, onset_chances, rough_rule
from .trajectory import Sums, bend, course, line

CANDIDATES = 24  # onsets, each with a line, among which a draw is chosen by its weight
_GRID, _PILOTS = 64, 16
_ONSETS = 16  # for the chance of any onset


def draw_latents(free: Free, people: Histories, thetas: Floats, rng: np.random.Generator) -> Latents:
    """(thetas, people) of each line, and of the times of onset and metastasis, which are infinite with no onset yet."""
    pilots, form = thetas[:: max(1, len(thetas) // _PILOTS)], MODELS[free.model].form
    wholes = log_likelihoods(free, people, rough_rule(people, _ONSETS), thetas)
    wholes -= mean_errors(free, people, wholes, thetas)
    each = onset_chances(free, people, rough_rule(people, _GRID), pilots)
    masses = np.array([chances.mean(axis=0) for chances in each], dtype=float) + 1e-100
    masses = 0.98 * masses / masses.sum(axis=1, keepdims=True) + 0.02 * unit_rule(_GRID)[1]
    everyone, below = np.arange(len(people.end)), masses.cumsum()
    drawn = np.full((5, len(thetas), len(everyone)), np.inf, dtype=np.float32)
    for d, (theta, whole) in enumerate(zip(free.whole(thetas).T, wholes, strict=True)):
        healthy = line(theta, people.sums).log_density + h.log_onset_survival(theta, form, people.end) - whole
        is_sick = (people.outcome != h.UNDIAGNOSED) | (-rng.standard_exponential(len(everyone)) > healthy)
        well, sick = everyone[~is_sick], everyone[is_sick]
        drawn[:3, d, well] = _lines(theta, people, well, people.end[well], rng)[0]
        onset, lines = _choose(theta, form, people, sick, masses, below, rng)
        own = lines.at(onset, onset), lines.growth, people.end[sick] - onset
        drawn[:, d, sick] = *lines, onset, onset + years_to_metastasis(rng, theta, form, people.outcome[sick], *own)
    return dict(zip((*Lines._fields, "onset", "metastasis"), drawn, strict=True))


def _lines(
    theta: Floats, people: Histories, who: Ints, onset: Floats, rng: np.random.Generator
) -> tuple[Lines, Floats]:
    """A line for each onset, given the values but not the outcome; and its log weight against a straight one."""
    bent = bend(theta, line(theta, Sums(*(one[who] for one in people.sums))), people.rise(who, onset), onset)
    found = course(theta, bent, rng.standard_normal(onset.shape))
    growth, level = found.at_growth(1 - rng.random(onset.shape))
    level = level + found.level_sd * rng.standard_normal(onset.shape)
    weight = bent.exponent + np.log(bent.factor * found.weight)
    return Lines(level - found.slope * onset, found.slope, growth - found.slope), weight


def _choose(
    theta: Floats, form: h.Form, people: Histories, who: Ints, masses: Floats, below: Floats, rng: np.random.Generator
) -> tuple[Floats, Lines]:
    """An onset and a line for each of those who have had one. Candidates are spread over their `masses` of onset."""
    rows, widths = who[:, None], unit_rule(_GRID)[1]
    shares = (np.arange(CANDIDATES) + rng.random((len(who), 1))) / CANDIDATES
    cell = np.clip(np.searchsorted(below, rows + shares) - rows * _GRID, 0, _GRID - 1)
    onset, stretch = onset_times(widths.cumsum()[cell] - widths[cell] * rng.random(cell.shape), people.end[rows])
    years = people.end[rows] - onset
    with np.errstate(all="ignore"):
        lines, weight = _lines(theta, people, rows, onset, rng)
        exponent, factor = h.onset_density(theta, form, onset)
        for outcome in np.unique(outcomes := people.outcome[who]):
            own = (one[outcomes == outcome] for one in (lines.at(onset, onset), lines.growth, years))
            factor[outcomes == outcome] *= h.outcome_chance(theta, form, outcome, *own)
        weight += exponent + np.log(factor * stretch * widths[cell] / masses[rows, cell])
    chosen = np.arange(len(who)), (np.nan_to_num(weight, nan=-np.inf) + rng.gumbel(size=weight.shape)).argmax(axis=1)
    return onset[chosen], Lines(*(part[chosen] for part in lines))
