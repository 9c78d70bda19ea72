"""What screening does to a population: one screen (Inoue's Table 4), or whole programmes."""

import re
from typing import Any

import dash
import dash_mantine_components as dmc
import numpy as np
import pandas as pd
from dash import ALL, Input, Output, State, callback, clientside_callback, ctx, dcc, html
from dash.exceptions import PreventUpdate

from sojourn.components.models.natural_history import disease_of
from sojourn.components.policy import one_screen, programmes
from sojourn.components.policy.one_screen import LIFE_TABLES
from sojourn.components.report.overdiagnosis import OwnLifeTable, Screens
from sojourn.components.report.sections import FILE_NAME, report
from sojourn.components.screening.contest import Choices
from sojourn.components.shared import convergence, ui, visitor
from sojourn.components.shared.drop_zone import drop_zone, used_up
from sojourn.components.shared.ui import View
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, percent
from sojourn.engine.cohort.table import read_file
from sojourn.engine.cohort.typed import typed_numbers
from sojourn.engine.natural_history import curves
from sojourn.engine.natural_history.lives import Disease, Preset
from sojourn.engine.policy.life_table import US_CREDIT, LifeTable, life_table_columns
from sojourn.engine.policy.overdiagnosis import (
    BATCHES,
    OverdiagnosisSettings,
    OverdiagnosisTable,
    overdiagnosis_table,
    threshold_factor,
    usual_settings,
)
from sojourn.engine.policy.programmes import run_programmes
from sojourn.engine.workspace.records import Job, StoredCohort

PATH, TITLE, PRESET = "/overdiagnosis", "Overdiagnosis", "inoue"
FACTORS = {"sojourn": "Sojourn time", "onset": "Onset rate", "growth": "Extra growth after onset"}
ABOUT_PRESET = (
    "The preset is model M7.1 for PSA, recovered from the results that Inoue prints. The paper gives no standard "
    "deviations, so realistic ones are assumed, and the table differs from its Table 4. That cohort’s cancers "
    "surfaced within about three years, which keeps overdiagnosis low."
)
_POPULATION = {name: (f"overdiagnosis-{name}", "value") for name in ("source", "deaths", *FACTORS)} | {
    "own": ("overdiagnosis-own", "data")
}
_GRID = {name: (f"overdiagnosis-{name}", "value") for name in ("ages", "thresholds")}
_COLUMNS = {"male": "Men", "female": "Women", "qx": "Everyone"}  # of an uploaded life table
_PROGRAMMES = programmes.field(ALL, ALL), "value"


def layout(cohort: str | None = None, fit: str | None = None, tab: str = "", **_: str) -> View:
    workspace = visitor.workspace()
    cohorts = {one.id: one.name for one in workspace.all(StoredCohort) if not one.design.withheld_because}
    jobs = [job for job in workspace.all(Job) if job.settings.kind == "natural-history" and job.status == "done"]
    unusable = any(job.cohort_id == cohort and cohort not in cohorts for job in jobs)
    jobs = [job for job in jobs if job.cohort_id in cohorts]
    sources = {PRESET: "Inoue’s prostate preset"} | {
        job.id: f"{job.name}, {cohorts.get(job.cohort_id)}, {ui.when(job.created)}" for job in jobs
    }
    chosen = fit if fit in sources else next((job.id for job in jobs if job.cohort_id == cohort), PRESET)
    marks: dict[float, str] = {-2: "×¼", -1: "×½", 0: "preset", 1: "×2", 2: "×4"}  # the sliders hold log₂
    sliders = [
        ui.slider(f"overdiagnosis-{name}", title, 0, marks, 0.25, label=ui.POWER_OF_TWO, **ui.remembered())
        for name, title in FACTORS.items()
    ]
    controls = [
        ui.select(
            "overdiagnosis-source",
            "Natural history",
            sources,
            chosen,
            description="The preset, or one of your fits",
            wide=True,
        ),
        ui.stack(*sliders, id="overdiagnosis-sliders"),
        ui.select("overdiagnosis-deaths", "Other deaths", LIFE_TABLES, "male", wide=True, **ui.remembered()),
        drop_zone("overdiagnosis-file", "Use my own life table"),
        ui.small("It needs a row for each year of age, with columns “age” and “qx”, or “qx_male” and “qx_female”."),
        dcc.Store(id="overdiagnosis-own", storage_type="session"),
        html.Div(id="overdiagnosis-about", className="stack"),
        ui.button("Download a report", "overdiagnosis-report"),
        dcc.Store(id="overdiagnosis-factor", data=threshold_factor(disease := _disease(chosen))),
    ]
    tabs = ui.tabs("overdiagnosis-tab", {"screen": "One screen", "programmes": "Screening programmes"}, tab)
    views = [
        html.Div(_grid_form(disease), id="overdiagnosis-grid", hidden=tabs.value != "screen"),
        html.Div(programmes.controls(disease), id="overdiagnosis-programmes", hidden=tabs.value == "screen"),
        ui.live("overdiagnosis-results"),
    ]
    question = "How many of the cancers that screening finds would never have surfaced in the person’s lifetime?"
    note = (
        ui.notice("This cohort’s fits are not offered: its design does not show how common the disease is.")
        if unusable
        else None
    )
    return ui.page(
        TITLE,
        question,
        note,
        ui.beside(controls, [html.Div(id="overdiagnosis-doubt"), tabs, *views]),
    )


