"""The natural-history likelihood's machinery: its compiled code, its quadrature, and the people drawn after it."""

from dataclasses import replace
from typing import NamedTuple

import numpy as np
import pytest
from scipy import special, stats

from sojourn.engine.base import lanes, traced
from sojourn.engine.base.compiled import kernel
from sojourn.engine.base.running import HERE
from sojourn.engine.cohort.data import Design
from sojourn.engine.mcmc.chains import Sampling, evenly
from sojourn.engine.mcmc.sampler import FINEST_LEVEL, MOST_ERROR, sample
from sojourn.engine.natural_history import hazards as h
from sojourn.engine.natural_history import marginal
from sojourn.engine.natural_history.gauss import Measure
from sojourn.engine.natural_history.latents import draw_latents
from sojourn.engine.natural_history.likelihood import Quadrature, Rule
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.natural_history.models import MODELS
from sojourn.engine.natural_history.rules import fine_log_likelihoods, log_likelihoods, rough_rule
from sojourn.engine.natural_history.setup import NaturalHistorySettings

from . import naive
from .helpers import prepare
from .test_evidence import prepared
from .test_natural_history import one_history, values_of


class Row(NamedTuple):
    x: float
    weight: float


@kernel
def _run(code, parameters, gradient, table, kept):
    return lanes.run(code, (parameters, gradient, table, kept))


@pytest.mark.parametrize(
    ("function", "x", "within"),
    [
        (np.exp, np.linspace(-250, 250, 800), 1e-10),
        (np.expm1, np.geomspace(1e-14, 30, 800), 1e-10),
        (np.log, np.geomspace(1e-100, 1e100, 800), 1e-10),
        (special.ndtr, np.linspace(-20, 8, 800), 1e-8),
        (special.ndtri, np.r_[np.geomspace(1e-100, 0.49, 400), np.linspace(0.51, 0.999, 400)], 1e-6),
        (lambda x: np.log1p(np.maximum(x, 1)) * x**1.5 / np.sqrt(np.abs(x - 20)), np.linspace(0.1, 9, 800), 1e-10),
    ],
)
def test_compiled_functions_and_their_slopes_match_numpy(function, x, within, tmp_path, monkeypatch):
    monkeypatch.setattr(lanes, "cache_folder", lambda: tmp_path)
    whole = traced.total(traced.Table(0, Row), lambda row: function(row.x * traced.parameter(0)), 1)
    weight = np.random.default_rng(1).random(len(x)) / np.abs(function(x))
    table = np.stack([x.reshape(-1, lanes.LANES), weight.reshape(-1, lanes.LANES)], axis=1)
    slope, kept = np.zeros(1), np.empty((len(table), 1, lanes.LANES))
    assert _run(lanes.compile_formula("one", lambda: whole, 2), np.ones(1), slope, table, kept) == pytest.approx(
        weight @ function(x), 1e-6
    )
    assert kept.ravel() == pytest.approx(function(x), rel=within, abs=0)
    assert slope == pytest.approx(weight @ (function(x * (1 + 1e-7)) - function(x * (1 - 1e-7))) / 2e-7, rel=1e-4)


def test_compiled_code_is_cached_and_damage_or_no_folder_costs_only_a_compile(tmp_path, monkeypatch):
    def compiles(folder):
        def trace():
            traces.append(1)
            return traced.total(traced.Table(0, Row), lambda row: row.x * traced.parameter(0), 1)

        monkeypatch.setattr(lanes, "cache_folder", lambda: folder)
        traces, table = [], np.ones((1, 2, lanes.LANES))
        code = lanes.compile_formula("one", trace, 2)
        assert _run(code, np.full(1, 3.0), np.zeros(1), table, table[:, :1].copy()) == 3 * lanes.LANES
        return len(traces)

    assert [compiles(tmp_path), compiles(tmp_path)] == [1, 0]
    (file,) = tmp_path.iterdir()
    whole = file.read_bytes()
    for damaged in (b"", whole[:-9], whole[:99] + bytes([whole[99] ^ 1]) + whole[100:]):
        file.write_bytes(damaged)
        assert [compiles(tmp_path), compiles(tmp_path)] == [1, 0]
    assert compiles(file / "cannot be made") == 1


def test_a_gauss_rule_sums_polynomials_as_its_distribution_does():
    points, masses = np.random.default_rng(1).random((2, 3, 50))
    nodes, weights = Measure(points, masses).rule(4)
    for power in range(8):
        assert np.vecdot(weights, nodes**power) == pytest.approx(np.vecdot(masses, points**power))


