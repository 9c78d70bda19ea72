"""Packs a cohort for the natural-history kernels, and starts their chains."""

from collections.abc import Iterable
from dataclasses import dataclass

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..cohort.data import Cohort
from ..mcmc.chains import WARMUP_DRAWS, Latents
from ..mcmc.leap import new_leaps
from ..mcmc.priors import Parameter
from ..mcmc.walk import new_walks, prior_table
from . import hazards as h
from . import sweep
from .ensemble import CANDIDATE_COLUMNS, CANDIDATES
from .lives import Lines, years_to_metastasis
from .matched import Given, given_outcomes
from .models import MODELS
from .onsets import COLUMNS, Data, State, draw_lines
from .parameters import PARAMETERS, Rough, first_guess, ordered_pairs
from .setup import NaturalHistorySetup
from .trajectory import COUNT, TT, TY, YY, T, Y, visit_sums

SWEEPS_PER_DRAW = 3
MOST_PEOPLE = 500_000  # counting the controls that were not sampled
MOST_UNSEEN_PER_PERSON, MOST_UNSEEN = 200, 2_000_000  # simulated for delayed entry, in one sweep


@dataclass(frozen=True, eq=False)
class NaturalHistorySampler:
    setup: NaturalHistorySetup
    parameters: tuple[Parameter, ...]
    data: Data
    given: Given
    incidence: float  # the onset rate at which the observed cases would arise

    @classmethod
    def of(cls, setup: NaturalHistorySetup, free: tuple[Parameter, ...], cohort: Cohort) -> "NaturalHistorySampler":
        data = pack(setup, cohort, free)
        exposure = ((data.end**2).sum() - (data.entry**2).sum()) / 2
        return cls(
            setup, free, data, given_outcomes(data, setup.given_outcomes), float(cohort.is_case.sum() / exposure)
        )

    @property
    def seconds_per_draw(self) -> float:
        sick = (
            np.count_nonzero(self.data.outcome) + np.expm1(np.minimum(self.incidence * self.data.entry**2 / 2, 5)).sum()
        )
        nodes = self.given.durations.size * len(self.given.noise)
        return SWEEPS_PER_DRAW * float(1e-5 + 1e-7 * len(self.data.end) + 4e-6 * sick + 1e-6 * nodes)

    def start(self, rng: np.random.Generator) -> State:
        """Start around the data's own line and incidence: from a high onset rate, delayed entry might never finish."""
        data, names = self.data, [parameter.name for parameter in self.parameters]
        rough = self._rough()
        values = {name: first_guess(name, rough) * rng.uniform(0.7, 1.4) for name in names}
        values["intercept_mean"] = rough.intercept + rng.uniform(-0.1, 0.1)
        theta = self.setup.theta(values)
        steps = np.full(h.SLOTS, 1 / np.sqrt(np.count_nonzero(data.outcome) + 4))
        steps[[h.INTERCEPT_MEAN, h.SLOPE_MEAN, h.NOISE_SD]] = np.array([1, 0.03, 0.5]) / np.sqrt(data.measured)
        for parameter in self.parameters:
            if parameter.may_touch_zero:  # it is walked on its own scale, not on its log
                steps[PARAMETERS[parameter.name].slot] *= values[parameter.name]
        onset, metastasis, detection = (
            _slots(name for name in names if name.startswith(part)) for part in ("onset", "metastasis", "detection")
        )
        line = [h.INTERCEPT_MEAN, h.SLOPE_MEAN, h.INTERCEPT_SD, h.SLOPE_SD, h.NOISE_SD]
        walks = new_walks([line, onset, metastasis, detection, [h.EXTRA_MEAN, h.EXTRA_SD, *detection]], steps)
        duration = np.minimum(rng.uniform(1, 6, len(data.end)), data.end / 2)
        onsets = np.where(data.outcome == h.UNDIAGNOSED, np.inf, data.end - duration)
        return State(theta, onsets, np.tile([0, 0, 0.5], (len(onsets), 1)), walks, new_leaps(walks))

    def _rough(self) -> Rough:
        data = self.data
        sums = data.sums[:, :-1][:, data.outcome == h.UNDIAGNOSED].sum(axis=1)
        count, age, level = sums[COUNT], sums[T] / sums[COUNT], sums[Y] / sums[COUNT]
        slope = (sums[TY] / count - age * level) / (sums[TT] / count - age**2 + 1)
        return Rough(
            form=data.form,
            intercept=data.centre + level - slope * age,
            slope=slope,
            spread=np.sqrt(sums[YY] / count - level**2),
            level=data.centre,
            off_centre=abs(data.centre - self.setup.centre),
            incidence=self.incidence,
        )

    def advance(self, state: State, rng: np.random.Generator, done: int, count: int) -> Floats:
        draws, people = np.empty((count, h.SLOTS)), len(self.data.end)
        sick = np.empty((people + min(MOST_UNSEEN_PER_PERSON * len(self.data.entry), MOST_UNSEEN), COLUMNS))
        candidates = np.empty((people * CANDIDATES, CANDIDATE_COLUMNS))
        if not sweep.run(
            rng, self.data, self.given, state, sick, candidates, done, WARMUP_DRAWS, SWEEPS_PER_DRAW, draws
        ):
            raise InputError(
                "The fit reached an onset rate so high that almost no one would still be undiagnosed at the ages at "
                "which these people joined. Use the default priors, start time at a later age, or turn "
                "delayed entry off.",
                "origin",
            )
        return draws[:, _slots(parameter.name for parameter in self.parameters)]

    def latents(self, state: State, rng: np.random.Generator) -> Latents:
        """Each person's line, and their times of onset and metastasis, which are infinite if there is no onset yet."""
        data, lines = self.data, np.empty((3, self.data.measured))
        draw_lines(rng, data, state, lines)
        onset, metastasis = state.onset[: data.measured], np.full(data.measured, np.inf)
        sick = np.flatnonzero(np.isfinite(onset))
        mine, duration = Lines(*lines[:, sick]), data.end[sick] - onset[sick]
        course = mine.at(onset[sick], onset[sick]), mine.growth, duration
        metastasis[sick] = onset[sick] + years_to_metastasis(rng, state.theta, data.form, data.outcome[sick], *course)
        found = dict(zip((*Lines._fields, "onset", "metastasis"), (*lines, onset, metastasis), strict=True))
        hidden = (
            ("onset", "metastasis") if self.setup.withheld_because else () if self.setup.staged else ("metastasis",)
        )
        return {name: values.astype(np.float32) for name, values in found.items() if name not in hidden}