clientside_callback(
    f"""(source, tab) => [source !== '{PRESET}', source === '{PRESET}' ? 'none' : 'block',
                          tab !== 'screen', tab === 'screen']""",
    Output("overdiagnosis-sliders", "hidden"),
    Output("overdiagnosis-report", "display"),
    Output("overdiagnosis-grid", "hidden"),
    Output("overdiagnosis-programmes", "hidden"),
    Input("overdiagnosis-source", "value"),
    Input("overdiagnosis-tab", "value"),
)


@callback(
    Output("overdiagnosis-own", "data"),
    Output("overdiagnosis-deaths", "value"),
    Input("overdiagnosis-file", "data"),
    prevent_initial_call=True,
)
def use_life_table(upload: str) -> tuple[dict[str, Any], str]:
    ui.clicked()
    with used_up(upload) as (name, file):
        own = {
            f"{_COLUMNS[column]}, from {name}": {"first_age": ages[0], "qx": qx.tolist()}
            for column, (ages, qx) in life_table_columns(read_file(file)).items()
        }
    return own, next(iter(own))


@callback(Output("overdiagnosis-deaths", "data"), Input("overdiagnosis-own", "data"))
def offer_life_tables(own: dict[str, Any] | None) -> list[dict[str, str]]:
    return [{"value": key, "label": LIFE_TABLES.get(key, key)} for key in (*LIFE_TABLES, *(own or ()))]


def _disease(source: str, **factors: float) -> Disease:
    return Preset(**factors).disease() if source == PRESET else disease_of(source, BATCHES)


def _deaths(values: dict[str, Any]) -> Screens:
    name = values["deaths"]
    if name not in LIFE_TABLES and name not in (values["own"] or ()):
        raise InputError("Choose a life table.")
    return Screens(deaths=name if name in LIFE_TABLES else OwnLifeTable(name=name, **values["own"][name]))


def _population(values: dict[str, Any]) -> tuple[Disease, LifeTable, tuple[object, ...]]:
    """With a key to remember results by."""
    source, factors, deaths = values["source"], {name: 2 ** values[name] for name in FACTORS}, _deaths(values)
    return _disease(source, **factors), deaths.life_table(), (source, *factors.values(), deaths.model_dump_json())


@callback(
    [Output("overdiagnosis-about", "children"), Output("overdiagnosis-doubt", "children")],
    inputs={"values": {name: Input(*one) for name, one in _POPULATION.items()}},
)
def describe(values: dict[str, Any]) -> tuple[View, View]:
    credit = ui.small(f"Other deaths: {US_CREDIT}.") if values["deaths"] in LIFE_TABLES else None
    if values["source"] != PRESET:
        job = visitor.workspace().get(Job, values["source"])
        simulated = visitor.workspace().get(StoredCohort, job.cohort_id).simulated
        source = ui.small(f"From the fit “{job.name}”{', on simulated data' * simulated}.")
        return [source, credit], convergence.warning(job)
    disease = _population(values)[0]
    onset, sojourn = curves.onset_by_age(disease, np.array([70.0])).at(0), curves.sojourn_years(disease, 70)[0]
    now = (
        f"Now: {percent(float(onset.median))} have an onset by 70, and the mean sojourn time is "
        f"{figure(float(sojourn.median), 2)} years."
    )
    return [html.P(now, className="small strong"), ui.small(ABOUT_PRESET), credit], None


