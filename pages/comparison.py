"""Which natural-history model do the data prefer?"""

import dash
import dash_mantine_components as dmc

from sojourn.components.models import comparison
from sojourn.components.models import natural_history_form as history_form
from sojourn.components.models.form import FitForm, Values
from sojourn.components.models.panel import FitPanel, chosen_job
from sojourn.components.shared import ui
from sojourn.components.shared.choose_cohort import cohort_page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses.comparison import ComparisonSettings
from sojourn.engine.base.errors import InputError
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.workspace.records import StoredCohort

PATH, TITLE = "/comparison", "Model comparison"


def _job(values: Values, fit: NaturalHistorySettings) -> tuple[str, ComparisonSettings]:
    if len(values["models"]) < 2:
        raise InputError("Choose at least two models.")
    name = f"{len(values['models'])} models of {fit.marker}{history_form.unusual(fit)}"
    return name, ComparisonSettings(models=values["models"], fit=fit)


form = FitForm("comparison", history_form.FIELDS | {"models": "value"}, history_form.settings, _job)
panel = FitPanel("comparison", comparison.TABS)


@cohort_page(PATH, TITLE, "Which account of onset, spread and detection do the data prefer?", "prostate")
def layout(cohort: StoredCohort, fit: str | None = None, tab: str = "", **_: str) -> View:
    if refusal := history_form.unsuitable(cohort, PATH):
        return refusal
    if because := cohort.design.withheld_because:
        return ui.withheld("Bayes factors are", because)
    job, jobs = chosen_job(cohort.id, "comparison", fit)
    last, names = (
        job.settings if job and isinstance(job.settings, ComparisonSettings) else ComparisonSettings(),
        history_form.model_names(cohort),
    )
    chips = dmc.ChipGroup(
        [dmc.Chip(name, value=name, size="xs") for name in names],
        id=form.id("models"),
        value=list(last.models or names),
        multiple=True,
    )
    nothing = ui.card(
        ui.table(["Model", "What sets it apart"], [text.split(": ") for text in names.values()], 2),
        title="No comparison yet",
        hint="Each chosen model of Inoue’s Table 2 is fitted in the background, and weighed by its evidence. All "
        "twelve take a minute or two.",
    )
    controls = history_form.controls(form, cohort, last.fit, "Compare", ui.labelled("Models", ui.row(chips)))
    return ui.beside(controls, panel.view(job, jobs, tab) if job else nothing)


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=25, group="Researcher"
)
