"""The settings that every fit has: its chains, and a priors file."""

import json
from typing import Any

import dash_mantine_components as dmc
from dash import State

from engine.mcmc.chains import Sampling
from engine.mcmc.priors import parse_priors

from . import ui
from .ui import View


def fields(prefix: str, sampling: Sampling, priors: dict[str, Any]) -> list[View]:
    whole = {"allowDecimal": False, "debounce": False}
    return [
        ui.number(f"{prefix}-chains", "Chains", sampling.chains, **whole),
        ui.number(f"{prefix}-draws", "Draws per chain", sampling.draws, placeholder="Until converged", **whole),
        ui.number(f"{prefix}-seed", "Seed", sampling.seed, description="The same seed gives the same draws", **whole),
        dmc.Textarea(
            id=f"{prefix}-priors",
            label="Changes to the priors",
            description="Paste a priors file (JSON). What it leaves out keeps its default.",
            value=json.dumps(priors) if priors else "",
            autosize=True,
            maxRows=8,
        ),
    ]


def states(prefix: str) -> dict[str, State]:
    return {name: State(f"{prefix}-{name}", "value") for name in ("chains", "draws", "seed", "priors")}


def read(values: dict[str, Any]) -> tuple[Sampling, dict[str, Any]]:
    sampling = Sampling(chains=values["chains"], seed=values["seed"], draws=ui.given(values["draws"]))
    return sampling, parse_priors(values["priors"]) if values["priors"].strip() else {}
