import numpy as np
import pytest
from scipy import integrate, special, stats

from sojourn.engine.mcmc import chains
from sojourn.engine.mcmc.classical import dependence_factor, geweke_z
from sojourn.engine.mcmc.diagnostics import summarise
from sojourn.engine.mcmc.leap import leap, learn, new_leaps
from sojourn.engine.mcmc.priors import PRIOR_SHARES, Parameter, prior
from sojourn.engine.mcmc.walk import log_prior_density, new_walks, prior_table, settle
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.natural_history.setup import NaturalHistorySettings

from .helpers import run_fit


def series():
    """An autoregression on a plain congruential generator, so that R can make the same numbers."""
    x, state = [0.0], 1
    for _ in range(5999):
        state = state * 16807 % 2147483647
        x.append(0.8 * x[-1] + special.ndtri(state / 2147483647))
    return np.array(x)


def test_geweke_and_raftery_lewis_match_coda():
    x = series()
    assert [geweke_z(x), geweke_z(x[:777])] == pytest.approx([-1.239890535, 0.5076445576])  # geweke.diag(x)
    assert dependence_factor(x, 0.025, 0.005) == pytest.approx(9791 / 3746)  # raftery.diag(x)
    assert dependence_factor(x, 0.5, 0.02) == pytest.approx(12078 / 2401)  # raftery.diag(x, q = 0.5, r = 0.02)
    assert np.isnan([dependence_factor(x[:100]), geweke_z(np.ones(500))]).all()


def test_chains_that_disagree_or_stand_still_have_not_converged():
    draws = np.random.default_rng(1).normal(size=(4, 500, 3))
    draws[0, :, 1] += 1
    draws[..., 2] = 1
    assert [one.converged for one in summarise(draws)] == [True, False, False]
    assert [one.converged for one in summarise(draws.reshape(1, -1, 3))] == [True, False, False]


@pytest.mark.parametrize(
    ("support", "family", "first", "second"),
    [
        ("real", "normal", 1, 4),
        ("positive", "normal", 0.1, 0.1),
        ("above_minus_one", "normal", 1, 1),
        ("positive", "lognormal", -2, 0.5),
        ("positive", "gamma", 2, 30),
        ("positive", "inverse_gamma", 3, 2),
        ("positive", "inverse_gamma_on_square", 1, 1),
        ("unit", "beta", 2, 5),
        ("real", "beta_on_logistic", 3, 2),
    ],
)
def test_a_priors_density_agrees_with_its_quantiles_and_its_variants_go_the_right_way(support, family, first, second):
    parameter = Parameter(name="x", support=support, prior=prior(family, first, second))
    low, middle, high = parameter.quantile(np.array([0.1, 0.5, 0.8]))
    assert integrate.quad(lambda x: np.exp(log_prior_density(parameter, np.array(x))), low, high)[0] == pytest.approx(
        0.7
    )
    lower, higher, wider = (
        parameter.replace(prior=parameter.prior.varied(one)).quantile(np.array([0.1, 0.5, 0.8]))
        for one in ("lower", "higher", "wider")
    )
    assert (lower[1] < middle < higher[1], wider[2] - wider[0] > high - low) == (True, True)
    assert parameter.distance_from_prior(parameter.quantile(np.linspace(0.001, 0.999, 999)), PRIOR_SHARES**0) < 0.01


THREE = [
    Parameter(name="a", support="real", prior=prior("normal", 1, 4)),
    Parameter(name="b", support="positive", prior=prior("gamma", 2, 30)),
    Parameter(name="c", support="unit", prior=prior("beta", 2, 5)),
]


def taught_leaps(states):
    walks, priors = new_walks([[0, 1, 2]], np.full(3, 1e-9)), prior_table(THREE, range(3), 3)
    leaps = new_leaps(walks)
    for count, state in enumerate(states):
        learn(walks, leaps, priors, state, count)
    return walks, leaps, priors


def test_leaps_learn_the_weighted_moments_on_unbounded_scales():
    x = np.random.default_rng(2).multivariate_normal([0, -2, 1], [[1, 0.8, 0], [0.8, 1, -0.3], [0, -0.3, 2]], 200)
    _, leaps, _ = taught_leaps(np.column_stack([x[:, 0], np.exp(x[:, 1]), special.expit(x[:, 2])]))
    gains = [1] + [3 / (count + 30) for count in range(1, 200)]
    weights = [gain * np.prod(1 - np.array(gains[count + 1 :])) for count, gain in enumerate(gains)]
    assert leaps.centres[0] == pytest.approx(np.average(x, axis=0, weights=weights))
    assert leaps.factors[0] @ leaps.factors[0].T == pytest.approx(np.cov(x.T, aweights=weights, bias=True))


def test_leaps_from_a_poor_fit_still_draw_from_the_target():
    rng = np.random.default_rng(3)
    shares = special.ndtr(rng.multivariate_normal([0.4, -0.4, 0.3], np.eye(3) + 0.7, 100))
    states = np.column_stack([one.quantile(share) for one, share in zip(THREE, shares.T, strict=True)])
    walks, leaps, priors = taught_leaps(states)
    theta, draws = states[-1].copy(), []
    for _ in range(30_000):
        settle(rng, walks, 0, theta, leap(rng, walks, leaps, 0, priors, theta), 0.0)
        draws.append(theta.copy())
    targets = stats.norm(1, 2), stats.gamma(2, scale=1 / 30), stats.beta(2, 5)
    for target, column in zip(targets, np.array(draws)[::20].T, strict=True):
        assert stats.kstest(column, target.cdf).pvalue > 1e-3


@pytest.mark.parametrize(("kind", "example"), [(MultimarkerSettings, "liver"), (NaturalHistorySettings, "prostate")])
def test_the_size_of_chunks_changes_no_draw(kind, example, request, monkeypatch):
    settings, cohort, found = kind(chains=2, draws=20), request.getfixturevalue(example), []
    for seconds in (0.01, 10):
        monkeypatch.setattr(chains, "CHUNK_SECONDS", seconds)
        monkeypatch.setattr("sojourn.engine.mcmc.sampler.CHUNK_SECONDS", seconds)
        posterior = run_fit(settings, cohort, per_person=True).posterior
        found.append((posterior.draws, posterior.latents))
    np.testing.assert_equal(*found)
