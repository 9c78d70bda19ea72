"""Slow, obvious twins of the engine's fast code. They share no code with it."""

import functools
import itertools
import math

import numpy as np
from scipy import integrate, optimize, special, stats


def reml(values, columns, person):
    """Maximise the restricted likelihood with whole covariance matrices."""
    x = np.column_stack([np.ones(len(values)), columns])
    same = person[:, None] == person

    def fit(logs):
        covariance = np.exp(logs[0]) * same + np.exp(logs[1]) * np.eye(len(values))
        weighted = np.linalg.solve(covariance, x)
        beta = np.linalg.solve(x.T @ weighted, weighted.T @ values)
        residual = values - x @ beta
        determinants = np.linalg.slogdet(covariance)[1] + np.linalg.slogdet(x.T @ weighted)[1]
        return determinants + residual @ np.linalg.solve(covariance, residual), beta

    best = optimize.minimize(
        lambda logs: fit(logs)[0], [0, 0], method="Nelder-Mead", options={"xatol": 1e-7, "fatol": 1e-11}
    )
    return fit(best.x)[1], *np.exp(best.x)


def peb_scores(deviations, person, between, within, cap):
    scores = []
    for visit, value in enumerate(deviations):
        earlier = [deviations[j] for j in range(visit) if person[j] == person[visit] and not math.isnan(deviations[j])]
        earlier = earlier if cap is None else earlier[max(0, len(earlier) - cap) :]
        weight = len(earlier) * between / (len(earlier) * between + within)
        expected = weight * np.mean(earlier) if earlier else 0
        scores.append((value - expected) / math.sqrt(within + between * (1 - weight)))
    return np.array(scores)


def evaluate(cohort, scores, people, fpr, length=math.inf, exclude=0):
    """Detected cases, cases and the AUC, for a list of people in which anyone may be repeated."""
    controls, bests = [], []
    for i in people:
        mine = [
            (s, cohort.end[i] - t)
            for s, t in zip(scores[cohort.person == i], cohort.time[cohort.person == i], strict=True)
            if not math.isnan(s)
        ]
        if not cohort.is_case[i]:
            controls += [score for score, _ in mine]
        elif in_window := [score for score, lag in mine if exclude < lag <= length]:
            bests.append(max(in_window))
    cutoff = min(score for score in controls if np.mean(np.array(controls) <= score) >= 1 - fpr - 1e-12)
    auc = np.mean([(best > score) + (best == score) / 2 for best in bests for score in controls])
    return sum(best > cutoff for best in bests), len(bests), auc


def multimarker_score(draws, markers, max_lead, horizon, times, values):
    """The last visit's log likelihood ratio, on dense grids of the diagnosis time, lead time and slope."""
    sick, healthy = [], []
    waits = (np.arange(60) + 0.5) * horizon / 60
    for theta in draws:
        flats, rises = [], []
        for k in range(markers):
            flat, rise = _marker_likelihoods(theta[7 * k : 7 * k + 7], max_lead, waits, times - times[-1], values[k])
            flats.append(flat)
            rises.append(rise)
        patterns = list(itertools.product([0, 1], repeat=markers))
        field = special.log_softmax([theta[-2] * sum(p) + theta[-1] * sum(p) * (sum(p) - 1) / 2 for p in patterns])
        terms = [
            w + sum(rises[k] if p[k] else np.full(60, flats[k]) for k in range(markers))
            for w, p in zip(field, patterns, strict=True)
        ]
        sick.append(special.logsumexp(terms) - math.log(60))
        healthy.append(sum(flats))
    return special.logsumexp(sick) - special.logsumexp(healthy)


