"""The warnings on a fit: what the model gets wrong; and what has not settled, with a way to fit again for longer."""

from dash import ALL, Input, callback, html

from sojourn.engine.analyses.comparison import Comparison
from sojourn.engine.analyses.fit import Fit
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import NOT_CONVERGED
from sojourn.engine.mcmc.chains import Sampling
from sojourn.engine.workspace.records import Job

from . import ui, visitor
from .status import start
from .ui import View


def banner(detail: str, action: View = None) -> View:
    parts = [html.P(NOT_CONVERGED), html.P(detail), ui.row(action) if action else None]
    return ui.notice(parts, "warning not-converged")


def misfit(text: str) -> View:
    """Of a model that fails its checks. A report's summary repeats it."""
    return ui.notice(ui.proviso(text), "warning") if text else None


def warning(job: Job) -> View:
    """Of a job with chains of its own."""
    result = visitor.result(job) if job.status == "done" else None
    parts = [_unsettled(job), misfit(result.misfit) if isinstance(result, Fit) else None]
    return ui.stack(*parts) if any(part is not None for part in parts) else None


def _unsettled(job: Job) -> View:
    if job.converged is not False or not job.cohort_id:
        return None
    unsettled = (result := visitor.result(job)).unsettled
    if isinstance(result, Fit | Comparison) and not result.accurate:  # more draws would not help
        return banner(unsettled)
    if not _longer(job):
        return banner(f"{unsettled} No longer run is possible: try firmer priors, or a simpler model.")
    return banner(unsettled, ui.button("Fit again for longer", {"type": "fit-longer", "job": job.id}, size="xs"))


def _longer(job: Job) -> Sampling | None:
    return job.settings.longer() if isinstance(job.settings, Sampling) else None


@callback(Input({"type": "fit-longer", "job": ALL}, "n_clicks"), prevent_initial_call=True)
def fit_longer(_: list[int]) -> None:
    job = visitor.workspace().get(Job, ui.clicked()["job"])
    if not (settings := _longer(job)):
        raise InputError("This fit cannot run for longer.")
    start(job.cohort_id, settings)
