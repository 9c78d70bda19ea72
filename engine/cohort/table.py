"""From a delimited file, a workbook or a DataFrame to a table of text."""

import csv
import io
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence
from dataclasses import dataclass, replace
from datetime import date
from itertools import islice, takewhile
from pathlib import Path

import numpy as np
import pandas as pd
from charset_normalizer import from_bytes
from numpy.typing import NDArray
from python_calamine import CellError

from ..base.arrays import Ints
from ..base.errors import InputError, find_name, some
from . import grammar
from .audit import Audit, Finding
from .grammar import MISSING
from .limits import MAX_BYTES, TOO_LARGE, check_shape
from .workbook import read_sheet

_TOP_ROWS = 200  # the separator and the header are looked for in these
_SUMMARY = re.compile(r"(grand )?(totals?|sum|summe|gesamt|mean|average|median|count):?", re.IGNORECASE)
_Grid = list[NDArray[np.object_]]  # columns of trimmed text


@dataclass(frozen=True, eq=False)
class Table:
    """Trimmed text cells, indexed by row number as a spreadsheet shows it. Empty rows are gone."""

    cells: pd.DataFrame
    separator: str  # empty unless the table came from delimited text
    findings: tuple[Finding, ...] = ()  # the rows that were left out for not being data
    short: tuple[int, ...] = ()  # the odd rows that have fewer cells than the rest
    sheet: str | None = None
    sheets: tuple[str, ...] = ()  # all those of its workbook
    is_sample: bool = False  # of a larger table, for guessing
    people: "Table | None" = None  # a second table, with one row per person

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    @property
    def rows(self) -> Ints:
        return self.cells.index.to_numpy()

    def find(self, name: str) -> str:
        return find_name(name, self.names, "column")

    def with_people(self, people: "Table | None") -> "Table":
        return replace(self, people=people)


def read_file(path: Path, sheet: str | None = None) -> Table:
    """Read a table from disk."""
    with path.open("rb") as file:
        return read_table(file.read(MAX_BYTES + 1), sheet)


def read_table(data: bytes, sheet: str | None = None) -> Table:
    """Read a workbook's sheet, or text with any usual encoding and separator, below any title rows."""
    if len(data) > MAX_BYTES:
        raise InputError(TOO_LARGE)
    if data.startswith(b"\xd0\xcf\x11\xe0"):
        raise InputError("This is an old or password-protected workbook. Save it as plain xlsx or CSV, and use that.")
    if not data.startswith(b"PK\x03\x04"):
        return _delimited(data)
    found = read_sheet(data, sheet)
    grid = [_texts(map(_as_text, column)) for column in zip(*found.rows, strict=True)]
    return replace(_below_header(grid, ""), sheet=found.name, sheets=found.names)


def table_from_frame(frame: pd.DataFrame) -> Table:
    """A DataFrame as a table. A named index becomes a column, and rows are numbered from 0, as by `iloc`."""
    frame = frame.reset_index(drop=not any(frame.index.names), allow_duplicates=True)
    check_shape(*frame.shape)
    grid = [_texts(map(_as_text, column.astype(object).where(column.notna(), ""))) for _, column in frame.items()]
    return _named(grid, [_as_text(name).strip() for name in frame.columns], 0, "")


def _as_text(value: object) -> str:
    """A typed cell, written so that it can be read in only one way."""
    if isinstance(value, float):
        text = str(value).removesuffix(".0")
        return text + "0" if text[-4:-3] == "." else text  # or 1.234 could pass for a thousand and more
    if isinstance(value, date):
        return str(value).removesuffix(" 00:00:00")
    return _tidy(value.value if isinstance(value, CellError) else str(value))


def _tidy(text: str) -> str:
    """Without differences that cannot be seen: how accents are stored, and marks of no width."""
    return unicodedata.normalize("NFC", text).replace("\ufeff", "").replace("\u200b", "")


def _texts(cells: Iterable[str]) -> NDArray[np.object_]:
    return np.array(list(map(str.strip, cells)), dtype=object)


