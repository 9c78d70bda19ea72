"""Several natural-history models on one cohort: Bayes factors (Inoue's Table 3) and a verdict."""

import math
from pathlib import Path
from typing import Any, Literal

import pandas as pd
from pydantic import Field

from ..base.errors import InputError, some
from ..base.files import read_record
from ..base.record import Record
from ..base.running import HERE, Runner
from ..cohort.data import Cohort
from ..figures.base import Figure, Plot
from ..figures.natural_history import evidence_gaps
from ..mcmc.sampler import sample_with_likelihood
from ..natural_history.evidence import evidence
from ..natural_history.marginal import NaturalHistoryModel
from ..natural_history.models import MODELS, ModelName
from ..natural_history.setup import NaturalHistoryOptions, NaturalHistorySettings, offered_models
from .fit import ASTRAY
from .natural_history import NaturalHistoryFit
from .result import JobKind, Result

POSITIVE, STRONG = 1, 3  # log Bayes factors, as Inoue reads them after Kass and Raftery
FEWEST_DRAWS = 100


class ComparisonSettings(NaturalHistoryOptions):
    kind: Literal["comparison"] = "comparison"
    models: tuple[ModelName, ...] = Field((), title="Models", description="By default, all that the cohort supports")

    def for_model(self, model: ModelName) -> NaturalHistorySettings:
        """The fit that is ranked. Each model takes the priors that it can use."""
        known = {name for one in MODELS.values() for name in one.names()}
        priors = {name: one for name, one in self.priors.items() if name in MODELS[model].names() or name not in known}
        return NaturalHistorySettings.of(self, model=model, priors=priors)

    def chosen(self, cohort: Cohort) -> list[ModelName]:
        return [name for name in MODELS if name in (self.models or offered_models(cohort))]

    def prepare(self, cohort: Cohort) -> list[NaturalHistoryModel]:
        """Raises what is wrong with the cohort or the settings."""
        models = [NaturalHistoryFit.prepare(self.for_model(name), cohort)[1] for name in self.chosen(cohort)]
        if because := cohort.design.withheld_because:
            raise InputError(f"Bayes factors are withheld, because {because}.", "design")
        if (self.draws or FEWEST_DRAWS) < FEWEST_DRAWS:
            raise InputError(f"A comparison needs at least {FEWEST_DRAWS} draws per chain.", "draws")
        return models


class Assessment(Record):
    model: ModelName
    converged: bool
    log_evidence: float
    log_evidence_se: float
    log_cpo: tuple[float, ...]  # for each person
    unreliable_cpos: int

    @property
    def sum_log_cpo(self) -> float:
        return math.fsum(self.log_cpo)

    def summary(self) -> dict[str, Any]:
        return self.model_dump(exclude={"log_cpo"}) | {"sum_log_cpo": self.sum_log_cpo}

    def log_bayes_factor(self, other: "Assessment") -> tuple[float, float]:
        """Positive if it favours this model; and its Monte Carlo error."""
        error = 0 if other is self else math.hypot(self.log_evidence_se, other.log_evidence_se)
        return self.log_evidence - other.log_evidence, error


class Comparison(Result):
    """The result of `compare`."""

    kind: Literal["model-comparison"] = "model-comparison"
    settings: ComparisonSettings = ComparisonSettings()
    models: tuple[Assessment, ...] = Field(min_length=1)
    astray: tuple[ModelName, ...] = ()  # those that have no evidence, since their fits mean nothing
    accurate: bool = True  # every model's quadrature held

    @property
    def table(self) -> pd.DataFrame:
        """One row for each model."""
        return pd.DataFrame([one.summary() for one in self.models]).set_index("model")

    def plot_evidence(self) -> Plot:
        """How far each model's log evidence lies behind the best."""
        return self.evidence_figure().plotly()

    def evidence_figure(self) -> Figure:
        gaps = {one.model: self.ranked[0].log_bayes_factor(one) for one in self.ranked}
        return evidence_gaps(gaps, (POSITIVE, STRONG))

    @property
    def ranked(self) -> list[Assessment]:
        return sorted(self.models, key=lambda one: -one.log_evidence)

    @property
    def unsettled(self) -> str:
        return f"Not settled: {some((one.model for one in self.models if not one.converged), len(self.models))}."

    def describe(self) -> str:
        """The verdict. A model counts as beaten only by a margin that two Monte Carlo errors could not undo."""
        return _verdict(*self.ranked) + (f" Not ranked: {some(self.astray, 12)}. {ASTRAY}" if self.astray else "")


def _verdict(best: Assessment, *others: Assessment) -> str:
    margins = {one.model: (factor := best.log_bayes_factor(one))[0] - 2 * factor[1] for one in others}
    close = [model for model, margin in margins.items() if margin < POSITIVE]
    beaten = [model for model, margin in margins.items() if margin >= STRONG]
    against = f" The evidence is strong against {some(beaten, 12)}." if beaten else ""
    if close:
        return f"The data cannot tell {some([best.model, *close], 12)} apart.{against}"
    if not others:
        return f"Only {best.model} is ranked, so there is nothing to compare it with."
    weaker = [model for model in margins if model not in beaten]
    return f"The data favour {best.model}{f', though not strongly over {some(weaker, 12)}' if weaker else ''}.{against}"


def compare(settings: ComparisonSettings, cohort: Cohort, runner: Runner = HERE) -> Comparison:
    models, assessments, astray, accurate = settings.prepare(cohort), [], [], True
    for model, step in zip(models, runner.steps(len(models), "Model"), strict=True):
        posterior, likelihood = sample_with_likelihood(model, settings, step.part(0, 0.8))
        if posterior.astray:
            astray.append(model.setup.model)
            continue
        accurate &= posterior.accurate
        step.report("Weighing the evidence", 0.8)
        found = step.call(evidence, model, posterior.draws, likelihood, settings.seed)
        assessments.append(
            Assessment(
                model=model.setup.model,
                converged=posterior.converged,
                log_evidence=found.log_evidence,
                log_evidence_se=found.standard_error,
                log_cpo=found.log_cpo.tolist(),
                unreliable_cpos=int((found.pareto_k > 0.7).sum()),
            )
        )
    if not assessments:
        raise InputError(f"No model can be ranked. {ASTRAY}", "priors")
    converged = all(one.converged for one in assessments)
    return Comparison(settings=settings, models=assessments, astray=astray, accurate=accurate, converged=converged)


def _name(settings: ComparisonSettings, cohort: Cohort) -> str:
    models = settings.chosen(cohort)
    which = some(models) if len(models) <= 5 else f"{len(models)} models"
    return ", ".join([f"{which} on {settings.marker or cohort.marker_names[0]}", *settings.unusual("models", "marker")])


def _load(folder: Path, settings: ComparisonSettings, cohort: Cohort) -> Comparison:
    found = read_record(folder / "comparison.json", Comparison)
    if {len(one.log_cpo) for one in found.models} != {len(cohort.ids)}:
        raise InputError("This comparison is damaged: it does not match its cohort. Run it again.")
    return found.replace(settings=settings)


JOB = JobKind(
    ComparisonSettings,
    _name,
    ComparisonSettings.prepare,
    compare,
    lambda result, folder, _: result.save(folder / "comparison.json"),
    _load,
)
