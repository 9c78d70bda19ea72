import numpy as np
import pandas as pd
import pytest
from scipy import stats

from sojourn.engine.analyses.saved import load_fit
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.running import on_all_cores
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.multimarker.score import Scorer
from sojourn.engine.multimarker.simulate import draw_leads

from . import naive
from .helpers import prepare, read, run_fit, small_cohort, small_study

BRIEF = MultimarkerSettings(chains=2, draws=50)
DRAWS = [
    [2.4, 0.8, 0.23, 2.4, 0.7, 1.0, 0.7, 3.1, 0.8, 1.4, 2.0, 0.04, 0.8, 0.3, -0.2, 0.6],
    [2.5, 0.7, 0.25, 2.1, 0.5, 1.3, 0.4, 3.0, 0.9, 1.3, 1.8, 0.08, 0.5, 0.6, 0.1, 0.2],
]


@pytest.mark.parametrize(
    "values",
    [
        [[2.2, 2.6, 2.1, 2.4], [3.0, 4.1, 2.2, 3.3]],  # flat
        [[2.2, 2.6, 2.1, 4.1], [3.0, 2.1, 2.2, 5.3]],  # a hint in both
        [[2.2, 2.6, 5.1, 10.4], [3.0, np.nan, 2.2, np.nan]],  # a rise over two visits, and gaps
        [[2.2, 2.6, 2.1, 107], [np.nan] * 4],  # one extreme value, and a marker that was never measured
        [[2.2, 2.6, 41, 107], [3.0, 2.1, 9, 13]],  # a spike in both the slope and the changepoint
        [[2.2, 9.6, 2.1, -4], [3.0, 2.1, 2.2, 2.0]],  # a fall
    ],
)
@pytest.mark.parametrize("horizon", [1, 0.3])
def test_the_score_matches_brute_force(values, horizon):
    times = np.array([0, 0.45, 1.1, 1.6])
    setup, _ = prepare(
        BRIEF.replace(horizon=horizon), small_cohort(small_study(1), transforms=dict.fromkeys("ab", "none"))
    )
    visits = pd.DataFrame({"id": "p", "time": times, "a": values[0], "b": values[1]})
    other = pd.DataFrame({"id": ["q"], "time": 0, "a": 1, "b": 1})
    patient = read(pd.concat([visits, other]), no_outcomes=True, markers=["a", "b"]).cohort
    score = Scorer(setup=setup, draws=DRAWS).score(patient)[3]
    assert score == pytest.approx(
        naive.multimarker_score(np.array(DRAWS), 2, 2, horizon, times, np.array(values)), abs=0.03
    )


@pytest.mark.parametrize("rise", [0, 2, 9])
def test_the_score_of_weekly_visits_matches_brute_force(rise):
    times = np.arange(130) / 52
    values = np.random.default_rng(rise).normal(2.4, 0.5, 130) + rise * np.maximum(times - 2.1, 0)
    setup, _ = prepare(BRIEF.replace(markers=["a"]), small_cohort(small_study(1), transforms={"a": "none"}))
    visits = pd.DataFrame({"id": ["p"] * 130 + ["q"], "time": [*times, 0], "a": [*values, 1]})
    draws = np.array(DRAWS)[:, [*range(7), -2, -1]]
    score = Scorer(setup=setup, draws=draws.tolist()).score(read(visits, no_outcomes=True, markers=["a"]).cohort)[129]
    assert score == pytest.approx(naive.multimarker_score(draws, 1, 2, 1, times, values[None]), abs=0.03)


def test_the_seed_alone_decides_the_draws_and_they_survive_saving(liver, tmp_path):
    alone = run_fit(BRIEF, liver)
    with on_all_cores() as runner:
        run_fit(BRIEF, liver, runner).save(tmp_path)
    assert np.array_equal(load_fit(tmp_path).posterior.draws, alone.posterior.draws)
    assert not alone.posterior.converged  # 100 draws cannot be worth 400
    other = run_fit(BRIEF.replace(seed=2), liver)
    assert not np.array_equal(other.posterior.draws, alone.posterior.draws)


@pytest.mark.parametrize(
    ("transform", "change", "falls"),
    [("log", lambda a: 1000 * a, False), ("none", lambda a: a / 512 + 3, False), ("log", lambda a: 1 / a, True)],
)
def test_units_and_direction_change_no_score(transform, change, falls):
    def scores(study, falls):
        cohort = small_cohort(study, transforms={"a": transform}, falls=["a"] * falls)
        fit = run_fit(BRIEF, cohort)
        return Scorer.fitted(fit.setup, fit.posterior).score(cohort)

    study = small_study(3)
    assert scores(study.assign(a=change(study.a)), falls) == pytest.approx(scores(study, False), abs=1e-3)


def test_later_visits_and_the_time_of_diagnosis_change_no_score():
    study = small_study(4, missing=0.1)
    cohort = small_cohort(study)
    fit = run_fit(BRIEF, cohort)
    rule = Scorer.fitted(fit.setup, fit.posterior)
    earlier = small_cohort(study[study.time < 1.5].assign(status=0, end=9))
    assert np.array_equal(rule.score(earlier), rule.score(cohort)[cohort.time < 1.5])


@pytest.mark.parametrize(
    ("first_id", "priors", "message"),
    [
        ("p012", {}, "has no cases"),
        ("p009", {}, "Too few cases to learn from: a was measured in 3 cases"),
        ("p000", {"lead": {"mean": 1}}, "“lead”, which this model lacks"),
        ("p000", {"lead_mean": {"mean": [1, 2, 3]}}, "lists 3 values"),
        ("p000", {"lead_mean": {"shape": 1}}, "takes mean and variance"),
        ("p000", {"lead_variance": {"shape": 0, "scale": 0}}, "is no distribution"),
    ],
)
def test_what_cannot_be_fitted_says_why(first_id, priors, message):
    study = small_study(5)
    with pytest.raises(InputError, match=message):
        prepare(BRIEF.replace(priors=priors), small_cohort(study[study.id >= first_id]))


@pytest.mark.parametrize("mean", [-1, 0.7, 3])
def test_leads_follow_the_cut_normal_however_far_its_mean_lies_outside(mean):
    leads = draw_leads(np.random.default_rng(1), mean, 0.01, 2, 2_000)
    assert stats.kstest(leads, stats.truncnorm(-mean / 0.1, (2 - mean) / 0.1, mean, 0.1).cdf).pvalue > 1e-3
