"""A real server, and a real browser."""

import os
import shutil

import pytest

from .driving import Server, User


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    chromium = os.environ.get("SOJOURN_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        reason = "no Chromium: install it (`apt-get install chromium`), or set SOJOURN_CHROMIUM to a Chrome program"
        (pytest.fail if os.environ.get("SOJOURN_REQUIRE_BROWSER") else pytest.skip)(reason)
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    return browser_type_launch_args | {"executable_path": chromium, "args": quiet}


@pytest.fixture
def new_user(server, new_context):
    """Each user has a browser, and so a workspace, of their own. None may meet a console error or another host."""
    users = []

    def make(width=1400, height=900):
        users.append(User(new_context(viewport={"width": width, "height": height}).new_page(), server.url))
        return users[-1]

    yield make
    assert [problem for user in users for problem in user.problems] == []
    assert "Unexpected" not in server.log.read_text()


@pytest.fixture
def user(new_user):
    return new_user()
