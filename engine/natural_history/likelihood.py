"""Each person's likelihood given the population parameters, with their line and hidden times integrated out.

    L = p(values | no onset)·[S₀(end) + ∫ f₀(T)·E_noise(weight·outcome) dT] / P(undiagnosed at entry)

Time since onset is integrated by Gauss-Legendre on a log-like scale, and the noise by a small Gauss-Hermite rule. The
chance of being undiagnosed depends on age alone, so it is worked out at a few ages and interpolated.
"""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..base.compiled import kernel
from . import hazards as h
from .onsets import NO_RISE, Data
from .trajectory import Line, Population, bend, line, line_log_likelihood, population, rise_sums

RECENT_YEARS = 2.0  # time since onset is integrated on the scale of log(it + this)
_AGES = 8  # at which P(undiagnosed) is worked out
_NEGLIGIBLE = 9.0  # in logs, below the largest term
_SUSPECT = 1.5  # in logs: a control whose odds of an onset are within this of even gets the fine rule, as a case does


class Rules(NamedTuple):
    """Quadrature rules, one row per node, with the weight last."""

    coarse_times: Floats
    fine_times: Floats
    coarse_noise: Floats  # each of these two has its middle alone, then the rule
    fine_noise: Floats
    wide_noise: Floats  # for a person with no values, whose line is far less certain


def time_rule(count: int) -> Floats:
    nodes, weights = np.polynomial.legendre.leggauss(count)
    return np.column_stack([(nodes + 1) / 2, weights / 2])


def noise_rule(*counts: int) -> Floats:
    """A product rule over a person's noise."""
    axes = [np.polynomial.hermite_e.hermegauss(count) for count in counts]
    nodes, weights = (np.array(np.meshgrid(*part, indexing="ij")).reshape(3, -1) for part in zip(*axes, strict=True))
    return np.column_stack(
        [nodes[0], nodes[1], special.ndtr(nodes[2]), weights.prod(axis=0) / weights.prod(axis=0).sum()]
    )


def usual_rules() -> Rules:
    half = noise_rule(2, 2, 4)[[0, 5, 6, 3, 12, 9, 10, 15]] * [1, 1, 1, 2]  # as exact as the whole, to the third degree
    middle = noise_rule(1, 1, 1)
    return Rules(
        time_rule(20), time_rule(80), np.r_[middle, half], np.r_[middle, noise_rule(2, 2, 4)], noise_rule(3, 3, 9)
    )


@kernel
def _at_onset(
    data: Data, theta: Floats, p: Population, i: int, straight: Line, duration: float, noise: Floats
) -> float:
    """f₀(T)·E_noise(weight·outcome), in logs."""
    onset, peak, total = data.end[i] - duration, -np.inf, 0.0
    rise = rise_sums(data.times, data.values, data.first[i], data.first[i + 1], onset)
    for j in range(len(noise)):
        term, level, growth, _ = bend(p, straight, rise, (noise[j, 0], noise[j, 1], noise[j, 2]), onset)
        term += h.log_outcome(theta, data.form, data.outcome[i], level, growth, duration)
        if rise[0] == 0 and not data.detection_follows_marker and data.outcome[i] <= h.DIAGNOSED:
            peak, total = term, 1.0  # the line plays no part
            break
        if term > peak:
            peak, total = term, total * math.exp(peak - term) + noise[j, 3]
        elif term > -np.inf:
            total += noise[j, 3] * math.exp(term - peak)
    return float(h.log_onset_density(theta, data.form, onset) + peak + math.log(total))


@kernel
def _integral(
    data: Data, theta: Floats, i: int, times: Floats, noise: Floats, scratch: Floats, healthy: float
) -> float:
    """log ∫ dT. The middle of the noise first shows which times matter, beside each other and beside `healthy`."""
    p, span = population(theta, data.centre), math.log1p(data.end[i] / RECENT_YEARS)
    straight, peak, total = line(p, data.sums, i), healthy, -np.inf
    for j in range(len(times)):
        duration = RECENT_YEARS * math.expm1(times[j, 0] * span)
        scratch[0, j], scratch[1, j] = duration, math.log(times[j, 1] * span * (duration + RECENT_YEARS))
        scratch[2, j] = scratch[1, j] + _at_onset(data, theta, p, i, straight, duration, noise[:1])
        peak = max(peak, scratch[2, j])
    for j in range(len(times)):
        if not scratch[2, j] < peak - _NEGLIGIBLE:
            scratch[2, j] = scratch[1, j] + _at_onset(data, theta, p, i, straight, scratch[0, j], noise[1:])
        total = np.logaddexp(total, scratch[2, j])
    return total


