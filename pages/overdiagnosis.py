"""What screening does to a population: one screen (Inoue's Table 4), whole programmes, and the best of those."""

import math
from collections.abc import Callable
from typing import Any, TypeVar

import numpy as np
import pandas as pd
from dash import Input, Output, callback, clientside_callback, html

from sojourn.components.models import individuals
from sojourn.components.patient.entry import Entry
from sojourn.components.policy import chosen, frontier, one_screen, programme_form, programmes
from sojourn.components.policy.chosen import LIFE_TABLES, Population
from sojourn.components.shared import controls, convergence, manage, ui, visitor
from sojourn.components.shared.address import Address, control_id
from sojourn.components.shared.drop_zone import drop_zone, used_up
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.analyses import population as analyses
from sojourn.engine.analyses.frontier import Frontier, search_programmes
from sojourn.engine.analyses.frontier import frontier as find_frontier
from sojourn.engine.analyses.programmes import Programmes
from sojourn.engine.analyses.programmes import programmes as compare_programmes
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, percent
from sojourn.engine.cohort.table import read_file
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.policy.frontier import FrontierSettings
from sojourn.engine.policy.life_table import life_tables
from sojourn.engine.policy.overdiagnosis import OverdiagnosisSettings, PopulationSettings
from sojourn.engine.policy.presets import ONSET_AGE, PRESETS, DiseaseSettings, mean_sojourn_years
from sojourn.engine.workspace.records import StoredCohort, StoredLifeTable

page = Page(
    chosen.PAGE,
    "Overdiagnosis",
    "How many of the cancers that screening finds would never have surfaced in the person’s lifetime?",
    (26, "Researcher"),
    settings=(OverdiagnosisSettings, FrontierSettings),
    labels={"preset": "Natural history", "sex": "Other deaths"},
    of_cohort=(
        "fit",
        "thresholds",
        "fixed_thresholds",
        "low_limits",
        "beside",
        "benefit",
        *programme_form.IN_LAB_UNITS,
    ),
)
Found = TypeVar("Found")
TABS = {
    "screen": "One screen",
    "programmes": "Screening programmes",
    "frontier": "Best trade-offs",
    "person": "One person",
}
VIEWS: dict[str, Callable[[Any], View]] = {
    "screen": one_screen.results,
    "programmes": programmes.results,
    "frontier": frontier.results,
}
_ONLY_TEACHING = "This is a teaching example: no patient’s own chance follows from a preset."
FACTORS = {name: option.title for name, option in DiseaseSettings.options().items() if name.endswith("_factor")}
_SOURCE, _DEATHS, _TAB = (control_id(page.name, name) for name in ("fit", "deaths", "tab"))


@page.layout
def layout(address: Address) -> View:
    workspace, usual = visitor.workspace(), OverdiagnosisSettings()
    address.pin(fit=address.get("fit") or chosen.usual_source(address))
    cohorts, fits = {one.id: one for one in workspace.all(StoredCohort)}, chosen.usable_fits()
    sources = {key: preset.name for key, preset in PRESETS.items()}
    sources |= {job.id: f"{job.name}, of {cohorts[job.cohort_id].name}" for job in fits}
    tables = LIFE_TABLES | {one.id: one.name for one in workspace.all(StoredLifeTable)}
    marks: dict[float, str] = {-2: "×¼", -1: "×½", 0: "preset", 1: "×2", 2: "×4"}  # the sliders hold log₂
    sliders = [
        ui.slider(
            address.id(name, "log2"),
            title,
            round(math.log2(max(address.number(name, 1), 0.1)), 2),
            marks,
            0.25,
            label=ui.POWER_OF_TWO,
        )
        for name, title in FACTORS.items()
    ]
    placed = ("preset", *FACTORS, "sex", "ages", "thresholds", "lives", "compare_diseases")
    form = [
        ui.select(
            _SOURCE,
            page.labels["preset"],
            sources,
            address.get("fit"),
            description="A preset, or one of your fits",
            wide=True,
        ),
        controls.option(address, usual, "compare_diseases"),
        ui.stack(*sliders, id="overdiagnosis-sliders"),
        ui.select(_DEATHS, page.labels["sex"], tables, address.get("deaths", "male"), wide=True),
        drop_zone("overdiagnosis-file", "Use my own life table"),
        ui.small("It needs a row for each year of age, with columns “age” and “qx”, or “qx_male” and “qx_female”."),
        controls.more(
            address,
            "More settings",
            controls.number(
                address,
                "lives",
                "Simulated lives",
                None,
                description="500,000; for programmes 200,000, and for the search 100,000",
            ),
            *controls.the_rest(address, usual, *placed),
        ),
        html.Div(id="overdiagnosis-about", className="stack"),
    ]
    stored = cohorts.get(address.cohort)
    is_unusable = stored and stored.design.withheld_because and visitor.jobs(stored.id, "natural-history")
    note = "This cohort’s fits are not offered: its design does not show how common the disease is."
    downloads = [
        ui.button("Download the table", "overdiagnosis-download"),
        ui.button("Download the report", "overdiagnosis-report"),
    ]
    views = [
        html.Div(id="overdiagnosis-doubt"),
        controls.tabs(address, TABS),
        ui.form_place("overdiagnosis-form"),
        ui.live("overdiagnosis-results"),
        html.Div(downloads, id="overdiagnosis-downloads", className="row no-print"),
    ]
    return [ui.notice(note) if is_unusable else None, ui.beside(form, views, folds="Settings")]


