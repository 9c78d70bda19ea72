"""Starting the server, and using its pages as a person would. The benchmarks use these too."""

import os
import shutil
import subprocess
import sys
from pathlib import Path

from playwright.sync_api import expect

APP = Path(__file__).parents[2] / "app.py"
WAIT = int(os.environ.get("SOJOURN_WAIT_SECONDS", 40)) * 1000  # milliseconds; only so that a failure ends
PATIENCE = 3.5 * WAIT
expect.set_options(timeout=WAIT)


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

    def sees(self, text, timeout=None):
        expect(self.page.locator("main")).to_contain_text(text, timeout=timeout)

    def opens(self, name):
        if (burger := self.page.get_by_role("button", name="Menu")).is_visible():
            burger.click()
        self.page.locator("#navigation").get_by_role("link", name=name, exact=True).click()
        if name != "Home":
            expect(self.page.locator("h1")).to_have_text(name)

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
        expect(plot.locator(".trace").first).to_be_attached()
        return plot.evaluate("plot => Object.fromEntries(plot.data.map(trace => [trace.name, trace.y]))")

    def row(self, text):
        return self.page.locator("tr", has_text=text).first

    @property
    def lead(self):
        return self.page.locator(".lead").first
