"""From the COLUMNS options to cohorts."""

from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.errors import InputError, quoted, within
from ..cohort import cells
from ..cohort.build import Reading, build_cohort
from ..cohort.columns import Columns
from ..cohort.data import Design
from ..cohort.ids import find_people
from ..cohort.reading import columns_of, design_of
from ..cohort.table import Table, read_file
from .output import note


def read_cohort(arguments: Namespace, roles: Mapping[str, Any] | None = None) -> Reading:
    """Read FILE by the COLUMNS options, guess the rest, and say what was guessed."""
    transforms = dict(option.rpartition("=")[::2] for option in arguments.transforms or ())
    options = vars(arguments) | {"sex": arguments.sex_column, "transforms": transforms} | dict(roles or {})
    columns = columns_of(table := _tables(arguments, arguments.sheet, arguments.people_sheet), options)
    note(f"Columns: {columns.describe()}")
    reading = _built(table, columns, design_of(options), arguments.file).marked(arguments.simulated)
    falling = () if options.get("fits") else options.get("falling") or ()  # a report's fits do not follow --falling
    return reading.with_directions_checked(falling)


def read_exactly(arguments: Namespace, columns: Columns, design: Design) -> Reading:
    """Read FILE by roles that were saved earlier."""
    table = _tables(arguments, columns.sheet, columns.people_sheet)
    return _built(
        table, columns.replace(missing=(*columns.missing, *(arguments.missing or ()))), design, arguments.file
    )


def read_second(
    arguments: Namespace, first: Reading, own: Columns | None = None, design: Design | None = None
) -> Reading | None:
    """The cohort of --validate: by its `own` roles, or else by the first's, with the first's scales."""
    given = {
        name.removeprefix("validate_"): one for name, one in vars(arguments).items() if name.startswith("validate_")
    }
    if not (path := arguments.validation):
        if any(given.values()):
            raise InputError("Give the second cohort's file, or leave out the options that describe it.", "validation")
        return None
    columns = own or first.columns.replace(
        missing=[code for code in first.columns.missing if code != "none"],
        sheet=None,
        people_sheet=None,
        people_id=first.columns.people_id or (first.columns.id if given["people"] else None),
        transforms={marker.name: marker.transform for marker in first.cohort.markers},
    )
    columns = columns.replace(
        missing=(*columns.missing, *(given["missing"] or ())),
        **{name: given[name] or getattr(columns, name) for name in ("sheet", "people_sheet")},
    )
    if given["people_sheet"] and not given["people"]:
        raise InputError("Give the workbook that has the second cohort's people table.", "validate_people")
    shares_people = bool(arguments.people and columns.people_id and not given["people"])
    people = read_file(arguments.people, first.columns.people_sheet) if shares_people else None
    try:
        if given["people"]:
            with within(f"In {given['people'].name}"):
                people = _named_sheet(given["people"], columns.people_sheet, "people_sheet")
        with within(f"In {path.name}"):
            table = _named_sheet(path, columns.sheet, "sheet").with_people(people)
            if people and shares_people and not (path.samefile(arguments.file) and len(table.sheets) < 2):
                _check_shared_people(table, people, first)
            is_stated = given["design"] or given["control_fraction"]
            return _built(table, columns, design_of(given) if is_stated else design or first.cohort.design, path)
    except InputError as error:
        error.fields = tuple(f"validate_{one}" if one.partition("=")[0] in given else one for one in error.fields)
        raise


def _check_shared_people(table: Table, people: Table, first: Reading) -> None:
    """Two studies may number their people alike, and then the second would get the first's outcomes."""
    columns = first.columns
    ids, listed = table.cells[table.find(str(columns.id))], people.cells[people.find(str(columns.people_id))]
    ids = ids[~cells.is_blank(ids)].drop_duplicates()
    in_first = find_people(ids, pd.Series(first.cohort.ids, dtype=str), columns.similar_ids) >= 0
    unlisted = find_people(ids, listed, columns.similar_ids) < 0
    for doubtful, why in ((in_first, "The first cohort also has"), (unlisted, "The people table lacks")):
        if doubtful.any():
            raise InputError(
                f"{why} {cells.examples(ids, doubtful)}. Name the second cohort's people table, "
                "even if it is the same file.",
                "people",
            )


def _built(table: Table, columns: Columns, design: Design, path: Path) -> Reading:
    reading = replace(build_cohort(table, columns, design), name=path.stem)
    if reading.set_aside:
        note(f"{reading.describe_set_aside()} of {path.name}; `sojourn check` lists them.")
    return reading


def _tables(arguments: Namespace, sheet: str | None, people_sheet: str | None) -> Table:
    table = _largest_sheet(arguments.file, sheet, "--sheet")
    if not arguments.people:
        return table
    with within(f"In {arguments.people.name}"):
        return table.with_people(_largest_sheet(arguments.people, people_sheet, "--people-sheet"))


def _largest_sheet(path: Path, sheet: str | None, option: str) -> Table:
    table = read_file(path, sheet)
    if len(table.sheets) > 1 and not sheet:
        note(f"Read sheet “{table.sheet}” of {path.name}, the largest of {quoted(table.sheets)} ({option}).")
    return table


def _named_sheet(path: Path, sheet: str | None, field: str) -> Table:
    """For the second cohort no sheet is guessed, because the likeliest one is the first cohort's."""
    table = read_file(path, sheet)
    if len(table.sheets) > 1 and not sheet:
        raise InputError(f"Say which of the sheets {quoted(table.sheets)} is for the second cohort.", field)
    return table
