"""Which natural-history model do the data prefer?"""

import dash_mantine_components as dmc
from dash import ALL

from sojourn.components.models import comparison, natural_history
from sojourn.components.models.job_page import OF_COHORT, JobPage, Tabs
from sojourn.components.models.priors import PriorsEditor
from sojourn.components.shared import status, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.comparison import ComparisonSettings
from sojourn.engine.base.errors import InputError
from sojourn.engine.natural_history.models import MODELS
from sojourn.engine.natural_history.setup import offered_models
from sojourn.engine.workspace.records import StoredCohort

page = Page(
    "comparison",
    "Model comparison",
    "Which account of onset, spread and detection do the data prefer?",
    (25, "Researcher"),
    "prostate",
    (ComparisonSettings,),
    of_cohort=OF_COHORT,
)
TABS: Tabs = {
    "factors": ("Bayes factors", lambda result, _: comparison.bayes_factors(result)),
    "cpo": (
        "Predictions of each person",
        lambda result, address: comparison.predictions(result, visitor.cohort(address.cohort)),
    ),
}


class ComparisonPage(JobPage[ComparisonSettings]):
    def settings(self, address: Address, *unread: str) -> ComparisonSettings:
        if address.has("models") and len(address.all("models")) < 2:
            raise InputError("Choose at least two models.")
        return super().settings(address, *unread)


jobs = ComparisonPage(page, ComparisonSettings(), TABS)
priors = PriorsEditor(jobs, lambda settings, cohort: settings.for_model(settings.chosen(cohort)[-1]))


@page.layout
def layout(address: Address, stored: StoredCohort) -> View:
    cohort, usual = visitor.cohort(stored.id), jobs.usual(address)
    if refusal := natural_history.unsuitable(cohort, page.path):
        return refusal
    if because := cohort.design.withheld_because:
        return ui.withheld("Bayes factors are", because)
    names = offered_models(cohort)
    chips = dmc.ChipGroup(
        [dmc.Chip(name, value=name, size="xs") for name in names],
        id=address.id("models"),
        value=address.all("models") if address.has("models") else list(usual.chosen(cohort)),
        multiple=True,
    )
    nothing = ui.card(
        ui.table(["Model", "What sets it apart"], [[name, MODELS[name].summary] for name in names], 2),
        title="No comparison yet",
        hint="Each chosen model of Inoue’s Table 2 is fitted in the background, and weighed by its evidence."
        + ("" if len(names) == len(MODELS) else " The others need the cases’ stage at diagnosis."),
    )
    form = [
        natural_history.marker(address, usual, cohort),
        ui.labelled("Models", ui.row(chips)),
        *priors.controls(address, [], "marker", "models", prior_set=natural_history.PRIOR_SETS),
    ]
    return jobs.layout(address, form, ("Compare", "Compare again"), nothing)


@page.on_click({"type": "use-model", "model": ALL, "place": ALL})
def use_model(address: Address) -> None:
    settings = jobs.result(address).settings.for_model(ui.clicked()["model"])
    if (job := visitor.job_with(address.cohort, settings)) and job.status in ("done", "pending"):
        ui.go(status.own_page(job))
    else:
        status.start(address.cohort, settings)
