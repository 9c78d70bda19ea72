"""The first rows of an upload's tables, and the choices that decide which columns there are to give roles to."""

import re
from collections.abc import Mapping
from typing import Any

from sojourn.engine.base.errors import counted
from sojourn.engine.cohort.columns import Columns
from sojourn.engine.cohort.corrections import LAYOUT
from sojourn.engine.cohort.table import Table

from ..shared import ui
from ..shared.ui import View
from .column_form import field

PREVIEW_ROWS, PREVIEW_COLUMNS = 5, 30
_LONG_DECIMAL = re.compile(r"-?(\d{1,15})([.,])\d{7,}(?:[eE][-+]?\d\d?)?")
LAYOUTS = {"visits": "One visit", "wide": "One person, with all visits", "results": "One result of one test"}


def size(table: Table) -> str:
    return f"{counted(len(table.cells), 'row')} and {counted(len(table.names), 'column')}."


def preview(table: Table) -> View:
    top = table.cells.iloc[:PREVIEW_ROWS, :PREVIEW_COLUMNS]
    rows = [[row, *map(_brief, line)] for row, *line in top.itertuples()]
    return ui.table(["Row", *top.columns], rows, PREVIEW_COLUMNS + 1, saveable=False)


def _brief(cell: str) -> str:
    """Without the many decimals that a program leaves."""
    if not (match := _LONG_DECIMAL.fullmatch(cell)):
        return cell[:40]
    return f"{float(cell.replace(',', '.')):.{max(6, len(match[1]))}g}".replace(".", match[2])


def choices(table: Table, columns: Columns) -> View:
    by_result = [
        ui.select(field("analyte"), "Name of the test", table.names, columns.analyte),
        ui.select(field("value"), "Result", table.names, columns.value),
    ]
    return ui.grid(
        _sheet("sheet", "Sheet", table),
        ui.select(field("layout"), "Each row holds", LAYOUTS, columns.layout or "visits"),
        *by_result * (columns.layout == "results"),
        kind="fields",
    )


def people_choices(people: Table, columns: Columns) -> View:
    return ui.grid(
        _sheet("people_sheet", "Sheet with the people", people),
        ui.select(field("people_id"), "Column with the same IDs", people.names, columns.people_id),
        kind="fields",
    )


def _sheet(name: str, label: str, table: Table) -> View:
    return ui.select(field(name), label, table.sheets, table.sheet) if len(table.sheets) > 1 else None


def read(values: Mapping[str, Any]) -> dict[str, Any]:
    return {name: values.get(name) for name in LAYOUT}


def still_valid(chosen: Mapping[str, Any], shown: Mapping[str, Any]) -> Columns:
    """The choices that outlive a change: another sheet has other columns, and another layout needs no tests."""
    stale: list[str] = []
    if chosen["sheet"] != shown["sheet"]:
        stale += ["layout", "analyte", "value"]
    if chosen["layout"] != "results":
        stale += ["analyte", "value"]
    if chosen["people_sheet"] != shown["people_sheet"]:
        stale += ["people_id"]
    return Columns(**{name: value for name, value in chosen.items() if name not in stale})
