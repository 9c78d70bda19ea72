"""The data folder of one installation: its workspaces, and the keys that open them."""

import hashlib
import secrets
import shutil
from contextlib import suppress
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from platformdirs import user_data_path
from pydantic import Field

from ..base.errors import DamagedError, InputError
from ..base.files import UNFINISHED, Stored, read_record, write_record
from .store import Workspace

_NAME_LENGTH = 32


def new_key() -> str:
    return secrets.token_urlsafe(32)


class Installation(Stored):
    id: str = Field(default_factory=lambda: secrets.token_hex(4))
    owner_key: str = Field(default_factory=new_key)  # opens the workspace of whoever starts the server


@dataclass(frozen=True)
class DataFolder:
    path: Path

    @classmethod
    def open(cls, path: Path | None = None) -> "DataFolder":
        """The given folder, or the platform's usual one. Only this user may enter it."""
        path = (path or user_data_path("sojourn")).absolute()
        try:
            path.mkdir(parents=True, exist_ok=True)
            path.chmod(0o700)
        except OSError as error:
            raise InputError(f"Data cannot be kept in {path}: {error.strerror}. Choose a folder.", "data_dir") from None
        return cls(path)

    @cached_property
    def installation(self) -> Installation:
        file = self.path / "installation.json"
        if not file.exists():
            write_record(file, Installation())
        try:
            return read_record(file, Installation)
        except DamagedError:
            raise DamagedError(
                f"{file} is damaged. Restore it from a backup. If you delete it, Sojourn will start, but every browser "
                "will get an empty workspace."
            ) from None

    def workspace(self, key: str) -> Workspace:
        """Named after a hash, so that a list of the folders gives away no key."""
        return Workspace(self.path / "workspaces" / hashlib.sha256(key.encode()).hexdigest()[:_NAME_LENGTH])

    def workspaces(self) -> list[Workspace]:
        return [Workspace(path) for path in sorted((self.path / "workspaces").glob("[0-9a-f]" * _NAME_LENGTH))]

    def tidy(self) -> None:
        """Remove what a crash left half-written or half-deleted. Only the holder of the folder's lock may do this."""
        for path in [*(self.path / "workspaces").rglob(UNFINISHED + "*")]:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink(missing_ok=True)
        for thing in [path for workspace in self.workspaces() for path in workspace.path.glob("*/*")]:
            with suppress(OSError):  # one that holds anything is damaged, and is its owner's to delete
                thing.rmdir()
