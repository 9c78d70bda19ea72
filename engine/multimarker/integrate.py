"""The kernels that score a visit: the log likelihood ratio of "diagnosed within the horizon" against "cancer-free".

Let s be the years from a marker's changepoint to this visit, and δ the years from this visit to diagnosis, so that
the lead time is s + δ. The values depend on s alone, through G(s) = E[exp(γA − γ²B/2)] over the slope γ. So

    R(δ) = P(L < δ) + ∫ G(s)·p(s + δ) ds         for each marker
    ratio = mean over δ of Σ_I P(I)·Π R(δ)^I

γ is integrated by Gauss-Hermite about its mode, s by adaptive Simpson, and δ over equal cells. All stays in logs or
relative to a peak, because one high value can make G enormous and narrow.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from .model import BASELINE, BETWEEN, SLOPE_MEAN, SLOPE_VARIANCE, WIDTH, WITHIN
from .rise import START, field_log_weights, fill_pieces, log_mean_ratio, person_level, piece_at, rise_sums, rise_terms

CELLS = 12  # of δ
MOST_NODES = 2_000  # of s, for one marker at one visit
_TOLERANCE = 0.1  # a panel is halved while its greatest possible mass × roughness² is over this share of the integral
_MOST_KINKS = 64  # with more visits than this within the longest lead, the panels span several
_NEGLIGIBLE = 12.0  # in log G, below its peak


class Draws(NamedTuple):
    theta: Floats  # (draws, slots)
    lead_cdf: Floats  # (draws, markers, points), evenly spaced from 0 to the marker's limit
    max_leads: Floats
    horizon: float


class Scratch(NamedTuple):
    recent: Floats  # (2, most visits): the lags and values within the longest lead, latest first
    pieces: Floats  # (markers, most visits + 1, COLUMNS)
    sums: Floats  # (markers, 4): one person's values so far: their count, mean, scatter, and the number of pieces
    panels: Floats  # (MOST_NODES, 5): start, stop, and log G at the start, middle and stop
    ratios: Floats  # (markers, CELLS + 1): R(δ) relative to e^peak, then the peak
    field: Floats  # (2, markers + 1)
    logs: Floats  # (2, draws): the log likelihoods with and without disease


class Given(NamedTuple):
    """All that G needs, besides the visits."""

    level: tuple[float, float]
    within: float
    slope_mean: float
    slope_variance: float


@kernel
def _log_g(pieces: Floats, e: Given, s: float, peak: float) -> float:
    a, b = rise_terms(rise_sums(pieces, s), e.level, e.within)
    return log_mean_ratio(a, b, e.slope_mean, e.slope_variance, peak - _NEGLIGIBLE / 2)


@kernel
def _panels(pieces: Floats, e: Given, max_lead: float, panels: Floats) -> tuple[int, float]:
    """Cut (0, max_lead) into panels on which Simpson's rule fits G. Returns their number and the peak of log G."""
    count, peak, start, left = 0, 0.0, 0.0, 0.0
    while start < max_lead:  # G has a kink at each visit, and changes fastest near s = 0
        following = piece_at(pieces, start * (1.3 if len(pieces) > _MOST_KINKS + 1 else 1.0)) + 1
        stop = min(max_lead, start + max(max_lead / 16, min(2 * start, max_lead / 3)))
        if following < len(pieces) and count < MOST_NODES // 2:
            stop = min(stop, pieces[following, START])
        middle, right = _log_g(pieces, e, (start + stop) / 2, peak), _log_g(pieces, e, stop, peak)
        panels[count, 0], panels[count, 1], panels[count, 2], panels[count, 3], panels[count, 4] = (
            start,
            stop,
            left,
            middle,
            right,
        )
        count, peak, start, left = count + 1, max(peak, middle, right), stop, right
    while count < MOST_NODES:
        total, worst, worst_error = 0.25 * max_lead * math.exp(-peak), 0, 0.0
        for j in range(count):
            left, middle, right = panels[j, 2] - peak, panels[j, 3] - peak, panels[j, 4] - peak
            width, sag, top = panels[j, 1] - panels[j, 0], abs(middle - (left + right) / 2), max(left, middle, right)
            if top + sag > -_NEGLIGIBLE:  # a spike between the nodes can be as high as this
                total += width * math.exp(top) / 2
                roughness = min(1.0, sag + (right - left) ** 2 / 8)
                error = width * math.exp(min(top + sag, 50.0)) * roughness**2
                if error > worst_error:
                    worst, worst_error = j, error
        if worst_error <= _TOLERANCE * total:
            break
        start, stop, middle = panels[worst, 0], panels[worst, 1], panels[worst, 3]
        panels[count, 0], panels[count, 1], panels[count, 2], panels[count, 4] = (
            (start + stop) / 2,
            stop,
            middle,
            panels[worst, 4],
        )
        panels[worst, 1], panels[worst, 4] = (start + stop) / 2, middle
        for j in (worst, count):
            panels[j, 3] = _log_g(pieces, e, (panels[j, 0] + panels[j, 1]) / 2, peak)
            peak = max(peak, panels[j, 3])
        count += 1
    return count, peak


@kernel
def _cdf(table: Floats, position: float) -> float:
    """Linear interpolation, at a position counted in the table's steps."""
    if not position < len(table) - 1:
        return 1.0
    j = int(position)
    return float(table[j] + (position - j) * (table[j + 1] - table[j]))


