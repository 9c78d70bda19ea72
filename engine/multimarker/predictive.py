"""A posterior predictive check: the cohort, beside cohorts that the fitted model makes for the same visits."""

from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats
from ..base.errors import some
from ..cohort.data import Cohort
from ..mcmc.band import Band
from ..mcmc.chains import Posterior
from ..mcmc.predictive import MOST_CONTROLS, REPLICATES, failure, outside
from .model import MultimarkerSetup
from .simulate import simulate_values


class Statistic(NamedTuple):
    name: str
    aspect: str  # of the data, in plain words
    signed: bool = True  # it changes sign when a falling marker is turned upside down


STATISTICS = (
    Statistic("Controls: mean value", "controls’ usual level"),
    Statistic("Controls: SD of the change between visits", "how much controls vary between visits", signed=False),
    Statistic("Controls: skewness of values", "controls’ extreme values"),
    Statistic("Controls: mean change between visits", "controls’ drift over time"),
    Statistic("Controls: correlation of one change with the next", "how long controls’ changes last", signed=False),
    Statistic("Cases: median change from first to last visit", "how far cases move"),
    Statistic("Cases: that change, in the tenth who move most", "how far cases move"),
)


class Check(NamedTuple):
    """Arrays of (markers, STATISTICS), on the analysis scale, with a falling marker the right way up."""

    markers: tuple[str, ...]
    observed: Floats
    replicated: Band

    @property
    def surprising(self) -> Bools:
        return outside(self.observed, self.replicated)

    @property
    def misfit(self) -> str:
        """What the model gets wrong; or nothing."""
        if not (failed := failure(self.observed, self.replicated)):
            return ""
        wrong: dict[str, dict[str, None]] = {}
        for s, k in np.argwhere(self.surprising.T):
            wrong.setdefault(STATISTICS[s].aspect, {})[self.markers[k]] = None
        aspects = [f"{one} ({some(names)})" if len(names) < len(self.markers) else one for one, names in wrong.items()]
        return f"{failed} It is wrong about {some(aspects, len(aspects))}."


def predictive_check(setup: MultimarkerSetup, posterior: Posterior, cohort: Cohort) -> Check:
    rng = np.random.default_rng(0)
    cohort = cohort.subset(~cohort.competing)
    cohort = cohort.subset(cohort.is_case | (rng.permutation(len(cohort.ids)) < MOST_CONTROLS))
    values = setup.values(cohort)
    made = [
        simulate_values(rng, theta, setup.max_leads, cohort.is_case, cohort.person, cohort.lag)
        for theta in setup.vectors(posterior.spread(REPLICATES))
    ]
    with np.errstate(all="ignore"):
        table = [
            _statistics(cohort, np.stack([values[k], *(one[k] for one in made)]), values[k]) for k in range(len(values))
        ]
    signs = [[scale.sign if one.signed else 1 for one in STATISTICS] for scale in setup.scales]
    upright = np.swapaxes(table, 0, 1) * signs
    return Check(setup.markers, upright[0], Band.of(upright[1:]))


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
            (centred * centred * centred).mean(axis=1) / centred.std(axis=1) ** 3,
            changes[:, within].mean(axis=1),
            (changes[:, 1:] * changes[:, :-1])[:, pairs].sum(axis=1) / (changes[:, 1:] ** 2)[:, pairs].sum(axis=1),
            *np.quantile(values[:, last] - values[:, first], [0.5, 0.9], axis=1),
        ]
    )
