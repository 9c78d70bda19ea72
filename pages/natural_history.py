"""Fit one of Inoue's natural-history models, and browse it."""

from typing import Any

from sojourn.components.models import history_checks, individuals, natural_history, posterior, prior_check
from sojourn.components.models.job_page import OF_COHORT, JobPage, Tabs
from sojourn.components.models.priors import PriorsEditor
from sojourn.components.patient.entry import Entry
from sojourn.components.shared import controls, people, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.natural_history import NaturalHistoryFit
from sojourn.engine.natural_history.models import MODELS
from sojourn.engine.natural_history.setup import NaturalHistorySettings, offered_models
from sojourn.engine.policy.presets import DiseaseSettings
from sojourn.engine.workspace.records import StoredCohort

page = Page(
    "natural-history",
    "Natural history",
    "When does the disease begin, and how long does it stay silent?",
    (24, "Researcher"),
    "prostate",
    (NaturalHistorySettings,),
    of_cohort=OF_COHORT,
)


def _course(fit: NaturalHistoryFit, address: Address) -> View:
    onward = ui.link_button("See overdiagnosis under this fit", ui.href("/overdiagnosis", fit=address.get("fit")))
    return natural_history.course(fit, onward)


TABS: Tabs = {
    "course": ("Onset", _course),
    "spread": ("Spread", natural_history.spread),
    "cases": ("Cases", individuals.cases),
    "new": ("New patient", lambda fit, _: individuals.new_patient(page.name, entry, fit.marker)),
    "checks": ("Checks", lambda fit, address: [*history_checks.checks(fit), prior_check.offer(fit, address)]),
    **posterior.TABS,
}
jobs = JobPage(
    page, NaturalHistorySettings(), TABS, lambda fit: ("spread", "new") if fit.setup.withheld_because else ()
)
priors = PriorsEditor(jobs)
posterior.register(jobs)
prior_check.register(jobs)


@page.layout
def layout(address: Address, stored: StoredCohort) -> View:
    cohort, usual = visitor.cohort(stored.id), jobs.usual(address)
    if refusal := natural_history.unsuitable(cohort, page.path):
        return refusal
    models = {str(name): f"{name}: {MODELS[name].summary}" for name in offered_models(cohort)}
    form = [
        natural_history.marker(address, usual, cohort),
        controls.option(address, usual, "model", models, wide=True),
        *priors.controls(address, [], "marker", "model", prior_set=natural_history.PRIOR_SETS),
    ]
    nothing = ui.empty(
        "No fit yet",
        "The model follows each person’s marker through an unseen onset, perhaps metastasis, and diagnosis. A fit "
        "takes a few seconds, and gives the age at onset, the silent period and, from those, overdiagnosis.",
    )
    because = cohort.design.withheld_because
    if because:
        nothing = ui.empty(
            "No fit yet",
            "On this cohort a fit gives only the marker’s growth before and after onset. Onset, sojourn time and "
            f"overdiagnosis are withheld, because {because}.",
        )
    return jobs.layout(address, form, ("Start the fit", "Start a new fit"), nothing)


@page.fills("natural-history-typical")
def show_typical(address: Address) -> View:
    return natural_history.typical(jobs.result(address), address)


@page.fills("natural-history-person")
def show_person(address: Address) -> View:
    fit = jobs.result(address)
    return individuals.one_person(fit, people.chosen(address, fit.cohort))


entry: Entry = Entry(page, "natural-history-typed", lambda address: individuals.wanted(jobs.result(address)))


@page.fills("natural-history-outlook", also=(entry.changed,), follows=False)
def show_outlook(address: Address, entered: dict[str, Any] | None) -> View:
    return individuals.typed_outlook(entered, DiseaseSettings(), jobs.result(address))
