"""The wheel installs one package, and from outside the checkout the docs' examples run and the dashboard serves."""

import os
import re
import shlex
import subprocess
import sys
import sysconfig
import zipfile
from pathlib import Path

import httpx
import pytest

ROOT = Path(__file__).parents[1]


def blocks(page, language):
    return re.findall(rf"```{language}\n(.*?)```", (ROOT / "docs" / page).read_text(encoding="utf-8"), re.DOTALL)


@pytest.fixture(scope="module")
def installed(tmp_path_factory):
    """A way to start programs that see the wheel, and its folder."""
    home = tmp_path_factory.mktemp("installed")
    subprocess.run(
        [sys.executable, "-m", "hatchling", "build", "-t", "wheel", "-d", home],
        cwd=ROOT,
        check=True,
        capture_output=True,
    )
    (wheel,) = home.glob("*.whl")
    assert {name.split("/")[0] for name in zipfile.ZipFile(wheel).namelist() if ".dist-info" not in name} == {"sojourn"}
    subprocess.run(
        [sys.executable, "-m", "pip", "install", "-q", "--no-deps", "--no-index", "--target", home / "site", wheel],
        check=True,
    )
    path = os.pathsep.join([str(home / "site"), sysconfig.get_path("purelib")])
    environment = os.environ | {"PYTHONPATH": path, "PYTHONDONTWRITEBYTECODE": "1"}

    def start(*words, **more):  # with -S, Python does not see the checkout's editable install
        return subprocess.Popen([sys.executable, "-S", *words], cwd=home, env=environment, text=True, **more)

    before = sorted((home / "site").rglob("*"))
    yield start, home / "site"
    assert sorted((home / "site").rglob("*")) == before  # so the install folder may be read-only


def test_the_examples_of_python_and_of_the_command_line(installed):
    start, site = installed
    alone = (
        f"import sys; assert engine.__file__.startswith({str(site)!r}) and not {{'dash', 'engine'}} & set(sys.modules)"
    )
    assert start("-W", "error::UserWarning", "-c", "\n".join([*blocks("python.md", "python"), alone])).wait() == 0
    for line in blocks("command-line.md", "sh")[0].splitlines():
        assert start(site / "bin" / "sojourn", *shlex.split(line)[1:], stdout=subprocess.DEVNULL).wait() == 0, line


def test_the_wheel_serves_the_dashboard(installed):
    start, site = installed
    with start(
        site / "bin" / "sojourn", "--port", "0", "--no-browser", "--data-dir", "data", stdout=subprocess.PIPE
    ) as server:
        try:
            url = [server.stdout.readline() for _ in range(2)][1].split()[1].split("/owner")[0]
            assert "threshold-results.value" in httpx.get(f"{url}/_dash-dependencies").text.replace(
                '","property":"', "."
            )
            assert ".drop-zone" in httpx.get(f"{url}/assets/style.css").text
        finally:
            server.terminate()


def test_links_between_the_docs_lead_somewhere():
    pages = [*ROOT.glob("*.md"), *(ROOT / "docs").rglob("*.md")]
    links = [
        (page, link) for page in pages for link in re.findall(r"\]\(([^)#:]+)[)#]", page.read_text(encoding="utf-8"))
    ]
    assert len(links) > 15
    assert [(page.name, link) for page, link in links if not (page.parent / link).exists()] == []
