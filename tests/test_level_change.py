import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize

from sojourn import engine
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base.logistic import fit_logistic
from sojourn.engine.screening.rules import RuleSettings, fit_rule

from . import naive
from .cohorts import real_cohort
from .helpers import small_cohort, small_study

seeds = st.integers(0, 10_000)
BOTH = RuleSettings(kind="level-change", markers=["a", "b"])


def slow_logistic(x, outcome, weights, positive):
    def loss(beta):
        linear = beta[0] + x @ beta[1:]
        return weights @ (np.logaddexp(0, linear) - linear * outcome) + beta[1:] @ beta[1:] / 2

    bounds = [(0 if 0 < j <= positive else None, None) for j in range(x.shape[1] + 1)]
    return optimize.minimize(loss, np.zeros(len(bounds)), bounds=bounds, tol=1e-14).x


@given(seeds, st.integers(0, 3))
def test_logistic_regression_minimises_its_loss_even_when_the_groups_separate(seed, positive):
    rng = np.random.default_rng(seed)
    x, weights = rng.normal(size=(200, 3)), rng.uniform(0.2, 1, 200)
    outcome = x[:, 0] - x[:, 1] > 1
    fast = fit_logistic(x, outcome, weights, ridge=1, positive=positive)
    assert fast == pytest.approx(slow_logistic(x, outcome, weights, positive), abs=1e-4)


def test_the_slopes_are_those_of_the_regression_written_out():
    cohort = small_cohort(small_study(3))
    rule, columns = fit_rule(BOTH, cohort), []
    for k, baseline in enumerate(rule.baselines):
        mean, between, within = baseline.parameters().values()
        deviations = np.log(cohort.results[:, k]) - mean
        columns += [
            deviations / (between + within) ** 0.5,
            naive.peb_scores(deviations, cohort.person, between, within, None),
        ]
    used = ~cohort.is_case_visit | (cohort.lag <= 1)
    is_case, person = cohort.is_case_visit[used], cohort.person[used]
    weights = np.array([1 / (person == who).sum() if case else 1 for who, case in zip(person, is_case, strict=True)])
    assert rule.slopes == pytest.approx(
        slow_logistic(np.column_stack(columns)[used], is_case, weights, 4)[1:], abs=1e-4
    )


@given(seeds)
def test_a_higher_result_never_lowers_its_score(seed):
    study = small_study(seed, missing=0.1)
    rule = fit_rule(BOTH, cohort := small_cohort(study))
    higher = small_cohort(study.assign(b=study.b * np.where(study.id.duplicated(keep="last"), 1, 1.5)))
    assert not (rule.score(higher) < rule.score(cohort)).any()


@given(seeds, st.sampled_from(["log", "none", "boxcox"]), st.booleans())
def test_on_one_marker_a_visit_is_flagged_exactly_when_it_passes_its_threshold(seed, transform, falls):
    cohort = small_cohort(small_study(seed), transforms={"a": transform}, falls=["a"] * falls)
    study = Study(ScreenSettings(rules=["level-change:a"], folds=3, covariates=["weight"] * (seed % 2)), cohort)
    table = study.visits(study.rule)
    margin = (table["value[a]"] - table["threshold[a]"]) * (-1 if falls else 1)
    assert margin.notna().all()
    assert ((margin > 0) == table.flag.astype(bool))[margin.abs() > 1e-4].all()


def test_without_history_on_one_marker_it_ranks_as_the_fixed_threshold(liver):
    study = Study(ScreenSettings(rules=["fixed:AFP", "level-change:AFP"], folds=1, max_history=0), liver)
    fixed, levels = (study.judge(rule).evaluation for rule in study.entrants)
    assert levels.auc == pytest.approx(fixed.auc)


def test_it_finds_nothing_in_noise():
    aucs = []
    for seed in range(20):
        study = small_study(seed, people=150, cases=40)
        rng = np.random.default_rng(seed)
        level = dict(zip(study.id.unique(), rng.normal(size=150), strict=True))
        study["a"] = np.exp(study.id.map(level) + rng.normal(0, 0.4, len(study)))
        noise = Study(ScreenSettings(rules=["level-change:a"], folds=5), small_cohort(study))
        aucs.append(noise.single_tests(noise.rule).at(0.1)[0].auc.value)
    assert np.mean(aucs) < 0.5 + 2 * np.std(aucs) / len(aucs) ** 0.5


@pytest.mark.parametrize("name", ["CARET", "pbc", "prothro", "renal"])
def test_on_real_cohorts_it_keeps_up_with_the_better_of_fixed_and_peb(reference, name):
    cohort = real_cohort(reference, name)
    main = cohort.cohort.marker_names[0]
    result = engine.screen(cohort, [f"fixed:{main}", f"peb:{main}", "level-change"], resamples=20)
    fixed, peb, both = result.by_lag.auc.xs(0, level="from")
    assert both >= max(fixed, peb) - 0.01
