"""Fit Tayob's multi-marker changepoint model, and browse it."""

from sojourn.components.models import multimarker, posterior, prior_check
from sojourn.components.models.job_page import OF_COHORT, JobPage, Tabs
from sojourn.components.models.priors import PriorsEditor
from sojourn.components.shared import controls, people, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.multimarker import MultimarkerFit
from sojourn.engine.multimarker.model import MOST_MARKERS, MultimarkerSettings
from sojourn.engine.workspace.records import StoredCohort, StoredRule

page = Page(
    "multimarker",
    "Multi-marker model",
    "When does each marker begin to rise, and what does using them together gain?",
    (23, "Researcher"),
    "liver",
    (MultimarkerSettings,),
    of_cohort=OF_COHORT,
)


def _risk(fit: MultimarkerFit, address: Address) -> View:
    people = {"See a patient over time": "", "Type in a new patient": "new"}
    links = (
        ui.link_button(text, ui.href("/patient", rule=address.get("fit"), person=person, among=address.cohort))
        for text, person in people.items()
    )
    return [multimarker.risk(fit), ui.row(*links)]


def _screening(fit: MultimarkerFit, address: Address) -> View:
    plan = ui.link_button(
        "Plan a study from this fit", ui.href("/plan", source=address.get("fit"), rule="level-change")
    )
    return [multimarker.screening(fit), ui.row(plan)]


TABS: Tabs = {
    "screening": ("Screening", _screening),
    "markers": ("Markers", lambda fit, _: multimarker.markers(fit)),
    "cases": ("Cases", multimarker.cases),
    "risk": ("Risk", _risk),
    "checks": ("Checks", lambda fit, address: [prior_check.offer(fit, address), multimarker.checks(fit)]),
    **posterior.TABS,
}
jobs = JobPage(page, MultimarkerSettings(), TABS)
priors = PriorsEditor(jobs, preview=multimarker.prior_preview)
posterior.register(jobs)
prior_check.register(jobs)


@page.layout
def layout(address: Address, cohort: StoredCohort) -> View:
    names, usual = [marker.name for marker in cohort.markers], jobs.usual(address)
    if not (usual.markers or address.all("markers")):  # named, so that each prior can name its own
        address.pin(markers=names[:MOST_MARKERS])
    main = [
        controls.option(address, usual, "markers", names, maxValues=MOST_MARKERS, description=None, placeholder=None),
        controls.option(address, usual, "max_lead", placeholder="From the data"),
        controls.option(address, usual, "horizon"),
    ]
    nothing = ui.empty(
        "No fit yet",
        "The model lets each marker stay flat, or begin to rise some time before diagnosis. A fit takes a few "
        "seconds, and gives a screening rule that weighs all the markers together.",
    )
    form = [*main, *priors.controls(address, names, "markers", "max_lead", "horizon")]
    return jobs.layout(address, form, ("Start the fit", "Start a new fit"), nothing)


@page.fills("multimarker-case")
def show_case(address: Address) -> View:
    fit = jobs.result(address)
    return multimarker.one_case(fit, people.chosen(address, fit.cohort))


@page.on_click("multimarker-freeze")
def freeze(address: Address) -> None:
    job = jobs.shown(address)
    ui.go("/rules", rule=visitor.workspace().add(StoredRule(name=job.name, frozen=visitor.result(job).rule)).id)
