"""The Bayesian screening rule: a fitted multi-marker model that scores visits."""

from typing import Literal

import numpy as np
from scipy import special

from ..arrays import Floats, Ints
from ..cohort.data import Cohort
from ..mcmc.chains import Posterior
from ..record import Record
from ..running import HERE, Runner
from . import integrate
from .model import LEAD_MEAN, LEAD_VARIANCE, WIDTH, MultimarkerSetup

SCORING_DRAWS = 24
_VISITS_PER_TASK = 300
_CDF_POINTS = 257


class BayesRule(Record):
    kind: Literal["bayes"] = "bayes"
    setup: MultimarkerSetup
    converged: bool
    draws: tuple[tuple[float, ...], ...]  # of the population parameters, over which each likelihood is averaged

    @classmethod
    def of(cls, setup: MultimarkerSetup, posterior: Posterior) -> "BayesRule":
        draws = setup.vectors(posterior.spread(SCORING_DRAWS))
        return cls(setup=setup, converged=posterior.converged, draws=draws.tolist())

    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        """Each visit's log likelihood ratio of "diagnosed within the horizon" against "cancer-free"."""
        model, values, first = self._model(), self.setup.values(cohort), cohort.first_visit
        edges = np.unique(np.searchsorted(first, np.r_[: first[-1] : _VISITS_PER_TASK, first[-1]]))
        tasks = []
        for start, stop in zip(edges[:-1], edges[1:], strict=True):  # noqa: RUF007
            visits = slice(first[start], first[stop])
            tasks.append((model, first[start : stop + 1] - first[start], cohort.time[visits], values[:, visits].copy()))
        return np.concatenate(runner.map(_score_people, tasks, "Scoring visits"))

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        """No marker has a threshold of its own."""
        return {}

    def _model(self) -> integrate.Model:
        theta, max_lead = np.array(self.draws), self.setup.max_lead
        mean, variance = theta[:, LEAD_MEAN:-2:WIDTH, None], theta[:, LEAD_VARIANCE:-2:WIDTH, None]
        side = np.where(mean < max_lead / 2, -1, 1)  # work in the nearer tail, which keeps its digits
        cdf = special.ndtr(side * (np.linspace(0, max_lead, _CDF_POINTS) - mean) / np.sqrt(variance))
        cdf = (cdf - cdf[..., :1]) / (cdf[..., -1:] - cdf[..., :1])
        return integrate.Model(theta, cdf, max_lead, self.setup.horizon)


def _score_people(model: integrate.Model, first: Ints, times: Floats, values: Floats) -> Floats:
    markers, most_visits = len(values), int(np.diff(first).max())
    scratch = integrate.Scratch(
        lags=np.empty((markers, most_visits)),
        values=np.empty((markers, most_visits)),
        sums=np.empty((markers, 3)),
        panels=np.empty((integrate.MOST_NODES, 5)),
        ratios=np.empty((markers, integrate.CELLS + 1)),
        field=np.empty((2, markers + 1)),
        logs=np.empty((2, len(model.theta))),
    )
    scores = np.full(len(times), np.nan)
    integrate.score_visits(model, first, np.array(times), values, scratch, scores)
    return scores
