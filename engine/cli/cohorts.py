"""From the COLUMNS options to cohorts."""

import re
from argparse import Namespace
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import Any

import pandas as pd

from ..base.errors import InputError, UnknownNameError, quoted, within
from ..cohort import cells
from ..cohort.build import Reading, build_cohort
from ..cohort.columns import Columns
from ..cohort.data import Design
from ..cohort.guess import guess_columns
from ..cohort.ids import find_people
from ..cohort.layout import VISIT_NUMBER
from ..cohort.options import ANSWER_OPTIONS
from ..cohort.reading import age_of, columns_of, design_of, tables_of, with_transforms
from ..cohort.rows import OF_PEOPLE
from ..cohort.table import Table, read_file
from ..cohort.wide import repeats
from .output import note

ANSWERS = (  # what may be said of a file beside the roles that were saved for it
    *(name for name in ANSWER_OPTIONS if name != "ignore"),
    *("only", "transforms", "case", "control"),
)
_SPELLINGS: dict[str, tuple[str, ...]] = {  # each role, and what holds only as long as its column is the same
    **dict.fromkeys(("id", "stage", "sex", "last_seen", "people_id"), ()),
    **dict.fromkeys(("analyte", "value"), ("layout",)),
    "time": ("layout", "time_unit", "date_order", "decimal", "diagnosis_at_zero", "before_diagnosis"),
    "status": ("case", "control", "competing"),
    "end": ("end_unit",),
    "age": ("age_kind",),
}
_LISTS_THAT_GROW = ("missing", "read_as", "units", "only", "ignore", "define")


def _options(given: Mapping[str, Any]) -> dict[str, Any]:
    transforms = dict(option.rpartition("=")[::2] for option in given.get("transforms") or ())
    return dict(given) | {"sex": given["sex_column"], "transforms": transforms}


def _with(columns: Columns, options: Mapping[str, Any]) -> Columns:
    given = {name: one for name, one in (dict(options) | age_of(options)).items() if one and name != "transforms"}
    grown = {name: (*getattr(columns, name), *given.get(name, ())) for name in _LISTS_THAT_GROW}
    return with_transforms(Columns.of(columns, given, grown), options.get("transforms"))


def read_cohort(arguments: Namespace, roles: Mapping[str, Any] | None = None) -> Reading:
    """Read FILE by the COLUMNS options, guess the rest, and say what was guessed."""
    options = _options(vars(arguments)) | dict(roles or {})
    named = {name.casefold() for name in arguments.markers or ()}
    if named and (others := [name for name in options["markers"] if name.casefold() not in named]):
        raise InputError(f"The rule reads {quoted(others)}. Say if another column is to stand for it.", "match")
    columns = columns_of(table := _tables(arguments, arguments.sheet, arguments.people_sheet), options)
    note(f"Columns: {columns.describe()}")
    reading = _built(table, columns, design_of(options), arguments.file).marked(arguments.simulated)
    falling = () if options.get("fits") else options.get("falling") or ()  # a report's fits do not follow --falling
    return reading.with_directions_checked(falling)


def read_exactly(arguments: Namespace, columns: Columns, design: Design) -> Reading:
    """Read FILE by roles that were saved earlier."""
    table, options = _tables(arguments, columns.sheet, columns.people_sheet), _options(vars(arguments))
    return _built(table, _with(columns, {name: options[name] for name in ANSWERS}), design, arguments.file)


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
    sheet, people_sheet = (given[name] or getattr(own, name, None) for name in ("sheet", "people_sheet"))
    people_file = given["people"] or (
        path if given["people_sheet"] or (people_sheet and not arguments.people) else None
    )
    shares_people = bool(arguments.people and (own or first.columns).people_id and not people_file)
    people = read_file(arguments.people, first.columns.people_sheet) if shares_people else None
    try:
        if people_file:
            with within(f"In {people_file.name}"):
                people = _named_sheet(people_file, people_sheet, "people_sheet")
        with within(f"In {path.name}"):
            table, options = _named_sheet(path, sheet, "sheet").with_people(people), _options(given)
            columns = _with(own, options) if own else _like_the_first(table, first, options)
            if people and shares_people and not (path.samefile(arguments.file) and len(table.sheets) < 2):
                _check_shared_people(table, people, columns, first)
            is_stated = given["design"] or given["control_fraction"]
            second = _built(table, columns, design_of(given) if is_stated else design or first.cohort.design, path)
            return _with_covariates_named_as(first.columns, second)
    except InputError as error:
        error.fields = tuple(f"validate_{one}" if one.partition("=")[0] in given else one for one in error.fields)
        raise


