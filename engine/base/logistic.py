"""Logistic regression, with weights, a ridge penalty, and slopes that may be held at zero or above."""

import numpy as np
import scipy  # its slow parts load on first use
from scipy import special

from .arrays import Bools, Floats


def fit_logistic(
    columns: Floats, outcome: Bools, weights: Floats | float = 1.0, *, ridge: float, positive: int = 0
) -> Floats:
    """The intercept, which is free, and then the slopes, of which the first `positive` cannot be negative.

    It maximises the weighted log likelihood less `ridge` × the slopes' sum of squares ÷ 2, by Newton's method with its
    steps held short. Each step is a small least-squares problem with bounds.
    """
    x, weights = np.column_stack([np.ones(len(columns)), columns]), np.broadcast_to(weights, len(columns))
    penalty = np.diag(np.r_[0, np.full(columns.shape[1], ridge)])
    least = np.r_[-np.inf, np.zeros(positive), np.full(columns.shape[1] - positive, -np.inf)]
    beta: Floats = np.r_[special.logit(np.average(outcome, weights=weights)), np.zeros(columns.shape[1])]
    for _ in range(200):
        p = special.expit(x @ beta)
        curvature = (x.T * (weights * p * (1 - p))) @ x + penalty
        target = beta + np.linalg.solve(curvature, x.T @ (weights * (outcome - p)) - penalty @ beta)
        if (target < least).any():
            root = np.linalg.cholesky(curvature).T
            target = scipy.optimize.lsq_linear(root, root @ target, (least, np.inf), method="bvls").x
        longest = np.abs(target - beta).max()
        beta = np.maximum(beta + (target - beta) / max(1, 2 * longest), least)
        if longest < 1e-10:
            break
    return beta
