"""The sampler's data and state, and the kernels for what is hidden in each person: their onset and their line.

Each sweep lists the people with an onset in the rows of `sick`.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from ..mcmc.leap import Leaps
from ..mcmc.walk import Walks
from . import hazards as h
from .trajectory import Line, Population, RiseSums, Triple, bend, fresh_noise, line, population, rise_sums

# The columns of `sick`. RISE begins four columns, and NOISE three.
PERSON, ONSET, DURATION, OUTCOME, LEVEL, GROWTH, RISE, NOISE, COLUMNS = 0, 1, 2, 3, 4, 5, 6, 10, 13
USUAL_YEARS = 4.0  # about half of the times since onset that are proposed are shorter
NEARBY_YEARS = (9.0, 3.0)  # the longest step of an onset that keeps its noise, and of one that draws it again
NO_RISE = (0.0, 0.0, 0.0, 0.0)


class Data(NamedTuple):
    """Times are age − origin. The people with marker values come first; `sums` has one more column, of zeros."""

    form: h.Form
    detection_follows_marker: bool
    centre: float
    measured: int
    entry: Floats  # empty without delayed entry
    end: Floats
    outcome: Ints
    sums: Floats
    first: Ints  # where each person's visits begin
    times: Floats
    values: Floats
    priors: Floats
    ordered: Ints  # (pairs, 2): the second slot of each is held above the first
    birth_chance: float  # that a control with no onset is offered one in a sweep; where few have one, most offers fail


class State(NamedTuple):
    theta: Floats
    onset: Floats  # infinite if after the person's end
    noise: Floats  # (people, 3)
    walks: Walks
    leaps: Leaps


@kernel
def proposed_duration(share: float, end: float) -> float:
    """The quantile function of the times since onset that are proposed. Their density falls as (it + USUAL_YEARS)⁻²."""
    return USUAL_YEARS * share * end / (USUAL_YEARS + (1 - share) * end)


@kernel
def proposed_share(duration: float, end: float) -> float:
    """The inverse of `proposed_duration`."""
    return duration * (end + USUAL_YEARS) / (end * (duration + USUAL_YEARS))


@kernel
def log_proposed_density(duration: float, end: float) -> float:
    return math.log(USUAL_YEARS * (end + USUAL_YEARS) / (end * (duration + USUAL_YEARS) ** 2))


@kernel
def list_row(
    sick: Floats, row: int, person: int, outcome: int, times: tuple[float, float], rise: RiseSums, noise: Triple
) -> None:
    sick[row, PERSON], sick[row, OUTCOME] = person, outcome
    sick[row, ONSET], sick[row, DURATION] = times[0], times[1] - times[0]
    for j in range(4):
        sick[row, RISE + j] = rise[j]
    for j in range(3):
        sick[row, NOISE + j] = noise[j]


@kernel
def bend_row(p: Population, straight: Line, sick: Floats, r: int) -> float:
    """Set a row's level and growth, and return its line's log weight."""
    rise = sick[r, RISE], sick[r, RISE + 1], sick[r, RISE + 2], sick[r, RISE + 3]
    noise = sick[r, NOISE], sick[r, NOISE + 1], sick[r, NOISE + 2]
    weight, sick[r, LEVEL], sick[r, GROWTH], _ = bend(p, straight, rise, noise, sick[r, ONSET])
    return weight


@kernel
def row_outcome(form: h.Form, theta: Floats, sick: Floats, r: int) -> float:
    return float(h.log_outcome(theta, form, int(sick[r, OUTCOME]), sick[r, LEVEL], sick[r, GROWTH], sick[r, DURATION]))


@kernel
def _log_weight(data: Data, theta: Floats, p: Population, i: int, straight: Line, onset: float, noise: Triple) -> float:
    """The log density of an onset time, with all that it means for person i."""
    rise = rise_sums(data.times, data.values, data.first[i], data.first[i + 1], onset)
    weight, level, growth, _ = bend(p, straight, rise, noise, onset)
    weight += h.log_onset_density(theta, data.form, onset)
    weight += h.log_outcome(theta, data.form, data.outcome[i], level, growth, data.end[i] - onset)
    return weight if weight > -np.inf else -np.inf  # an overflow gives NaN


@kernel
def update_onsets(rng: np.random.Generator, data: Data, state: State, sick: Floats) -> int:
    """Move each person's onset time and noise, and return how many people have had an onset."""
    theta, rows = state.theta, 0
    p = population(theta, data.centre)
    for i in range(len(data.end)):
        end, onset = data.end[i], state.onset[i]
        if onset > end and (end <= 0 or rng.random() > data.birth_chance):
            continue
        straight, is_offer = line(p, data.sums, i), onset > end
        noise = state.noise[i, 0], state.noise[i, 1], state.noise[i, 2]
        if is_offer:
            onset, noise = end - proposed_duration(rng.random(), end), fresh_noise(rng)
        weight = _log_weight(data, theta, p, i, straight, onset, noise)
        if data.outcome[i] == h.UNDIAGNOSED:
            # The log odds of this onset against none, each over the chance that a jump proposes it.
            odds = weight - log_proposed_density(end - onset, end)
            odds -= h.log_onset_survival(theta, data.form, end) + math.log(data.birth_chance)
            jumps = (odds if is_offer else -odds) > -rng.standard_exponential()
            if jumps != is_offer:
                onset = np.inf
        if onset <= end:
            for move in range(2):
                step = 2 * rng.random() - 1
                nearby = onset + NEARBY_YEARS[move] * step * abs(step)
                fresh = noise if move == 0 else fresh_noise(rng)
                if 0 < nearby < end:
                    new = _log_weight(data, theta, p, i, straight, nearby, fresh)
                    if new - weight > -rng.standard_exponential():
                        onset, noise, weight = nearby, fresh, new
            rise = rise_sums(data.times, data.values, data.first[i], data.first[i + 1], onset)
            list_row(sick, rows, i, data.outcome[i], (onset, end), rise, noise)
            state.noise[i, 0], state.noise[i, 1], state.noise[i, 2] = noise
            rows += 1
        state.onset[i] = onset
    return rows


