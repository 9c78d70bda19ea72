"""Fit Tayob's multi-marker changepoint model, and browse it."""

from typing import Any

import dash
from dash import Input, Output, State, callback, dcc, html

from components import fit_status, multimarker_results, posterior, sampling_form, ui
from components.choose_cohort import cohort_page
from components.ui import View
from engine.errors import InputError, some
from engine.multimarker.model import MOST_MARKERS, MultimarkerSettings
from engine.workspace.records import Job, StoredCohort

PATH, TITLE = "/multimarker", "Multi-marker model"


def _results(job: Job) -> View:
    names = {key: name for key, (name, _) in multimarker_results.TABS.items()} | posterior.TABS
    return ui.stack(ui.tabs("multimarker-tab", names, ""), ui.live("multimarker-results"))


panel = fit_status.FitPanel("multimarker", _results)


@cohort_page(PATH, TITLE, "When does each marker begin to rise, and what does using them together gain?", "liver")
def layout(cohort: StoredCohort, fit: str | None = None, **_: str) -> View:
    job, jobs = fit_status.chosen_job(cohort.id, "multimarker", fit)
    names = [marker.name for marker in cohort.markers]
    last = job.settings if job and isinstance(job.settings, MultimarkerSettings) else MultimarkerSettings()
    years = {"debounce": False}
    controls = [
        dcc.Store(id="multimarker-cohort", data=cohort.id),
        ui.multi_select(
            "multimarker-markers", "Markers", names, last.markers or names[:MOST_MARKERS], maxValues=MOST_MARKERS
        ),
        ui.number(
            "multimarker-max-lead",
            "Longest lead time, in years",
            last.max_lead,
            description="How long before diagnosis a rise can begin",
            **years,
        ),
        ui.number(
            "multimarker-horizon",
            "Horizon, in years",
            last.horizon,
            description="The score looks for a diagnosis within this",
            **years,
        ),
        ui.more("Priors and sampling", *sampling_form.fields("multimarker", last.sampling, last.priors)),
        ui.button("Start a new fit" if job else "Start the fit", "multimarker-start", primary=True),
        html.Div(id="multimarker-refusal"),
    ]
    nothing = ui.empty(
        "No fit yet",
        "The model lets each marker stay flat, or begin to rise some time before diagnosis. A fit takes a few seconds, "
        "and gives a screening rule that weighs all the markers together.",
    )
    return ui.beside(controls, panel.view(job, jobs) if job else nothing)


@callback(
    output=Output("multimarker-refusal", "children"),
    inputs={"_": Input("multimarker-start", "n_clicks")},
    state={
        "cohort": State("multimarker-cohort", "data"),
        "markers": State("multimarker-markers", "value"),
        "max_lead": State("multimarker-max-lead", "value"),
        "horizon": State("multimarker-horizon", "value"),
        "shared": sampling_form.states("multimarker"),
    },
    running=[(Output("multimarker-start", "loading"), True, False)],
    prevent_initial_call=True,
)
def start(_: int, cohort: str, markers: list[str], max_lead: float, horizon: float, shared: dict[str, Any]) -> View:
    def settings() -> MultimarkerSettings:
        if not markers:
            raise InputError("Choose at least one marker.")
        sampling, priors = sampling_form.read(shared)
        plain = MultimarkerSettings(markers=markers, max_lead=max_lead, horizon=horizon, sampling=sampling)
        return plain.with_priors_file(priors)

    return fit_status.start(f"Changepoints in {some(markers)}"[:200], cohort, settings)


@callback(Output("multimarker-results", "children"), Input("multimarker-tab", "value"), State(panel.id("job"), "data"))
@ui.explained
def show_tab(tab: str, job_id: str) -> View:
    return posterior.tab(tab, job_id) if tab in posterior.TABS else multimarker_results.TABS[tab][1](job_id)


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=23, group="Researcher"
)
