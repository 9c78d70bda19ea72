"""The warning on results whose chains disagree: what has not settled, and a way to fit again for longer."""

from dash import ALL, Input, callback, html

from sojourn.engine.analyses.comparison import ComparisonSettings
from sojourn.engine.analyses.fits import run_longer
from sojourn.engine.analyses.prior_check import PriorCheckSettings
from sojourn.engine.base.errors import InputError, counted, some
from sojourn.engine.base.words import NOT_CONVERGED
from sojourn.engine.workspace.jobs import stored_comparison, stored_prior_check
from sojourn.engine.workspace.records import Job, JobSettings, TrialSettings

from ..models.posterior import MEANINGS
from . import ui, visitor
from .status import start
from .ui import View

MOST_NAMED = 3


def banner(detail: str, action: View = None) -> View:
    parts = [html.P(NOT_CONVERGED), html.P(detail), ui.row(action) if action else None]
    return ui.notice(parts, "warning not-converged")


def warning(job: Job) -> View:
    if job.converged is not False:
        return None
    if isinstance(job.settings, TrialSettings):
        return banner(
            "The Bayesian rule takes its chains and draws from the multi-marker model’s fit. Give that more draws.",
            ui.link_button("Open the multi-marker model", ui.href("/multimarker", cohort=job.cohort_id)),
        )
    if isinstance(job.settings, PriorCheckSettings):
        return banner(f"{_unsettled(job)} They take their chains and draws from this fit. Give it more draws.")
    if not _longer(job):
        return banner(f"{_unsettled(job)} No longer run is possible: try firmer priors, or a simpler model.")
    return banner(_unsettled(job), ui.button("Fit again for longer", {"type": "fit-longer", "job": job.id}, size="xs"))


def _unsettled(job: Job) -> str:
    if isinstance(job.settings, PriorCheckSettings):
        refits = stored_prior_check(visitor.workspace(), job.id).refits
        return f"Not settled: the fits {some(f'“{one.name}”' for one in refits if not one.converged)}."
    if isinstance(job.settings, ComparisonSettings):
        models = stored_comparison(visitor.workspace(), job.id).models
        return f"Not settled: {some((one.model for one in models if not one.converged), len(models))}."
    fit = visitor.fit(job.id)
    after, unsettled = f"After {fit.posterior.draws.shape[1]:,} draws per chain", fit.unsettled
    if not unsettled:
        return f"{after}, only parameters that this study design withholds have not settled."
    names = [f"“{MEANINGS[one.name]}”" + (f" for {one.marker}" if one.marker else "") for one in unsettled[:MOST_NAMED]]
    worst = ". The worst are" if len(unsettled) > MOST_NAMED else ":"
    count = f"{len(unsettled)} of {counted(len(fit.posterior.parameters), 'parameter')}"
    return f"{after}, {count} {'has' if len(unsettled) == 1 else 'have'} not settled{worst} {some(names)}."


def _longer(job: Job) -> JobSettings | None:
    settings = job.settings
    if isinstance(settings, TrialSettings | PriorCheckSettings):
        return None
    if isinstance(settings, ComparisonSettings):
        fit = run_longer(settings.fit)
        return settings.replace(fit=fit) if fit else None
    return run_longer(settings)


@callback(Input({"type": "fit-longer", "job": ALL}, "n_clicks"), prevent_initial_call=True)
def fit_longer(_: list[int]) -> None:
    job = visitor.workspace().get(Job, ui.clicked()["job"])
    if not (settings := _longer(job)):
        raise InputError("This fit cannot run for longer.")
    start(f"{job.name.removesuffix(', longer')}, longer", job.cohort_id, settings)
