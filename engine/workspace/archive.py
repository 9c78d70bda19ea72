"""Moving work between workspaces: cohorts, their finished fits and frozen rules, as one zip file with no pickle."""

import io
import re
import shutil
import zipfile
import zlib
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from ..base.errors import DamagedError, InputError, damaged_if_unreadable
from ..base.files import Stored, parse_record, scratch_folder
from .damage import find_damage
from .jobs import REMEDY
from .records import ID, Job, Manifest, StoredCohort, StoredLifeTable, StoredRule, new_id
from .store import MOST_BYTES_PER_WORKSPACE, Workspace

_KINDS = (StoredCohort, Job, StoredRule, StoredLifeTable)
_CONTENTS = "sojourn.json"
_MEMBER = re.compile(rf"(cohorts|fits|rules|tables)/{ID}/((result/)?\w[\w.-]{{0,40}})", re.ASCII)
_MOST_MEMBERS = 5_000
_DAMAGED = "This file is damaged, or is not an export from Sojourn. Export it again."


class Contents(Stored):
    """Its presence, and its format version, are all that it says."""


class Imported(NamedTuple):
    things: list[Manifest]
    damage: list[str]  # what was left out, or came in part


def _healthy(workspace: Workspace, trusted: bool) -> tuple[list[Manifest], list[str]]:
    """All that is finished and can be used; and what is wrong with the rest."""
    damage = find_damage(workspace, _KINDS, trusted)
    lost = {(one.kind, one.id) for one in damage if not one.usable}
    things = [one for kind in _KINDS for one in workspace.all(kind) if (kind, one.id) not in lost]
    return [one for one in things if not isinstance(one, Job) or one.status == "done"], [one.words for one in damage]


def to_export(workspace: Workspace, cohort_id: str | None = None) -> list[Manifest]:
    """All that is healthy; or one cohort with its fits, and the cohorts that those were judged on."""
    things = _healthy(workspace, trusted=True)[0]
    if not cohort_id:
        return things
    workspace.mended(workspace.get(StoredCohort, cohort_id))
    jobs = [one for one in things if isinstance(one, Job) and one.cohort_id == cohort_id]
    ids = {cohort_id, *(id for job in jobs for id in (job.id, *job.cohort_ids))}
    return [one for one in things if one.id in ids]


class _Outlet(io.RawIOBase):
    """Holds what is written until it is taken."""

    def __init__(self) -> None:
        self._held = bytearray()

    def write(self, data: Any) -> int:
        self._held += data
        return len(data)

    def take(self) -> bytes:
        held, self._held = self._held, bytearray()
        return bytes(held)


def export(workspace: Workspace, things: Sequence[Manifest]) -> Iterator[bytes]:
    """The zip file, piece by piece. It needs no room, so work can be taken off a full disk."""
    files = (file for one in things for file in workspace.folder(type(one), one.id).rglob("*") if file.is_file())
    with zipfile.ZipFile(outlet := _Outlet(), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_CONTENTS, Contents().model_dump_json())
        for file in files:
            if _MEMBER.fullmatch(name := file.relative_to(workspace.path).as_posix()):  # not a stray .DS_Store
                archive.write(file, name)
                yield outlet.take()
    yield outlet.take()


def import_archive(workspace: Workspace, source: Path) -> Imported:
    """Add all that is healthy in an export, under new IDs."""
    with scratch_folder(workspace.path) as folder:
        staged = Workspace(folder)
        with damaged_if_unreadable(_DAMAGED):
            _unpack(source, folder, workspace)
            things, damage = _healthy(staged, trusted=False)
        if not things:
            raise InputError(f"Nothing was imported. {damage[0]}" if damage else "This export is empty.")
        renamed = _renamed(things)
        for old, new in zip(things, renamed, strict=True):
            with workspace.adding(new) as home:
                for part in staged.folder(type(old), old.id).iterdir():
                    part.rename(home / part.name)
    return Imported(renamed, [words.removesuffix(REMEDY).strip() for words in damage])


def _unpack(source: Path, folder: Path, workspace: Workspace) -> None:
    """A damaged member is dropped, so that what it belongs to is found to be damaged, or is mended."""
    with zipfile.ZipFile(source) as archive:
        members = [member for member in archive.infolist() if not member.is_dir() and member.filename != _CONTENTS]
        with archive.open(_CONTENTS) as contents:
            parse_record(contents.read(10_000), Contents, "This export")
        if len(members) > _MOST_MEMBERS or not all(_MEMBER.fullmatch(member.filename) for member in members):
            raise DamagedError(_DAMAGED)
        workspace.require_room(sum(member.file_size for member in members))
        for member in members:
            (path := folder / member.filename).parent.mkdir(parents=True, exist_ok=True)
            try:
                with archive.open(member) as packed, path.open("wb") as file:
                    shutil.copyfileobj(packed, file)
                if path.suffix == ".npz":
                    _refuse_compressed(path)
            except (zipfile.BadZipFile, zlib.error, EOFError):
                path.unlink(missing_ok=True)


def _refuse_compressed(path: Path) -> None:
    """Sojourn's own arrays are not, and these might unpack to any size."""
    with zipfile.ZipFile(path) as arrays:
        if sum(member.file_size for member in arrays.infolist()) > min(path.stat().st_size, MOST_BYTES_PER_WORKSPACE):
            raise zipfile.BadZipFile


def _renamed(things: Sequence[Manifest]) -> list[Manifest]:
    ids = {thing.id: new_id() for thing in things}
    renamed = []
    for thing in things:
        if isinstance(thing, Job) and thing.cohort_id:
            thing = thing.replace(cohort_id=ids[thing.cohort_id], validation_id=ids.get(str(thing.validation_id)))
        renamed.append(thing.replace(id=ids[thing.id]))
    return renamed
