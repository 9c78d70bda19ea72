"""How much the priors matter: the same fit under other priors, as both papers advise."""

from pathlib import Path
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from ..base.errors import some
from ..base.files import read_record
from ..base.record import Record, Settings
from ..base.running import HERE, Runner
from ..baseline.peb import USUAL_FPR
from ..cohort.data import Cohort
from ..mcmc.diagnostics import Summary
from ..screening.evaluate import WINDOWS, Evaluation
from .fit import Fit, FitSettings
from .multimarker import MultimarkerFit
from .natural_history import NaturalHistoryFit
from .result import JobKind, Result

FITS: dict[str, type[Fit]] = {"multimarker": MultimarkerFit, "natural-history": NaturalHistoryFit}
NOTABLE_SHIFT = 0.5  # in posterior SDs


class PriorCheckSettings(Settings):
    kind: Literal["prior-check"] = "prior-check"
    fit: FitSettings


class Refit(Record):
    name: str
    converged: bool
    summaries: dict[str, Summary]
    detected: tuple[int, int] | None  # of the cases, in 12 months at USUAL_FPR, by a multi-marker fit's rule


class PriorCheck(Result):
    """The result of `check_priors`."""

    kind: Literal["prior-check"] = "prior-check"
    settings: PriorCheckSettings | None = None  # in a workspace, the job has them
    refits: tuple[Refit, ...] = Field(min_length=2)  # the given priors first

    def describe(self) -> str:
        moved = some(self.moved, len(self.moved)) or "none"
        return f"Each parameter's median under other priors. Moved by over half a posterior SD: {moved}."

    @property
    def table(self) -> pd.DataFrame:
        return pd.DataFrame(
            {one.name: {key: found.median for key, found in one.summaries.items()} for one in self.refits}
        )

    @property
    def unsettled(self) -> str:
        return f"Not settled: the fits {some(f'“{one.name}”' for one in self.refits if not one.converged)}."

    def shifts(self, key: str) -> list[float]:
        """How far each other prior moves a parameter's median, in posterior SDs under the given priors."""
        given, *others = (refit.summaries[key] for refit in self.refits)
        return [(other.median - given.median) / (given.sd or np.nan) for other in others]

    @property
    def moved(self) -> list[str]:
        return [key for key in self.refits[0].summaries if max(map(abs, self.shifts(key))) > NOTABLE_SHIFT]


def check_priors(settings: PriorCheckSettings, cohort: Cohort, runner: Runner = HERE) -> PriorCheck:
    model, refits = FITS[settings.fit.kind], []
    variants = {"given": "As fitted", **model.variants}
    for (variant, name), step in zip(variants.items(), runner.steps(len(variants), "Fit"), strict=True):
        fit, detected = model.run(settings.fit.replace(variant=variant), cohort, step.part(0, 0.7), False), None
        if isinstance(fit, MultimarkerFit):
            detected = Evaluation(cohort, fit.scored(step.part(0.7, 1)).scores, WINDOWS["12m"]).at(USUAL_FPR)[3:]
        summaries = dict(zip(fit.posterior.keys, fit.posterior.summaries, strict=True))
        refits.append(Refit(name=name, converged=fit.converged, summaries=summaries, detected=detected))
    return PriorCheck(settings=settings, refits=refits, converged=all(one.converged for one in refits))


def _load(folder: Path, settings: PriorCheckSettings, cohort: Cohort) -> PriorCheck:
    return read_record(folder / "priors.json", PriorCheck).replace(settings=settings)


JOB = JobKind(
    PriorCheckSettings,
    lambda settings, cohort: f"Other priors for {FITS[settings.fit.kind].name(settings.fit, cohort)}",
    lambda settings, cohort: FITS[settings.fit.kind].prepare(settings.fit, cohort),
    check_priors,
    lambda result, folder, _: result.save(folder / "priors.json"),
    _load,
)
