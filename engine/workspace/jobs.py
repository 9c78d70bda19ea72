"""What each kind of job does, and what it leaves in its `result` folder."""

from pathlib import Path

import numpy as np

from ..analyses.comparison import Comparison, ComparisonSettings, compare
from ..analyses.fits import Fit, FitSettings, load_fit, prepare, run_fit, save_fit
from ..analyses.prior_check import PriorCheck, PriorCheckSettings, check_priors
from ..base.arrays import Floats
from ..base.files import Stored, read_record, scratch_folder, write_record
from ..base.running import Runner
from ..multimarker.model import MultimarkerSettings, MultimarkerSetup
from ..multimarker.score import BayesRule
from ..screening.evaluate import USUAL_FPR
from ..screening.frozen import FrozenRule
from ..screening.held_out import HeldOut
from ..screening.rules import RuleSettings
from ..screening.study import Study
from .records import Job, TrialSettings
from .store import Workspace

RESULT = "result"


class StoredTrial(Stored):
    rules: tuple[BayesRule, ...]  # one for each fold


def check(workspace: Workspace, job: Job) -> None:
    """Quickly raise whatever is wrong with a job's cohort or settings."""
    cohort = workspace.cohort(job.cohort_id)
    match job.settings:
        case ComparisonSettings() as settings:
            settings.samplers(cohort)
        case PriorCheckSettings(fit=fit):
            prepare(fit, cohort)
        case TrialSettings(rule=rule) as settings:
            prepare(rule.model.replace(markers=rule.markers), study_of(workspace, job.cohort_id, settings).split.cohort)
        case fit:
            prepare(fit, cohort)


def carry_out(workspace: Workspace, job: Job, folder: Path, runner: Runner) -> bool:
    """Write the job's results into `folder`, and say whether all its chains converged."""
    match job.settings:
        case ComparisonSettings() as settings:
            write_record(
                folder / "comparison.json", comparison := compare(settings, workspace.cohort(job.cohort_id), runner)
            )
            return comparison.converged
        case PriorCheckSettings(fit=fit):
            write_record(folder / "priors.json", found := check_priors(fit, workspace.cohort(job.cohort_id), runner))
            return all(refit.converged for refit in found.refits)
        case TrialSettings() as settings:
            return _run_trial(study_of(workspace, job.cohort_id, settings), settings.rule, folder, runner)
        case fit:
            return _run_fit(workspace, job.cohort_id, fit, folder, runner)


def run_now(workspace: Workspace, job: Job, runner: Runner) -> Job:
    """Carry a job out with no queue, and store it if it finishes."""
    with scratch_folder(workspace.path) as result:
        done = job.replace(status="done", converged=carry_out(workspace, job, result, runner))
        with workspace.adding(done) as folder:
            result.rename(folder / RESULT)
    return done


def study_of(workspace: Workspace, cohort_id: str, settings: TrialSettings) -> Study:
    validation = workspace.cohort(settings.validation_id) if settings.validation_id else None
    return Study.of(settings.study, workspace.cohort(cohort_id), validation)


def _run_fit(workspace: Workspace, cohort_id: str, settings: FitSettings, folder: Path, runner: Runner) -> bool:
    cohort, share = workspace.cohort(cohort_id), 0.7 if isinstance(settings, MultimarkerSettings) else 1
    fit = run_fit(settings, cohort, runner.part(0, share), latents=True)
    if isinstance(fit.setup, MultimarkerSetup):
        rule = BayesRule.of(fit.setup, fit.posterior)
        np.save(folder / "scores.npy", scores := rule.score(cohort, runner.part(share, 1)))
        described = RuleSettings(kind="bayes", markers=fit.setup.markers, model=settings)
        write_record(folder / "rule.json", FrozenRule.of(described, rule, cohort, scores, USUAL_FPR))
    save_fit(fit, folder)
    return fit.posterior.converged


def _run_trial(study: Study, rule: RuleSettings, folder: Path, runner: Runner) -> bool:
    """With the rule fitted on everyone as well, so that it can be frozen at once."""
    share = len(study.split.parts) / (len(study.split.parts) + 1)
    trial = study.trial(rule, runner.part(0, share))
    np.savez(folder / "scores.npz", allow_pickle=False, **trial.scored())
    write_record(folder / "trial.json", StoredTrial(rules=trial.rules))
    write_record(
        folder / "rule.json",
        FrozenRule.freeze(rule, study.split.cohort, USUAL_FPR, runner.part(share, 1, "Everyone: ")),
    )
    return trial.converged


def _result(workspace: Workspace, id: str) -> Path:
    return workspace.folder(Job, id) / RESULT


def stored_fit(workspace: Workspace, id: str) -> Fit:
    return load_fit(_result(workspace, id))


def stored_scores(workspace: Workspace, id: str) -> Floats:
    """A multi-marker fit's score at each visit of its own cohort."""
    return np.asarray(np.load(_result(workspace, id) / "scores.npy", allow_pickle=False))


def stored_rule(workspace: Workspace, id: str) -> FrozenRule:
    """Of a multi-marker fit, or of a trial."""
    return read_record(_result(workspace, id) / "rule.json", FrozenRule)


def stored_trial(workspace: Workspace, id: str, study: Study, rule: RuleSettings) -> HeldOut:
    with np.load(_result(workspace, id) / "scores.npz", allow_pickle=False) as arrays:
        return HeldOut(
            rule, study.split, read_record(_result(workspace, id) / "trial.json", StoredTrial).rules, known=dict(arrays)
        )


def stored_comparison(workspace: Workspace, id: str) -> Comparison:
    return read_record(_result(workspace, id) / "comparison.json", Comparison)


def stored_prior_check(workspace: Workspace, id: str) -> PriorCheck:
    return read_record(_result(workspace, id) / "priors.json", PriorCheck)