def _marker_likelihoods(parameters, max_lead, waits, times, values):
    times, values = times[~np.isnan(values)], values[~np.isnan(values)]
    if not len(values):
        return 0.0, np.zeros(len(waits))
    edges = np.linspace(0, max_lead, 2_001)
    flat, by_start = _by_start(*map(tuple, (parameters[:5], (edges[1:] + edges[:-1]) / 2, times, values)))
    lead_mean, sd = parameters[5], parameters[6] ** 0.5
    lowest, highest = stats.norm.cdf([0, max_lead], lead_mean, sd)
    shorter = (stats.norm.cdf(np.minimum(edges + waits[:, None], max_lead), lead_mean, sd) - lowest) / (
        highest - lowest
    )
    return flat, flat + special.logsumexp([[0, *by_start]], b=np.diff(shorter, prepend=0), axis=1)


@functools.cache  # every horizon needs the same
def _by_start(parameters, starts, times, values):
    """The log density with no rise, and the log ratio to it of a rise that began each `start` before the last visit."""
    mean, between, within, slope_mean, slope_variance = parameters
    times, values = np.array(times), np.array(values)
    normal = stats.multivariate_normal(np.full(len(values), mean), between + within * np.eye(len(values)))
    precision, log_slopes = np.linalg.inv(normal.cov), np.linspace(-4, 9, 6_000)
    slopes = np.exp(log_slopes)
    slope_weights = special.log_softmax(stats.norm.logpdf(log_slopes, slope_mean, slope_variance**0.5))
    by_start = []
    for start in starts:
        x = np.maximum(times + start, 0)
        terms = slope_weights + slopes * (x @ precision @ (values - mean) - slopes * (x @ precision @ x / 2))
        peak = terms.max()
        by_start.append(peak + math.log(np.exp(terms[terms > peak - 50] - peak).sum()))  # the rest would round away
    return normal.logpdf(values), by_start


def hazard_rates(model, p, level, growth, u, metastatic=False):
    """Inoue's Table 2, line by line: the hazards of metastasis and of detection, u years after onset."""
    phi = level + growth * u

    def log_linear(name):
        return np.exp(
            p[f"{name}_intercept"] + p.get(f"{name}_time_effect", 0) * u + p.get(f"{name}_marker_effect", 0) * phi
        )

    spread = (
        p["metastasis_rate"] * u
        if model == "M3"
        else log_linear("metastasis")
        if model.startswith("M4")
        else p["metastasis_rate"] * np.exp(phi)
    )
    if model.startswith("M7"):
        return spread, log_linear("detection")
    if model == "M6":
        return spread, p["detection_rate"] * u
    return spread, p["detection_late_rate" if model == "M5" and metastatic else "detection_rate"] * np.exp(phi)


def onset_survival(model, p, t):
    if model == "M2":
        share = p["onset_high_share"]
        return (1 - share) * np.exp(-p["onset_rate"] * t**2 / 2) + share * np.exp(-p["onset_high_rate"] * t**2 / 2)
    power = p.get("onset_power", 1)
    return np.exp(-p["onset_rate"] * t ** (power + 1) / (power + 1))


def disease_states(model, p, level, growth, u):
    """P(undiagnosed and localized) and P(undiagnosed and metastatic), by solving the forward equations."""

    def change(s, state):
        (spread, early), (_, late) = (hazard_rates(model, p, level, growth, s, flag) for flag in (False, True))
        return [-(spread + early) * state[0], spread * state[0] - late * state[1]]

    return integrate.solve_ivp(change, (0, u), [1, 0], rtol=1e-10, atol=1e-14).y[:, -1]


def line_log_likelihood(p, times, values, onset):
    """The log density of a person's values given the onset, with b summed out and no cut on it; and b's conditional."""
    x = np.column_stack([np.ones(len(times)), times, np.maximum(times - onset, 0)])
    mean = np.array([p["intercept_mean"], p["slope_mean"], p["extra_slope_mean"]])
    prior = np.diag([p["intercept_sd"], p["slope_sd"], p["extra_slope_sd"]]) ** 2
    covariance = x @ prior @ x.T + p["noise_sd"] ** 2 * np.eye(len(times))
    gain = prior @ x.T @ np.linalg.inv(covariance)
    return (
        stats.multivariate_normal.logpdf(values, x @ mean, covariance),
        mean + gain @ (values - x @ mean),
        prior - gain @ x @ prior,
    )


