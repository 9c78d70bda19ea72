"""Starting the server, and using its pages as a person would. The benchmarks use these too."""

import os
import re
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import TimeoutError, expect

APP = Path(__file__).parents[2] / "app.py"
WAIT = int(os.environ.get("SOJOURN_WAIT_SECONDS", 40)) * 1000  # milliseconds; only so that a failure ends
PATIENCE = 3.5 * WAIT
expect.set_options(timeout=WAIT)

# `expect` describes the whole page to itself after each look that fails, which costs as much as drawing it.
# While a place is still empty, whatever is below it is about to move.
_SHOWS = r"""({within, pattern, flags}) => {
    if (document.querySelector(".live:empty[data-dash-is-loading]")) return false;
    const pieces = document.createTreeWalker(document.querySelector(within) ?? new Text(), NodeFilter.SHOW_TEXT);
    let text = "";
    for (let one; (one = pieces.nextNode()); ) text += one.parentNode.localName === "style" ? "" : one.data;
    return new RegExp(pattern, flags).test(text.replace(/\s+/g, " "));
}"""
_GOES_TO = """address => {
    const left = document.querySelector("#content > *");
    history.pushState(null, "", address);
    dispatchEvent(new PopStateEvent("popstate"));
    return left;
}"""


def browser_options():
    chromium = os.environ.get("SOJOURN_CHROMIUM") or shutil.which("chromium") or shutil.which("chromium-browser")
    quiet = ["--disable-background-networking", "--disable-component-update", "--disable-sync", "--disable-quic"]
    return {"executable_path": chromium, "args": quiet}


class Server:
    def __init__(self, folder, *options):
        self.data, self.log = folder / "data", folder / "server.log"
        command = [sys.executable, APP, "--port", "0", "--no-browser", "--data-dir", self.data, *options]
        with self.log.open("a") as log:
            self.process = subprocess.Popen(command, stdout=subprocess.PIPE, stderr=log, text=True)
        lines = [self.process.stdout.readline() for _ in range(2)]
        assert lines[1].startswith("Open "), self.log.read_text()
        self.owner_link = lines[1].split()[1]
        self.url = self.owner_link.split("/owner/")[0]

    def __enter__(self):
        return self

    def __exit__(self, *_):
        self.process.terminate()
        self.process.wait()
        self.process.stdout.close()


class User:
    def __init__(self, page, url):
        self.page, self.url, self.problems = page, url, []
        page.on("console", lambda message: message.type == "error" and self.problems.append(message.text))
        page.on("pageerror", lambda error: self.problems.append(str(error)))
        page.on("request", lambda sent: sent.url.startswith((url, "data:", "blob:")) or self.problems.append(sent.url))
        page.set_default_timeout(WAIT)
        page.goto(url)

    def sees(self, text, timeout=None, within="main"):
        wanted = text if isinstance(text, re.Pattern) else re.compile(re.escape(" ".join(text.split())))
        sought = {"within": within, "pattern": wanted.pattern, "flags": "i" if wanted.flags & re.IGNORECASE else ""}
        try:
            self.page.wait_for_function(_SHOWS, arg=sought, polling=50, timeout=timeout)
        except TimeoutError:
            raise AssertionError(f"{text!r} is not in {self.page.locator(within).text_content()!r}") from None

    def goes_to(self, address):
        """As Back or Forward would, and so without loading the scripts again."""
        self.page.locator("#content > *").wait_for()
        self.page.evaluate_handle(_GOES_TO, address).as_element().wait_for_element_state("hidden")

    def begins(self, name, role="button"):
        """By one of the Home page's ways in."""
        self.goes_to("/")
        self.clicks(name, role)

    def opens(self, name):
        if (burger := self.page.locator("header").get_by_role("button", name="Menu")).is_visible():
            burger.click()
        self.page.locator("#navigation").get_by_role("link", name=name, exact=True).click()
        self.sees("Find cancer early" if name == "Home" else re.compile(f"^{name}$"), within="h1")

    def clicks(self, name, role="button"):
        self.page.get_by_role(role, name=name).first.click()

    def unfolds(self, name):
        if not (summary := self.page.locator("summary", has_text=name)).evaluate("one => one.parentElement.open"):
            summary.click()

    def chooses(self, label, option):
        self.page.get_by_role("textbox", name=label, exact=True).click()
        self.page.get_by_role("option", name=option).first.click()

    def types(self, label, text):
        self.page.get_by_role("textbox", name=label).fill(text)

    def slides(self, label, key):
        self.page.get_by_role("slider", name=label).press(key)

    def drops(self, file):
        self.opens("Cohorts")
        self.sends("Choose a", file)

    def sends(self, button, file):
        with self.page.expect_file_chooser() as chooser:
            self.clicks(button)
        chooser.value.set_files(file)

    def saves(self, design="A whole cohort"):
        self.page.get_by_label(design).check(timeout=PATIENCE)
        self.clicks("Save the cohort")
        self.sees("Trajectories", PATIENCE)

    def uploads(self, file, design="A whole cohort"):
        self.drops(file)
        self.saves(design)

    def downloads(self, name, role="button"):
        with self.page.expect_download() as download:
            self.clicks(name, role)
        return download.value.path()

    def traces(self, graph):
        """What a graph shows: each named trace's y values."""
        plot = self.page.locator(f"#{graph} .js-plotly-plot")
        plot.locator(".trace").first.wait_for(state="attached")
        return plot.evaluate("plot => Object.fromEntries(plot.data.map(trace => [trace.name, trace.y]))")

    def row(self, text):
        return self.page.locator("tr", has_text=text).first

    @property
    def lead(self):
        (lead := self.page.locator(".lead").first).wait_for(state="attached")
        return lead
