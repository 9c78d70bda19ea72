"""What goes into a report."""

from datetime import date
from typing import NamedTuple
from urllib.parse import quote

from dash import html

from sojourn.engine import __version__
from sojourn.engine.analyses.jobs import kind_of
from sojourn.engine.analyses.report import Report, ReportSettings
from sojourn.engine.analyses.study import Study
from sojourn.engine.base.errors import counted
from sojourn.engine.cohort.build import Reading
from sojourn.engine.figures.cohort import trajectories

from ..cohorts import audit
from ..cohorts.column_form import describe_design
from ..screening.headline import doubt, headline
from ..screening.subgroups import table_one
from ..screening.tabs import TABS, judged_rules, other_entrants
from ..shared import ui
from ..shared.convergence import banner
from ..shared.ui import View
from . import methods, policy
from .checklists import checklists
from .job_views import JOB_VIEWS
from .render import answers, document


class Chapter(NamedTuple):
    title: str
    content: View
    doubt: View  # the warning, if it rests on chains that have not converged


def write_up(report: Report) -> bytes:
    settings, study = report.settings, report.study
    rules = judged_rules(study)[0]
    chapters = [Chapter("Screening rules", _screening(study), doubt(study, rules))]
    for job, result in zip(settings.jobs, report.results, strict=True):
        if (view := JOB_VIEWS[kind_of(job)]).title:
            warning = None if result.converged else banner(result.unsettled)
            chapters.append(Chapter(view.title, view.chapter(result, report), warning))
            if kind_of(job) == "natural-history" and report.overdiagnosis:
                parts = policy.chapter(report.overdiagnosis, report.programmes, report.frontier)
                chapters.append(Chapter("Overdiagnosis", parts, warning))
    title = f"Study report: {settings.cohort.name or report.reading.name}"
    privacy = "It holds data on single people." if settings.per_person else "It holds no data on single people."
    page = ui.page(
        title,
        f"Made on {date.today():%Y-%m-%d} by Sojourn {__version__}, which is for research and teaching, not a medical "
        f"device. {privacy}",
        _summary(chapters),
        _section("The cohort", [_cohort(report.reading, settings.per_person), _participants(study)]),
        _section("Methods", [html.P(text) for text in methods.screening(study, rules) if text]),
        *(_section(one.title, [one.doubt, one.content]) for one in chapters),
        _section("Reporting guidelines", checklists(study)),
        _section("To repeat this report", _repeat(settings)),
        aside=ui.tag("Simulated data") if settings.cohort.simulated else None,
    )
    return document(title, page, settings.per_person)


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


def _cohort(reading: Reading, per_person: bool) -> View:
    findings, cohort = reading.findings, reading.cohort
    flow = [["Records read", f"{reading.set_aside + len(cohort.result_visit):,}"]]
    flow += [[f"{one.action}: {one.reason}", f"{len(one.rows):,}"] for one in findings]
    flow += [
        ["Records analysed", f"{len(cohort.result_visit):,}"],
        [f"Visits, of {counted(len(cohort.ids), 'person', 'people')}", f"{len(cohort.time):,}"],
    ]
    pictures = [
        ui.card(
            ui.grid(*trajectories(cohort, name).values()),
            title=f"{name} in cases and in controls",
            className=ui.PER_PERSON,
        )
        for name in cohort.marker_names * per_person
    ]
    return [
        ui.card(
            html.P(describe_design(cohort.design)),
            audit.counts(cohort.counts, True),
            ui.table(["Flow", "Count"], flow),
        ),
        *pictures,
    ]


def _participants(study: Study) -> View:
    tables = [("Table 1. The people analysed", study.cohort, study.split.cohort)]
    if study.validation:
        title = f"Table 1, continued. The people of “{study.validation_name}”"
        tables.append((title, study.validation, study.split.evaluated))
    return [table_one(kept, title, len(whole.ids) - len(kept.ids)) for title, whole, kept in tables]


def _screening(study: Study) -> View:
    curves, *others = (view for key, (_, view) in TABS.items() if key != "keep")
    return [headline(study), *(view(study) for view in (curves, other_entrants, *others) if study.has_cases)]


def _repeat(settings: ReportSettings) -> View:
    text, files = settings.model_dump_json(indent=1, exclude_none=True), ""
    for origin, file, dashes, people in (
        (settings.cohort, "COHORT_FILE", " --", "people PEOPLE_FILE"),
        (settings.validation, " --validate SECOND_FILE", " --validate-", "people ITS_PEOPLE_FILE"),
    ):
        if origin:
            files += file + (dashes + people if origin.columns and origin.columns.people_id else "")
            files += "".join(f"{dashes}{name.replace('_', '-')} AS_BEFORE" for name in origin.withheld)
    saver = html.A("settings.json", href="data:application/json," + quote(text), download="settings.json")
    return ui.card(
        html.P(
            [
                "Save these settings as ",
                saver,
                ". With the same data and version of Sojourn, this gives the same numbers:",
            ]
        ),
        html.Pre(f"sojourn report {files} --settings settings.json --out report.html"),
        html.Pre(settings.model_dump_json(exclude_none=True), className="small"),
    )
