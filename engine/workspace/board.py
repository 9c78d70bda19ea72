"""The queue of pending jobs, with their progress. It holds IDs and numbers, never patient values."""

import sqlite3
import time
from collections.abc import MutableMapping
from contextlib import suppress
from pathlib import Path
from typing import Any

import diskcache
from pydantic import Field

from ..base.record import Record


class Entry(Record):
    workspace: str  # its folder's name
    job: str
    queued: float = Field(default_factory=time.time)
    started: float | None = None
    stage: str = "Waiting for its turn"
    fraction: float = 0.0
    seconds_left: float | None = None


class _TextOnly(diskcache.Disk):  # type: ignore[misc]
    """diskcache would unpickle whatever it found in its folder."""

    def get(self, key: Any, raw: bool) -> Any:
        return key

    def fetch(self, mode: int, filename: str | None, value: Any, read: bool) -> Any:
        if mode != diskcache.core.MODE_RAW:
            raise ValueError("The job queue holds something other than text")
        return value


class Board:
    """Starts empty: the jobs' manifests are the truth, and the supervisor fills it from them.

    Once the disk refuses a change, it goes on in memory, so that it can still say that the disk is full.
    """

    def __init__(self, path: Path) -> None:
        self._texts: MutableMapping[str, str] = {}
        with suppress(sqlite3.Error, OSError):
            for file in path.glob(f"{diskcache.core.DBNAME}*"):  # not the folder, which may hold someone's own files
                file.unlink()
            self._texts = diskcache.Cache(path, disk=_TextOnly, eviction_policy="none")

    def put(self, entry: Entry) -> None:
        try:
            self._texts[entry.job] = entry.model_dump_json()
        except sqlite3.Error:
            self._move_to_memory()
            self.put(entry)

    def get(self, job: str) -> Entry | None:
        text = self._texts.get(job)
        return Entry.model_validate_json(text) if text else None

    def remove(self, job: str) -> None:
        try:
            self._texts.pop(job, None)
        except sqlite3.Error:
            self._move_to_memory()
            self.remove(job)

    def entries(self) -> list[Entry]:
        """The longest waiting first."""
        return sorted(filter(None, map(self.get, list(self._texts))), key=lambda entry: entry.queued)

    def close(self) -> None:
        if isinstance(self._texts, diskcache.Cache):
            self._texts.close()

    def _move_to_memory(self) -> None:
        texts = {job: self._texts[job] for job in self._texts}
        self.close()
        self._texts = texts
