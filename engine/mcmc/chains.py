"""Run a sampler's chains, in pure chunks, until they converge."""

import copy
import time
from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Any, Protocol, Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.record import Settings
from ..base.running import Runner
from .diagnostics import MIN_ESS, Summary, summarise
from .priors import Parameter, PriorChanges

WARMUP_DRAWS = 150
FIRST_DRAWS = 500  # per chain, before the first check
MOST_DRAWS = 40_000  # per chain: a fit that needs more is not converged
CHUNK_SECONDS = 0.15
SNAPSHOTS = 400  # of each person's hidden quantities, over all chains
MOST_DRAWS_IN_ALL = 1_000_000


Latents = dict[str, NDArray[np.float32]]


class Sampling(Settings):
    """The options that every fit has."""

    priors: PriorChanges = Field({}, title="Priors", description="Changes to the defaults, as in a priors file")
    chains: int = Field(4, ge=1, le=16, title="Chains")
    draws: int | None = Field(
        None, ge=10, le=MOST_DRAWS_IN_ALL, title="Draws per chain", description="By default, until they converge"
    )
    seed: int = Field(1, ge=0, lt=2**53, title="Seed", description="The same seed gives the same numbers")

    @model_validator(mode="after")
    def _fits_in_memory(self) -> Self:
        if self.chains * (self.draws or 0) > MOST_DRAWS_IN_ALL:
            raise InputError(f"Ask for at most {MOST_DRAWS_IN_ALL:,} draws over all chains.", "draws", "chains")
        return self

    def longer(self) -> Self | None:
        """The same until it converges or, if it has run that long, with four times the draws. None at the limit."""
        had = self.draws or MOST_DRAWS
        draws = None if had < MOST_DRAWS else min(4 * had, MOST_DRAWS_IN_ALL // self.chains)
        return None if draws == had else self.replace(draws=draws)


class Sampler(Protocol):
    """A model with its data. A draw is the state after a fixed number of sweeps."""

    @property
    def parameters(self) -> tuple[Parameter, ...]: ...

    @property
    def seconds_per_draw(self) -> float:
        """A rough cost, from the size of the data. It sets the size of chunks, and never changes a draw."""

    def start(self, rng: np.random.Generator) -> Any:
        """A dispersed first state."""

    def advance(self, state: Any, rng: np.random.Generator, done: int, count: int) -> Floats:
        """Update `state` in place through `count` more draws, adapting while fewer than WARMUP_DRAWS are done."""

    def latents(self, state: Any, rng: np.random.Generator) -> Latents:
        """People's hidden quantities in this state."""


@dataclass(frozen=True)
class Chain:
    state: Any
    rng: np.random.Generator
    done: int = 0
    cpu_seconds: float = 0.0


@dataclass(frozen=True, eq=False)
class Posterior:
    parameters: tuple[Parameter, ...]
    draws: Floats  # (chains, draws, parameters)
    summaries: tuple[Summary, ...]
    cpu_seconds: float  # summed over chains, warm-up included
    latents: Latents = field(default_factory=dict)  # if asked for; the first axis counts the snapshots
    withheld_converged: bool = True  # the parameters that `only` dropped
    accurate: bool = True  # the likelihood's quadrature agrees with a finer one across the draws

    @property
    def converged(self) -> bool:
        return self.accurate and self.withheld_converged and all(summary.converged for summary in self.summaries)

    @property
    def keys(self) -> list[str]:
        return [parameter.key for parameter in self.parameters]

    def only(self, kept: Sequence[bool]) -> "Posterior":
        parameters, summaries = tuple(compress(self.parameters, kept)), tuple(compress(self.summaries, kept))
        return replace(
            self,
            parameters=parameters,
            draws=self.draws[..., kept],
            summaries=summaries,
            withheld_converged=self.converged,
        )

    def spread(self, count: int) -> dict[str, Floats]:
        """Up to `count` draws of each parameter, evenly spaced through all chains."""
        return dict(zip(self.keys, evenly(self.draws, count).T, strict=True))


def evenly(draws: Floats, count: int) -> Floats:
    """Up to `count` rows, evenly spaced through the chains of (chains, draws, parameters)."""
    pooled = draws.reshape(-1, draws.shape[-1])
    return pooled[np.linspace(0, len(pooled) - 1, min(count, len(pooled))).round().astype(np.int64), :]


def run_chunk(sampler: Sampler, chain: Chain, count: int) -> tuple[Chain, Floats]:
    """Pure, so a chunk that is lost with its worker can run again."""
    state, rng = copy.deepcopy((chain.state, chain.rng))
    sampler.advance(state, rng, chain.done, 0)  # compiles or loads the kernels off the clock
    began = time.thread_time()
    draws = sampler.advance(state, rng, chain.done, count)
    return Chain(state, rng, chain.done + count, chain.cpu_seconds + time.thread_time() - began), draws


def snapshot_chunk(sampler: Sampler, chain: Chain, count: int) -> tuple[Chain, list[Latents]]:
    state, rng = copy.deepcopy((chain.state, chain.rng))
    snapshots = []
    for _ in range(count):
        sampler.advance(state, rng, chain.done, 1)
        snapshots.append(sampler.latents(state, rng))
    return Chain(state, rng, chain.done), snapshots


def _snapshots(sampler: Sampler, chains: list[Chain], chunk: int, runner: Runner) -> Latents:
    """Carry the chains on, past their last kept draw."""
    by_chain: list[list[Latents]] = [[] for _ in chains]
    each = -(-SNAPSHOTS // len(chains))
    for done in range(0, each, chunk):
        runner.report("Fitting each person", done / each)
        results = runner.map(snapshot_chunk, [(sampler, chain, min(chunk, each - done)) for chain in chains])
        chains = [chain for chain, _ in results]
        by_chain = [earlier + snapshots for earlier, (_, snapshots) in zip(by_chain, results, strict=True)]
    taken = [snapshot for snapshots in by_chain for snapshot in snapshots]
    return {name: np.stack([snapshot[name] for snapshot in taken]) for name in taken[0]}


def sample(sampler: Sampler, sampling: Sampling, runner: Runner, latents: bool = False) -> Posterior:
    """Draw from the posterior. The draws depend on the seed alone, not on the runner or its number of workers."""
    chains = [Chain(sampler.start(rng), rng) for rng in np.random.default_rng(sampling.seed).spawn(sampling.chains)]
    chunk = max(1, round(CHUNK_SECONDS / sampler.seconds_per_draw))
    pieces: list[Floats] = []
    whole, runner = runner, runner.part(0, 0.9 if latents else 1)
    wanted = sampling.draws or FIRST_DRAWS
    while True:
        total = WARMUP_DRAWS + wanted
        while (done := chains[0].done) < total:
            extending = not sampling.draws and wanted > FIRST_DRAWS
            stage = "Warming up" if done < WARMUP_DRAWS else "Drawing more, to converge" if extending else "Drawing"
            runner.report(stage, done / total)
            results = runner.map(run_chunk, [(sampler, chain, min(chunk, total - done)) for chain in chains])
            chains = [chain for chain, _ in results]
            pieces.append(np.stack([draws for _, draws in results]))
        runner.report("Checking convergence", 1.0)
        draws = np.concatenate(pieces, axis=1)[:, WARMUP_DRAWS:]
        summaries = tuple(runner.call(summarise, draws))
        posterior = Posterior(sampler.parameters, draws, summaries, sum(chain.cpu_seconds for chain in chains))
        if sampling.draws or posterior.converged or wanted >= MOST_DRAWS:
            return (
                replace(posterior, latents=_snapshots(sampler, chains, chunk, whole.part(0.9, 1)))
                if latents
                else posterior
            )
        shortfall = 1.5 * MIN_ESS / max(1, min(summary.least_ess for summary in summaries))
        wanted = min(MOST_DRAWS, round(wanted * np.clip(shortfall, 1.25, 3)))
