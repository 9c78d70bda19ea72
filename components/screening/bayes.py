"""The Bayesian rule's entry to the contest, which takes a background job."""

from sojourn.engine.base.errors import some
from sojourn.engine.screening.rules import RuleSettings

from ..shared import convergence, status, ui
from ..shared.ui import View
from .contest import Contest


def invitation(contest: Contest) -> View:
    job, fits = contest.trial_job, len(contest.study.split.parts)
    start = (
        None if job and job.status == "pending" else ui.row(ui.button("Fit the Bayesian rule", "screening-bayes", True))
    )
    times = f"once for each of the {fits} folds" if fits > 1 else "first"
    priors = f"the priors of the fit “{contest.model_job.name}”" if contest.model_job else "its default priors"
    hint = (
        f"The multi-marker model of {some(contest.trial_settings.rule.markers)} is fitted {times}, in the background, "
        f"with {priors}."
    )
    return ui.card(
        job and status.unfinished(job), start, title="Add the Bayesian rule", hint=hint, className="on-screen"
    )


def doubt(contest: Contest, rules: list[RuleSettings]) -> View:
    shown = contest.trial_job if any(rule.kind == "bayes" for rule in rules) else None
    return convergence.warning(shown) if shown else None
