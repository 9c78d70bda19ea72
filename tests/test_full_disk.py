"""A full disk is named, loses nothing, and is forgotten once there is room.

The tests run on an imitation, and also on a real one if SOJOURN_SMALL_DISK names a folder on a file system of under
64 MB, which they fill.
"""

import errno
import os
import shutil
import sqlite3
import tempfile
import threading
from concurrent.futures import ThreadPoolExecutor
from contextlib import ExitStack, closing, contextmanager, suppress
from pathlib import Path
from unittest import mock

import numpy as np
import pytest

from sojourn.engine.base.errors import DISK_FULL, explain
from sojourn.engine.examples import EXAMPLES
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.workspace.archive import export, to_export
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.records import Job, StoredCohort
from sojourn.engine.workspace.supervisor import AT_ONCE, WAITING_FOR_ROOM, Supervisor

from .helpers import run_fit
from .test_jobs import ended, wait_for, with_liver

pytestmark = pytest.mark.usefixtures("panels_only")

BRIEF = MultimarkerSettings(chains=1, draws=50)


@contextmanager
def imitated():
    no_room = sqlite3.OperationalError("database or disk is full")
    with (
        mock.patch("os.fsync", side_effect=OSError(errno.ENOSPC, "No space left on device")),
        mock.patch("diskcache.Cache._transact", side_effect=no_room),
    ):
        yield


@contextmanager
def filled(folder):
    with tempfile.TemporaryFile(dir=folder, buffering=0) as ballast:
        with suppress(OSError):
            while True:
                ballast.write(bytes(4096))
        yield


@pytest.fixture(params=["imitated", "real"])
def disk(request, tmp_path):
    """A data folder, and a way to have its disk full for a while."""
    if request.param == "imitated":
        yield DataFolder.open(tmp_path), imitated
        return
    if not (small := os.environ.get("SOJOURN_SMALL_DISK")) or shutil.disk_usage(small).total > 64 * 2**20:
        pytest.skip("set SOJOURN_SMALL_DISK to a folder on a file system of under 64 MB")
    with tempfile.TemporaryDirectory(dir=small) as folder:
        yield DataFolder.open(Path(folder)), lambda: filled(small)


def all_wait(supervisor, workspace):
    return [entry.stage for entry in supervisor.pending(workspace).values()][:AT_ONCE] == [WAITING_FOR_ROOM] * AT_ONCE


def test_fits_wait_for_room_and_then_finish_with_the_same_draws(disk, liver):
    data, full = disk
    workspace, cohort = with_liver(data.workspace("mine"))
    with ThreadPoolExecutor(1) as worker, closing(Supervisor(data, cluster=worker)) as supervisor:
        with (held := threading.Lock()):
            worker.submit(held.acquire)
            jobs = [supervisor.submit(workspace, cohort, BRIEF) for _ in range(AT_ONCE + 1)]
            wait_for(lambda: all(workspace.get(Job, job.id).attempts for job in jobs[:AT_ONCE]))
            (filling := ExitStack()).enter_context(full())
        with filling:
            wait_for(lambda: all_wait(supervisor, workspace))
            with pytest.raises(OSError, match="No space") as refusal:
                workspace.add_cohort("More", EXAMPLES["liver"].read(), bytes(2**21))
            assert explain(refusal.value) == DISK_FULL
        jobs.append(supervisor.submit(workspace, cohort, BRIEF))
        expected = run_fit(BRIEF, liver).posterior.draws
        for job in jobs:
            draws = result_of(workspace, ended(workspace, job)).posterior.draws
            np.testing.assert_allclose(draws, expected, rtol=1e-12)


def test_sojourn_starts_on_a_full_disk_where_work_can_be_exported_cancelled_and_deleted(disk):
    data, full = disk
    workspace, cohort = with_liver(data.workspace("mine"))
    jobs = [workspace.add(Job(name="Fit", cohort_id=cohort, settings=BRIEF)) for _ in range(AT_ONCE)]
    whole = b"".join(export(workspace, to_export(workspace)))
    with full(), ThreadPoolExecutor(1) as worker, closing(Supervisor(data, cluster=worker)) as supervisor:
        wait_for(lambda: all_wait(supervisor, workspace))
        assert len(b"".join(export(workspace, to_export(workspace)))) == len(whole)
        supervisor.cancel(workspace, jobs[0].id)
        assert list(supervisor.pending(workspace)) == [jobs[1].id]
        supervisor.delete(workspace, StoredCohort, cohort)
        assert (supervisor.pending(workspace), workspace.holds_work) == ({}, False)
