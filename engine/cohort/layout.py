"""Tables of any layout, seen as one row per visit or result. Every cell still knows its row in the user's file."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import partial

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Ints
from ..base.errors import InputError, find_name
from . import cells
from .cells import Column
from .columns import Columns
from .ids import find_people
from .limits import MAX_COLUMNS, check_shape
from .people import word
from .table import Table

VISIT_NUMBER = "(visit number)"
_SPACING = re.compile(r"[\s_]|-(?=\w)")  # CA 125, CA-125 and CA125 are one test
_REPEATED_NAME = re.compile(r"(.+) \(column \d+\)")
_BASELINE = re.compile(r"(?<![a-z])(baseline|bl)(?![a-z])", re.IGNORECASE)
_NUMBER_FIRST = re.compile(r"(?:v|t|visit|wave)[ _.]?(?P<visit>\d{1,4})[ _.:-]+(?P<stem>.+)", re.IGNORECASE)
_NUMBER_LAST = re.compile(
    r"(?P<stem>.+?)(?:[ _.-](?:v|t|visit|wave))?[ _.-]{0,3}(?P<visit>\d{1,4})(?P<unit> ?[(\[].*)?", re.IGNORECASE
)


@dataclass(frozen=True, eq=False)
class Arranged:
    """Columns are made when asked for, because a laboratory's file may name hundreds of tests that are not wanted."""

    makers: dict[str, Callable[[], Column]]
    rows: Ints
    visits: Ints | None = None  # of a wide file: the number in the names of each visit's columns
    made: tuple[str, ...] = ()  # the columns that the layout gave rise to: stems, or tests
    joined: tuple[str, ...] = ()  # the columns of the people table
    person_at: Ints | None = None  # each row's position in the people table; -1 if it has none

    @property
    def names(self) -> list[str]:
        return list(self.makers)

    def find(self, name: str) -> str:
        return find_name(name, self.names, "column")

    def column(self, name: str) -> Column:
        return self.makers[name]().rename(name)


def arrange(table: Table, columns: Columns) -> Arranged:
    """Apply the layout and join the people table, as far as the roles chosen so far allow."""
    arranged = Arranged({name: table.cells[name].copy for name in table.names}, _rows(table))
    if columns.layout == "wide":
        arranged = _stacked(table)
    elif columns.analyte and columns.value:
        arranged = _spread(arranged, table.find(columns.analyte), table.find(columns.value))
    return _joined(arranged, table.people, columns) if table.people else arranged


def _rows(table: Table) -> Ints:
    return table.cells.index.to_numpy()


def stems(names: list[str]) -> dict[str, dict[int, str]]:
    """The columns that repeat for each visit: `afp_1` and `afp_2` give `{"afp": {1: "afp_1", 2: "afp_2"}}`."""
    found: dict[str, dict[int, str]] = defaultdict(dict)
    spelling = {name.casefold(): name for name in names}
    for name in names:
        numbered = _BASELINE.sub("v0", name)
        if match := _REPEATED_NAME.fullmatch(name):
            stem, visit = match[1], len(found[match[1]]) + 2
        elif match := _NUMBER_FIRST.fullmatch(numbered) or _NUMBER_LAST.fullmatch(numbered):
            stem, visit = match["stem"] + (match.groupdict().get("unit") or ""), int(match["visit"])
        else:
            continue
        found[spelling.setdefault(stem.casefold(), stem)].setdefault(visit, name)
    for stem, visits in found.items():
        if stem in names and visits:  # `afp`, then `afp.1` or `afp_2`
            visits[min(visits) - 1] = stem
    return {stem: visits for stem, visits in found.items() if len(visits) > 1}


def _stacked(table: Table) -> Arranged:
    """One row for each visit that has anything in its columns, and one for a person who has none."""
    repeated = stems(table.names)
    if not repeated:
        raise InputError(
            "No columns repeat for each visit, as date_1, afp_1, date_2 and afp_2 would. Choose another layout.",
            "layout",
        )
    numbers = sorted({visit for visits in repeated.values() for visit in visits})
    filled = np.zeros((len(table.cells), len(numbers)), dtype=bool)
    for visits in repeated.values():
        for visit, name in visits.items():
            filled[:, numbers.index(visit)] |= ~cells.is_missing(table.cells[name])
    filled[:, 0] |= ~filled.any(axis=1)
    check_shape(int(filled.sum()), 1)
    row, place = np.nonzero(filled)
    rows, visit_numbers = _rows(table)[row], np.array(numbers)[place]

    def stack(stem: str) -> Column:
        side_by_side = table.cells.reindex(columns=[repeated[stem].get(n, "") for n in numbers], fill_value="")
        return pd.Series(side_by_side.to_numpy(dtype=object)[row, place], index=rows, dtype=str)

    numbered = {name for visits in repeated.values() for name in visits.values()}
    makers: dict[str, Callable[[], Column]] = {
        name: partial(table.cells[name].take, row) for name in table.names if name not in numbered
    }
    makers |= {stem: partial(stack, stem) for stem in repeated}
    makers[VISIT_NUMBER] = lambda: pd.Series(visit_numbers, index=rows).astype(str)
    return Arranged(makers, rows, visit_numbers, made=(*repeated, VISIT_NUMBER))


def _spread(arranged: Arranged, analyte: str, value: str) -> Arranged:
    """A column for each test, whatever its letter case and spacing, which is empty on the rows of the others."""
    values = arranged.column(value)
    codes, texts = pd.factorize(arranged.column(analyte))
    if len(texts) > MAX_COLUMNS:
        raise InputError(f"Column “{analyte}” names over {MAX_COLUMNS:,} tests. Choose another column.", "analyte")
    spellings: dict[str, list[int]] = defaultdict(list)
    for code, text in enumerate(texts):
        spellings[_SPACING.sub("", word(text))].append(code)
    spellings.pop("", None)

    def results(own: list[int]) -> Column:
        chosen: Bools = np.isin(codes, own)
        return values.where(chosen, "")

    tests = {}
    for own in spellings.values():
        name = " ".join(texts[own[0]].split())
        tests[f"{name} (test)" if name in arranged.makers else name] = partial(results, own)
    others = {name: make for name, make in arranged.makers.items() if name not in (analyte, value)}
    return replace(arranged, makers=others | tests, made=tuple(tests))


def _joined(arranged: Arranged, people: Table, columns: Columns) -> Arranged:
    key = people.find(columns.people_id) if columns.people_id else None
    at = np.full(len(arranged.rows), -1)
    if key and columns.id:
        at = find_people(arranged.column(arranged.find(columns.id)), people.cells[key], columns.similar_ids)
    rows = pd.Index(np.append(_rows(people), 0)[at], name=cells.PEOPLE_TABLE)

    def facts(name: str) -> Column:
        return pd.Series(np.append(people.cells[name].to_numpy(dtype=object), "")[at], index=rows, dtype=str)

    added = {
        f"{name} (people table)" if name in arranged.makers else name: partial(facts, name)
        for name in people.names
        if name != key
    }
    return replace(arranged, makers=arranged.makers | added, joined=tuple(added), person_at=at)
