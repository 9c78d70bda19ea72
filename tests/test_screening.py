import math

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, special, stats

from sojourn.engine.analyses.preparation import Preparation
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.files import parse_record
from sojourn.engine.baseline.moving import BASELINES
from sojourn.engine.baseline.peb import Variances, histories
from sojourn.engine.baseline.reml import fit_reml
from sojourn.engine.cohort.data import Marker
from sojourn.engine.cohort.scale import Scale
from sojourn.engine.screening.bootstrap import Bootstrap, Resamples, paired_difference
from sojourn.engine.screening.evaluate import WINDOWS, Evaluation, Window
from sojourn.engine.screening.frozen import FrozenRule, held_out_table
from sojourn.engine.screening.outcomes import Outcomes, whole_shares
from sojourn.engine.screening.rates import FPR_GRID
from sojourn.engine.screening.rules import RULES, RuleSettings, fit_rule

from . import naive
from .helpers import read, small_cohort, small_study

seeds = st.integers(0, 10_000)
QUICK = [kind for kind, one in RULES.items() if not one.slow]
kinds = st.sampled_from(QUICK)
baselines = st.sampled_from(list(BASELINES))
transforms = st.sampled_from(["log", "none", "boxcox"])


def rule(kind, **more):
    more = {"covariates": ["weight"]} | more if kind == "fixed-adjusted" else more
    return RuleSettings(kind=kind, markers=["a"] if RULES[kind].one_marker else ["a", "b"], **more)


def cohort_on(study, transform):
    return small_cohort(study, transforms=dict.fromkeys("ab", transform))


@pytest.mark.parametrize("covariates", [0, 2])
def test_reml_matches_whole_matrices(covariates):
    rng = np.random.default_rng(covariates)
    person = np.sort(rng.integers(30, size=110))
    columns = rng.normal(50, 10, (110, covariates))
    values = rng.normal(size=30)[person] + rng.normal(3, 0.5, 110) + columns.sum(axis=1) / 20
    fast, slow = fit_reml(values, columns, person, "y"), naive.reml(values, columns, person)
    assert np.hstack(fast) == pytest.approx(np.hstack(slow), rel=1e-5)


def test_reml_allows_no_variance_between_people():
    values = np.tile([0.0, 1.0], 20)
    assert fit_reml(values, np.empty((40, 0)), np.repeat(np.arange(20), 2), "y").between == 0


@given(seeds, st.none() | st.integers(0, 6))
def test_peb_scores_match_the_formula(seed, cap):
    rng = np.random.default_rng(seed)
    person = np.sort(rng.integers(5, size=60))
    deviations = np.where(rng.random(60) < 0.2, np.nan, rng.normal(size=60))
    fast = Variances(between=0.8, within=0.3).expect(0, histories(deviations, person, cap)).score(deviations)
    assert fast == pytest.approx(naive.peb_scores(deviations, person, 0.8, 0.3, cap), nan_ok=True)


@given(seeds, st.floats(0.01, 0.9), st.sampled_from([Window(), Window(length=1), Window(length=2, exclude=0.4)]))
def test_evaluation_and_bootstrap_match_counting_with_ties_and_gaps(seed, fpr, window):
    cohort = small_cohort(small_study(seed, missing=0.15, decimals=0))
    scores, resamples = cohort.results[:, 0], Resamples.draw(cohort, seed, 3)
    judged, limits = (
        Bootstrap(Evaluation(cohort, scores, window), resamples),
        (window.length or math.inf, window.exclude),
    )
    detected, cases, auc = naive.evaluate(cohort, scores, range(len(cohort.ids)), fpr, *limits)
    assert (*judged.evaluation.at(fpr)[3:], judged.evaluation.auc) == pytest.approx((detected, cases, auc))
    assert judged.evaluation.at(fpr).fpr <= fpr + 1e-9
    for b, drawn in enumerate(resamples.times_drawn.T.astype(int)):
        assert drawn[cohort.is_case].sum() == cohort.is_case.sum()
        detected, cases, auc = naive.evaluate(cohort, scores, np.repeat(np.arange(len(drawn)), drawn), fpr, *limits)
        assert (judged.sensitivities(fpr)[b], judged.aucs[b]) == pytest.approx((detected / cases, auc))


