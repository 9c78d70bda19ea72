"""Screening programmes side by side, in the words that every door uses."""

from collections.abc import Mapping
from typing import Any, Literal

import pandas as pd

from ..base.errors import some
from ..figures import overdiagnosis as figures
from ..figures.base import Figure, Plot
from ..policy.life_table import LifeTable, us_life_table
from ..policy.outcomes import MEASURES, Measure, run_programmes
from ..policy.programmes import Programme, ProgrammeSettings
from ..policy.testing import Pathway
from ..policy.uncertainty import Estimate, interval_name
from .fit import Fit
from .population import OfPopulation, disease_of, under_presets

NO_TREATMENT = "Finding a cancer earlier is not the same as saving a life, and the model says nothing of treatment."
NOUNS = {
    "found": "cancers found",
    "found_earlier": "cancers found earlier",
    "found_localized": "cancers found while localized",
    "spread_averted": "cancers found before they spread",
    "overdiagnosed": "overdiagnoses",
    "tests": "tests",
    "biopsies": "biopsies",
    "people_alarmed": "people alarmed for nothing",
}
_IN_SENTENCES = ("found", "spread_averted", "overdiagnosed", "tests", "biopsies", "people_alarmed")
Estimates = dict[str, dict[str, Estimate]]  # by programme, then by measure


def label(name: str) -> str:
    return f"Programme {name}" if len(name) == 1 else name


