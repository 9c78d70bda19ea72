"""The natural-history sampler's sweep, and its moves of the population parameters. It updates the state in place.

People with no onset have their lines integrated out. The others keep their noise while the population moves, which is
nearly as good.
"""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.compiled import kernel
from ..mcmc.leap import LEAP_FROM, LEARN_FROM, leap, learn
from ..mcmc.walk import adaptation_gain, propose, settle
from . import ensemble
from . import hazards as h
from .matched import Given, log_given
from .onsets import ONSET, PERSON, Data, State, add_the_unseen, bend_row, row_outcome, update_onsets
from .trajectory import line, line_log_likelihood, population

# The blocks, in the order of a sweep. The ridge is growth after onset together with detection; it must come last,
# because it moves onsets and leaves their rows stale.
LINE_BLOCK, ONSET_BLOCK, METASTASIS_BLOCK, DETECTION_BLOCK, RIDGE_BLOCK = range(5)
STEPS, LEAPS = (2, 1, 1, 2, 2), (1, 2, 1, 0, 3)  # of each block, per sweep


class Rows(NamedTuple):
    seen: Floats  # the people with an onset
    unseen: Floats  # those who were diagnosed before they could join
    candidates: Floats


@kernel
def _bend_lines(data: Data, theta: Floats, sick: Floats) -> float:
    p, total = population(theta, data.centre), 0.0
    for r in range(len(sick)):
        total += bend_row(p, line(p, data.sums, int(sick[r, PERSON])), sick, r)
    return total


@kernel
def _bend_unseen(data: Data, theta: Floats, rows: Rows) -> None:
    if data.detection_follows_marker:  # nothing else about them depends on their lines
        _bend_lines(data, theta, rows.unseen)


@kernel
def _outcomes(form: h.Form, theta: Floats, sick: Floats) -> float:
    total = 0.0
    for r in range(len(sick)):
        total += row_outcome(form, theta, sick, r)
    return total


@kernel
def _onsets(data: Data, state: State, rows: Rows) -> float:
    total = 0.0
    for i in range(len(data.end)):
        if state.onset[i] > data.end[i]:
            total += h.log_onset_survival(state.theta, data.form, data.end[i])
    for sick in (rows.seen, rows.unseen):
        for r in range(len(sick)):
            total += h.log_onset_density(state.theta, data.form, sick[r, ONSET])
    return total


@kernel
def _log_likelihood(data: Data, state: State, rows: Rows, block: int) -> float:
    """The terms that depend on a block. A block that changes people's lines leaves those lines in the rows."""
    theta, form = state.theta, data.form
    for pair in range(len(data.ordered)):
        if theta[data.ordered[pair, 0]] >= theta[data.ordered[pair, 1]]:
            return -np.inf
    if block == ONSET_BLOCK:
        return _onsets(data, state, rows)
    if block == RIDGE_BLOCK:
        _bend_unseen(data, theta, rows)
        return ensemble.weigh(data, theta, rows.candidates) + _outcomes(form, theta, rows.unseen)
    total, unseen_matter = 0.0, block == DETECTION_BLOCK or form.late_detection
    if block == LINE_BLOCK:
        total = line_log_likelihood(population(theta, data.centre), data.sums, 0, data.measured)
        total += _bend_lines(data, theta, rows.seen)
        _bend_unseen(data, theta, rows)
        unseen_matter = data.detection_follows_marker
    return total + _outcomes(form, theta, rows.seen) + (_outcomes(form, theta, rows.unseen) if unseen_matter else 0.0)


@kernel
def _log_target(data: Data, given: Given, state: State, rows: Rows, block: int) -> float:
    total = _log_likelihood(data, state, rows, block)
    is_apart = (block == LINE_BLOCK and not data.detection_follows_marker) or (
        block == METASTASIS_BLOCK and not data.form.late_detection
    )  # from the chance of a diagnosis
    return total if is_apart or not len(given.end) else total - log_given(data, state.theta, given)


@kernel
def _move(
    rng: np.random.Generator, data: Data, given: Given, state: State, rows: Rows, block: int, gain: float, leaps: bool
) -> None:
    theta, walks = state.theta, state.walks
    if block == RIDGE_BLOCK:
        ensemble.lay_out(data, state, rows.seen, rows.candidates)
    now, accepted = _log_target(data, given, state, rows, block), True
    if block == RIDGE_BLOCK:
        ensemble.accept_weights(rows.candidates)
    for step in range(STEPS[block] + LEAPS[block]):
        is_leap = leaps and step >= STEPS[block]
        if is_leap:
            log_ratio = leap(rng, walks, state.leaps, block, data.priors, theta)
        else:
            log_ratio = propose(rng, walks, block, data.priors, theta)
        new = _log_target(data, given, state, rows, block) if log_ratio > -np.inf else -np.inf
        accepted = settle(rng, walks, block, theta, log_ratio + new - now, 0.0 if is_leap else gain)
        if accepted:
            now = new
            if block == RIDGE_BLOCK:
                ensemble.accept_weights(rows.candidates)
    if block == RIDGE_BLOCK:
        ensemble.choose(rng, state, rows.candidates)
    elif block == LINE_BLOCK and not accepted:  # the later blocks read the lines
        _bend_lines(data, theta, rows.seen)
        _bend_unseen(data, theta, rows)


@kernel
def _sweep(
    rng: np.random.Generator,
    data: Data,
    given: Given,
    state: State,
    sick: Floats,
    candidates: Floats,
    done: int,
    warmup: int,
) -> bool:
    seen = update_onsets(rng, data, state, sick)
    everyone = add_the_unseen(rng, data, state.theta, sick, seen)
    if everyone < 0:
        return False
    rows = Rows(sick[:seen], sick[seen:everyone], candidates[: seen * ensemble.CANDIDATES])
    for block in range(len(STEPS)):
        if state.walks.sizes[block]:
            _move(rng, data, given, state, rows, block, adaptation_gain(done, warmup), done >= LEAP_FROM * warmup)
    learned = done - int(LEARN_FROM * warmup)
    if learned >= 0 and done < warmup:
        learn(state.walks, state.leaps, data.priors, state.theta, learned)
    return True


@kernel
def run(
    rng: np.random.Generator,
    data: Data,
    given: Given,
    state: State,
    sick: Floats,
    candidates: Floats,
    done: int,
    warmup: int,
    sweeps: int,
    out: Floats,
) -> bool:
    """Fill each row of `out` with `theta` after `sweeps` more sweeps. False if `sick` had too few rows."""
    for draw in range(len(out)):
        for sweep in range((done + draw) * sweeps, (done + draw + 1) * sweeps):
            if not _sweep(rng, data, given, state, sick, candidates, sweep, warmup * sweeps):
                return False
        for slot in range(h.SLOTS):
            out[draw, slot] = state.theta[slot]
    return True