def test_the_band_is_the_interval_at_each_rate(liver):
    judged = Bootstrap(Evaluation(liver, liver.results[:, 0], WINDOWS["12m"]), Resamples.draw(liver, 1))
    for i in (0, 10, 20, 80, len(FPR_GRID) - 1):
        resampled = np.sort(judged.sensitivities(FPR_GRID[i]))
        assert [side[i] for side in judged.band] == pytest.approx(resampled[[50, 1950]])


def test_perfect_reversed_and_tied_rankings(liver):
    for scores, auc, detected in (
        (liver.is_case_visit * 1.0, 1, 50),
        (liver.is_case_visit * -1.0, 0, 0),
        (0 * liver.time, 0.5, 0),
    ):
        evaluation = Evaluation(liver, scores, Window())
        assert (evaluation.auc, evaluation.at(0.1).detected) == (auc, detected)


def test_twelve_months_before_diagnosis_is_inside_the_window():
    cohort = read("id,months,y,status,end\na,1,5,1,13\nb,1,2,0,13\nb,2,3,0,13").cohort
    assert Evaluation(cohort, cohort.results[:, 0], WINDOWS["12m"]).at(0.1).cases == 1


def test_a_difference_uses_only_the_visits_that_both_rules_score(liver):
    resamples, scores = Resamples.draw(liver, 1, 100), liver.results[:, 0]
    gaps = np.where(np.isin(liver.person, np.flatnonzero(liver.is_case)[:20]), np.nan, scores)
    difference = paired_difference(
        *(Bootstrap(Evaluation(liver, one, Window()), resamples) for one in (scores, gaps)), 0.1
    )
    assert difference == ((0, 0, 0), (0, 0, 0), 30, (0, 0, 0), "unclear")


@given(seeds, kinds, transforms, baselines)
def test_later_visits_and_id_names_change_no_score(seed, kind, transform, baseline):
    study = small_study(seed, missing=0.1)
    cohort = cohort_on(study, transform)
    fitted = fit_rule(rule(kind, covariates=["weight", "sex"], baseline=baseline), cohort)
    scores = dict(zip(cohort.time, fitted.score(cohort), strict=True))  # no two visits share a time
    names = dict(zip(study.id.unique(), np.random.default_rng(seed).permutation(40), strict=True))
    other = cohort_on(study[study.time < 1.5].assign(id=lambda one: one.id.map(names), status=0), transform)
    assert np.array_equal(fitted.score(other), [scores[time] for time in other.time], equal_nan=True)


@given(seeds, kinds, transforms, st.sampled_from([1e-3, 7.3, 1e5]))
def test_row_order_and_units_change_no_result(seed, kind, transform, factor):
    def results(study):
        whole = Study(ScreenSettings(folds=4, resamples=50), cohort_on(study, transform))
        judged = whole.judge(rule(kind))
        return [*judged.sensitivity(0.1), *judged.auc(), *whole.locked(rule(kind)).flags]

    study = small_study(seed, missing=0.1)
    changed = study.sample(frac=1, random_state=seed).assign(a=lambda one: one.a * factor)
    assert results(changed) == pytest.approx(results(study))


@given(seeds, st.sampled_from([kind for kind in QUICK if RULES[kind].one_marker]), transforms, st.booleans(), baselines)
def test_a_visit_is_flagged_exactly_when_it_passes_its_threshold(seed, kind, transform, falls, baseline):
    cohort = small_cohort(small_study(seed), transforms={"a": transform}, falls=["a"] * falls)
    table = held_out_table(Study(ScreenSettings(folds=3), cohort).held_out(rule(kind, baseline=baseline)), 0.1)
    table = table[table.flag.notna()]
    margin = (table["value[a]"] - table["threshold[a]"]) * (-1 if falls else 1)
    clear = margin.abs() > 1e-7
    assert ((margin > 0) == table.flag.astype(bool))[clear].all()


