"""Tables of any layout, seen as one row per visit or result. Every cell still knows its row in the user's file."""

import re
from collections import defaultdict
from collections.abc import Callable
from dataclasses import dataclass, field, replace
from functools import partial

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Ints
from ..base.errors import InputError, find_name, quoted
from . import cells
from .cells import BLANK, Column, Question
from .columns import Columns
from .ids import find_people
from .limits import MAX_COLUMNS, check_shape
from .people import word
from .rows import OF_PEOPLE, chosen_rows
from .table import Table
from .wide import repeats

VISIT_NUMBER = "(visit number)"
_SPACING = re.compile(r"[\s_]|-(?=\w)")  # CA 125, CA-125 and CA125 are one test


@dataclass(frozen=True, eq=False)
class Arranged:
    """Columns are made when asked for, because a laboratory's file may name hundreds of tests that are not wanted."""

    table: Table  # without the rows that the user chose not to read
    columns: Columns
    makers: dict[str, Callable[[], Column]]
    rows: Ints
    visits: Ints | None = None  # of a wide file: the number in the names of each visit's columns
    made: tuple[str, ...] = ()  # the columns that the layout gave rise to: stems, or tests
    after_value: tuple[str, ...] = ()  # with one row per result: all the columns, from the result's on
    joined: tuple[str, ...] = ()  # the columns of the people table
    person_at: Ints | None = None  # each row's position in the people table; -1 if it has none
    defined: dict[str, tuple[str, ...]] = field(default_factory=dict)  # markers of the user's own, and their columns

    @property
    def names(self) -> list[str]:
        return list(self.makers)

    def find(self, name: str) -> str:
        return find_name(name, [*self.names, *self.defined], "column")

    def sources(self, marker: str) -> tuple[str, ...]:
        """Its own column, the one that it renames, or the two of a ratio."""
        return self.defined.get(marker, (marker,))

    def column(self, name: str) -> Column:
        """With the cells that the user has said to read as something else."""
        written = self.as_written(name)
        if not (stated := {text: read_as(answer) for text, answer in self.answers(name).items()}):
            return written
        return cells.rewritten(written, lambda text: stated.get(text.casefold(), text))

    def as_written(self, name: str) -> Column:
        return (self.makers[name]() if name in self.makers else self.table.cells[name]).rename(name)

    def answers(self, name: str) -> dict[str, str]:
        """Those of `read_as` for this column, by the text that each is about. One for IDs must name their column."""
        columns, found = self.columns, {}
        names = {name, *([columns.value] if columns.value and name in self.made else [])}
        for answer in columns.read_as:
            said = answer.rpartition("=")[0].strip().casefold()
            text = min((said.removeprefix(f"{one.casefold()}:").strip() for one in names), key=len)
            if text != said or name.casefold() != str(columns.id).casefold():
                found["" if text == BLANK else text] = answer
        return found


def read_as(answer: str) -> str:
    """The cell that `TEXT=VALUE` stands for."""
    return "" if (value := answer.rpartition("=")[2].strip()) == "missing" else value


def arrange(table: Table, columns: Columns) -> Arranged:
    """Apply the layout and join the people table, as far as the roles chosen so far allow."""
    for text in (one.rpartition("=")[0] or one for one in columns.read_as):
        if text in columns.read_as or re.fullmatch(r"[-\d.,]{1,7}|\(blank\)", text):  # any column may hold these
            raise Question("read_as", f"Say in which column “{text}” is to be read as what, like this: AFP:0=0.5.")
    table = chosen_rows(table, columns)
    arranged = Arranged(table, columns, {name: table.cells[name].copy for name in table.names}, table.rows)
    if columns.layout == "wide":
        arranged = _stacked(table, columns)
    elif columns.analyte and columns.value:
        arranged = _spread(arranged, table.find(columns.analyte), table.find(columns.value))
    arranged = _joined(arranged, table.people, columns) if table.people else arranged
    return replace(arranged, defined=_defined(arranged, columns))


def _defined(arranged: Arranged, columns: Columns) -> dict[str, tuple[str, ...]]:
    """A marker that is called `free/total` needs no definition, if there are such columns."""
    known = {name.casefold(): name for name in arranged.names} | {name: name for name in arranged.names}

    def sources(formula: str) -> tuple[str, ...]:
        cuts = [[formula], *([formula[:at], formula[at + 1 :]] for at, sign in enumerate(formula) if sign == "/")]
        found = ([known.get(part.strip()) or known.get(part.strip().casefold(), "") for part in cut] for cut in cuts)
        return tuple(next(filter(all, found), ()))

    defined = {name: found for name in columns.markers if len(found := sources(name)) == 2}
    for text in columns.define:
        name, _, formula = text.partition("=")
        if not (found := sources(formula or name)) or name.strip().casefold() in known:
            raise Question(
                "define",
                f"“{text}” defines no new marker. Give a new name and two columns, like this: ratio=free/total. "
                f"The columns are {quoted(arranged.names, 20)}.",
            )
        defined[name.strip()] = found
    return defined


def _stacked(table: Table, columns: Columns) -> Arranged:
    """One row for each visit that has anything in its columns, and one for a person who has none."""
    repeated, unit, _ = repeats(table.names)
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
    rows, visit_numbers = table.rows[row], np.array(numbers)[place]

    def stack(stem: str) -> Column:
        side_by_side = table.cells.reindex(columns=[repeated[stem].get(n, "") for n in numbers], fill_value="")
        return pd.Series(side_by_side.to_numpy(dtype=object)[row, place], index=rows, dtype=str)

    numbered = {name for visits in repeated.values() for name in visits.values()}
    makers: dict[str, Callable[[], Column]] = {
        name: partial(table.cells[name].take, row) for name in table.names if name not in numbered
    }
    makers |= {stem: partial(stack, stem) for stem in repeated}
    counters = [VISIT_NUMBER, *([f"({unit})"] if unit else [])]
    makers |= dict.fromkeys(counters, lambda: pd.Series(visit_numbers, index=rows).astype(str))
    return Arranged(table, columns, makers, rows, visit_numbers, made=(*repeated, *counters))


def _spread(arranged: Arranged, analyte: str, value: str) -> Arranged:
    """A column for each test, whatever its letter case and spacing, which is empty on the rows of the others."""
    values = arranged.as_written(value)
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
    at = arranged.names.index(value)
    after = (*arranged.names[at:], *arranged.names[:at])
    return replace(arranged, makers=others | tests, made=tuple(tests), after_value=after)


def _joined(arranged: Arranged, people: Table, columns: Columns) -> Arranged:
    key = people.find(columns.people_id) if columns.people_id else None
    at = np.full(len(arranged.rows), -1)
    if key and columns.id:
        at = find_people(arranged.column(arranged.find(columns.id)), people.cells[key], columns.similar_ids)
    rows = pd.Index(np.append(people.rows, 0)[at], name=cells.PEOPLE_TABLE)

    def facts(name: str) -> Column:
        return pd.Series(np.append(people.cells[name].to_numpy(dtype=object), "")[at], index=rows, dtype=str)

    added = {
        name + OF_PEOPLE if name in arranged.makers else name: partial(facts, name)
        for name in people.names
        if name != key
    }
    return replace(arranged, makers=arranged.makers | added, joined=tuple(added), person_at=at)
