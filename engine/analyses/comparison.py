"""Several natural-history models on one cohort: Bayes factors (Inoue's Table 3) and a verdict."""

import math
from typing import Any, Literal

from pydantic import Field

from ..base.errors import InputError, some
from ..base.files import Stored
from ..base.record import Record
from ..base.running import HERE, Runner
from ..cohort.data import Cohort
from ..mcmc.chains import sample
from ..natural_history.evidence import evidence
from ..natural_history.models import MODELS, ModelName
from ..natural_history.sampler import NaturalHistorySampler
from ..natural_history.setup import NaturalHistorySettings, offered_models, set_up

POSITIVE, STRONG = 1, 3  # log Bayes factors, as Inoue reads them after Kass and Raftery
FEWEST_DRAWS = 100


class ComparisonSettings(Record):
    kind: Literal["comparison"] = "comparison"
    models: tuple[ModelName, ...] = Field((), title="Models")  # none means all that the cohort supports
    fit: NaturalHistorySettings = NaturalHistorySettings()  # all but its model

    def samplers(self, cohort: Cohort) -> list[NaturalHistorySampler]:
        """Raises what is wrong with the cohort or the settings. Each model takes the priors that it can use."""
        models, samplers = [name for name in MODELS if name in (self.models or offered_models(cohort))], []
        for model in models:
            priors = {
                name: one
                for name, one in self.fit.priors.items()
                if name in MODELS[model].names() or all(name not in other.names() for other in MODELS.values())
            }
            samplers.append(
                NaturalHistorySampler.of(*set_up(self.fit.replace(model=model, priors=priors), cohort), cohort)
            )
        if because := cohort.design.withheld_because:
            raise InputError(f"Bayes factors are withheld, because {because} (--design).")
        if (self.fit.sampling.draws or FEWEST_DRAWS) < FEWEST_DRAWS:
            raise InputError(f"A comparison needs at least {FEWEST_DRAWS} draws per chain.")
        return samplers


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


class Comparison(Stored):
    models: tuple[Assessment, ...]

    @property
    def ranked(self) -> list[Assessment]:
        return sorted(self.models, key=lambda one: -one.log_evidence)

    @property
    def converged(self) -> bool:
        return all(one.converged for one in self.models)

    def verdict(self) -> str:
        """A model counts as beaten only by a margin that two Monte Carlo errors could not undo."""
        best, *others = self.ranked
        margins = {one.model: (factor := best.log_bayes_factor(one))[0] - 2 * factor[1] for one in others}
        close = [model for model, margin in margins.items() if margin < POSITIVE]
        beaten = [model for model, margin in margins.items() if margin >= STRONG]
        against = f" The evidence is strong against {some(beaten, 12)}." if beaten else ""
        if close:
            return f"The data cannot tell {some([best.model, *close], 12)} apart.{against}"
        if not others:
            return f"Only {best.model} was fitted, so there is nothing to compare it with."
        weaker = [model for model in margins if model not in beaten]
        return (
            "The data favour "
            f"{best.model}{f', though not strongly over {some(weaker, 12)}' if weaker else ''}.{against}"
        )


def compare(settings: ComparisonSettings, cohort: Cohort, runner: Runner = HERE) -> Comparison:
    samplers, sampling, assessments = settings.samplers(cohort), settings.fit.sampling, []
    for sampler, step in zip(samplers, runner.steps(len(samplers), "Model"), strict=True):
        posterior = sample(sampler, sampling, step.part(0, 0.4))
        found = evidence(sampler, posterior, sampling.seed, step.part(0.4, 1))
        assessments.append(
            Assessment(
                model=sampler.setup.model,
                converged=posterior.converged,
                log_evidence=found.log_evidence,
                log_evidence_se=found.standard_error,
                log_cpo=found.log_cpo.tolist(),
                unreliable_cpos=int((found.pareto_k > 0.7).sum()),
            )
        )
    return Comparison(models=assessments)
