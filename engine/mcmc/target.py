"""What the sampler asks of a model: its priors, and a likelihood from which people's own quantities are integrated."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from . import hamiltonian
from .chains import Latents
from .coordinates import Pair, add_priors, to_parameters
from .priors import Parameter


class Likelihood(ABC):
    """A model's likelihood under one fixed quadrature rule. Threads share it, so it keeps no scratch."""

    @property
    @abstractmethod
    def seconds(self) -> float:
        """A rough cost of one call, from the size of the data. It sets the size of chunks, and never changes a draw."""

    @abstractmethod
    def __call__(self, theta: Floats, gradient: Floats) -> float:
        """The log likelihood, or NaN or -inf where there is none. Fills `gradient`, by parameter."""

    def fly(self, flight: hamiltonian.Flight) -> None:
        """Python adds some microseconds to each gradient. A quick likelihood calls `fly` from a kernel instead."""
        hamiltonian.fly(type(self).__call__, self, flight)


class Model(ABC):
    """A model with its data. A `theta` holds a value for each of its `working` parameters, and `thetas` has rows."""

    parameters: tuple[Parameter, ...]

    @property
    def working(self) -> tuple[Parameter, ...]:
        """The parameters, with their priors, on the scales on which the model computes."""
        return self.parameters

    def shown(self, thetas: Floats) -> Floats:
        """On the scales of `parameters`."""
        return thetas

    @property
    def ordered(self) -> Sequence[Pair]:
        return ()

    def is_astray(self, theta: Floats) -> bool:
        """Whether it lies where the model means nothing and its quadrature fails. A fit that goes there is given up."""
        return False

    @abstractmethod
    def start(self, rng: np.random.Generator) -> Floats:
        """A plausible theta. Those of different calls lie well apart."""

    @abstractmethod
    def likelihood(self, thetas: Floats, level: int) -> Likelihood:
        """With a rule that suits these thetas. Level 0 is only for finding modes; each further one is finer."""

    @abstractmethod
    def finer(self, thetas: Floats, level: int) -> Floats:
        """The log likelihood of each, by a much finer quadrature than that level's."""

    @abstractmethod
    def latents(self, thetas: Floats, rng: np.random.Generator) -> Latents:
        """A draw of people's hidden quantities for each theta, along the first axis."""


class Target(NamedTuple):
    """The posterior, over the unbounded coordinates."""

    priors: Floats
    likelihood: Likelihood

    def at(self, point: Floats) -> tuple[float, Floats]:
        """The log density, less a constant, and its gradient. The density is -inf wherever either is not finite."""
        theta, gradient = np.empty((2, len(point)))
        to_parameters(self.priors, point, theta)
        height = self.likelihood(theta, gradient) + add_priors(self.priors, point, theta, gradient)
        return (height, gradient) if np.isfinite(height + gradient.sum()) else (-np.inf, np.zeros(len(point)))


def parameters_at(priors: Floats, points: Floats) -> Floats:
    """A theta for each row of coordinates."""
    thetas = np.empty(points.shape)
    for point, theta in zip(np.ascontiguousarray(points), thetas, strict=True):
        to_parameters(priors, point, theta)
    return thetas
