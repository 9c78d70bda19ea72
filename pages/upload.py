"""Confirm an uploaded file's layout and columns, and state the study's design."""

import shutil
from contextlib import suppress
from pathlib import Path, PurePath
from typing import Any

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, no_update, set_props

from sojourn.components.cohorts import audit, column_form, layout_form
from sojourn.components.cohorts.column_form import OUTCOMES, QUESTIONS, field
from sojourn.components.shared import ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.drop_zone import drop_zone, used_up
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.base.errors import InputError, some
from sojourn.engine.base.files import new_file
from sojourn.engine.cohort.build import Reading, build_cohort
from sojourn.engine.cohort.cells import Question
from sojourn.engine.cohort.columns import Columns
from sojourn.engine.cohort.corrections import corrections, guess_again
from sojourn.engine.cohort.data import Design
from sojourn.engine.cohort.direction import DirectionQuestion
from sojourn.engine.cohort.guess import confirm, guess
from sojourn.engine.cohort.layout import Arranged, arrange
from sojourn.engine.cohort.table import Table, read_file
from sojourn.engine.workspace.records import Draft, StoredCohort, Upload
from sojourn.engine.workspace.store import PEOPLE, SOURCE, NotFoundError

page = Page("upload", "Check the columns")
_FORM = {"type": "column-form", "field": ALL}
_ANSWER, _SHEET = {"type": "column-answer", "answer": ALL}, {"type": "upload-sheet", "at": ALL}
_SHOWN = State("upload-shown", "data"), State("upload-id", "data")  # the layout that the roles belong to; the upload
_HELD = State(_FORM, "value"), *_SHOWN
_GUESSED = [Output(part, "children", allow_duplicate=True) for part in ("upload-tables", "upload-roles")]
_OF_CELLS = {"only": "other rows", "read_as": "cells read otherwise"}  # in a name, their values might be someone's ID
_Values = dict[str, Any]


def _file(id: str, name: str) -> Path:
    return visitor.workspace().folder(Upload, id) / name


def _version(file: Path) -> int | None:
    """Tells a people table from the one that it replaced; None if there is none."""
    return file.stat().st_mtime_ns if file.exists() else None


def _sheet(file: Path, sheet: str | None) -> Table:
    key = "table", file, _version(file), sheet
    return visitor.memory().remember(key, lambda: read_file(file, sheet))


def _table(id: str, columns: Columns) -> Table:
    people = _file(id, PEOPLE)
    table = _sheet(_file(id, SOURCE), columns.sheet)
    return table.with_people(_sheet(people, columns.people_sheet) if people.exists() else None)


def _arranged(id: str, values: _Values) -> Arranged:
    columns = Columns(**layout_form.read(values), id=values["id"])
    return arrange(_table(id, columns), columns)


def _columns(values: _Values, shown: _Values | None = None) -> Columns:
    """With the layout that is chosen, or with the one that the roles were `shown` for."""
    return column_form.read_columns(values).replace(**shown or layout_form.read(values))


def _reading(id: str, values: _Values) -> Reading:
    columns = _columns(values)
    table, key = _table(id, columns), ("reading", id, _version(_file(id, PEOPLE)), columns.model_dump_json())

    def read() -> Reading:
        confirm(table, columns)
        return build_cohort(table, columns, Design()).with_directions_checked()

    return visitor.memory().remember(key, read)


def _values(fields: list[dict[str, Any]]) -> _Values:
    return {one["id"]["field"]: one.get("value") for one in fields}


