"""From a file or a DataFrame, and a user's options, to a cohort. The command line and Python both read this way."""

import warnings
from collections.abc import Callable, Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any, TypeAlias

import pandas as pd

from ..base.errors import InputError, SetAsideWarning, within
from .build import Reading, build_cohort
from .columns import EVERY_MARKER, Columns
from .data import Design
from .guess import guess_columns
from .table import Table, read_file, table_from_frame

Source: TypeAlias = pd.DataFrame | str | Path
_AGES = {"age": "visit", "entry_age": "entry", "birth": "birth"}


def table_of(source: Source, sheet: str | None = None) -> Table:
    return table_from_frame(source) if isinstance(source, pd.DataFrame) else read_file(Path(source), sheet)


def age_of(options: Mapping[str, Any]) -> dict[str, str]:
    """The column of ages and its kind, from whichever of the three options is given."""
    ages = [{"age": options[name], "age_kind": kind} for name, kind in _AGES.items() if options.get(name)]
    if len(ages) > 1:
        raise InputError("Give one column for the age.", *_AGES)
    return ages[0] if ages else {}


def with_transforms(columns: Columns, given: str | Mapping[str, str] | None) -> Columns:
    own = {EVERY_MARKER: given} if isinstance(given, str) else dict(given or {})
    shared = dict.fromkeys(columns.markers, own.pop(EVERY_MARKER)) if EVERY_MARKER in own else {}
    return columns.replace(transforms=columns.transforms | shared | own)


def columns_of(table: Table, options: Mapping[str, Any]) -> Columns:
    """The roles that the options give, with the rest guessed."""
    if options.get("people_id") and not table.people:
        raise InputError("That column of IDs is the people table's. Give that table too.", "people")
    columns = guess_columns(table, Columns.of(options, age_of(options), transforms=None))
    return with_transforms(columns, options.get("transforms"))


def design_of(options: Mapping[str, Any]) -> Design:
    return Design.of(options, kind=options.get("design"))


def tables_of(source: Source, people: Source | None, sheet: str | None, people_sheet: str | None) -> Table:
    """The main table with its people table, which is a second file, or another sheet of the first, or none."""
    table = table_of(source, sheet)
    if people is None and people_sheet and not table.sheets:
        raise InputError("Only a workbook has sheets. Give the people table as a file of its own.", "people")
    if people is None:
        return table.with_people(table_of(source, people_sheet) if people_sheet else None)
    with within("In the people table" if isinstance(people, pd.DataFrame) else f"In {Path(people).name}"):
        return table.with_people(table_of(people, people_sheet))


def read_source(source: Source, options: Mapping[str, Any]) -> Reading:
    table = tables_of(source, *map(options.get, ("people", "sheet", "people_sheet")))
    reading = build_cohort(table, columns_of(table, options), design_of(options)).with_directions_checked()
    return reading if isinstance(source, pd.DataFrame) else replace(reading, name=Path(source).stem)


def warn_of_rows(reading: Reading) -> Reading:
    if reading.set_aside:
        message = f"{reading.describe_set_aside()}. The `audit` of the loaded cohort lists them."
        warnings.warn(message, SetAsideWarning, stacklevel=3)
    return reading


def reader(source: Source | Reading) -> Callable[[dict[str, Any]], Reading]:
    """A way to read it once its roles are known. What is loaded already stays as it is."""
    return lambda roles: source if isinstance(source, Reading) else warn_of_rows(read_source(source, roles))
