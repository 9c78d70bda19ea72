"""How long a rise may last in one marker, when the user leaves that to the data.

The default priors scale with the limit on lead times, so each limit is a model of its own, and they are compared by
their evidence. That is worked out on grids, for the marker alone, with its baseline as the controls give it.
"""

import math
from collections.abc import Callable, Sequence

import numpy as np
from scipy import special

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from ..cohort.data import Cohort
from ..mcmc.priors import Parameter
from .rise import COLUMNS, fill_pieces, log_mean_ratio, person_level, rise_sums, rise_terms

LIMITS = (2.0, 5.0, 10.0, 20.0, 30.0)  # in years; the first is Tayob's
STRONG_EVIDENCE = math.log(20)  # what it takes to prefer a longer limit (Kass and Raftery, 1995)
_MOST_CASES = 100  # more would make the likelihood sharper than the grids
_LEAD_EDGES = np.r_[np.linspace(0, LIMITS[0], 32, endpoint=False), np.geomspace(LIMITS[0], LIMITS[-1], 41)]
_LEADS = (_LEAD_EDGES[1:] + _LEAD_EDGES[:-1]) / 2
_SLOPE_STEP = 0.4  # between the grid's means of the log slope
_SIGNAL_SHARES = (np.arange(5) + 0.5) / 5

RisePriors = Callable[[float], Sequence[Parameter]]  # for a limit: the log slope's mean and variance, then the lead's


def limit_around(centre: float) -> float:
    """For a prior that says where lead times centre: Tayob's limit if that holds it, or else one twice as far off."""
    if centre <= LIMITS[0]:
        return LIMITS[0]
    return next((limit for limit in LIMITS if limit >= 2 * centre), LIMITS[-1])


def best_limit(evidence: dict[float, float]) -> float:
    """The shortest, of those that the evidence does not speak strongly against."""
    return min(limit for limit, own in evidence.items() if own >= max(evidence.values()) - STRONG_EVIDENCE)


def log_evidence(
    cohort: Cohort, values: Floats, baseline: tuple[float, float, float], priors: RisePriors, limits: Sequence[float]
) -> dict[float, float]:
    """For each limit, the log Bayes factor of the cases' values against no rise at all.

    `baseline` is the controls' mean, and their variances between and within people.
    """
    centres = [priors(limit)[0].prior.first for limit in limits]
    means = np.arange(min(centres) - 2, max(centres) + 3, _SLOPE_STEP)
    variances = priors(limits[0])[1].quantile(_shares(2))
    logs = _case_ratios(cohort, values, baseline, means, variances)
    peaks = np.maximum(logs.max(axis=(1, 2, 3), keepdims=True), 0)
    ratios, flat = np.exp(logs - peaks), np.exp(-peaks)
    evidence = {}
    for limit in limits:
        slope_mean, _, lead_mean, lead_variance = priors(limit)
        rising = ratios @ _lead_weights(lead_mean, lead_variance, limit)
        totals = [np.log(share * rising + (1 - share) * flat + 1e-300).sum(axis=0) for share in _SIGNAL_SHARES]
        by_mean = special.logsumexp(totals, axis=(0, 2, 3)) - math.log(np.size(totals) / len(means))
        weights = special.log_softmax(-0.5 * (means - slope_mean.prior.first) ** 2 / slope_mean.prior.second)
        evidence[limit] = float(special.logsumexp(by_mean + weights) + peaks.sum())
    return evidence


def _shares(count: int) -> Floats:
    return (np.arange(count) + 0.5) / count


def _lead_weights(mean: Parameter, variance: Parameter, limit: float) -> Floats:
    """(_LEADS, distributions): equally likely distributions of the lead time, under its priors."""
    means, variances = (one.ravel() for one in np.meshgrid(mean.quantile(_shares(12)), variance.quantile(_shares(3))))
    masses = np.diff(special.ndtr((np.minimum(_LEAD_EDGES, limit)[:, None] - means) / np.sqrt(variances)), axis=0)
    return np.asarray(masses / masses.sum(axis=0))


def _case_ratios(
    cohort: Cohort, values: Floats, baseline: tuple[float, float, float], means: Floats, variances: Floats
) -> Floats:
    """(cases, means, variances, _LEADS): the log likelihood ratio of a rise, over slopes that are so distributed."""
    visits = np.flatnonzero(cohort.is_case_visit & ~np.isnan(values))[::-1]
    first = np.flatnonzero(np.diff(cohort.person[visits], prepend=-1, append=-1))
    cases = np.unique(np.linspace(0, len(first) - 2, _MOST_CASES).round().astype(np.int64))
    logs = np.empty((len(cases), len(means), len(variances), len(_LEADS)))
    spans = np.column_stack([first[cases], first[cases + 1]])
    pieces = np.empty((np.diff(first).max() + 1, COLUMNS))
    _fill_ratios(cohort.lag[visits], values[visits], spans, baseline, (means, variances, _LEADS), pieces, logs)
    return logs


@kernel
def _fill_ratios(
    lags: Floats,
    values: Floats,
    spans: Ints,
    baseline: tuple[float, float, float],
    grids: tuple[Floats, Floats, Floats],
    pieces: Floats,
    out: Floats,
) -> None:
    mean, between, within = baseline
    means, variances, leads = grids
    for c in range(len(spans)):
        first, stop, total = spans[c, 0], spans[c, 1], 0.0
        for j in range(first, stop):
            total += values[j]
        level = person_level(stop - first, total, mean, between, within)
        fill_pieces(lags[first:stop], values[first:stop], pieces)
        for n in range(len(leads)):
            a, b = rise_terms(rise_sums(pieces[: stop - first + 1], leads[n]), level, within)
            for m in range(len(means)):
                for v in range(len(variances)):
                    out[c, m, v, n] = log_mean_ratio(a, b, means[m], variances[v], np.inf)  # Laplace is close enough