class Programmes(OfPopulation):
    """The result of `programmes`."""

    kind: Literal["programmes"] = "programmes"
    settings: ProgrammeSettings
    counted_at: float
    staged: bool
    from_posterior: bool
    estimates: Estimates
    paired: Estimates  # each later programme less the first
    others: tuple["Programmes", ...] = ()  # under the presets

    @property
    def interval(self) -> str:
        return interval_name(self.from_posterior)

    @property
    def first(self) -> str:
        return next(iter(self.estimates))

    @property
    def measures(self) -> dict[str, Measure]:
        """Those that the disease can give."""
        return {name: one for name, one in MEASURES.items() if self.staged or not one.needs_stage}

    def cell(self, name: str, measure: str) -> tuple[str, str]:
        """One programme's value and its interval, in words."""
        return MEASURES[measure].in_words(self.estimates[name][measure])

    def words(self, name: str, measure: str) -> str:
        return self.cell(name, measure)[0]

    def cells(self, measure: str) -> list[tuple[str, str]]:
        """A row of a table: each programme's value and interval, then each paired difference's."""
        gaps = [MEASURES[measure].in_words(one[measure], signed=True) for one in self.paired.values()]
        return [*(self.cell(name, measure) for name in self.estimates), *gaps]

    @property
    def headings(self) -> list[str]:
        """Of such rows."""
        return ["Per 1,000 people", *map(label, self.estimates), *map(self._minus_first, self.paired)]

    def _minus_first(self, name: str) -> str:
        return f"{name} minus {self.first}"

    def story(self, name: str) -> str:
        """What one programme finds, and its harms. It follows the programme's name."""
        count = {measure: self.words(name, measure) for measure in _IN_SENTENCES}
        return (
            f"finds {count['found']} cancers ({count['overdiagnosed']} overdiagnosed) with {count['tests']} tests and "
            f"{count['biopsies']} biopsies, and alarms {count['people_alarmed']} people for nothing"
        )

    def answer(self) -> str:
        first, *others = (f"{label(name)} {self.story(name)}." for name in self.estimates)
        return " ".join([f"Among 1,000 people, {first.replace('Programme', 'programme', 1)}", *others])

    def contrast(self, name: str) -> str:
        """A later programme against the first. A difference counts only if its interval leaves out zero."""
        clear, unclear = [], []
        for measure in (one for one in _IN_SENTENCES if one in self.measures):
            gap = self.paired[name][measure]
            if gap.low > 0 or gap.high < 0:
                size = MEASURES[measure].in_words(gap._replace(value=abs(gap.value)))[0]
                clear.append(f"{size} {'more' if gap.value > 0 else 'fewer'} {NOUNS[measure]}")
            else:
                unclear.append(NOUNS[measure])
        parts = [some(clear, 9)] if clear else []
        parts += [f"no clear difference in {some(unclear, 9)}"] if unclear else []
        return f"{label(name)}, against {self.first}: {'; '.join(parts)}."

    def about(self) -> str:
        pathway = Pathway.of(self.settings).unusual()
        early = any(one.start < self.counted_at for one in self.settings.programmes.values())
        return (
            f"{self.source}{f'; {some(pathway)}' if pathway else ''}. Per 1,000 people who are alive and undiagnosed "
            f"at {self.counted_at:g}{', with all that an earlier start does before then' if early else ''}, from the "
            f"same {self.settings.lives:,} simulated lives for each programme. Life table: {self.life_table}."
        )

    def describe(self) -> str:
        return " ".join(filter(None, [self.answer(), self.caveat, self.about(), NO_TREATMENT]))

    def rows(self) -> list[dict[str, Any]]:
        return [
            programme.model_dump(mode="json") | _columns(self.estimates[name])
            for name, programme in self.settings.programmes.items()
        ]

    def comparisons(self) -> list[dict[str, Any]]:
        return [{"programme": name, "against": self.first} | _columns(gaps) for name, gaps in self.paired.items()]

    @property
    def table(self) -> pd.DataFrame:
        """One row for each programme, per 1,000 people, with the ends of each interval as `_low` and `_high`."""
        table = pd.DataFrame(map(_columns, self.estimates.values()), pd.Index(list(self.estimates), name="programme"))
        return table.assign(words=[one.words() for one in self.settings.programmes.values()])

    @property
    def differences(self) -> pd.DataFrame:
        """Each later programme less the first, paired."""
        return pd.DataFrame(map(_columns, self.paired.values()), pd.Index(list(self.paired), name="programme"))

    @property
    def whole_table(self) -> pd.DataFrame:
        """The table, and below it the differences."""
        return pd.concat([self.table, self.differences.rename(self._minus_first)])

    @property
    def by_disease(self) -> pd.DataFrame:
        """The table under each disease, with `compare_diseases`."""
        return pd.concat({one.source: one.table for one in (self, *self.others)}, names=["disease"])

    @property
    def _brief(self) -> pd.DataFrame:
        values = {name: [self.words(name, measure) for measure in self.measures] for name in self.estimates}
        return pd.DataFrame(values, list(self.measures))

    def figure(self) -> Figure:
        benefit = "spread_averted" if self.staged else "found_earlier"
        return figures.trade_off({label(name): one for name, one in self.estimates.items()}, benefit)

    def plot(self) -> Plot:
        """Each programme's benefit against its overdiagnosis."""
        return self.figure().plotly()


def _columns(estimates: dict[str, Estimate]) -> dict[str, float]:
    return {key: value for name, one in estimates.items() for key, value in one.columns(name).items()}


def programmes(
    settings: ProgrammeSettings,
    fit: Fit | None = None,
    life_table: LifeTable | None = None,
    picked: Mapping[str, Programme] | None = None,
) -> Programmes:
    """With programmes that were `picked` on the settings' lives, all run on fresh ones."""
    source, deaths = disease_of(settings, fit), life_table or us_life_table(settings.sex)
    named = settings.programmes | dict(picked or {})
    outcomes = run_programmes(source.disease, deaths, settings, list(named.values()), fresh=picked is not None)
    return Programmes.of(
        source._asdict(),
        settings=settings.replace(programmes=named),
        counted_at=settings.counted_at,
        life_table=deaths.name,
        staged=source.disease.staged,
        from_posterior=outcomes.from_posterior,
        estimates={name: outcomes.of(i) for i, name in enumerate(named)},
        paired={name: outcomes.difference(i, 0) for i, name in enumerate(named) if i},
        others=under_presets(settings, source, lambda other: programmes(other, None, deaths, picked)),
    )