@kernel
def people_log_likelihoods(data: Data, theta: Floats, rules: Rules, scratch: Floats, out: Floats) -> None:
    """Fill `out` for the people who have values, before the division for delayed entry."""
    for i in range(data.measured):
        healthy = sick = -np.inf
        if data.outcome[i] == h.UNDIAGNOSED:
            healthy = h.log_onset_survival(theta, data.form, data.end[i])
            if data.end[i] > 0:
                sick = _integral(data, theta, i, rules.coarse_times, rules.coarse_noise, scratch, healthy)
        if not sick < healthy - _SUSPECT:
            sick = _integral(data, theta, i, rules.fine_times, rules.fine_noise, scratch, healthy)
        out[i] = np.logaddexp(healthy, sick) + line_log_likelihood(population(theta, data.centre), data.sums, i, i + 1)


@kernel
def log_undiagnosed(data: Data, theta: Floats, rules: Rules, times: Floats, out: Floats) -> None:
    """Fill `out` with log P(undiagnosed) at each of `times`, for someone about whom nothing is known."""
    p, noise = population(theta, data.centre), rules.wide_noise
    unmeasured = line(p, data.sums, len(data.end))
    for a in range(len(times)):
        out[a] = math.exp(h.log_onset_survival(theta, data.form, times[a]))
    for j in range(len(noise) if data.detection_follows_marker else 1):
        _, start, growth, slope = bend(p, unmeasured, NO_RISE, (noise[j, 0], noise[j, 1], noise[j, 2]), 0.0)
        share = noise[j, 3] if data.detection_follows_marker else 1.0
        for a in range(len(times)):
            span = math.log1p(times[a] / RECENT_YEARS)
            for n in range(len(rules.coarse_times)):
                node, weight = rules.coarse_times[n, 0], rules.coarse_times[n, 1]
                u = RECENT_YEARS * math.expm1(node * span)
                term = h.log_outcome(theta, data.form, h.UNDIAGNOSED, start + slope * (times[a] - u), growth, u)
                if term > -np.inf:
                    term += h.log_onset_density(theta, data.form, times[a] - u)
                    out[a] += share * weight * span * (u + RECENT_YEARS) * math.exp(term)
    for a in range(len(times)):
        out[a] = math.log(out[a])


def log_likelihoods(data: Data, thetas: Floats) -> Floats:
    """(draws, people), for `thetas` of (draws, slots). Controls that were not sampled come last."""
    rules, out = usual_rules(), np.empty((len(thetas), len(data.end)))
    wanted = np.r_[data.entry, data.end[data.measured :]]
    span = (wanted.min(), wanted.max() + 1e-3) if wanted.size else (0, 1)
    times = span[0] + (np.polynomial.chebyshev.chebpts1(_AGES) + 1) / 2 * (span[1] - span[0])
    at_times, scratch = np.zeros((len(thetas), _AGES)), np.empty((3, len(rules.fine_times)))
    for theta, row, undiagnosed in zip(np.ascontiguousarray(thetas), out, at_times, strict=True):
        people_log_likelihoods(data, theta, rules, scratch, row)
        if wanted.size:
            log_undiagnosed(data, theta, rules, times, undiagnosed)
    at_nodes, at_wanted = (
        np.polynomial.chebyshev.chebvander(2 * (t - span[0]) / (span[1] - span[0]) - 1, _AGES - 1)
        for t in (times, wanted)
    )
    with np.errstate(invalid="ignore"):
        interpolated = at_times @ (at_wanted @ np.linalg.inv(at_nodes)).T
        out[:, data.measured :] = interpolated[:, len(data.entry) :]
        if data.entry.size:
            out -= interpolated[:, : len(data.entry)]
    return np.where(np.isfinite(out), out, -np.inf)
