"""A model's evidence by bridge sampling, and each person's conditional predictive ordinate (Inoue, section 3.4)."""

import math
import warnings
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..base.running import Runner
from ..mcmc.chains import Posterior
from ..mcmc.priors import LOWEST, Parameter
from ..mcmc.walk import log_prior_density
from .likelihood import log_likelihoods
from .models import chance_in_order
from .parameters import ordered_pairs
from .sampler import NaturalHistorySampler

POSTERIOR_DRAWS, PROPOSAL_DRAWS = 320, 160  # the CPOs need the first too
_PEOPLE_PER_TASK = 8_000  # people × draws


class Evidence(NamedTuple):
    log_evidence: float  # of the log marker values and the outcomes
    standard_error: float
    log_cpo: Floats  # for each person of the cohort
    pareto_k: Floats  # above 0.7, that person's CPO is unreliable


def evidence(sampler: NaturalHistorySampler, posterior: Posterior, seed: int, runner: Runner) -> Evidence:
    """The bridge is to a normal on unbounded scales, fitted to the chains' first halves; the second halves cross it."""
    parameters, rng = posterior.parameters, np.random.default_rng([seed, 2])
    free = np.stack([_unbounded(one, posterior.draws[..., p]) for p, one in enumerate(parameters)], axis=-1)
    chains, length, width = free.shape
    early = free[:, : length // 2].reshape(-1, width)
    late = free[:, np.unique(np.linspace(length // 2, length - 1, POSTERIOR_DRAWS // chains).astype(int))]
    mean, factor = early.mean(axis=0), np.linalg.cholesky(np.cov(early.T) + 1e-14 * np.eye(width))
    points = np.r_[late.reshape(-1, width), mean + rng.standard_normal((PROPOSAL_DRAWS, width)) @ factor.T]
    whitened = np.linalg.solve(factor, (points - mean).T)
    log_proposal = -0.5 * (whitened**2).sum(axis=0) - np.log(factor.diagonal() * math.sqrt(2 * math.pi)).sum()
    values, log_prior = _prior(parameters, points)
    possible = np.isfinite(log_prior)
    thetas = sampler.setup.theta(values).T[possible]
    tasks = np.array_split(thetas, min(len(thetas), 2 + len(thetas) * sampler.data.measured // _PEOPLE_PER_TASK))
    people = np.concatenate(runner.map(log_likelihoods, [(sampler.data, task) for task in tasks], "Integrating"))
    log_ratios = log_prior - log_proposal
    log_ratios[possible] += people.sum(axis=1)
    crossing = late.shape[0] * late.shape[1]
    return runner.call(
        _finish,
        log_ratios[:crossing].reshape(chains, -1),
        log_ratios[crossing:],
        people[:crossing, : sampler.data.measured],
    )


def _finish(from_posterior: Floats, from_proposal: Floats, people: Floats) -> Evidence:
    from arviz_stats.base import array_stats  # takes seconds to import, so only where fits run

    with warnings.catch_warnings(action="ignore"):
        log_weights, pareto_k = array_stats.psislw(people.T)  # it takes log likelihoods, and smooths their inverses
    log_cpo = special.logsumexp(log_weights + people.T, axis=1) - special.logsumexp(log_weights, axis=1)
    log_evidence, first, second = bridge(from_posterior, from_proposal)
    variance = first.var() / first.mean() ** 2 / min(array_stats.ess(first, method="mean"), first.size)
    return Evidence(
        log_evidence, math.sqrt(variance + second.var() / second.mean() ** 2 / second.size), log_cpo, pareto_k
    )


def bridge(from_posterior: Floats, from_proposal: Floats) -> tuple[float, Floats, Floats]:
    """Meng and Wong's optimal bridge, from logs of posterior over proposal; and the terms that it averages."""
    estimate, balance = float(np.median(from_posterior)), math.log(from_posterior.size / from_proposal.size)
    for _ in range(1_000):
        first = special.expit(estimate - balance - from_posterior)
        second = special.expit(from_proposal + balance - estimate)
        estimate += (change := math.log(second.sum() / first.sum()))
        if abs(change) < 1e-9:
            break
    return estimate, first, second


def _unbounded(parameter: Parameter, x: Floats) -> Floats:
    """Against zero, a root is nearer normal than a log."""
    if parameter.support in ("real", "unit"):
        return x if parameter.support == "real" else np.asarray(special.logit(x))
    return np.sqrt(x) if parameter.may_touch_zero else np.log(x - LOWEST[parameter.support])


def _prior(parameters: Sequence[Parameter], points: Floats) -> tuple[dict[str, Floats], Floats]:
    """The parameters at points on the unbounded scales, and the normalised log prior density on those scales."""
    values, total = {}, np.zeros(len(points))
    with np.errstate(divide="ignore"):
        for parameter, z in zip(parameters, points.T, strict=True):
            if parameter.support == "real":
                x, jacobian = z, 0 * z
            elif parameter.support == "unit":
                x, jacobian = special.expit(z), special.log_expit(z) + special.log_expit(-z)
            elif parameter.may_touch_zero:
                x, jacobian = z**2, np.log(2 * np.maximum(z, 0))
            else:
                x, jacobian = np.exp(z) + LOWEST[parameter.support], z
            values[parameter.name] = x
            total += log_prior_density(parameter, x) + jacobian
        for low, high in ordered_pairs(values):
            total += np.log((values[low] < values[high]) / chance_in_order(parameters, high).mean())
    return values, total
