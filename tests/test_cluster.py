"""A real Dask scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sojourn.engine.base.cluster import cluster
from sojourn.engine.base.errors import InputError
from sojourn.engine.examples import EXAMPLES
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.supervisor import Supervisor

from .helpers import run_fit
from .test_jobs import ENDLESS, SHORT, ended, under_way, wait_for, with_liver

ROOT = Path(__file__).parents[1]


@pytest.fixture
def dask(tmp_path):
    def start(*words):
        options = [
            "--host",
            "127.0.0.1",
            "--no-dashboard",
            "--dashboard-address",
            "127.0.0.1:0",
            "--scheduler-file",
            file,
        ]
        with (tmp_path / "dask.log").open("a") as log:
            processes.append(
                subprocess.Popen([sys.executable, "-m", "dask", *words, *options], cwd=ROOT / "packaging", stderr=log)
            )

    file, processes = tmp_path / "scheduler.json", []
    try:
        start("scheduler", "--port", "0")
        for _ in range(2):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        wait_for(lambda: (tmp_path / "dask.log").read_text().count("Registered to") == 2)
        yield json.loads(file.read_text())["address"], processes[1:]
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_fit_on_a_cluster_outlives_a_worker_with_the_same_draws(dask, tmp_path, liver):
    (address, workers), data = dask, DataFolder.open(tmp_path / "data")
    workspace, cohort = with_liver(data.workspace("mine"))
    with cluster(address) as executor:
        supervisor = Supervisor(data, cluster=executor)
        try:
            cancelled = supervisor.submit(workspace, cohort, ENDLESS.replace(chains=2))
            assert under_way(supervisor, workspace, cancelled).fraction > 0
            supervisor.cancel(workspace, cancelled.id)
            job = supervisor.submit(workspace, cohort, SHORT)
            under_way(supervisor, workspace, job)
            workers[0].kill()
            assert (ended(workspace, cancelled).status, ended(workspace, job).status) == ("cancelled", "done")
        finally:
            supervisor.close()
    assert np.array_equal(
        result_of(workspace, ended(workspace, job)).posterior.draws, run_fit(SHORT, liver).posterior.draws
    )

    (file := tmp_path / "liver.csv").write_bytes(EXAMPLES["liver"].csv())
    command = [
        sys.executable,
        ROOT / "app.py",
        "screen",
        file,
        "--rule",
        "bayes",
        "--folds",
        "2",
        "--draws",
        "20",
        "--json",
    ]
    here, there = (
        subprocess.run(command + more, capture_output=True, check=True).stdout
        for more in ([], ["--scheduler", address])
    )
    assert here == there


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:port", "tls://127.0.0.1:0"], ids=["no port", "no certificate"])
def test_an_address_that_cannot_be_used_says_so(address):
    with pytest.raises(InputError, match="No Dask scheduler answers"), cluster(address):
        pass
