"""Confirm an uploaded file's columns, and state the study's design."""

from pathlib import PurePath
from typing import Any

import dash
import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html

from components import audit, column_form, ui, visitor
from components.column_form import field
from components.ui import View
from engine.cohort.build import Reading, build_cohort
from engine.cohort.columns import Columns
from engine.cohort.data import Design
from engine.cohort.guess import guess_columns
from engine.cohort.table import Table, read_file
from engine.errors import InputError, counted
from engine.workspace.records import StoredCohort, Upload
from engine.workspace.store import SOURCE

PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 30
_FORM = {"type": "column-form", "field": ALL}


def _table(id: str) -> Table:
    file = visitor.workspace().folder(Upload, id) / SOURCE
    return visitor.remember(("table", id), lambda: read_file(file), lambda table: 30 * table.cells.size)


def _reading(id: str, columns: Columns) -> Reading:
    table, key = _table(id), ("reading", id, columns.model_dump_json())
    return visitor.remember(
        key, lambda: build_cohort(table, columns, Design()), lambda one: visitor.cohort_bytes(one.cohort)
    )


def _values(fields: list[dict[str, Any]]) -> dict[str, Any]:
    return {one["id"]["field"]: one.get("value") for one in fields}


def layout(upload: str = "", **_: str) -> View:
    title, question = "Check the columns", "Sojourn has guessed what each column means. Correct anything that is wrong."
    try:
        manifest, table = visitor.workspace().get(Upload, upload), _table(upload)
    except InputError as error:
        visitor.workspace().discard(Upload, upload)
        return ui.page(
            "This file cannot be read",
            "Nothing was stored.",
            ui.problem(error),
            ui.row(ui.link_button("Choose another file", "/cohorts", True)),
        )
    columns = manifest.columns or guess_columns(table, Columns())
    top = table.cells.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    preview = ui.table(
        ["Row", *top.columns], [[row, *(cell[:40] for cell in line)] for row, *line in top.itertuples()], 99
    )
    name = f"{manifest.name[:180]}, revised" if manifest.columns else PurePath(manifest.name).stem or manifest.name
    return ui.page(
        title,
        question,
        dcc.Store(id="upload-id", data=upload),
        ui.card(
            preview,
            title=manifest.name,
            hint=f"{counted(len(table.cells), 'row')} and {counted(len(table.names), 'column')}.",
        ),
        ui.card(
            column_form.roles(table, columns),
            html.Div(column_form.scales(table, columns), id="upload-scales"),
            title="Columns",
        ),
        ui.card(ui.live("upload-audit"), title="What will be analysed"),
        ui.card(
            column_form.design(manifest.design if manifest.columns else None),
            title="Study design",
            hint="How did people come to be in the file? This decides whether it shows how common the disease is.",
        ),
        ui.card(
            dmc.TextInput(id="upload-name", label="Name of the cohort", value=name, maw=420),
            html.Div(id="upload-refusal"),
            ui.row(ui.button("Save the cohort", "upload-save", primary=True), ui.button("Discard", "upload-discard")),
        ),
    )


@callback(
    Output("upload-scales", "children"),
    Input(field("markers"), "value"),
    State(_FORM, "value"),
    State("upload-id", "data"),
    prevent_initial_call=True,
)
def show_scales(_: list[str], __: list[Any], id: str) -> View:
    return column_form.scales(_table(id), column_form.read_columns(_table(id), _values(ctx.states_list[0])))


@callback(
    [Output(field(name), part) for name in ("case", "control") for part in ("data", "value")],
    Input(field("status"), "value"),
    State("upload-id", "data"),
    prevent_initial_call=True,
)
def show_outcomes(status: str, id: str) -> list[Any]:
    return [column_form.outcomes(_table(id), status), None] * 2


@callback(Output(field("fraction"), "display"), Input(field("design"), "value"))
def show_fraction(design: str | None) -> str:
    return "block" if design == "sampled" else "none"


@callback(Output("upload-audit", "children"), Input(_FORM, "value"), State("upload-id", "data"))
@ui.explained
def show_audit(_: list[Any], id: str) -> View:
    reading = _reading(id, column_form.read_columns(_table(id), _values(ctx.inputs_list[0])))
    return [audit.counts(reading.cohort.counts, reading.cohort.has_outcomes), audit.findings(reading.findings)]


@callback(
    Output("upload-refusal", "children"),
    Input("upload-save", "n_clicks"),
    State(_FORM, "value"),
    State("upload-name", "value"),
    State("upload-id", "data"),
    running=[(Output("upload-save", "loading"), True, False)],
    prevent_initial_call=True,
)
@ui.explained
def save(_: int, __: list[Any], name: str, id: str) -> View:
    values, workspace = _values(ctx.states_list[0]), visitor.workspace()
    reading = _reading(id, column_form.read_columns(_table(id), values)).with_design(column_form.read_design(values))
    source, simulated = workspace.folder(Upload, id) / SOURCE, workspace.get(Upload, id).simulated
    stored: StoredCohort = workspace.add_cohort(name.strip(), reading, source, simulated)
    visitor.delete(Upload, id)
    ui.go("/cohorts", cohort=stored.id)
    return None


@callback(Input("upload-discard", "n_clicks"), State("upload-id", "data"), prevent_initial_call=True)
def discard(_: int, id: str) -> None:
    ui.clicked()
    visitor.delete(Upload, id)
    ui.go("/cohorts")


dash.register_page(__name__, path="/upload", title="Check the columns · Sojourn", layout=layout, order=98)
