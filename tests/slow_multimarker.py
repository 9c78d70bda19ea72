"""The multi-marker likelihood, the slow and obvious way: every value's density, on a dense grid of slopes and leads."""

import itertools

import numpy as np
from scipy import special, stats


def rises(theta, max_lead, lags, values, points=(300, 200)):
    """The log likelihood if flat; then a grid of log slopes and leads, with each point's log mass."""
    mean, between, within, slope_mean, slope_variance, lead_mean, lead_variance = theta
    lags, values = lags[~np.isnan(values)], values[~np.isnan(values)]
    edges, sd = np.linspace(0, max_lead, points[1] + 1), np.sqrt(lead_variance)
    log_slopes, leads = np.meshgrid(np.linspace(-4, 6, points[0]), (edges[1:] + edges[:-1]) / 2, indexing="ij")
    logs = stats.norm.logpdf(log_slopes, slope_mean, np.sqrt(slope_variance)) + np.log(10 / (points[0] - 1))
    logs += np.log(np.diff(stats.truncnorm.cdf(edges, -lead_mean / sd, (max_lead - lead_mean) / sd, lead_mean, sd)))
    if not len(values):
        return 0.0, log_slopes, leads, logs
    noise = stats.multivariate_normal(np.full(len(values), mean), between + within * np.eye(len(values)))
    risen = np.exp(log_slopes)[..., None] * np.maximum(leads[..., None] - lags, 0)
    return noise.logpdf(values), log_slopes, leads, logs + noise.logpdf(values - risen).reshape(logs.shape)


def patterns(setup, theta, cohort, person):
    """Each pattern of signals that a person may have, and the log of its chance times their likelihood."""
    mine, markers, by_signal = cohort.person == person, len(setup.markers), []
    points = (300, 200) if cohort.is_case[person] else (2, 1)
    for k, values in enumerate(setup.values(cohort)):
        flat, _, _, logs = rises(theta[7 * k : 7 * k + 7], setup.max_leads[k], cohort.lag[mine], values[mine], points)
        by_signal.append([flat, special.logsumexp(logs)])
    every = np.array(list(itertools.product([0, 1] if cohort.is_case[person] else [0], repeat=markers)))
    signals = every.sum(axis=1)
    field = special.log_softmax(theta[-2] * signals + theta[-1] * signals * (signals - 1) / 2)
    return every, field + np.array(by_signal)[np.arange(markers), every].sum(axis=1)


def log_likelihood(setup, theta, cohort):
    """`theta` is a row of `setup.vectors`."""
    return sum(special.logsumexp(patterns(setup, theta, cohort, i)[1]) for i in np.flatnonzero(~cohort.competing))
