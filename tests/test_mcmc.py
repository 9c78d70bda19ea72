import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import integrate, special

from sojourn.engine.mcmc import sampler
from sojourn.engine.mcmc.classical import dependence_factor, geweke_z
from sojourn.engine.mcmc.coordinates import log_prior_density
from sojourn.engine.mcmc.diagnostics import summarise
from sojourn.engine.mcmc.priors import PRIOR_SHARES, Parameter, prior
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


@pytest.mark.parametrize(("chains", "count", "decimals"), [(4, 1500, 9), (3, 501, 0), (2, 10, 9), (2, 41, 1)])
def test_the_diagnostics_match_arviz(chains, count, decimals):
    draws = np.exp(series()[: chains * count].reshape(chains, count) / 2).round(decimals)
    (ours,) = summarise(draws[..., None])
    tail = array_stats.ess(draws, method="tail", prob=(0.05, 0.95))
    theirs = array_stats.rhat(draws), array_stats.ess(draws), tail, array_stats.mcse(draws)
    assert (ours.rhat, ours.ess, ours.tail_ess, ours.mcse) == pytest.approx(np.array(theirs))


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


@pytest.mark.parametrize(("kind", "example"), [(MultimarkerSettings, "liver"), (NaturalHistorySettings, "prostate")])
def test_the_size_of_chunks_changes_no_draw(kind, example, request, monkeypatch):
    settings, cohort, found = kind(chains=2, draws=20), request.getfixturevalue(example), []
    for seconds in (0.01, 10):
        monkeypatch.setattr(sampler, "CHUNK_SECONDS", seconds)
        posterior = run_fit(settings, cohort, per_person=True).posterior
        found.append((posterior.draws, posterior.latents))
    np.testing.assert_equal(*found)


def test_draws_that_are_written_in_parts_give_the_same_file(liver, tmp_path, monkeypatch):
    fit = run_fit(MultimarkerSettings(chains=2, draws=10), liver)
    monkeypatch.setattr("sojourn.engine.analyses.fit._ROWS_AT_ONCE", 7)
    fit.save(tmp_path)
    assert (tmp_path / "draws.csv").read_bytes() == fit.draws.to_csv(index=False).encode()
