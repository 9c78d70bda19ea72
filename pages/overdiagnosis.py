"""What one screen finds, and how much of that would never have mattered (Inoue's Table 4)."""

import dash
import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import Input, Output, State, callback

from components import fit_status, ui, visitor
from components.figures import natural_history as figures
from components.ui import View
from engine.errors import InputError
from engine.natural_history.life_table import US_CREDIT, us_life_table
from engine.natural_history.lives import INOUE, Disease
from engine.natural_history.overdiagnosis import BATCHES, OverdiagnosisSettings, OverdiagnosisTable, overdiagnosis_table
from engine.natural_history.setup import NaturalHistorySetup
from engine.screening.typed import typed_numbers
from engine.words import percent
from engine.workspace.records import Job, StoredCohort

PATH, TITLE, PRESET = "/overdiagnosis", "Overdiagnosis", "inoue"
MEANINGS = {
    "overdiagnosis": "Of the cancers that the test finds, the share that would not have been diagnosed before death.",
    "sensitivity": "Of the people with a silent cancer, the share who test positive.",
    "specificity": "Of the people with no cancer, the share who test negative.",
}
ABOUT_PRESET = (
    "The preset is model M7.1 for PSA, recovered from the results that Inoue prints. The paper gives no standard "
    "deviations, so realistic ones are assumed, and the table differs from the paper’s Table 4. That cohort’s cancers "
    "surfaced within about three years, which keeps overdiagnosis low."
)
_CONTROLS = ("source", "sex", "ages", "thresholds")


def layout(cohort: str | None = None, fit: str | None = None, **_: str) -> View:
    workspace, defaults = visitor.workspace(), OverdiagnosisSettings()
    cohorts = {one.id: one.name for one in workspace.all(StoredCohort)}
    jobs = [job for job in workspace.all(Job) if job.settings.kind == "natural-history" and job.status == "done"]
    sources = {PRESET: "Inoue’s prostate preset"} | {
        job.id: f"{job.name}, {cohorts.get(job.cohort_id)}, {ui.when(job.created)}" for job in jobs
    }
    chosen = fit if fit in sources else next((job.id for job in jobs if job.cohort_id == cohort), PRESET)
    lists = {
        "ages": ("Ages at the screen", defaults.ages),
        "thresholds": ("Thresholds, in the lab’s units", defaults.thresholds),
    }
    controls = [
        ui.select(
            "overdiagnosis-source",
            "Natural history",
            sources,
            chosen,
            description="The preset, or one of your fits",
            comboboxProps={"width": 340, "position": "bottom-start"},
        ),
        ui.select(
            "overdiagnosis-sex", "Other deaths", {"male": "US men", "female": "US women"}, "male", description=US_CREDIT
        ),
        *(
            dmc.TextInput(
                id=f"overdiagnosis-{name}", label=label, value=", ".join(f"{x:g}" for x in values), debounce=500
            )
            for name, (label, values) in lists.items()
        ),
        ui.button("Download the table", "overdiagnosis-download"),
    ]
    question = "How many of the cancers that a test finds would never have surfaced in the person’s lifetime?"
    return ui.page(TITLE, question, ui.beside(controls, ui.live("overdiagnosis-results")))


def _table(source: str, sex: str, ages: str, thresholds: str) -> OverdiagnosisTable:
    settings = OverdiagnosisSettings(
        sex=sex, ages=sorted(set(typed_numbers(ages))), thresholds=sorted(set(typed_numbers(thresholds)))
    )
    disease = Disease.of("M7.1", INOUE)
    if source != PRESET:
        fit = visitor.fit(source)
        if not isinstance(fit.setup, NaturalHistorySetup):
            raise InputError("Overdiagnosis needs a natural-history fit.")
        disease = Disease.fitted(fit.setup, fit.posterior, BATCHES)
    return visitor.remember(
        ("overdiagnosis", source, settings), lambda: overdiagnosis_table(disease, us_life_table(settings.sex), settings)
    )


@callback(Output("overdiagnosis-results", "children"), *(Input(f"overdiagnosis-{name}", "value") for name in _CONTROLS))
@ui.explained
def show(source: str, *controls: str) -> View:
    result = _table(source, *controls)
    job = None if source == PRESET else visitor.workspace().get(Job, source)
    simulated = job and visitor.workspace().get(StoredCohort, job.cohort_id).simulated
    about = f"From the fit “{job.name}”{', on simulated data' if simulated else ''}." if job else ABOUT_PRESET
    return [
        fit_status.convergence_warning(job) if job else None,
        ui.card(
            ui.lead(_headline(result)),
            ui.small(
                f"{about} From {result.settings.lives:,} simulated lives, counting people who are alive and "
                "undiagnosed at the screen."
            ),
        ),
        *(
            ui.card(
                _grid(result, measure),
                figures.by_threshold(result, measure),
                title=measure.capitalize(),
                hint=f"{meaning} With the {result.interval}.",
            )
            for measure, meaning in MEANINGS.items()
        ),
    ]


def _headline(result: OverdiagnosisTable) -> str:
    settings = result.settings
    t = settings.thresholds.index(4) if 4 in settings.thresholds else len(settings.thresholds) // 2
    shares = result.estimates["overdiagnosis"].value[:, t]
    if np.isnan(shares[-1]):
        return (
            f"A threshold of {settings.thresholds[t]:g} finds no cancer at age {settings.ages[-1]:g}. Try lower "
            "thresholds."
        )
    younger = f" At age {settings.ages[0]:g} it is {percent(shares[0])}." if len(shares) > 1 else ""
    return (
        f"Of the cancers that a threshold of {settings.thresholds[t]:g} finds at age {settings.ages[-1]:g}, "
        f"{percent(shares[-1])} would never have been diagnosed without the test.{younger}"
    )


def _grid(result: OverdiagnosisTable, measure: str) -> View:
    cells = np.stack(result.estimates[measure], axis=-1)
    rows = [
        [
            f"{age:g}",
            *(
                ui.with_detail(percent(value, 1), f"{percent(low, 1)[:-1]}–{percent(high, 1)[:-1]}")
                for value, low, high in line
            ),
        ]
        for age, line in zip(result.settings.ages, cells, strict=True)
    ]
    return ui.table(["Age", *(f"above {threshold:g}" for threshold in result.settings.thresholds)], rows)


@callback(
    Input("overdiagnosis-download", "n_clicks"),
    *(State(f"overdiagnosis-{name}", "value") for name in _CONTROLS),
    prevent_initial_call=True,
)
def download(_: int, source: str, *controls: str) -> None:
    ui.clicked()
    doubtful = source != PRESET and not visitor.fit(source).posterior.converged
    ui.download(f"overdiagnosis{'-not-converged' * doubtful}.csv", pd.DataFrame(_table(source, *controls).rows()))


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=25, group="Researcher"
)