def lifetimes(p, qx, age, threshold, lives, rng):
    """Model M7.1: count whole simulated lives at one screen, as Inoue describes it."""
    b0, b1 = (
        rng.normal(p["intercept_mean"], p["intercept_sd"], lives),
        rng.normal(p["slope_mean"], p["slope_sd"], lives),
    )
    b2 = np.full(lives, -np.inf)
    while (falling := b2 <= -b1).any():
        b2[falling] = rng.normal(p["extra_slope_mean"], p["extra_slope_sd"], falling.sum())
    onset = 20 + rng.weibull(2, lives) * math.sqrt(2 / p["onset_rate"])
    scale, rise = math.exp(p["detection_intercept"]), p["detection_time_effect"]
    diagnosis = onset + stats.gompertz(scale / rise, scale=1 / rise).rvs(lives, random_state=rng)
    death = np.full(lives, float(len(qx)))
    for year in reversed(range(len(qx))):
        within_year = rng.exponential(-1 / math.log(1 - qx[year]), lives)
        death = np.where(within_year < 1, year + within_year, death)
    level = b0 + b1 * (age - 20) + b2 * np.maximum(age - onset, 0) + rng.normal(0, p["noise_sd"], lives)
    screened, positive = (death > age) & (diagnosis > age), level > math.log(threshold)
    sick = screened & (onset < age)
    return positive[sick], ~positive[screened & ~sick], (death < diagnosis)[sick & positive]


def person_log_likelihood(model, p, times, values, end, outcome, rng):
    """Before delayed entry: a dense grid of onsets, and other quasi-random lines from the conditional at each."""
    sobol = stats.qmc.Sobol(3, seed=rng)
    edges = end - np.geomspace(0.5, end + 0.5, 301) + 0.5
    total = (
        0
        if outcome != "control"
        else onset_survival(model, p, end) * np.exp(line_log_likelihood(p, times, values, end)[0])
    )
    late, early = np.maximum(edges[:-1], 0), np.maximum(edges[1:], 0)
    onsets, densities, lines = (early + late) / 2, [], []
    for onset in onsets:
        log_density, mean, covariance = line_log_likelihood(p, times, values, onset)
        densities.append(np.exp(log_density))
        lines.append(mean + special.ndtri(sobol.random(32)) @ np.linalg.cholesky(covariance).T)
    b0, b1, b2 = np.transpose(lines)  # each is (lines, onsets)
    cut = (b2 > -b1) / special.ndtr((p["extra_slope_mean"] + b1) / p["extra_slope_sd"])
    chance = outcome_chance(model, p, b0 + b1 * onsets, b1 + b2, end - onsets, outcome)
    shares = onset_survival(model, p, early) - onset_survival(model, p, late)
    return math.log(total + np.sum(shares * densities * (cut * chance).mean(axis=0)))


def outcome_chance(model, p, level, growth, u, outcome):
    """The forward equations, stepped for many people at once."""
    localized, metastatic, steps = np.ones(np.shape(level)), np.zeros(np.shape(level)), 60
    for s in (np.arange(steps) + 0.5) / steps:
        spread, early = hazard_rates(model, p, level, growth, s * u)
        late = hazard_rates(model, p, level, growth, s * u, True)[1] if model == "M5" else early
        either = spread + early
        leaving, half_step = localized * -np.expm1(either * (-u / steps)), np.exp(late * (-u / steps / 2))
        metastatic = (metastatic * half_step + leaving * spread / either) * half_step
        localized = localized - leaving
    early, late = (hazard_rates(model, p, level, growth, u, flag)[1] for flag in (False, True))
    return {"control": localized + metastatic, "localized": early * localized, "metastatic": late * metastatic}[outcome]
