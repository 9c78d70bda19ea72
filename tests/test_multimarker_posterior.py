"""The multi-marker likelihood and posterior, against a slow twin, the simulator, and a sampler of another kind."""

import json
from dataclasses import replace
from pathlib import Path

import numpy as np
import pytest
from scipy import special, stats

from sojourn.engine.base.running import HERE
from sojourn.engine.cohort.data import Marker
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.mcmc.sampler import sample
from sojourn.engine.mcmc.thinning import Thinner
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.multimarker.simulate import simulate_study

from . import slow_multimarker as slow
from .helpers import LONG, prepare, run_fit, small_cohort, small_study

SETTINGS = MultimarkerSettings(max_lead=2)
PANEL = [[2, 0.8, 0.3, 1.2, 0.3, 0.7, 0.3], [-5, 0.4, 0.2, 0.3, 0.5, 2.3, 0.9], [40, 9, 4, 2.2, 0.15, -0.2, 0.6]]
# Quantiles from 160,000 and 60,000 draws by release 0.1.0, whose Gibbs sampler moves each case's slopes and leads.
REFERENCE = json.loads(Path(__file__).with_name("multimarker-posteriors.json").read_text())
SHARES = np.array([0.05, 0.25, 0.5, 0.75, 0.95])


def simulated(rng, theta, people, cases):
    """With some results missing, and some markers never measured."""
    names = [str(k) for k in range(len(theta) // 7)]
    study = simulate_study(rng, theta, 2, people, cases, follow_up_years=(1, 3))
    gone = (rng.random((len(study), len(names))) < 0.15) | (rng.random((people + 1, len(names))) < 0.1)[study.id]
    study[names] = study[names].mask(gone)
    return cohort_of_study(study, [Marker(name=name, transform="none") for name in names])


def panel(markers, people, cases):
    """A cohort, its setup and model, and the true working parameters."""
    truth = np.r_[*PANEL[:markers], -0.3, 0.7]
    cohort = simulated(np.random.default_rng(markers), truth, people, cases)
    setup, model = prepare(SETTINGS, cohort)
    return cohort, setup, model, truth[: len(model.parameters)] * model.factors + model.offsets


def around(theta, count):
    return theta * np.random.default_rng(0).uniform(0.85, 1.15, (count, len(theta))) + 0.02 * np.arange(count)[:, None]


def value_and_gradient(likelihood, theta):
    return likelihood(theta, gradient := np.empty(len(theta))), gradient


@pytest.mark.parametrize("markers", [1, 3])
def test_the_likelihood_matches_its_twin_and_the_gradient_its_slopes(markers):
    cohort, setup, model, truth = panel(markers, 24, 11)
    thetas = around(truth, 2)
    twin = [slow.log_likelihood(setup, np.r_[one, [0] * (markers == 1)], cohort) for one in model.shown(thetas)]
    likelihood = model.likelihood(thetas, 1)
    ours = [value_and_gradient(likelihood, theta)[0] for theta in thetas]
    assert [*np.diff(ours), *np.diff(model.finer(thetas, 1))] == pytest.approx([*np.diff(twin)] * 2, abs=0.01)
    steps = 0.001 * np.eye(len(truth))
    ends = [[value_and_gradient(likelihood, truth + far * step)[0] for step in steps] for far in (-2, -1, 1, 2)]
    slopes = np.array([1, -8, 8, -1]) @ ends / (12 * 0.001)
    assert value_and_gradient(likelihood, truth)[1] == pytest.approx(slopes, rel=0.002, abs=0.005)


def test_a_rule_made_for_other_parameters_never_invents_likelihood():
    """Far from its anchor, a case's masses would leave the range of single precision."""
    _, _, model, truth = panel(1, 24, 11)
    far = truth * [1, 1, 1, 2.5, 0.01, 1, 1, 1]
    thetas = np.array([truth, truth, far])
    assert value_and_gradient(model.likelihood(thetas, 4), far)[0] == pytest.approx(model.finer(far[None], 4), abs=0.01)


def test_people_with_a_competing_event_are_no_controls():
    cohort, _, _, _ = panel(3, 60, 15)
    competing = ~cohort.is_case & (np.arange(60) % 3 == 0)
    brief = SETTINGS.replace(chains=1, draws=10)
    marked, dropped = (run_fit(brief, one) for one in (replace(cohort, competing=competing), cohort.subset(~competing)))
    assert np.array_equal(marked.posterior.draws, dropped.posterior.draws)
    assert marked.checks.equals(dropped.checks)


def test_thinning_keeps_the_integral_at_other_parameters_too():
    rng, x = np.random.default_rng(1), np.linspace(-6, 6, 500)
    made_for, others = (stats.norm.pdf(x, rng.normal(0, 0.3, (128, 1)), rng.uniform(0.7, 1, (128, 1))) for _ in "ab")
    kept, factors = Thinner(1e-4, np.zeros(128))(made_for / made_for.sum(axis=1, keepdims=True))
    assert len(kept) < 15
    assert factors.min() > 0
    assert others[:, kept] @ factors == pytest.approx(others.sum(axis=1), rel=2e-3)
    noise = rng.random((128, 500))
    assert len(Thinner(1e-4, np.zeros(128))(noise / noise.sum(axis=1, keepdims=True))[0]) == 500


def test_the_errors_of_many_alike_do_not_add_up():
    rng, x = np.random.default_rng(1), np.linspace(-6, 6, 100)
    both = stats.norm.pdf(x, rng.normal(0, 0.3, (256, 1)), rng.uniform(0.7, 1, (256, 1)))
    both /= both.sum(axis=1, keepdims=True)
    thin, errors = Thinner(0.01, np.zeros(128)), []
    for _ in range(300):
        kept, factors = thin(both[:128])
        errors.append(np.log(both[128:, kept] @ factors))
    assert 300 * errors[0].std() > 1
    assert np.sum(errors, axis=0).std() < 0.05


@pytest.mark.parametrize("name", REFERENCE)
def test_the_posterior_matches_that_of_a_gibbs_sampler(name):
    study = small_study(**REFERENCE[name]["study"])
    posterior = run_fit(SETTINGS.replace(draws=4_000), small_cohort(study.assign(b=1 / study.b), falls=["b"])).posterior
    assert posterior.converged
    for key, draws, summary in zip(posterior.keys, posterior.draws.T, posterior.summaries, strict=True):
        below = (draws.reshape(-1, 1) < REFERENCE[name]["quantiles"][key]).mean(axis=0)
        errors = np.sqrt(SHARES * (1 - SHARES) * (1 / summary.least_ess + 1 / 20_000))
        assert (np.abs(below - SHARES) < 4 * errors).all(), key


def test_each_cases_draws_match_the_twins_posterior():
    cohort, setup, model, truth = panel(3, 24, 11)
    drawn = model.latents(np.tile(truth, (2_000, 1)), np.random.default_rng(1))
    for c, person in enumerate(np.flatnonzero(cohort.is_case)):
        every, logs = slow.patterns(setup, model.shown(truth), cohort, person)
        signals, mine = drawn["slope"][:, :, c] > 0, cohort.person == person
        assert (signals[:, None] == every).all(axis=2).mean(axis=0) == pytest.approx(special.softmax(logs), abs=0.045)
        for k in np.flatnonzero(signals.mean(axis=0) > 0.2):
            _, *grids, logs = slow.rises(PANEL[k], 2, cohort.lag[mine], setup.values(cohort)[k, mine])
            ours = np.log(drawn["slope"][signals[:, k], k, c]), drawn["lead"][signals[:, k], k, c]
            for grid, draws in zip(grids, ours, strict=True):
                mean = np.average(grid, weights=special.softmax(logs))
                sd = np.average((grid - mean) ** 2, weights=special.softmax(logs)) ** 0.5
                assert (draws.mean(), draws.std()) == pytest.approx((mean, sd), abs=4.5 * sd / len(draws) ** 0.5)
                assert len(np.unique(draws)) > len(draws) / 2


@pytest.mark.parametrize("markers", [1, 3])
def test_at_the_truth_the_likelihood_of_a_large_simulated_cohort_is_level(markers):
    """Rao's score test. It finds a bias of a tenth of one case's SD, in any parameter."""
    _, _, model, truth = panel(markers, 4_000, 2_000)
    likelihood = model.likelihood(truth[None], 4)
    score, steps = value_and_gradient(likelihood, truth)[1], 0.001 * np.eye(len(truth))
    information = np.array([score - value_and_gradient(likelihood, truth + step)[1] for step in steps]) / 0.001
    assert np.abs(score / np.sqrt(information.diagonal())).max() < 4


@pytest.mark.skipif(not LONG, reason="set SOJOURN_LONG_TESTS=1")
@pytest.mark.parametrize("markers", [1, 3])
def test_the_truth_ranks_uniformly_among_the_draws(markers):
    """Simulation-based calibration, under fixed priors."""
    rng, ranks, (_, setup, model, _) = np.random.default_rng(markers), [], panel(markers, 40, 20)
    for seed in range(400):
        truth = {one.key: one.quantile(rng.random(1)) for one in model.parameters}
        own = model.of(setup, model.parameters, simulated(rng, setup.vectors(truth)[0], 40, 20))
        draws = sample(own, SETTINGS.replace(chains=2, draws=100, seed=seed), HERE).draws[:, ::5].reshape(40, -1)
        ranks.append(((draws < np.concatenate([*truth.values()])).sum(axis=0) + rng.random(len(truth))) / 41)
    assert stats.kstest(ranks, "uniform").pvalue.min() > 1e-4
