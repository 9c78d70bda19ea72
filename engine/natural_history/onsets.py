"""The kernels that decide, in each sweep, who has had an onset and when. They list those people in `state.sick`."""

import math
from typing import NamedTuple

import numpy as np

from ..arrays import Floats, Ints
from ..compiled import kernel
from ..mcmc.walk import Walks
from . import hazards as h
from .trajectory import Line, Population, RiseSums, Triple, bend, fresh_noise, line, population, rise_sums

# The columns of `sick`. RISE begins four columns, and NOISE three.
PERSON, ONSET, DURATION, OUTCOME, LEVEL, GROWTH, RISE, NOISE, COLUMNS = 0, 1, 2, 3, 4, 5, 6, 10, 13
BIRTH_CHANCE = 0.15  # that a control with no onset is offered one in a sweep; few have one, so most offers fail
RECENT_YEARS = 2.0  # fresh durations are proposed with a density of 1/(duration + this)
NEARBY_YEARS = 3.0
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


class State(NamedTuple):
    theta: Floats
    onset: Floats  # infinite if after the person's end
    noise: Floats  # (people, 3)
    walks: Walks


@kernel
def _list(
    sick: Floats, row: int, person: int, outcome: int, times: tuple[float, float], rise: RiseSums, noise: Triple
) -> None:
    sick[row, PERSON], sick[row, OUTCOME] = person, outcome
    sick[row, ONSET], sick[row, DURATION] = times[0], times[1] - times[0]
    for j in range(4):
        sick[row, RISE + j] = rise[j]
    for j in range(3):
        sick[row, NOISE + j] = noise[j]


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
        end, onset, is_control = data.end[i], state.onset[i], data.outcome[i] == h.UNDIAGNOSED
        if onset > end and (end <= 0 or rng.random() > BIRTH_CHANCE):
            continue
        straight, span = line(p, data.sums, i), math.log1p(end / RECENT_YEARS)
        noise = state.noise[i, 0], state.noise[i, 1], state.noise[i, 2]
        # `odds` is a state's density over the chance that a jump proposes it.
        healthy = h.log_onset_survival(theta, data.form, end) + math.log(BIRTH_CHANCE)
        weight, odds = -np.inf, healthy
        if onset <= end:
            weight = _log_weight(data, theta, p, i, straight, onset, noise)
            odds = weight + math.log((end - onset + RECENT_YEARS) * span)
        if is_control and onset <= end:
            if healthy - odds > -rng.standard_exponential():
                onset = np.inf
        else:
            duration, fresh = RECENT_YEARS * math.expm1(rng.random() * span), fresh_noise(rng)
            new = _log_weight(data, theta, p, i, straight, end - duration, fresh)
            if new + math.log((duration + RECENT_YEARS) * span) - odds > -rng.standard_exponential():
                onset, noise, weight = end - duration, fresh, new
        if onset <= end:
            for move in range(2):
                step = 2 * rng.random() - 1
                nearby, fresh = onset + NEARBY_YEARS * step * abs(step), noise if move == 0 else fresh_noise(rng)
                if 0 < nearby < end:
                    new = _log_weight(data, theta, p, i, straight, nearby, fresh)
                    if new - weight > -rng.standard_exponential():
                        onset, noise, weight = nearby, fresh, new
            rise = rise_sums(data.times, data.values, data.first[i], data.first[i + 1], onset)
            _list(sick, rows, i, data.outcome[i], (onset, end), rise, noise)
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
            _list(sick, rows, nobody, h.DIAGNOSED_EARLIER, (onset, entry), NO_RISE, noise)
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
