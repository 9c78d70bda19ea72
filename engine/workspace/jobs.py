"""What each kind of job does, and what it leaves in its `result` folder."""

from pathlib import Path

import numpy as np

from ..arrays import Floats
from ..cohort.data import Cohort
from ..fits import Fit, FitSettings, load_fit, run_fit, save_fit
from ..multimarker.model import MultimarkerSetup
from ..multimarker.score import BayesRule
from ..running import Runner
from .records import Job
from .store import Workspace

RESULT = "result"


def carry_out(settings: FitSettings, cohort: Cohort, folder: Path, runner: Runner) -> bool:
    """Write the job's results into `folder`, and say whether its chains converged."""
    share = 0.7 if settings.kind == "multimarker" else 1
    fit = run_fit(settings, cohort, runner.part(0, share))
    if isinstance(fit.setup, MultimarkerSetup):
        np.save(folder / "scores.npy", BayesRule.of(fit.setup, fit.posterior).score(cohort, runner.part(share, 1)))
    runner.call(save_fit, fit, folder)
    return fit.posterior.converged


def stored_fit(workspace: Workspace, id: str) -> Fit:
    return load_fit(workspace.folder(Job, id) / RESULT)


def stored_scores(workspace: Workspace, id: str) -> Floats:
    """A multi-marker fit's score at each visit of its own cohort."""
    return np.asarray(np.load(workspace.folder(Job, id) / RESULT / "scores.npy", allow_pickle=False))