@page.layout
def layout(address: Address) -> View:
    upload = address.get("upload")
    try:
        manifest = visitor.workspace().get(Upload, upload)
        draft = manifest.draft or _first_draft(manifest)
        is_new = not (manifest.draft or manifest.columns)
        tables, roles = _form(upload, guess(_table(upload, Columns()), Columns()).columns if is_new else draft.columns)
    except NotFoundError:
        return ui.page(
            "This upload is no longer waiting",
            "If you saved it, it is among your cohorts. One that is not saved is kept for a day, in its own browser.",
            ui.row(ui.link_button("See your cohorts", "/cohorts", True)),
        )
    except InputError as error:
        visitor.workspace().discard(Upload, upload)
        return ui.page(
            "This file cannot be read",
            "Nothing was stored.",
            ui.problem(error),
            ui.row(ui.link_button("Choose another file", "/cohorts", True)),
        )
    return ui.page(
        page.title,
        "Sojourn has guessed what each column means. Correct anything that is wrong.",
        dcc.Store(id="upload-id", data=upload),
        ui.stack(*tables, id="upload-tables"),
        ui.card(ui.stack(*roles, id="upload-roles"), title="Columns"),
        ui.card(ui.live("upload-audit"), title="What will be analysed"),
        ui.card(
            column_form.design(draft.design, draft.control_fraction),
            title="Study design",
            hint="How did people come to be in the file? This decides whether it shows how common the disease is.",
        ),
        ui.card(
            dmc.TextInput(
                id="upload-name",
                label="Name of the cohort",
                value=draft.name,
                maw=420,
                placeholder=f"{manifest.name}, with what you changed" if manifest.columns else None,
            ),
            dmc.Checkbox(id="upload-simulated", label="These data are simulated", checked=manifest.simulated),
            html.Div(id="upload-refusal"),
            ui.row(ui.button("Save the cohort", "upload-save", primary=True), ui.button("Discard", "upload-discard")),
        ),
    )


def _first_draft(upload: Upload) -> Draft:
    if upload.columns:
        return Draft(
            columns=upload.columns, design=upload.design.kind, control_fraction=upload.design.control_fraction, name=""
        )
    return Draft(columns=Columns(), design=None, control_fraction=None, name=PurePath(upload.name).stem or upload.name)


def _form(id: str, columns: Columns) -> tuple[list[View], list[View]]:
    """The cards of the tables, and the roles that their columns can take."""
    table = _table(id, columns)
    columns = columns.replace(layout=columns.layout or "visits")
    arranged = arrange(table, Columns.of(layout_form.read(dict(columns)), id=columns.id))
    sheets = {"sheet": table, "people_sheet": table.people}
    shown = layout_form.read(dict(columns)) | {
        name: one.sheet if one and len(one.sheets) > 1 else None for name, one in sheets.items()
    }
    main = ui.card(
        layout_form.preview(table),
        layout_form.choices(table, columns),
        html.Div(id="upload-layout-problem"),
        title=visitor.workspace().get(Upload, id).name,
        hint=layout_form.size(table),
    )
    scales = html.Div(column_form.scales(arranged, columns), id="upload-scales")
    tables = [main, _people(table, columns), dcc.Store(id="upload-shown", data=shown)]
    return tables, [column_form.roles(arranged, columns), scales]


def _people(table: Table, columns: Columns) -> View:
    if (people := table.people) is None:
        hint = "If they are in a second file or sheet, with one row per person, add it here."
        others = [name for name in table.sheets if name != table.sheet]
        sheets = [
            ui.button(f"Use sheet “{name}”", {"type": "upload-sheet", "at": table.sheets.index(name)})
            for name in others
        ]
        zone = ui.row(*sheets, drop_zone("upload-people", "Add a people table"))
        return ui.card(title="Outcomes kept elsewhere?", hint=hint, aside=zone)
    return ui.card(
        layout_form.preview(people),
        layout_form.people_choices(people, columns),
        title="People table",
        hint=layout_form.size(people),
        aside=ui.quiet_button("Remove the people table", "upload-people-remove"),
    )


def _without_people(shown: _Values) -> Columns:
    return Columns(**shown).replace(people_sheet=None, people_id=None)


def _corrections(id: str, values: _Values, shown: _Values) -> _Values:
    columns = _columns(values, shown)
    table = _table(id, columns)
    arranged = arrange(table, Columns(**shown, id=columns.id))
    usual = {name: column_form.usual_scale(arranged, name, columns.missing) for name in columns.transforms}
    own = {name: scale for name, scale in columns.transforms.items() if scale != usual[name]}
    return corrections(table, columns) | {"transforms": own}


def _again(id: str, layout: Columns, corrected: _Values) -> View:
    """The form for other tables or another layout, which a reload will show too."""
    columns, workspace = guess_again(_table(id, layout), layout, corrected), visitor.workspace()
    form, upload = _form(id, columns), workspace.get(Upload, id)
    workspace.update(upload.replace(draft=(upload.draft or _first_draft(upload)).replace(columns=columns)))
    return form


