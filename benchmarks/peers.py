"""Beside hand-tuned NumPyro: the smallest bulk or tail ESS per CPU second, from 4 × 5,000 draws"""

import json
import os
import statistics
import subprocess
import sys

import pandas as pd

from sojourn.engine.mcmc.diagnostics import summarise
from tests.web.driving import APP

from .inputs import folder_from, reference

DRAWS, SEEDS = 5_000, (1, 2, 3)


def run(folder):
    yield "Model and data", "NumPyro", "Sojourn", "Ratio"
    for model, file, options in (
        ("multimarker", "scenario-a-training.csv", ["--priors", reference("scenario-a-priors.json")]),
        ("natural-history", "psa-simulated.csv", ["--priors", "paper", "--no-delayed-entry"]),
    ):
        words = [model, reference(file), *options, "--design", "cohort", "--out", folder / "fit"]
        pairs = [(_numpyro(model, reference(file), seed, folder / "peer.csv"), _sojourn(words, seed)) for seed in SEEDS]
        peer, ours = map(statistics.median, zip(*pairs, strict=True))
        yield f"{model}, {file}", f"{peer:,.0f}", f"{ours:,.0f}", f"{ours / peer:.1f}"


def _output(*command):
    return subprocess.run(list(map(str, command)), capture_output=True, check=True).stdout


def _numpyro(model, file, seed, out):
    script = folder_from("SOJOURN_PEERS") / f"{model.replace('-', '_')}_numpyro.py"
    printed = _output(os.environ.get("SOJOURN_PEERS_PYTHON", sys.executable), script, file, DRAWS, out, seed)
    draws = pd.read_csv(out).drop(columns=["chain", "draw"]).to_numpy().reshape(4, DRAWS, -1)
    return min(one.least_ess for one in summarise(draws)) / float(printed.split()[-1])


def _sojourn(words, seed):
    fit = json.loads(_output(sys.executable, APP, "fit", *words, "--draws", DRAWS, "--seed", seed, "--json"))
    return min(min(one["ess"], one["tail_ess"]) for one in fit["parameters"].values()) / fit["sampling_cpu_seconds"]
