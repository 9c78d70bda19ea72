"""What goes into a report."""

from datetime import date
from typing import NamedTuple
from urllib.parse import quote

from dash import html

from sojourn.engine import __version__
from sojourn.engine.base.errors import counted
from sojourn.engine.base.files import Stored
from sojourn.engine.cohort.columns import Columns
from sojourn.engine.cohort.data import Design
from sojourn.engine.figures.cohort import trajectories
from sojourn.engine.workspace.records import Job, JobSettings, StoredCohort

from ..cohorts import audit
from ..cohorts.column_form import describe_design
from ..models import comparison, multimarker, natural_history, posterior, prior_check
from ..screening import bayes
from ..screening.contest import Choices, Contest
from ..screening.headline import headline
from ..screening.tabs import TABS
from ..shared import convergence, ui, visitor
from ..shared.ui import View
from . import methods, overdiagnosis
from .overdiagnosis import Screens
from .render import PER_PERSON, answers, document

FILE_NAME = "sojourn-report.html"
FITS = {"multimarker": "Multi-marker model", "natural-history": "Natural history", "comparison": "Model comparison"}


class Recipe(Stored):
    """All that it takes, besides the data, to make a report again."""

    columns: Columns
    design: Design
    choices: Choices = Choices()
    jobs: tuple[JobSettings, ...] = ()
    screens: Screens = Screens()
    per_person: bool = False
    simulated: bool = False


class Chapter(NamedTuple):
    title: str
    content: View
    doubt: View  # the warning, if it rests on chains that have not converged


def latest_fits(cohort_id: str, choices: Choices) -> dict[str, Job]:
    done = [job for job in visitor.workspace().jobs_of(cohort_id) if job.status == "done"]
    done.sort(key=lambda job: job.id != choices.fit)
    return {kind: job for kind in FITS if (job := next((job for job in done if job.settings.kind == kind), None))}


def report(cohort_id: str, choices: Choices, screens: Screens, per_person: bool) -> bytes:
    """On the cohort, the contest of rules, and the newest finished fit of each kind."""
    stored, contest, fits = (
        visitor.workspace().get(StoredCohort, cohort_id),
        Contest(cohort_id, choices),
        latest_fits(cohort_id, choices),
    )
    contest.cohort.require_outcomes()
    extras = [
        contest.trial_job,
        *(prior_check.latest(job) for job in fits.values() if job.settings.kind != "comparison"),
    ]
    jobs = [job.settings for job in (*fits.values(), *extras) if job and job.status == "done"]
    recipe = Recipe(
        columns=stored.columns,
        design=stored.design,
        choices=choices.replace(fit=None),
        jobs=jobs,
        screens=screens,
        per_person=per_person,
        simulated=stored.simulated,
    )
    privacy = "It holds data on single people." if per_person else "It holds no data on single people."
    chapters = [Chapter("Screening rules", _screening(contest), bayes.doubt(contest, contest.pair))]
    for kind, job in fits.items():
        chapters.append(Chapter(FITS[kind], _fit(job), convergence.warning(job)))
        if kind == "natural-history" and (screen := overdiagnosis.chapter(job, screens)):
            chapters.append(Chapter("Overdiagnosis", screen, convergence.warning(job)))
    page = ui.page(
        f"Study report: {stored.name}",
        f"Made on {date.today():%Y-%m-%d} by Sojourn {__version__}, which is for research and teaching, not a medical "
        f"device. {privacy}",
        _summary(chapters),
        _section("The cohort", _cohort(stored, per_person)),
        *(_section(one.title, [one.doubt, one.content]) for one in chapters),
        _section("To repeat this report", _repeat(recipe, contest)),
        aside=ui.tag("Simulated data") if stored.simulated else None,
    )
    return document(f"Study report: {stored.name}", page, per_person)


def _section(title: str, content: View) -> View:
    return ui.stack(html.H2(title, className="chapter"), content)


def _summary(chapters: list[Chapter]) -> View:
    """Each chapter's own answers, word for word, so that the two cannot disagree."""
    parts = [
        html.Div([html.H3([one.title, " ", one.doubt and ui.tag("Not converged", "warning")]), *found])
        for one in chapters
        if (found := answers(one.content))
    ]
    return _section("Summary", html.Div(parts, className="stack summary")) if parts else None


def _cohort(stored: StoredCohort, per_person: bool) -> View:
    findings, cohort = visitor.workspace().findings(stored.id), visitor.cohort(stored.id)
    aside = sum(len(one.rows) for one in findings if one.action == "Set aside" and not one.in_people_table)
    flow = [["Records read", f"{aside + len(cohort.result_visit):,}"]]
    flow += [[f"{one.action}: {one.reason}", f"{len(one.rows):,}"] for one in findings]
    flow += [
        ["Records analysed", f"{len(cohort.result_visit):,}"],
        [f"Visits, of {counted(len(cohort.ids), 'person', 'people')}", f"{len(cohort.time):,}"],
    ]
    pictures = [
        ui.card(
            ui.grid(*trajectories(cohort, name).values()),
            title=f"{name} in cases and in controls",
            className=PER_PERSON,
        )
        for name in cohort.marker_names * per_person
    ]
    return [
        ui.card(
            html.P(describe_design(stored.design)),
            audit.counts(stored.counts, True),
            ui.table(["Flow", "Count"], flow),
        ),
        *pictures,
    ]


@ui.explained
def _screening(contest: Contest) -> View:
    parts = [html.P(methods.screening(contest)), headline(contest)]
    return parts + [ui.explained(view)(contest) for key, (_, view) in TABS.items() if key != "keep"]


def _fit(job: Job) -> View:
    if job.settings.kind == "comparison":
        return [html.P(methods.COMPARISON), comparison.bayes_factors(job), comparison.predictions(job)]
    fit, check = visitor.fit(job.id), prior_check.latest(job)
    if fit.setup.kind == "multimarker":
        results = [
            view(job) for view in (multimarker.screening, multimarker.markers, multimarker.risk, multimarker.checks)
        ]
    else:
        results = [natural_history.course(job), natural_history.incidence(job)]
    priors = [[html.Code(one.key), one.describe_prior()] for one in fit.posterior.parameters]
    return [
        html.P(methods.fit(fit)),
        results,
        posterior.parameters(job),
        ui.card(ui.table(["Parameter", "Prior"], priors, 2), title="Priors"),
        prior_check.card(job) if check and check.status == "done" else None,
    ]


def _repeat(recipe: Recipe, contest: Contest) -> View:
    text = recipe.model_dump_json(indent=1, exclude_none=True)
    files = " --people PEOPLE_FILE" * bool(recipe.columns.people_id)
    if contest.validation_id:
        second = visitor.workspace().get(StoredCohort, contest.validation_id)
        files += " --validate SECOND_FILE" + " --validate-people ITS_PEOPLE_FILE" * bool(second.columns.people_id)
    saver = html.A("settings.json", href="data:application/json," + quote(text), download="settings.json")
    return ui.card(
        html.P(
            [
                "Save these settings as ",
                saver,
                ". With the same data and version of Sojourn, this gives the same numbers:",
            ]
        ),
        html.Pre(f"sojourn report COHORT_FILE{files} --settings settings.json --out report.html"),
        html.Pre(recipe.model_dump_json(exclude_none=True), className="small"),
    )
