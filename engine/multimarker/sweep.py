"""The multi-marker sampler's kernels. They update the state in place.

Baselines are integrated out, so controls enter through a few sums, whatever their number. A case's lead time and
slope exist only while its marker signals, so silent markers do not slow the population parameters down.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.compiled import kernel
from ..mcmc.normal import normal_cdf
from ..mcmc.walk import FIRST, SECOND, Walks, adaptation_gain, propose, settle
from .model import BASELINE, BETWEEN, LEAD_MEAN, LEAD_VARIANCE, SLOPE_MEAN, SLOPE_VARIANCE, WIDTH, WITHIN
from .rise import field_log_weights, person_level, rise_sums, rise_terms, slope_peak

SIZE, PEOPLE, MEANS, SQUARED_MEANS = range(4)  # of the people who have one same number of values
NOISE_WALK, LEAD_WALK, RIDGE_WALK, WALKS = range(4)  # each marker's walks, and their number; the field's comes last
WALK_STEPS = 3
T_SCALE = 0.85  # of a t proposal, per SD of the normal that it stands in for


class Data(NamedTuple):
    """Values are centred on `centre`, which keeps sums of squares accurate. The first axis is the marker."""

    centre: Floats  # the controls' mean
    spread: Floats  # and their variance
    groups: Floats  # (markers, groups, 4): everyone's mean values, as if nothing rose
    scatter: Floats  # the sum of squares within people, as if nothing rose
    group: Ints  # (markers, cases)
    total: Floats  # (markers, cases): the sum of the case's values
    first: Ints  # (markers, cases + 1): where the case's visits within max_lead begin, latest first
    lags: Floats
    values: Floats
    priors: Floats
    max_leads: Floats


class State(NamedTuple):
    theta: Floats
    signals: Bools  # (markers, cases)
    lead: Floats
    log_slope: Floats
    walks: Walks
    group_scratch: Floats  # like one marker's groups
    field_scratch: Floats  # (2, markers + 1)


@kernel
def _weigh(
    terms: tuple[float, float], slope: tuple[float, float], log_slope: float, uniform: float
) -> tuple[float, float]:
    """A log slope, and its log importance weight: likelihood ratio × prior / proposal.

    A NaN `log_slope` is drawn from the proposal by `uniform`. That is a t with two degrees of freedom: the likelihood
    is flat for small slopes, and with lighter tails a chain that strayed there would never leave.
    """
    a, b = terms
    mean, variance = slope
    centre, _, precision = slope_peak(a, b, mean, variance, 0.7)
    scale = T_SCALE / math.sqrt(precision)
    if math.isnan(log_slope):
        log_slope = centre + scale * (2 * uniform - 1) / math.sqrt(2 * uniform * (1 - uniform))
    gamma, tail = math.exp(log_slope), 2 + ((log_slope - centre) / scale) ** 2
    densities = 0.5 * math.log(scale**2 * tail**3 / (2 * math.pi * variance))
    return log_slope, gamma * (a - 0.5 * gamma * b) - 0.5 * (log_slope - mean) ** 2 / variance + densities


@kernel
def _log_lead_mass(mean: float, variance: float, max_lead: float) -> float:
    """log P(0 < L < max_lead) before the cut, from the nearer tail so that it keeps its digits."""
    sd, offset = math.sqrt(variance), abs(mean - max_lead / 2)
    return math.log(max(normal_cdf((max_lead / 2 - offset) / sd) - normal_cdf((-max_lead / 2 - offset) / sd), 1e-300))


@kernel
def _update_cases(rng: np.random.Generator, data: Data, state: State, k: int) -> None:
    """Move (I, L, γ) of every case for marker k. New lead times are uniform, and γ is proposed given L."""
    theta, signals, leads, log_slopes = state.theta, state.signals, state.lead, state.log_slope
    lags, values, max_lead, at = data.lags, data.values, data.max_leads[k], k * WIDTH
    baseline, between, within = theta[at + BASELINE] - data.centre[k], theta[at + BETWEEN], theta[at + WITHIN]
    slope = theta[at + SLOPE_MEAN], theta[at + SLOPE_VARIANCE]
    lead_mean, lead_variance = theta[at + LEAD_MEAN], theta[at + LEAD_VARIANCE]
    lead_constant = math.log(max_lead / math.sqrt(2 * math.pi * lead_variance))
    lead_constant -= _log_lead_mass(lead_mean, lead_variance, max_lead)
    for c in range(signals.shape[1]):
        first, stop = data.first[k, c], data.first[k, c + 1]
        level = person_level(data.groups[k, data.group[k, c], SIZE], data.total[k, c], baseline, between, within)
        weight = -np.inf
        # Weigh the present rise, if any; try a fresh one; and try one nearby, at a random scale.
        for move in range(0 if signals[k, c] else 1, 3 if signals[k, c] else 2):
            if move == 0:
                lead = leads[k, c]
            elif move == 1:
                lead = max_lead * rng.random()
            else:
                lead = leads[k, c] + 0.2 * max_lead * (2 * rng.random() - 1) ** 3
            if not 0 < lead < max_lead:
                continue
            terms = rise_terms(rise_sums(lags, values, first, stop, lead), level, within)
            log_slope, new = _weigh(terms, slope, log_slopes[k, c] if move == 0 else np.nan, rng.random())
            new += lead_constant - 0.5 * (lead - lead_mean) ** 2 / lead_variance
            if new - weight > -rng.standard_exponential():
                leads[k, c], log_slopes[k, c], weight = lead, log_slope, new
        others = -int(signals[k, c])
        for other in range(signals.shape[0]):
            others += signals[other, c]
        log_odds = theta[-2] + theta[-1] * others + weight
        if (-log_odds if signals[k, c] else log_odds) > -rng.standard_exponential():
            signals[k, c] = not signals[k, c]


@kernel
def _noise_log_likelihood(groups: Floats, scatter: float, mean: float, between: float, within: float) -> float:
    deviance, freedom = scatter / within, 0.0
    for g in range(len(groups)):
        size, people = groups[g, SIZE], groups[g, PEOPLE]
        if size > 0:
            variance = between + within / size
            squares = groups[g, SQUARED_MEANS] - 2 * mean * groups[g, MEANS] + people * mean * mean
            deviance += people * math.log(variance) + squares / variance
            freedom += people * (size - 1)
    return -0.5 * (deviance + freedom * math.log(within))


@kernel
def _take_out_rises(data: Data, state: State, k: int, groups: Floats) -> float:
    """Fill `groups` with the sums of the values less the cases' rises, and return their scatter."""
    for g in range(len(groups)):
        for column in range(4):
            groups[g, column] = data.groups[k, g, column]
    scatter: float = data.scatter[k]
    for c in range(state.signals.shape[1]):
        g = data.group[k, c]
        if state.signals[k, c] and groups[g, SIZE] > 0:
            sx, sxx, sxy = rise_sums(data.lags, data.values, data.first[k, c], data.first[k, c + 1], state.lead[k, c])
            gamma, size = math.exp(state.log_slope[k, c]), groups[g, SIZE]
            before, after = data.total[k, c] / size, (data.total[k, c] - gamma * sx) / size
            groups[g, MEANS] += after - before
            groups[g, SQUARED_MEANS] += after**2 - before**2
            scatter += gamma * (gamma * sxx - 2 * sxy) - size * (after**2 - before**2)
    return scatter


