"""A natural-history model with its cohort, as the sampler takes it."""

from dataclasses import dataclass
from functools import cached_property
from typing import Self

import numpy as np

from ..base.arrays import Floats
from ..base.lanes import LANES
from ..cohort.data import Cohort
from ..mcmc.chains import Latents, evenly
from ..mcmc.coordinates import Pair
from ..mcmc.priors import Parameter
from ..mcmc.target import Model
from . import hazards as h
from .histories import Histories, with_design
from .latents import draw_latents
from .likelihood import Free, Quadrature
from .models import MODELS
from .parameters import PARAMETERS, Rough, first_guess, ordered_pairs
from .rules import fine_log_likelihoods, rough_rule, tailored_rule
from .setup import NaturalHistorySetup
from .trajectory import Sums

_HARDLY_ANYONE = 0.001
_EARLY_YEARS, _PLAUSIBLE = 2.0, 30.0  # the second is a fall in the log likelihood


@dataclass(frozen=True, eq=False)
class NaturalHistoryModel(Model):
    setup: NaturalHistorySetup
    parameters: tuple[Parameter, ...]
    free: Free
    histories: Histories  # the people's, then the design's blanks
    on_blanks: Floats  # each person's weight on each blank
    finer_histories: Histories  # with blanks at more ages
    rough: Rough

    @classmethod
    def of(cls, setup: NaturalHistorySetup, parameters: tuple[Parameter, ...], cohort: Cohort) -> Self:
        histories, on_blanks = with_design(setup, cohort)
        finer = with_design(setup, cohort, LANES + 4)[0]
        return cls(
            setup, parameters, Free.of(setup, parameters), histories, on_blanks, finer, _rough(setup, cohort, histories)
        )

    @cached_property
    def ordered(self) -> list[Pair]:
        names = [one.name for one in self.parameters]
        named = ((low, high, PARAMETERS[high].share) for low, high in ordered_pairs(names))
        return [Pair(*(names.index(name) for name in pair if name)) for pair in named]

    @cached_property
    def _guess(self) -> Floats:
        return np.array([first_guess(one.name, self.rough) for one in self.parameters])

    def start(self, rng: np.random.Generator) -> Floats:
        """Around the data's own line and incidence."""
        theta = self._guess * rng.uniform(0.7, 1.4, len(self.parameters))
        theta[h.INTERCEPT_MEAN] = self.rough.intercept + rng.uniform(-0.1, 0.1)
        return theta

    def is_astray(self, theta: Floats) -> bool:
        """If hardly anyone is without an onset by the middle visit, nothing shows the marker's normal course."""
        whole, middle = self.free.whole(theta[None]), np.median(self.histories.times)
        return bool(h.log_onset_survival(whole, MODELS[self.free.model].form, middle) < np.log(_HARDLY_ANYONE))

    def likelihood(self, thetas: Floats, level: int) -> Quadrature:
        is_control = (self.histories.outcome == h.UNDIAGNOSED) & ~self.histories.is_blank
        rough = Quadrature.of(self.free, self.histories, rough_rule(self.histories, np.where(is_control, 8, 16)))
        if not level:
            return rough
        rule = tailored_rule(self.free, self.histories, self._pilots(rough, thetas), level)
        return Quadrature.of(self.free, self.histories, rule)

    def _pilots(self, rough: Quadrature, thetas: Floats) -> Floats:
        """Those that fit the data better, since the worst lie far outside the posterior. Many cases need fewer.

        The one with the most early onsets is added: in M1 and M2, those can be a hundred times as many in a tail.
        """
        share = np.interp(np.count_nonzero(self.histories.outcome), [100, 700], [1, 0.45])
        thetas = evenly(thetas, int(share * len(thetas)))
        fits = rough.each(thetas) @ self.histories.weight
        better = np.argsort(-fits)[: len(thetas) * 3 // 4]
        spared = h.log_onset_survival(self.free.whole(thetas), MODELS[self.free.model].form, _EARLY_YEARS)
        earliest = np.where(fits > fits[better[0]] - _PLAUSIBLE, spared, 0).argmin()
        return thetas[[earliest, *better]]

    def finer(self, thetas: Floats, level: int) -> Floats:
        return fine_log_likelihoods(self.free, self.finer_histories, thetas, level) @ self.finer_histories.weight

    def by_person(self, each: Floats) -> Floats:
        """From each history's log likelihood along the last axis, each person's under the design."""
        people = len(self.on_blanks)
        return each[..., :people] + each[..., people:] @ self.on_blanks.T

    def latents(self, thetas: Floats, rng: np.random.Generator) -> Latents:
        found = draw_latents(self.free, self.histories.only(np.arange(len(self.on_blanks))), thetas, rng)
        hidden = (
            ("onset", "metastasis") if self.setup.withheld_because else () if self.setup.staged else ("metastasis",)
        )
        return {name: values for name, values in found.items() if name not in hidden}


def _rough(setup: NaturalHistorySetup, cohort: Cohort, histories: Histories) -> Rough:
    is_control = histories.outcome == h.UNDIAGNOSED
    mean = Sums(*(one[is_control].sum() / histories.sums.count[is_control].sum() for one in histories.sums))
    slope, level = (mean.ty - mean.t * mean.y) / (mean.tt - mean.t**2 + 1), histories.values.mean()
    times, end = setup.times(cohort)
    entry = times[cohort.first_visit[:-1]] * (setup.delayed_entry and not setup.given_outcomes)
    exposure = np.where(cohort.is_case, 1, cohort.design.control_weight) @ (end**2 - entry**2) / 2
    return Rough(
        form=MODELS[setup.model].form,
        intercept=mean.y - slope * mean.t,
        slope=slope,
        spread=np.sqrt(mean.yy - mean.y**2),
        level=level,
        off_centre=abs(level - setup.centre),
        incidence=cohort.is_case.sum() / exposure,
    )
