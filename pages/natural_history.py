"""Fit one of Inoue's natural-history models, and browse it."""

import dash

from sojourn.components.models import individuals as histories
from sojourn.components.models import natural_history, posterior, prior_check
from sojourn.components.models import natural_history_form as history_form
from sojourn.components.models.form import FitForm
from sojourn.components.models.panel import FitPanel, Tabs, chosen_job
from sojourn.components.shared import ui
from sojourn.components.shared.choose_cohort import cohort_page
from sojourn.components.shared.ui import View
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.workspace.records import StoredCohort

PATH, TITLE = "/natural-history", "Natural history"
TABS: Tabs = {
    "course": ("Onset", natural_history.course),
    "spread": ("Spread", natural_history.spread),
    "cases": ("Cases", histories.cases),
    "new": ("New patient", histories.new_history),
    "checks": ("Checks", lambda job: [natural_history.incidence(job), prior_check.card(job)]),
    **posterior.TABS,
}

form = FitForm(
    "history",
    history_form.FIELDS | {"model": "value"},
    history_form.settings,
    lambda values, settings: (f"{settings.model} on {settings.marker}{history_form.unusual(settings)}", settings),
)
panel = FitPanel(
    "history", TABS, lambda job: ("spread", "new") if natural_history.fitted(job.id)[0].withheld_because else ()
)


@cohort_page(PATH, TITLE, "When does the disease begin, and how long does it stay silent?", "prostate")
def layout(cohort: StoredCohort, fit: str | None = None, tab: str = "", **_: str) -> View:
    if refusal := history_form.unsuitable(cohort, PATH):
        return refusal
    job, jobs = chosen_job(cohort.id, "natural-history", fit)
    last = job.settings if job and isinstance(job.settings, NaturalHistorySettings) else NaturalHistorySettings()
    model = ui.select(
        form.id("model"),
        "Model",
        history_form.model_names(cohort),
        last.model,
        description="As numbered in Inoue’s Table 2",
        wide=True,
    )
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
    controls = history_form.controls(form, cohort, last, "Start a new fit" if job else "Start the fit", model)
    return ui.beside(controls, panel.view(job, jobs, tab) if job else nothing)


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=24, group="Researcher"
)
