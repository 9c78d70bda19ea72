"""A programme's rule, as the log result above which a test is positive.

A personal rule is first fitted to simulated people. They are the same whatever the seed, so the rule is part of the
programme and adds nothing to the simulation's error.
"""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Bools, Floats
from ..base.errors import InputError
from ..base.logistic import fit_logistic
from ..baseline.peb import History, Variances
from ..baseline.reml import fit_reml
from ..natural_history.lives import Disease, Lines
from .life_table import LifeTable
from .population import Lives
from .programmes import Programme

_LIVES, _CONTROLS, _CASES, _FEWEST = 20_000, 1_500, 500, 20
_RIDGE = 1.0
_SEED = (0, 0, 0, 1)  # unlike that of any lives that are followed


class Limits(NamedTuple):
    """At age number a, after n results that are d above the usual ones in all: usual[a] + offset[n] + weight[n] × d."""

    usual: Floats
    offset: Floats
    weight: Floats
    is_personal: bool = True


class Personal(NamedTuple):
    """It scores level × (the distance from the usual result at that age) + change × PEB's z."""

    intercept: float
    slope: float  # with age, because the marker drifts upward
    variances: Variances
    level: float = 0
    change: float = 1
    control_scores: Floats | None = None  # PEB needs none: its cut-off is a normal quantile

    def cutoff(self, fpr: float) -> float:
        return float(-special.ndtri(fpr) if self.control_scores is None else np.quantile(self.control_scores, 1 - fpr))

    def limits(self, ages: Floats, fpr: float) -> Limits:
        usual, earlier = self.intercept + self.slope * ages, np.arange(len(ages), dtype=float)
        expected = self.variances.expect(0, History(earlier, np.ones(len(ages))))  # for each unit of d
        steepness = self.level + self.change / expected.sd
        offset, weight = self.cutoff(fpr) / steepness, self.change * expected.mean / expected.sd / steepness
        return Limits(usual, offset.astype(np.float32), weight.astype(np.float32))


class Rules:
    """For one disease. It remembers what it has fitted, which many programmes share."""

    def __init__(self, disease: Disease, life_table: LifeTable) -> None:
        self._disease, self._life_table = disease, life_table
        self._lives: Lives | None = None
        self._fitted: dict[tuple[str, bytes], Personal] = {}

    def limits(self, programme: Programme) -> Limits:
        ages = programme.ages
        if programme.rule != "fixed":
            return self.personal(programme).limits(ages, programme.threshold)
        nothing = np.zeros(len(ages), np.float32)
        return Limits(np.log(programme.thresholds(ages)), nothing, nothing, is_personal=False)

    def personal(self, programme: Programme) -> Personal:
        ages = programme.usual_ages
        if len(ages) == 1:  # variances need two results
            ages = programme.start + np.array([0, programme.interval])
        if (key := (programme.rule, ages.tobytes())) not in self._fitted:
            if programme.rule == "peb":
                self._fitted[key] = self._peb(ages)
            else:
                self._fitted[key] = self._level_and_change(ages, self.personal(programme.replace(rule="peb")))
        return self._fitted[key]

    def _results(self, ages: Floats, cases: bool) -> tuple[Floats, Bools]:
        """Log results as (people, ages), and which of them are of a silent cancer."""
        if self._lives is None:
            shape = self._disease.draws, _LIVES // self._disease.draws
            self._lives = Lives.simulate(np.random.default_rng(_SEED), self._disease, self._life_table, shape, ages[0])
        lives, rng = self._lives, np.random.default_rng([*_SEED, 1 + cases])
        next_test = np.r_[ages, np.inf][np.searchsorted(ages, lives.onset)]
        suitable = np.flatnonzero(next_test < lives.diagnosis if cases else np.isinf(next_test))
        if len(suitable) < _FEWEST:
            raise InputError(
                f"Rule: at ages {ages[0]:g} to {ages[-1]:g}, too few people {'have' if cases else 'are free of'} a "
                "cancer for it to learn from. Choose other ages, or a fixed threshold."
            )
        who = rng.permutation(suitable)[: _CASES if cases else _CONTROLS, None]
        level = Lines(*(part[who] for part in lives.lines)).at(ages - lives.origin, lives.onset[who] - lives.origin)
        silent = (lives.onset[who] <= ages) & (ages < lives.diagnosis[who])
        return level + lives.noise_sd[who] * rng.standard_normal(level.shape), silent

    def _peb(self, ages: Floats) -> Personal:
        results = self._results(ages, cases=False)[0]
        person, age = np.arange(len(results)).repeat(len(ages)), np.tile(ages, len(results))
        (intercept, slope), between, within = fit_reml(results.ravel(), age[:, None], person, "the marker")
        return Personal(intercept, slope, Variances(between=between, within=within))

    def _level_and_change(self, ages: Floats, peb: Personal) -> Personal:
        """As the screening rule of that name, with a silent cancer's tests as the cases' visits."""
        sd = np.sqrt(peb.variances.between + peb.variances.within)

        def level_and_change(results: Floats) -> Floats:
            distance = results - peb.intercept - peb.slope * ages
            history = History(np.arange(len(ages), dtype=float), distance.cumsum(axis=1) - distance)
            return np.stack([distance / sd, peb.variances.expect(0, history).score(distance)], axis=-1)

        controls = level_and_change(self._results(ages, cases=False)[0]).reshape(-1, 2)
        results, silent = self._results(ages, cases=True)
        columns = np.r_[controls, level_and_change(results)[silent]]
        weights = np.r_[np.ones(len(controls)), (silent / silent.sum(axis=1, keepdims=True))[silent]]
        slopes = fit_logistic(columns, np.arange(len(columns)) >= len(controls), weights, ridge=_RIDGE, positive=2)[1:]
        slopes = slopes if slopes.any() else np.array([1.0, 0])  # a useless marker leaves the level alone
        return peb._replace(level=slopes[0] / sd, change=slopes[1], control_scores=controls @ slopes)
