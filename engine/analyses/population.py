"""What a disease, from a fit or a preset, says about screening a population, and about one person."""

from typing import Any, Literal, NamedTuple

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..base.errors import InputError, find_name
from ..base.words import percent
from ..figures import natural_history
from ..figures import overdiagnosis as figures
from ..figures.base import Figure, Plot
from ..natural_history.by_level import HIGH, RAISED, untested
from ..natural_history.lives import Disease
from ..natural_history.outlook import YEARS_AHEAD, Outlook, outlook
from ..policy.life_table import LifeTable, us_life_table
from ..policy.overdiagnosis import BATCHES, MEASURES, OverdiagnosisSettings, OverdiagnosisTable, overdiagnosis_table
from ..policy.presets import PRESETS, DiseaseSettings
from ..policy.programmes import ProgrammeSettings, Yield, run_programmes
from .fit import Fit
from .natural_history import NaturalHistoryFit
from .result import Result


class Source(NamedTuple):
    disease: Disease
    source: str
    converged: bool


def disease_of(settings: DiseaseSettings, fit: Fit | None) -> Source:
    changes = DiseaseSettings.of(settings).unusual("preset")
    if fit is None:
        return Source(settings.disease(), ", ".join([PRESETS[settings.preset].name, *changes]), True)
    if not isinstance(fit, NaturalHistoryFit):
        raise InputError("This needs a natural-history fit, not a multi-marker fit.", "fit")
    if changes:
        raise InputError("The factors change a preset, not a fit. Leave them out, or use a preset.", "preset")
    return Source(fit.disease(BATCHES), f"The fit {fit.title}", fit.converged)


class Overdiagnosis(Result, OverdiagnosisTable):
    """The result of `overdiagnosis`."""

    kind: Literal["overdiagnosis"] = "overdiagnosis"
    source: str
    life_table: str

    def describe(self) -> str:
        return f"{self.source}: {self.settings.lives:,} simulated lives. Life table: {self.life_table}."

    @property
    def table(self) -> pd.DataFrame:
        """One row for each age and threshold."""
        return pd.DataFrame(self.rows()).set_index(["age", "threshold"])

    def plot(self, measure: Literal["sensitivity", "specificity", "overdiagnosis"] = "overdiagnosis") -> Plot:
        """One measure by threshold, with a line for each age."""
        return figures.by_threshold(self, find_name(measure, MEASURES, "measure")).plotly()


def overdiagnosis(
    settings: OverdiagnosisSettings, fit: Fit | None = None, life_table: LifeTable | None = None
) -> Overdiagnosis:
    source, deaths = disease_of(settings, fit), life_table or us_life_table(settings.sex)
    table = overdiagnosis_table(source.disease, deaths, settings)
    return Overdiagnosis.of(table, source._asdict(), life_table=deaths.name)


class Programmes(Result):
    """The result of `programmes`."""

    kind: Literal["programmes"] = "programmes"
    settings: ProgrammeSettings
    source: str
    life_table: str
    staged: bool
    from_posterior: bool
    yields: tuple[Yield, ...]  # each at its programme's `nearby_thresholds`

    def describe(self) -> str:
        return f"{self.source}: per 1,000 people, from {self.settings.lives:,} lives. Life table: {self.life_table}."

    def rows(self) -> list[dict[str, Any]]:
        return [
            programme.model_dump() | {name: float(values[0]) for name, values in found._asdict().items()}
            for programme, found in zip(self.settings.programmes.values(), self.yields, strict=True)
        ]

    @property
    def table(self) -> pd.DataFrame:
        """One row for each programme, per 1,000 people."""
        return pd.DataFrame(self.rows(), pd.Index(list(self.settings.programmes), name="programme"))

    def plot(self) -> Plot:
        """Benefit against overdiagnosis, as each programme's threshold moves."""
        return figures.trade_off(self.settings.programmes, self.yields, self.staged).plotly()


def programmes(settings: ProgrammeSettings, fit: Fit | None = None, life_table: LifeTable | None = None) -> Programmes:
    source, deaths = disease_of(settings, fit), life_table or us_life_table(settings.sex)
    disease = source.disease
    return Programmes.of(
        source._asdict(),
        settings=settings,
        life_table=deaths.name,
        staged=disease.staged,
        from_posterior=disease.draws > 1,
        yields=run_programmes(disease, deaths, list(settings.programmes.values()), settings.seed, settings.lives),
    )


class PersonOutlook(Result):
    """The result of `outlook`."""

    kind: Literal["outlook"] = "outlook"
    settings: DiseaseSettings
    source: str
    age: float  # at the latest result
    latest: float
    teaching: str | None = None  # what it rests on, if that makes it no real person's chance
    found: Outlook

    def answer(self) -> str:
        """How the latest result stands, then the chance."""
        now = {name: percent(band.median[0]) for name, band in self.found.chances.items()}
        spread = f", and {now['metastasis']} that it has spread" if "metastasis" in now else ""
        opening = "As a teaching example only, at" if self.teaching else "At"
        return (
            f"{_standing(self.latest, self.found.share_below)} {opening} age {round(self.age, 1):g}, the chance is "
            f"{now['onset']} that the disease has begun{spread}."
        )

    def caution(self) -> str:
        if not self.teaching:
            return "A low chance does not rule cancer out."
        high = " The model takes a high but steady level for normal; in real people it often is not."
        return f"This comes from {self.teaching}, so it is no real person’s chance." + (
            high if self.found.share_below > HIGH else ""
        )

    def describe(self) -> str:
        return f"{self.answer()} {self.caution()} {self.source}; if nothing were done, and no one died."

    @property
    def table(self) -> pd.DataFrame:
        """The chance of onset and of metastasis, now and in each of the next ten years."""
        columns = {name + end: part for name, band in self.found.chances.items() for end, part in band.parts()}
        return pd.DataFrame(columns, pd.Index(self.age + YEARS_AHEAD, name="age"))

    def plot(self) -> Plot:
        """Those chances by age."""
        return self.figure().plotly()

    def figure(self) -> Figure:
        curves = {name.capitalize(): band for name, band in self.found.chances.items()}
        return natural_history.share_curves("outlook", self.age + YEARS_AHEAD, curves, "Age", "Chance by then")


def person_outlook(settings: DiseaseSettings, results: ArrayLike, fit: Fit | None = None) -> PersonOutlook:
    """`results` has an age and a value in each row."""
    source, rows = disease_of(settings, fit), np.asarray(results, dtype=float)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise InputError("Give at least one result, each as an age and a value.", "results")
    found = outlook(source.disease, rows[:, 0], rows[:, 1])
    age, latest = max(rows.tolist())
    teaching: str | None = "a preset"
    if isinstance(fit, NaturalHistoryFit):
        teaching, because = "simulated data" if fit.simulated else None, fit.chances_withheld_because
        if because := because or (None if teaching else untested(fit.level_checks, found.share_below)):
            raise InputError(
                f"{_standing(latest, found.share_below)} This person’s chance is withheld, because {because}. That is "
                "no reassurance."
            )
    return PersonOutlook.of(source._asdict(), settings=settings, age=age, latest=latest, teaching=teaching, found=found)


def _standing(latest: float, share_below: float) -> str:
    word = "high" if share_below > HIGH else "raised" if share_below > RAISED else "not raised"
    share = percent(min(max(share_below, 0.001), 0.999))
    return f"The latest result, {latest:g}, is {word}: {share} of people of that age with no disease have a lower one."
