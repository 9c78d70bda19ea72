"""A posterior predictive check: the cohort, beside cohorts that the fitted model makes for the same visits."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..cohort.data import Cohort
from ..mcmc.band import Band
from ..mcmc.chains import Posterior
from .model import MultimarkerSetup
from .simulate import simulate_values

REPLICATES, MOST_CONTROLS = 200, 1_500
STATISTICS = (
    "Controls: mean value",
    "Controls: SD of the change between visits",
    "Controls: skewness of values",
    "Controls: mean change between visits",
    "Controls: correlation of one change with the next",
    "Cases: median change from first to last visit",
    "Cases: 90th percentile of that change",
)


class Check(NamedTuple):
    """Arrays of (markers, STATISTICS), on the analysis scale."""

    observed: Floats
    replicated: Band

    @property
    def surprising(self) -> np.ndarray:
        return np.asarray((self.observed < self.replicated.low) | (self.observed > self.replicated.high))


def predictive_check(setup: MultimarkerSetup, posterior: Posterior, cohort: Cohort) -> Check:
    rng = np.random.default_rng(0)
    cohort = cohort.subset(cohort.is_case | (rng.permutation(len(cohort.ids)) < MOST_CONTROLS))
    values = setup.values(cohort)
    made = [
        simulate_values(rng, theta, setup.max_lead, cohort.is_case, cohort.person, cohort.lag)
        for theta in setup.vectors(posterior.spread(REPLICATES))
    ]
    with np.errstate(all="ignore"):
        table = [
            _statistics(cohort, np.stack([values[k], *(one[k] for one in made)]), values[k]) for k in range(len(values))
        ]
    return Check(np.array(table)[:, 0], Band.of(np.swapaxes(table, 0, 1)[1:]))


def _statistics(cohort: Cohort, cohorts: Floats, observed: Floats) -> Floats:
    """(cohorts, STATISTICS) for one marker, at the visits where it was observed."""
    seen = ~np.isnan(observed)
    values, person, is_case = cohorts[:, seen], cohort.person[seen], cohort.is_case_visit[seen]
    changes, within = np.diff(values), (np.diff(person) == 0) & ~is_case[1:]
    pairs, centred = within[1:] & within[:-1], values[:, ~is_case] - values[:, ~is_case].mean(axis=1, keepdims=True)
    first, last = (is_case & (np.diff(person, **{side: -1}) != 0) for side in ("prepend", "append"))
    return np.column_stack(
        [
            values[:, ~is_case].mean(axis=1),
            changes[:, within].std(axis=1),
            (centred**3).mean(axis=1) / centred.std(axis=1) ** 3,
            changes[:, within].mean(axis=1),
            (changes[:, 1:] * changes[:, :-1])[:, pairs].sum(axis=1) / (changes[:, 1:] ** 2)[:, pairs].sum(axis=1),
            *np.quantile(values[:, last] - values[:, first], [0.5, 0.9], axis=1),
        ]
    )
