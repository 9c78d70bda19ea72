"""From the command line, start-up included"""

import os
import subprocess
import sys
import time

from tests.web.driving import APP

from .inputs import men, panel, reference, seconds

# Linux counts a parent's memory in its child's peak, so a small process stands between this one and the command.
_MEASURE = """import resource, subprocess, sys
subprocess.run(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL, check=True)
print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"""


def run(folder):
    def command(*words):
        began, environment = time.perf_counter(), os.environ | {"XDG_CACHE_HOME": str(folder)}
        done = subprocess.run(
            [sys.executable, "-c", _MEASURE, sys.executable, APP, *words],
            stdout=subprocess.PIPE,
            check=True,
            env=environment,
        )
        return seconds(time.perf_counter() - began), f"{int(done.stdout) / 1000:,.0f} MB"

    scenario, psa, out = (
        reference("scenario-a-training.csv"),
        reference("psa-simulated.csv"),
        ["--design", "cohort", "--out", folder / "out"],
    )
    yield "Command", "Time", "Peak memory"
    yield "`threshold`", *command("threshold", "--mean", "0.3", "--between", "0.5", "--within", "0.1", "1.1")
    yield "`check`, Scenario A", *command("check", scenario)
    for people in (13_400, 134_000):
        yield (
            f"`check`, {people:,} people of 7.5 visits",
            *command("check", file := panel(folder, people, people // 40)),
        )
        yield "`screen`, the same: six rules, ten folds", *command("screen", file)
    for model, file, name in (("multimarker", scenario, "Scenario A"), ("natural-history", psa, "300 men")):
        yield f"`fit {model}`, {name}, first run (compiles)", *command("fit", model, file, *out)
        yield f"`fit {model}`, {name}", *command("fit", model, file, *out)
    command("screen", scenario, "--rule", "bayes", "--folds", "1")
    yield "`screen --rule bayes`, Scenario A, ten folds", *command("screen", scenario, "--rule", "bayes")
    for people in (5_000, 50_000):
        file = panel(folder, people, people // 50)
        yield (
            f"`fit multimarker`, {people:,} people, {people // 50:,} cases",
            *command("fit", "multimarker", file, *out),
        )
    yield (
        "`freeze --rule bayes`, the same: fit, scores and risk",
        *command("freeze", file, "--rule", "bayes", *out[:3], folder / "rule.json"),
    )
    for people in (1_000, 5_000, 10_000):
        yield f"`fit natural-history`, {people:,} men", *command("fit", "natural-history", men(folder, people), *out)
    yield "`overdiagnosis --fit`", *command("overdiagnosis", "--fit", folder / "out")
    caret = reference("caret-psa.csv"), "--design", "matched", "--marker", "tpsa", "--model", "M0"
    yield "`fit natural-history`, M0 on CARET", *command("fit", "natural-history", *caret, *out[2:])
    yield "`compare`, all twelve models, 300 men", *command("compare", psa, "--design", "cohort")
    yield "`plan`, 1,000 studies of 400 people", *command("plan", "--cases", "50", "--studies", "1000")
    yield "`replicate`, 500 cohorts", *command("replicate")
    yield (
        "`report --fit multimarker`, Scenario A",
        *command("report", scenario, "--fit", "multimarker", *out[:3], folder / "report.html"),
    )
