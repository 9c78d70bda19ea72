"""Moving work between workspaces: cohorts, their finished fits and frozen rules, as one zip file with no pickle."""

import re
import shutil
import zipfile
from collections.abc import Sequence
from pathlib import Path
from typing import IO

import numpy as np

from ..base.errors import DISK_FULL, InputError
from ..base.files import Stored, parse_record, scratch_folder
from ..cohort.data import Cohort
from . import jobs
from .records import ID, Job, Manifest, StoredCohort, StoredLifeTable, StoredRule, new_id
from .store import MOST_BYTES_PER_WORKSPACE, Workspace

_CONTENTS = "sojourn.json"
_MEMBER = re.compile(rf"(cohorts|fits|rules|tables)/{ID}/((result/)?\w[\w.-]{{0,40}})", re.ASCII)
_MOST_MEMBERS = 5_000
_DAMAGED = "This file is damaged, or is not an export from Sojourn. Export it again."


class Contents(Stored):
    """Its presence, and its format version, are all that it says."""


def export(workspace: Workspace, target: IO[bytes], cohort_id: str | None = None) -> None:
    """One cohort with its fits, or else the whole workspace."""
    cohorts = [workspace.get(StoredCohort, cohort_id)] if cohort_id else workspace.all(StoredCohort)
    ids = {cohort.id for cohort in cohorts}
    things: list[Manifest] = [
        *cohorts,
        *([] if cohort_id else [*workspace.all(StoredRule), *workspace.all(StoredLifeTable)]),
    ]
    jobs = (job for job in workspace.all(Job) if job.cohort_id or not cohort_id)
    things += [job for job in jobs if job.status == "done" and ids.issuperset(job.cohort_ids)]
    with zipfile.ZipFile(target, "w", zipfile.ZIP_DEFLATED, compresslevel=1) as archive:
        archive.writestr(_CONTENTS, Contents().model_dump_json())
        for thing in things:
            for file in filter(Path.is_file, workspace.folder(type(thing), thing.id).rglob("*")):
                archive.write(file, file.relative_to(workspace.path))


def import_archive(workspace: Workspace, source: Path) -> list[Manifest]:
    """Add what an export holds, under new IDs. Nothing is added unless all of it can be read."""
    with scratch_folder(workspace.path) as folder:
        staged = Workspace(folder)
        try:
            _unpack(source, folder, workspace)
            things = _checked(staged)
        except (InputError, MemoryError):
            raise
        except Exception as error:  # zip, JSON and array readers each fail in many ways of their own
            if isinstance(error, OSError) and error.errno in DISK_FULL:
                raise
            raise InputError(_DAMAGED) from None
        renamed = _renamed(things)
        for old, new in zip(things, renamed, strict=True):
            with workspace.adding(new) as home:
                for part in staged.folder(type(old), old.id).iterdir():
                    part.rename(home / part.name)
    return renamed


def _unpack(source: Path, folder: Path, workspace: Workspace) -> None:
    with zipfile.ZipFile(source) as archive:
        members = [member for member in archive.infolist() if not member.is_dir() and member.filename != _CONTENTS]
        with archive.open(_CONTENTS) as contents:
            parse_record(contents.read(10_000), Contents, "This export")
        if len(members) > _MOST_MEMBERS or not all(_MEMBER.fullmatch(member.filename) for member in members):
            raise InputError(_DAMAGED)
        workspace.require_room(sum(member.file_size for member in members))
        for member in members:
            (path := folder / member.filename).parent.mkdir(parents=True, exist_ok=True)
            with archive.open(member) as packed, path.open("wb") as file:
                shutil.copyfileobj(packed, file)
    for path in folder.rglob("*.npz"):
        with zipfile.ZipFile(path) as arrays:
            if sum(member.file_size for member in arrays.infolist()) > min(
                path.stat().st_size, MOST_BYTES_PER_WORKSPACE
            ):
                raise InputError(_DAMAGED)  # Sojourn's own arrays are not compressed


def _checked(staged: Workspace) -> list[Manifest]:
    """Read everything once. Kernels check no bounds, so no array may be taken on trust."""
    things: list[Manifest] = []
    for kind in (StoredCohort, Job, StoredRule, StoredLifeTable):
        for folder in sorted((staged.path / kind.shelf).glob("*")):
            things.append(thing := staged.get(kind, folder.name))
            if thing.id != folder.name or not _is_whole(staged, thing):
                raise InputError(_DAMAGED)
    if not things:
        raise InputError("This export is empty.")
    return things


def _is_whole(staged: Workspace, thing: Manifest) -> bool:
    if isinstance(thing, StoredCohort):
        return _cohort_is_whole(staged, thing)
    return not isinstance(thing, Job) or jobs.result_of(staged, thing) is not None  # a result checks itself


def _cohort_is_whole(staged: Workspace, manifest: StoredCohort) -> bool:
    cohort = staged.cohort(manifest.id)
    staged.findings(manifest.id)
    people, visits, rows = len(cohort.ids), len(cohort.time), len(cohort.result_visit)
    layout = [
        *((one, bool, (people,)) for one in (cohort.is_case, cohort.competing)),
        (cohort.stage, np.int64, (people,)),
        *((one, float, (people,)) for one in (cohort.end, cohort.birth)),
        (cohort.person, np.int64, (visits,)),
        (cohort.time, float, (visits,)),
        (cohort.result_visit, np.int64, (rows,)),
        (cohort.results, float, (rows, len(cohort.markers))),
    ]
    return (
        all((array.dtype, array.shape) == (np.dtype(kind), shape) for array, kind, shape in layout)
        and all(one.shape == (visits,) and one.dtype.kind in "fU" for one in cohort.covariates.values())
        and (cohort.ids.dtype.kind, cohort.ids.ndim, cohort.counts) == ("U", 1, manifest.counts)
        and _counts_up(cohort.person, people)
        and _counts_up(cohort.result_visit, visits)
        and _is_in_order(cohort)
    )


def _counts_up(index: np.ndarray, count: int) -> bool:
    return bool(count and index[0] == 0 and index[-1] == count - 1 and np.isin(np.diff(index), (0, 1)).all())


def _is_in_order(cohort: Cohort) -> bool:
    later = (np.diff(cohort.time) > 0) | (np.diff(cohort.person) > 0)
    lifelike = (cohort.lag >= 0) & (cohort.lag < 200)
    return bool(
        later.all() and lifelike.all() and np.isin(cohort.stage, (0, 1, 2)).all() and not np.isinf(cohort.results).any()
    )


def _renamed(things: Sequence[Manifest]) -> list[Manifest]:
    ids = {thing.id: new_id() for thing in things}
    renamed = []
    for thing in things:
        if isinstance(thing, Job) and thing.cohort_id:
            thing = thing.replace(cohort_id=ids[thing.cohort_id], validation_id=ids.get(str(thing.validation_id)))
        renamed.append(thing.replace(id=ids[thing.id]))
    return renamed
