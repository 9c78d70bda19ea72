"""Past a limit comes a message, before the memory is taken."""

import io
import os
import subprocess
import sys
import zipfile
from pathlib import Path

import pytest

from sojourn.engine.cohort.limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS

from .workbooks import packed, parts

resource = pytest.importorskip("resource")
MEMORY = 1_500_000_000  # bytes of address space


def stray_cell(place):
    files = parts(Data=[["id", "y"], ["a", 1]])
    return packed({name: text.replace('"B2"', f'"{place}"') for name, text in files.items()})


def unplaced_cells():
    row = '<row r="1000000">' + "<c><v>1</v></c>" * 900 + "</row></sheetData>"
    return packed({name: text.replace("</sheetData>", row) for name, text in parts(Data=[["id", "y"]]).items()})


def inflating():
    content = io.BytesIO(stray_cell("B2"))
    with (
        zipfile.ZipFile(content, "a", zipfile.ZIP_DEFLATED) as archive,
        archive.open("xl/sharedStrings.xml", "w") as part,
    ):
        for _ in range(MAX_BYTES // 10**6):
            part.write(b" " * 10**6)
    return content.getvalue()


@pytest.mark.parametrize(
    ("content", "message"),
    [
        (lambda: bytes(MAX_BYTES + 1), "file is larger than 200 MB"),
        (inflating, "Unpacked, the workbook is larger than 200 MB"),
        (lambda: b"id,y\n" + b"a,1\n" * (MAX_ROWS + 1), "more than 2,000,000 rows"),
        (lambda: b"id,y\n" + b"a,1\n\n" * MAX_ROWS, "more than 2,000,000 rows"),
        (lambda: b"y," * MAX_COLUMNS + b"y\n" + b"1," * MAX_COLUMNS + b"1", "more than 1,000 columns"),
        (lambda: b"y," * (MAX_COLUMNS - 1) + b"y\n" + b"1\n" * MAX_ROWS, "more than 100,000,000 cells"),
        (lambda: stray_cell("XFD1048576"), "more than 1,000 columns"),
        (unplaced_cells, "more than 20,000,000 cells"),
        (lambda: stray_cell("ZZ1048576"), "more than 20,000,000 cells"),
    ],
    ids=lambda value: value if isinstance(value, str) else "",
)
def test_too_large_a_file_is_refused_within_a_memory_cap(content, message, tmp_path):
    (file := tmp_path / "file").write_bytes(content())
    done = subprocess.run(
        [sys.executable, Path(__file__).parents[1] / "app.py", "check", file],
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_AS, (MEMORY, MEMORY)),
        env=os.environ | {"OPENBLAS_NUM_THREADS": "1"},  # each thread reserves address space
        capture_output=True,
        text=True,
    )
    file.unlink()
    assert done.returncode == 2
    assert message in done.stderr
