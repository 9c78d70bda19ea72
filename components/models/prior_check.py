"""Refitting under other priors, and showing what moves."""

from typing import Any

from dash import html

from sojourn.engine.analyses.fit import Fit
from sojourn.engine.analyses.prior_check import NOTABLE_SHIFT, PriorCheck, PriorCheckSettings
from sojourn.engine.base.errors import counted
from sojourn.engine.base.words import figure, rate, signed
from sojourn.engine.baseline.peb import USUAL_FPR

from ..shared import convergence, status, ui, visitor
from ..shared.address import Address
from ..shared.ui import View
from .job_page import JobPage
from .posterior import named


def offer(fit: Fit, address: Address) -> View:
    """The check of this fit, as far as it has got."""
    job = visitor.job_with(address.cohort, PriorCheckSettings(fit=fit.settings))
    if job and job.status == "done":
        return results(fit, visitor.result(job))
    start = ui.row(ui.button("Refit under other priors", f"{fit.settings.kind}-check-priors", primary=True))
    return _card(fit, job and status.unfinished(job), None if job and job.status == "pending" else start)


def results(fit: Fit, check: PriorCheck) -> View:
    advice = f"{check.unsettled} They take their chains and draws from this fit. Give it more draws."
    return _card(fit, None if check.converged else convergence.banner(advice), *_moves(fit, check))


def _card(fit: Fit, *body: View) -> View:
    which = "the priors on the changepoints" if fit.settings.kind == "multimarker" else "all the priors"
    hint = f"The same fit, with {which} changed: {'; '.join(fit.variants.values()).lower()}."
    return ui.card(*body, title="Do the priors matter?", hint=hint)


def _moves(fit: Fit, check: PriorCheck) -> list[View]:
    parameters = {one.key: one for one in fit.posterior.parameters}
    moved, rows = check.moved, []
    if check.refits[0].detected:
        found = (refit.detected or (0, 0) for refit in check.refits)
        rows.append(
            [
                ui.with_detail("Cancers flagged", f"in 12 months, at {rate(USUAL_FPR)} false positives"),
                *(f"{flagged} of {cases}" for flagged, cases in found),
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


def register(owner: JobPage[Any]) -> None:
    owner.page.on_click(owner.id("check-priors"))(
        lambda address: status.start_in_place(address.cohort, PriorCheckSettings(fit=owner.result(address).settings))
    )
