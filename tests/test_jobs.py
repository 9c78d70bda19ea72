import multiprocessing
import pickle
import time
from concurrent.futures import ThreadPoolExecutor

import diskcache
import numpy as np
import pytest

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.files import UNFINISHED
from sojourn.engine.examples import EXAMPLES
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.workspace import supervisor as limits
from sojourn.engine.workspace.board import Board
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.records import Job, StoredCohort
from sojourn.engine.workspace.store import NotFoundError
from sojourn.engine.workspace.supervisor import Supervisor

from .helpers import run_fit

pytestmark = pytest.mark.usefixtures("panels_only")

SHORT = MultimarkerSettings(chains=2, draws=6000)
ENDLESS = MultimarkerSettings(chains=1, draws=1_000_000)


def wait_for(condition):
    deadline = time.monotonic() + 120  # only so that a failure ends
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.02)
    return result


def with_liver(workspace):
    return workspace, workspace.add_cohort("Liver", EXAMPLES["liver"].read(), b"").id


def ended(workspace, job):
    return wait_for(lambda: (now := workspace.get(Job, job.id)).status != "pending" and now)


def under_way(supervisor, workspace, job):
    return wait_for(lambda: (entry := supervisor.pending(workspace)[job.id]).stage == "Drawing" and entry)


def kill_a_worker():
    wait_for(multiprocessing.active_children)[0].kill()


@pytest.fixture
def data(tmp_path):
    return DataFolder.open(tmp_path / "data")


@pytest.fixture
def supervisor(data, request):
    running = Supervisor(data, workers=getattr(request, "param", 1))
    yield running
    running.close()
    wait_for(lambda: not multiprocessing.active_children())


def test_a_cohort_comes_back_whole_and_only_from_its_own_workspace(data, prostate):
    mine, theirs = data.workspace("mine"), data.workspace("theirs")
    stored = mine.add_cohort("Prostate", EXAMPLES["prostate"].read(), b"")
    np.testing.assert_equal(
        vars(mine.cohort(stored.id)), {name: getattr(prostate, name) for name in prostate.__dataclass_fields__}
    )
    for id in (stored.id, f"../../{mine.path.name}/cohorts/{stored.id}", None):
        with pytest.raises(NotFoundError):
            theirs.cohort(id)
    assert not theirs.path.exists()
    assert data.path.stat().st_mode & 0o777 == 0o700


def test_a_write_that_fails_leaves_nothing(data):
    workspace = data.workspace("mine")
    with pytest.raises(FileNotFoundError):
        workspace.add_cohort("Liver", EXAMPLES["liver"].read(), data.path / "missing")
    assert list((workspace.path / "cohorts").iterdir()) == []


def test_a_newer_format_is_refused_by_name(data):
    workspace, id = with_liver(data.workspace("mine"))
    manifest = workspace.folder(StoredCohort, id) / "manifest.json"
    manifest.write_text(manifest.read_text().replace('"format":2', '"format":3'))
    with pytest.raises(InputError, match="newer Sojourn"):
        workspace.cohort(id)


def test_the_queue_never_unpickles(tmp_path):
    board = Board(tmp_path / "queue")
    with diskcache.Cache(tmp_path / "queue") as other:
        other["job"] = pickle.PickleError()
    with pytest.raises(ValueError, match="other than text"):
        board.get("job")


@pytest.mark.parametrize("supervisor", [2], indirect=True)
def test_a_fit_outlives_a_killed_worker_and_a_restart_with_the_same_draws(data, supervisor, liver):
    workspace, cohort = with_liver(data.workspace("mine"))
    job = supervisor.submit(workspace, cohort, SHORT)
    assert under_way(supervisor, workspace, job).seconds_left > 0
    before = set(multiprocessing.active_children())
    kill_a_worker()
    wait_for(lambda: set(multiprocessing.active_children()) - before)
    supervisor.close()
    (litter := workspace.path / "cohorts" / f"{UNFINISHED}1").mkdir()
    again = Supervisor(data, workers=1)
    try:
        assert ended(workspace, job).status == "done"
    finally:
        again.close()
    assert np.array_equal(
        result_of(workspace, ended(workspace, job)).posterior.draws, run_fit(SHORT, liver).posterior.draws
    )
    assert not litter.exists()


def test_two_crashes_fail_visibly(data, supervisor):
    workspace, cohort = with_liver(data.workspace("mine"))
    job = supervisor.submit(workspace, cohort, ENDLESS)

    def is_over():
        if (entry := supervisor.pending(workspace).get(job.id)) and entry.stage == "Drawing":
            for worker in multiprocessing.active_children()[:1]:
                worker.kill()
        return not entry

    wait_for(is_over)
    assert "crashed twice" in ended(workspace, job).error


def test_the_queue_is_bounded_fair_and_can_be_cancelled(data, supervisor):
    (busy, theirs), (mine, cohort) = with_liver(data.workspace("busy")), with_liver(data.workspace("mine"))
    with pytest.raises(InputError, match="has no ages"):
        supervisor.submit(mine, cohort, NaturalHistorySettings())
    jobs = [supervisor.submit(busy, theirs, ENDLESS) for _ in range(limits.MOST_PENDING_PER_WORKSPACE)]
    with pytest.raises(InputError, match="fits under way"):
        supervisor.submit(busy, theirs, ENDLESS)
    last = supervisor.submit(mine, cohort, MultimarkerSettings(draws=10))
    with pytest.raises(NotFoundError):
        supervisor.cancel(mine, jobs[0].id)
    supervisor.cancel(busy, jobs[0].id)
    assert (ended(busy, jobs[0]).status, ended(mine, last).status) == ("cancelled", "done")
    assert len(supervisor.pending(busy)) == len(jobs) - 1
    with pytest.raises(InputError, match="Another Sojourn"):
        Supervisor(data)


def test_restarts_are_not_blamed_on_memory_and_a_failed_fit_can_run_again(data):
    workspace, cohort = with_liver(data.workspace("mine"))
    brief = MultimarkerSettings(draws=10)
    twice, often = (
        workspace.add(Job(name=f"Stopped {n} times", cohort_id=cohort, settings=brief, attempts=n))
        for n in (2, limits.MOST_ATTEMPTS)
    )
    supervisor = Supervisor(data, cluster=ThreadPoolExecutor(1))
    try:
        assert ended(workspace, twice).status == "done"
        assert ended(workspace, often).error.startswith("Sojourn was stopped 4 times")
        again = ended(workspace, supervisor.run_again(workspace, often.id))
    finally:
        supervisor.close()
    assert (again.status, again.name, again.settings, len(workspace.all(Job))) == ("done", often.name, brief, 2)


def test_starting_in_a_folder_of_other_files_deletes_none(tmp_path):
    files = [tmp_path / "queue" / "notes.txt", tmp_path / "workspaces" / "analysis" / "src" / "main.R"]
    for file in files:
        file.parent.mkdir(parents=True)
        file.touch()
    (data := DataFolder.open(tmp_path)).tidy()
    Board(tmp_path / "queue").close()
    assert (data.workspaces(), [file.exists() for file in files]) == ([], [True, True])
