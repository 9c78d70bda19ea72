"""In Chromium, from the key or click to the finished drawing"""

import os
import statistics
import time
from contextlib import contextmanager
from unittest import mock

from playwright.sync_api import sync_playwright

from tests.web.driving import Server, User, browser_options

from .inputs import panel, reference, seconds, timed

LONG = 300_000  # milliseconds
STEPS = 7
_WATCH = """graph => { window.redrawn = new Promise(resolve => {
    const plot = () => document.querySelector(`#${graph} .js-plotly-plot`), before = plot().data;
    let began;
    document.addEventListener("keydown", () => began = performance.now(), {once: true, capture: true});
    const look = () => began && plot()?._fullData && plot().data !== before
        ? requestAnimationFrame(() => resolve(performance.now() - began)) : requestAnimationFrame(look);
    look();
}); }"""


@contextmanager
def browsing(server):
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(**browser_options())
        yield User(browser.new_page(viewport={"width": 1400, "height": 900}), server.url)


def slide(user, label, graph):
    """The median of STEPS steps, each to a value that has not been shown before."""
    user.traces(graph)
    times = []
    for _ in range(STEPS):
        user.page.wait_for_timeout(700)
        user.page.evaluate(_WATCH, graph)
        user.slides(label, "ArrowRight")
        times.append(user.page.evaluate("() => window.redrawn") / 1000)
    return seconds(statistics.median(times))


def until(user, act, text):
    began = time.perf_counter()
    act()
    user.page.get_by_text(text).first.wait_for(timeout=LONG)
    return seconds(time.perf_counter() - began)


def run(folder):
    yield "Action", "Time"
    began = time.perf_counter()
    with mock.patch.dict(os.environ, XDG_CACHE_HOME=str(folder)), Server(folder) as server, browsing(server) as user:
        user.sees("Find cancer early")
        yield "First start ever, to the Home page", seconds(time.perf_counter() - began)
        user.clicks("Fit a panel")
        yield (
            "A fit at once after that (waits for the compiler)",
            until(user, lambda: user.clicks("Start the fit"), "the Bayesian rule flags"),
        )
        user.opens("Threshold explorer")
        yield "Threshold explorer: false-positive rate", slide(user, "False-positive rate", "personal-limits")
        for file, name in (
            (panel(folder, 13_400, 1_000), "100,000 visits"),
            (reference("scenario-a-training.csv"), "400 people"),
        ):
            yield f"Upload to audit, {name}", until(user, lambda file=file: user.drops(file), "nothing was set aside")
            user.saves()
            yield (
                f"Open Screening performance, {name}",
                until(user, lambda: user.opens("Screening performance"), "How much history is enough"),
            )
            for label in ("False-positive rate", "Variance ratio"):
                yield f"{label} to three redrawn figures, {name}", slide(user, label, "by-history")
        user.opens("Multi-marker model")
        yield (
            "Multi-marker fit, click to results, Scenario A",
            until(user, lambda: user.clicks("Start the fit"), "the Bayesian rule flags"),
        )
        user.opens("Screening performance")
        user.chooses("Rule", "Bayesian")
        yield (
            "Its ten-fold cross-validation",
            until(user, lambda: user.clicks("Fit the Bayesian rule"), "the Bayesian rule flags"),
        )
        user.uploads(reference("psa-simulated.csv"))
        user.opens("Natural history")
        yield (
            "Natural-history fit, click to results, 300 men",
            until(user, lambda: user.clicks("Start the fit"), "stays silent for"),
        )
        user.opens("Overdiagnosis")
        user.chooses("Natural history", "preset")
        yield "Overdiagnosis: sojourn time to redrawn table", slide(user, "Sojourn time", "specificity-by-threshold")
        user.clicks("Screening programmes", "tab")
        yield "Overdiagnosis: onset rate to two redrawn programmes", slide(user, "Onset rate", "trade-off")
        user.opens("Report")
        yield (
            "The report on those men and their fit, click to file",
            timed(lambda: user.downloads("Download the report"), 3),
        )
        user.opens("Lessons")
        yield "First lesson: a slider to the redrawn figure", slide(user, "False alarms allowed", "lesson-figure")
        yield "Replication, 500 cohorts", until(user, lambda: user.opens("Replication"), "Over three kinds of noise")
