"""Fit Inoue's natural-history model, and browse it."""

from typing import Any

import dash
import dash_mantine_components as dmc
from dash import Input, Output, State, callback, dcc, html

from components import fit_status, natural_history_results, posterior, sampling_form, ui, visitor
from components.choose_cohort import cohort_page, example_button
from components.ui import View
from engine.errors import InputError
from engine.natural_history.models import MODELS
from engine.natural_history.setup import NaturalHistorySettings, check_cohort
from engine.workspace.records import Job, StoredCohort

PATH, TITLE = "/natural-history", "Natural history"
PRIOR_SETS = {"default": "Default: weak, on plausible scales", "paper": "The paper’s: for comparison only"}


def _results(job: Job) -> View:
    names = {key: name for key, (name, _) in natural_history_results.TABS.items()} | posterior.TABS
    return ui.stack(ui.tabs("history-tab", names, ""), ui.live("history-results"))


panel = fit_status.FitPanel("history", _results)


@cohort_page(PATH, TITLE, "When does the disease begin, and how long does it stay silent?", "prostate")
def layout(cohort: StoredCohort, fit: str | None = None, **_: str) -> View:
    try:
        check_cohort(visitor.cohort(cohort.id))
    except InputError as error:
        return ui.empty(
            "This cohort cannot show a natural history",
            ui.plainly(error),
            example_button("Use the simulated prostate cohort", "prostate", PATH, primary=True),
            ui.link_button("Look at this cohort", ui.href("/cohorts", cohort=cohort.id)),
        )
    job, jobs = fit_status.chosen_job(cohort.id, "natural-history", fit)
    names = [marker.name for marker in cohort.markers]
    last = job.settings if job and isinstance(job.settings, NaturalHistorySettings) else NaturalHistorySettings()
    models = {str(name): f"{name}: {model.summary}" for name, model in MODELS.items()}
    wide = {"comboboxProps": {"width": 340, "position": "bottom-start"}}
    controls = [
        dcc.Store(id="history-cohort", data=cohort.id),
        ui.select("history-marker", "Marker", names, last.marker or names[0]),
        ui.select("history-model", "Model", models, last.model, description="As numbered in Inoue’s Table 2", **wide),
        ui.more(
            "Priors and sampling",
            ui.select("history-prior-set", "Priors", PRIOR_SETS, last.prior_set, **wide),
            dmc.Switch(
                id="history-delayed",
                label="Delayed entry",
                checked=last.delayed_entry,
                description="Allows for people having to be undiagnosed to join",
            ),
            ui.number(
                "history-origin",
                "Age at which time starts",
                last.origin,
                placeholder="20, or the youngest",
                debounce=False,
            ),
            *sampling_form.fields("history", last.sampling, last.priors),
        ),
        ui.button("Start a new fit" if job else "Start the fit", "history-start", primary=True),
        html.Div(id="history-refusal"),
    ]
    nothing = ui.empty(
        "No fit yet",
        "The model follows each person’s marker through an unseen onset, perhaps metastasis, and diagnosis. A "
        "fit takes "
        "a few seconds, and gives the age at onset, the silent period and, from those, overdiagnosis.",
    )
    return ui.beside(controls, panel.view(job, jobs) if job else nothing)


@callback(
    output=Output("history-refusal", "children"),
    inputs={"_": Input("history-start", "n_clicks")},
    state={
        "cohort": State("history-cohort", "data"),
        "form": {
            "marker": State("history-marker", "value"),
            "model": State("history-model", "value"),
            "prior_set": State("history-prior-set", "value"),
            "delayed_entry": State("history-delayed", "checked"),
            "origin": State("history-origin", "value"),
        },
        "shared": sampling_form.states("history"),
    },
    running=[(Output("history-start", "loading"), True, False)],
    prevent_initial_call=True,
)
def start(_: int, cohort: str, form: dict[str, Any], shared: dict[str, Any]) -> View:
    def settings() -> NaturalHistorySettings:
        sampling, priors = sampling_form.read(shared)
        return NaturalHistorySettings(
            **{name: ui.given(value) for name, value in form.items()}, priors=priors, sampling=sampling
        )

    return fit_status.start(f"{form['model']} on {form['marker']}"[:200], cohort, settings)


@callback(Output("history-results", "children"), Input("history-tab", "value"), State(panel.id("job"), "data"))
@ui.explained
def show_tab(tab: str, job_id: str) -> View:
    return posterior.tab(tab, job_id) if tab in posterior.TABS else natural_history_results.TABS[tab][1](job_id)


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=24, group="Researcher"
)
