"""Sums each person's onset time over a few candidates, so that growth and detection can move far in one step.

A slow rise over a long time fits much like a quick, brief one, and with onset times held still the chain would creep
along that ridge. So each onset becomes one point of an evenly spaced grid, the parameters move on the sum over the
grid, and one point is drawn again. The onset sets the grid's offset, which makes this exact (Neal's ensemble, 2011).
"""

import math

import numpy as np

from ..base.arrays import Floats
from ..base.compiled import kernel
from . import hazards as h
from .onsets import (
    COLUMNS,
    ONSET,
    PERSON,
    Data,
    State,
    bend_row,
    list_row,
    log_proposed_density,
    proposed_duration,
    proposed_share,
    row_outcome,
)
from .trajectory import line, population, rise_sums

CANDIDATES = 4  # consecutive rows, per person with an onset
# Columns after those of `sick`: the part of a log weight that stays as it is, and the weights last tried and accepted.
FIXED, TRIED, ACCEPTED, CANDIDATE_COLUMNS = range(COLUMNS, COLUMNS + 4)


@kernel
def lay_out(data: Data, state: State, sick: Floats, candidates: Floats) -> None:
    for r in range(len(candidates)):
        i = int(sick[r // CANDIDATES, PERSON])
        end, noise = data.end[i], (state.noise[i, 0], state.noise[i, 1], state.noise[i, 2])
        share = (proposed_share(end - state.onset[i], end) + (r % CANDIDATES) / CANDIDATES) % 1
        onset = end - proposed_duration(share, end)
        rise = rise_sums(data.times, data.values, data.first[i], data.first[i + 1], onset)
        list_row(candidates, r, i, data.outcome[i], (onset, end), rise, noise)
        candidates[r, FIXED] = h.log_onset_density(state.theta, data.form, onset)
        candidates[r, FIXED] -= log_proposed_density(end - onset, end)


@kernel
def weigh(data: Data, theta: Floats, candidates: Floats) -> float:
    """Set each candidate's share of its person's weight, and return the sum of the logs of people's weights."""
    p, total = population(theta, data.centre), 0.0
    for first in range(0, len(candidates), CANDIDATES):
        straight, peak, whole = line(p, data.sums, int(candidates[first, PERSON])), -np.inf, 0.0
        for r in range(first, first + CANDIDATES):
            weight = candidates[r, FIXED] + bend_row(p, straight, candidates, r)
            weight += row_outcome(data.form, theta, candidates, r)
            candidates[r, TRIED] = weight if weight > -np.inf else -np.inf  # an overflow gives NaN
            peak = max(peak, candidates[r, TRIED])
        for r in range(first, first + CANDIDATES):
            candidates[r, TRIED] = math.exp(candidates[r, TRIED] - peak)
            whole += candidates[r, TRIED]
        for r in range(first, first + CANDIDATES):
            candidates[r, TRIED] /= whole
        total += peak + math.log(whole)
    return total


@kernel
def accept_weights(candidates: Floats) -> None:
    for r in range(len(candidates)):
        candidates[r, ACCEPTED] = candidates[r, TRIED]


@kernel
def choose(rng: np.random.Generator, state: State, candidates: Floats) -> None:
    """Draw each person's onset from their candidates."""
    for first in range(0, len(candidates), CANDIDATES):
        left = rng.random()
        for r in range(first, first + CANDIDATES):
            left -= candidates[r, ACCEPTED]
            if left < 0:
                state.onset[int(candidates[r, PERSON])] = candidates[r, ONSET]
                break
