"""The multi-marker model with its cohort, as the sampler takes it."""

from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from itertools import pairwise
from typing import Self

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..cohort.data import Cohort
from ..mcmc.chains import Latents
from ..mcmc.priors import Parameter, Prior, prior
from ..mcmc.target import Model
from ..mcmc.thinning import Thinner
from . import nodes as n
from .grid import Reach, Visits, fine_rule, series_of
from .likelihood import SIZE, Flat, MultimarkerLikelihood, Rule, Scratch, log_ratio
from .model import (
    BASELINE,
    BETWEEN,
    LEAD_MEAN,
    LEAD_VARIANCE,
    SLOPE_MEAN,
    SLOPE_VARIANCE,
    WIDTH,
    WITHIN,
    MultimarkerSetup,
)
from .people import draw_rises
from .simulate import draw_leads

_FINENESS = (0.4, 0.65, 0.9, 1.2, 1.6, 2.2)  # of each level's rule; the next level's checks it
_TOLERANCE, _LAST_THINNED = 0.012, 3  # the second is a level
_AFFORDABLE = 4_000  # nodes for one marker, which are not worth thinning
_BATCH = 32  # cases whose fine rules are held at once
Nodes = tuple[Floats, n.Singles]  # an anchor, and the nodes less it


@dataclass(frozen=True, eq=False)
class MultimarkerModel(Model):
    """It works on values that are turned so as to rise, in SDs from the controls' mean.

    Those and the priors are rounded to single precision, so that a marker's units change no draw at all.
    """

    parameters: tuple[Parameter, ...]
    factors: Floats  # a working parameter is its own, times this
    offsets: Floats  # plus this
    flat: Flat
    visits: Visits
    withins: Floats  # for each marker, about the variance within a control

    @classmethod
    def of(cls, setup: MultimarkerSetup, parameters: tuple[Parameter, ...], cohort: Cohort) -> Self:
        cohort = cohort.subset(~cohort.competing)
        values, max_leads = setup.values(cohort), np.array(setup.max_leads)
        controls = values[:, cohort.is_control_visit]
        centres, sds = np.nanmean(controls, axis=1), np.nanstd(controls, axis=1)
        factors, offsets = setup.signs, np.zeros(len(setup.signs))
        for slot, power in ((BASELINE, 1), (BETWEEN, 2), (WITHIN, 2)):
            factors[slot:-2:WIDTH] /= sds**power
        offsets[BASELINE:-2:WIDTH], offsets[SLOPE_MEAN:-2:WIDTH] = -centres / sds, -np.log(sds)
        packed = _pack(cohort, (values - centres[:, None]) / sds[:, None], max_leads)
        return cls(parameters, factors[: len(parameters)], offsets[: len(parameters)], *packed)

    @cached_property
    def working(self) -> tuple[Parameter, ...]:
        def moved(old: Prior, factor: float, offset: float) -> Prior:
            if old.family == "normal":
                return prior(
                    old.family, *_rounded(np.array([round(old.first * factor + offset, 7), old.second * factor**2]))
                )
            return prior(old.family, *_rounded(np.array([old.first, old.second * factor])))

        each = zip(self.parameters, self.factors, self.offsets, strict=True)
        return tuple(one.replace(prior=moved(one.prior, factor, offset)) for one, factor, offset in each)

    def shown(self, thetas: Floats) -> Floats:
        return (thetas - self.offsets) / self.factors

    def start(self, rng: np.random.Generator) -> Floats:
        """Baselines start around the controls' moments, and the rest in the bulk of their priors, within reason."""
        with np.errstate(all="ignore"):
            theta = np.concatenate([one.quantile(rng.uniform(0.1, 0.9, 1)) for one in self.working])
        own, limits = theta[: len(self.withins) * WIDTH].reshape(-1, WIDTH), self.flat.max_leads
        own[:, BASELINE], own[:, BETWEEN] = 0, rng.uniform(0.2, 1, len(own))
        own[:, WITHIN] = self.withins * rng.uniform(0.7, 1.4, len(own))
        for slot, low, high in (
            (SLOPE_MEAN, -5, 5),
            (SLOPE_VARIANCE, 0, 4),
            (LEAD_MEAN, -limits, 2 * limits),
            (LEAD_VARIANCE, 0, limits**2),
        ):
            own[:, slot] = own[:, slot].clip(low, high)
        return theta

    def likelihood(self, thetas: Floats, level: int) -> MultimarkerLikelihood:
        cases, own = range(self.visits.sizes.shape[1]), self._by_marker(thetas)
        reaches = self._reaches(thetas, level)
        thin = Thinner.at(thetas, level, _TOLERANCE)
        field = thetas[:, len(own) * WIDTH :]
        log_odds = field[:, 0] + (len(own) - 1) * field[:, -1]  # of a rise, at the most

        def thinned(k: int, rule: Nodes) -> Nodes:
            if not 0 < level <= _LAST_THINNED or rule[1].shape[1] * len(cases) <= _AFFORDABLE:
                return rule
            masses, logs = _table(rule, own[k], reaches[k].max_lead)
            kept, factors = thin(masses * special.expit(np.maximum(logs + log_odds, -30)).astype(np.float32)[:, None])
            nodes = rule[1][:, kept]
            nodes[n.LOG_WEIGHT] += np.log(factors)
            return rule[0], nodes

        return MultimarkerLikelihood(self.flat, self._rule(cases, reaches, thinned))

    def finer(self, thetas: Floats, level: int) -> Floats:
        reaches, unused = self._reaches(thetas, level + 1), np.empty(thetas.shape[1])
        no_cases = MultimarkerLikelihood(self.flat, self._rule(range(0), reaches))
        totals = np.array([no_cases(theta, unused) for theta in thetas])
        for cases in self._batches:
            data = self.flat, (rule := self._rule(cases, reaches)), Scratch.of(rule)
            totals += [log_ratio(data, theta, unused) for theta in thetas]
        return totals

    def latents(self, thetas: Floats, rng: np.random.Generator) -> Latents:
        """By marker and case: the lead time, and the slope, which is zero where the marker does not signal."""
        rises = np.empty((len(thetas), 2, *self.visits.sizes.shape), np.float32)
        signals, reaches = np.empty(rises[:, 0].shape, bool), self._reaches(thetas, 1)
        for k, (own, limit) in enumerate(zip(self._by_marker(thetas), self.flat.max_leads, strict=True)):
            theta, size = own.T[..., None], signals[:, k].shape
            rises[:, 0, k] = rng.normal(theta[SLOPE_MEAN], np.sqrt(theta[SLOPE_VARIANCE]), size)
            rises[:, 1, k] = draw_leads(rng, theta[LEAD_MEAN], theta[LEAD_VARIANCE], limit, size)
        for cases in self._batches:
            rule, part = self._rule(cases, reaches), slice(cases.start, cases.stop)
            data = self.flat, rule, Scratch.of(rule)
            draw_rises(rng, data, self.visits, cases.start, thetas, signals[..., part], rises[..., part])
        rises[:, 0] -= self.offsets[SLOPE_MEAN::WIDTH, None]
        return {"lead": rises[:, 1], "slope": signals * np.exp(np.minimum(rises[:, 0], 80))}

    @property
    def _batches(self) -> list[range]:
        cases = self.visits.sizes.shape[1]
        return [range(*ends) for ends in pairwise([*range(0, cases, _BATCH), cases])]

    def _by_marker(self, thetas: Floats) -> Floats:
        """(markers, thetas, WIDTH)."""
        own = thetas[:, : len(self.flat.groups) * WIDTH].reshape(len(thetas), -1, WIDTH)
        return np.ascontiguousarray(own.swapaxes(0, 1))

    def _reaches(self, thetas: Floats, level: int) -> list[Reach]:
        pairs = zip(self._by_marker(thetas), self.flat.max_leads, strict=True)
        reaches = [Reach.of(own, max_lead, _FINENESS[level]) for own, max_lead in pairs]
        return reaches if level else [reach.widened() for reach in reaches]

    def _rule(
        self, cases: range, reaches: list[Reach], change: Callable[[int, Nodes], Nodes] = lambda _, rule: rule
    ) -> Rule:
        anchors = np.zeros((len(reaches), n.ROWS, len(cases)))
        first = np.zeros((len(reaches), len(cases) + 1), np.int64)
        found = {}
        for k, i in np.argwhere(np.diff(self.visits.first)[:, cases] > 0).tolist():
            anchors[k, :, i], found[k, i] = change(k, fine_rule(series_of(self.visits, k, cases[i]), reaches[k]))
            first[k, i + 1] = found[k, i].shape[1]
        first = first.cumsum(axis=1)
        nodes = np.zeros((len(reaches), n.ROWS, first.max()), np.float32)
        owners = np.zeros(nodes[:, 0].shape, np.uint32)
        for (k, i), own in found.items():
            nodes[k, :, first[k, i] : first[k, i + 1]], owners[k, first[k, i] : first[k, i + 1]] = own, i
        return Rule(anchors, nodes, first, owners)