@kernel
def _marker_ratios(model: Draws, scratch: Scratch, draw: int, k: int, e: Given) -> None:
    """Fill row k of `scratch.ratios` with the mean of R over each cell of δ."""
    panels, ratios, table = scratch.panels, scratch.ratios, model.lead_cdf[draw, k]
    count, peak = _panels(scratch.pieces[k, : int(scratch.sums[k, 3])], e, model.max_leads[k], panels)
    cell, steps = model.horizon / CELLS, (len(table) - 1) / model.max_leads[k]
    base = math.exp(-peak)
    for m in range(CELLS):
        ratios[k, m] = base * _cdf(table, (m + 0.5) * cell * steps)
    ratios[k, CELLS] = peak
    for j in range(count):
        for node in range(3):
            if panels[j, 2 + node] > peak - _NEGLIGIBLE:
                width = panels[j, 1] - panels[j, 0]
                mass = math.exp(panels[j, 2 + node] - peak) * width * (4 if node == 1 else 1) / (6 * cell)
                position = (panels[j, 0] + node * width / 2) * steps
                below = _cdf(table, position)
                for m in range(CELLS):
                    above = _cdf(table, position + (m + 1) * cell * steps)
                    ratios[k, m] += mass * (above - below)
                    below = above


@kernel
def _log_joint_ratio(theta: Floats, ratios: Floats, field: Floats) -> float:
    """The sum over patterns needs only Π(1 + R·z), whose coefficient of z^s covers the patterns with s signals."""
    markers, weights, coefficients = len(ratios), field[0], field[1]
    field_log_weights(theta[-2], theta[-1], weights)
    peaks = total = 0.0
    for k in range(markers):
        peaks += ratios[k, CELLS]
        ratios[k, CELLS] = math.exp(-ratios[k, CELLS])
    for s in range(markers + 1):
        weights[s] = math.exp(weights[s])
    for m in range(CELLS):
        coefficients[0] = 1
        for k in range(markers):
            coefficients[k + 1] = 0
            for s in range(k + 1, 0, -1):
                coefficients[s] = coefficients[s] * ratios[k, CELLS] + coefficients[s - 1] * ratios[k, m]
            coefficients[0] *= ratios[k, CELLS]
        for s in range(markers + 1):
            total += weights[s] * coefficients[s]
    return peaks + math.log(max(total / CELLS, 1e-300))


@kernel
def _log_sum_exp(logs: Floats) -> float:
    peak, total = -np.inf, 0.0
    for value in logs:
        peak = max(peak, value)
    for value in logs:
        total += math.exp(value - peak)
    return peak + math.log(total)


@kernel
def _add_marker(model: Draws, scratch: Scratch, draw: int, k: int) -> float:
    """Work out marker k's ratios, and return the log likelihood of its values without disease, less a constant."""
    theta, count, mean, scatter = (
        model.theta[draw, k * WIDTH :],
        scratch.sums[k, 0],
        scratch.sums[k, 1],
        scratch.sums[k, 2],
    )
    level = person_level(count, count * mean, theta[BASELINE], theta[BETWEEN], theta[WITHIN])
    _marker_ratios(model, scratch, draw, k, Given(level, theta[WITHIN], theta[SLOPE_MEAN], theta[SLOPE_VARIANCE]))
    spread = theta[WITHIN] + count * theta[BETWEEN]
    squares = scatter / theta[WITHIN] + count * (mean - theta[BASELINE]) ** 2 / spread
    return float(-0.5 * (squares + (count - 1) * math.log(theta[WITHIN]) + math.log(spread)))


@kernel
def _take_visit(times: Floats, values: Floats, max_lead: float, scratch: Scratch, k: int) -> None:
    """Bring marker k's sums and pieces up to the last of a person's visits so far."""
    sums, lags, recent, count = scratch.sums[k], scratch.recent[0], scratch.recent[1], 0
    if not math.isnan(values[-1]):
        change = values[-1] - sums[1]
        sums[0] += 1
        sums[1] += change / sums[0]
        sums[2] += change * (values[-1] - sums[1])
    for j in range(len(times) - 1, -1, -1):
        if times[-1] - times[j] >= max_lead:
            break
        if not math.isnan(values[j]):
            lags[count], recent[count] = times[-1] - times[j], values[j]
            count += 1
    fill_pieces(lags[:count], recent[:count], scratch.pieces[k])
    sums[3] = count + 1


@kernel
def score_visits(model: Draws, first: Ints, times: Floats, values: Floats, scratch: Scratch, out: Floats) -> None:
    """Score each visit from it and the person's earlier ones. A visit with none of the markers is left as it is."""
    markers, draws = len(values), len(model.theta)
    for person in range(len(first) - 1):
        scratch.sums[:] = 0.0
        for visit in range(first[person], first[person + 1]):
            seen = False
            for k in range(markers):
                seen |= not math.isnan(values[k, visit])
                so_far = slice(first[person], visit + 1)
                _take_visit(times[so_far], values[k, so_far], model.max_leads[k], scratch, k)
            if not seen:
                continue
            for draw in range(draws):
                healthy = 0.0
                for k in range(markers):
                    healthy += _add_marker(model, scratch, draw, k)
                scratch.logs[0, draw] = healthy + _log_joint_ratio(model.theta[draw], scratch.ratios, scratch.field)
                scratch.logs[1, draw] = healthy
            out[visit] = _log_sum_exp(scratch.logs[0]) - _log_sum_exp(scratch.logs[1])
