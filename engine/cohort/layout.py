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
from .audit import Audit
from .cells import BLANK, Column, Question
from .columns import Columns
from .grammar import MISSING
from .ids import find_people
from .limits import MAX_COLUMNS, check_shape
from .people import word
from .table import Table
from .wide import repeats

VISIT_NUMBER, OF_PEOPLE = "(visit number)", " (people table)"
_SPACING = re.compile(r"[\s_]|-(?=\w)")  # CA 125, CA-125 and CA125 are one test


@dataclass(frozen=True, eq=False)
class Arranged:
    """Columns are made when asked for, because a laboratory's file may name hundreds of tests that are not wanted."""

    table: Table  # without the rows that the user chose not to read
    makers: dict[str, Callable[[], Column]]
    rows: Ints
    visits: Ints | None = None  # of a wide file: the number in the names of each visit's columns
    made: tuple[str, ...] = ()  # the columns that the layout gave rise to: stems, or tests
    after_value: tuple[str, ...] = ()  # with one row per result: all the columns, from the result's on
    joined: tuple[str, ...] = ()  # the columns of the people table
    person_at: Ints | None = None  # each row's position in the people table; -1 if it has none
    defined: dict[str, tuple[str, ...]] = field(default_factory=dict)  # markers of the user's own, and their columns
    read_as: tuple[str, ...] = ()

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
        written, stated = self.as_written(name), self.stated(name)
        return cells.rewritten(written, lambda text: stated.get(text.casefold(), text)) if stated else written

    def as_written(self, name: str) -> Column:
        return self.makers[name]().rename(name)

    def stated(self, name: str) -> dict[str, str]:
        """What each text of this column is to be read as."""
        pairs = (one.rpartition("=")[::2] for one in self.read_as)
        own = {text.strip().casefold().removeprefix(f"{name.casefold()}:"): value.strip() for text, value in pairs}
        return {"" if text == BLANK else text: "" if value == "missing" else value for text, value in own.items()}


def arrange(table: Table, columns: Columns) -> Arranged:
    """Apply the layout and join the people table, as far as the roles chosen so far allow."""
    for text in (one.rpartition("=")[0] or one for one in columns.read_as):
        if text in columns.read_as or re.fullmatch(r"[-\d.,]{1,7}|\(blank\)", text):  # any column may hold these
            raise Question("read_as", f"Say in which column “{text}” is to be read as what, like this: AFP:0=0.5.")
    table = _chosen_rows(table, columns)
    arranged = Arranged(table, {name: table.cells[name].copy for name in table.names}, _rows(table))
    if columns.layout == "wide":
        arranged = _stacked(table)
    elif columns.analyte and columns.value:
        arranged = _spread(arranged, table.find(columns.analyte), table.find(columns.value))
    arranged = _joined(arranged, table.people, columns) if table.people else arranged
    return replace(arranged, defined=_defined(arranged, columns), read_as=columns.read_as)


def _chosen_rows(table: Table, columns: Columns) -> Table:
    """Of both tables. A column is the people table's if only that has it, or if its name says so."""
    own: dict[str, set[str]] = defaultdict(set)
    of_people: dict[str, set[str]] = defaultdict(set)
    for name, _, value in (one.partition("=") for one in columns.only):
        if table.people and name.strip().casefold() not in map(str.casefold, table.names):
            of_people[table.people.find(name.removesuffix(OF_PEOPLE))].add(word(value) or BLANK)
        else:
            own[table.find(name)].add(word(value) or BLANK)
    skip_short = columns.short_rows == "skip"
    return _with_only(table, own, skip_short).with_people(
        table.people and _with_only(table.people, of_people, skip_short)
    )


def _with_only(table: Table, wanted: dict[str, set[str]], skip_short: bool) -> Table:
    audit = Audit(_rows(table))
    audit.set_aside(np.isin(audit.rows, table.short if skip_short else ()), "The row has too few cells")
    for name, values in wanted.items():
        said = cells.rewritten(table.cells[name], lambda text: BLANK if word(text) in MISSING else word(text))
        if (absent := values - set(said.unique())) and not table.is_sample:
            choices = quoted(text or BLANK for text in table.cells[name].unique())
            raise Question("only", f"Column “{name}” never says {quoted(absent)}. Choose among {choices}.")
        audit.set_aside(~said.isin(values).to_numpy(), f"{name} is not {quoted(sorted(values))}")
    if not audit.kept.any() and not table.is_sample:
        raise Question("only", "No row meets all those conditions. Leave one out.")
    if not (audit.findings and audit.kept.any()):
        return table
    return replace(table, cells=table.cells[audit.kept], findings=(*table.findings, *audit.findings))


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


def _rows(table: Table) -> Ints:
    return table.cells.index.to_numpy()


def _stacked(table: Table) -> Arranged:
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
    rows, visit_numbers = _rows(table)[row], np.array(numbers)[place]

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
    return Arranged(table, makers, rows, visit_numbers, made=(*repeated, *counters))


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
    at = arranged.names.index(value)
    after = (*arranged.names[at:], *arranged.names[:at])
    return replace(arranged, makers=others | tests, made=tuple(tests), after_value=after)


def _joined(arranged: Arranged, people: Table, columns: Columns) -> Arranged:
    key = people.find(columns.people_id) if columns.people_id else None
    at = np.full(len(arranged.rows), -1)
    if key and columns.id:
        at = find_people(arranged.column(arranged.find(columns.id)), people.cells[key], columns.similar_ids)
    rows = pd.Index(np.append(_rows(people), 0)[at], name=cells.PEOPLE_TABLE)

    def facts(name: str) -> Column:
        return pd.Series(np.append(people.cells[name].to_numpy(dtype=object), "")[at], index=rows, dtype=str)

    added = {
        name + OF_PEOPLE if name in arranged.makers else name: partial(facts, name)
        for name in people.names
        if name != key
    }
    return replace(arranged, makers=arranged.makers | added, joined=tuple(added), person_at=at)
