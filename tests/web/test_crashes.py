import socket
from contextlib import ExitStack
from urllib.parse import urlsplit

import httpx
import pandas as pd

from sojourn.engine.base.files import UNFINISHED
from sojourn.engine.multimarker.model import MultimarkerSettings

from ..helpers import run_fit
from .driving import PATIENCE, Server, User


def test_killing_the_server_in_mid_fit_and_mid_upload_loses_nothing(page, tmp_path, liver):
    with Server(tmp_path) as server:
        user = User(page, server.url)
        user.clicks("Fit a panel")
        user.unfolds("Priors and sampling")
        user.types("Draws per chain", "8000")
        user.clicks("Start the fit")
        user.sees("Drawing", PATIENCE)
        address, where = page.url, urlsplit(server.url)
        with socket.create_connection((where.hostname, where.port)) as upload:
            upload.sendall(
                b"PUT /upload HTTP/1.1\r\nHost: localhost\r\nContent-Length: 9000000\r\n\r\n" + b"a,b\n" * 500_000
            )
            server.process.kill()
    with Server(tmp_path) as again:
        page.goto(address.replace(server.url, again.url))
        user.sees("the Bayesian rule flags", PATIENCE)
        user.clicks("Parameters", "tab")
        draws = pd.read_csv(user.downloads("Download draws"))
    pd.testing.assert_frame_equal(draws, run_fit(MultimarkerSettings(draws=8000), liver).draws, check_exact=True)
    assert [*server.data.rglob(f"{UNFINISHED}*"), *server.data.glob("workspaces/*/uploads/*")] == []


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
