"""The planner agrees with `screen`, finds nothing in a useless marker, and finds the cases that a study needs."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special

from sojourn import engine
from sojourn.engine.analyses.plan import PlanJob, outcome_of, plan
from sojourn.engine.base.running import Runner
from sojourn.engine.planning import words
from sojourn.engine.planning.power import Needed, Outcome, Power
from sojourn.engine.planning.settings import PlanSettings
from sojourn.engine.workspace.archive import export, import_archive, to_export
from sojourn.engine.workspace.jobs import result_of
from sojourn.engine.workspace.records import Job
from sojourn.engine.workspace.store import Workspace

from .helpers import run_now

QUICK = {"folds": 1, "resamples": 100, "controls_per_case": 3, "years": 3}


def job_of(fit=None, **options):
    return PlanJob.starting_from(PlanSettings(**options), fit)


@pytest.fixture(scope="module")
def fit():
    cohort = engine.load(engine.example("liver"), design="cohort", markers=["AFP", "DCP"])
    return engine.fit_multimarker(cohort)


def test_each_study_is_analysed_as_screen_analyses_its_file(fit):
    options = {"rules": ["fixed", "peb"], "fpr": 0.15, "window": "24m", "folds": 3, "resamples": 60, "seed": 4}
    result = plan(job_of(fit, cases=[30], controls_per_case=2, years=3, studies=20, **options))
    gains = []
    for number in range(20):
        cohort = engine.load(result.simulated(number), markers=["AFP"], transforms="none")
        gains += [one for one in engine.screen(cohort, **options).comparisons if one.window == "24m"]
    (row,), wins = result.rows, [one.verdict == "wins" for one in gains]
    assert 0 < row.power == np.mean(wins) < 1
    assert row.difference == pytest.approx(np.mean([one.difference for one in gains]))
    assert row.interval_width == pytest.approx(np.mean([np.diff(one.interval) for one in gains]))


def test_a_useless_marker_wins_in_at_most_one_study_in_twenty_and_is_called_hopeless():
    result = plan(job_of(rise_factor=0, cases=[50], gap_months=[3], window="any", studies=200, **QUICK))
    (row,) = result.rows
    assert row.difference > 0.2  # PEB flags far more cases, by chance alone
    assert row.power <= 0.05
    assert "More cases will not mend that: beyond what each rule flags by chance" in result.describe()


@pytest.mark.parametrize(
    ("cases", "ending"),
    [
        (100, "80% would take over 800 cases."),
        (800, "No larger study was tried."),
        (1_200, "No larger study was tried."),
    ],
)
def test_a_small_gain_is_not_called_none(cases, ending):
    errors = 0.075 * cases**0.5  # so 1,400 cases give 80%
    study = Outcome(False, False, 0.03, 3.92 * 0.03 / errors, 0.03, 3.92 * 0.03 / errors)
    row = Power.of(cases, 6, cases, [study] * 500)._replace(power=special.ndtr(errors - 1.96))
    assert words.answer(PlanSettings(cases=[cases]), [row], "PEB", "a fixed threshold").endswith(ending)


def test_a_grant_says_so_if_too_few_cases_are_tested_for_an_interval():
    result = engine.plan(cases=np.int64(5), gap_months=24, window="6m", studies=20, **QUICK)
    assert "too few cases were tested in that time for an interval" in result.paragraph()


def test_the_search_stops_at_ninety_per_cent_and_its_answer_has_the_power_that_it_says():
    options = QUICK | {"slope": 1.5, "rising_share": 1, "between": 4, "studies": 100}
    result = plan(job_of(**options))
    eighty, ninety = result.needed
    assert result.rows[-1].cases <= 100
    assert eighty.low < eighty.cases < ninety.cases
    (again,) = plan(job_of(cases=[eighty.cases], seed=2, **options)).rows
    assert again.power == pytest.approx(0.8, abs=3 * np.hypot(0.04, 0.04))
    assert f"about {eighty.cases} cases give 80% power to show that PEB beats a fixed threshold" in result.describe()
    assert f"in {result.proposed.cases} cases and {3 * result.proposed.cases} controls" in result.paragraph()


def test_cases_needed_are_exact_for_a_textbook_power_curve():
    def row(cases):
        return Power.of(cases, 6, cases, [Outcome()])._replace(
            power=special.ndtr(0.25 * cases**0.5 - 1.96), studies=10**7
        )

    rows = [row(cases) for cases in (50, 100, 200)]
    assert [Needed.of(rows, target).cases for target in (0.8, 0.9)] == [126, 169]  # ((1.96 + z) / 0.25)²
    assert Needed.of(rows[:2], 0.8)[2:] == (None, None, None, False)
    assert Needed.of(rows[2:], 0.8)[2:] == (None, None, None, True)


def test_a_locked_cut_off_strays_in_new_people_as_far_as_the_plan_says():
    job = job_of(rules=["peb", "fixed"], cases=[50], **QUICK)
    fresh = job.truth.simulate(9, 0, 0, 20_000, 3, 0.5, 1).results[:, 0]
    studies = [job.study(50, 6, number) for number in range(200)]
    rates = [np.mean(fresh > one.judge(one.rule).evaluation.at(0.1).cutoff) for one in studies]
    said = Power.of(50, 6, 150, [outcome_of(one) for one in studies[:40]]).locked_fpr
    assert said == pytest.approx(np.quantile(rates, [0.025, 0.975]), abs=0.012)  # those have errors of 0.004


def test_studies_take_their_truths_from_the_posterior_and_do_not_depend_on_the_workers(fit, tmp_path):
    job = job_of(fit, cases=[20, 10], gap_months=[12, 4], studies=20, rules=["fixed", "level-change"], **QUICK)
    draws = np.array(job.truth.draws)
    assert len(np.unique(draws[:, 1])) == 20
    assert np.isin(draws[:, 1], [float(f"{one:.6g}") for one in fit.draws["between_variance[AFP]"]]).all()
    with ThreadPoolExecutor(2) as workers:
        result = plan(job, Runner(workers))
    assert [one[:2] for one in result.rows] == [(20, 12), (20, 4), (10, 12), (10, 4)]
    last = PlanJob(plan=job.plan.replace(cases=[10], gap_months=[4]), truth=job.truth)
    assert plan(last).rows == result.rows[-1:]
    result.save(tmp_path / "plan.json")
    assert engine.load_result(tmp_path / "plan.json") == result


def test_a_plan_belongs_to_no_cohort_and_survives_an_export(tmp_path):
    here, there = Workspace(tmp_path / "all" / "here"), Workspace(tmp_path / "all" / "there")
    job = run_now(here, "", job_of(cases=[10], studies=20, **QUICK))
    (tmp_path / "export.zip").write_bytes(b"".join(export(here, to_export(here))))
    import_archive(there, tmp_path / "export.zip")
    assert result_of(there, there.all(Job)[0]) == result_of(here, job)


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ({"rules": ["peb"]}, "Give two rules"),
        ({"rules": ["peb", "peb"]}, "Both rules are PEB"),
        ({"rules": ["fixed", "peb:AFP"]}, "AFP"),
        ({"rules": ["fixed", "bayes"]}, "would be fitted 35,000 times"),
        ({"cases": [3]}, "Cases .it is 3."),
        ({"cases": [8]}, "too few for 10 folds"),
        ({"gap_months": [48], "years": 3}, "tested twice"),
        ({"cases": [5_000], "controls_per_case": 500}, "over 2,000,000 tests"),
        ({"cases": [5_000], "studies": 20_000}, "tests in all"),
    ],
)
def test_bad_settings_are_refused_at_once(options, message):
    with pytest.raises(engine.InputError, match=message):
        engine.plan(**options)


def test_a_fit_and_typed_values_are_not_mixed(fit):
    with pytest.raises(engine.InputError, match="slope="):
        engine.plan(fit, slope=3)
