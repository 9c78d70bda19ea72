"""A class of 30 on loopback, each moving a slider every one to three seconds for a minute, while two fits run"""

import copy
import random
import time
from concurrent.futures import ThreadPoolExecutor

import httpx
import numpy as np

from tests.web.driving import Server

from .inputs import seconds
from .pages import LONG, browsing

STUDENTS, SECONDS = 30, 60


def run(folder):
    with Server(folder) as server:
        with browsing(server) as teacher:
            opening, moving = _record(teacher)
            teacher.opens("Multi-marker model")
            teacher.unfolds("Priors and sampling")
            teacher.types("Draws per chain", "250000")
            for action, count in (("Start the fit", "1 fit running"), ("Start a new fit", "2 fits running")):
                teacher.clicks(action)
                teacher.page.get_by_text(count).wait_for()
                teacher.sees("Drawing", LONG)
        with ThreadPoolExecutor(STUDENTS) as students:
            answers = np.concatenate(
                list(students.map(lambda seed: _student(server, opening, moving, seed), range(STUDENTS)))
            )
    yield "Answers", "Errors", "Median", "95th percentile", "Slowest"
    yield (
        f"{len(answers):,}",
        f"{(answers[:, 1] == 0).sum()}",
        *map(seconds, np.quantile(answers[:, 0], [0.5, 0.95, 1])),
    )


def _record(user):
    """The requests with which a real browser opens an example, and moves a slider."""
    with user.page.expect_request(
        lambda request: '"example"' in (request.post_data or "") and '"value":1' in request.post_data
    ) as opening:
        user.clicks("Compare rules")
    user.sees("How much history is enough")
    with user.page.expect_request(lambda request: "screening-headline" in (request.post_data or "")) as moving:
        user.slides("Variance ratio", "ArrowRight")
    return opening.value.post_data_json, moving.value.post_data_json


def _student(server, opening, moving, seed):
    rng, answers, request = random.Random(seed), [], copy.deepcopy(moving)
    with httpx.Client(base_url=server.url, timeout=60) as client:
        client.get("/")
        time.sleep(rng.uniform(0, 5))
        destination = client.post("/_dash-update-component", json=opening).json()["sideUpdate"]["destination"]["data"]
        address = next(one for one in request["inputs"] if one["id"] == "screening-address")["value"]["values"]
        address["cohort"], stop = [destination.split("cohort=")[1]], time.monotonic() + SECONDS
        while time.monotonic() < stop:
            name, value = rng.choice(
                [("screening.fpr", rng.randint(2, 60) / 200), ("screening.ratio", 2 ** (rng.randint(-40, 60) / 10))]
            )
            address[name], began = [f"{value:.3g}"], time.perf_counter()
            answer = client.post("/_dash-update-component", json=request)
            answers.append(
                (time.perf_counter() - began, answer.status_code == 200 and "How much history is enough" in answer.text)
            )
            time.sleep(rng.uniform(1, 3))
    return answers
