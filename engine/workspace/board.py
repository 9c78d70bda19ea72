"""The queue of pending jobs, with their progress. It holds IDs and numbers, never patient values."""

import time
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
    """Starts empty: the jobs' manifests are the truth, and the supervisor fills it from them."""

    def __init__(self, path: Path) -> None:
        for file in path.glob(f"{diskcache.core.DBNAME}*"):  # not the folder, which may hold someone's own files
            file.unlink()
        self._cache = diskcache.Cache(path, disk=_TextOnly, eviction_policy="none")

    def put(self, entry: Entry) -> None:
        self._cache[entry.job] = entry.model_dump_json()

    def get(self, job: str) -> Entry | None:
        text = self._cache.get(job)
        return Entry.model_validate_json(text) if text else None

    def remove(self, job: str) -> None:
        self._cache.delete(job)

    def entries(self) -> list[Entry]:
        """The longest waiting first."""
        return sorted(filter(None, map(self.get, list(self._cache))), key=lambda entry: entry.queued)

    def close(self) -> None:
        self._cache.close()
