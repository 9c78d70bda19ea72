"""A fitted multi-marker model that scores visits."""

from itertools import pairwise
from typing import Self

import numpy as np
from pydantic import model_validator
from scipy import special

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from ..base.record import Record
from ..base.running import HERE, Runner
from ..cohort.data import Cohort
from ..mcmc.chains import Posterior
from . import integrate
from .model import BASELINE, BETWEEN, LEAD_MEAN, LEAD_VARIANCE, SLOPE_VARIANCE, WIDTH, WITHIN, MultimarkerSetup
from .rise import COLUMNS

MOST_DRAWS, FEWEST_DRAWS = 24, 8
_CASE_DRAWS = 4_800  # cases × draws: more cases give a narrower posterior, whose average takes fewer draws
_VISITS_PER_TASK = 300
_CDF_POINTS = 257


class Scorer(Record):
    setup: MultimarkerSetup
    draws: tuple[tuple[float, ...], ...]  # of the population parameters, over which each likelihood is averaged

    @model_validator(mode="after")
    def _draws_fit_the_markers(self) -> Self:
        """Kernels check no bounds, and a rule can come from a file."""
        if not 0 < len(self.draws) <= 1_000 or {len(draw) for draw in self.draws} != {len(self.setup.signs)}:
            raise InputError("Its draws do not fit its markers.")
        variances = np.array(self.draws)[:, :-2].reshape(-1, WIDTH)[:, [BETWEEN, WITHIN, SLOPE_VARIANCE, LEAD_VARIANCE]]
        if (variances <= 0).any():
            raise InputError("Its variances are not all positive.")
        return self

    @classmethod
    def fitted(cls, setup: MultimarkerSetup, posterior: Posterior, misfit: str = "") -> Self:
        draws = setup.vectors(posterior.spread(min(max(_CASE_DRAWS // setup.cases, FEWEST_DRAWS), MOST_DRAWS)))
        return cls.of(setup=setup, converged=posterior.converged, misfit=misfit, draws=draws.tolist())

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        """Each visit's log likelihood ratio of "diagnosed within the horizon" against "cancer-free"."""
        return self._score(cohort, self.setup.values(cohort), runner)

    def score_each_marker(self, cohort: Cohort) -> dict[str, Floats]:
        """The score that each marker would give if the others had never been measured."""
        values, own = self.setup.values(cohort), np.eye(len(self.setup.scales), dtype=bool)[..., None]
        return {
            name: self._score(cohort, np.where(own[k], values, np.nan), HERE)
            for k, name in enumerate(self.setup.markers)
        }

    def sds_from_controls(self, cohort: Cohort) -> Floats:
        """(markers, visits): how far each value lies from the controls' mean, towards disease, whatever the history."""
        theta = np.mean(self.draws, axis=0)[:-2].reshape(-1, WIDTH, 1)
        return np.asarray(
            (self.setup.values(cohort) - theta[:, BASELINE]) / np.sqrt(theta[:, BETWEEN] + theta[:, WITHIN])
        )

    def _score(self, cohort: Cohort, values: Floats, runner: Runner) -> Floats:
        model, first = self._model(), cohort.first_visit
        edges = np.unique(np.searchsorted(first, np.r_[: first[-1] : _VISITS_PER_TASK, first[-1]]))
        tasks = []
        for start, stop in pairwise(edges):
            visits = slice(first[start], first[stop])
            tasks.append((model, first[start : stop + 1] - first[start], cohort.time[visits], values[:, visits].copy()))
        return np.concatenate(runner.map(_score_people, tasks, "Scoring visits"))

    def _model(self) -> integrate.Draws:
        theta, max_leads = np.array(self.draws), np.array(self.setup.max_leads)
        mean, variance = theta[:, LEAD_MEAN:-2:WIDTH, None], theta[:, LEAD_VARIANCE:-2:WIDTH, None]
        side = np.where(mean < max_leads[:, None] / 2, -1, 1)  # work in the nearer tail, which keeps its digits
        cdf = special.ndtr(side * (np.linspace(0, max_leads, _CDF_POINTS, axis=1) - mean) / np.sqrt(variance))
        cdf = (cdf - cdf[..., :1]) / (cdf[..., -1:] - cdf[..., :1])
        return integrate.Draws(theta, np.ascontiguousarray(cdf), max_leads, self.setup.horizon)


def _score_people(model: integrate.Draws, first: Ints, times: Floats, values: Floats) -> Floats:
    markers, most_visits = len(values), int(np.diff(first).max())
    scratch = integrate.Scratch(
        recent=np.empty((2, most_visits)),
        pieces=np.empty((markers, most_visits + 1, COLUMNS)),
        sums=np.empty((markers, 4)),
        panels=np.empty((integrate.MOST_NODES, 5)),
        ratios=np.empty((markers, integrate.CELLS + 1)),
        field=np.empty((2, markers + 1)),
        logs=np.empty((2, len(model.theta))),
    )
    scores = np.full(len(times), np.nan)
    integrate.score_visits(model, first, np.array(times), values, scratch, scores)
    return scores