def _grid_form(disease: Disease) -> View:
    usual, kept = usual_settings(disease), ui.remembered(threshold_factor(disease))
    lists = {
        "ages": ("Ages at the screen", usual.ages),
        "thresholds": ("Thresholds, in the lab’s units", usual.thresholds),
    }
    fields = [
        dmc.TextInput(
            id=f"overdiagnosis-{name}", label=label, value=", ".join(f"{x:g}" for x in values), debounce=500, **kept
        )
        for name, (label, values) in lists.items()
    ]
    return ui.card(ui.grid(*fields, ui.button("Download the table", "overdiagnosis-download"), kind="fields"))


@callback(
    Output("overdiagnosis-factor", "data"),
    Output("overdiagnosis-grid", "children"),
    Output("overdiagnosis-programmes", "children"),
    Input("overdiagnosis-source", "value"),
    State("overdiagnosis-factor", "data"),
    prevent_initial_call=True,
)
def change_units(source: str, before: float) -> tuple[float, View, View]:
    """What the user typed stays, unless the new marker is on another scale."""
    if (factor := threshold_factor(disease := _disease(source))) == before:
        raise PreventUpdate
    return factor, _grid_form(disease), programmes.controls(disease)


def _grid(values: dict[str, Any]) -> OverdiagnosisSettings:
    if pair := re.search(r"(?<![\d,.])\d+,\d+(?![\d.]|,\d)", " ".join(values[name] for name in _GRID)):
        raise InputError(f"“{pair[0]}” could be one number or two. Use a decimal point, or put a space between.")
    return OverdiagnosisSettings(**{name: sorted(set(typed_numbers(values[name].replace(",", " ")))) for name in _GRID})


def _table(values: dict[str, Any]) -> OverdiagnosisTable:
    grid, (disease, life_table, key) = _grid(values), _population(values)
    return visitor.remember(("overdiagnosis", key, grid), lambda: overdiagnosis_table(disease, life_table, grid))


@callback(
    Output("overdiagnosis-results", "children"),
    inputs={
        "_": Input(*_PROGRAMMES),
        "tab": Input("overdiagnosis-tab", "value"),
        "values": {name: Input(*one) for name, one in (_POPULATION | _GRID).items()},
    },
)
@ui.explained
def show(_: list[Any], tab: str, values: dict[str, Any]) -> View:
    if tab == "screen":
        return one_screen.results(_table(values))
    chosen, (disease, life_table, key) = programmes.read(ctx.inputs_list[0]), _population(values)
    listed = tuple(chosen.values())
    yields = visitor.remember(("programmes", key, listed), lambda: run_programmes(disease, life_table, listed))
    return programmes.results(chosen, yields, disease)


_STATE = {name: State(*one) for name, one in (_POPULATION | _GRID).items()}


@callback(
    inputs={"_": Input("overdiagnosis-download", "n_clicks")}, state={"values": _STATE}, prevent_initial_call=True
)
def download(_: int, values: dict[str, Any]) -> None:
    ui.clicked()
    doubtful = values["source"] != PRESET and not visitor.fit(values["source"]).posterior.converged
    ui.download(f"overdiagnosis{'-not-converged' * doubtful}.csv", pd.DataFrame(_table(values).rows()))


@callback(
    inputs={"_": Input("overdiagnosis-report", "n_clicks")},
    state={"__": State(*_PROGRAMMES), "values": _STATE},
    running=[(Output("overdiagnosis-report", "loading"), True, False)],
    prevent_initial_call=True,
)
def download_report(_: int, __: list[Any], values: dict[str, Any]) -> None:
    ui.clicked()
    job = visitor.workspace().get(Job, values["source"])
    screens = _deaths(values).replace(grid=_grid(values), programmes=programmes.read(ctx.states_list[0]))
    ui.download(FILE_NAME, report(job.cohort_id, Choices(fit=job.id), screens, per_person=False))


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=26, group="Researcher"
)
