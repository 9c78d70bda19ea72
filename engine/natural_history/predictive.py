"""A posterior predictive check of the marker: the cohort, beside cohorts that the fit makes for the same visits.

Each made person has the real one's outcome at the same age, so the check holds in a matched study too.
"""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from itertools import pairwise

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.errors import some
from ..cohort.data import Cohort
from ..mcmc.band import Band
from ..mcmc.chains import Posterior
from ..mcmc.predictive import MOST_CONTROLS, REPLICATES, failure, outside
from . import hazards as h
from .histories import Histories
from .lives import Disease, Lines
from .models import MODELS
from .setup import Aspect, MarkerCheck, NaturalHistorySetup

ASPECTS: dict[Aspect, str] = {
    "usual": "controls’ usual level by age",
    "high": "controls’ high levels by age",
    "cases": "cases’ levels before diagnosis",
    "residuals": "the spread of results about a person’s line",
    "runs": "how long a departure from that line lasts",
    "scatter": "how the scatter changes with the level",
}
_MOST_CASES, _LIVES = 400, 5_000  # lives with an onset are simulated, for each made cohort
_AGE_BANDS, _LAGS, _PERCENTILES = 4, (0, 1, 2, 4, 8, np.inf), (1, 10, 90, 99)
_FEWEST_PEOPLE = 5  # behind any statistic, so that none is one person's result


def check_marker(setup: NaturalHistorySetup, posterior: Posterior, cohort: Cohort) -> tuple[MarkerCheck, ...]:
    """It needs all the parameters, withheld or not."""
    rng, kept = np.random.default_rng(0), np.zeros(len(cohort.ids), dtype=bool)
    for group, most in ((cohort.is_case, _MOST_CASES), (~cohort.is_case, MOST_CONTROLS)):
        kept[rng.permutation(np.flatnonzero(group))[:most]] = True
    people = Histories.of_people(setup, cohort.subset(kept))
    person, form = np.arange(len(people.end)).repeat(people.stop - people.first), MODELS[setup.model].form
    thetas = setup.theta(posterior.spread(REPLICATES)).T
    thetas = np.resize(thetas, (REPLICATES, h.SLOTS, 1, 1))
    made = [_results(rng, Disease(theta, form, setup.origin), people, person) for theta in thetas]
    checks = []
    for check, values in _statistics(people, person, np.array([people.values, *made]), setup.origin):
        low, expected, high = Band.of(values[1:])
        if np.isfinite(values).all():
            checks.append(check(observed=values[0], expected=expected, low=low, high=high))
    return tuple(checks)


def is_outside(check: MarkerCheck) -> bool:
    return bool(outside(np.array(check.observed), Band(*np.array([check.low, check.expected, check.high]))))


def marker_misfit(checks: Sequence[MarkerCheck]) -> str:
    """What the model gets wrong about the marker; or nothing."""
    observed, *made = np.reshape([(one.observed, one.low, one.expected, one.high) for one in checks], (-1, 4)).T
    if not (failed := failure(observed, Band(*made))):
        return ""
    wrong = dict.fromkeys(ASPECTS[one.aspect] for one in checks if is_outside(one))
    return f"{failed} It is wrong about {some(wrong, len(wrong))}."


def _results(rng: np.random.Generator, disease: Disease, people: Histories, person: Ints) -> Floats:
    """A case takes the simulated life whose diagnosis is nearest its own; a control, any that is still undiagnosed."""
    shape, count, last = (1, _LIVES), len(people.end), people.end.max()
    lines, onset = disease.lines(rng, shape), disease.onsets_before(rng, shape, last)
    diagnosis = np.nan_to_num(onset + disease.course(rng, shape, lines, onset)[1], nan=np.inf)[0]
    order, share = diagnosis.argsort(), disease.onset_by(np.array([last])).item()
    earlier, is_case = np.searchsorted(diagnosis[order], people.end), people.outcome != h.UNDIAGNOSED
    place = earlier + rng.random(count) * (_LIVES / max(share, 1e-9) - earlier)  # past the last life, there is no onset
    life = order[np.where(is_case, earlier, place).clip(0, _LIVES - 1).astype(int)]
    is_sick = is_case | (place < _LIVES)
    pairs = zip(lines, disease.lines(rng, (1, count)), strict=True)
    own = Lines(*(np.where(is_sick, sick[0, life], well[0])[person] for sick, well in pairs))
    began = np.where(is_sick, onset[0, life] + np.where(is_case, people.end - diagnosis[life], 0), np.inf)
    return np.asarray(rng.normal(own.at(people.times, began[person]), disease.theta[h.NOISE_SD].item()))