def _table(rule: Nodes, thetas: Floats, max_lead: float) -> tuple[n.Singles, Floats]:
    masses, logs = np.empty((len(thetas), rule[1].shape[1]), np.float32), np.empty(len(thetas))
    n.fill_table(rule[1], rule[0][:, None], thetas, max_lead, masses, logs)
    return masses, logs


def _rounded(values: Floats) -> Floats:
    """To single precision."""
    return values.astype(np.float32).astype(np.float64)


def _pack(cohort: Cohort, values: Floats, max_leads: Floats) -> tuple[Flat, Visits, Floats]:
    present, values, cases = ~np.isnan(values), np.nan_to_num(values), np.flatnonzero(cohort.is_case)
    sizes = np.stack([np.bincount(cohort.person, row) for row in present], dtype=np.float64)
    means: Floats = np.stack([np.bincount(cohort.person, row) for row in values]) / np.maximum(sizes, 1)
    values, means = _rounded((values - means[:, cohort.person]).round(12)), _rounded(means)
    marker, visit = np.nonzero(present & cohort.is_case_visit & (cohort.lag < max_leads[:, None]))
    order = np.lexsort((cohort.lag[visit], cohort.person[visit], marker))
    marker, visit = marker[order], visit[order]
    cell = marker * len(cases) + np.searchsorted(cases, cohort.person[visit])
    first = np.searchsorted(cell, np.arange(len(values))[:, None] * len(cases) + np.arange(len(cases) + 1))
    flat = Flat(_groups(sizes, means), (present * values**2).sum(axis=1), max_leads)
    visits = Visits(first, cohort.lag[visit], values[marker, visit], sizes.take(cases, 1), means.take(cases, 1))
    freedom = np.maximum(sizes[:, cohort.is_control] - 1, 0).sum(axis=1)
    return flat, visits, (present * values**2)[:, cohort.is_control_visit].sum(axis=1) / freedom


def _groups(sizes: Floats, means: Floats) -> Floats:
    distinct, group = np.unique(sizes, return_inverse=True)
    sums = [[np.bincount(group[k], own**power, len(distinct)) for power in range(3)] for k, own in enumerate(means)]
    return np.ascontiguousarray(np.insert(sums, SIZE, distinct, axis=1).swapaxes(1, 2))