def _decoded(data: bytes) -> str:
    """What is valid as UTF-8 is UTF-8, however few signs show it."""
    matches = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"], threshold=1)
    match = next((one for one in matches if "utf_8" in one.could_be_from_charset), matches.best())
    if match is None or "\0" in str(match):
        raise InputError("This file is not readable text. Save it as “CSV UTF-8”, and use that file.")
    return _tidy(str(match)).replace("\r\n", "\n").replace("\r", "\n")


def _delimited(data: bytes) -> Table:
    lines = max(data.count(b"\n"), data.count(b"\r"))
    check_shape(lines - _TOP_ROWS, 1)
    text = _decoded(data)
    try:
        separator, top = max(((mark, _top_rows(text, mark)) for mark in "\t;,|"), key=lambda pair: _fit(pair[1]))
    except csv.Error:
        raise InputError("A quotation mark near the top of the file is never closed. Remove or close it.") from None
    width, lines = max(map(len, top), default=0), text.count("\n")
    check_shape(lines - _TOP_ROWS, width)
    grid = _parsed(text, separator, width) if width > 1 else []
    if grid and len(grid[0]) < lines:
        _refuse_swallowed_rows(grid, separator)
    table = _below_header(grid, separator)
    return replace(table, short=_short_rows(table, text)) if len(grid[0]) >= lines else table


def _short_rows(table: Table, text: str) -> tuple[int, ...]:
    """Some programs leave out the empty cells that end a row. Where it is rare, a cell may be lost from the middle."""
    rows, mark = table.cells.index[np.asarray(table.cells.iloc[:, -1]) == ""], table.separator
    lines, marks = text.split("\n") if len(rows) else [], len(table.names) - 1
    short = tuple(row for row in rows if 0 < lines[row - 1].count(mark) < marks)
    return short if len(short) <= max(1, len(table.cells) / 20) else ()


def _top_rows(text: str, separator: str) -> list[list[str]]:
    rows = csv.reader(io.StringIO(text[:4_000_000]), delimiter=separator, skipinitialspace=True)
    try:
        return list(islice(rows, _TOP_ROWS))
    except csv.Error:  # an overlong cell, which under another separator may be a whole row of short ones
        if '"' in text[:4_000_000]:
            raise
        return []


def _fit(rows: list[list[str]]) -> tuple[int, int]:
    """How well a separator fits: the most rows that it splits into one same number of cells, and that number."""
    widths = Counter(len(row) for row in rows if len(row) > 1)
    return max(((count, width) for width, count in widths.items()), default=(0, 0))


def _parsed(text: str, separator: str, width: int) -> _Grid:
    full_row = separator * (width - 1) + "\n"  # pandas takes the width from the first row, and an index from any excess
    try:
        cells = pd.read_csv(
            io.BytesIO((full_row + text).encode()),
            sep=separator,
            names=list(range(width)),
            dtype=object,
            na_filter=False,
            skip_blank_lines=False,
            skipinitialspace=True,
        )
    except pd.errors.ParserError as error:
        if "out of memory" in str(error):
            raise MemoryError from None
        if line := re.search(r"in line (\d+)", str(error)):
            raise _too_many_cells(str(int(line[1]) - 1)) from None
        line = re.search(r"at row (\d+)", str(error))
        raise _unclosed_quote(f"on row {line[1]}" if line else "in the file") from None
    return [_texts(column.to_numpy()[1:]) for _, column in cells.items()]


def _refuse_swallowed_rows(grid: _Grid, separator: str) -> None:
    """Two stray quotation marks make one cell of all the rows between them."""
    for column in grid:
        for row, text in enumerate(column, 1):
            if "\n" in text and text.count(separator) >= (len(grid) - 1) * text.count("\n"):
                raise _unclosed_quote(f"on row {row}")


def _unclosed_quote(where: str) -> InputError:
    return InputError(f"A quotation mark {where} is never closed. Remove or close it.")


def _too_many_cells(rows: str) -> InputError:
    return InputError(
        f"There are more cells than column names on row {rows}. Name the extra column or, if a value holds the "
        "separator, as a decimal comma can, put that value in quotation marks."
    )


