"""Packs a cohort for the multi-marker kernels, and starts their chains."""

from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats
from ..cohort.data import Cohort
from ..mcmc.chains import WARMUP_DRAWS, Latents
from ..mcmc.priors import Parameter
from ..mcmc.walk import FIRST, new_walks, prior_table
from . import sweep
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

SWEEPS_PER_DRAW = 6


@dataclass(frozen=True, eq=False)
class MultimarkerSampler:
    parameters: tuple[Parameter, ...]
    data: sweep.Data
    signs: Floats

    @classmethod
    def of(cls, setup: MultimarkerSetup, parameters: tuple[Parameter, ...], cohort: Cohort) -> "MultimarkerSampler":
        priors = prior_table(parameters, range(len(parameters)), len(setup.signs))
        priors[:, FIRST] *= setup.signs
        data = _pack(cohort, setup.values(cohort), priors, np.array(setup.max_leads))
        return cls(parameters, data, setup.signs[: len(parameters)])

    @property
    def seconds_per_draw(self) -> float:
        return SWEEPS_PER_DRAW * (2e-5 + 2e-7 * self.data.total.size)

    def start(self, rng: np.random.Generator) -> sweep.State:
        """Baselines start around the data's own moments, and the rest anywhere in the bulk of their priors."""
        data = self.data
        markers, cases = data.total.shape
        theta = np.zeros(len(data.priors))
        for slot, parameter in enumerate(self.parameters):
            if parameter.prior.is_proper:
                theta[slot] = parameter.quantile(rng.uniform(0.1, 0.9, 1))[0]
        steps, blocks = np.full(len(theta), 0.3), []
        for k in range(markers):
            at, groups = k * WIDTH, data.groups[k]
            people, values = groups[:, sweep.PEOPLE].sum(), groups[:, sweep.SIZE] @ groups[:, sweep.PEOPLE]
            theta[at + BASELINE] = data.centre[k]
            theta[at + WITHIN] = data.spread[k] * rng.uniform(0.2, 0.8)
            theta[at + BETWEEN] = data.spread[k] - theta[at + WITHIN]
            steps[[at + BETWEEN, at + WITHIN]] = 3 / people**0.5, 3 / values**0.5
            steps[at + LEAD_MEAN] = data.max_leads[k] / 10
            blocks += [
                [at + BETWEEN, at + WITHIN],
                [at + LEAD_MEAN, at + LEAD_VARIANCE],
                [at + SLOPE_MEAN, at + SLOPE_VARIANCE, at + LEAD_MEAN],
            ]
        blocks.append(list(range(markers * WIDTH, len(self.parameters))))
        lead = rng.uniform(0, data.max_leads[:, None], (markers, cases))
        return sweep.State(
            theta=theta,
            signals=np.zeros(lead.shape, dtype=bool),
            lead=lead,
            log_slope=np.zeros(lead.shape),
            walks=new_walks(blocks, steps),
            group_scratch=np.zeros(data.groups.shape[1:]),
            field_scratch=np.zeros((2, markers + 1)),
        )

    def advance(self, state: sweep.State, rng: np.random.Generator, done: int, count: int) -> Floats:
        draws = np.empty((count, len(self.parameters)))
        sweep.run(rng, self.data, state, done, WARMUP_DRAWS, SWEEPS_PER_DRAW, draws)
        return draws * self.signs

    def latents(self, state: sweep.State, rng: np.random.Generator) -> Latents:
        """By marker and case: the lead time, and the slope, which is zero where the marker does not signal."""
        slope = np.where(state.signals, np.exp(np.minimum(state.log_slope, 80)), 0)
        return {"lead": state.lead.astype(np.float32), "slope": slope.astype(np.float32)}


def _pack(cohort: Cohort, values: Floats, priors: Floats, max_leads: Floats) -> sweep.Data:
    markers, cases = len(values), np.flatnonzero(cohort.is_case)
    controls = values[:, ~cohort.is_case_visit]
    centre = np.nanmean(controls, axis=1)
    present, values = ~np.isnan(values), np.nan_to_num(values - centre[:, None])
    counts = np.stack([np.bincount(cohort.person, row) for row in present])
    totals = np.stack([np.bincount(cohort.person, row) for row in values])
    means = totals / np.maximum(counts, 1)
    sizes, group = np.unique(counts, return_inverse=True)
    groups = np.zeros((markers, len(sizes), 4))
    groups[:, :, sweep.SIZE] = sizes
    for k in range(markers):
        for column, weights in ((sweep.PEOPLE, None), (sweep.MEANS, means[k]), (sweep.SQUARED_MEANS, means[k] ** 2)):
            groups[k, :, column] = np.bincount(group[k], weights, len(sizes))
    marker, visit = np.nonzero(present & cohort.is_case_visit & (cohort.lag < max_leads[:, None]))
    order = np.lexsort((cohort.lag[visit], cohort.person[visit], marker))
    marker, visit = marker[order], visit[order]
    cell = marker * len(cases) + np.searchsorted(cases, cohort.person[visit])
    first = np.searchsorted(cell, np.arange(markers)[:, None] * len(cases) + np.arange(len(cases) + 1))
    return sweep.Data(
        centre=centre,
        spread=np.nanvar(controls, axis=1),
        groups=groups,
        scatter=(present * (values - means[:, cohort.person]) ** 2).sum(axis=1),
        group=np.ascontiguousarray(group[:, cases]),
        total=np.ascontiguousarray(totals[:, cases]),
        first=first,
        lags=cohort.lag[visit],
        values=values[marker, visit],
        priors=priors,
        max_leads=max_leads,
    )
