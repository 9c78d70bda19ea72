"""The levels that a rule can judge.

A rule that looks for a change finds none in a level that is steady, however high. It may call a result normal only
at levels where it has seen enough cancer-free people to know.
"""

from collections.abc import Sequence
from statistics import NormalDist
from typing import Self

import numpy as np

from ..base.arrays import Bools, Floats
from ..base.record import Record
from ..cohort.data import Cohort
from ..cohort.scale import shown_values
from .rules import BayesRule, PebRule, Rule

USUAL_SHARE = 0.99  # of the training controls' results


class Reach(Record):
    """How far towards disease one marker goes in the training controls, in the lab's units."""

    marker: str
    falls: bool
    limit: float

    @classmethod
    def learn(cls, training: Cohort, name: str) -> Self:
        """The 99% point of their results; or less, so that one person alone never sets it."""
        falls = training.marker(name).falls
        sign = -1 if falls else 1
        values = np.where(training.is_control_visit, sign * shown_values(training, name), np.nan)
        peaks = np.fmax.reduceat(values, training.first_visit[:-1])
        second_highest = np.sort(peaks[~np.isnan(peaks)])[-2:][0]
        limit = min(np.nanquantile(values, USUAL_SHARE, method="inverted_cdf"), second_highest)
        return cls(marker=name, falls=falls, limit=sign * float(limit))


def beyond(reaches: Sequence[Reach], cohort: Cohort) -> dict[str, Bools]:
    """For each marker, the visits at which its last known level cannot be judged."""
    found = {}
    for one in reaches:
        values = _last_known(shown_values(cohort, one.marker), cohort)
        found[one.marker] = values < one.limit if one.falls else values > one.limit
    return found


def beyond_the_model(rule: Rule, cohort: Cohort) -> dict[str, Bools]:
    """The same for a rule of release 0.1.0, which kept no limits: the 99% point is that of its fitted normal."""
    sds: dict[str, Floats] = {}
    if isinstance(rule, BayesRule):
        sds = dict(zip(rule.setup.markers, rule.sds_from_controls(cohort), strict=True))
    if isinstance(rule, PebRule):
        for baseline in rule.baselines:
            values, with_no_history = baseline.expect(cohort, 0, None)
            sds[" with ".join(scale.marker.name for scale in baseline.scales)] = with_no_history.score(values)
    return {name: _last_known(one, cohort) > NormalDist().inv_cdf(USUAL_SHARE) for name, one in sds.items()}


def _last_known(values: Floats, cohort: Cohort) -> Floats:
    """A missing value is the person's one before, for leaving out a test does not bring its level down."""
    known = ~np.isnan(values)
    known[cohort.first_visit[:-1]] = True
    return np.asarray(values[np.maximum.accumulate(np.arange(len(values)) * known)])
