"""From parsed options to the engine's settings and cohorts."""

from argparse import Namespace
from pathlib import Path

from ..cohort.build import Reading, build_cohort
from ..cohort.columns import Columns
from ..cohort.data import Design
from ..cohort.guess import guess_columns
from ..cohort.table import read_file
from ..errors import InputError, counted
from .output import note

_SAME_NAME = (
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


def read_cohort(arguments: Namespace, **more: object) -> Reading:
    """Read FILE by the COLUMNS options, guess the rest, and say what was guessed."""
    table = read_file(arguments.file)
    options = {name: getattr(arguments, name) for name in (*_SAME_NAME, "age", "stage", "falls")}
    options |= {
        "markers": arguments.marker,
        "sex": arguments.sex_column,
        "covariates": getattr(arguments, "covariate", ()),
    }
    columns = guess_columns(table, Columns.model_validate(options | more))
    columns = columns.replace(transforms=_transforms(arguments.transform, columns.markers))
    note(f"Columns: {columns.describe()}")
    return _noted(build_cohort(table, columns, design(arguments)), arguments.file)


def read_like(path: Path, first: Reading) -> Reading:
    """A second file with the same columns. Its markers take their scale from the first."""
    columns = first.columns.replace(transforms={marker.name: marker.transform for marker in first.cohort.markers})
    try:
        return _noted(build_cohort(read_file(path), columns, first.cohort.design), path)
    except InputError as error:
        raise InputError(f"In {path.name}: {error}") from None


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
    if aside := sum(len(finding.rows) for finding in reading.findings if finding.action == "Set aside"):
        note(f"Set aside {counted(aside, 'row')} of {path.name}; `sojourn check` lists them.")
    return reading