def _like_the_first(table: Table, first: Reading, options: Mapping[str, Any]) -> Columns:
    """The first cohort's roles and spellings, as far as this table has its columns. The rest is guessed."""
    known, own_markers = first.columns, options["markers"] or ()
    if len(own_markers) > len(known.markers):
        raise InputError(f"Name one column for each of the markers {quoted(known.markers)}, in that order.", "markers")
    renamed = {name: own for name, own in zip(known.markers, own_markers, strict=False) if own.lower() != name.lower()}
    names = {name.casefold() for name in (*table.names, *(table.people.names if table.people else ()))}
    names |= {stem.casefold() for stem in repeats(table.names).stems} | {VISIT_NUMBER}
    names |= {name + OF_PEOPLE for name in names}
    lapsed = [role for role in _SPELLINGS if options[role]]
    lapsed += [role for role in _SPELLINGS if (name := getattr(known, role)) and name.casefold() not in names]
    lapsed += [field for role in lapsed for field in _SPELLINGS[role]]
    corrections = {one for one in first.personal_answers if re.search(r"\d.*=", one)}  # of someone's date, result or ID
    columns = Columns.of(
        known,
        dict.fromkeys([*lapsed, "sheet", "people_sheet", "swapped_dates", "short_rows", "accept_losses"]),
        missing=[code for code in known.missing if code != "none"],
        read_as=[one for one in known.read_as if one not in corrections],
        only=[one for one in known.only if one.partition("=")[0].casefold() in names],
        define=[
            *(one for one in known.define if one.partition("=")[0] not in renamed),
            *(f"{name}={own}" for name, own in renamed.items()),
        ],
        transforms={marker.name: marker.transform for marker in first.cohort.markers},
    )
    try:
        columns = guess_columns(table, _with(columns, dict(options) | {"markers": None}))
    except UnknownNameError as error:
        error.fields = ("markers",) if error.name in known.markers else error.fields
        raise
    if lapsed:
        note(f"Columns of the second cohort: {columns.describe()}")
    return columns


def _with_covariates_named_as(first: Columns, second: Reading) -> Reading:
    own = second.columns
    pairs = [(own.sex, first.sex), (own.age_covariate, first.age_covariate)]
    pairs += zip(own.covariates, first.covariates, strict=False)
    found = second.cohort.covariates
    added = {name: found[other] for other, name in pairs if name and other in found and name not in found}
    return replace(second, cohort=replace(second.cohort, covariates=found | added))


def _check_shared_people(table: Table, people: Table, columns: Columns, first: Reading) -> None:
    """Two studies may number their people alike, and then the second would get the first's outcomes."""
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
    if rest := reading.describe_rest():
        note(rest)
    if reading.set_aside:
        note(f"{reading.describe_set_aside()} of {path.name}; `sojourn check` lists them.")
    return reading


def _tables(arguments: Namespace, sheet: str | None, people_sheet: str | None) -> Table:
    table = tables_of(arguments.file, arguments.people, sheet, people_sheet)
    for one, named, option in ((table, sheet, "--sheet"), (table.people, people_sheet, "--people-sheet")):
        if one and len(one.sheets) > 1 and not named:
            note(f"Read sheet “{one.sheet}”, the largest of {quoted(one.sheets)} ({option}).")
    return table


def _named_sheet(path: Path, sheet: str | None, field: str) -> Table:
    """For the second cohort no sheet is guessed, because the likeliest one is the first cohort's."""
    table = read_file(path, sheet)
    if len(table.sheets) > 1 and not sheet:
        raise InputError(f"Say which of the sheets {quoted(table.sheets)} is for the second cohort.", field)
    return table
