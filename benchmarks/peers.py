"""Beside JAGS: the smallest bulk ESS per CPU second, warm-up included"""

import json
import subprocess
import sys

import pandas as pd

from sojourn.engine.mcmc.diagnostics import summarise
from tests.web.driving import APP

from .inputs import folder_from, reference


def run(folder):
    yield "Model and data", "JAGS", "Sojourn, 4 × 5,000 draws", "Ratio", "Sojourn, until converged", "Ratio"
    for model, file, sweeps, options in (
        ("multimarker", "scenario-a-training.csv", 8_000, ["--priors", reference("scenario-a-priors.json")]),
        ("natural-history", "psa-simulated.csv", 20_000, ["--priors", "paper", "--no-delayed-entry"]),
    ):
        peer, cells = _jags(model, reference(file), sweeps, folder / "jags.csv"), []
        for draws in (["--draws", "5000"], []):
            ours = _sojourn([model, reference(file), *options, *draws, "--design", "cohort", "--out", folder / "fit"])
            cells += [f"{ours:,.0f}", f"{ours / peer:,.0f}"]
        yield f"{model}, {file}", f"{peer:.2f}", *cells


def _jags(model, file, sweeps, out):
    command = ["Rscript", folder_from("SOJOURN_PEERS") / "run_jags.R", model, file, str(sweeps), out]
    cpu_seconds = float(subprocess.run(command, capture_output=True, check=True).stdout)
    draws = pd.read_csv(out).drop(columns=["chain", "draw"]).to_numpy().reshape(2, sweeps, -1)
    return min(one.ess for one in summarise(draws)) / cpu_seconds


def _sojourn(words):
    fit = json.loads(
        subprocess.run([sys.executable, APP, "fit", *words, "--json"], capture_output=True, check=True).stdout
    )
    return min(one["ess"] for one in fit["parameters"].values()) / fit["sampling_cpu_seconds"]
