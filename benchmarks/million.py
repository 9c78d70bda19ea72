"""A cohort of a million rows, in Chromium"""

import time

from playwright.sync_api import expect

from tests.web.driving import Server

from .inputs import Usage, panel, seconds
from .pages import LONG, STEPS, browsing, slide, until


def run(folder):
    file = panel(folder, 134_000, 3_000)
    yield "Action", "Time", "Server’s CPU", "Its peak memory"
    with Server(folder) as server, browsing(server) as user:
        user.page.set_default_timeout(LONG)

        def row(name, act, times=1):
            with Usage(server) as usage:
                took = act()
            return name, took, seconds(usage.cpu_seconds / times), usage.peak

        def ten_presses():
            began = time.perf_counter()
            for _ in range(10):
                user.slides("Variance ratio", "ArrowRight")
                user.page.wait_for_timeout(100)
            expect(user.page.locator("[data-dash-is-loading]")).to_have_count(0, timeout=LONG)
            return seconds(time.perf_counter() - began)

        yield row("Upload to audit", lambda: until(user, lambda: user.drops(file), "nothing was set aside"))
        user.saves()
        opens = lambda: user.opens("Screening performance")  # noqa: E731
        yield row("Open Screening performance", lambda: until(user, opens, "How much history is enough"))
        for label in ("False-positive rate", "Variance ratio"):
            yield row(f"{label} to redrawn figures", lambda label=label: slide(user, label, "by-history"), STEPS)
        yield row("Ten quick presses of that slider", ten_presses)
        yield row("All rules", lambda: until(user, lambda: user.clicks("All rules", "tab"), "Two operating points"))
        moves = lambda: user.slides("False-positive rate", "End")  # noqa: E731
        yield row("False-positive rate, on All rules", lambda: until(user, moves, "false-positive rate of 30%"))
