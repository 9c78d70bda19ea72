"""What a disease, from a fit or a preset, says about screening a population, and about one person."""

from collections.abc import Callable
from typing import Literal, NamedTuple, TypeVar

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from ..base.errors import InputError, find_name, within
from ..base.words import estimated_chance, percent
from ..figures import natural_history
from ..figures import overdiagnosis as figures
from ..figures.base import Figure, Plot
from ..natural_history.by_level import HIGH, RAISED, untested
from ..natural_history.lives import Disease
from ..natural_history.outlook import YEARS_AHEAD, Outlook, outlook
from ..policy.life_table import LifeTable, us_life_table
from ..policy.overdiagnosis import (
    MEASURES,
    OverdiagnosisSettings,
    OverdiagnosisTable,
    PopulationSettings,
    overdiagnosis_table,
    threshold_factor,
)
from ..policy.presets import PRESETS, US_MODELS, DiseaseSettings
from ..policy.uncertainty import BATCHES
from .fit import Fit
from .natural_history import NaturalHistoryFit
from .result import Reported, Result

Chosen = TypeVar("Chosen", bound=PopulationSettings)
Found = TypeVar("Found")


class Source(NamedTuple):
    disease: Disease
    source: str
    caveat: str
    converged: bool
    misfit: str = ""


def disease_of(settings: DiseaseSettings, fit: Fit | None) -> Source:
    changes, preset = DiseaseSettings.of(settings).unusual("preset"), PRESETS[settings.preset]
    if fit is None:
        caveat = f"This disease is a changed preset, calibrated to nothing. {US_MODELS}." if changes else preset.caveat
        return Source(settings.disease(), ", ".join([preset.name, *changes]), caveat, True)
    if not isinstance(fit, NaturalHistoryFit):
        raise InputError("This needs a natural-history fit, not a multi-marker fit.", "fit")
    if changes:
        raise InputError("The factors change a preset, not a fit. Leave them out, or use a preset.", "preset")
    if settings.preset != DiseaseSettings().preset:
        raise InputError("Give a fit or a preset, not both.", "preset")
    caveat = "This fit is of simulated data." if fit.simulated else ""
    return Source(fit.disease(BATCHES), f"The fit {fit.title}", caveat, fit.converged, fit.misfit)


def under_presets(settings: Chosen, source: Source, run: Callable[[Chosen], Found]) -> list[Found]:
    """The same analysis under each preset that is not its own source, if the settings ask for that."""
    if not settings.compare_diseases:
        return []
    if threshold_factor(source.disease) != 1:
        raise InputError("The presets are for PSA, and this fit’s marker is on another scale.", "compare_diseases")
    results = []
    for key, preset in PRESETS.items():
        if preset.name != source.source:
            with within(preset.name):
                results.append(run(settings.of(settings, DiseaseSettings(preset=key), compare_diseases=False)))
    return results


class OfPopulation(Reported):
    """What the results on simulated lives share."""

    source: str
    caveat: str  # of the source
    misfit: str = ""  # of its fit
    life_table: str

    @property
    def whole_table(self) -> pd.DataFrame:
        """For a spreadsheet."""
        return self.table

    def html(self) -> bytes:
        from sojourn.components.report.policy import write_up  # it is made of the dashboard's own views

        return write_up(self)  # type: ignore[arg-type]


class Overdiagnosis(OfPopulation, OverdiagnosisTable):
    """The result of `overdiagnosis`."""

    kind: Literal["overdiagnosis"] = "overdiagnosis"
    others: tuple["Overdiagnosis", ...] = ()  # under the presets

    def describe(self) -> str:
        return f"{self.source}: {self.settings.lives:,} simulated lives. Life table: {self.life_table}."

    @property
    def by_disease(self) -> pd.DataFrame:
        """The table under each disease, with `compare_diseases`."""
        return pd.concat({one.source: one.table for one in (self, *self.others)}, names=["disease"])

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
    others = under_presets(table.settings, source, lambda other: overdiagnosis(other, None, deaths))
    return Overdiagnosis.of(table, source._asdict(), life_table=deaths.name, others=others)


class PersonOutlook(Result):
    """The result of `outlook`."""

    kind: Literal["outlook"] = "outlook"
    settings: DiseaseSettings
    source: str
    misfit: str = ""  # of its fit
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
    source, rows = disease_of(settings, fit), np.asarray(results, dtype=object)
    if rows.ndim != 2 or rows.shape[1] != 2:
        raise InputError("Give at least one result, each as an age and a value.", "results")
    found = outlook(source.disease, *(rows := rows.astype(float)).T)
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
    share = estimated_chance(share_below)
    return f"The latest result, {latest:g}, is {word}: {share} of people of that age with no disease have a lower one."
