"""What programmes do to the same simulated lives. Nothing here says what treatment does, or that a life is saved."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..natural_history.lives import Disease
from . import follow as f
from .life_table import LifeTable
from .limits import Rules
from .population import Lives
from .programmes import Programme, ProgrammeSettings, all_ages
from .testing import Tests
from .uncertainty import BATCHES, Estimate, by_batch, by_draw

_AT_ONCE = 500  # people in each half of each batch, which bounds the memory
_MOST_AGES, _FEWEST_PEOPLE = 320, 2_000


class Measure(NamedTuple):
    title: str
    detail: str = ""
    unit: Literal["count", "share", "years"] = "count"
    needs_stage: bool = False

    def in_words(self, estimate: Estimate, signed: bool = False) -> tuple[str, str]:
        """The value and its interval, with no digit that is noise. A difference of shares is in points."""
        return estimate.in_words(self.unit == "share", signed, 1 if self.unit == "share" and not signed else 2)


MEASURES = {
    "found": Measure("Cancers found"),
    "found_earlier": Measure("Found earlier", "would have been diagnosed later"),
    "found_localized": Measure("Found while localized", "overdiagnosed ones too", needs_stage=True),
    "spread_averted": Measure("Found before they spread", "otherwise metastatic at diagnosis", needs_stage=True),
    "lead_years": Measure("Lead time, in years", "the mean, for those found earlier", "years"),
    "overdiagnosed": Measure("Overdiagnosed", "would never have been diagnosed"),
    "overdiagnosed_share": Measure("Share overdiagnosed", "of the cancers found", "share"),
    "tests": Measure("Tests"),
    "biopsies": Measure("Biopsies"),
    "false_alarms": Measure("False alarms", "positive tests before any onset"),
    "people_alarmed": Measure("People alarmed for nothing", "a false alarm, and no cancer found"),
    "fpr": Measure("False-positive rate", "achieved, per visit", "share"),
}


class Outcomes(NamedTuple):
    """Each measure as (programmes, halves of batches). See `by_batch`."""

    batches: dict[str, Floats]
    from_posterior: bool

    def _estimate(self, values: Floats) -> Estimate:
        return Estimate.over_draws(values) if self.from_posterior else Estimate.over_batches(values)

    def of(self, programme: int) -> dict[str, Estimate]:
        return {
            name: self._estimate(values[programme]).within(0, 1 if MEASURES[name].unit == "share" else np.inf)
            for name, values in self.batches.items()
        }

    def means(self) -> dict[str, Estimate]:
        """Of all the programmes at once, with the simulation's error alone."""
        return {name: Estimate.over_halves(values) for name, values in self.batches.items()}

    def difference(self, programme: int, other: int) -> dict[str, Estimate]:
        """Paired: on the same lives and, from a fit, under the same draws."""
        return {name: self._estimate(values[programme] - values[other]) for name, values in self.batches.items()}


def run_programmes(
    disease: Disease,
    life_table: LifeTable,
    settings: ProgrammeSettings,
    programmes: Sequence[Programme],
    fresh: bool = False,
) -> Outcomes:
    """Per 1,000 people who are alive and undiagnosed at the settings' `counted_at`. `fresh` lives are other ones."""
    ages = all_ages(programmes)
    _check(disease, life_table, ages)
    rules = Rules(disease, life_table)
    plans = [(one, rules.limits(one)) for one in programmes]
    repeats, batches = any(one.repeat for one in programmes), disease.draws if disease.draws > 1 else BATCHES
    counts, people = np.zeros((len(plans), 2 * batches, f.COUNTS)), np.zeros(2 * batches)
    in_half = settings.lives // (2 * batches)
    for done in range(0, in_half, _AT_ONCE):
        seed, size = [settings.seed, int(fresh), done], min(_AT_ONCE, in_half - done)
        lives = Lives.simulate(np.random.default_rng(seed), disease, life_table, (batches, 2 * size), ages[0])
        counts += f.follow(lives, Tests.draw(seed, lives, ages, settings, repeats), plans, life_table, size)
        people += (lives.eligible_until > settings.counted_at).reshape(-1, size).sum(axis=1)
    if people.sum() < _FEWEST_PEOPLE:
        raise InputError(
            f"First age: almost no one is alive and undiagnosed at {settings.counted_at:g}. Start earlier."
        )
    return Outcomes(_measures(np.moveaxis(counts, -1, 0), people / 1000, disease), disease.draws > 1)


def _check(disease: Disease, life_table: LifeTable, ages: Floats) -> None:
    if ages[0] < disease.origin:
        raise InputError(f"First age (it is {ages[0]:g}): this model begins at {disease.origin:g}. Start later.")
    if len(ages) > _MOST_AGES:
        raise InputError(f"Years between tests: together, the programmes test at over {_MOST_AGES} different ages.")
    life_table.check_screens(ages[0], ages[-1])


def _measures(counts: Floats, thousands: Floats, disease: Disease) -> dict[str, Floats]:
    ratio = by_draw if disease.draws > 1 else by_batch
    overdiagnosed, if_staged = counts[f.FOUND] - counts[f.FOUND_EARLIER], 1 if disease.staged else np.nan
    return {
        "found": ratio(counts[f.FOUND], thousands),
        "found_earlier": ratio(counts[f.FOUND_EARLIER], thousands),
        "found_localized": ratio(counts[f.FOUND_LOCALIZED], thousands) * if_staged,
        "spread_averted": ratio(counts[f.SPREAD_AVERTED], thousands) * if_staged,
        "lead_years": ratio(counts[f.LEAD_YEARS], counts[f.FOUND_EARLIER]),
        "overdiagnosed": ratio(overdiagnosed, thousands),
        "overdiagnosed_share": ratio(overdiagnosed, counts[f.FOUND]),
        "tests": ratio(counts[f.TESTS], thousands),
        "biopsies": ratio(counts[f.BIOPSIES], thousands),
        "false_alarms": ratio(counts[f.FALSE_ALARMS], thousands),
        "people_alarmed": ratio(counts[f.PEOPLE_ALARMED], thousands),
        "fpr": ratio(counts[f.FALSE_ALARMS], counts[f.HEALTHY_VISITS]),
    }
