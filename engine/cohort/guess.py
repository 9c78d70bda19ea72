"""A table's layout and roles, from its columns' names and contents; or a question."""

from dataclasses import replace
from typing import NamedTuple

import pandas as pd

from . import cells
from .cells import Question
from .columns import Columns
from .doubts import check_meanings
from .ids import person_of_row
from .layout import arrange
from .profile import SAMPLE_ROWS, Profile, named, only_named
from .results import is_logged
from .roles import Guesser, rivals
from .table import Table
from .wide import repeats

_FEW_KINDS = 6


class Guess(NamedTuple):
    columns: Columns  # a role that has no likely column, or several, is empty
    questions: list[Question]  # about the roles that have several
    profile: Profile


def guess_columns(table: Table, given: Columns) -> Columns:
    """Fill in the layout and the roles that `given` leaves out, or ask about them."""
    found = guess(table, given)
    if found.questions:
        raise found.questions[0]
    check_meanings(found.profile, found.columns, status_is_chosen=bool(given.status))
    return found.columns


def confirm(table: Table, columns: Columns) -> None:
    """Ask what `guess_columns` would, of roles that a user has seen. Those left empty stay so."""
    found = guess(table, columns)
    if found.questions:
        raise found.questions[0]
    if (name := found.columns.last_seen) and columns.end and not columns.last_seen:
        raise Question(
            "last_seen",
            f"Column “{columns.end}” is empty for people who have a time in “{name}”. Say whether that is their last "
            "follow-up.",
            f"last_seen={name}",
            f"ignore={name}",
        )
    check_meanings(found.profile, columns, status_is_chosen=False)


def guess(table: Table, given: Columns) -> Guess:
    top = table.cells.head(SAMPLE_ROWS)
    free = given.replace(only=()).unused(top.columns)
    people = [given.id] if given.id else _people(top[free], not _is_wide(top, given))
    given = _with_layout(table, given.replace(id=people[0] if people else None))
    if table.people and not given.people_id:
        given = given.replace(people_id=_key(table.people, table, given.id))
    arranged = arrange(table, given)
    roles = given.replace(covariates=()).resolve(arranged.find)  # the covariate `age` may come from a guess
    guesser = Guesser(Profile(table, roles), roles.replace(covariates=given.covariates))
    columns = guesser.guess()
    markers = roles.markers or [name for name in columns.markers if (name,) not in arranged.defined.values()]
    markers = tuple(dict.fromkeys((*markers, *arranged.defined)))
    logged = {name: "none" for name in markers if is_logged(name, arranged.sources(name))}
    columns = columns.replace(markers=markers, transforms=logged | columns.transforms)
    if len(people) > 1:
        return Guess(columns.replace(id=None), [rivals("id", people)], guesser.profile)
    needs_outcomes = columns.status or not columns.no_outcomes
    return Guess(columns, [one for one in guesser.questions if needs_outcomes or one.field == "time"], guesser.profile)


def _people(top: pd.DataFrame, repeats: bool = True) -> list[str]:
    """The column of IDs, and any rivals. Of those that are named alike, it is the finest that still groups rows."""
    likely = [name for name in top.columns if named(name, "id") and not named(name, "age", "sex", "birth", "time")]
    unnamed = [name for name in top.columns[:2] if _may_identify(top[name]) and top[name].is_unique != repeats]
    groups = {name: person_of_row(top[name]) for name in (*likely, *unnamed) if (top[name] != "").any()}
    sizes = {name: int(codes.max()) + 1 for name, codes in groups.items()}

    def faults(name: str) -> tuple[bool, ...]:
        """The gravest first."""
        is_plain = name in likely and only_named(name, "id", "of an id")
        return (
            named(name, "not a person", "outcome", "status", "group"),
            sizes[name] < min(2 if is_plain else _FEW_KINDS, max(sizes.values())),  # as a study, or a type of patient
            name not in likely,
            (sizes[name] == len(top)) == repeats,
            not is_plain,
        )

    best = [name for name in groups if faults(name) == min(map(faults, groups))]
    if not best or best[0] not in likely:
        return best[:1]
    finest = max(best, key=sizes.__getitem__)
    return [finest, *(name for name in best if pd.Series(groups[name]).groupby(groups[finest]).nunique().max() > 1)]


def _may_identify(column: cells.Column) -> bool:
    roles = ("time", "age", "sex", "analyte", "value", "outcome", "status", "group", "end", "stage")
    has_decimals = (cells.rough_numbers(column) % 1 > 0).any()
    return bool(column.iloc[0]) and not (named(str(column.name), *roles) or has_decimals or cells.holds_dates(column))


def _key(people: Table, table: Table, id: str | None) -> str:
    """The people table's column of IDs: the one of the same name, or else the one that shares most IDs."""
    if same := [name for name in people.names if name.casefold() == str(id).casefold()]:
        return same[0]
    ids = table.cells[table.find(id)].head(SAMPLE_ROWS).unique() if id else []
    likely = _people(people.cells.head(SAMPLE_ROWS), repeats=False)
    return max(people.names, key=lambda name: (people.cells[name].drop_duplicates().isin(ids).sum(), name in likely))


def _with_layout(table: Table, given: Columns) -> Columns:
    top = table.cells.head(SAMPLE_ROWS)
    if given.layout in ("visits", "wide"):
        return given
    names = [name for name in top.columns if name not in given.ignore and not named(name, "time")]
    tests = (n for n in names if named(n, "analyte") and not named(n, "id", "value") and cells.holds_words(top[n]))
    values = (n for n in names if named(n, "value") and not named(n, "id") and not cells.holds_words(top[n]))
    analyte, value = given.analyte or next(tests, None), given.value or next(values, None)
    if given.analyte and not value:  # the one column that would be a marker
        markers = guess(replace(table, cells=top, people=None), Columns(layout="visits", id=given.id)).columns.markers
        value = markers[0] if len(markers) == 1 else None
    is_said = given.layout or given.analyte or given.value
    if is_said or (analyte and value and not (value in given.markers and top[analyte].nunique() == 1)):
        return given.replace(layout="results", analyte=analyte, value=value)
    return given.replace(layout="wide" if _is_wide(top, given) else "visits")


def _is_wide(top: pd.DataFrame, given: Columns) -> bool:
    """Whether people have one row each, on which a time and something else repeat, or names count the visits."""
    stems, _, are_marked = repeats(list(top.columns))
    ids = next((top[name] for name in top.columns if name.casefold() == str(given.id).casefold()), top.iloc[:, 0])
    timed = any(
        named(stem, "time", "age") or stem == given.time or cells.holds_dates(top[visits[min(visits)]])
        for stem, visits in stems.items()
    )
    return ((timed and len(stems) > 1) or are_marked) and ids.nunique() > 0.9 * len(ids)
