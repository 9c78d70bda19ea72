"""The two older diagnostics that Inoue uses, with the conventions of R's coda. Each takes one series of draws."""

import math
from itertools import count

import numpy as np
from scipy import linalg, special

from ..base.arrays import Floats


def geweke_z(series: Floats) -> float:
    """Geweke (1992): the mean of the first tenth less that of the last half, in standard errors."""
    last = len(series) - 1
    early, late = series[: math.ceil(1 + 0.1 * last)], series[math.floor(len(series) - 0.5 * last) - 1 :]
    variance = _spectrum_at_zero(early) / len(early) + _spectrum_at_zero(late) / len(late)
    return float((early.mean() - late.mean()) / math.sqrt(variance))


def _spectrum_at_zero(series: Floats) -> float:
    """From the Yule-Walker autoregression whose order has the lowest AIC."""
    n, centred = len(series), series - series.mean()
    if n < 10 or not centred.any():
        return math.nan
    covariances = np.array(
        [centred[lag:] @ centred[: n - lag] / n for lag in range(min(n - 1, int(10 * math.log10(n)) + 1))]
    )
    fits = [(covariances[0], 0.0)]
    for order in range(1, len(covariances)):
        coefficients = linalg.solve_toeplitz(covariances[:order], covariances[1 : order + 1])
        fits.append((covariances[0] - coefficients @ covariances[1 : order + 1], coefficients.sum()))
    order = int(np.argmin([n * math.log(noise) + 2 * order for order, (noise, _) in enumerate(fits)]))
    return float(fits[order][0] * n / (n - order - 1) / (1 - fits[order][1]) ** 2)


def dependence_factor(series: Floats, quantile: float = 0.025, accuracy: float = 0.0125) -> float:
    """Raftery and Lewis (1992): the draws needed to pin a quantile, over the number of independent ones needed.

    NaN if the series is shorter than that number. Above 5 is the usual sign of trouble.
    """
    z = special.ndtri(0.975)
    least = math.ceil(quantile * (1 - quantile) * (z / accuracy) ** 2)
    if len(series) < least:
        return math.nan
    below = (series <= np.quantile(series, quantile)).astype(int)
    thin = next(step for step in count(1) if _is_first_order(below[::step]))
    moves = np.bincount(2 * below[::thin][:-1] + below[::thin][1:], minlength=4).reshape(2, 2)
    if not (moves[0, 1] and moves[1, 0]):
        return math.nan
    up, down = moves[0, 1] / moves[0].sum(), moves[1, 0] / moves[1].sum()
    forgetting = math.log(max(abs(1 - up - down), 1e-12))
    burn_in = math.ceil(math.log(0.001 * (up + down) / max(up, down)) / forgetting) if forgetting else math.nan
    kept = math.ceil((2 - up - down) * up * down * z**2 / ((up + down) ** 3 * accuracy**2))
    return float(thin * (burn_in + kept) / least)


def _is_first_order(states: np.ndarray) -> bool:
    """Whether BIC prefers a first-order Markov chain to a second-order one."""
    if len(states) < 5:
        return True
    triples = np.bincount(4 * states[:-2] + 2 * states[1:-1] + states[2:], minlength=8).reshape(2, 2, 2)
    fitted = (
        triples.sum(2, keepdims=True)
        * triples.sum(0, keepdims=True)
        / np.maximum(triples.sum((0, 2), keepdims=True), 1)
    )
    seen = triples > 0
    return bool(2 * (triples[seen] * np.log(triples[seen] / fitted[seen])).sum() < 2 * math.log(len(states) - 2))
