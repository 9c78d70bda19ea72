"""Whether a set of chains can be trusted."""

import warnings

import numpy as np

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
    from arviz_stats.base import array_stats  # takes seconds to import, so only where fits run

    by_parameter = np.ascontiguousarray(np.moveaxis(draws, -1, 0))
    half = draws.shape[1] // 2  # one chain is judged by its halves
    paired = by_parameter if len(draws) > 1 else by_parameter[:, 0, : 2 * half].reshape(-1, 2, half)
    with warnings.catch_warnings(action="ignore", category=RuntimeWarning):
        checks = {
            "rhat": array_stats.rhat(paired),
            "ess": array_stats.ess(by_parameter),
            "tail_ess": array_stats.ess(by_parameter, method="tail", prob=(0.05, 0.95)),
            "mcse": array_stats.mcse(by_parameter),
        }
    summaries = []
    for p, values in enumerate(by_parameter):
        low, median, high = np.quantile(values, [0.025, 0.5, 0.975])
        known = {name: float(check[p]) if np.isfinite(check[p]) else None for name, check in checks.items()}
        summaries.append(Summary(mean=values.mean(), sd=values.std(ddof=1), low=low, median=median, high=high, **known))
    return summaries
