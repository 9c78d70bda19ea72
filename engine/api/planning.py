"""Planning a study."""

from collections.abc import Sequence
from pathlib import Path

import numpy as np

from ..analyses import plan as analysis
from ..analyses.fit import Fit
from ..analyses.plan import Plan, PlanJob
from ..analyses.saved import given_fit
from ..base.running import can_fork, on_all_cores
from ..planning.settings import PlanSettings
from ..screening.evaluate import WindowName
from .documenting import documented, trusted

_USUAL = PlanSettings()


@documented(PlanSettings, fit="A multi-marker fit, or its folder. With none, the typed variances and rise are used.")
def plan(
    fit: Fit | str | Path | None = None,
    *,
    rules: Sequence[str] = _USUAL.rules,
    cases: Sequence[int] | int = (),
    controls_per_case: float = _USUAL.controls_per_case,
    gap_months: Sequence[float] | float = _USUAL.gap_months,
    years: float = _USUAL.years,
    fpr: float = _USUAL.fpr,
    window: WindowName = _USUAL.window,
    rise_factor: float = _USUAL.rise_factor,
    between: float = _USUAL.between,
    within: float = _USUAL.within,
    slope: float = _USUAL.slope,
    rising_share: float = _USUAL.rising_share,
    max_lead: float = _USUAL.max_lead,
    studies: int = _USUAL.studies,
    folds: int = _USUAL.folds,
    resamples: int = _USUAL.resamples,
    seed: int = _USUAL.seed,
    scheduler: str | None = None,
) -> Plan:
    """The power of a study to show that one rule beats another, and the cases that it needs.

    Example:
        >>> plan(fit, rules=["fixed", "level-change"], gap_months=[6, 12]).paragraph()
    """
    settings = PlanSettings.of(locals(), cases=np.ravel(cases).tolist(), gap_months=np.ravel(gap_months).tolist())
    job = PlanJob.starting_from(settings, given_fit(fit))
    with on_all_cores(threads=not can_fork(), scheduler=scheduler) as runner:  # spawning would run the script again
        return trusted(analysis.plan(job, runner))
