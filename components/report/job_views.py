"""How each kind of job is shown: the link to its results, and its chapter in a report."""

from collections.abc import Callable
from typing import Any, NamedTuple

from dash import html

from sojourn.engine.analyses.fit import Fit
from sojourn.engine.analyses.held_out import HeldOutSettings
from sojourn.engine.analyses.prior_check import PriorCheckSettings
from sojourn.engine.analyses.report import Report
from sojourn.engine.workspace.records import Job

from ..models import comparison, history_checks, multimarker, natural_history, posterior, prior_check
from ..screening import chosen
from ..shared import convergence, status, ui, visitor
from ..shared.ui import View
from . import methods


class JobView(NamedTuple):
    title: str = ""  # of its page and its chapter, if it has those
    chapter: Callable[[Any, Report], View] = lambda result, report: None
    href: Callable[[Job], str] = status.own_page


def _fit(*views: Callable[[Any], View]) -> Callable[[Fit, Report], View]:
    def chapter(fit: Fit, report: Report) -> View:
        priors = [[html.Code(one.key), one.describe_prior()] for one in fit.posterior.parameters]
        results = zip(report.settings.jobs, report.results, strict=True)
        return [
            html.P(methods.fit(fit)),
            convergence.misfit(fit.misfit),
            *(view(fit) for view in (*views, posterior.parameters)),
            ui.card(ui.table(["Parameter", "Prior"], priors, 2), title="Priors"),
            *(prior_check.results(fit, one) for job, one in results if job == PriorCheckSettings(fit=fit.settings)),
        ]

    return chapter


def _comparison(result: Any, report: Report) -> View:
    cohort = report.reading.cohort
    return [html.P(methods.COMPARISON), comparison.bayes_factors(result), comparison.predictions(result, cohort)]


def _beside_its_fit(job: Job) -> str:
    fit = PriorCheckSettings.of(job.settings).fit
    checked = visitor.job_with(job.cohort_id, fit)
    return ui.href(f"/{fit.kind}", cohort=job.cohort_id, fit=checked and checked.id, tab="checks", fresh=1)


def _in_its_study(job: Job) -> str:
    settings = HeldOutSettings.of(job.settings)
    screen = settings.screen
    if settings.rule != screen.rules[0] or len(screen.rules) == 1:
        screen = screen.replace(rules=[*screen.rules[:-1], settings.rule])
    return chosen.href(job.cohort_id, screen, job.validation_id, tab="rules")


JOB_VIEWS = {
    "multimarker": JobView(
        "Multi-marker model", _fit(multimarker.screening, multimarker.markers, multimarker.risk, multimarker.checks)
    ),
    "natural-history": JobView("Natural history", _fit(natural_history.course, history_checks.checks)),
    "comparison": JobView("Model comparison", _comparison),
    "prior-check": JobView(href=_beside_its_fit),
    "held-out": JobView(href=_in_its_study),
    "plan": JobView(),
}
