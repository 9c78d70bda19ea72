"""The natural-history sampler's sweep, and its moves of the population parameters. It updates the state in place.

People with no onset have their lines integrated out. The others keep their onset time and noise while the population
moves, which is nearly as good.
"""

import math

import numpy as np

from ..arrays import Floats
from ..compiled import kernel
from ..mcmc.walk import adaptation_gain, propose, settle
from . import hazards as h
from .onsets import (
    DURATION,
    GROWTH,
    LEVEL,
    NOISE,
    ONSET,
    OUTCOME,
    PERSON,
    RISE,
    Data,
    State,
    add_the_unseen,
    update_onsets,
)
from .trajectory import bend, line, line_log_likelihood, population, rise_sums

LINE_MEANS, LINE_SDS, GROWTH_WALK, STRETCH_WALK, ONSET_WALK, METASTASIS_WALK, DETECTION_WALK = range(7)
STEPS = (1, 2, 1, 2, 2, 1, 4)  # of each walk, per sweep


@kernel
def _bend_lines(data: Data, theta: Floats, sick: Floats, rows: int) -> float:
    """Set each row's level and growth under `theta`, and return the sum of the log weights."""
    p, total = population(theta, data.centre), 0.0
    for r in range(rows):
        rise = sick[r, RISE], sick[r, RISE + 1], sick[r, RISE + 2], sick[r, RISE + 3]
        noise = sick[r, NOISE], sick[r, NOISE + 1], sick[r, NOISE + 2]
        straight = line(p, data.sums, int(sick[r, PERSON]))
        weight, sick[r, LEVEL], sick[r, GROWTH], _ = bend(p, straight, rise, noise, sick[r, ONSET])
        total += weight
    return total


@kernel
def _outcomes(form: h.Form, theta: Floats, sick: Floats, rows: int) -> float:
    total = 0.0
    for r in range(rows):
        total += h.log_outcome(theta, form, int(sick[r, OUTCOME]), sick[r, LEVEL], sick[r, GROWTH], sick[r, DURATION])
    return total


@kernel
def _onsets(data: Data, state: State, sick: Floats, rows: int) -> float:
    total = 0.0
    for i in range(len(data.end)):
        if state.onset[i] > data.end[i]:
            total += h.log_onset_survival(state.theta, data.form, data.end[i])
    for r in range(rows):
        total += h.log_onset_density(state.theta, data.form, sick[r, ONSET])
    return total


@kernel
def _stretch(data: Data, state: State, sick: Floats, seen: int) -> float:
    """Lengthen everyone's time since onset by e^theta[STRETCH]. Returns the log density of those onsets."""
    total, factor = 0.0, math.exp(state.theta[h.STRETCH])
    for r in range(seen):
        i = int(sick[r, PERSON])
        duration = (data.end[i] - state.onset[i]) * factor
        onset = data.end[i] - duration
        if onset <= 0:
            return -np.inf
        sick[r, ONSET], sick[r, DURATION] = onset, duration
        rise = rise_sums(data.times, data.values, data.first[i], data.first[i + 1], onset)
        sick[r, RISE], sick[r, RISE + 1], sick[r, RISE + 2], sick[r, RISE + 3] = rise
        total += h.log_onset_density(state.theta, data.form, onset) + state.theta[h.STRETCH]
    return total


@kernel
def _markers_and_outcomes(data: Data, state: State, sick: Floats, seen: int, everyone: int) -> float:
    theta = state.theta
    if h.detection_speedup(theta, data.form) < 1:
        return -np.inf
    total = _bend_lines(data, theta, sick, everyone if data.detection_follows_marker else seen)
    total += line_log_likelihood(population(theta, data.centre), data.sums, 0, data.measured)
    return total + _outcomes(data.form, theta, sick, everyone)


@kernel
def _move_markers(
    rng: np.random.Generator, data: Data, state: State, sick: Floats, seen: int, everyone: int, gain: float
) -> None:
    """The walks that change people's lines.

    The last also stretches all times since onset: a slow rise over a long time fits much like a quick, brief one.
    """
    theta, now = state.theta, _markers_and_outcomes(data, state, sick, seen, everyone)
    for walk in range(ONSET_WALK):
        if walk == STRETCH_WALK:
            now += _stretch(data, state, sick, seen)
        for _ in range(STEPS[walk]):
            log_ratio, new = propose(rng, state.walks, walk, data.priors, theta), 0.0
            if walk == STRETCH_WALK:
                new = _stretch(data, state, sick, seen)
            if log_ratio + new > -np.inf:
                new += _markers_and_outcomes(data, state, sick, seen, everyone)
            if settle(rng, state.walks, walk, theta, log_ratio + new - now, gain):
                now = new
    _stretch(data, state, sick, seen)  # the last proposal may have been refused
    _bend_lines(data, theta, sick, everyone if data.detection_follows_marker else seen)
    theta[h.STRETCH] = 0
    for r in range(seen):
        state.onset[int(sick[r, PERSON])] = sick[r, ONSET]


@kernel
def _hazards_log_likelihood(data: Data, state: State, sick: Floats, rows: int, walk: int) -> float:
    theta, form = state.theta, data.form
    if walk == ONSET_WALK:
        ordered = not form.mixture or theta[h.ONSET_RATE] < theta[h.ONSET_HIGH_RATE]
        return _onsets(data, state, sick, rows) if ordered else -np.inf
    return _outcomes(form, theta, sick, rows) if h.detection_speedup(theta, form) >= 1 else -np.inf


@kernel
def _sweep(rng: np.random.Generator, data: Data, state: State, sick: Floats, gain: float) -> bool:
    seen = update_onsets(rng, data, state, sick)
    everyone = add_the_unseen(rng, data, state.theta, sick, seen)
    if everyone < 0:
        return False
    _move_markers(rng, data, state, sick, seen, everyone, gain)
    for walk in range(ONSET_WALK, len(STEPS)):
        if state.walks.sizes[walk] == 0:
            continue
        rows = seen if walk == METASTASIS_WALK and not data.form.late_detection else everyone
        now = _hazards_log_likelihood(data, state, sick, rows, walk)
        for _ in range(STEPS[walk]):
            log_ratio = propose(rng, state.walks, walk, data.priors, state.theta)
            new = _hazards_log_likelihood(data, state, sick, rows, walk)
            if settle(rng, state.walks, walk, state.theta, log_ratio + new - now, gain):
                now = new
    return True


@kernel
def run(
    rng: np.random.Generator, data: Data, state: State, sick: Floats, done: int, warmup: int, sweeps: int, out: Floats
) -> bool:
    """Fill each row of `out` with `theta` after `sweeps` more sweeps. False if `sick` had too few rows."""
    for draw in range(len(out)):
        gain = adaptation_gain((done + draw) * sweeps, warmup * sweeps)
        for _ in range(sweeps):
            if not _sweep(rng, data, state, sick, gain):
                return False
        for slot in range(h.SLOTS):
            out[draw, slot] = state.theta[slot]
    return True
