from dataclasses import replace

import numpy as np
import pytest
from scipy import stats

from sojourn.engine.analyses.held_out import JOB as HELD_OUT
from sojourn.engine.analyses.held_out import HeldOutSettings
from sojourn.engine.analyses.prior_check import PriorCheckSettings, check_priors
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base.running import HERE, on_all_cores
from sojourn.engine.cohort.data import Design, Marker
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.examples import LIVER, LIVER_FIELD
from sojourn.engine.multimarker import findings
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.multimarker.predictive import predictive_check
from sojourn.engine.multimarker.risk import Triage, known_outcomes, reliability
from sojourn.engine.multimarker.simulate import simulate_study, simulate_values
from sojourn.engine.screening.frozen import FrozenRule
from sojourn.engine.screening.rules import RuleSettings

from .helpers import run_fit, small_cohort, small_study, typed_visits

THETA = np.r_[*LIVER.values(), LIVER_FIELD]
BRIEF = MultimarkerSettings(chains=2, draws=200)
RULE = RuleSettings(kind="bayes", markers=["a", "b"], chains=2, draws=200)
AS_THEY_ARE = [Marker(name=name, transform="none") for name in "ab"]


def population(seed, people, correlated):
    """Cancer strikes at a steady rate, and follow-up ends at random. `wait` is the true time to diagnosis."""
    rng = np.random.default_rng(seed)
    diagnosis = rng.exponential(25, people)
    study = simulate_study(rng, THETA, 2, people, 0, (1, 4))[["id", "years", "end"]]
    study = study[study.years < diagnosis[study.id - 1]]
    person = study.id.to_numpy() - 1
    wait = diagnosis[person] - study.years.to_numpy()
    a, b = simulate_values(rng, THETA, 2, np.ones(people, dtype=bool), person, wait)
    status, end = (diagnosis[person] < study.end).astype(int), np.minimum(diagnosis[person], study.end)
    return study.assign(a=a, b=a + 0.3 * b if correlated else b, status=status, end=end), wait


@pytest.mark.parametrize(("correlated", "fraction"), [(False, 1), (True, 1), (False, 0.25)])
def test_risks_are_calibrated_on_new_people(correlated, fraction):
    training, (other, wait) = population(1, 8000, correlated)[0], population(2, 8000, correlated)
    training = training[(training.status == 1) | (training.id % round(1 / fraction) == 0)]
    design = Design(kind="sampled", control_fraction=fraction) if fraction < 1 else Design(kind="cohort")
    cohort = cohort_of_study(training, AS_THEY_ARE, design)
    patients = cohort_of_study(other.assign(id=other.id + 10_000), AS_THEY_ARE)
    with on_all_cores() as runner:
        risks = FrozenRule.freeze(RULE, cohort, 0.1, runner).table(patients, runner).risk.to_numpy()
    assert stats.spearmanr(risks, wait < 1).statistic > 0.15
    for low, high in ((0, 0.03), (0.03, 0.1), (0.1, 0.5), (0.5, 1)):
        group = (risks > low) & (risks <= high)
        # A person's visits are alike, which doubles the variance; and the curve was learned on as many again.
        assert (
            abs((wait[group] < 1).mean() - risks[group].mean())
            < 3 * np.sqrt(4 * (risks * (1 - risks))[group].sum()) / group.sum()
        )
    groups = reliability(patients, risks, 1)
    error = np.sqrt(4 * groups.predicted * (1 - groups.predicted) / groups.visits)
    assert (np.abs(groups.observed - groups.predicted) < 3 * error).all()


def test_units_change_no_risk_and_a_matched_design_gets_none():
    study = small_study(1, people=80, cases=25)
    cohorts = small_cohort(study), small_cohort(study.assign(a=study.a * 1000))
    rules = [FrozenRule.freeze(RULE, one, 0.1) for one in cohorts]
    first, second = map(FrozenRule.table, rules, cohorts)
    assert second.risk.to_numpy() == pytest.approx(first.risk, abs=1e-4)
    curve = rules[0].rule.calibration
    assert (np.diff(curve.risk(np.sort(first.score))) > -1e-12).all()
    matched = replace(cohorts[0], design=Design(kind="matched"))
    assert "risk" not in FrozenRule.freeze(RULE, matched, 0.1).table(matched)


def test_triage_is_never_routine_with_a_flag_or_a_level_that_cannot_be_judged():
    risks, no = np.array([0.01, 0.05, 0.2, np.nan]), np.zeros(4, dtype=bool)
    advice = Triage(repeat=5, refer=20).per(100).advice
    assert advice(risks, no, no) == ["Routine", "Repeat", "Refer", ""]
    assert advice(risks, ~no, no) == ["Repeat", "Repeat", "Refer", ""]
    assert advice(risks, no, ~no) == advice(risks, ~no, ~no) == ["Review", "Repeat", "Refer", ""]


