"""The sampler, on posteriors that are known exactly."""

from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass

import numpy as np
import pytest

from sojourn.engine.base.running import HERE, Runner
from sojourn.engine.mcmc import sampler
from sojourn.engine.mcmc.chains import Sampling
from sojourn.engine.mcmc.coordinates import Pair, add_priors, prior_table, to_coordinates
from sojourn.engine.mcmc.priors import Parameter, prior
from sojourn.engine.mcmc.sampler import sample
from sojourn.engine.mcmc.target import Likelihood, Model, Target, parameters_at

EVERY_PRIOR = tuple(
    Parameter(name=f"p{i}", support=support, prior=prior(family, first, second))
    for i, (support, family, first, second) in enumerate(
        [
            ("real", "normal", 3e4, 1e8),
            ("positive", "normal", 0, 0.01),
            ("above_minus_one", "normal", 1, 1),
            ("positive", "lognormal", -9, 4),
            ("positive", "gamma", 0.5, 2),
            ("positive", "inverse_gamma", 2, 0.3),
            ("positive", "inverse_gamma_on_square", 1, 1),
            ("unit", "beta", 2, 6),
            ("real", "beta_on_logistic", 2, 3),
        ]
    )
)
STANDARD = (Parameter(name="x", support="real", prior=prior("normal", 0, 1)),)


@dataclass(frozen=True)
class Toy(Model, Likelihood):
    """Two wells at ±`wells` in the first parameter. Levels below `right_from` tilt it, as a bad quadrature would."""

    parameters: tuple
    ordered: tuple = ()
    wells: float = 0.0
    right_from: int = 0
    tilt: float = 0.0
    seconds = 1e-4

    def start(self, rng):
        theta = np.array([one.quantile(rng.uniform(0.1, 0.9)) for one in self.parameters])
        return np.sort(theta) if self.ordered else theta

    def likelihood(self, thetas, level):
        return Toy(self.parameters, wells=self.wells, tilt=0.5 * (level < self.right_from))

    def finer(self, thetas, level):
        return np.array([self(theta, theta.copy()) for theta in thetas])

    def latents(self, thetas, rng):
        return {}

    def __call__(self, theta, gradient):
        x, depth = theta[0], 50 * bool(self.wells)
        gradient[:] = 0
        gradient[0] = self.tilt - 4 * depth * x * (x**2 - self.wells**2)
        return self.tilt * x - depth * (x**2 - self.wells**2) ** 2


def test_with_no_data_the_draws_follow_each_kind_of_prior():
    posterior, shares = sample(Toy(EVERY_PRIOR), Sampling(draws=1_000), HERE), np.array([0.05, 0.3, 0.5, 0.7, 0.95])
    assert posterior.converged
    for one, draws in zip(EVERY_PRIOR, posterior.draws.T, strict=True):
        assert (draws.reshape(-1, 1) < one.quantile(shares)).mean(axis=0) == pytest.approx(shares, abs=0.035), one.name


def test_an_ordered_pair_is_two_draws_sorted():
    pair = tuple(Parameter(name=name, support="positive", prior=prior("gamma", 1, 1)) for name in "ab")
    draws = sample(Toy(pair, (Pair(0, 1),)), Sampling(draws=700), HERE).draws
    assert draws.mean(axis=(0, 1)) == pytest.approx([0.5, 1.5], rel=0.06)


def test_the_rates_of_a_mixture_keep_their_priors_and_so_does_its_share():
    rates = tuple(Parameter(name=name, support="positive", prior=prior("gamma", 1, 1)) for name in "ab")
    share = Parameter(name="share", support="unit", prior=prior("beta", 2, 6))
    priors = prior_table((*rates, share), [Pair(0, 1, 2)])
    grid = np.stack(np.meshgrid(*[np.linspace(-9, 9, 31)] * 3), axis=-1).reshape(-1, 3)
    thetas = parameters_at(priors, grid)
    density = np.exp([add_priors(priors, point, theta, np.zeros(3)) for point, theta in zip(grid, thetas, strict=True)])
    assert np.average(thetas, axis=0, weights=density) == pytest.approx([0.5, 1.5, 0.25], rel=0.01)


@pytest.mark.parametrize("pair", [Pair(3, 4), Pair(3, 4, 7)])
def test_the_gradient_of_the_priors_is_their_slope(pair):
    target = Target(prior_table(EVERY_PRIOR, [pair]), Toy(EVERY_PRIOR))
    point = np.random.default_rng(1).normal(-1, 0.3, len(EVERY_PRIOR))
    slopes = [(target.at(point + step)[0] - target.at(point - step)[0]) / 2e-5 for step in 1e-5 * np.eye(len(point))]
    assert target.at(point)[1] == pytest.approx(slopes, rel=1e-5)
    assert to_coordinates(target.priors, parameters_at(target.priors, point[None]))[0] == pytest.approx(point)


def test_a_second_mode_shows():
    posterior = sample(Toy(STANDARD, wells=1), Sampling(chains=8, draws=100), HERE)
    assert set(np.sign(posterior.draws.mean(axis=(1, 2)))) == {-1, 1}
    assert posterior.summaries[0].rhat > 1.2


def test_a_coarse_quadrature_is_refined_and_one_that_stays_wrong_is_not_converged():
    refined, wrong = (sample(Toy(STANDARD, right_from=level), Sampling(), HERE) for level in (3, 9))
    assert refined.converged
    assert refined.summaries[0].mean == pytest.approx(0, abs=0.1)
    assert wrong.summaries[0].converged
    assert not wrong.converged


def test_draws_depend_on_neither_the_chunks_nor_the_runner(monkeypatch):
    alone = sample(Toy(EVERY_PRIOR), Sampling(draws=30), HERE).draws
    monkeypatch.setattr(sampler, "CHUNK_SECONDS", 0.003)
    with ThreadPoolExecutor(2) as threads:
        assert (sample(Toy(EVERY_PRIOR), Sampling(draws=30), Runner(threads)).draws == alone).all()
