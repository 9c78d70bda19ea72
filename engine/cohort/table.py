"""From the bytes of a delimited file to a table of text."""

import csv
import io
import re
from collections import Counter
from dataclasses import dataclass
from itertools import islice
from pathlib import Path

import pandas as pd
from charset_normalizer import from_bytes

from ..errors import InputError, find_name, some

MAX_BYTES = 200_000_000
MAX_ROWS = 2_000_000
MAX_COLUMNS = 1_000
TOO_LARGE = f"The file is larger than {MAX_BYTES // 10**6} MB. Remove the columns or people that you do not need."
_TOP_ROWS = 200  # the separator and the header are looked for in these


@dataclass(frozen=True, eq=False)
class Table:
    """Trimmed text cells, indexed by row number as a spreadsheet shows it. Empty rows are gone."""

    cells: pd.DataFrame
    separator: str

    @property
    def names(self) -> list[str]:
        return list(self.cells.columns)

    def find(self, name: str) -> str:
        return find_name(name, self.names, "column")


def read_file(path: Path) -> Table:
    """Read a table from disk."""
    with path.open("rb") as file:
        return read_table(file.read(MAX_BYTES + 1))


def read_table(data: bytes) -> Table:
    """Read a table with any usual encoding and separator, and any title rows above its header."""
    text = _decode(data)
    try:
        separator, top = max(((mark, _top_rows(text, mark)) for mark in "\t;,|"), key=lambda pair: _fit(pair[1]))
    except csv.Error:
        raise InputError("A quotation mark near the top of the file is never closed. Remove or close it.") from None
    header_row = _header_row(top)
    width = max(len(row) for row in top)
    if width > MAX_COLUMNS:
        raise InputError(f"The file has more than {MAX_COLUMNS:,} columns. Remove those that you do not need.")
    cells = _cells(text, separator, width).iloc[header_row:]
    return Table(_named(cells.iloc[1:], list(cells.iloc[0])), separator)


def _decode(data: bytes) -> str:
    if len(data) > MAX_BYTES:
        raise InputError(TOO_LARGE)
    if data.startswith((b"PK\x03\x04", b"\xd0\xcf\x11\xe0")):
        raise InputError("This is a workbook or an archive. Save the sheet as CSV, and use that file.")
    match = from_bytes(data, cp_isolation=["utf_8", "utf_16", "cp1252"]).best()
    if match is None or "\0" in str(match):
        raise InputError("This file is not readable text. Save it as “CSV UTF-8”, and use that file.")
    return str(match)


def _top_rows(text: str, separator: str) -> list[list[str]]:
    return list(islice(csv.reader(io.StringIO(text[:2_000_000], newline=None), delimiter=separator), _TOP_ROWS))


def _fit(rows: list[list[str]]) -> int:
    """How well a separator fits: the most rows that it splits into one same number of cells, two or more."""
    return max(Counter(len(row) for row in rows if len(row) > 1).values(), default=0)


def _header_row(rows: list[list[str]]) -> int:
    """The position of the first row that is nearly as full as any."""
    filled = [sum(bool(cell.strip()) for cell in row) for row in rows]
    if max(filled, default=0) < 2:
        raise InputError("The file holds no table. It needs a row of column names, then one row per visit.")
    position = next(i for i, count in enumerate(filled) if count >= max(2, 0.7 * max(filled)))
    if sum(bool(re.fullmatch(r"[-+\d.,/: ]+", cell)) for cell in rows[position]) > filled[position] / 2:
        raise InputError(f"Row {position + 1} holds values, with no column names above it. Add a row of names.")
    return position


def _cells(text: str, separator: str, width: int) -> pd.DataFrame:
    try:
        cells = pd.read_csv(
            io.StringIO(text, newline=None),
            sep=separator,
            names=list(range(width)),
            dtype="category",
            na_filter=False,
            skip_blank_lines=False,
            nrows=MAX_ROWS + _TOP_ROWS + 1,
        )
    except pd.errors.ParserError as error:
        if line := re.search(r"in line (\d+)", str(error)):
            raise _too_many_cells(line[1]) from None
        line = re.search(r"at row (\d+)", str(error))
        where = f"on row {int(line[1]) + 1}" if line else "in the file"
        raise InputError(f"A quotation mark {where} is never closed. Remove or close it.") from None
    return pd.DataFrame({i: cells[i].str.strip().astype(str) for i in cells}).set_axis(cells.index + 1)


def _too_many_cells(rows: str) -> InputError:
    return InputError(
        f"There are more cells than column names on row {rows}. Name the extra column or, if a value holds the "
        "separator, as a decimal comma can, put that value in quotation marks."
    )


def _named(cells: pd.DataFrame, header: list[str]) -> pd.DataFrame:
    """Name the columns, and drop empty rows, empty unnamed columns and repeats of the header."""
    filled = cells != ""
    last_named = max(i for i, name in enumerate(header) if name)
    overflowing = filled.iloc[:, last_named + 1 :].any(axis=1)
    if overflowing.any():
        raise _too_many_cells(some(cells.index[overflowing]))
    names: dict[str, int] = {}
    for i, name in enumerate(header):
        if name or filled[i].any():
            name = " ".join(name.split()) or f"(column {i + 1})"
            names[f"{name} (column {i + 1})" if name in names else name] = i
    cells = cells.loc[filled.any(axis=1) & (cells != header).any(axis=1), list(names.values())]
    if cells.empty:
        raise InputError("The file has column names but no rows below them. Add one row per visit.")
    if len(cells) > MAX_ROWS:
        raise InputError(f"The file has more than {MAX_ROWS:,} rows. Use a random sample of the controls.")
    return cells.set_axis(list(names), axis=1)
