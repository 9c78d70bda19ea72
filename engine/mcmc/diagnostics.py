"""Whether a set of chains can be trusted (Vehtari, Gelman, Simpson, Carpenter and Bürkner, 2021).

ArviZ gives the same numbers, but takes longer to import than a small fit takes to run.
"""

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..base.record import Record

MAX_RHAT = 1.01
MIN_ESS = 400


class Summary(Record):
    """One parameter's posterior. A diagnostic that cannot be computed is None, and counts as a failure."""

    mean: float
    sd: float
    low: float  # of the central 95% credible interval
    median: float
    high: float
    rhat: float | None  # rank-normalised
    ess: float | None  # bulk
    tail_ess: float | None
    mcse: float | None  # of the mean

    @property
    def least_ess(self) -> float:
        return min(self.ess or 0, self.tail_ess or 0)

    @property
    def converged(self) -> bool:
        return self.rhat is not None and self.rhat <= MAX_RHAT and self.least_ess >= MIN_ESS


def summarise(draws: Floats) -> list[Summary]:
    """Summaries of draws shaped (chains, draws, parameters)."""
    with np.errstate(all="ignore"):
        return [_summary(values) for values in np.ascontiguousarray(np.moveaxis(draws, -1, 0))]


def _summary(values: Floats) -> Summary:
    low, tail_low, median, tail_high, high = np.quantile(values, [0.025, 0.05, 0.5, 0.95, 0.975])
    halves, sd = _halves(values), values.std(ddof=1)
    paired = halves if len(values) > 1 else _halves(halves)  # one chain is judged by its halves
    scores, folded = _normal_scores(halves), _normal_scores(np.abs(paired - np.median(paired)))
    checks = {
        "rhat": np.max([_rhat(scores if len(values) > 1 else _halves(scores)), _rhat(folded)]),
        "ess": _ess(scores),
        "tail_ess": np.min([_ess(1.0 * (halves <= end)) for end in (tail_low, tail_high)]),
        "mcse": sd / np.sqrt(_ess(halves)),
    }
    known = {name: float(check) if np.isfinite(check) else None for name, check in checks.items()}
    return Summary(mean=values.mean(), sd=sd, low=low, median=median, high=high, **known)


def _halves(chains: Floats) -> Floats:
    half = chains.shape[1] // 2
    return np.vstack([chains[:, :half], chains[:, -half:]])


def _normal_scores(values: Floats) -> Floats:
    _, which, counts = np.unique(values, return_inverse=True, return_counts=True)
    ranks = counts.cumsum() - (counts - 1) / 2
    return np.asarray(special.ndtri((ranks - 3 / 8) / (values.size + 1 / 4))[which])


def _variances(chains: Floats) -> tuple[np.float64, np.float64]:
    """Within chains, and over all of them."""
    return chains.var(axis=1, ddof=1).mean(), chains.var(axis=1).mean() + chains.mean(axis=1).var(ddof=1)


def _rhat(chains: Floats) -> float:
    within, total = _variances(chains)
    return float(np.sqrt(total / within))


def _ess(chains: Floats) -> float:
    """The autocorrelations are summed in pairs, as far as those are positive, and kept from rising (Geyer, 1992)."""
    count, (within, total) = chains.shape[1], _variances(chains)
    padded = 2 << count.bit_length()
    power = np.abs(np.fft.rfft(chains - chains.mean(axis=1, keepdims=True), padded)) ** 2
    correlations = np.r_[1, 1 - (within - np.fft.irfft(power.mean(axis=0))[1:count] / count) / total]
    pairs = correlations[: (count - 1) // 2 * 2].reshape(-1, 2).sum(axis=1)
    used = np.argmax(np.r_[pairs[:-1] <= 0, True])
    time = 2 * np.minimum.accumulate(pairs[:used]).sum() - 1 + np.maximum(correlations[2 * used], 0)
    return float(chains.size / np.maximum(time, 1 / np.log10(chains.size))) if total else np.nan