def test_a_falling_marker_is_the_mirror_of_a_rising_one():
    study = small_study(1)
    rising, falling = small_cohort(study), small_cohort(study.assign(a=1 / study.a), falls=["a"])
    first, second = (fit_rule(rule("peb"), one) for one in (rising, falling))
    assert second.score(falling) == pytest.approx(first.score(rising))
    assert second.baselines[0].parameters()["mean"] == pytest.approx(-first.baselines[0].parameters()["mean"])


def test_no_history_ranks_visits_as_the_fixed_threshold_does():
    cohort = small_cohort(small_study(2, decimals=0))
    scores = [fit_rule(one, cohort).score(cohort) for one in (rule("fixed"), rule("peb", max_history=0))]
    assert np.array_equal(*map(stats.rankdata, scores))


def test_another_ratio_keeps_the_total_variance():
    changed = Variances(between=0.85, within=0.19).with_ratio(0.25)
    assert (changed.ratio, changed.between + changed.within) == pytest.approx((0.25, 1.04))


@pytest.mark.parametrize("shape", [stats.lognorm(4), stats.norm(7), stats.beta(9, 0.5), stats.pareto(9), stats.expon()])
def test_box_cox_finds_the_best_power_of_a_fine_grid_even_at_a_bound(shape):
    study = small_study(3)
    cohort = cohort_on(study.assign(a=shape.rvs(len(study), random_state=1)), "boxcox")
    controls, powers = cohort.results[~cohort.is_case_visit, 0], np.linspace(-2, 2, 4001)
    variances = special.boxcox(controls / stats.gmean(controls), powers[:, None]).var(axis=1)
    assert Scale.learn(cohort, cohort.marker("a")).power == pytest.approx(powers[variances.argmin()], abs=0.001)


def test_box_cox_is_scipys_and_its_parameters_are_on_the_textbook_scale():
    cohort = cohort_on(small_study(3).assign(a=lambda one: (one.a + 3) ** 0.7), "boxcox")
    controls = cohort.results[~cohort.is_case_visit, 0]
    power = optimize.minimize_scalar(
        lambda p: -stats.boxcox_llf(p, controls), bounds=(-2, 2), options={"xatol": 1e-8}
    ).x
    assert Scale.learn(cohort, Marker(name="a", transform="boxcox")).power == pytest.approx(power, abs=1e-5)
    (mean,), *variances = naive.reml(
        stats.boxcox(controls, power), np.empty((len(controls), 0)), cohort.person[~cohort.is_case_visit]
    )
    assert list(fit_rule(rule("peb"), cohort).baselines[0].parameters().values()) == pytest.approx(
        [mean, *variances], rel=1e-3
    )


def test_a_fold_learns_nothing_from_the_people_it_is_judged_on():
    study, settings = small_study(5), ScreenSettings(folds=4)
    first = Study(settings, cohort_on(study, "boxcox"))
    held_out = study.id.isin(first.split.parts[0].judged.ids)
    second = Study(settings, cohort_on(study.assign(a=study.a.mask(held_out, study.a / 50)), "boxcox"))
    before, after = first.held_out(rule("peb")).rules, second.held_out(rule("peb")).rules
    assert before[0] == after[0]
    assert before[1] != after[1]
    assert [int(part.judged.is_case.sum()) for part in first.split.parts] == [3, 3, 3, 3]


def test_the_locked_cut_off_is_the_frozen_rules():
    training, validation = (small_cohort(small_study(seed)) for seed in (6, 7))
    locked = Study(ScreenSettings(), training, validation).held_out(rule("peb-panel")).locked_flags(0.2)
    frozen = FrozenRule.freeze(rule("peb-panel"), training, 0.2)
    assert np.array_equal(locked, frozen.table(validation).flag)


@pytest.mark.parametrize("kind", QUICK)
def test_a_frozen_rule_survives_json_holds_no_id_and_needs_no_outcome(kind):
    study = small_study(8)
    frozen = FrozenRule.freeze(rule(kind, covariates=["sex"], baseline="drift"), cohort_on(study, "boxcox"), 0.1)
    text = frozen.model_dump_json()
    assert len(text) < 3000
    assert "p00" not in text
    patients = read(study.drop(columns=["status", "end"]), no_outcomes=True, markers=["a", "b"]).cohort
    applied = parse_record(text.encode(), FrozenRule, "rule.json").table(patients)
    assert applied.score.equals(frozen.table(small_cohort(study)).score)
    assert "status" not in applied


