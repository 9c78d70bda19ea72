"""A fit of Tayob's multi-marker changepoint model."""

from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any, ClassVar, Self

import numpy as np
import pandas as pd

from ..base.arrays import Floats
from ..base.errors import InputError, some
from ..base.files import read_record
from ..base.running import HERE, Runner, on_all_cores
from ..baseline.peb import USUAL_FPR
from ..cohort.data import Cohort
from ..figures import multimarker as figures
from ..figures.base import Plot
from ..figures.screening import roc
from ..mcmc.priors import Parameter, Variant
from ..multimarker import findings
from ..multimarker.marginal import MultimarkerModel
from ..multimarker.model import MEANINGS, MultimarkerSettings, MultimarkerSetup, set_up, set_up_defaults
from ..multimarker.predictive import STATISTICS, Check, predictive_check
from ..multimarker.risk import Calibration, reliability
from ..screening.bootstrap import Bootstrap, Roc
from ..screening.evaluate import Evaluation
from ..screening.frozen import FrozenRule
from ..screening.rules import BayesRule, RuleSettings
from .fit import Fit, FitSettings, summarise_people
from .study import ScreenSettings, Study

_MOST_CURVES = 3  # of PEB on single markers
_PINNED = 0.9  # of the limit


@dataclass(frozen=True, eq=False, repr=False)
class MultimarkerFit(Fit):
    """The result of `fit_multimarker`."""

    meanings = MEANINGS
    variants: ClassVar[dict[Variant, str]] = {
        "wider": "Four times the variance",
        "lower": "Shifted down",
        "higher": "Shifted up",
    }

    settings: MultimarkerSettings
    setup: MultimarkerSetup
    _scored: dict[str, Any] = field(default_factory=dict)  # `scores` and `rule`, once they are known

    @classmethod
    def prepare(cls, settings: MultimarkerSettings, cohort: Cohort) -> tuple[MultimarkerSetup, MultimarkerModel]:
        setup, parameters = set_up(settings, cohort)
        return setup, MultimarkerModel.of(setup, parameters, cohort)

    @classmethod
    def usual_priors(cls, settings: MultimarkerSettings, cohort: Cohort) -> tuple[Parameter, ...]:
        return set_up_defaults(settings, cohort)[1]

    @classmethod
    def name(cls, settings: MultimarkerSettings, cohort: Cohort) -> str:
        markers = some(settings.markers or cohort.marker_names, 10)
        return ", ".join([f"Changepoints in {markers}", *settings.unusual("markers")])

    @property
    def _latent_shape(self) -> tuple[int, ...]:
        return len(self.setup.scales), self.counts["cases"]

    def scored(self, runner: Runner | None = None) -> Self:
        """Score its own cohort, which gives `scores` and `rule`."""
        if not self._scored and runner is None:
            with on_all_cores() as cores:
                return self.scored(cores)
        if not self._scored:
            rule = BayesRule.fitted(self.setup, self.posterior, self.misfit)
            settings = RuleSettings.of(self.settings, kind=rule.kind, markers=self.setup.markers)
            (settings,) = RuleSettings.named(settings.name, self.cohort, settings)
            scores = rule.score(self.cohort, runner or HERE)
            self._scored.update(scores=scores, rule=FrozenRule.locked(settings, rule, self.cohort, scores, USUAL_FPR))
        return self

    @property
    def scores(self) -> Floats:
        """The log likelihood ratio at each visit of its own cohort."""
        return np.asarray(self.scored()._scored["scores"])

    @property
    def rule(self) -> FrozenRule:
        """The fit as a screening rule, locked at a false-positive rate of 10%."""
        rule: FrozenRule = self.scored()._scored["rule"]
        return rule

    @property
    def calibration(self) -> Calibration | None:
        return self.rule.rule.calibration if isinstance(self.rule.rule, BayesRule) else None

    @cached_property
    def rivals(self) -> list[tuple[RuleSettings, Bootstrap]]:
        """Its rule, PEB on each marker and each fixed threshold, the best of a kind first: all on its own people."""
        study = Study(ScreenSettings(folds=1), self.cohort)
        rivals = [
            (self.rule.settings, Bootstrap(Evaluation(self.cohort, self.scores, study.window()), study.resamples))
        ]
        for kind in ("peb", "fixed"):
            judged = [(one, study.judge(one)) for one in study.named(kind) if one.markers[0] in self.setup.markers]
            rivals += sorted(judged, key=lambda pair: -pair[1].evaluation.at(USUAL_FPR).detected)
        return rivals

    @property
    def curves(self) -> dict[str, Roc]:
        count = len(self.setup.markers)
        shown = [*self.rivals[: 1 + min(count, _MOST_CURVES)], self.rivals[1 + count]]
        return {rule.label: judged.roc(USUAL_FPR, with_band=rule.rule.slow) for rule, judged in shown}

    @property
    def signals(self) -> pd.DataFrame:
        """For each marker: the share of cases in which it rises, the mean lead, and the median rise in a year."""
        self.cohort.require_outcomes()  # the shares come from its people
        rows = {
            marker: {name + end: float(part) for name, band in one._asdict().items() for end, part in band.parts()}
            for marker, one in findings.signals(self.setup, self.posterior).items()
        }
        return pd.DataFrame(rows).T.rename_axis("marker")

    @property
    def people(self) -> pd.DataFrame:
        """For each case and marker: the chance that it rose and, if it did, for how many years and how fast."""
        index = pd.MultiIndex.from_product([self.setup.markers, self.cohort.ids[self.cohort.is_case]])
        lead, slope = (self.posterior.latents[name].reshape(-1, len(index)) for name in ("lead", "slope"))
        table = pd.DataFrame({"chance": (slope > 0).mean(axis=0)}, index.set_names(["marker", "id"]))
        for name, draws in (("lead_years", lead), ("slope", slope)):
            table = table.assign(**summarise_people(name, np.where(slope > 0, draws, np.nan)))
        return table.swaplevel()

    @cached_property
    def predictive(self) -> Check:
        return predictive_check(self.setup, self.posterior, self.cohort)

    @property
    def misfit(self) -> str:
        return self.predictive.misfit if self.fitted_on else self._saved_misfit

    @property
    def limits(self) -> str:
        """How long it lets a rise last, and who chose that."""
        return findings.limits(self.setup, self.settings)

    @property
    def pinned(self) -> str:
        """If lead times press against their limit, so that they are the limit's and not the data's, which do."""
        medians = self.summary["median"]
        limits = zip(self.setup.markers, self.setup.max_leads, strict=True)
        if not (names := [name for name, limit in limits if medians[f"lead_mean[{name}]"] > _PINNED * limit]):
            return ""
        advice = " Leave the longest lead time to the data." if self.settings.max_lead else ""
        return f"The rise in {some(names)} may begin earlier than this fit allows.{advice}"

    @property
    def verdict(self) -> str:
        return f"{super().verdict} {self.pinned}".strip()

    @property
    def checks(self) -> pd.DataFrame:
        """Statistics of the cohort, with the 95% predictive interval from cohorts that the fit makes."""
        _, observed, made = self.predictive
        columns = {"observed": observed, "low": made.low, "high": made.high, "outside": self.predictive.surprising}
        statistics = [one.name for one in STATISTICS]
        index = pd.MultiIndex.from_product([self.setup.markers, statistics], names=["marker", "statistic"])
        return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index)

    def plot_roc(self) -> Plot:
        """Its rule beside those on single markers, in the 12 months before diagnosis, all on its own people."""
        return roc("roc", self.curves, USUAL_FPR).plotly()

    def plot_person(self, id: object, marker: str) -> Plot:
        """One case's results, their fitted level, and when the rise may have begun."""
        person, name = self.cohort.find(id), self.cohort.marker(marker).name
        if not self.cohort.is_case[person] or name not in self.setup.markers:
            raise InputError("Choose one of the cases, and a marker of the fit.")
        k = self.setup.markers.index(name)
        fitted = findings.case_fit(self.setup, self.posterior, self.cohort, person, k)
        return figures.case_fit(fitted, self.cohort.alone(person), self.setup, k).plotly()

    def plot_calibration(self) -> Plot:
        """Predicted against observed risk, on its own people."""
        if (risks := self.rule.rule.risk(self.cohort, self.scores)) is None:
            raise InputError(f"Absolute risk is withheld, because {self.no_risk_because}.")
        return figures.calibration(reliability(self.cohort, risks, self.setup.horizon)).plotly()

    @property
    def no_risk_because(self) -> str:
        return self.cohort.design.withheld_because or "too few visits are followed by a diagnosis within the horizon"

    def store(self, folder: Path, runner: Runner) -> None:
        np.save(folder / "scores.npy", self.scores)
        self.rule.save(folder / "rule.json")
        super().store(folder, runner)


def _run(settings: MultimarkerSettings, cohort: Cohort, runner: Runner) -> MultimarkerFit:
    return MultimarkerFit.run(settings, cohort, runner.part(0, 0.7)).scored(runner.part(0.7, 1))


def _load(folder: Path, settings: FitSettings, cohort: Cohort) -> MultimarkerFit:
    fit, scores = MultimarkerFit.load(folder, settings, cohort), np.load(folder / "scores.npy", allow_pickle=False)
    if scores.shape != cohort.time.shape:
        raise InputError("This fit's scores are damaged. Run it again.")
    fit._scored.update(scores=scores, rule=read_record(folder / "rule.json", FrozenRule))
    return fit


JOB = MultimarkerFit.job(MultimarkerSettings)._replace(run=_run, load=_load)
