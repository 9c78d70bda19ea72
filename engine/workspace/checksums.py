"""Telling whether a folder's files are still as they were written."""

import hashlib
from functools import lru_cache
from pathlib import Path

from ..base.errors import InputError
from ..base.files import Stored, read_record, write_record
from .records import MANIFEST

CHECKSUMS = "checksums.json"


class Checksums(Stored):
    sha256: dict[str, str]  # by the files' names


def checksum(file: Path) -> str | None:
    """None if it is missing or unreadable. The file is read again only once it has changed."""
    try:
        found = file.stat()
        return _checksum(file, found.st_size, found.st_mtime_ns, found.st_ctime_ns)
    except PermissionError:
        raise
    except OSError:
        return None


@lru_cache(maxsize=10_000)
def _checksum(file: Path, *version: int) -> str:
    with file.open("rb") as content:
        return hashlib.file_digest(content, "sha256").hexdigest()


def _now(folder: Path) -> dict[str, str | None]:
    """A manifest changes, and checks itself."""
    files = (file for file in folder.glob("*") if not file.name.startswith((".", CHECKSUMS, MANIFEST)))
    return {file.name: checksum(file) for file in files}


def seal(folder: Path) -> None:
    write_record(folder / CHECKSUMS, Checksums(sha256={name: one for name, one in _now(folder).items() if one}))


def sealed(folder: Path) -> dict[str, str]:
    """The checksums as they were. There are none in what release 0.1.0 stored, or if their own file is damaged."""
    try:
        return read_record(folder / CHECKSUMS, Checksums).sha256
    except (InputError, FileNotFoundError):
        return {}


def changed_files(folder: Path) -> list[str]:
    now = _now(folder)
    return [name for name, before in sealed(folder).items() if now.get(name) != before]