def _below_header(grid: _Grid, separator: str) -> Table:
    """The header is the first row that is nearly as full as any."""
    top = list(zip(*(column[:_TOP_ROWS] for column in grid), strict=True))
    filled = [sum(map(bool, row)) for row in top]
    if max(filled, default=0) < 2:
        raise InputError("The file holds no table. It needs a row of column names, then one row per visit.")
    position = next(i for i, count in enumerate(filled) if count >= max(2, 0.7 * max(filled)))
    if sum(bool(re.fullmatch(r"[-+\d.,/: ]+", cell)) for cell in top[position]) > filled[position] / 2:
        raise InputError(f"Row {position + 1} holds values, with no column names above it. Add a row of names.")
    header = top[position]
    if position and _is_upper_header(top[position - 1], header):
        header = _two_rows(top[position - 1], header)
    elif _holds_labels(top[position + 1 :]) and _is_upper_header(header, top[position + 1]):
        position += 1
        header = _two_rows(header, top[position])
    table = _named([column[position + 1 :] for column in grid], header, position + 2, separator)
    labels = list(takewhile(lambda row: _holds_labels(top[row - 1 :]), table.cells.index[:2]))
    if not labels:
        return table
    finding = Finding(action="Set aside", reason="The row describes the columns", rows=labels)
    return replace(table, cells=table.cells.iloc[len(labels) :], findings=(finding, *table.findings))


def _is_value(text: str) -> bool:
    return bool(grammar.result(text)) or grammar.is_date(text)


def _holds_labels(rows: Sequence[Sequence[str]]) -> bool:
    """Whether the first row has no value, but mostly words where the rows below it have numbers and dates."""
    if len(rows) < 2 or any(map(_is_value, rows[0])):
        return False
    below = zip(*rows[1:20], strict=True)
    worded = [any(map(_is_value, one)) for text, one in zip(rows[0], below, strict=True) if text.lower() not in MISSING]
    return sum(worded) > len(worded) / 2


def _is_upper_header(upper: Sequence[str], lower: Sequence[str]) -> bool:
    """Whether it heads groups of columns, as `Visit 1` and `Visit 2` do, whose own names repeat below."""
    names = [name for name in lower if name]
    return len(set(names)) < len(names) and len(set(upper) - {""}) > 1


def _two_rows(upper: Sequence[str], lower: Sequence[str]) -> tuple[str, ...]:
    groups = pd.Series(upper, dtype=str).replace("", None).ffill().fillna("")
    return tuple(
        f"{group} {name}".strip() if name and lower.count(name) > 1 else name or above
        for group, above, name in zip(groups, upper, lower, strict=True)
    )


def _is_summary(grid: _Grid, row: int, last: Ints) -> bool:
    """A word that also begins rows above the `last` few, as `Total` may, names a test."""
    column = next(column for column in grid if column[row])
    return bool(_SUMMARY.fullmatch(column[row])) and column[row] not in column[: last[0]]


def _named(grid: _Grid, header: Sequence[str], first_row: int, separator: str) -> Table:
    """Name the columns, and drop empty unnamed columns and the rows that are not data."""
    filled = [column != "" for column in grid]
    used = np.flatnonzero(np.any(filled, axis=0))
    if not used.size:
        raise InputError("The file has column names but no rows below them. Add one row per visit.")
    audit = Audit(used + first_row)
    unnamed_end = filled[max((i + 1 for i, name in enumerate(header) if name), default=0) :]
    if separator and (overflowing := np.any(unnamed_end, axis=0)).any():
        raise _too_many_cells(some(np.flatnonzero(overflowing) + first_row))
    repeats = np.ones(len(grid[0]), dtype=bool)
    for column, name in zip(grid, header, strict=True):
        repeats[repeats] = column[repeats] == name
    audit.set_aside(repeats[used], "The row repeats the column names")
    summaries = [row for row in used[-5:] if _is_summary(grid, row, used[-5:])]
    audit.set_aside(np.isin(used, summaries), "The row is a total or an average")
    kept = used[audit.kept]
    if not kept.size:
        raise InputError("The file has column names but no rows of data below them. Add one row per visit.")
    check_shape(len(kept), len(grid))
    columns: dict[str, NDArray[np.object_]] = {}
    for i, name in enumerate(header):
        if name or filled[i].any():
            name = " ".join(name.split()) or f"(column {i + 1})"
            columns[f"{name} (column {i + 1})" if name in columns else name] = grid[i][kept]
    return Table(pd.DataFrame(columns, index=kept + first_row, dtype=str), separator, tuple(audit.findings))
