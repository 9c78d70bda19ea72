"""The options of a fit's chains, and their draws."""

from collections.abc import Sequence
from dataclasses import dataclass, field, replace
from itertools import compress
from typing import Self

import numpy as np
from numpy.typing import NDArray
from pydantic import Field, model_validator

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.record import Settings
from .diagnostics import Summary
from .priors import Parameter, PriorChanges

MOST_DRAWS = 40_000  # per chain: a fit that needs more is not converged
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


@dataclass(frozen=True, eq=False)
class Posterior:
    parameters: tuple[Parameter, ...]
    draws: Floats  # (chains, draws, parameters)
    summaries: tuple[Summary, ...]
    cpu_seconds: float  # summed over chains, warm-up included
    latents: Latents = field(default_factory=dict)  # if asked for; the first axis counts the snapshots
    withheld_converged: bool = True  # the parameters that `only` dropped
    accurate: bool = True  # the likelihood's quadrature agrees with a finer one across the draws
    astray: bool = False  # it does not, because the chains went where the model means nothing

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