def _slots(names: Iterable[str]) -> list[int]:
    return [PARAMETERS[name].slot for name in names]


def pack(setup: NaturalHistorySetup, cohort: Cohort, free: tuple[Parameter, ...]) -> Data:
    """The cohort's people, then the controls that were not sampled: like the sampled ones, with no marker values."""
    times, end = setup.times(cohort)
    controls = np.flatnonzero(~cohort.is_case)
    unsampled = round(len(controls) * (cohort.design.control_weight - 1))
    if len(end) + unsampled > MOST_PEOPLE:
        raise InputError(f"This model takes up to {MOST_PEOPLE:,} people, counting controls that were not sampled.")
    by_exposure = controls[np.argsort(end[controls] ** 2 - times[cohort.first_visit[controls]] ** 2, kind="stable")]
    stand_ins = by_exposure[((np.arange(unsampled) + 0.5) * len(controls) / max(unsampled, 1)).astype(int)]
    people = np.r_[np.arange(len(end)), stand_ins]
    entry = times[cohort.first_visit[people]]
    values = setup.scale.visit_values(cohort)
    present = ~np.isnan(values)
    centre = float(values[present].mean())
    person, t, y = cohort.person[present], times[present], values[present] - centre
    names = [parameter.name for parameter in free]
    return Data(
        form=MODELS[setup.model].form,
        detection_follows_marker=MODELS[setup.model].detection_follows_marker,
        centre=centre,
        measured=len(end),
        entry=entry if setup.delayed_entry and not setup.given_outcomes else entry[:0],
        end=end[people],
        outcome=np.where(cohort.is_case, h.DIAGNOSED + cohort.stage, h.UNDIAGNOSED)[people],
        sums=visit_sums(person, t, y, len(people) + 1),
        first=np.searchsorted(person, np.arange(len(people) + 1)),
        times=t,
        values=y,
        priors=prior_table(free, _slots(names), h.SLOTS),
        ordered=np.array([_slots(pair) for pair in ordered_pairs(names)], dtype=np.int64).reshape(-1, 2),
        birth_chance=float(np.clip(2 * cohort.is_case[people].mean(), 0.1, 1)),
    )
