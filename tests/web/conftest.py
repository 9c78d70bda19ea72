"""A real server, and a real browser."""

import os

import pytest

from .driving import Server, User, browser_options


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    if not browser_options()["executable_path"]:
        reason = "no Chromium: install it (`apt-get install chromium`), or set SOJOURN_CHROMIUM to a Chrome program"
        (pytest.fail if os.environ.get("SOJOURN_REQUIRE_BROWSER") else pytest.skip)(reason)
    return browser_type_launch_args | browser_options()


@pytest.fixture
def new_user(server, new_context):
    """Each user has a browser, and so a workspace, of their own. None may meet a console error or another host."""
    users, logged = [], len(server.log.read_text())

    def make(width=1400, height=900):
        users.append(User(new_context(viewport={"width": width, "height": height}).new_page(), server.url))
        return users[-1]

    yield make
    assert [problem for user in users for problem in user.problems] == []
    assert "Unexpected" not in server.log.read_text()[logged:]


@pytest.fixture
def user(new_user):
    return new_user()
