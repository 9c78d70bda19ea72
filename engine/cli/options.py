"""From parsed options to the engine's settings and cohorts."""

from argparse import Namespace
from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

import pandas as pd

from ..base.errors import InputError, counted, quoted
from ..cohort import cells
from ..cohort.build import Reading, build_cohort
from ..cohort.columns import Columns
from ..cohort.data import Design
from ..cohort.guess import guess_columns
from ..cohort.ids import find_people
from ..cohort.table import Table, read_file
from .output import note

_SAME_NAME = (
    "sheet",
    "layout",
    "analyte",
    "value",
    "people_sheet",
    "people_id",
    "similar_ids",
    "stage",
    "falls",
    "id",
    "time",
    "status",
    "end",
    "diagnosis_at_zero",
    "time_unit",
    "date_order",
    "decimal",
    "missing",
    "case",
    "control",
)


@dataclass(frozen=True)
class FileReading(Reading):
    """With what `read_second` needs to read a second cohort."""

    arguments: Namespace
    people: Table | None


def read_cohort(arguments: Namespace, **more: object) -> FileReading:
    """Read FILE by the COLUMNS options, guess the rest, and say what was guessed."""
    table = _tables(arguments, arguments.sheet, arguments.people_sheet)
    options = {name: getattr(arguments, name) for name in _SAME_NAME}
    options |= {
        "markers": arguments.marker,
        "sex": arguments.sex_column,
        "covariates": getattr(arguments, "covariate", ()),
        "age": arguments.birth or arguments.entry_age or arguments.age,
        "age_kind": "birth" if arguments.birth else "entry" if arguments.entry_age else "visit",
    }
    columns = guess_columns(table, Columns.model_validate(options | more))
    columns = columns.replace(transforms=_transforms(arguments.transform, columns.markers))
    note(f"Columns: {columns.describe()}")
    stated = Design(kind=arguments.design or "unstated", control_fraction=arguments.control_fraction)
    return _read(arguments, table, columns, stated)


def read_exactly(arguments: Namespace, columns: Columns, stated: Design) -> FileReading:
    """Read FILE by roles that were saved earlier."""
    table = _tables(arguments, columns.sheet, columns.people_sheet)
    return _read(arguments, table, columns.replace(missing=(*columns.missing, *arguments.missing)), stated)


def read_second(first: FileReading) -> Reading | None:
    """The cohort of --validate, with the first's layout and columns. Its markers take their scale from the first."""
    arguments = first.arguments
    if not (path := arguments.validate):
        if any(value for name, value in vars(arguments).items() if name.startswith("validate_")):
            raise InputError("Give the second cohort's file (--validate), or leave out the options that describe it.")
        return None
    columns = first.columns.replace(
        missing=[code for code in first.columns.missing if code != "none"] + arguments.validate_missing,
        sheet=arguments.validate_sheet,
        people_id=first.columns.people_id or (first.columns.id if arguments.validate_people else None),
        transforms={marker.name: marker.transform for marker in first.cohort.markers},
    )
    people = first.people
    if arguments.validate_people:
        with _naming(arguments.validate_people):
            people = _named_sheet(arguments.validate_people, arguments.validate_people_sheet, "--validate-people-sheet")
    elif arguments.validate_people_sheet:
        raise InputError("Give the workbook that has the second cohort's people table (--validate-people).")
    with _naming(path):
        table = _named_sheet(path, columns.sheet, "--validate-sheet").with_people(people)
        is_first_again = path.samefile(arguments.file) and len(table.sheets) < 2
        if people and not (arguments.validate_people or is_first_again):
            _check_shared_people(table, people, first)
        try:
            return _built(table, columns, first.cohort.design, path)
        except cells.Question as question:
            raise InputError(str(question).replace("--missing", "--validate-missing")) from None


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
                f"{why} {cells.examples(ids, doubtful)}. Name the second cohort's people table (--validate-people), "
                "even if it is the same file."
            )


def _read(arguments: Namespace, table: Table, columns: Columns, stated: Design) -> FileReading:
    reading = _built(table, columns, stated, arguments.file)
    return FileReading(reading.cohort, reading.columns, reading.findings, arguments, table.people)


def _built(table: Table, columns: Columns, stated: Design, path: Path) -> Reading:
    reading = build_cohort(table, columns, stated)
    own = [one for one in reading.findings if one.action == "Set aside" and not one.in_people_table]
    if aside := sum(len(one.rows) for one in own):
        noun = "visit" if reading.columns.layout == "wide" else "row"
        note(f"Set aside {counted(aside, noun)} of {path.name}; `sojourn check` lists them.")
    return reading


def _tables(arguments: Namespace, sheet: str | None, people_sheet: str | None) -> Table:
    table = _largest_sheet(arguments.file, sheet, "--sheet")
    if not arguments.people:
        return table
    with _naming(arguments.people):
        return table.with_people(_largest_sheet(arguments.people, people_sheet, "--people-sheet"))


def _largest_sheet(path: Path, sheet: str | None, option: str) -> Table:
    table = read_file(path, sheet)
    if len(table.sheets) > 1 and not sheet:
        note(f"Read sheet “{table.sheet}” of {path.name}, the largest of {quoted(table.sheets)} ({option}).")
    return table


def _named_sheet(path: Path, sheet: str | None, option: str) -> Table:
    """For the second cohort no sheet is guessed, because the likeliest one is the first cohort's."""
    table = read_file(path, sheet)
    if len(table.sheets) > 1 and not sheet:
        raise InputError(f"Say which of the sheets {quoted(table.sheets)} is for the second cohort ({option}).")
    return table


@contextmanager
def _naming(path: Path) -> Iterator[None]:
    try:
        yield
    except InputError as error:
        raise InputError(f"In {path.name}: {error}") from None


def _transforms(options: list[str], markers: tuple[str, ...]) -> dict[str, str]:
    """`log` holds for all markers, and `AFP=log` for one, whichever comes first."""
    chosen: dict[str, str] = {}
    for marker, _, transform in sorted(
        (option.rpartition("=") for option in options), key=lambda parts: bool(parts[0])
    ):
        chosen |= dict.fromkeys([marker] if marker else markers, transform)
    return chosen