@callback(_GUESSED, Input(_FORM, "value"), *_SHOWN, prevent_initial_call=True)
def change_layout(_: list[Any], shown: _Values, id: str) -> View:
    values, problem = _values(ctx.inputs_list[0]), None
    try:
        if (chosen := layout_form.read(values)) != shown:
            return _again(id, layout_form.still_valid(chosen, shown), _corrections(id, values, shown))
    except InputError as error:
        problem = ui.problem(error)
    set_props("upload-layout-problem", {"children": problem})
    return no_update


@callback(_GUESSED, Input(_ANSWER, "n_clicks"), *_HELD, prevent_initial_call=True)
def answer(_: list[int], __: list[Any], shown: _Values, id: str) -> View:
    chosen, values = ui.clicked()["answer"], _values(ctx.states_list[0])
    before = _columns(values)
    after = column_form.answered(before, chosen)
    changes = {name: one for name, one in after if one != getattr(before, name) and name not in shown}
    return _again(id, Columns(**layout_form.read(dict(after))), _corrections(id, values, shown) | changes)


def _with_people(id: str, shown: _Values, file: Path, sheet: str | None = None) -> View:
    corrected = _corrections(id, _values(ctx.states_list[0]), shown)
    try:
        with new_file(_file(id, PEOPLE)) as kept:
            shutil.copyfile(file, kept)
        return _again(id, _without_people(shown).replace(people_sheet=sheet), corrected)
    except InputError as error:
        _file(id, PEOPLE).unlink(missing_ok=True)
        set_props("upload-people-problem", {"children": error.worded()})
        return no_update


@callback(_GUESSED, Input("upload-people", "data"), *_HELD, prevent_initial_call=True)
def add_people(sent: str, _: list[Any], shown: _Values, id: str) -> View:
    ui.clicked()
    with used_up(sent) as (__, file):
        return _with_people(id, shown, file)


@callback(_GUESSED, Input(_SHEET, "n_clicks"), *_HELD, prevent_initial_call=True)
def use_sheet(_: list[int], __: list[Any], shown: _Values, id: str) -> View:
    at = ui.clicked()["at"]
    return _with_people(id, shown, _file(id, SOURCE), _table(id, Columns(**shown)).sheets[at])


@callback(_GUESSED, Input("upload-people-remove", "n_clicks"), *_HELD, prevent_initial_call=True)
def remove_people(_: int, __: list[Any], shown: _Values, id: str) -> View:
    ui.clicked()
    corrected = _corrections(id, _values(ctx.states_list[0]), shown)
    _file(id, PEOPLE).unlink(missing_ok=True)
    return _again(id, _without_people(shown), corrected)


@callback(
    Output("upload-scales", "children"),
    Input(field("markers"), "value"),
    Input(field("define"), "value"),
    Input(field("missing"), "value"),
    State(_FORM, "value"),
    State("upload-id", "data"),
    prevent_initial_call=True,
)
def show_scales(*given: Any) -> View:
    """A scale stays as it is, unless new codes have changed which of its marker's values are negative."""
    values, id = _values(ctx.states_list[0]), given[-1]
    table, columns, usual = _arranged(id, values), column_form.read_columns(values), column_form.usual_scale
    if ctx.triggered_id == field("missing"):
        kept = {n: s for n, s in columns.transforms.items() if usual(table, n, ()) == usual(table, n, columns.missing)}
        columns = columns.replace(transforms=kept)
    return column_form.scales(table, columns)


@callback(
    [Output(field(name), part) for name in OUTCOMES for part in ("data", "value")],
    Input(field("status"), "value"),
    Input(field("id"), "value"),
    State(_FORM, "value"),
    State("upload-id", "data"),
    prevent_initial_call=True,
)
def show_outcomes(status: str, _: str, __: list[Any], id: str) -> list[Any]:
    values = _values(ctx.states_list[0])
    options = column_form.outcomes(_arranged(id, values), status)
    return [part for name in OUTCOMES for part in (options, [one for one in values[name] or () if one in options])]


@callback(Output(field("fraction"), "display"), Input(field("design"), "value"))
def show_fraction(design: str | None) -> str:
    return "block" if design == "sampled" else "none"


