from dataclasses import replace

import numpy as np
import pytest
from scipy import special, stats

from sojourn.engine.analyses.comparison import Assessment, Comparison, ComparisonSettings, compare
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.running import HERE, on_all_cores
from sojourn.engine.cohort.data import METASTATIC, Design
from sojourn.engine.mcmc.chains import Sampling
from sojourn.engine.mcmc.sampler import sample_with_likelihood
from sojourn.engine.natural_history.evidence import evidence
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.natural_history.models import MODELS
from sojourn.engine.natural_history.rules import fine_log_likelihoods
from sojourn.engine.natural_history.setup import NaturalHistorySettings

from . import naive
from .helpers import prepare
from .test_calibration import HISTORY_PRIORS, from_prior
from .test_natural_history import values_of


def prepared(cohort, model, **settings):
    return prepare(NaturalHistorySettings(model=model, prior_set="paper", fewest_people=0, **settings), cohort)[1]


def likelihoods(cohort, model, values, delayed_entry=True):
    found = prepared(cohort, model, delayed_entry=delayed_entry)
    return found.by_person(fine_log_likelihoods(found.free, found.histories, np.array([[*values.values()]])))[0]


@pytest.mark.parametrize("model", ["M0", "M2", "M3", "M5", "M6", "M7"])
def test_each_persons_likelihood_matches_brute_force(prostate, model):
    p, rng = values_of(model), np.random.default_rng(1)
    fast, rose = likelihoods(prostate, model, p, delayed_entry=False), np.log(prostate.results[:, 0])
    rise = (rose[prostate.first_visit[1:] - 1] - rose[prostate.first_visit[:-1]]) * ~prostate.is_case
    people = {
        0: "control",
        rise.argmax(): "control",
        (prostate.stage == 1).argmax(): "localized",
        (prostate.stage == METASTATIC).argmax(): "metastatic",
    }
    for i, outcome in people.items():
        mine = prostate.person == i
        with np.errstate(all="ignore"):
            slow = naive.person_log_likelihood(
                model, p, prostate.time[mine] - 20, rose[mine], prostate.end[i] - 20, outcome, rng
            )
        assert fast[i] == pytest.approx(slow, abs=0.02)


@pytest.mark.parametrize("model", ["M0", "M2", "M5", "M7.1"])
def test_delayed_entry_and_unsampled_controls_use_the_share_of_lives_undiagnosed(prostate, model):
    p, rng, shape = values_of(model), np.random.default_rng(2), (1, 1_000_000)
    disease, halved = Disease.of(model, p), replace(prostate, design=Design(kind="sampled", control_fraction=0.5))
    onset = disease.onsets(rng, shape)
    diagnosis = np.sort(20 + onset + disease.course(rng, shape, disease.lines(rng, shape), onset)[1])[0]
    entry, end = (
        np.log1p(-np.searchsorted(diagnosis, ages) / shape[1])
        for ages in (prostate.time[prostate.first_visit[:-1]], prostate.end)
    )
    with_entry, without = likelihoods(halved, model, p), likelihoods(halved, model, p, delayed_entry=False)
    assert without - with_entry == pytest.approx(entry, abs=0.003)
    whole = prepared(halved, model).finer(np.array([[*p.values()]]), 1)
    assert whole - with_entry.sum() == pytest.approx((end - entry)[~prostate.is_case].sum(), rel=0.01)


@pytest.mark.parametrize(
    ("model", "nesting"),
    [
        ("M1", lambda p: {"onset_power": 1}),
        ("M2", lambda p: {"onset_high_rate": p["onset_rate"], "onset_high_share": 0.4}),
        ("M4.2", lambda p: {"metastasis_intercept": np.log(p["metastasis_rate"]), "metastasis_marker_effect": 1}),
        ("M7.2", lambda p: {"detection_intercept": np.log(p["detection_rate"]), "detection_marker_effect": 1}),
        ("M5", lambda p: {"detection_late_rate": p["detection_rate"]}),
    ],
)
def test_a_model_that_nests_m0_gives_its_likelihood(prostate, model, nesting):
    p = values_of("M0")
    nested = {name: (p | nesting(p))[name] for name in MODELS[model].names()}
    assert likelihoods(prostate, model, nested) == pytest.approx(likelihoods(prostate, "M0", p), abs=1e-8)


