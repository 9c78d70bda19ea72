"""Logistic regression, with weights, a ridge penalty, and slopes that may be held at zero or above."""

import numpy as np
import scipy  # its slow parts load on first use
from scipy import special

from .arrays import Bools, Floats

_MANY, _THINNING = 20_000, 10


def fit_logistic(
    columns: Floats, outcome: Bools, weights: Floats | float = 1.0, *, ridge: float, positive: int = 0
) -> Floats:
    """The intercept, which is free, and then the slopes, of which the first `positive` cannot be negative.

    It maximises the weighted log likelihood less `ridge` × the slopes' sum of squares ÷ 2, by Newton's method with its
    steps held short. Each step is a small least-squares problem with bounds.
    """
    weights = np.broadcast_to(weights, len(columns))
    penalty = np.diag(np.r_[0, np.full(columns.shape[1], float(ridge))])
    least = np.r_[-np.inf, np.zeros(positive), np.full(columns.shape[1] - positive, -np.inf)]
    beta: Floats = np.r_[special.logit(np.average(outcome, weights=weights)), np.zeros(columns.shape[1])]
    if ridge and len(outcome) - np.count_nonzero(outcome) > _MANY:  # a sample of the zeros leaves few steps to take
        some = np.r_[np.flatnonzero(outcome), np.flatnonzero(~outcome)[::_THINNING]]
        standing_for = weights[some] * np.where(outcome[some], 1, _THINNING)
        beta = fit_logistic(columns[some], outcome[some], standing_for, ridge=ridge, positive=positive)
    for _ in range(200):
        curvature, gradient = penalty.copy(), -penalty @ beta
        for start in range(0, len(columns), _MANY):  # in blocks that stay in the processor's cache
            rows = slice(start, start + _MANY)
            x = np.vstack([np.ones(len(outcome[rows])), columns[rows].T])
            p = special.expit(beta @ x)
            curvature += (x * (weights[rows] * p * (1 - p))) @ x.T
            gradient += x @ (weights[rows] * (outcome[rows] - p))
        target = beta + np.linalg.solve(curvature, gradient)
        if (target < least).any():
            root = np.linalg.cholesky(curvature).T
            target = scipy.optimize.lsq_linear(root, root @ target, (least, np.inf), method="bvls").x
        longest = np.abs(target - beta).max()
        beta = np.maximum(beta + (target - beta) / max(1, 2 * longest), least)
        if longest < 1e-7:  # the error that is left is about the square of this step
            break
    return beta
