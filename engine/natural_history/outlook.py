"""For one undiagnosed person's history: the chance that the disease has begun, and has spread, now and later."""

import math
from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..base.compiled import kernel
from ..base.errors import InputError
from ..mcmc.band import Band
from . import hazards as h
from .cut_lines import cut_lines_at
from .likelihood import RECENT_YEARS, noise_rule, time_rule
from .lives import Disease, chance_localized
from .trajectory import bend, line, population, rise_sums, visit_sums

YEARS_AHEAD = np.arange(11.0)
_MOST_SDS = 4.0  # above the mean log result of people of that age with no onset


class Outlook(NamedTuple):
    """At the latest result and for each of YEARS_AHEAD, if nothing were done and no one died."""

    onset: Band
    metastasis: Band | None
    share_below: float  # of the people of that age with no onset, whose results are lower than the latest

    @property
    def chances(self) -> dict[str, Band]:
        return {"onset": self.onset} | ({"metastasis": self.metastasis} if self.metastasis else {})


@kernel
def _lines_at(
    theta: Floats, sums: Floats, times: Floats, values: Floats, onsets: Floats, noise: Floats, out: Floats
) -> None:
    """Fill `out` with the log weight, level and growth at each onset time and node of noise."""
    p = population(theta, 0.0)
    straight = line(p, sums, 0)
    for i in range(len(onsets)):
        rise = rise_sums(times, values, 0, len(times), onsets[i])
        for j in range(len(noise)):
            bent = bend(p, straight, rise, (noise[j, 0], noise[j, 1], noise[j, 2]), onsets[i])
            out[0, i, j], out[1, i, j], out[2, i, j] = bent[0], bent[1], bent[2]


def outlook(disease: Disease, ages: Floats, results: Floats) -> Outlook:
    """`results` are in the lab's units. One history says little about the population, so all draws count alike."""
    if not len(ages):
        raise InputError("Give at least one result.")
    if (bad := ~((ages > disease.origin) & (ages <= 110) & (results > 0))).any():
        raise InputError(
            f"Correct the result at age {ages[bad][0]:g}: each needs an age from {disease.origin:g} to 110, and a "
            "value above zero."
        )
    order = np.lexsort((results, ages))
    times, values = ages[order] - disease.origin, np.log(results[order])
    unusual = special.ndtri(np.median(disease.share_below(times, values), axis=0))
    if unusual.min() > _MOST_SDS:
        raise _too_high("Every result")
    now, past = times[-1], time_rule(96)
    noise = noise_rule(2, 8, 8) if disease.cut_at_zero else noise_rule(2, 2, 4)
    span, step = math.log1p(now / RECENT_YEARS), 0.25
    durations = RECENT_YEARS * np.expm1(past[:, 0] * span)
    onsets = np.r_[now - durations, now + np.arange(step / 2, YEARS_AHEAD[-1], step)]
    widths = np.r_[past[:, 1] * span * (durations + RECENT_YEARS), np.full(len(onsets) - len(past), step)]
    bent, sums = (
        np.empty((disease.draws, 3, len(onsets), len(noise))),
        visit_sums(np.zeros(len(times), dtype=np.int64), times, values, 1),
    )
    for theta, out in zip(disease.theta[..., 0].T.copy(), bent, strict=True):
        if disease.cut_at_zero:
            out[:] = cut_lines_at(theta, times, values, onsets, noise)
        else:
            _lines_at(theta, sums, times, values, onsets, noise, out)
    theta, form, (weight, level, growth) = disease.theta[..., None], disease.form, np.moveaxis(bent, 1, 0)
    onset, u = onsets[:, None], np.maximum(now - onsets, 1e-12)[:, None]
    with np.errstate(all="ignore"):
        weight += h.log_onset_density(theta, form, onset) + h.log_outcome(theta, form, h.UNDIAGNOSED, level, growth, u)
        never = h.log_onset_survival(theta, form, now + YEARS_AHEAD[-1])
        weight = np.nan_to_num(weight, nan=-np.inf) + np.log(widths[:, None] * noise[:, 3])
        peak = np.maximum(weight.max(axis=(1, 2), keepdims=True), never)
        shares = np.exp(weight - peak)
        shares /= shares.sum(axis=(1, 2), keepdims=True) + np.exp(never - peak)
        hazard, localized = (
            h.metastasis(theta, form, level, growth),
            chance_localized(theta, form, level, growth, u, False),
        )
        begun, spread = [], []
        for ahead in YEARS_AHEAD:
            further = h.cumulative(hazard, np.maximum(now + ahead - onset, 1e-12)) - h.cumulative(hazard, u)
            begun.append((shares * (onset < now + ahead)).sum(axis=(1, 2)))
            spread.append((shares * (1 - np.nan_to_num(localized * np.exp(-further)))).sum(axis=(1, 2)))
    started, metastatic = (Band.of_chances(np.transpose(one)) for one in (begun, spread))
    if unusual[-1] > _MOST_SDS and started.median[0] < 0.5:  # it took that level for this person's normal
        raise _too_high("The latest result")
    return Outlook(started, metastatic if disease.staged else None, float(special.ndtr(unusual[-1])))


def _too_high(which: str) -> InputError:
    return InputError(
        f"{which} is far above what this model expects without disease, so it cannot give a chance. That is no "
        "reassurance. Check the units."
    )