@pytest.mark.parametrize("model", MODELS)
def test_gradients_match_differences(prostate, model):
    some = prostate.subset(prostate.is_case | (np.arange(400) < 20))
    found = prepared(replace(some, design=Design(kind="matched" if model in ("M0", "M5") else "cohort")), model)
    theta = np.array([*values_of(model).values()], dtype=float)
    for slopes in (1, 2):
        rule = Rule.plain(np.tile([8, slopes, 3, 2], (len(found.histories.end), 1)))
        likelihood, gradient = Quadrature.of(found.free, found.histories, rule), np.empty(len(theta))
        changes = [
            likelihood(theta + step, gradient) - likelihood(theta - step, gradient) for step in np.diag(1e-5 * theta)
        ]
        likelihood(theta, gradient)
        assert gradient * theta == pytest.approx(np.divide(changes, 2e-5), rel=1e-4, abs=1e-3)


def test_a_coarse_rule_is_refined_until_it_agrees_with_brute_force(prostate, monkeypatch):
    found, rules, tailor = (
        prepare(NaturalHistorySettings(model="M0"), prostate.subset(np.arange(400) < 100))[1],
        [],
        marginal.tailored_rule,
    )

    def careless_at_first(free, histories, thetas, level):
        rules.append(tailor(free, histories, thetas, level) if level > 1 else rough_rule(histories, 4))
        return rules[-1]

    monkeypatch.setattr(marginal, "tailored_rule", careless_at_first)
    posterior = sample(found, Sampling(chains=2, draws=50), HERE)
    brute = Rule.plain(np.tile([100, 3, 9, 5], (len(found.histories.end), 1)))
    exact, first, last = (
        log_likelihoods(found.free, found.histories, rule, evenly(posterior.draws, 12)) @ found.histories.weight
        for rule in (brute, rules[0], rules[-1])
    )
    assert posterior.accurate
    assert (last - exact).std() < MOST_ERROR < (first - exact).std()


@pytest.mark.parametrize(("outcome", "name"), [(h.UNDIAGNOSED, "control"), (h.DIAGNOSED_LOCALIZED, "localized")])
def test_drawn_people_match_weighing_simulated_lives(prostate, outcome, name):
    p, rng, shape = values_of("M0") | {"onset_rate": 4e-4}, np.random.default_rng(1), (1, 300_000)
    times, values, end, disease = np.array([42, 45, 48.0]), np.log([1.2, 1.5, 2.6]), 50.0, Disease.of("M0", p)
    lines, onset = disease.lines(rng, shape), disease.onsets(rng, shape)[0]
    weight, sick = stats.norm.pdf(values[:, None], lines.at(times[:, None], onset), 0.25).prod(axis=0), onset < end
    weight[~sick] *= name == "control"
    weight[sick] *= naive.outcome_chance(
        "M0", p, lines.at(onset, onset)[0, sick], lines.growth[0, sick], end - onset[sick], name
    )
    copies, thetas = (
        one_history(times, values, end, outcome).only(np.zeros(500, dtype=int)),
        np.tile([*p.values()], (8, 1)),
    )
    drawn = draw_latents(prepared(prostate, "M0").free, copies, thetas, rng)
    pairs = [(drawn[key], theirs[0]) for key, theirs in lines._asdict().items()]
    pairs += [(drawn["onset"] < end, sick), (np.minimum(drawn["onset"], end), np.minimum(onset, end))]
    for ours, theirs in pairs:
        for power in (1, 2):
            mine, expected = ours.astype(float).ravel() ** power, np.average(theirs**power, weights=weight)
            error = np.hypot(
                mine.std() / len(mine) ** 0.5, np.linalg.norm(weight * (theirs**power - expected)) / weight.sum()
            )
            assert mine.mean() == pytest.approx(expected, abs=4 * error + 1e-9)


def test_the_finer_quadrature_holds_for_a_case_with_very_high_results(prostate):
    p = values_of("M0") | {"detection_rate": 0.06, "extra_slope_mean": 0.01, "extra_slope_sd": 0.14}
    times, values = np.array([30.6, 32.2, 33.8, 36.2]), np.array([3.2, 4.0, 4.3, 4.9])
    case, free = one_history(times, values, 37.5, h.DIAGNOSED_METASTATIC), prepared(prostate, "M0").free
    thetas, brute = np.array([[*p.values()]]), Rule.plain(np.array([[300, 5, 18, 18]]))
    assert fine_log_likelihoods(free, case, thetas) == pytest.approx(
        log_likelihoods(free, case, brute, thetas), abs=0.02
    )
    assert fine_log_likelihoods(free, case, thetas, FINEST_LEVEL) == pytest.approx(
        log_likelihoods(free, case, brute, thetas), abs=0.02
    )
