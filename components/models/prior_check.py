"""Refitting under other priors, and showing what moves."""

from dash import ALL, Input, callback, html

from sojourn.engine.analyses.prior_check import NOTABLE_SHIFT, VARIANTS, PriorCheck, PriorCheckSettings
from sojourn.engine.base.errors import InputError, counted
from sojourn.engine.base.words import figure, rate, signed
from sojourn.engine.screening.evaluate import USUAL_FPR
from sojourn.engine.workspace.jobs import stored_prior_check
from sojourn.engine.workspace.records import Job

from ..shared import convergence, status, ui, visitor
from ..shared.ui import View
from .posterior import named


def _settings(job: Job) -> PriorCheckSettings:
    if job.settings.kind not in VARIANTS:
        raise InputError("Only a fit has priors to check.")
    return PriorCheckSettings(fit=job.settings)


def latest(job: Job) -> Job | None:
    return visitor.job_with(job.cohort_id, _settings(job))


def card(job: Job) -> View:
    check = latest(job)
    others = [name.lower() for name in VARIANTS[job.settings.kind].values()][1:]
    body = [check and status.unfinished(check)]
    if check and check.status == "done":
        body = [convergence.warning(check), *_moves(job, stored_prior_check(visitor.workspace(), check.id))]
    elif not (check and check.status == "pending"):
        body.append(
            ui.row(ui.button("Refit under other priors", {"type": "check-priors", "job": job.id}, primary=True))
        )
    which = "the priors on the changepoints" if job.settings.kind == "multimarker" else "all the priors"
    return ui.card(
        *body, title="Do the priors matter?", hint=f"The same fit, with {which} changed: {'; '.join(others)}."
    )


def _moves(job: Job, check: PriorCheck) -> list[View]:
    parameters = {one.key: one for one in visitor.fit(job.id).posterior.parameters}
    moved, rows = check.moved, []
    if check.refits[0].detected:
        found = (refit.detected or (0, 0) for refit in check.refits)
        rows.append(
            [
                ui.with_detail("Cancers flagged", f"in 12 months, at {rate(USUAL_FPR)} false positives"),
                *(f"{some} of {all}" for some, all in found),
            ]
        )
    for key in sorted(check.refits[0].summaries, key=lambda key: -max(map(abs, check.shifts(key))))[
        : max(len(moved), 5)
    ]:
        given, *others = (figure(refit.summaries[key].median) for refit in check.refits)
        shifts = (
            ui.with_detail(html.B(one) if abs(by) > NOTABLE_SHIFT else one, f"{signed(by, 1)} SD")
            for one, by in zip(others, check.shifts(key), strict=True)
        )
        rows.append([named(parameters[key]), given, *shifts])
    verdict = counted(len(moved), "parameter moves", "parameters move") if moved else "No parameter moves"
    return [
        html.P(f"{verdict} by more than half a posterior SD. These are the medians that move most."),
        ui.table(["", *(refit.name for refit in check.refits)], rows, folds=True),
    ]


@callback(Input({"type": "check-priors", "job": ALL}, "n_clicks"), prevent_initial_call=True)
def start(_: list[int]) -> None:
    job = visitor.workspace().get(Job, ui.clicked()["job"])
    status.start_in_place(f"Other priors for {job.name}", job.cohort_id, _settings(job))
