"""Draw the cases' signals, slopes and leads, given the population's parameters."""

import math

import numpy as np

from ..base.arrays import Bools, Floats
from ..base.compiled import kernel
from . import nodes as n
from .grid import Series, Visits, series_of
from .likelihood import FLAT, RISEN, TOTAL, Data, Scratch, log_ratio
from .model import BASELINE, BETWEEN, LEAD_MEAN, LEAD_VARIANCE, SLOPE_MEAN, SLOPE_VARIANCE, WIDTH, WITHIN
from .rise import COLUMNS, fill_pieces, person_level, rise_sums, rise_terms

_MOVES = 6


def draw_rises(
    rng: np.random.Generator, data: Data, visits: Visits, first: int, thetas: Floats, signals: Bools, rises: Floats
) -> None:
    """For the cases of one rule, which begin at case `first`.

    Fills `signals`, (thetas, markers, cases). `rises`, (thetas, 2, markers, cases), comes with log slopes and leads
    from their priors, which are replaced wherever the values bear on them.
    """
    pieces = np.empty((np.diff(visits.first).max() + 1, COLUMNS))
    for theta, own_signals, own_rises in zip(thetas, signals, rises, strict=True):
        log_ratio(data, theta, np.empty(len(theta)))
        _draw(rng, data, visits, first, theta, pieces, own_signals, own_rises)


@kernel
def _draw(
    rng: np.random.Generator,
    data: Data,
    visits: Visits,
    first: int,
    theta: Floats,
    pieces: Floats,
    signals: Bools,
    rises: Floats,
) -> None:
    flat, rule, scratch = data
    for c in range(signals.shape[1]):
        _draw_signals(rng, scratch, c, signals[:, c])
        for k in range(len(signals)):
            if signals[k, c] and scratch.cases[TOTAL, k, c]:
                j, left = rule.first[k, c], rng.random() * scratch.cases[TOTAL, k, c]
                while left > scratch.masses[k, j] and j + 1 < rule.first[k, c + 1]:
                    j, left = j + 1, left - scratch.masses[k, j]
                log_slope = rule.anchors[k, n.LOG_SLOPE, c] + rule.nodes[k, n.LOG_SLOPE, j]
                lead = rule.anchors[k, n.LEAD, c] + rule.nodes[k, n.LEAD, j]
                series, own, limit = series_of(visits, k, first + c), theta[k * WIDTH :], flat.max_leads[k]
                fill_pieces(series.lags, series.values, pieces)
                rises[0, k, c], rises[1, k, c] = _wander(
                    rng, series, pieces[: len(series.lags) + 1], own, limit, log_slope, lead
                )


@kernel
def _draw_signals(rng: np.random.Generator, scratch: Scratch, c: int, signals: Bools) -> None:
    """First how many markers signal, and then which, from the last marker back."""
    products, count, total = scratch.products, 0, 0.0
    for s in range(len(signals) + 1):
        weight = scratch.field[s] * products[len(signals), s, c]
        total += weight
        count = s if rng.random() * total < weight else count
    for k in range(len(signals) - 1, -1, -1):
        without = products[k, count, c] * scratch.cases[FLAT, k, c]
        risen = products[k, count - 1, c] * scratch.cases[RISEN, k, c] if count else 0.0
        signals[k] = rng.random() * (without + risen) < risen
        count -= signals[k]


@kernel
def _wander(
    rng: np.random.Generator,
    series: Series,
    pieces: Floats,
    theta: Floats,
    max_lead: float,
    log_slope: float,
    lead: float,
) -> tuple[float, float]:
    """A few Metropolis moves of many sizes, which take a draw off its node and leave its distribution as it is."""
    height = _log_density(series, pieces, theta, log_slope, lead)
    for _ in range(_MOVES):
        size = rng.random() ** 2
        new_slope = log_slope + size * rng.standard_normal() * math.sqrt(theta[SLOPE_VARIANCE])
        new_lead = lead + size * rng.standard_normal() * min(math.sqrt(theta[LEAD_VARIANCE]), max_lead / 4)
        if 0 < new_lead < max_lead:
            reached = _log_density(series, pieces, theta, new_slope, new_lead)
            if reached > height - rng.standard_exponential():
                height, log_slope, lead = reached, new_slope, new_lead
    return log_slope, lead


@kernel
def _log_density(series: Series, pieces: Floats, theta: Floats, log_slope: float, lead: float) -> float:
    level, share = person_level(series.size, series.size * series.mean, theta[BASELINE], theta[BETWEEN], theta[WITHIN])
    sums, slope = rise_sums(pieces, lead), math.exp(log_slope)
    a, b = rise_terms(sums, (level - series.mean, share), theta[WITHIN])
    squares = (log_slope - theta[SLOPE_MEAN]) ** 2 / theta[SLOPE_VARIANCE] + (lead - theta[LEAD_MEAN]) ** 2 / theta[
        LEAD_VARIANCE
    ]
    return float(slope * (a - slope * b / 2) - squares / 2)