@kernel
def _update_baseline(rng: np.random.Generator, data: Data, state: State, k: int, gain: float) -> None:
    theta, priors, at, walk = state.theta, data.priors, k * WIDTH, WALKS * k + NOISE_WALK
    groups = state.group_scratch
    scatter = _take_out_rises(data, state, k, groups)
    precision = 1 / priors[at + BASELINE, SECOND]
    pull = (priors[at + BASELINE, FIRST] - data.centre[k]) * precision
    for g in range(len(groups)):
        if groups[g, SIZE] > 0:
            variance = theta[at + BETWEEN] + theta[at + WITHIN] / groups[g, SIZE]
            precision += groups[g, PEOPLE] / variance
            pull += groups[g, MEANS] / variance
    mean = pull / precision + rng.standard_normal() / math.sqrt(precision)
    theta[at + BASELINE] = data.centre[k] + mean
    now = _noise_log_likelihood(groups, scatter, mean, theta[at + BETWEEN], theta[at + WITHIN])
    for _ in range(WALK_STEPS):
        log_ratio = propose(rng, state.walks, walk, priors, theta)
        new = _noise_log_likelihood(groups, scatter, mean, theta[at + BETWEEN], theta[at + WITHIN])
        if settle(rng, state.walks, walk, theta, log_ratio + new - now, gain):
            now = new


