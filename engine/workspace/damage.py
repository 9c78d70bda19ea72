"""Finding which stored things are damaged. What can be made again from a cohort's file is, on the way."""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from ..base.errors import DamagedError, InputError, damaged_if_unreadable, explain, is_refusal
from ..cohort.data import Cohort
from ..cohort.stored import ARRAYS_FILE
from .checksums import seal, sealed
from .jobs import RESULT, require_unchanged, result_of
from .records import KINDS, Job, Manifest, StoredCohort
from .store import NotFoundError, Workspace, damaged_words, has_whole_source


class Damage(NamedTuple):
    kind: type[Manifest]
    id: str
    thing: Manifest | None  # None if its manifest cannot be read
    words: str
    usable: bool = False  # a cohort that has lost only the copy of its file


def find_damage(workspace: Workspace, kinds: Sequence[type[Manifest]] = KINDS, trusted: bool = True) -> list[Damage]:
    """Checksums suffice for `trusted` files. Others are read in full: kernels check no bounds."""
    found = (_examine(workspace, kind, id, trusted) for kind in kinds for id in workspace.ids(kind))
    return [one for one in found if one]


def _examine(workspace: Workspace, kind: type[Manifest], id: str, trusted: bool) -> Damage | None:
    thing = None
    try:
        thing = workspace.get(kind, id)
        if isinstance(thing, Job) and thing.status == "done":
            _check_job(workspace, thing, trusted)
        if isinstance(thing, StoredCohort):
            _check_cohort(workspace, thing, trusted)
            if not has_whole_source(workspace.folder(kind, id)):
                words = f"The cohort “{thing.name}” is whole, but the copy of its file is damaged."
                return Damage(kind, id, thing, f"{words} To change its columns, upload the file again.", usable=True)
    except NotFoundError:
        return None  # deleted meanwhile
    except (InputError, OSError) as error:
        if is_refusal(error) and not trusted:
            raise
        return Damage(kind, id, thing, explain(error))
    return None


def _check_job(workspace: Workspace, job: Job, trusted: bool) -> None:
    folder = workspace.folder(Job, job.id) / RESULT
    try:
        for id in job.cohort_ids:
            _check_cohort(workspace, workspace.get(StoredCohort, id), trusted)
    except InputError:
        raise DamagedError(f"The fit “{job.name}” cannot be opened, because its cohort is damaged or gone.") from None
    if trusted and sealed(folder):
        require_unchanged(workspace, job)
        return
    result_of(workspace, job)  # a result checks itself
    with suppress(OSError):
        seal(folder)


def _check_cohort(workspace: Workspace, stored: StoredCohort, trusted: bool) -> None:
    folder = workspace.mended(stored)
    if trusted and sealed(folder):
        return
    with damaged_if_unreadable(damaged := damaged_words(stored, [ARRAYS_FILE])):
        if not _cohort_is_whole(workspace, stored):
            raise DamagedError(damaged)
    with suppress(OSError):
        if not sealed(folder):
            seal(folder)


def _cohort_is_whole(workspace: Workspace, manifest: StoredCohort) -> bool:
    cohort = workspace.cohort(manifest.id)
    workspace.findings(manifest.id)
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
