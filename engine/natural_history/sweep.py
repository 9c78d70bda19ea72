"""The natural-history sampler's sweep, and its moves of the population parameters. It updates the state in place.

People with no onset have their lines integrated out. The others keep their onset time and noise while the population
moves, which is nearly as good.
"""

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
from .trajectory import bend, line, lines_log_likelihood, population

LINE_MEANS, LINE_SDS, GROWTH_WALK, ONSET_WALK, METASTASIS_WALK, DETECTION_WALK = range(6)
STEPS = (1, 2, 3, 1, 1, 3)  # of each walk, per sweep


@kernel
def _bend_lines(data: Data, theta: Floats, sick: Floats, rows: int) -> float:
    """Set each row's level and growth under `theta`, and return the sum of the log weights."""
    p, total = population(theta, data.centre), 0.0
    for r in range(rows):
        rise = sick[r, RISE], sick[r, RISE + 1], sick[r, RISE + 2], sick[r, RISE + 3]
        noise = sick[r, NOISE], sick[r, NOISE + 1], sick[r, NOISE + 2]
        straight = line(p, data.sums, int(sick[r, PERSON]))
        weight, sick[r, LEVEL], sick[r, GROWTH] = bend(p, straight, rise, noise, sick[r, ONSET])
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
def _log_likelihood(data: Data, state: State, sick: Floats, rows: int, walk: int) -> float:
    """The terms that change with a walk's parameters."""
    theta, form = state.theta, data.form
    if walk == ONSET_WALK:
        ordered = not form.mixture or theta[h.ONSET_RATE] < theta[h.ONSET_HIGH_RATE]
        return _onsets(data, state, sick, rows) if ordered else -np.inf
    if walk > ONSET_WALK:
        return _outcomes(form, theta, sick, rows) if h.detection_speedup(theta, form) >= 1 else -np.inf
    total = _bend_lines(data, theta, sick, rows)
    if walk != GROWTH_WALK:
        total += lines_log_likelihood(population(theta, data.centre), data.sums, data.measured)
    return total + _outcomes(form, theta, sick, rows)


@kernel
def _sweep(rng: np.random.Generator, data: Data, state: State, sick: Floats, gain: float) -> bool:
    seen = update_onsets(rng, data, state, sick)
    everyone = add_the_unseen(rng, data, state.theta, sick, seen)
    if everyone < 0:
        return False
    bent = everyone if data.detection_follows_marker else seen  # the rows whose lines matter
    staged = everyone if data.form.late_detection else seen
    for walk in range(len(STEPS)):
        if walk == ONSET_WALK:
            _bend_lines(data, state.theta, sick, bent)  # the last proposal may have been refused
        if state.walks.sizes[walk] == 0:
            continue
        rows = bent if walk < ONSET_WALK else staged if walk == METASTASIS_WALK else everyone
        now = _log_likelihood(data, state, sick, rows, walk)
        for _ in range(STEPS[walk]):
            log_ratio = propose(rng, state.walks, walk, data.priors, state.theta)
            new = _log_likelihood(data, state, sick, rows, walk)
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