@kernel
def _moments(values: Floats, signals: Bools, k: int) -> tuple[float, float, float]:
    """The count, sum and sum of squares over the cases in which marker k signals."""
    count = total = squares = 0.0
    for c in range(signals.shape[1]):
        if signals[k, c]:
            count += 1
            total += values[k, c]
            squares += values[k, c] ** 2
    return count, total, squares


@kernel
def _squares_about(moments: tuple[float, float, float], mean: float) -> float:
    return moments[2] - 2 * mean * moments[1] + moments[0] * mean * mean


@kernel
def _update_slopes(rng: np.random.Generator, priors: Floats, state: State, k: int) -> None:
    theta, mean, variance = state.theta, k * WIDTH + SLOPE_MEAN, k * WIDTH + SLOPE_VARIANCE
    moments = _moments(state.log_slope, state.signals, k)
    precision = 1 / priors[mean, SECOND] + moments[0] / theta[variance]
    pull = priors[mean, FIRST] / priors[mean, SECOND] + moments[1] / theta[variance]
    theta[mean] = pull / precision + rng.standard_normal() / math.sqrt(precision)
    scale = priors[variance, SECOND] + _squares_about(moments, theta[mean]) / 2
    theta[variance] = scale / rng.standard_gamma(priors[variance, FIRST] + moments[0] / 2)


@kernel
def _lead_log_likelihood(moments: tuple[float, float, float], mean: float, variance: float, max_lead: float) -> float:
    log_normaliser = 0.5 * math.log(variance) + _log_lead_mass(mean, variance, max_lead)
    return -0.5 * _squares_about(moments, mean) / variance - moments[0] * log_normaliser


@kernel
def _on_ridge(data: Data, state: State, k: int, c: int, before: tuple[float, float]) -> tuple[float, float, float]:
    """A case's log slope and lead, carried from the slopes' mean and variance `before` to those in `theta`.

    The log slope keeps its z-score, so its prior cancels its Jacobian; the third result is the lead's log Jacobian. A
    brief rise keeps its height at the last visit. A long one moves less, so that it never passes `max_lead`.
    """
    theta, at, lead, first = state.theta, k * WIDTH, state.lead[k, c], data.first[k, c]
    spread = math.sqrt(theta[at + SLOPE_VARIANCE] / before[1])
    log_slope = theta[at + SLOPE_MEAN] + spread * (state.log_slope[k, c] - before[0])
    if first == data.first[k, c + 1] or lead <= data.lags[first]:
        return log_slope, lead, 0.0
    seen, shrink = lead - data.lags[first], state.log_slope[k, c] - log_slope
    factor = math.exp(shrink)
    damping = 1 + (factor - 1) * seen / (data.max_leads[k] - data.lags[first])
    return log_slope, data.lags[first] + seen * factor / damping, shrink - 2 * math.log(damping)


@kernel
def _ridge_log_density(data: Data, state: State, k: int, before: tuple[float, float]) -> float:
    """Of the carried cases' values and leads, with the Jacobian."""
    theta, lags, values, at = state.theta, data.lags, data.values, k * WIDTH
    baseline, between, within = theta[at + BASELINE] - data.centre[k], theta[at + BETWEEN], theta[at + WITHIN]
    total = count = leads = squares = 0.0
    for c in range(state.signals.shape[1]):
        if state.signals[k, c]:
            log_slope, lead, log_jacobian = _on_ridge(data, state, k, c, before)
            level = person_level(data.groups[k, data.group[k, c], SIZE], data.total[k, c], baseline, between, within)
            a, b = rise_terms(rise_sums(lags, values, data.first[k, c], data.first[k, c + 1], lead), level, within)
            gamma = math.exp(log_slope)
            total += gamma * (a - 0.5 * gamma * b) + log_jacobian
            count, leads, squares = count + 1, leads + lead, squares + lead * lead
    moments = count, leads, squares
    return total + _lead_log_likelihood(moments, theta[at + LEAD_MEAN], theta[at + LEAD_VARIANCE], data.max_leads[k])