@callback(
    Output("upload-audit", "children"),
    [Output(field(name), "error") for name in QUESTIONS],
    Input(_FORM, "value"),
    *_SHOWN,
)
def show_audit(_: list[Any], shown: _Values, id: str) -> list[View]:
    """A question about the file goes to the control that answers it."""
    values, asked = _values(ctx.inputs_list[0]), dict.fromkeys(QUESTIONS, "")
    if layout_form.read(values) != shown:  # the roles are those of the layout before
        return [ui.small("This follows once the file’s sheet and layout are settled, above."), *asked.values()]
    falling: list[str] = []
    try:
        reading = _reading(id, values)
        view = [audit.counts(reading.cohort.counts, reading.cohort.has_outcomes), audit.findings(reading.findings)]
        view.append(ui.small(reading.describe_rest()))
    except DirectionQuestion as question:
        falling = question.markers
        view = ui.notice(
            f"First answer the question above, under {some(f'“With cancer, {name}”' for name in falling)}."
        )
    except Question as question:
        asked[question.field] = column_form.asked(question)
        view = ui.notice(f"First answer the question above, under “{QUESTIONS[question.field]}”.")
    except InputError as error:
        view = [ui.problem(error), ui.small("If the fault is in the file, correct it there and upload it again.")]
    for name in column_form.marker_names(values):
        if (control := column_form.direction_field(name))["field"] in values:
            set_props(control, {"error": DirectionQuestion([name]).worded() if name in falling else ""})
    return [view, *asked.values()]


@callback(
    Input(_FORM, "value"),
    Input("upload-name", "value"),
    Input("upload-simulated", "checked"),
    *_SHOWN,
    prevent_initial_call=True,
)
def keep_draft(_: list[Any], name: str, simulated: bool, shown: _Values, id: str) -> None:
    """With the upload, and not in the address: columns and outcomes are the file's own words."""
    values, workspace = _values(ctx.inputs_list[0]), visitor.workspace()
    if layout_form.read(values) == shown:
        with suppress(InputError, FileNotFoundError):  # half filled in, or saved meanwhile
            columns = _columns(values, shown)
            fraction = column_form.read_fraction(values["fraction"])
            draft = Draft(columns=columns, design=values["design"], control_fraction=fraction, name=name)
            workspace.update(workspace.get(Upload, id).replace(draft=draft, simulated=simulated))


def _revised_name(upload: Upload, reading: Reading) -> str:
    """After what sets it apart from the cohort that it was made from."""
    old, new = upload.columns or Columns(), reading.columns
    usual = dict.fromkeys(new.markers, "log") | old.transforms
    changes = new.changes_from(old, "transforms", *_OF_CELLS)
    changes += [words for name, words in _OF_CELLS.items() if getattr(new, name) != getattr(old, name)]
    changes += [
        f"{name} on the {one} scale"
        for name, one in new.transforms.items()
        if one != usual[name] and name in old.transforms
    ]
    changes += [f"design {reading.cohort.design.kind}"] if reading.cohort.design != upload.design else []
    return upload.named(", ".join([upload.name, *changes])).name


@callback(
    Output("upload-refusal", "children"),
    Input("upload-save", "n_clicks"),
    State(_FORM, "value"),
    State("upload-name", "value"),
    State("upload-simulated", "checked"),
    State("upload-id", "data"),
    running=[(Output("upload-save", "loading"), True, False)],
    prevent_initial_call=True,
)
@ui.explained
def save(_: int, __: list[Any], name: str, simulated: bool, id: str) -> View:
    values, workspace = _values(ctx.states_list[0]), visitor.workspace()
    reading = _reading(id, values).with_design(column_form.read_design(values))
    upload, people = workspace.get(Upload, id), _file(id, PEOPLE)
    name = name.strip() or (_revised_name(upload, reading) if upload.columns else "")
    stored: StoredCohort = workspace.add_cohort(
        name, reading, _file(id, SOURCE), simulated, people if people.exists() else None
    )
    visitor.delete(Upload, id)
    ui.go("/cohorts", cohort=stored.id, without=id)
    return None


@callback(Input("upload-discard", "n_clicks"), State("upload-id", "data"), prevent_initial_call=True)
def discard(_: int, id: str) -> None:
    ui.clicked()
    visitor.delete(Upload, id)
    ui.go("/cohorts", without=id)
