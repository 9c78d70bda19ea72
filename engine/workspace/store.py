"""One visitor's stored work."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from functools import cache
from itertools import count
from pathlib import Path
from typing import TypeVar

from ..base.errors import DamagedError, InputError, damaged_if_unreadable, some
from ..base.files import folder_bytes, new_folder, read_record, remove_folder, scratch_folder, write_record
from ..cohort.audit import Finding
from ..cohort.build import Reading, build_cohort
from ..cohort.data import Cohort
from ..cohort.stored import ARRAYS_FILE, facts_of, save_arrays
from ..cohort.table import read_file
from .checksums import changed_files, checksum, seal, sealed
from .records import ID, MANIFEST, Job, Manifest, StoredAudit, StoredCohort, Upload

Kind = TypeVar("Kind", bound=Manifest)
SOURCE = "source"  # the user's own file, in an upload or a cohort
PEOPLE = "people"  # their table of people beside it, if they gave one
MOST_BYTES_PER_WORKSPACE, MOST_BYTES_IN_ALL = 2 * 10**9, 20 * 10**9
UNCONFIRMED_FOR = timedelta(days=1)
_AUDIT = "audit.json"


class NotFoundError(InputError):
    """Said alike of what never existed, what was deleted, and what is someone else's."""


@dataclass(frozen=True)
class Workspace:
    """Every read goes through here, and so reaches only this folder. It is created on the first write."""

    path: Path

    def folder(self, kind: type[Manifest], id: str | None) -> Path:
        if not (isinstance(id, str) and re.fullmatch(ID, id) and (self.path / kind.shelf / id).is_dir()):
            raise NotFoundError(f"This {kind.noun} is not here. It was deleted, or belongs to another browser.")
        return self.path / kind.shelf / id

    def get(self, kind: type[Kind], id: str | None) -> Kind:
        with suppress(DamagedError, FileNotFoundError):
            manifest = read_record(self.folder(kind, id) / MANIFEST, kind)
            if manifest.id == id:
                return manifest
        stored = datetime.fromtimestamp(self.folder(kind, id).stat().st_mtime)  # unless it was deleted meanwhile
        raise DamagedError(f"The {kind.noun} of {stored:%d %b %Y, %H:%M} cannot be opened: its {MANIFEST} is damaged.")

    def ids(self, kind: type[Manifest]) -> list[str]:
        return sorted(one.name for one in (self.path / kind.shelf).glob("*") if re.fullmatch(ID, one.name))

    def all(self, kind: type[Kind]) -> list[Kind]:
        """The newest first. One that cannot be read is left for `damage` to name, so that it cannot hide the rest."""
        found = []
        for id in self.ids(kind):
            with suppress(InputError):
                found.append(self.get(kind, id))
        return sorted(found, key=lambda manifest: manifest.created, reverse=True)

    def named_apart(self, manifest: Kind) -> Kind:
        """With a number after its name, if another in its group has that name."""
        taken = {one.name for one in self.all(type(manifest)) if one.group == manifest.group and one.id != manifest.id}
        names = (manifest.named(manifest.name, f" ({n})" if n > 1 else "") for n in count(1))
        return next(one for one in names if one.name not in taken)

    @contextmanager
    def adding(self, manifest: Manifest) -> Iterator[Path]:
        """A folder to put the thing's files in. The thing exists once the block ends, and not before."""
        with new_folder(self.path / manifest.shelf / manifest.id) as folder:
            yield folder
            write_record(folder / MANIFEST, self.named_apart(manifest))
            self.require_room()

    def add(self, manifest: Kind) -> Kind:
        with self.adding(manifest):
            pass
        return self.get(type(manifest), manifest.id)

    def update(self, manifest: Kind) -> Kind:
        write_record(self.folder(type(manifest), manifest.id) / MANIFEST, manifest)
        return manifest

    def goes_with(self, kind: type[Manifest], id: str) -> list[Manifest]:
        """What is deleted with it: with a cohort, every fit that uses it, and any unfinished upload of its file."""
        return [*self.jobs_of(id), *self.with_file_of(id, Upload)] if kind is StoredCohort else []

    def with_file_of(self, cohort_id: str, kind: type[Kind]) -> list[Kind]:
        """The uploads, or the other cohorts, that hold a copy of this cohort's file."""
        folder = self.folder(StoredCohort, cohort_id)
        own = sealed(folder).get(SOURCE) or checksum(folder / SOURCE)
        others = (one for one in self.all(kind) if one.id != cohort_id)
        return [one for one in others if own and checksum(self.path / kind.shelf / one.id / SOURCE) == own]

    def delete(self, kind: type[Manifest], id: str) -> None:
        """For good, whether or not it can be read. It needs no room on the disk."""
        folder = self.folder(kind, id)
        for other in self.goes_with(kind, id):
            self.discard(type(other), other.id)
        remove_folder(folder)

    def discard(self, kind: type[Manifest], id: str) -> None:
        with suppress(NotFoundError):
            self.delete(kind, id)

    def drop_old_uploads(self) -> None:
        for upload in self.all(Upload):
            if datetime.now(UTC) - upload.created > UNCONFIRMED_FOR:
                self.discard(Upload, upload.id)

    def jobs_of(self, cohort_id: str) -> list[Job]:
        return [job for job in self.all(Job) if cohort_id in job.cohort_ids]

    @property
    def holds_work(self) -> bool:
        return any(self.path.glob(f"*/*/{MANIFEST}"))

    @property
    def size(self) -> int:
        return folder_bytes(self.path)

    def require_room(self, more_bytes: int = 0) -> None:
        """Whatever adds to a workspace asks this. So the others are measured again only if the server seems full."""
        sizes = _sizes_in(self.path.parent)
        sizes[self.path] = self.size
        if sizes[self.path] + more_bytes > MOST_BYTES_PER_WORKSPACE:
            raise InputError(
                f"A workspace holds up to {MOST_BYTES_PER_WORKSPACE / 1e9:g} GB. Delete a cohort or a fit, and "
                "try again."
            )
        if sum(sizes.values()) + more_bytes > MOST_BYTES_IN_ALL:
            _sizes_in.cache_clear()
        if sum(_sizes_in(self.path.parent).values()) + more_bytes > MOST_BYTES_IN_ALL:
            raise InputError(
                f"This server holds up to {MOST_BYTES_IN_ALL / 1e9:g} GB, and is full. Tell whoever runs it."
            )

    def add_cohort(
        self, name: str, reading: Reading, source: Path | bytes, simulated: bool = False, people: Path | None = None
    ) -> StoredCohort:
        manifest = StoredCohort.of(facts_of(reading.cohort), name=name, simulated=simulated, columns=reading.columns)
        with self.adding(manifest) as folder:
            _save_reading(reading, folder)
            if isinstance(source, bytes):
                (folder / SOURCE).write_bytes(source)
            else:
                shutil.copyfile(source, folder / SOURCE)
            if people:
                shutil.copyfile(people, folder / PEOPLE)
            seal(folder)
        return self.get(StoredCohort, manifest.id)

    def upload_again(self, cohort_id: str) -> Upload:
        """A cohort's file, to be read into a new cohort: the old one stays as its fits know it."""
        folder, upload = self.folder(StoredCohort, cohort_id), Upload(name="Recovered cohort")
        if not has_whole_source(folder):
            raise DamagedError("The stored copy of this cohort’s file is damaged. Upload the file again.")
        with suppress(DamagedError):
            old = self.get(StoredCohort, cohort_id)
            upload = Upload(name=old.name, columns=old.columns, design=old.design, simulated=old.simulated)
        with self.adding(upload) as copies:
            for file in filter(Path.exists, (folder / SOURCE, folder / PEOPLE)):
                shutil.copyfile(file, copies / file.name)
        return upload

    def cohort(self, id: str) -> Cohort:
        stored = self.get(StoredCohort, id)
        with damaged_if_unreadable(damaged_words(stored, [ARRAYS_FILE])):
            return stored.load(self.mended(stored))

    def findings(self, id: str) -> tuple[Finding, ...]:
        stored = self.get(StoredCohort, id)
        with damaged_if_unreadable(damaged_words(stored, [_AUDIT])):
            return read_record(self.mended(stored) / _AUDIT, StoredAudit).findings

    def mended(self, stored: StoredCohort) -> Path:
        """The cohort's folder, with damaged arrays or a damaged audit made again from its file."""
        folder = self.folder(StoredCohort, stored.id)
        changed = changed_files(folder)
        if {ARRAYS_FILE, _AUDIT}.intersection(changed) and not (has_whole_source(folder) and _rebuilt(stored, folder)):
            raise DamagedError(damaged_words(stored, changed))
        return folder


