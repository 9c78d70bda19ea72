"""Writing files and folders so that a crash leaves either the old or the new, and reading them back."""

import errno
import json
import os
import secrets
import shutil
import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import TypeVar

from . import format_1
from .errors import DamagedError, InputError
from .record import Record

FORMAT = 2  # of everything that Sojourn stores
UNFINISHED = ".unfinished-"  # begins the name of what is still being written or deleted
PAUSES = [0.01 * 2**n for n in range(9)] if sys.platform == "win32" else []  # in seconds; five in all


class Stored(Record):
    """A record that lives in a JSON file."""

    format: int = FORMAT


StoredType = TypeVar("StoredType", bound=Stored)
Value = TypeVar("Value")


def _once_free(act: Callable[[], Value]) -> Value:
    """Windows refuses to replace or move a file while someone reads it, and to read one while it is replaced."""
    for pause in PAUSES:
        with suppress(PermissionError):
            return act()
        time.sleep(pause)
    return act()


def _beside(path: Path) -> Path:
    return path.with_name(UNFINISHED + secrets.token_hex(8))


def _flush(path: Path) -> None:
    with path.open("rb+") as file:
        os.fsync(file.fileno())


@contextmanager
def new_file(path: Path) -> Iterator[Path]:
    """A temporary path to write to. It replaces `path` only if the block finishes."""
    temporary = _beside(path)
    try:
        yield temporary
        _flush(temporary)
        _once_free(lambda: temporary.replace(path))
    finally:
        temporary.unlink(missing_ok=True)


@contextmanager
def scratch_folder(parent: Path) -> Iterator[Path]:
    """Gone when the block ends; after a crash, its name marks it for tidying."""
    folder = _beside(parent / "scratch")
    try:
        folder.mkdir(parents=True)
        yield folder
    finally:
        shutil.rmtree(folder, ignore_errors=True)


@contextmanager
def new_folder(path: Path) -> Iterator[Path]:
    """A temporary folder to fill. It becomes `path` only if the block finishes."""
    with scratch_folder(path.parent) as temporary:
        yield temporary
        for file in filter(Path.is_file, temporary.rglob("*")):
            _flush(file)
        _once_free(lambda: temporary.rename(path))


def folder_bytes(path: Path) -> int:
    """What its files take up, in whole blocks of the disk. Others may be deleting them meanwhile."""
    total = 0
    for file in (Path(root, name) for root, _, names in os.walk(path) for name in names):
        with suppress(FileNotFoundError):
            total += -(-file.stat().st_size // 4096) * 4096
    return total


def require_free(folder: Path, size: int) -> None:
    """Fail as a write of that many bytes would, before it fills the disk for everyone."""
    if shutil.disk_usage(next(filter(Path.exists, (folder, *folder.parents)))).free < size:
        raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC))


def remove_folder(path: Path) -> None:
    """Renamed first, so that no one ever finds half of it."""
    aside = _once_free(lambda: path.rename(_beside(path)))
    _once_free(lambda: shutil.rmtree(aside))


def write_whole(path: Path, content: bytes) -> None:
    with new_file(path) as temporary:
        temporary.write_bytes(content)


def write_record(path: Path, record: Stored) -> None:
    write_whole(path, record.model_dump_json().encode())


def read_record(path: Path, kind: type[StoredType]) -> StoredType:
    return parse_record(_once_free(path.read_bytes), kind, path.name)


def parse_record(data: bytes, kind: type[StoredType], name: str) -> StoredType:
    try:
        content = json.loads(data)
        version = int(content["format"])
        content = format_1.upgrade(content) if version == 1 else content
    except (ValueError, LookupError, TypeError, AttributeError, ArithmeticError, RecursionError):
        raise DamagedError(f"{name} is damaged, or was not written by Sojourn.") from None
    if version > FORMAT:
        raise InputError(f"{name} was written by a newer Sojourn (format {version}). Upgrade to open it.")
    try:
        return kind.model_validate(content)
    except InputError as error:
        raise DamagedError(f"{name} is damaged, or is another kind of Sojourn file. {error.message}") from None
