"""A class of 100 browsers on loopback, each moving a slider every one to three seconds, while two fits run"""

import http.client
import json
import queue
import random
import re
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress

import numpy as np

from tests.web.driving import Server

from .inputs import Usage, seconds
from .pages import LONG, browsing

STUDENTS, ARRIVING_SECONDS, SLIDING_SECONDS = 100, 20, 60
CONNECTIONS = 6  # to one server, as in Chromium
_COHORT = re.compile(r"cohort=([0-9a-f]{16})")


def run(folder, apart=False):
    with Server(folder) as server:
        with browsing(server) as teacher:
            visit = _record(teacher)
            teacher.begins("Fit a natural history")
            teacher.unfolds("Priors and sampling")
            teacher.types("Draws per chain", "250000")
            for action, count in (("Start the fit", "1 fit running"), ("Start a new fit", "2 fits running")):
                teacher.clicks(action)
                teacher.page.get_by_text(count).wait_for()
                teacher.sees("Drawing", LONG)
            cookies = teacher.page.context.cookies()
        with Usage(server) as usage, ThreadPoolExecutor(STUDENTS) as students:
            answers = [
                one for own in students.map(lambda n: _student(server, visit, n, apart), range(STUDENTS)) for one in own
            ]
        with browsing(server) as teacher:
            teacher.page.context.add_cookies(cookies)
            teacher.page.reload()
            teacher.page.get_by_text("2 fits running").wait_for()  # so they ran throughout
    yield "Requests", "Answers", "Errors", "Median", "95th percentile", "Slowest"
    for kind in ("Files of the page", "Opening the example", "Sliders"):
        took, is_right = np.array([one[1:] for one in answers if one[0] == kind]).T
        yield kind, f"{len(took):,}", f"{(is_right == 0).sum()}", *map(seconds, np.quantile(took, [0.5, 0.95, 1]))
    yield f"All: the server took {seconds(usage.cpu_seconds)} of CPU, and {usage.peak}", f"{len(answers):,}", *[""] * 4


def _record(user):
    """What a real browser with an empty cache asks for: its files, then the example, and a slider's move."""
    sent = []
    user.page.on("request", lambda request: request.url.startswith(user.url) and sent.append(request))
    user.page.reload()
    user.clicks("Compare rules")
    user.traces("by-history")
    files = [one.url.removeprefix(user.url) for one in sent if one.method == "GET"]
    opening = [one.post_data for one in sent if one.method == "POST"]
    with user.page.expect_request(lambda request: "screening-headline" in (request.post_data or "")) as moving:
        user.slides("Variance ratio", "ArrowRight")
    return files, opening, moving.value.post_data, _COHORT.search(user.page.url)[1]


class _Browser:
    """It opens connections as it needs them, keeps them open, and takes a new one if the server has closed one."""

    def __init__(self, server):
        self.host, self.headers, self.answers = server.url.removeprefix("http://"), {}, []
        self.idle = queue.LifoQueue()
        for _ in range(CONNECTIONS):
            self.idle.put(http.client.HTTPConnection(self.host, timeout=120))

    def ask(self, kind, path, body=None, expected=b""):
        connection, began, content, is_right = self.idle.get(), time.perf_counter(), b"", False
        for _ in range(2):
            with suppress(OSError, http.client.HTTPException):
                headers = self.headers | ({"Content-Type": "application/json"} if body else {})
                connection.request("POST" if body else "GET", path, body and body.encode(), headers)
                content = (response := connection.getresponse()).read()
                is_right = response.status in (200, 204) and expected in content and not response.getheader("X-Failed")
                if cookie := response.getheader("Set-Cookie"):
                    self.headers = {"Cookie": cookie.partition(";")[0]}
                break
            connection.close()
        self.answers.append((kind, time.perf_counter() - began, is_right))
        self.idle.put(connection)
        return content if body else b""


def _student(server, visit, seed, apart):
    (first, *files), opening, moving, teachers = visit
    rng, browser, own = random.Random(seed), _Browser(server), teachers
    time.sleep(rng.uniform(0, ARRIVING_SECONDS))
    browser.ask("Files of the page", first)
    with ThreadPoolExecutor(CONNECTIONS) as together:
        list(together.map(lambda path: browser.ask("Files of the page", path), files))
    for body in opening:
        answer = browser.ask("Opening the example", "/_dash-update-component", body.replace(teachers, own))
        if own == teachers and (found := _COHORT.search(answer.decode())):
            own = found[1]
    request, stop = json.loads(moving.replace(teachers, own)), time.monotonic() + SLIDING_SECONDS
    address = next(one for one in request["inputs"] if one["id"] == "screening-address")["value"]["values"]
    address |= {"screening.fold_seed": [str(seed + 2)]} if apart else {}
    while time.monotonic() < stop:
        time.sleep(rng.uniform(1, 3))
        name, value = rng.choice([("fpr", rng.randint(2, 60) / 200), ("ratio", 2 ** (rng.randint(-40, 60) / 10))])
        address[f"screening.{name}"] = [f"{value:.3g}"]
        browser.ask("Sliders", "/_dash-update-component", json.dumps(request), b"How much history is enough")
    return browser.answers