@cache
def _sizes_in(folder: Path) -> dict[Path, int]:
    return {path: folder_bytes(path) for path in folder.glob("*")}


def damaged_words(thing: Manifest, files: list[str]) -> str:
    return f"The {thing.noun} “{thing.name}” is damaged, in its file{'s' if len(files) > 1 else ''} {some(files)}."


def has_whole_source(folder: Path) -> bool:
    return (folder / SOURCE).is_file() and not {SOURCE, PEOPLE}.intersection(changed_files(folder))


def _save_reading(reading: Reading, folder: Path) -> None:
    save_arrays(reading.cohort, folder)
    write_record(folder / _AUDIT, StoredAudit(findings=reading.findings))


def _rebuilt(stored: StoredCohort, folder: Path) -> bool:
    """Only if the very same arrays come of it. A later Sojourn may read the file otherwise than the fits' one did."""
    columns, people = stored.columns, folder / PEOPLE
    try:
        table = read_file(folder / SOURCE, columns.sheet)
        table = table.with_people(read_file(people, columns.people_sheet) if people.exists() else None)
        reading = build_cohort(table, columns, stored.design)
    except InputError:
        return False
    with scratch_folder(folder.parent) as fresh:
        _save_reading(reading, fresh)
        if checksum(fresh / ARRAYS_FILE) != sealed(folder).get(ARRAYS_FILE):
            return False
        for name in (ARRAYS_FILE, _AUDIT):
            (fresh / name).replace(folder / name)
    seal(folder)
    return True
