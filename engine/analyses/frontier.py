"""The best trade-offs among hundreds of programmes, and the best within a budget, confirmed on fresh lives."""

from typing import Any, Literal

import numpy as np
import pandas as pd

from ..base.arrays import Bools
from ..base.errors import InputError
from ..figures import overdiagnosis as figures
from ..figures.base import Figure, Plot
from ..policy.frontier import FrontierSettings, Searched, best_within, search, unbeaten
from ..policy.life_table import LifeTable, us_life_table
from ..policy.outcomes import MEASURES
from ..policy.programmes import LIVES, Programme, ProgrammeSettings
from .fit import Fit
from .population import OfPopulation, disease_of
from .programmes import NO_TREATMENT, NOUNS, Programmes, label, programmes

BEST, CHOSEN = "The best", "The one chosen"


class Frontier(OfPopulation):
    """The result of `frontier`."""

    kind: Literal["frontier"] = "frontier"
    settings: FrontierSettings
    searched: Searched
    winner: int  # among those searched
    confirmed: Programmes  # the user's own, the best, and any that was chosen, on fresh lives

    @property
    def best(self) -> Programme:
        return self.searched.programmes[self.winner]

    @property
    def benefit(self) -> str:
        return str(self.settings.benefit)

    @property
    def shown(self) -> tuple[str, ...]:
        """The measures in a short table: the harms stand beside the benefit, whichever is the cost."""
        return self.benefit, "overdiagnosed", "tests", "biopsies", "people_alarmed"

    @property
    def unbeaten(self) -> Bools:
        return unbeaten(*(self.searched.estimates[name].value for name in (self.benefit, self.settings.cost)))

    def ranked(self) -> list[int]:
        """The programmes that nothing beats, the cheapest first."""
        order = np.argsort(self.searched.estimates[self.settings.cost].value)
        return [int(i) for i in order[self.unbeaten[order]]]

    def words(self, programme: int, measure: str) -> str:
        return MEASURES[measure].in_words(self.searched.estimates[measure].at(programme))[0]

    def answer(self) -> str:
        settings, own = self.settings, self.confirmed.first
        budget = f"{settings.budget:,.10g}" if settings.budget else self.words(0, settings.cost)
        best = f"your own, {own}" if self.winner == 0 else self.best.describe().replace("Ages", "ages")
        name = own if self.winner == 0 else BEST
        return (
            f"Within {budget} {NOUNS[settings.cost]} per 1,000 people, the best of {len(self.searched.programmes):,} "
            f"programmes is {best}. On fresh lives it gives {self.confirmed.words(name, self.benefit)} "
            f"{NOUNS[self.benefit]}. In all, it {self.confirmed.story(name)}."
        )

    def confirmation(self) -> str:
        """Picking the best flatters it, so what counts is how it does on lives that it was not picked on."""
        settings, fresh = self.settings, self.confirmed
        if self.winner == 0:
            return f"None of the others gives more {NOUNS[self.benefit]} within that budget."
        gain = fresh.paired[BEST][self.benefit]
        size, interval = MEASURES[self.benefit].in_words(gain, signed=True)
        verdict = "its gain holds" if gain.low > 0 else "it gives fewer" if gain.high < 0 else "it shows no clear gain"
        is_over = (
            fresh.estimates[BEST][settings.cost].low > settings.budget
            if settings.budget
            else fresh.paired[BEST][settings.cost].low > 0
        )
        return (
            f"Picking the best flatters it, so it was run again on fresh lives. Against your own, "
            f"{verdict}: {size} {NOUNS[self.benefit]} ({fresh.interval} {interval or size})."
            + (" There it goes over the budget." if is_over else "")
        )

    def about(self) -> str:
        return (
            f"{self.unbeaten.sum()} of the {len(self.unbeaten):,} programmes are unbeaten on the same "
            f"{self.settings.lives:,} simulated lives. Near neighbours may change places with another seed."
        )

    def describe(self) -> str:
        return " ".join(filter(None, [self.answer(), self.confirmation(), self.caveat, NO_TREATMENT]))

    def rows(self) -> list[dict[str, Any]]:
        return [
            {"words": programme.words(), "unbeaten": bool(is_unbeaten)}
            | {name: float(one.value[i]) for name, one in self.searched.estimates.items()}
            | {f"{name}_error": float(one.error[i]) for name, one in self.searched.estimates.items()}
            for i, (programme, is_unbeaten) in enumerate(zip(self.searched.programmes, self.unbeaten, strict=True))
        ]

    @property
    def table(self) -> pd.DataFrame:
        """One row for each programme tried, per 1,000 people, with the simulation's standard errors."""
        return pd.DataFrame(self.rows()).set_index("words")

    def short_rows(self) -> list[list[str]]:
        """A row for each programme that nothing beats: its words, then the measures that are `shown`."""
        return [
            [self.searched.programmes[i].words(), *(self.words(i, one) for one in self.shown)] for i in self.ranked()
        ]

    @property
    def _brief(self) -> pd.DataFrame:
        return pd.DataFrame(self.short_rows(), columns=["unbeaten", *self.shown]).set_index("unbeaten")

    def figure(self) -> Figure:
        named, tried = self.confirmed.settings.programmes, self.searched.programmes
        marked = {label(name): tried.index(one) for name, one in named.items() if one in tried}
        return figures.frontier(self.searched, self.benefit, self.settings, self.ranked(), marked)

    def plot(self) -> Plot:
        """Every programme's benefit against its cost, with a line through those that nothing beats."""
        return self.figure().plotly()


def search_programmes(settings: FrontierSettings, fit: Fit | None, life_table: LifeTable | None) -> Searched:
    return search(disease_of(settings, fit).disease, life_table or us_life_table(settings.sex), settings)


def frontier(
    settings: FrontierSettings,
    fit: Fit | None = None,
    life_table: LifeTable | None = None,
    searched: Searched | None = None,
) -> Frontier:
    """The dashboard brings what it has `searched` already, so that another budget answers at once."""
    source, deaths = disease_of(settings, fit), life_table or us_life_table(settings.sex)
    settings = settings.filled_in(source.disease, deaths)
    searched = searched or search(source.disease, deaths, settings)
    benefit, cost = searched.estimates[str(settings.benefit)], searched.estimates[settings.cost]
    winner = best_within(benefit.value, cost.value, settings.budget or cost.value[0])
    if winner is None:
        least = cost.at(int(cost.value.argmin())).in_words()[0]
        raise InputError(f"Budget: no programme fits. The fewest {NOUNS[settings.cost]} are about {least}.", "budget")
    picked = {BEST: searched.programmes[winner]} if winner else {}
    picked |= {CHOSEN: Programme.model_validate(settings.beside)} if settings.beside else {}
    confirmed = programmes(ProgrammeSettings.of(settings, lives=max(settings.lives, LIVES)), fit, deaths, picked)
    return Frontier.of(confirmed, settings=settings, searched=searched, winner=winner, confirmed=confirmed)
