"""From parsed options to the engine's settings and cohorts."""

from argparse import Namespace
from dataclasses import dataclass
from pathlib import Path

from ..cohort.build import Reading, build_cohort
from ..cohort.columns import Columns
from ..cohort.data import Design
from ..cohort.guess import guess_columns
from ..cohort.table import Table, read_file
from ..errors import InputError, counted, quoted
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
    "case",
    "control",
)


@dataclass(frozen=True)
class FileReading(Reading):
    people: Table | None  # which also serves a second file


def read_cohort(arguments: Namespace, **more: object) -> FileReading:
    """Read FILE by the COLUMNS options, guess the rest, and say what was guessed."""
    table = _table(arguments.file, arguments.sheet, "--sheet").with_people(_people(arguments))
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
    return _read(table, columns, design(arguments), arguments.file)


def read_exactly(arguments: Namespace, columns: Columns, stated: Design) -> FileReading:
    """Read FILE by roles that were saved earlier."""
    people = read_file(arguments.people, columns.people_sheet) if arguments.people else None
    return _read(read_file(arguments.file, columns.sheet).with_people(people), columns, stated, arguments.file)


def _read(table: Table, columns: Columns, stated: Design, path: Path) -> FileReading:
    reading = _noted(build_cohort(table, columns, stated), path)
    return FileReading(reading.cohort, reading.columns, reading.findings, table.people)


def read_like(path: Path, first: FileReading) -> Reading:
    """A second file with the same layout, columns and people table. Its markers take their scale from the first."""
    columns = first.columns.replace(transforms={marker.name: marker.transform for marker in first.cohort.markers})
    try:
        table = _table(path, columns.sheet, "--sheet").with_people(first.people)
        return _noted(build_cohort(table, columns, first.cohort.design), path)
    except InputError as error:
        shared = " The one people table (--people) must list the people of both files." * bool(first.people)
        raise InputError(f"In {path.name}: {error}{shared}") from None


def _table(path: Path, sheet: str | None, option: str) -> Table:
    table = read_file(path, sheet)
    if len(table.sheets) > 1 and not sheet:
        note(f"Read sheet “{table.sheet}” of {path.name}, the largest of {quoted(table.sheets)} ({option}).")
    return table


def _people(arguments: Namespace) -> Table | None:
    try:
        return _table(arguments.people, arguments.people_sheet, "--people-sheet") if arguments.people else None
    except InputError as error:
        raise InputError(f"In {arguments.people.name}: {error}") from None


def design(arguments: Namespace) -> Design:
    return Design(kind=arguments.design or "unstated", control_fraction=arguments.control_fraction)


def _transforms(options: list[str], markers: tuple[str, ...]) -> dict[str, str]:
    """`log` holds for all markers, and `AFP=log` for one, whichever comes first."""
    chosen: dict[str, str] = {}
    for marker, _, transform in sorted(
        (option.rpartition("=") for option in options), key=lambda parts: bool(parts[0])
    ):
        chosen |= dict.fromkeys([marker] if marker else markers, transform)
    return chosen


def _noted(reading: Reading, path: Path) -> Reading:
    own = [one for one in reading.findings if one.action == "Set aside" and not one.in_people_table]
    if aside := sum(len(one.rows) for one in own):
        noun = "visit" if reading.columns.layout == "wide" else "row"
        note(f"Set aside {counted(aside, noun)} of {path.name}; `sojourn check` lists them.")
    return reading
