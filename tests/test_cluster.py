"""A real Dask scheduler and two worker processes, on loopback."""

import json
import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from sojourn.engine.base.cluster import Cluster
from sojourn.engine.base.errors import InputError
from sojourn.engine.cli.parser import execute
from sojourn.engine.examples import EXAMPLES
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.supervisor import Supervisor

from .helpers import run_fit
from .test_jobs import ENDLESS, SHORT, ended, under_way, wait_for, with_liver

pytestmark = pytest.mark.usefixtures("panels_only")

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

    def bring_up(port, workers):
        (log := tmp_path / "dask.log").write_text("")
        file.unlink(missing_ok=True)
        start("scheduler", "--port", port)
        for _ in range(workers):
            start("worker", "--nthreads", "1", "--no-nanny", "--local-directory", tmp_path)
        wait_for(lambda: log.read_text().count("Registered to") == workers)
        return json.loads(file.read_text())["address"]

    file, processes = tmp_path / "scheduler.json", []
    try:
        yield bring_up, processes
    finally:
        for process in processes:
            process.kill()
            process.wait()


def test_a_fit_on_a_cluster_outlives_a_worker_and_later_fits_outlive_the_scheduler(dask, tmp_path, liver, capsys):
    (bring_up, processes), data = dask, DataFolder.open(tmp_path / "data")
    address = bring_up("0", 2)
    workspace, cohort = with_liver(data.workspace("mine"))
    with Cluster(address) as executor:
        supervisor = Supervisor(data, cluster=executor)
        try:
            cancelled = supervisor.submit(workspace, cohort, ENDLESS)
            assert under_way(supervisor, workspace, cancelled).fraction > 0
            supervisor.cancel(workspace, cancelled.id)
            job = supervisor.submit(workspace, cohort, SHORT)
            under_way(supervisor, workspace, job)
            processes[1].kill()
            assert (ended(workspace, cancelled).status, ended(workspace, job).status) == ("cancelled", "done")

            lost = supervisor.submit(workspace, cohort, ENDLESS)
            under_way(supervisor, workspace, lost)
            for process in processes:
                process.kill()
            assert "Dask scheduler" in ended(workspace, lost).error
            bring_up(address.rpartition(":")[2], 1)
            assert ended(workspace, supervisor.submit(workspace, cohort, SHORT.replace(draws=20))).status == "done"
        finally:
            supervisor.close()
    assert np.array_equal(
        result_of(workspace, ended(workspace, job)).posterior.draws, run_fit(SHORT, liver).posterior.draws
    )

    (file := tmp_path / "liver.csv").write_bytes(EXAMPLES["liver"].csv())
    words = ["screen", str(file), "--rule", "bayes", "--folds", "2", "--draws", "20", "--json"]
    assert execute(words) == 0
    there = subprocess.check_output([sys.executable, ROOT / "app.py", *words, "--scheduler", address])
    assert json.loads(there) == json.loads(capsys.readouterr().out)


@pytest.mark.parametrize("address", ["tcp://127.0.0.1:port", "tls://127.0.0.1:0"], ids=["no port", "no certificate"])
def test_an_address_that_cannot_be_used_says_so(address):
    with pytest.raises(InputError, match="No Dask scheduler answers"):
        Cluster(address)
