"""One file that tells the whole study."""

from typing import Any

from dash import html

from sojourn.components.policy.chosen import Population
from sojourn.components.report.job_views import JOB_VIEWS
from sojourn.components.report.render import answers
from sojourn.components.screening import chosen
from sojourn.components.screening.headline import headline
from sojourn.components.shared import controls, status, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.prior_check import FITS, PriorCheckSettings
from sojourn.engine.analyses.report import CHAPTERS, Origin, ReportOptions, ReportSettings, report
from sojourn.engine.analyses.study import Study
from sojourn.engine.base.errors import InputError, some
from sojourn.engine.policy.life_table import us_life_table
from sojourn.engine.workspace.records import Job, StoredCohort

page = Page(
    "report",
    "Report",
    "What was done, and what was found? One HTML file that opens anywhere, and prints well.",
    (28, "Researcher"),
    "liver",
    (ReportOptions,),
    of_cohort=tuple(CHAPTERS),
)
LEFT_OUT = "none"


def _finished(address: Address, kind: str) -> dict[str, Job]:
    return {job.id: job for job in visitor.jobs(address.cohort, kind) if job.status == "done"}


def _choice(address: Address, kind: str) -> str:
    """What was chosen here, or else the fit that was last looked at, or the newest."""
    finished, seen = _finished(address, kind), address.of(kind).get("fit")
    return address.get(kind, seen if seen in finished else next(iter(finished), LEFT_OUT))


@page.layout
def layout(address: Address, cohort: StoredCohort) -> View:
    visitor.cohort(cohort.id).require_outcomes()
    fits = []
    for kind in CHAPTERS:
        if (names := {id: job.name for id, job in _finished(address, kind).items()}) or address.get(kind):
            choices = names | {LEFT_OUT: "Leave it out"}
            fits.append(ui.select(address.id(kind), JOB_VIEWS[kind].title, choices, _choice(address, kind), wide=True))
    has_screens = _finished(address, "natural-history") and not cohort.design.withheld_because
    form = [
        *fits,
        controls.switch(address, "programmes", "Include screening programmes") if has_screens else None,
        controls.option(address, ReportOptions(), "frontier", description=None) if has_screens else None,
        controls.option(address, ReportOptions(), "per_person"),
        ui.button("Download the report", "report-download", primary=True),
        html.Div(id="report-refusal"),
    ]
    return ui.beside(form, ui.card(ui.live("report-contents"), title="In the report"))


def _jobs(address: Address) -> list[Job]:
    """The chosen fits, and then any finished checks of their priors."""
    jobs = []
    for kind in CHAPTERS:
        if (id := _choice(address, kind)) != LEFT_OUT:
            if id not in _finished(address, kind):
                raise InputError(
                    f"The fit that this address names is not here. Choose under “{JOB_VIEWS[kind].title}”."
                )
            jobs.append(_finished(address, kind)[id])
    checks = (
        visitor.job_with(address.cohort, PriorCheckSettings(fit=job.settings)) for job in jobs if job.kind in FITS
    )
    return [*jobs, *[check for check in checks if check and check.status == "done"]]


def _study(address: Address) -> Study:
    """With every rule named in full, and with the slow ones that have been fitted, so that a script repeats it all."""
    study = chosen.study_of(address)
    slow = [rule for rule in study.offered if rule.rule.slow and rule not in study.pair and study.is_ready(rule)]
    names = [rule.name for rule in (study.comparator, *slow, study.rule)]
    return chosen.study_of(address, study.settings.replace(rules=names))


def _population(address: Address, jobs: list[Job]) -> dict[str, Any]:
    job = next((job for job in jobs if job.kind == "natural-history"), None)
    if not job or visitor.cohort(address.cohort).design.withheld_because:
        return {}
    population = Population.of(address, job.id)
    programmes = population.programmes if controls.is_on(address, "programmes") else None
    grid = population.one_screen.filled_in(population.disease)
    frontier = population.frontier if controls.is_on(address, "frontier") else None
    return {"overdiagnosis": grid, "programmes": programmes, "frontier": frontier, "life_table": population.life_table}


@page.fills("report-contents")
def show(address: Address) -> View:
    jobs = _jobs(address)
    rows: list[list[View]] = [
        ["The cohort", "Its flow, what was set aside, and Table 1"],
        ["Methods", "In prose, as these settings have them"],
        ["Screening rules", ui.stack(page.explained(_screening)(address), ui.link("Change them", "/screening"))],
    ]
    for kind in CHAPTERS:
        job = next((job for job in jobs if job.kind == kind), None)
        absent = "Left out" if _finished(address, kind) else ["None yet · ", ui.link("start one", f"/{kind}")]
        rows.append([JOB_VIEWS[kind].title, [f"{job.name} ", status.status_tag(job)] if job else absent])
        if kind == "natural-history" and job and (screens := page.explained(_screens)(address, jobs)):
            rows.append(
                ["Overdiagnosis", ui.stack(screens, ui.link("Change them", ui.href("/overdiagnosis", fit=job.id)))]
            )
    rows.append(["Guidelines", "The items of STARD and TRIPOD+AI that it covers, and those that you must supply"])
    rows.append(["To repeat it", "The settings, the seeds and the command"])
    header = ["Section", html.Span("What it holds")]  # as plain text, a phone would repeat it in every row
    return ui.table(header, rows, 2, saveable=False, folds=True)


def _screening(address: Address) -> View:
    study = _study(address)
    study.check()
    others = study.settings.unusual("rules", "fpr", "window", "exclude_months", "folds")
    shown = headline(study)
    return [answers(shown) or shown, ui.small(f"With {some(others, 20)}.") if others else None]


def _screens(address: Address, jobs: list[Job]) -> View:
    if not (parts := _population(address, jobs)):
        return None
    grid, programmes = parts["overdiagnosis"], parts["programmes"]
    ages, thresholds = (some((f"{one:g}" for one in values), 12) for values in (grid.ages, grid.thresholds))
    table = parts["life_table"] or us_life_table(grid.sex)
    listed = (
        [ui.small(f"{name}. {one.describe()}") for name, one in programmes.programmes.items()] if programmes else []
    )
    return [
        html.P(f"At ages {ages}, with thresholds of {thresholds}."),
        *listed,
        ui.small("The best trade-offs, beside programme A.") if parts["frontier"] else None,
        ui.small(f"Life table: {table.name}."),
    ]


@page.on_click("report-download", "report-refusal", slow=True)
def download(address: Address) -> None:
    jobs, study, second_id = _jobs(address), _study(address), chosen.validation_id(address)
    reading, second = visitor.reading(address.cohort), visitor.reading(second_id) if second_id else None
    settings = ReportSettings.of(
        _population(address, jobs),
        cohort=Origin.of_reading(reading),
        validation=Origin.of_reading(second) if second else None,
        screen=study.settings,
        jobs=[job.settings for job in jobs],
        per_person=controls.is_on(address, "per_person"),
    )
    results = tuple(map(visitor.result, jobs))
    ui.download("sojourn-report.html", report(settings, reading, second, study=study, results=results).html())
