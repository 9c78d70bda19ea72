"""What a multi-marker fit says about each marker, and about each case."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd

from ..base.arrays import Floats
from ..base.errors import some
from ..cohort.data import Cohort
from ..mcmc.band import Band
from ..mcmc.chains import Posterior
from ..mcmc.priors import Parameter, split_key
from .model import (
    BASELINE,
    BETWEEN,
    LEAD_MEAN,
    LEAD_VARIANCE,
    MOST_MARKERS,
    SLOPE_MEAN,
    WIDTH,
    WITHIN,
    MultimarkerSettings,
    MultimarkerSetup,
)
from .simulate import draw_leads, simulate_values


class Signal(NamedTuple):
    """How one marker behaves before a diagnosis."""

    chance: Band  # the share of cases in which it rises
    lead_years: Band  # the mean time from the start of a rise to diagnosis
    slope: Band  # the median rise per year, on the analysis scale


def signals(setup: MultimarkerSetup, posterior: Posterior) -> dict[str, Signal]:
    """The field treats markers alike, so a marker's own chance comes from the cases' indicators."""
    theta, rng, found = setup.vectors(posterior.spread(400)), np.random.default_rng(0), {}
    shares = (posterior.latents["slope"] > 0).mean(axis=2)
    for k, name in enumerate(setup.markers):
        mine = theta[:, k * WIDTH :]
        leads = [draw_leads(rng, one[LEAD_MEAN], one[LEAD_VARIANCE], setup.max_leads[k], 1_000).mean() for one in mine]
        chance = Band.of_chances(shares[:, k])
        found[name] = Signal(chance, Band.of(np.array(leads)), Band.of(np.exp(mine[:, SLOPE_MEAN])))
    return found


def limits(setup: MultimarkerSetup, settings: MultimarkerSettings) -> str:
    """How long a fit lets a rise last, and who chose that."""
    if settings.max_lead is not None:
        return f"A rise may last up to {settings.max_lead:g} years, as was asked."
    by_limit: dict[float, list[str]] = {}
    for name, limit in zip(setup.markers, setup.max_leads, strict=True):
        by_limit.setdefault(limit, []).append(name)
    each = [f"{limit:g} years in {some(names, MOST_MARKERS)}" for limit, names in sorted(by_limit.items())]
    centred = any(split_key(key)[0] == "lead_mean" and "mean" in one for key, one in settings.priors.items())
    return f"A rise may last up to {'; '.join(each)}, to suit {'the priors and ' if centred else ''}the data."


def unseen_starts(setup: MultimarkerSetup, posterior: Posterior, cohort: Cohort) -> dict[str, float]:
    """For each marker, the share of its rises that began before the case's first result, and so are extrapolated."""
    shares = {}
    for k, values in enumerate(setup.values(cohort)):
        earliest = np.maximum.reduceat(np.where(np.isnan(values), 0, cohort.lag), cohort.first_visit[:-1])
        rising, lead = posterior.latents["slope"][:, k] > 0, posterior.latents["lead"][:, k]
        shares[setup.markers[k]] = float((rising & (lead > earliest[cohort.is_case])).sum() / max(rising.sum(), 1))
    return shares


def together(posterior: Posterior) -> tuple[Band, Floats]:
    """The shares of cases in which 0, 1, … markers rise; and in [j, k], the chance that k rises if j does."""
    rising = posterior.latents["slope"] > 0
    by_count = np.stack([(rising.sum(axis=1) == count).mean(axis=1) for count in range(rising.shape[1] + 1)], axis=1)
    both = np.einsum("djc,dkc->jk", rising * 1.0, rising * 1.0)
    return Band.of_chances(by_count), both / np.maximum(both.diagonal(), 1)[:, None]


class CaseFit(NamedTuple):
    """One marker in one case."""

    lags: Floats  # years before diagnosis
    level: Band  # the true level at those, in the lab's units
    chance: float  # that the marker rose
    leads: Floats  # draws of the changepoint, given that it did


def case_fit(setup: MultimarkerSetup, posterior: Posterior, cohort: Cohort, person: int, k: int) -> CaseFit:
    case, alone = int(cohort.is_case[:person].sum()), cohort.alone(person)
    lead, slope = (posterior.latents[name][:, k, case, None].astype(float) for name in ("lead", "slope"))
    theta = setup.vectors(posterior.spread(len(lead)))[:, k * WIDTH :]
    theta, values = np.resize(theta, (len(lead), theta.shape[1])).T[..., None], setup.scales[k].visit_values(alone)
    seen = ~np.isnan(values)
    flat = values[seen] - slope * np.maximum(lead - alone.lag[seen], 0)
    precision = 1 / theta[BETWEEN] + seen.sum() / theta[WITHIN]
    baseline = (theta[BASELINE] / theta[BETWEEN] + flat.sum(axis=1, keepdims=True) / theta[WITHIN]) / precision
    baseline += np.random.default_rng(0).standard_normal(baseline.shape) / np.sqrt(precision)
    lags = np.linspace(max(alone.lag[0], setup.max_leads[k]), alone.lag[-1], 120)
    ends = [setup.scales[k].back(part) for part in Band.of(baseline + slope * np.maximum(lead - lags, 0))]
    return CaseFit(lags, Band(*np.sort(ends, axis=0)), float((slope > 0).mean()), lead[slope > 0])


def prior_trajectories(
    setup: MultimarkerSetup, parameters: Sequence[Parameter], k: int, count: int
) -> tuple[Floats, Floats]:
    """Years before diagnosis; and (cases, years), marker k's rise above baseline in cases drawn from the priors."""
    rng, lags = np.random.default_rng(0), np.linspace(1.25 * setup.max_leads[k], 0, 41)
    drawn = {one.key: one.quantile(rng.random(count)) if one.prior.is_proper else np.ones(count) for one in parameters}
    theta = setup.vectors(drawn)
    for slot in (BASELINE, BETWEEN, WITHIN):
        theta[:, slot:-2:WIDTH] = 0
    one_case, visits = np.ones(1, dtype=bool), np.zeros(len(lags), dtype=np.int64)
    return lags, np.stack([simulate_values(rng, one, setup.max_leads, one_case, visits, lags)[k] for one in theta])


def control_correlations(setup: MultimarkerSetup, cohort: Cohort) -> pd.DataFrame:
    """Between the markers at controls' visits. The model takes them all to be zero."""
    values = setup.values(cohort).T * [scale.sign for scale in setup.scales]
    return pd.DataFrame(values[cohort.is_control_visit], columns=list(setup.markers)).corr()
