import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import diskcache
import httpx
import numpy as np

from sojourn.engine.base.files import UNFINISHED
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.records import Job

from ..helpers import run_fit
from ..test_jobs import SHORT, ended, wait_for, with_liver
from .driving import Server


def test_killing_the_server_in_mid_fit_and_mid_upload_loses_nothing(tmp_path, liver):
    data = DataFolder.open(tmp_path / "data")
    workspace, cohort = with_liver(data.workspace(data.installation.owner_key))
    job = workspace.add(Job(name="Fit", cohort_id=cohort, settings=SHORT))
    with Server(tmp_path) as server, diskcache.Cache(data.path / "queue") as queue:
        cookies, where = dict(httpx.get(server.owner_link).cookies), urlsplit(server.url)
        with socket.create_connection((where.hostname, where.port)) as upload:
            upload.sendall(
                b"PUT /upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n" + b"a,b\n" * 500_000
            )
            wait_for(lambda: "Drawing" in queue[job.id])
            server.process.kill()
    assert workspace.get(Job, job.id).status == "pending"
    with Server(tmp_path) as again:
        draws = result_of(workspace, ended(workspace, job)).posterior.draws
        assert httpx.get(f"{again.url}/export?cohort={cohort}", cookies=cookies).is_success
        assert dict(httpx.get(again.owner_link).cookies) == cookies
    assert np.array_equal(draws, run_fit(SHORT, liver).posterior.draws)
    assert [*data.path.rglob(f"{UNFINISHED}*"), *data.path.glob("workspaces/*/uploads/*")] == []


def test_a_file_past_the_limit_is_refused_before_it_is_read(server):
    where = urlsplit(server.url)
    with socket.create_connection((where.hostname, where.port)) as upload:
        upload.sendall(b"PUT /upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 900000000\r\n\r\n")
        assert b" 413 " in upload.recv(100)
    assert httpx.get(f"{server.url}/health").json() == {"status": "ok"}


def test_the_connections_of_a_class_keep_no_one_out(server):
    where = urlsplit(server.url)
    with ExitStack() as held:
        for _ in range(200):
            held.enter_context(socket.create_connection((where.hostname, where.port)))
        assert httpx.get(f"{server.url}/health", timeout=20).is_success
