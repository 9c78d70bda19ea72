"""From the bytes of an xlsx workbook to the values on one of its sheets."""

import io
import re
import zipfile
import zlib
from collections.abc import Sequence
from functools import reduce
from typing import Any, NamedTuple

from python_calamine import CalamineError, CalamineWorkbook, SheetTypeEnum, SheetVisibleEnum

from ..base.errors import InputError, find_name
from .limits import MAX_BYTES, check_shape

_MOST_CELLS = 20_000_000  # calamine takes 32 bytes for each, filled or not
_FILLED_CELL = rb"""[<:]c\s[^<>]*?\br\s*=\s*["']%s["'][^<>]*(?<!/)>"""
_LETTERS, _DIGITS = re.compile(_FILLED_CELL % rb"([A-Za-z]+)\d+"), re.compile(_FILLED_CELL % rb"[A-Za-z]+(\d+)")
_UNPLACED_CELL = re.compile(rb"<(?:\w{1,9}:)?c(?=[\s>])(?![^<>]*\br\s*=)")
_ROW_NUMBER = re.compile(rb"""row\s[^<>]*?\br\s*=\s*["'](\d+)""")
_UNSAVED = re.compile(  # a formula with no value; one of type `str` may have come to an empty text
    rb"""<c (?![^<>]*t="str")[^<>]*?\b(r="\w+")[^<>]*><f\b[^<>]*(?:/>|>[^<>]*</f>)(?:<v ?/>|<v></v>)?</c>"""
)
_IN_WORDS = rb'<c \1 t="inlineStr"><is><t>formula with no saved value</t></is></c>'
_DAMAGE = (CalamineError, zipfile.BadZipFile, zlib.error, EOFError, OSError, RuntimeError, ValueError, OverflowError)


class Sheet(NamedTuple):
    rows: Sequence[Sequence[object]]  # from cell A1
    name: str
    names: tuple[str, ...]  # of all the workbook's visible sheets


def read_sheet(data: bytes, name: str | None) -> Sheet:
    """The named sheet, or else the largest."""
    try:
        _check_size(data)
        book = CalamineWorkbook.from_filelike(_with_unsaved_formulas_shown(data))
        shown = SheetTypeEnum.WorkSheet, SheetVisibleEnum.Visible
        names = tuple(one.name for one in book.sheets_metadata if (one.typ, one.visible) == shown)
        candidates = [find_name(name, names, "sheet")] if name else names
        sheets = (book.get_sheet_by_name(one, load_merged_cells=True) for one in candidates)
        sheet = max(sheets, key=lambda one: one.height * one.width)
        rows = sheet.to_python(skip_empty_area=False, preserve_errors=True)
        _fill_merged(rows, sheet.merged_cell_ranges)
        return Sheet(rows, sheet.name, names)
    except _DAMAGE:
        raise InputError(
            "This file is a damaged workbook, or another kind of archive. Save the table again as xlsx or CSV."
        ) from None


def _fill_merged(rows: list[list[Any]], ranges: list[tuple[tuple[int, int], tuple[int, int]]]) -> None:
    """A cell that is merged down several rows holds for each of them."""
    filled_to: dict[int, int] = {}
    for (top, column), (bottom, _) in sorted(ranges):
        if filled_to.get(column, -1) < top < len(rows) and column < len(rows[top]):
            filled_to[column] = bottom
            for row in rows[top + 1 : bottom + 1]:
                row[column] = rows[top][column]


def _with_unsaved_formulas_shown(data: bytes) -> io.BytesIO:
    """Programs write formulas without working them out, and calamine would give those cells as empty."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        parts = {name: archive.read(name) for name in archive.namelist()}
    if not any(b"<f" in content and _UNSAVED.search(content) for content in parts.values()):
        return io.BytesIO(data)
    with zipfile.ZipFile(rewritten := io.BytesIO(), "w") as archive:
        for name, content in parts.items():
            archive.writestr(name, _UNSAVED.sub(_IN_WORDS, content))
    return io.BytesIO(rewritten.getvalue())


def _check_size(data: bytes) -> None:
    """Calamine fills in the rectangle around a sheet's cells, so one stray cell can take all the memory."""
    with zipfile.ZipFile(io.BytesIO(data)) as archive:
        if "sojourn.json" in archive.namelist():
            raise InputError("This is an export from Sojourn. Open it with “Import an export”, on the Cohorts page.")
        if sum(part.file_size for part in archive.infolist()) > MAX_BYTES:
            raise InputError(
                f"Unpacked, the workbook is larger than {MAX_BYTES // 10**6} MB. Save the sheet as CSV, which is "
                "smaller."
            )
        if "xl/workbook.xml" not in archive.namelist():
            raise zipfile.BadZipFile
        for part in archive.infolist():
            with archive.open(part) as file:
                content = file.read(part.file_size)
            check_shape(*_extent(content), _MOST_CELLS)


def _extent(xml: bytes) -> tuple[int, int]:
    """The last row and column that hold a value."""
    rows = max(map(int, set(_DIGITS.findall(xml))), default=0)
    columns = max(map(_column_number, set(_LETTERS.findall(xml))), default=0)
    if _UNPLACED_CELL.search(xml):  # such a cell follows the one before it
        lines = xml.split(b"row>")
        rows = max(rows, len(lines) // 2, *map(int, _ROW_NUMBER.findall(xml)))
        columns += max(len(_UNPLACED_CELL.findall(line)) for line in lines)
    return rows, columns


def _column_number(letters: bytes) -> int:
    return reduce(lambda number, letter: 26 * number + letter - ord("A") + 1, letters[:9].upper(), 0)
