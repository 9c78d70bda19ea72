"""A real server and a real browser, which all the tests share. Each test has a workspace of its own."""

import os
import shutil

import pytest

from sojourn.engine.workspace.folder import DataFolder

from .driving import Server, User, browser_options

# Compiling the pages' scripts is much of a short test, so tabs share one process, which keeps what it has compiled.
_THRIFTY = [
    "--disable-gpu",
    "--process-per-site",
    "--js-flags=--no-flush-bytecode --no-turbofan --single-threaded-gc --min-semi-space-size=32",
]
_WIDE, _EMPTY = {"width": 1400, "height": 900}, "/nowhere"


@pytest.fixture(scope="session")
def server(tmp_path_factory):
    with Server(tmp_path_factory.mktemp("data")) as running:
        yield running


@pytest.fixture(scope="session")
def browser_type_launch_args(browser_type_launch_args):
    options = browser_options()
    if not os.environ.get("SOJOURN_CHROMIUM"):  # the same engine, with no windows to keep up
        options["executable_path"] = shutil.which("chromium-headless-shell") or options["executable_path"]
    if not options["executable_path"]:
        reason = "no Chromium: install it (`apt-get install chromium`), or set SOJOURN_CHROMIUM to a Chrome program"
        (pytest.fail if os.environ.get("SOJOURN_REQUIRE_BROWSER") else pytest.skip)(reason)
    return browser_type_launch_args | options | {"args": options["args"] + _THRIFTY}


@pytest.fixture(scope="session")
def kept_tab(server, browser):
    """It has the scripts loaded, and waits between tests on an empty page."""
    user = User(browser.new_context(viewport=_WIDE, reduced_motion="reduce").new_page(), server.url)
    user.goes_to(_EMPTY)
    return user


@pytest.fixture
def users(server, kept_tab):
    """Those of one test. None may meet a console error or another host."""
    users, logged, context = [], len(server.log.read_text()), kept_tab.page.context
    tabs = set(context.pages)
    context.clear_cookies()
    context.request.get(server.url)  # for a new cookie, and so an empty workspace
    yield users
    for tab in set(context.pages) - tabs:
        tab.close()
    assert [problem for user in users for problem in user.problems] == []
    assert "Unexpected" not in server.log.read_text()[logged:]


@pytest.fixture
def user(users, kept_tab):
    page = kept_tab.page
    kept_tab.problems.clear()
    users.append(kept_tab)
    yield kept_tab
    kept_tab.page = page
    page.context.set_offline(False)
    page.unroute_all()
    page.set_viewport_size(_WIDE)
    page.mouse.move(0, 0)
    kept_tab.goes_to(_EMPTY)
    if page.locator(".mantine-Notification-root").count():  # they outlast a change of page
        page.reload()
        kept_tab.sees("leads nowhere")


@pytest.fixture
def new_user(users, kept_tab):
    """The test's user, in a new tab that loads the Home page."""

    def make(width=1400, height=900):
        (page := kept_tab.page.context.new_page()).set_viewport_size({"width": width, "height": height})
        users.append(User(page, kept_tab.url))
        return users[-1]

    return make


@pytest.fixture
def colleague(users, server, new_context):
    """Someone with another browser, and so another workspace."""
    users.append(User(new_context(viewport=_WIDE).new_page(), server.url))
    return users[-1]


@pytest.fixture
def workspace(users, server, kept_tab):
    """The user's, in which to put what a test needs but is not about."""
    (cookie,) = kept_tab.page.context.cookies(server.url)
    return DataFolder.open(server.data).workspace(cookie["value"])
