"""How much the priors matter: the same fit under other priors, as both papers advise."""

from typing import Literal

import numpy as np

from ..base.files import Stored
from ..base.record import Record
from ..base.running import HERE, Runner
from ..cohort.data import Cohort
from ..mcmc.diagnostics import Summary
from ..mcmc.priors import Variant
from ..multimarker.model import MultimarkerSetup
from ..multimarker.score import BayesRule
from ..screening.evaluate import USUAL_FPR, WINDOWS, Evaluation
from .fits import FitSettings, run_fit

VARIANTS: dict[str, dict[Variant, str]] = {
    "multimarker": {
        "given": "As fitted",
        "wider": "Four times the variance",
        "lower": "Shifted down",
        "higher": "Shifted up",
    },
    "natural-history": {"given": "As fitted", "doubled": "Twice the variance"},
}
NOTABLE_SHIFT = 0.5  # in posterior SDs


class PriorCheckSettings(Record):
    kind: Literal["prior-check"] = "prior-check"
    fit: FitSettings


class Refit(Record):
    name: str
    converged: bool
    summaries: dict[str, Summary]
    detected: tuple[int, int] | None  # of the cases, in 12 months at USUAL_FPR, by a multi-marker fit's rule


class PriorCheck(Stored):
    refits: tuple[Refit, ...]  # the given priors first

    def shifts(self, key: str) -> list[float]:
        """How far each other prior moves a parameter's median, in posterior SDs under the given priors."""
        given, *others = (refit.summaries[key] for refit in self.refits)
        return [(other.median - given.median) / (given.sd or np.nan) for other in others]

    @property
    def moved(self) -> list[str]:
        return [key for key in self.refits[0].summaries if max(map(abs, self.shifts(key))) > NOTABLE_SHIFT]


def check_priors(settings: FitSettings, cohort: Cohort, runner: Runner = HERE) -> PriorCheck:
    variants, refits = VARIANTS[settings.kind], []
    for (variant, name), step in zip(variants.items(), runner.steps(len(variants), "Fit"), strict=True):
        fit, detected = run_fit(settings.replace(variant=variant), cohort, step.part(0, 0.7)), None
        if isinstance(fit.setup, MultimarkerSetup):
            scores = BayesRule.of(fit.setup, fit.posterior).score(cohort, step.part(0.7, 1))
            detected = Evaluation(cohort, scores, WINDOWS["12m"]).at(USUAL_FPR)[3:]
        summaries = dict(zip(fit.posterior.keys, fit.posterior.summaries, strict=True))
        refits.append(Refit(name=name, converged=fit.posterior.converged, summaries=summaries, detected=detected))
    return PriorCheck(refits=refits)
