"""Sojourn from Python: DataFrames in, DataFrames out. See docs/python.md."""

import warnings
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import pandas as pd

from .analyses import comparison
from .analyses.fits import Fit, FitSettings, run_fit
from .base.errors import ConvergenceWarning, InputError, find_name
from .base.running import on_all_cores
from .base.words import NOT_CONVERGED
from .baseline.personal import Reference, ThresholdSettings, personal_limits
from .cohort.build import build_cohort
from .cohort.columns import Columns
from .cohort.data import Cohort, Design, Transform
from .cohort.guess import guess_columns
from .cohort.table import Table, read_file, table_from_frame
from .examples import EXAMPLES
from .mcmc.chains import Sampling
from .multimarker.model import MultimarkerSettings
from .natural_history.lives import Disease, Preset
from .natural_history.setup import NaturalHistorySettings, NaturalHistorySetup
from .policy.life_table import read_life_table, us_life_table
from .policy.overdiagnosis import BATCHES, OverdiagnosisSettings, overdiagnosis_table
from .screening.evaluate import WINDOWS, check_fpr
from .screening.frozen import FrozenRule
from .screening.held_out import Folds
from .screening.rules import RuleKind, RuleSettings, Tuning, each_rule
from .screening.study import Study, StudySettings

Source = pd.DataFrame | str | Path


def example(name: str) -> pd.DataFrame:
    """A simulated cohort's visits: `liver` or `prostate`."""
    return EXAMPLES[find_name(name, list(EXAMPLES), "example")].frame()


def load(
    visits: Source,
    design: str = "unstated",
    control_fraction: float | None = None,
    people: Source | None = None,
    **columns: Any,
) -> Cohort:
    """Read a DataFrame or a file. Column roles that are not given are guessed; the design never is."""
    given = Columns(**columns)
    table = _table(visits, given.sheet).with_people(None if people is None else _table(people, given.people_sheet))
    return build_cohort(
        table, guess_columns(table, given), Design(kind=design, control_fraction=control_fraction)
    ).cohort


def threshold(
    results: Sequence[float], mean: float, between: float, within: float, fpr: float = 0.1, transform: Transform = "log"
) -> float:
    """The next result's personal threshold, in the lab's units. The mean and variances are on the analysis scale."""
    settings = ThresholdSettings(reference=Reference.of(mean, between, within, transform), fpr=fpr)
    return float(personal_limits(settings, results).threshold[-1])


def screen(
    cohort: Cohort,
    rules: Sequence[RuleKind] = ("fixed", "peb"),
    fpr: float = 0.1,
    folds: int = 10,
    validation: Cohort | None = None,
    covariates: Sequence[str] = (),
    seed: int = 1,
    **tuning: Any,
) -> pd.DataFrame:
    """One row for each rule and window, at equal FPR, with 95% confidence intervals."""
    study, rows = Study.of(StudySettings(folds=Folds(count=folds, seed=seed)), cohort, validation), []
    shared = {
        "covariates": covariates,
        "tuning": Tuning(**tuning),
        "model": MultimarkerSettings(sampling=Sampling(seed=seed)),
    }
    with on_all_cores() as runner:
        for rule in each_rule(rules, cohort.marker_names, **shared):
            _warn_unless((trial := study.trial(rule, runner)).converged)
            for name, window in WINDOWS.items():
                judged = study.judge(trial, window)
                point = judged.evaluation.at(check_fpr(fpr))
                rows.append(
                    (rule.label, name, point.fpr, point.detected, point.cases, *judged.sensitivity(fpr), *judged.auc())
                )
    measures = [measure + end for measure in ("sensitivity", "auc") for end in ("", "_low", "_high")]
    return pd.DataFrame(rows, columns=["rule", "window", "fpr", "detected", "cases", *measures]).set_index(
        ["rule", "window"]
    )


def freeze(cohort: Cohort, rule: RuleKind, markers: Sequence[str], fpr: float = 0.1, **settings: Any) -> FrozenRule:
    """A rule fitted on everyone, with a locked cut-off. Its `apply(cohort)` gives one row for each visit."""
    with on_all_cores() as runner:
        frozen = FrozenRule.freeze(RuleSettings(kind=rule, markers=markers, **settings), cohort, fpr, runner)
    _warn_unless(frozen.converged)
    return frozen


def fit_multimarker(cohort: Cohort, priors: dict[str, Any] | None = None, **settings: Any) -> Fit:
    """`priors` is as a priors file. The settings are `markers`, `max_lead`, `horizon`, `chains`, `draws` and `seed`."""
    return _fit(MultimarkerSettings(**_nested(settings)).with_priors_file(priors or {}), cohort)


def fit_natural_history(cohort: Cohort, **settings: Any) -> Fit:
    """The settings are those of `NaturalHistorySettings`, with `chains`, `draws` and `seed`."""
    return _fit(NaturalHistorySettings(**_nested(settings)), cohort)


def compare(cohort: Cohort, models: Sequence[str] = (), **settings: Any) -> pd.DataFrame:
    """One row for each natural-history model, by default all. The settings are those of `fit_natural_history`."""
    chosen = comparison.ComparisonSettings(models=models, fit=NaturalHistorySettings(**_nested(settings)))
    with on_all_cores() as runner:
        found = comparison.compare(chosen, cohort, runner)
    _warn_unless(found.converged)
    return pd.DataFrame([one.summary() for one in found.models]).set_index("model")


def overdiagnosis(fit: Fit | None = None, life_table: Source | None = None, **settings: Any) -> pd.DataFrame:
    """From a fit, or else the `inoue` preset. The settings are `ages`, `thresholds`, `sex`, `lives` and `seed`."""
    chosen, disease = OverdiagnosisSettings(**settings), Preset().disease()
    if fit:
        if not isinstance(fit.setup, NaturalHistorySetup):
            raise InputError("Overdiagnosis needs a natural-history fit.")
        _warn_unless(fit.posterior.converged)
        disease = Disease.fitted(fit.setup, fit.posterior, BATCHES)
    deaths = us_life_table(chosen.sex) if life_table is None else read_life_table(_table(life_table), chosen.sex)
    return pd.DataFrame(overdiagnosis_table(disease, deaths, chosen).rows()).set_index(["age", "threshold"])


def _table(source: Source, sheet: str | None = None) -> Table:
    return table_from_frame(source) if isinstance(source, pd.DataFrame) else read_file(Path(source), sheet)


def _nested(settings: dict[str, Any]) -> dict[str, Any]:
    sampling = {name: settings.pop(name) for name in Sampling.model_fields if name in settings}
    return settings | {"sampling": sampling}


def _fit(settings: FitSettings, cohort: Cohort) -> Fit:
    with on_all_cores() as runner:
        fit = run_fit(settings, cohort, runner)
    _warn_unless(fit.posterior.converged)
    return fit


def _warn_unless(converged: bool) -> None:
    if not converged:
        warnings.warn(NOT_CONVERGED, ConvergenceWarning, stacklevel=3)
