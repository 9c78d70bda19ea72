"""A Bayesian fit: run it, save it and load it."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

import numpy as np
import pandas as pd
from pydantic import Field

from .. import __version__
from ..base.errors import InputError
from ..base.files import Stored, new_file, read_record, write_record
from ..base.running import HERE, Runner
from ..cohort.data import Cohort
from ..mcmc.chains import MOST_DRAWS, MOST_DRAWS_IN_ALL, Posterior, Sampler, sample
from ..mcmc.diagnostics import Summary
from ..mcmc.priors import Parameter
from ..multimarker import model as multimarker
from ..multimarker.sampler import MultimarkerSampler
from ..natural_history import setup as natural_history
from ..natural_history.sampler import NaturalHistorySampler

FitSettings = Annotated[
    multimarker.MultimarkerSettings | natural_history.NaturalHistorySettings, Field(discriminator="kind")
]
Setup = Annotated[multimarker.MultimarkerSetup | natural_history.NaturalHistorySetup, Field(discriminator="kind")]


@dataclass(frozen=True, eq=False)
class Fit:
    settings: FitSettings
    setup: Setup
    counts: dict[str, int]  # of the cohort
    posterior: Posterior
    version: str = __version__

    @property
    def summary(self) -> pd.DataFrame:
        return pd.DataFrame([one.model_dump() for one in self.posterior.summaries], self.posterior.keys)

    @property
    def draws(self) -> pd.DataFrame:
        chains, count, _ = self.posterior.draws.shape
        index = pd.MultiIndex.from_product([range(1, chains + 1), range(1, count + 1)], names=["chain", "draw"])
        return pd.DataFrame(self.posterior.draws.reshape(chains * count, -1), index, self.posterior.keys).reset_index()

    @property
    def unsettled(self) -> list[Parameter]:
        """The parameters that have not converged, the one with the smallest effective sample first."""
        pairs = zip(self.posterior.parameters, self.posterior.summaries, strict=True)
        return [one for one, found in sorted(pairs, key=lambda pair: pair[1].least_ess) if not found.converged]


class FitFile(Stored):
    version: str
    settings: FitSettings
    setup: Setup
    counts: dict[str, int]
    converged: bool
    sampling_cpu_seconds: float
    parameters: tuple[Parameter, ...]
    summaries: tuple[Summary, ...]


def parameters_of(settings: FitSettings, cohort: Cohort) -> tuple[Parameter, ...]:
    if isinstance(settings, multimarker.MultimarkerSettings):
        return multimarker.set_up(settings, cohort)[1]
    return natural_history.set_up(settings, cohort)[1]


def prepare(settings: FitSettings, cohort: Cohort) -> tuple[Setup, Sampler]:
    """All that comes before sampling. It is quick, and raises whatever is wrong with the cohort or the settings."""
    if isinstance(settings, multimarker.MultimarkerSettings):
        panel, parameters = multimarker.set_up(settings, cohort)
        return panel, MultimarkerSampler.of(panel, parameters, cohort)
    history, parameters = natural_history.set_up(settings, cohort)
    return history, NaturalHistorySampler.of(history, parameters, cohort)


def run_fit(settings: FitSettings, cohort: Cohort, runner: Runner = HERE, latents: bool = False) -> Fit:
    setup, sampler = prepare(settings, cohort)
    posterior = sample(sampler, settings.sampling, runner, latents)
    if isinstance(setup, natural_history.NaturalHistorySetup):
        posterior = posterior.only([setup.reports(one.name) for one in posterior.parameters])
    return Fit(settings, setup, cohort.counts, posterior)


def run_longer(settings: FitSettings) -> FitSettings | None:
    """The same fit until it converges or, if it has run that long, with four times the draws. None at the limit."""
    sampling = settings.sampling
    had = sampling.draws or MOST_DRAWS
    draws = None if had < MOST_DRAWS else min(4 * had, MOST_DRAWS_IN_ALL // sampling.chains)
    return None if draws == had else settings.replace(sampling=sampling.replace(draws=draws))


def save_fit(fit: Fit, folder: Path) -> None:
    """Write `draws.csv`, then `fit.json`, whose presence says that the folder holds a whole fit."""
    posterior = fit.posterior
    with new_file(folder / "draws.csv") as temporary:
        fit.draws.to_csv(temporary, index=False)
        for stale in ("fit.json", "people.npz"):
            (folder / stale).unlink(missing_ok=True)
    if posterior.latents:
        with new_file(folder / "people.npz") as temporary, temporary.open("wb") as file:
            np.savez(file, allow_pickle=False, **posterior.latents)
    record = FitFile(
        version=fit.version,
        settings=fit.settings,
        setup=fit.setup,
        counts=fit.counts,
        converged=posterior.converged,
        sampling_cpu_seconds=posterior.cpu_seconds,
        parameters=posterior.parameters,
        summaries=posterior.summaries,
    )
    write_record(folder / "fit.json", record)


def load_fit(folder: Path) -> Fit:
    if not (folder / "fit.json").is_file():
        raise InputError(f"There is no fit in {folder}. Give the folder that `sojourn fit --out` wrote.")
    record = read_record(folder / "fit.json", FitFile)
    try:
        table = pd.read_csv(folder / "draws.csv")
        values = table[[parameter.key for parameter in record.parameters]].to_numpy(dtype=np.float64)
        draws = values.reshape(record.settings.sampling.chains, -1, len(record.parameters))
    except (ValueError, KeyError):
        raise InputError("draws.csv no longer holds the draws that fit.json describes. Run the fit again.") from None
    latents = {}
    if (folder / "people.npz").exists():
        with np.load(folder / "people.npz", allow_pickle=False) as arrays:
            latents = dict(arrays)
    posterior = Posterior(
        record.parameters, draws, record.summaries, record.sampling_cpu_seconds, latents, record.converged
    )
    return Fit(record.settings, record.setup, record.counts, posterior, record.version)
