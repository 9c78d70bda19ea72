"""Each natural-history likelihood is that of the simulator, and the sampler draws from its posterior.

Where data come from a model, each person's score (the gradient of their log likelihood) has mean zero at the truth, and
its variance is the curvature. A likelihood with any term wrong fails that, and no chains need run to see it.
"""

import json
from pathlib import Path

import numpy as np
import pytest
from scipy import stats

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.running import HERE
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.mcmc.sampler import sample
from sojourn.engine.natural_history.likelihood import Quadrature, Rule
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.natural_history.models import MODELS, parameters
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.natural_history.simulate import simulate_study

from .helpers import LONG, prepare, read, run_fit
from .test_calibration import HISTORY_PRIORS, LEAST_P, VALUE, from_prior

REFERENCE = Path(__file__).parent / "history-reference"
COHORTS, PEOPLE = (40, 2_000) if LONG else (4, 1_000)


def simulated(model, joined_late, delayed_entry, people, rng):
    """The truth, drawn from fixed and plausible priors; and the model, with a cohort made from that truth."""
    priors = {name: HISTORY_PRIORS[name] for name in MODELS[model].names()}
    settings = NaturalHistorySettings(
        model=model, prior_set="paper", priors=priors, delayed_entry=delayed_entry, origin=20, fewest_people=0
    )
    late = {"entry_ages": (45, 65), "gap_years": 3}
    timing = late if joined_late else {"entry_ages": (20, 20), "follow_up_years": (30, 55), "gap_years": 5}
    while True:  # leaving out cohorts for what they hold keeps the ranks uniform
        truth = from_prior(parameters(MODELS[model], True, "paper", priors, 0), rng)
        study = simulate_study(rng, Disease.of(model, truth), people, **timing)
        study["stage"] = study.stage.mask((rng.random(people + 1) < 0.15)[study.id], "")
        try:
            if (cohort := cohort_of_study(study, VALUE)).has_stages:
                return np.array([*truth.values()]), prepare(settings, cohort)[1]
        except InputError:
            continue


def least_p_of_scores(model, joined_late, delayed_entry):
    """Over tests of the scores' mean, for each parameter and for all together, and of their variance."""
    rng, scores, excess = np.random.default_rng([list(MODELS).index(model), joined_late]), [], []
    for _ in range(COHORTS):
        truth, found = simulated(model, joined_late, delayed_entry, PEOPLE, rng)
        rule = Rule.plain(np.where(found.histories.is_blank[:, None], [24, 3, 9, 3], [24, 1, 2, 2]))
        steps = 1e-3 * np.diag([np.ptp(one.quantile(np.array([0.4, 0.6]))) for one in found.parameters])
        thetas = np.r_[truth + steps, truth - steps, truth[None]]
        each = found.by_person(Quadrature.of(found.free, found.histories, rule).each(thetas))
        up, down = each[:-1].reshape(2, len(truth), -1)
        scores.append((up - down) / 2)
        excess.append(scores[-1] ** 2 + up + down - 2 * each[-1])
    scores, excess = np.hstack(scores), np.hstack(excess)
    whole = scores.sum(axis=1)
    together = stats.chi2(len(whole)).sf(whole @ np.linalg.solve(scores @ scores.T, whole))
    z = [one.sum(axis=1) / np.linalg.norm(one, axis=1) for one in (scores, excess)]
    return min(together, 2 * stats.norm.sf(np.abs(z).max()))


@pytest.mark.parametrize("delayed_entry", [True, False])
@pytest.mark.parametrize("model", MODELS)
def test_scores_at_the_truth(model, delayed_entry):
    assert least_p_of_scores(model, delayed_entry, delayed_entry) > LEAST_P


def test_scores_notice_when_delayed_entry_is_ignored():
    assert least_p_of_scores("M7.1", joined_late=True, delayed_entry=False) < LEAST_P


@pytest.mark.skipif(not LONG, reason="set SOJOURN_LONG_TESTS=1: each of these fits 80 cohorts")
@pytest.mark.parametrize("delayed_entry", [True, False])
@pytest.mark.parametrize("model", MODELS)
def test_the_truth_ranks_uniformly_among_the_draws(model, delayed_entry):
    ranks = []
    for seed, rng in enumerate(np.random.default_rng([list(MODELS).index(model), delayed_entry]).spawn(80)):
        truth, found = simulated(model, delayed_entry, delayed_entry, 30, rng)
        draws = sample(found, NaturalHistorySettings(chains=1, draws=120, seed=seed), HERE).draws[0, ::3]
        ranks.append(((draws < truth).sum(axis=0) + rng.random(len(truth))) / (len(draws) + 1))
    z = stats.norm.ppf(ranks)
    spread = stats.chi2(len(z)).cdf((z**2).sum(axis=0))
    assert 2 * min(stats.norm.sf(np.abs(z.sum(axis=0)) / len(z) ** 0.5).min(), spread.min(), 1 - spread.max()) > LEAST_P


@pytest.mark.parametrize("name", ["five cases", "whole", "matched"])
def test_posteriors_match_those_of_a_gibbs_sampler(name):
    """That sampler, in release 0.1.0 and its successor, drew every person's onset and line; see docs/validation.md."""
    known = json.loads((REFERENCE / "posteriors.json").read_text())[name]
    design = "matched" if name == "matched" else "cohort"
    cohort = read((REFERENCE / "men.csv").read_bytes(), design, id="id", time="age", end="end_age").cohort
    if name == "five cases":
        cohort = cohort.subset(~cohort.is_case | (cohort.is_case.cumsum() <= 5))
    fit = run_fit(NaturalHistorySettings(model=known["model"], fewest_people=0), cohort)
    assert fit.converged
    assert fit.posterior.keys == list(known["posterior"])
    for summary, (key, (mean, sd, mcse)) in zip(fit.posterior.summaries, known["posterior"].items(), strict=True):
        assert abs(summary.mean - mean) < 4 * np.hypot(summary.mcse, mcse), key
        error = np.sqrt((stats.kurtosis(fit.draws[key]) + 2) / 4 / summary.least_ess)  # of an SD, relative to it
        assert summary.sd == pytest.approx(sd, rel=4 * error), key