@kernel
def _slide_slopes(rng: np.random.Generator, data: Data, state: State, k: int, gain: float) -> None:
    """Move the slopes' mean and variance and the leads' mean, and carry every case along.

    One high value fixes a rise's height but not its slope, and the other moves cross that ridge slowly.
    """
    theta, at, walk = state.theta, k * WIDTH, WALKS * k + RIDGE_WALK
    before = theta[at + SLOPE_MEAN], theta[at + SLOPE_VARIANCE]
    now = _ridge_log_density(data, state, k, before)
    for _ in range(WALK_STEPS):
        log_ratio = propose(rng, state.walks, walk, data.priors, theta)
        new = _ridge_log_density(data, state, k, before)
        if settle(rng, state.walks, walk, theta, log_ratio + new - now, gain):
            now = new
    for c in range(state.signals.shape[1]):
        if state.signals[k, c]:
            state.log_slope[k, c], state.lead[k, c], _ = _on_ridge(data, state, k, c, before)


@kernel
def _update_leads(rng: np.random.Generator, data: Data, state: State, k: int, gain: float) -> None:
    theta, at, walk = state.theta, k * WIDTH, WALKS * k + LEAD_WALK
    moments = _moments(state.lead, state.signals, k)
    now = _lead_log_likelihood(moments, theta[at + LEAD_MEAN], theta[at + LEAD_VARIANCE], data.max_leads[k])
    for _ in range(WALK_STEPS):
        log_ratio = propose(rng, state.walks, walk, data.priors, theta)
        new = _lead_log_likelihood(moments, theta[at + LEAD_MEAN], theta[at + LEAD_VARIANCE], data.max_leads[k])
        if settle(rng, state.walks, walk, theta, log_ratio + new - now, gain):
            now = new


@kernel
def _field_log_likelihood(theta: Floats, tally: Floats, scratch: Floats) -> float:
    field_log_weights(theta[-2], theta[-1], scratch)
    total = 0.0
    for s in range(len(tally)):
        total += tally[s] * scratch[s]
    return total


@kernel
def _update_field(rng: np.random.Generator, priors: Floats, state: State, gain: float) -> None:
    markers, cases = state.signals.shape
    tally, scratch = state.field_scratch[0], state.field_scratch[1]
    for s in range(markers + 1):
        tally[s] = 0
    for c in range(cases):
        signalling = 0
        for k in range(markers):
            signalling += state.signals[k, c]
        tally[signalling] += 1
    now = _field_log_likelihood(state.theta, tally, scratch)
    for _ in range(2 * WALK_STEPS):
        log_ratio = propose(rng, state.walks, WALKS * markers, priors, state.theta)
        new = _field_log_likelihood(state.theta, tally, scratch)
        if settle(rng, state.walks, WALKS * markers, state.theta, log_ratio + new - now, gain):
            now = new


@kernel
def run(rng: np.random.Generator, data: Data, state: State, done: int, warmup: int, sweeps: int, out: Floats) -> None:
    """Fill each row of `out` with the parameters after `sweeps` more sweeps. `done` and `warmup` count rows."""
    for draw in range(len(out)):
        gain = adaptation_gain((done + draw) * sweeps, warmup * sweeps)
        for _ in range(sweeps):
            for k in range(len(data.centre)):
                _update_cases(rng, data, state, k)
                _update_baseline(rng, data, state, k, gain)
                _update_slopes(rng, data.priors, state, k)
                _slide_slopes(rng, data, state, k, gain)
                _update_leads(rng, data, state, k, gain)
            _update_field(rng, data.priors, state, gain)
        for slot in range(out.shape[1]):
            out[draw, slot] = state.theta[slot]