def _statistics(
    people: Histories, person: Ints, values: Floats, origin: float
) -> Iterator[tuple[Callable[..., MarkerCheck], Floats]]:
    """Each check, still without its numbers; and its statistic in each row of `values`."""
    is_case, ages, lags = (
        people.outcome[person] != h.UNDIAGNOSED,
        origin + people.times,
        people.end[person] - people.times,
    )
    edges = np.unique(np.quantile(ages[~is_case], np.linspace(0, 1, _AGE_BANDS + 1)).round())
    band = np.searchsorted(edges[1:-1], ages, side="right")
    for b, (low, high) in enumerate(pairwise(edges)):
        if np.unique(person[chosen := ~is_case & (band == b)]).size >= _FEWEST_PEOPLE:
            usual, top = np.exp(np.quantile(values[:, chosen], [0.5, 0.9], axis=1))
            here, who = partial(MarkerCheck, at=ages[chosen].mean()), f"Controls aged {low:g} to {high:g}"
            yield partial(here, aspect="usual", name=f"{who}: median"), usual
            yield partial(here, aspect="high", name=f"{who}: 90th percentile"), top
    for low, high in pairwise(_LAGS):
        if np.unique(person[chosen := is_case & (lags >= low) & (lags < high)]).size >= _FEWEST_PEOPLE:
            years = f"over {low} years" if high == np.inf else f"{low} to {high} years" if low else "in the year"
            check = partial(MarkerCheck, aspect="cases", at=lags[chosen].mean())
            yield (
                partial(check, name=f"Cases, {years} before diagnosis: median"),
                np.exp(np.median(values[:, chosen], 1)),
            )
    if np.unique(person[chosen := ~is_case & (people.stop - people.first > 2)[person]]).size >= _FEWEST_PEOPLE:
        yield from _residual_statistics(person[chosen], people.times[chosen], values[:, chosen])


def _residual_statistics(
    person: Ints, t: Floats, values: Floats
) -> Iterator[tuple[Callable[..., MarkerCheck], Floats]]:
    """About each control's own straight line, which no parameter has a part in."""
    _, firsts, own, counts = np.unique(person, return_index=True, return_inverse=True, return_counts=True)

    def mean(x: Floats) -> Floats:
        return np.asarray((np.add.reduceat(x, firsts, axis=-1) / counts)[..., own])

    t, level = t - mean(t), mean(values)
    residuals = values - level - t * mean(t * values) / np.maximum(mean(t * t), 1e-12)
    for percentile, found in zip(_PERCENTILES, np.percentile(residuals, _PERCENTILES, axis=1), strict=True):
        name = f"Residuals: {percentile}{'st' if percentile == 1 else 'th'} percentile"
        yield partial(MarkerCheck, aspect="residuals", at=percentile, name=name), found
    squares, is_high = residuals**2, level > np.median(level, axis=1, keepdims=True)
    with np.errstate(all="ignore"):
        runs = (residuals[:, 1:] * residuals[:, :-1]) @ (np.diff(person) == 0) / squares.sum(axis=1)
        ratio = np.sqrt(np.vecdot(squares, is_high) / is_high.sum(1) / np.vecdot(squares, ~is_high) * (~is_high).sum(1))
    yield partial(MarkerCheck, aspect="runs", name="Residuals: correlation of one with the next"), runs
    yield partial(MarkerCheck, aspect="scatter", name="Residuals: SD at high levels, over that at low"), ratio
