"""Fit Tayob's multi-marker changepoint model, and browse it."""

import dash

from sojourn.components.models import multimarker
from sojourn.components.models.form import FitForm, Values
from sojourn.components.models.panel import FitPanel, chosen_job
from sojourn.components.shared import ui
from sojourn.components.shared.choose_cohort import cohort_page
from sojourn.components.shared.ui import View
from sojourn.engine.base.errors import InputError, some
from sojourn.engine.mcmc.chains import Sampling
from sojourn.engine.multimarker.model import MOST_MARKERS, MultimarkerSettings
from sojourn.engine.workspace.records import StoredCohort

PATH, TITLE = "/multimarker", "Multi-marker model"
FIELDS = ("markers", "max_lead", "horizon")


def _settings(values: Values, sampling: Sampling, priors: Values) -> MultimarkerSettings:
    if not values["markers"]:
        raise InputError("Choose at least one marker.")
    return MultimarkerSettings(**{name: values[name] for name in FIELDS}, sampling=sampling).with_priors_file(priors)


form = FitForm(
    "multimarker",
    dict.fromkeys(FIELDS, "value"),
    _settings,
    lambda values, settings: (f"Changepoints in {some(settings.markers)}", settings),
    multimarker.prior_preview,
)
panel = FitPanel("multimarker", multimarker.TABS)


@cohort_page(PATH, TITLE, "When does each marker begin to rise, and what does using them together gain?", "liver")
def layout(cohort: StoredCohort, fit: str | None = None, tab: str = "", **_: str) -> View:
    job, jobs = chosen_job(cohort.id, "multimarker", fit)
    names = [marker.name for marker in cohort.markers]
    last = job.settings if job and isinstance(job.settings, MultimarkerSettings) else MultimarkerSettings()
    main = [
        ui.multi_select(
            form.id("markers"), "Markers", names, last.markers or names[:MOST_MARKERS], maxValues=MOST_MARKERS
        ),
        ui.number(
            form.id("max_lead"),
            "Longest lead time, in years",
            last.max_lead,
            description="From the start of a rise to diagnosis",
            debounce=False,
        ),
        ui.number(
            form.id("horizon"),
            "Horizon, in years",
            last.horizon,
            description="Risk is of a diagnosis within this",
            debounce=False,
        ),
    ]
    nothing = ui.empty(
        "No fit yet",
        "The model lets each marker stay flat, or begin to rise some time before diagnosis. A fit takes a few "
        "seconds, and gives a screening rule that weighs all the markers together.",
    )
    controls = form.controls(cohort.id, last, "Start a new fit" if job else "Start the fit", main, [], names)
    return ui.beside(controls, panel.view(job, jobs, tab) if job else nothing)


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=23, group="Researcher"
)
