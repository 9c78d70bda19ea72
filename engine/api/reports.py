"""Writing a study up, and opening what was saved."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any, Literal

from ..analyses import report as reporting
from ..analyses.report import PARTS, Report, ReportSettings
from ..analyses.saved import load_saved
from ..analyses.study import ScreenSettings
from ..base.errors import InputError
from ..base.files import read_record
from ..base.running import on_all_cores
from ..baseline.moving import BaselineName
from ..cohort.build import Reading
from ..cohort.data import Transform
from ..cohort.reading import Source
from ..mcmc.priors import PriorsFile
from ..natural_history.models import ModelName, PriorSet
from ..natural_history.setup import NaturalHistorySettings
from ..policy.frontier import Benefit, Cost, FrontierSettings
from ..policy.life_table import Sex
from ..policy.overdiagnosis import OverdiagnosisSettings
from ..policy.programmes import RuleName
from ..screening.evaluate import WindowName
from .documenting import documented
from .simulations import Programme, life_table_of

_SCREEN, _NATURAL, _LIVES = ScreenSettings(), NaturalHistorySettings(), OverdiagnosisSettings()
_SEARCH = FrontierSettings()


@documented(
    *PARTS,
    out="The HTML file to write. With none, call the result's `save`.",
    markers="Those of the multi-marker fit. To choose them for the whole report, give them to `load`.",
    marker="The one that a natural history follows. By default, the first.",
    lives="Simulated lives. By default, as for `overdiagnosis`, `programmes` and `frontier`.",
    settings="The `settings.json` of an earlier report, in place of all the options.",
)
def report(
    cohort: Reading,
    out: str | Path | None = None,
    *,
    fits: Sequence[Literal["multimarker", "natural-history", "comparison"]] = (),
    check_priors: bool = False,
    per_person: bool = False,
    validation: Reading | None = None,
    rules: Sequence[str] = _SCREEN.rules,
    fpr: float = _SCREEN.fpr,
    window: WindowName = _SCREEN.window,
    exclude_months: float = _SCREEN.exclude_months,
    cutoffs: Mapping[str, float] | Sequence[str] = (),
    folds: int = _SCREEN.folds,
    fold_seed: int | None = None,
    resamples: int | None = None,
    scale: Transform | None = None,
    falling: Sequence[str] | None = None,
    least_follow_up: float = _SCREEN.least_follow_up,
    covariates: Sequence[str] = (),
    baseline: BaselineName = _SCREEN.baseline,
    max_history: int | None = None,
    ratio: float | None = None,
    max_lead: float | None = None,
    horizon: float = _SCREEN.horizon,
    priors: PriorsFile | None = None,
    chains: int = _SCREEN.chains,
    draws: int | None = None,
    seed: int = _SCREEN.seed,
    markers: Sequence[str] = (),
    model: ModelName = _NATURAL.model,
    models: Sequence[ModelName] = (),
    marker: str | None = None,
    delayed_entry: bool = _NATURAL.delayed_entry,
    origin: float | None = None,
    prior_set: PriorSet = _NATURAL.prior_set,
    ages: Sequence[float] = (),
    thresholds: Sequence[float] = (),
    sex: Sex = _LIVES.sex,
    lives: int | None = None,
    programmes: Sequence[Programme] = (),
    attendance: float = _SEARCH.attendance,
    biopsy_uptake: float = _SEARCH.biopsy_uptake,
    biopsy_sensitivity: float = _SEARCH.biopsy_sensitivity,
    compare_diseases: bool = False,
    frontier: bool = False,
    benefit: Benefit | None = None,
    cost: Cost = _SEARCH.cost,
    budget: float | None = None,
    beside: str | None = None,
    first_ages: Sequence[float] = (),
    last_ages: Sequence[float] = (),
    intervals: Sequence[float] = _SEARCH.intervals,
    tried_rules: Sequence[RuleName] = _SEARCH.tried_rules,
    fixed_thresholds: Sequence[float] = (),
    personal_fprs: Sequence[float] = _SEARCH.personal_fprs,
    low_limits: Sequence[float] = (),
    with_repeats: bool = False,
    life_table: Source | None = None,
    settings: str | Path | None = None,
    scheduler: str | None = None,
) -> Report:
    """Write a study report: one HTML file with the methods, the results, and the settings that make it again.

    Example:
        >>> report(cohort, "report.html", rules=["fixed", "peb-panel"], fits=["multimarker"])
    """
    chosen = ReportSettings.from_options(locals(), cohort, validation, life_table_of(life_table, sex))
    if settings:
        if chosen != ReportSettings.from_options({"per_person": per_person}, cohort, validation, None):
            raise InputError("The settings file decides all the options. Leave them out, or edit the file.", "settings")
        chosen = read_record(Path(settings), ReportSettings)
        chosen = chosen.replace(per_person=chosen.per_person or per_person)
    with on_all_cores(scheduler=scheduler) as runner:
        result = reporting.report(chosen, cohort, validation, runner)
        if out:
            result.save(out)
    return result


@documented(path="The file or folder that a result's `save` wrote, or that the command line or the dashboard did.")
def load_result(path: str | Path) -> Any:
    """Open a saved result, fit or frozen rule."""
    return load_saved(Path(path))
