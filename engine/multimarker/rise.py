"""The evidence that one marker of one person has begun to rise, with their baseline integrated out.

With x the years since the changepoint at each visit (0 before it), a rise of slope γ multiplies the likelihood by
exp(γ·A − γ²·B/2), where A = x′Σ⁻¹(y − baseline_mean), B = x′Σ⁻¹x and Σ is the covariance of the person's values.
"""

import math

import numpy as np

from ..base.arrays import Floats
from ..base.compiled import kernel

_HERMITE = np.polynomial.hermite_e.hermegauss(7)
_NODES = tuple(_HERMITE[0][4:])  # the positive ones
_WEIGHTS = tuple((_HERMITE[1] / math.sqrt(2 * math.pi) * np.exp(_HERMITE[0] ** 2 / 2))[3:])  # from the centre out
# A piece is the leads between two visits. Its row has its start, the number of visits since a changepoint within it,
# Σy over those, and Σx, Σx² and Σxy at its start.
START, VISITS, Y, X, XX, XY, COLUMNS = range(7)


@kernel
def fill_pieces(lags: Floats, values: Floats, pieces: Floats) -> None:
    """One more piece than there are visits, which go back in time."""
    pieces[0, :COLUMNS] = 0.0
    for m in range(len(lags)):
        pieces[m + 1, X], pieces[m + 1, XX], pieces[m + 1, XY] = sums_within(pieces, m, lags[m] - pieces[m, START])
        pieces[m + 1, START], pieces[m + 1, VISITS], pieces[m + 1, Y] = lags[m], m + 1, pieces[m, Y] + values[m]


@kernel
def sums_within(pieces: Floats, m: int, further: float) -> tuple[float, float, float]:
    """Σx, Σx² and Σxy for a changepoint that is so much further back than the start of piece m."""
    x = pieces[m, X] + pieces[m, VISITS] * further
    return x, pieces[m, XX] + further * (pieces[m, X] + x), pieces[m, XY] + further * pieces[m, Y]


@kernel
def piece_at(pieces: Floats, lead: float) -> int:
    """The last that starts at or before this lead."""
    m, count = 0, len(pieces)
    while count > 1:
        half = count // 2
        m, count = m + half * (pieces[m + half, START] <= lead), count - half
    return m


@kernel
def rise_sums(pieces: Floats, lead: float) -> tuple[float, float, float]:
    """Σx, Σx² and Σxy for a changepoint `lead` years back."""
    m = piece_at(pieces, lead)
    return sums_within(pieces, m, lead - pieces[m, START])


@kernel
def person_level(count: float, total: float, mean: float, between: float, within: float) -> tuple[float, float]:
    """The person's expected baseline if nothing rises, and the weight that each of their values has in it."""
    share = between / (within + count * between)
    return mean + share * (total - count * mean), share


@kernel
def rise_terms(sums: tuple[float, float, float], level: tuple[float, float], within: float) -> tuple[float, float]:
    """A and B."""
    sx, sxx, sxy = sums
    return (sxy - level[0] * sx) / within, (sxx - level[1] * sx * sx) / within


@kernel
def slope_peak(a: float, b: float, mean: float, variance: float, within_sds: float) -> tuple[float, float, float]:
    """The mode of log γ given the values, to within so many SDs; γ there; and the curvature of the log density.

    Newton's method starts from the prior, pulled to the best-fitting slope A/B.
    """
    mode, curvature = mean, 1 / variance
    if a > 0 and b > 0:
        information = a * a / b
        mode = (information * math.log(a / b) + mean / variance) / (information + curvature)
    gamma = math.exp(mode)
    for _ in range(50):
        curvature = max(gamma * (2 * gamma * b - a), 0.0) + 1 / variance
        step = (gamma * (a - gamma * b) - (mode - mean) / variance) / curvature
        if step * step * curvature < within_sds**2:
            break
        mode += max(-1.0, min(1.0, step))
        gamma = math.exp(mode)
    return mode, gamma, curvature


@kernel
def log_mean_ratio(a: float, b: float, mean: float, variance: float, floor: float) -> float:
    """log E[exp(γA − γ²B/2)] for a lognormal γ. A result below `floor` is left as a Laplace approximation."""
    if b <= 0:
        return 0.0
    mode, gamma, curvature = slope_peak(a, b, mean, variance, 0.14)
    peak = gamma * (a - 0.5 * gamma * b) - 0.5 * (mode - mean) ** 2 / variance
    if peak < floor:
        return peak - 0.5 * math.log(curvature * variance)
    sd, total = 1 / math.sqrt(curvature), _WEIGHTS[0]
    for j in range(len(_NODES)):
        offset = _NODES[j] * sd
        factor = math.exp(offset)
        for g, u in ((gamma * factor, mode + offset), (gamma / factor, mode - offset)):
            total += _WEIGHTS[j + 1] * math.exp(g * (a - 0.5 * g * b) - 0.5 * (u - mean) ** 2 / variance - peak)
    return peak + math.log(total * sd / math.sqrt(variance))


@kernel
def field_log_weights(intercept: float, coupling: float, out: Floats) -> None:
    """Fill `out[s]` with the log probability of any one pattern in which s of the markers signal."""
    markers = len(out) - 1
    peak = -np.inf
    for s in range(markers + 1):
        out[s] = intercept * s + coupling * s * (s - 1) / 2
        peak = max(peak, out[s])
    total, patterns = 0.0, 1.0
    for s in range(markers + 1):
        total += patterns * math.exp(out[s] - peak)
        patterns *= (markers - s) / (s + 1)
    normaliser = peak + math.log(total)
    for s in range(markers + 1):
        out[s] -= normaliser
