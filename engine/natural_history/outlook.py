"""For one undiagnosed person's history: the chance that the disease has begun, and has spread, now and later."""

from typing import NamedTuple

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..base.errors import InputError
from ..mcmc.band import Band
from . import hazards as h
from .cut_lines import cut_lines_at
from .gauss import normal_rule, onset_times, unit_rule
from .histories import Histories
from .lives import Disease, chance_localized
from .trajectory import bend, course, line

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


def _lines_at(disease: Disease, times: Floats, values: Floats, onsets: Floats) -> tuple[Floats, Floats, Floats]:
    """The log weight, the level and the growth, as (draws, onsets, nodes) of a product rule over the line."""
    rules = map(normal_rule, (2, 8, 8) if disease.cut_at_zero else (2, 2, 4))
    nodes, weights = (np.reshape(np.meshgrid(*part, indexing="ij"), (3, -1)) for part in zip(*rules, strict=True))
    noise, log_weights = np.column_stack([nodes[0], nodes[1], special.ndtr(nodes[2])]), np.log(weights).sum(axis=0)
    if disease.cut_at_zero:
        lines = [cut_lines_at(theta, times, values, onsets, noise) for theta in disease.theta[..., 0].T]
        weight, level, growth = np.stack(lines, axis=1)
        return weight + log_weights, level, growth
    theta, only, onset = disease.theta[..., None], np.zeros(1, dtype=np.int64), onsets[:, None]
    person = Histories(times, values, only, only + len(times), times[-1:], only + h.UNDIAGNOSED, np.ones(1))
    bent = bend(theta, line(theta, person.sums), person.rise(only, onset), onset)
    found = course(theta, bent, noise[:, 1])
    growth, level = found.at_growth(noise[:, 2])
    return (
        bent.exponent + np.log(bent.factor * found.weight) + log_weights,
        level + found.level_sd * noise[:, 0],
        growth,
    )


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
    now, (x, widths), step = times[-1], unit_rule(96), 0.25
    past, stretch = onset_times(x, now)
    onset = np.r_[past, now + np.arange(step / 2, YEARS_AHEAD[-1], step)][:, None]
    widths = np.r_[widths * stretch, np.full(len(onset) - len(x), step)][:, None]
    theta, form, u = disease.theta[..., None], disease.form, np.maximum(now - onset, 1e-12)
    with np.errstate(all="ignore"):
        weight, level, growth = _lines_at(disease, times, values, onset[:, 0])
        exponent, factor = h.onset_density(theta, form, onset)
        weight += exponent + np.log(widths * factor * h.outcome_chance(theta, form, h.UNDIAGNOSED, level, growth, u))
        weight, never = np.nan_to_num(weight, nan=-np.inf), h.log_onset_survival(theta, form, now + YEARS_AHEAD[-1])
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