@kernel
def add_the_unseen(rng: np.random.Generator, data: Data, theta: Floats, sick: Floats, rows: int) -> int:
    """Delayed entry: for each person, simulate lives until one is undiagnosed at their entry, and list the others.

    Taking those as data for one sweep divides each likelihood by P(undiagnosed at entry), exactly. Returns the new
    number of rows, or −1 if `sick` is full.
    """
    p, form, nobody = population(theta, data.centre), data.form, len(data.end)
    unmeasured = line(p, data.sums, nobody)
    for entry in data.entry:
        while True:
            high = form.mixture and rng.random() < theta[h.ONSET_HIGH_SHARE]
            onset = h.onset_time(theta, form, high, rng.standard_exponential())
            if onset >= entry:
                break
            noise, level, growth = (0.0, 0.0, 0.0), 0.0, 0.0
            if data.detection_follows_marker:
                noise = fresh_noise(rng)
                _, level, growth, _ = bend(p, unmeasured, NO_RISE, noise, onset)
            if h.log_outcome(theta, form, h.UNDIAGNOSED, level, growth, entry - onset) > -rng.standard_exponential():
                break
            if rows == len(sick):
                return -1
            list_row(sick, rows, nobody, h.DIAGNOSED_EARLIER, (onset, entry), NO_RISE, noise)
            sick[rows, LEVEL], sick[rows, GROWTH] = level, growth
            rows += 1
    return rows


@kernel
def draw_lines(rng: np.random.Generator, data: Data, state: State, out: Floats) -> None:
    """Fill `out` with b₀, b₁ and b₂ of each person who has marker values."""
    p = population(state.theta, data.centre)
    for i in range(data.measured):
        onset, noise = state.onset[i], (state.noise[i, 0], state.noise[i, 1], state.noise[i, 2])
        if onset > data.end[i]:
            onset, noise = data.end[i], fresh_noise(rng)
        rise = rise_sums(data.times, data.values, data.first[i], data.first[i + 1], onset)
        _, level, growth, slope = bend(p, line(p, data.sums, i), rise, noise, onset)
        out[0, i], out[1, i], out[2, i] = level - slope * onset, slope, growth - slope
