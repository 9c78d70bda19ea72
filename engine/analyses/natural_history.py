"""A fit of one of Inoue's natural-history models."""

from dataclasses import dataclass
from functools import cached_property
from typing import ClassVar

import numpy as np
import pandas as pd

from ..base.errors import InputError
from ..base.running import Runner
from ..cohort.data import Cohort
from ..figures import history_checks
from ..figures import natural_history as figures
from ..figures.base import Figure, Plot
from ..mcmc.band import Band
from ..mcmc.chains import Posterior
from ..mcmc.predictive import MISFIT
from ..mcmc.priors import Variant
from ..natural_history import curves
from ..natural_history.by_level import check_by_level, mismatch
from ..natural_history.lives import Disease, Lines
from ..natural_history.marginal import NaturalHistoryModel
from ..natural_history.parameters import PARAMETERS
from ..natural_history.predictive import check_marker, is_outside, marker_misfit
from ..natural_history.setup import LevelCheck, MarkerCheck, NaturalHistorySettings, NaturalHistorySetup, set_up
from .fit import Fit, summarise_people

CURVE_DRAWS = 200


@dataclass(frozen=True, eq=False, repr=False)
class NaturalHistoryFit(Fit):
    """The result of `fit_natural_history`."""

    meanings: ClassVar[dict[str, str]] = {name: row.meaning for name, row in PARAMETERS.items()}
    variants: ClassVar[dict[Variant, str]] = {"doubled": "Twice the variance"}

    settings: NaturalHistorySettings
    setup: NaturalHistorySetup

    @classmethod
    def prepare(
        cls, settings: NaturalHistorySettings, cohort: Cohort
    ) -> tuple[NaturalHistorySetup, NaturalHistoryModel]:
        setup, parameters = set_up(settings, cohort)
        return setup, NaturalHistoryModel.of(setup, parameters, cohort)

    @classmethod
    def _examined(
        cls, setup: NaturalHistorySetup, posterior: Posterior, cohort: Cohort, runner: Runner
    ) -> NaturalHistorySetup:
        runner.report("Checking the fit", 1.0)
        by_level = None if setup.withheld_because else runner.call(check_by_level, setup, posterior, cohort)
        return setup.replace(by_level=by_level, marker_checks=runner.call(check_marker, setup, posterior, cohort))

    @classmethod
    def name(cls, settings: NaturalHistorySettings, cohort: Cohort) -> str:
        return _name(settings, settings.marker or cohort.marker_names[0])

    @property
    def title(self) -> str:
        return _name(self.settings, self.marker)

    @property
    def marker(self) -> str:
        return self.setup.scale.marker.name

    @property
    def _latent_shape(self) -> tuple[int, ...]:
        return (self.counts["people"],)

    def disease(self, draws: int = CURVE_DRAWS) -> Disease:
        return Disease.fitted(self.setup, self.posterior, draws)

    @property
    def people(self) -> pd.DataFrame:
        """Each person's yearly growth and, if the design and the fit allow, their chance of an onset and its age."""
        ids, drawn = self.cohort.ids, self.posterior.latents
        columns = summarise_people("growth_before", np.expm1(drawn["slope"]))
        columns |= summarise_people("growth_after", np.expm1(drawn["slope"] + drawn["extra"]))
        if not self.chances_withheld_because:
            columns["onset_chance"] = np.isfinite(drawn["onset"]).mean(axis=0)
        for name in filter(drawn.__contains__, ("onset", "metastasis")):
            ages = self.setup.origin + drawn[name]
            columns |= summarise_people(f"{name}_age", np.where(np.isfinite(ages), ages, np.nan))
        return pd.DataFrame(columns, pd.Index(ids, name="id"))

    @cached_property
    def incidence(self) -> curves.Incidence:
        return curves.incidence(self.disease(), self.cohort)

    @property
    def checks(self) -> pd.DataFrame:
        """Diagnoses per 1,000 years at risk, observed and predicted, in five-year bands of age."""
        found = self.incidence
        bands = {"observed": found.observed, "predicted": found.predicted}
        rates = {name + end: part for name, band in bands.items() for end, part in band.parts()}
        return pd.DataFrame(
            {"cases": found.cases, "years": found.years} | rates, pd.Index(found.edges[:-1], name="age")
        )

    @cached_property
    def level_checks(self) -> tuple[LevelCheck, ...]:
        return self.setup.by_level or check_by_level(self.setup, self.posterior, self.cohort)

    @property
    def checks_by_level(self) -> pd.DataFrame:
        """The diagnoses that follow usual, raised and high results, observed and expected."""
        return pd.DataFrame([one.model_dump() for one in self.level_checks]).set_index("results")

    @property
    def chances_withheld_because(self) -> str | None:
        """Why no single person's chance of an onset is given; None if it is."""
        if self.setup.withheld_because:
            return self.setup.withheld_because
        if not (self.setup.by_level or self.fitted_on):
            return "this fit is from an earlier release, which did not check it at high levels"
        return (wrong := mismatch(self.level_checks)) and f"the model does not fit this cohort: {wrong}"

    @cached_property
    def predictive(self) -> tuple[MarkerCheck, ...]:
        """A fit from release 0.1.0 has none stored, and can be checked only with its people and all its parameters."""
        if self.setup.marker_checks or self.setup.withheld_because or not self.fitted_on:
            return self.setup.marker_checks
        return check_marker(self.setup, self.posterior, self.cohort)

    @property
    def marker_checks(self) -> pd.DataFrame:
        """The marker by age and by time to diagnosis, and its residuals, each with the model's 95% range."""
        rows = [one.model_dump(exclude={"aspect", "at"}) | {"outside": is_outside(one)} for one in self._checked]
        return pd.DataFrame(rows).set_index("name")

    @property
    def _checked(self) -> tuple[MarkerCheck, ...]:
        if not self.predictive:
            raise InputError("This fit is from an earlier release, which did not check the marker. Fit it again.")
        return self.predictive

    @property
    def misfit(self) -> str:
        can_tell = not self.setup.withheld_because and (self.setup.by_level or self.fitted_on)
        marker, by_level = marker_misfit(self.predictive), mismatch(self.level_checks) if can_tell else None
        if not by_level:
            return marker
        return f"{marker} Also, {by_level}." if marker else f"{MISFIT}: {by_level}."

    @property
    def simulated(self) -> bool:
        return self.setup.simulated or bool(self.fitted_on and self.fitted_on.simulated)

    def plot_onset(self) -> Plot:
        """The share of people whose disease has begun, by age."""
        return figures.onset_curve(self.disease(), self.setup).plotly()

    def plot_detection(self) -> Plot:
        """The share of cancers that are still undiagnosed, by years since onset."""
        return figures.detection_curve(self.disease(), self.setup.diagnosis_age).plotly()

    def plot_incidence(self) -> Plot:
        """The cohort's diagnoses by age, against the fit's."""
        return figures.incidence(self.incidence).plotly()

    def plot_marker_by_age(self) -> Plot:
        """Controls' results, against the model's range."""
        return history_checks.by_age(self._checked, self.marker).plotly()

    def plot_marker_before_diagnosis(self) -> Plot:
        """Cases' results, against the model's range."""
        return history_checks.before_diagnosis(self._checked, self.marker).plotly()

    def plot_residuals(self) -> Plot:
        """Percentiles of controls' log results about their own lines, against the model's range."""
        return history_checks.residuals(self._checked).plotly()

    def plot_person(self, id: object) -> Plot:
        """One person's results, their fitted level, and the ages of onset and metastasis."""
        return self.person_figure(self.cohort.find(id)).plotly()

    def person_figure(self, person: int) -> Figure:
        alone, origin = self.cohort.alone(person), self.setup.origin
        if self.setup.withheld_because:
            raise InputError(f"Each person’s onset is withheld, because {self.setup.withheld_because}.", "design")
        drawn = {name: values[:, person, None].astype(float) for name, values in self.posterior.latents.items()}
        times, (end,) = self.setup.times(alone)
        grid = np.linspace(times[0], end, 80)
        level = Band.of(np.exp(Lines(*(drawn[name] for name in Lines._fields)).at(grid, drawn["onset"])))
        events = {name.capitalize(): origin + drawn[name].ravel() for name in ("onset", "metastasis") if name in drawn}
        ending = origin + end, "Diagnosis" if alone.is_case[0] else "Last seen"
        values = self.setup.scale.lab_values(alone)
        return figures.person_fit(origin + grid, level, origin + times, values, events, self.marker, ending)


def _name(settings: NaturalHistorySettings, marker: str) -> str:
    return ", ".join([f"{settings.model} on {marker}", *settings.unusual("model", "marker")])


JOB = NaturalHistoryFit.job(NaturalHistorySettings)