clientside_callback(
    f"source => !{list(PRESETS)}.includes(source)", Output("overdiagnosis-sliders", "hidden"), Input(_SOURCE, "value")
)
clientside_callback("tab => tab === 'person'", Output("overdiagnosis-downloads", "hidden"), Input(_TAB, "value"))


@callback(Input("overdiagnosis-file", "data"), prevent_initial_call=True)
def use_life_table(upload: str) -> None:
    ui.clicked()
    workspace = visitor.workspace()
    with used_up(upload) as (name, file):
        tables = list(life_tables(read_file(file), name).values())
    for table in reversed(tables):
        same = (one for one in workspace.all(StoredLifeTable) if one.table == table)
        stored = next(same, None) or workspace.add(StoredLifeTable(name="Table", table=table).named(table.name))
    ui.go("", deaths=stored.id)


@page.fills("overdiagnosis-form", also=(Input(_SOURCE, "value"), Input(_TAB, "value")), follows=False)
def show_form(address: Address, source: str, tab: str) -> View:
    """Until they are changed, the thresholds suit the units of the source's marker."""
    try:
        population = Population.of(address, source)
        disease = population.disease
    except InputError:  # the results say why
        population, disease = None, DiseaseSettings().disease()
    if tab == "person":
        return individuals.new_patient(
            page.name, entry, population.fit.marker if population and population.fit else "PSA"
        )
    if tab == "programmes":
        return ui.behind("Change the programmes", programme_form.form(address, disease))
    if tab == "frontier":
        return ui.behind("Change the search", frontier.form(address, disease))
    usual = OverdiagnosisSettings().filled_in(disease)
    fields = [controls.option(address, usual, name, description=None) for name in ("ages", "thresholds")]
    return ui.card(ui.grid(*fields))


def _remembered(population: Population, analysis: Callable[..., Found], settings: PopulationSettings) -> Found:
    job, table = population.job, population.life_table
    key = analysis, settings.model_dump_json(), job and job.id, table
    return visitor.memory().remember(key, lambda: analysis(settings, population.fit, table))


def _result(population: Population) -> analyses.Overdiagnosis | Programmes | Frontier:
    tab = population.address.choice("tab", TABS)
    if tab == "programmes":
        return _remembered(population, compare_programmes, population.programmes)
    if tab == "frontier":
        searched = _remembered(population, search_programmes, population.frontier.search)
        return find_frontier(population.frontier, population.fit, population.life_table, searched)
    return _remembered(population, analyses.overdiagnosis, population.one_screen)


@page.fills("overdiagnosis-results", "overdiagnosis-about", "overdiagnosis-doubt")
def show(address: Address) -> list[View]:
    population, tab = Population.of(address), address.choice("tab", TABS)
    if tab == "person":
        shown = None if population.job else ui.notice(_ONLY_TEACHING)
    else:
        shown = page.explained(lambda: VIEWS[tab](_result(population)))()
    return [shown, _about(population, tab), convergence.warning(population.job) if population.job else None]


def _about(population: Population, tab: str) -> list[View]:
    own = visitor.workspace().get(StoredLifeTable, population.address.get("deaths")) if population.life_table else None
    table = [ui.small("Your life table is kept in this workspace."), manage.actions(own)] if own else []
    if job := population.job:
        simulated = visitor.workspace().get(StoredCohort, job.cohort_id).simulated
        chapter = {"cohort": job.cohort_id, "natural-history": job.id}
        chapter |= {tab: "true"} if tab in ("programmes", "frontier") else {}
        source = ui.small(f"From the fit “{job.name}”{', on simulated data' if simulated else ''}.")
        return [*table, source, ui.link_button("Report on this", ui.href("/report", **chapter))]
    now = html.P(_as_it_is_now(population.disease), className="small strong")
    return [*table, now, ui.small(PRESETS[population.settings.preset].about)]


def _as_it_is_now(disease: Disease) -> str:
    onset = disease.onset_by(np.array([ONSET_AGE - disease.origin])).item()
    return (
        f"Now: {percent(onset)} have an onset by {ONSET_AGE}. If no one died, the mean sojourn time "
        f"from then would be {figure(mean_sojourn_years(disease), 2)} years."
    )


entry = Entry(page, "overdiagnosis-typed", lambda address: individuals.wanted(Population.of(address).fit))


@page.fills("overdiagnosis-outlook", also=(entry.changed,))
def show_outlook(address: Address, entered: dict[str, Any] | None) -> View:
    population = Population.of(address)
    return individuals.typed_outlook(entered, DiseaseSettings.of(population.settings), population.fit)


@page.on_click("overdiagnosis-download")
def download(address: Address) -> None:
    population = Population.of(address)
    result, job = _result(population), population.job
    source = f"{job.name}, of {visitor.workspace().get(StoredCohort, job.cohort_id).name}" if job else result.source
    name = f"{result.kind}-{job.name[:60] if job else result.settings.preset}"
    name += "" if result.converged else "-not-converged"
    tables = [result.whole_table.assign(source=source)]
    tables += [one.whole_table.assign(source=one.source) for one in getattr(result, "others", ())]
    ui.download(f"{name}.csv", pd.concat(tables).reset_index().assign(life_table=result.life_table))


@page.on_click("overdiagnosis-report")
def download_report(address: Address) -> None:
    result = _result(Population.of(address))
    ui.download(f"sojourn-{result.kind}.html", result.html())