@pytest.mark.parametrize("model", ["M5", "M7.1"])
def test_the_posterior_its_evidence_and_cpos_match_averaging_over_the_prior(prostate, model):
    few = prostate.subset(
        np.isin(np.arange(400), [*np.flatnonzero(prostate.is_case)[:2], *np.flatnonzero(~prostate.is_case)[:5]])
    )
    priors = {name: HISTORY_PRIORS[name] for name in MODELS[model].names()}
    if model == "M5":  # so that half of the prior is out of order
        priors["detection_late_rate"] = priors["detection_rate"]
    model, rng = prepared(few, model, priors=priors), np.random.default_rng(3)
    thetas = np.array([[*from_prior(model.parameters, rng).values()] for _ in range(2500)])
    people = model.by_person(model.likelihood(thetas[:128], 2).each(thetas))
    whole, (posterior, likelihood) = people.sum(axis=1), sample_with_likelihood(model, Sampling(draws=1000), HERE)
    weights = special.softmax(whole)
    for summary, values in zip(posterior.summaries, thetas.T, strict=True):
        error = np.hypot(summary.mcse, np.linalg.norm(weights * (values - weights @ values)))
        assert summary.mean == pytest.approx(weights @ values, abs=4 * error)
    found = evidence(model, posterior.draws, likelihood, 1)
    error = np.hypot(found.standard_error, stats.sem(np.exp(whole)) / np.exp(whole).mean())
    assert found.log_evidence == pytest.approx(special.logsumexp(whole) - np.log(len(whole)), abs=4 * error)
    assert error < 0.08
    assert found.log_cpo == pytest.approx(
        special.logsumexp(whole) - special.logsumexp(whole[:, None] - people, axis=0), abs=0.25
    )


def test_evidence_is_stable_across_seeds_within_its_error(prostate):
    cohort = prostate.subset(np.arange(400) < 120)
    with on_all_cores() as runner:
        runs = [
            compare(
                ComparisonSettings(models=["M7.1"], seed=seed),
                cohort,
                runner,
            ).models[0]
            for seed in range(6)
        ]
    values, errors = np.array([(run.log_evidence, run.log_evidence_se) for run in runs]).T
    assert stats.chi2(5).sf((((values - values.mean()) / errors) ** 2).sum()) > 0.001
    assert errors.max() < 0.1


@pytest.mark.parametrize(
    ("evidences", "verdict"),
    [
        ((0, -0.9, -9), "The data cannot tell M0 and M1 apart. The evidence is strong against M2."),
        ((0, -1.1, -9), "The data cannot tell M0 and M1 apart. The evidence is strong against M2."),
        ((-2, 0, -9), "The data favour M1, though not strongly over M0. The evidence is strong against M2."),
    ],
)
def test_the_verdict_allows_for_monte_carlo_error(evidences, verdict):
    shared = {"converged": True, "log_evidence_se": 0.05, "log_cpo": (), "unreliable_cpos": 0}
    assert (
        Comparison(
            models=[Assessment(model=f"M{i}", log_evidence=one, **shared) for i, one in enumerate(evidences)]
        ).describe()
        == verdict
    )


def test_bayes_factors_need_a_design_and_metastasis_models_a_stage(prostate):
    with pytest.raises(InputError, match="Bayes factors are withheld"):
        ComparisonSettings().prepare(replace(prostate, design=Design(kind="matched")))
    offered = [one.setup.model for one in ComparisonSettings().prepare(replace(prostate, stage=0 * prostate.stage))]
    assert offered == ["M0", "M1", "M2", "M6", "M7", "M7.1", "M7.2"]
