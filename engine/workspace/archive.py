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
from ..multimarker.model import MultimarkerSetup
from . import jobs
from .records import ID, Job, Manifest, StoredCohort, StoredRule, TrialSettings, new_id
from .store import MOST_BYTES_PER_WORKSPACE, Workspace

_CONTENTS = "sojourn.json"
_MEMBER = re.compile(rf"(cohorts|fits|rules)/{ID}/((result/)?\w[\w.-]{{0,40}})", re.ASCII)
_MOST_MEMBERS = 5_000
_DAMAGED = "This file is damaged, or is not an export from Sojourn. Export it again."


class Contents(Stored):
    """Its presence, and its format version, are all that it says."""


def export(workspace: Workspace, target: IO[bytes], cohort_id: str | None = None) -> None:
    """One cohort with its fits, or else the whole workspace."""
    cohorts = [workspace.get(StoredCohort, cohort_id)] if cohort_id else workspace.all(StoredCohort)
    ids = {cohort.id for cohort in cohorts}
    things: list[Manifest] = [*cohorts, *([] if cohort_id else workspace.all(StoredRule))]
    things += [job for job in workspace.all(Job) if job.status == "done" and ids.issuperset(job.cohort_ids)]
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
    for kind in (StoredCohort, Job, StoredRule):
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
    return not isinstance(thing, Job) or _job_is_whole(staged, thing)


def _cohort_is_whole(staged: Workspace, manifest: StoredCohort) -> bool:
    cohort = staged.cohort(manifest.id)
    staged.findings(manifest.id)
    people, visits, rows = len(cohort.ids), len(cohort.time), len(cohort.result_visit)
    layout = [
        (cohort.is_case, bool, (people,)),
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


def _job_is_whole(staged: Workspace, job: Job) -> bool:
    counts = staged.get(StoredCohort, job.cohort_id).counts
    if job.status != "done":
        return False
    if isinstance(job.settings, TrialSettings):
        study = jobs.study_of(staged, job.cohort_id, job.settings)
        trial = jobs.stored_trial(staged, job.id, study, jobs.stored_rule(staged, job.id).settings)
        return trial.scores.shape == study.split.evaluated.time.shape and len(trial.training_scores) == len(
            study.split.parts
        )
    if job.settings.kind == "comparison":
        return {len(one.log_cpo) for one in jobs.stored_comparison(staged, job.id).models} == {counts["people"]}
    if job.settings.kind == "prior-check":
        return len(jobs.stored_prior_check(staged, job.id).refits) > 1
    fit = jobs.stored_fit(staged, job.id)
    shape: tuple[int, ...] = (counts["people"],)
    if isinstance(fit.setup, MultimarkerSetup):
        shape = (len(jobs.stored_rule(staged, job.id).settings.markers), counts["cases"])
        if jobs.stored_scores(staged, job.id).shape != (counts["visits"],):
            return False
    return (fit.settings, fit.counts, {one.shape[1:] for one in fit.posterior.latents.values()}) == (
        job.settings,
        counts,
        {shape},
    )


def _renamed(things: Sequence[Manifest]) -> list[Manifest]:
    ids = {thing.id: new_id() for thing in things}
    renamed = []
    for thing in things:
        if isinstance(thing, Job):
            settings = thing.settings
            if isinstance(settings, TrialSettings) and settings.validation_id:
                settings = settings.replace(validation_id=ids[settings.validation_id])
            view = thing.view and re.sub(ID, lambda old: ids.get(old[0], old[0]), thing.view)
            thing = thing.replace(cohort_id=ids[thing.cohort_id], settings=settings, view=view)
        renamed.append(thing.replace(id=ids[thing.id]))
    return renamed