OUTCOMES = """id,time,y,status,end
early,0,9,1,3\nearly,2.2,9,1,3\nearly,2.6,9,1,3\nmissed,2.5,1,1,3\nuntested,0,9,1,3
often,0,9,0,3\noften,1,9,0,3\noften,2,9,0,3\nonce,0,9,0,3\nonce,1,1,0,3\nnever,0,1,0,3\nnever,1,1,0,3"""


def test_outcomes_worked_by_hand_with_half_the_controls_sampled():
    cohort = read(OUTCOMES, "sampled", 0.5, markers=["y"]).cohort
    outcomes = Outcomes(Evaluation(cohort, cohort.results[:, 0], WINDOWS["12m"]), cohort.results[:, 0] > 5)
    assert (outcomes.detected, cohort.ids[outcomes.missed].tolist(), outcomes.fpr) == (1, ["missed"], 4 / 7)
    assert np.nanmax(outcomes.lead_years) == 0.8
    assert (outcomes.share_with_alarms(1), outcomes.share_with_alarms(3)) == (2 / 3, 1 / 3)
    assert outcomes.per_thousand() == (111, 111, 111, 445, 222, 0)
    positive, negative, workups = outcomes.predictive_values()
    assert (positive.value, negative.value, workups) == pytest.approx((2 / 12, 6 / 7, 9))
    assert [(one.name, one.visits, one.fpr.value) for one in outcomes.subgroups()] == [
        ("0", 3, 2 / 3),
        ("1", 3, 1 / 3),
        ("2", 1, 1),
        ("9 to 17", 4, 1 / 2),
    ]
    groups = [(one.factor, one.name, one.detected, one.cases) for one in outcomes.case_groups()]
    assert groups == [("Earlier visits", "0", 0, 1), ("Earlier visits", "2", 1, 1)]


@pytest.mark.parametrize("design", ["matched", "unstated"])
def test_what_depends_on_prevalence_is_withheld(design):
    cohort = read(OUTCOMES, design, markers=["y"]).cohort
    outcomes = Outcomes.at_equal_fpr(Evaluation(cohort, cohort.results[:, 0], Window()), 0.5)
    assert (outcomes.per_thousand(), outcomes.predictive_values()) == (None, None)


@given(st.lists(st.integers(0, 10**6), min_size=1, max_size=6).filter(any))
def test_whole_shares_add_up_and_stay_within_one(parts):
    whole = whole_shares(np.array(parts, dtype=float))
    assert sum(whole) == 1000
    assert np.abs(whole - 1000 * np.array(parts) / sum(parts)).max() < 1


def test_briefly_followed_controls_can_be_left_out():
    cohort = read("id,time,y,status,end\na,0,1,0,0.9\nb,0,1,0,1\nc,0,1,1,0.5", markers=["y"]).cohort
    kept = Preparation(least_follow_up=1).prepare(cohort)
    assert (kept.ids.tolist(), kept.design.control_weight) == (["b", "c"], 2)


@pytest.mark.parametrize(
    ("change", "folds", "message"),
    [
        (lambda study: study[study.id >= "p008"], 10, "4 cases, too few for 10 folds"),
        (lambda study: study[study.status == 1], 10, "no controls"),
        (lambda study: study[study.status == 1], 1, "no controls"),
        (lambda study: study.assign(a=2.5), 1, "a is constant"),
        (lambda study: study.drop_duplicates("id"), 1, "No control has more than one visit"),
        (lambda study: study.assign(a=study.weight), 1, "No control's a changes between visits"),
    ],
)
def test_a_cohort_that_cannot_support_peb_says_why(change, folds, message):
    cohort = small_cohort(change(small_study(9)))
    with pytest.raises(InputError, match=message):
        Study(ScreenSettings(folds=folds), cohort).held_out(RuleSettings(kind="peb", markers=["a"]))
