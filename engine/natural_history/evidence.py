"""A model's evidence by bridge sampling, and each person's conditional predictive ordinate (Inoue, section 3.4)."""

import math
import warnings
from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..mcmc.chains import evenly
from ..mcmc.coordinates import BOUND, REAL, SUPPORT, add_priors, prior_table, to_coordinates
from ..mcmc.target import parameters_at
from .likelihood import Quadrature
from .marginal import NaturalHistoryModel
from .models import chance_in_order
from .rules import mean_errors

POSTERIOR_DRAWS, PROPOSAL_DRAWS = 800, 400  # the CPOs need the first too
_EVEN = 4  # weights of which none is so many times their mean


class Evidence(NamedTuple):
    log_evidence: float  # of the log marker values and the outcomes
    standard_error: float
    log_cpo: Floats  # for each person of the cohort
    pareto_k: Floats  # above 0.7, that person's CPO is unreliable


def evidence(model: NaturalHistoryModel, draws: Floats, likelihood: Quadrature, seed: int) -> Evidence:
    """The bridge is to a normal in the sampler's coordinates, fitted to the chains' first halves. The rest cross."""
    from arviz_stats.base import array_stats  # takes seconds to import, so only where fits run

    priors, (chains, length, width) = prior_table(model.parameters, model.ordered), draws.shape
    early = to_coordinates(priors, draws[:, : length // 2]).reshape(-1, width)
    late = to_coordinates(priors, evenly(draws[:, length // 2 :], POSTERIOR_DRAWS // chains * chains))
    mean, factor = early.mean(axis=0), np.linalg.cholesky(np.cov(early.T) + 1e-14 * np.eye(width))
    points = np.r_[late, mean + np.random.default_rng([seed, 2]).standard_normal((PROPOSAL_DRAWS, width)) @ factor.T]
    whitened = np.linalg.solve(factor, (points - mean).T)
    log_proposal = -0.5 * (whitened**2).sum(axis=0) - np.log(factor.diagonal() * math.sqrt(math.tau)).sum()
    thetas = parameters_at(priors, points)
    each = likelihood.each(thetas)  # a tailored rule may be off by a constant, which only a posterior ignores
    each -= mean_errors(model.free, model.histories, each[: len(late)], thetas[: len(late)])
    log_prior = [add_priors(priors, point, theta, np.zeros(width)) for point, theta in zip(points, thetas, strict=True)]
    log_ratios = each @ model.histories.weight + log_prior + _log_normaliser(model, priors) - log_proposal
    log_ratios[np.isnan(log_ratios)] = -np.inf
    log_evidence, first, second = bridge(log_ratios[: len(late)].reshape(chains, -1), log_ratios[len(late) :])
    variance = first.var() / first.mean() ** 2 / min(array_stats.ess(first, method="mean"), first.size)
    log_cpo, pareto_k = _ordinates(model.by_person(each[: len(late)]).T)
    error = math.sqrt(variance + second.var() / second.mean() ** 2 / second.size)
    return Evidence(log_evidence, error, log_cpo, pareto_k)


def _ordinates(people: Floats) -> tuple[Floats, Floats]:
    """The log CPOs and Pareto's k, from (people, draws) of log likelihoods. Even weights need no smoothing."""
    from arviz_stats.base import array_stats

    log_weights, pareto_k = special.log_softmax(-people, axis=1), np.zeros(len(people))
    if (uneven := log_weights.max(axis=1) > math.log(_EVEN / people.shape[1])).any():
        untied = people[uneven] + 1e-12 * np.arange(people.shape[1])
        with warnings.catch_warnings(action="ignore"):
            log_weights[uneven], pareto_k[uneven] = array_stats.psislw(untied)  # it smooths their inverses
    return special.logsumexp(log_weights + people, axis=1) - special.logsumexp(log_weights, axis=1), pareto_k


def _log_normaliser(model: NaturalHistoryModel, priors: Floats) -> float:
    """What `add_priors` lacks of the coordinates' log prior density."""
    in_order = [chance_in_order(model.parameters, model.parameters[one.high].key).mean() for one in model.ordered]
    units = priors[priors[:, SUPPORT] == REAL, BOUND]
    return float(sum(one.log_normaliser() for one in model.parameters) + np.log(units).sum() - np.log(in_order).sum())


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