def test_where_cases_are_higher_throughout_the_risk_follows_the_level():
    rng, study = np.random.default_rng(4), population(4, 1500, False)[0]
    usual = rng.normal(0, 1, 1501)[study.id] + 1.5 * study.status
    study = study.assign(a=usual + rng.normal(0, 0.3, len(study)), b=rng.normal(0, 1, len(study)))
    cohort = cohort_of_study(study, AS_THEY_ARE)
    frozen = FrozenRule.freeze(RULE.replace(draws=50), cohort, 0.1)
    table = frozen.table(cohort)
    known = known_outcomes(cohort, table.risk.to_numpy(), 1)
    is_high = study.a.to_numpy()[known.visits] > 1.5
    for group in (is_high, ~is_high):
        predicted, observed = (np.average(one[group], weights=known.weights[group]) for one in known[:2])
        assert abs(predicted - observed) < 3 * np.sqrt(2 * observed * (1 - observed) / group.sum())
    high, plain, missed = (
        frozen.table(typed_visits(f"0 {a} 0\n1 {a} 0\n2 {a} 0\n3 {last} 0", ["a", "b"])).risk.iloc[-1]
        for a, last in ((2, 2), (0, 0), (2, "-"))
    )
    assert min(high, missed) > 5 * plain


def test_a_filter_on_follow_up_lowers_no_risk():
    cohort = cohort_of_study(population(5, 600, False)[0], AS_THEY_ARE)
    settings = ScreenSettings(rules=["bayes:a"], folds=1, least_follow_up=3, chains=2, draws=50)
    study, job = Study(settings, cohort), HeldOutSettings(screen=settings, rule="bayes:a")
    for frozen in (study.frozen(study.rule), HELD_OUT.run(job, cohort, HERE).frozen):
        assert frozen.trained_on == study.split.cohort.counts != cohort.counts
        known = known_outcomes(cohort, frozen.table(cohort).risk.to_numpy(), 1)
        predicted, observed = (np.average(one, weights=known.weights) for one in known[:2])
        assert predicted == pytest.approx(observed, rel=1e-3)


@pytest.fixture(scope="module")
def fitted():
    study = simulate_study(np.random.default_rng(3), THETA, 2, 900, 300).rename(columns={"0": "a", "1": "b"})
    cohort = cohort_of_study(study, AS_THEY_ARE)
    return run_fit(BRIEF, cohort, per_person=True), cohort


def test_findings_recover_the_simulated_signals(fitted):
    fit, cohort = fitted
    patterns = np.exp([0, 0.5, 0.5, 1.3]) / np.exp([0, 0.5, 0.5, 1.3]).sum()
    signal, (by_count, given) = findings.signals(fit.setup, fit.posterior)["a"], findings.together(fit.posterior)
    assert signal.chance.median == pytest.approx(patterns[1] + patterns[3], abs=0.1)
    assert (signal.lead_years.low < 1 < signal.lead_years.high, signal.slope.low < 2 < signal.slope.high) == (
        True,
        True,
    )
    assert (by_count.median.sum(), given[0, 1]) == pytest.approx(
        (1, patterns[3] / (patterns[1] + patterns[3])), abs=0.12
    )
    last = cohort.results[cohort.first_visit[1:] - 1, 0]
    case = findings.case_fit(fit.setup, fit.posterior, cohort, last.argmax(), 0)
    assert (case.chance, case.level.low[-1] < last.max() < case.level.high[-1]) == (1, True)


def test_the_predictive_check_passes_the_model_and_notices_a_drift(fitted):
    fit, cohort = fitted
    assert predictive_check(fit.setup, fit.posterior, cohort).surprising.sum() <= 2
    drifting = replace(cohort, results=cohort.results + 0.1 * cohort.time[:, None])
    assert predictive_check(fit.setup, fit.posterior, drifting).surprising[0, 3]


def test_other_priors_move_what_few_cases_cannot_pin_and_not_the_controls():
    check = check_priors(
        PriorCheckSettings(fit=BRIEF.replace(chains=4, draws=400)), small_cohort(small_study(2, cases=6))
    )
    _, lower, higher = check.shifts("lead_mean[a]")
    assert lower < 0 < higher
    assert ("lead_mean[a]" in check.moved, "baseline_mean[a]" in check.moved) == (True, False)
