"""One visitor's stored work."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from itertools import count
from pathlib import Path
from typing import TypeVar

from ..base.errors import InputError
from ..base.files import folder_bytes, new_folder, read_record, remove_folder, write_record
from ..cohort.audit import Finding
from ..cohort.build import Reading
from ..cohort.data import Cohort
from ..cohort.stored import facts_of, save_arrays
from .records import ID, Job, Manifest, StoredAudit, StoredCohort, Upload

Kind = TypeVar("Kind", bound=Manifest)
SOURCE = "source"  # the user's own file, in an upload or a cohort
PEOPLE = "people"  # their table of people beside it, if they gave one
MOST_BYTES_PER_WORKSPACE, MOST_BYTES_IN_ALL = 2 * 10**9, 20 * 10**9
UNCONFIRMED_FOR = timedelta(days=1)
MANIFEST = "manifest.json"


class NotFoundError(InputError):
    """Said alike of what never existed, what was deleted, and what is someone else's."""


@dataclass(frozen=True)
class Workspace:
    """Every read goes through here, and so reaches only this folder. It is created on the first write."""

    path: Path

    def folder(self, kind: type[Manifest], id: str | None) -> Path:
        if not (isinstance(id, str) and re.fullmatch(ID, id) and (self.path / kind.shelf / id / MANIFEST).is_file()):
            raise NotFoundError(f"This {kind.noun} is not here. It was deleted, or belongs to another browser.")
        return self.path / kind.shelf / id

    def get(self, kind: type[Kind], id: str | None) -> Kind:
        return read_record(self.folder(kind, id) / MANIFEST, kind)

    def all(self, kind: type[Kind]) -> list[Kind]:
        """The newest first. One that cannot be read is left out, so that it cannot hide the rest."""
        found = []
        for folder in (self.path / kind.shelf).glob("[0-9a-f]*"):
            with suppress(InputError, FileNotFoundError):
                found.append(self.get(kind, folder.name))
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

    def delete(self, kind: type[Manifest], id: str) -> None:
        """For good. A cohort takes its fits with it."""
        folder = self.folder(kind, id)
        if kind is StoredCohort:
            for job in self.jobs_of(id):
                self.delete(Job, job.id)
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
        if self.size + more_bytes > MOST_BYTES_PER_WORKSPACE:
            raise InputError(
                f"A workspace holds up to {MOST_BYTES_PER_WORKSPACE / 1e9:g} GB. Delete a cohort or a fit, and "
                "try again."
            )
        if folder_bytes(self.path.parent) + more_bytes > MOST_BYTES_IN_ALL:
            raise InputError(
                f"This server holds up to {MOST_BYTES_IN_ALL / 1e9:g} GB, and is full. Tell whoever runs it."
            )

    def add_cohort(
        self, name: str, reading: Reading, source: Path | bytes, simulated: bool = False, people: Path | None = None
    ) -> StoredCohort:
        manifest = StoredCohort.of(facts_of(reading.cohort), name=name, simulated=simulated, columns=reading.columns)
        with self.adding(manifest) as folder:
            save_arrays(reading.cohort, folder)
            write_record(folder / "audit.json", StoredAudit(findings=reading.findings))
            if isinstance(source, bytes):
                (folder / SOURCE).write_bytes(source)
            else:
                shutil.copyfile(source, folder / SOURCE)
            if people:
                shutil.copyfile(people, folder / PEOPLE)
        return self.get(StoredCohort, manifest.id)

    def cohort(self, id: str) -> Cohort:
        return self.get(StoredCohort, id).load(self.folder(StoredCohort, id))

    def findings(self, id: str) -> tuple[Finding, ...]:
        return read_record(self.folder(StoredCohort, id) / "audit.json", StoredAudit).findings
