"""Each rule's own chance, and the verdicts that rest on it."""

import json
import re
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from sojourn.engine.analyses import verdict as words
from sojourn.engine.analyses.screen import screen
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.cli.parser import execute
from sojourn.engine.cohort.data import Marker
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.screening.bootstrap import Bootstrap, Resamples, paired_difference
from sojourn.engine.screening.evaluate import WINDOWS, Evaluation
from sojourn.engine.screening.first_flags import FirstFlags
from sojourn.engine.screening.rates import FPR_GRID
from sojourn.engine.screening.rules import RULES

from .helpers import read, small_cohort, small_study


def noise_study(seed, case_gap=0.25, control_gap=0.25, years=(1, 5), people=200, cases=40):
    rng, is_case = np.random.default_rng(seed), np.arange(people) < cases
    end, gap = rng.uniform(*years, people), np.where(is_case, case_gap, control_gap)
    visits = np.ceil(end / gap).astype(int)
    person = np.repeat(np.arange(people), visits)
    time = np.concatenate([np.arange(count) for count in visits]) * gap[person]
    y = 10 + 0.92 * rng.normal(size=people)[person] + 0.44 * rng.normal(size=len(person))
    return pd.DataFrame({"id": person, "years": time, "status": 1 * is_case[person], "end": end[person], "y": y})


def noise(seed, *design, **more):
    return cohort_of_study(noise_study(seed, *design, **more), [Marker(name="y", transform="none")])


def listed(cohort, scores, people, window, fpr, most_tests=None):
    """Sensitivity, chance and chance AUC, from a list of every run, for people of whom any may be repeated."""
    scored, inside = ~np.isnan(scores), window.holds(cohort.lag)
    controls = [scores[scored & (cohort.person == i)] for i in people if not cohort.is_case[i]]
    cases = [scores[scored & inside & (cohort.person == i)] for i in people if cohort.is_case[i]]
    cases = [one[-(most_tests or len(one)) :] for one in cases if len(one)]
    everything, longest = np.concatenate(controls), max(map(len, controls))
    cutoff = min(one for one in everything if (everything > one).mean() <= fpr + 1e-12)
    rows = []
    for case in cases:
        k = min(len(case), longest)
        bests = np.array([max(one[i : i + k]) for one in controls for i in range(len(one) - k + 1)])[:, None]
        rows.append(
            [max(case) > cutoff, (bests > cutoff).mean(), ((bests > everything) + (bests == everything) / 2).mean()]
        )
    return np.mean(rows, axis=0)


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.sampled_from(FPR_GRID[1:-1]), st.sampled_from(["12m", "any"]), st.integers(0, 2))
def test_chance_matches_listing_every_run_with_ties_and_gaps(seed, fpr, name, decimals):
    cohort, window = small_cohort(small_study(seed, missing=0.15, decimals=decimals)), WINDOWS[name]
    scores, resamples = cohort.results[:, 0], Resamples.draw(cohort, seed, 4)
    evaluation = Evaluation(cohort, scores, window)
    _, chance, auc = listed(cohort, scores, range(len(cohort.ids)), window, fpr)
    assert (evaluation.chance_at(fpr), evaluation.chance_auc) == pytest.approx((chance, auc))
    assert evaluation.chance_sensitivity()[fpr == FPR_GRID] == pytest.approx(chance)
    assert FirstFlags.of(evaluation, fpr).lead.chance_flagged == pytest.approx(chance * len(evaluation.cases))
    resampled = Bootstrap(evaluation, resamples).beyond_chances(fpr)
    for beyond, drawn in zip(resampled, resamples.times_drawn.T.astype(int), strict=True):
        people = np.repeat(np.arange(len(drawn)), drawn)
        found, chance, _ = listed(cohort, scores, people, window, fpr, evaluation.runs.longest_common)
        assert beyond == pytest.approx((found - chance) / (1 - chance) if chance < 1 else 0)


def test_the_longest_runs_stand_in_for_a_case_with_more_tests_than_any_control():
    cohort = noise(1, 0.25, 1, people=60, cases=10)
    evaluation = Evaluation(cohort, cohort.results[:, 0], WINDOWS["any"])
    expected = listed(cohort, evaluation.scores, range(60), evaluation.window, 0.1)[1:]
    assert (evaluation.chance_at(0.1), evaluation.chance_auc) == pytest.approx(expected)


@pytest.mark.parametrize("design", [(0.25, 0.25), (0.25, 1), (0.25, 0.25, (9, 10))])
def test_on_noise_peb_flags_more_but_seldom_wins(design):
    """Also with cases tested more often than controls; and with so many tests that chance flags nearly all."""
    studies = [Study(ScreenSettings(folds=1, resamples=200), noise(seed, *design)) for seed in range(40)]
    found = [study.difference(*study.pair, "any") for study in studies]
    assert all(one.sensitivity.low > 0 for one in found[:5])
    assert sum(one.verdict != "unclear" for one in found) <= 2


def test_a_real_gain_wins_and_its_reverse_loses(liver):
    study = Study(ScreenSettings(), liver)
    assert [study.difference(*pair).verdict for pair in (study.pair, study.pair[::-1])] == ["wins", "loses"]


def test_one_case_gives_no_certainty():
    cohort = noise(1, cases=1)
    resamples, scores = Resamples.draw(cohort, 1, 50), cohort.results[:, 0]
    found, missed = (
        Bootstrap(Evaluation(cohort, scores + shift * cohort.is_case_visit, WINDOWS["12m"]), resamples)
        for shift in (99, -99)
    )
    assert missed.sensitivity(0.1) == pytest.approx((0, *stats.binomtest(0, 1).proportion_ci()))
    difference = paired_difference(found, missed, 0.1)
    assert (difference.sensitivity.value, difference.verdict, found.roc(0.1).band) == (1, "unclear", None)
    assert np.isnan([difference.sensitivity.low, found.auc().low]).all()
    assert screen(Study(ScreenSettings(folds=1, resamples=50), cohort)).roc.low.isna().all()


def test_the_margin_is_that_of_the_numbers_shown_when_values_are_missing(liver):
    results = liver.results.copy()
    results[np.isin(liver.person[liver.result_visit], np.flatnonzero(liver.is_case)[:20]), 1] = np.nan
    result = screen(
        Study(ScreenSettings(rules=["fixed:AFP", "peb:DCP"], resamples=100), replace(liver, results=results))
    )
    headline, *_, note = result.findings
    ours, theirs = map(int, re.findall(r"\((\d+)%\)", headline))
    assert f"by {abs(ours - theirs)} percentage points" in headline
    assert f"of {result.differences.cases.iloc[2]} cancers" in headline
    assert "on the tests that both rules can score" in headline
    assert "judged on different people" in note


def test_the_command_gives_the_verdict_and_each_rules_chance(tmp_path, capsys):
    noise_study(2).to_csv(tmp_path / "noise.csv", index=False)
    command = ["screen", str(tmp_path / "noise.csv"), "--rule", "fixed", "--rule", "peb", "--window", "any"]
    assert execute([*command, "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    fixed, peb = (one["windows"]["any"] for one in printed["results"])
    assert peb["chance_sensitivity"] > fixed["chance_sensitivity"] + 0.3
    assert {one["verdict"] for one in printed["comparisons"]} == {"unclear"}
    assert [(one["from"], one["to"]) for one in printed["results"][0]["by_lag"]] == [(0, 1), (1, 2), (2, 4), (4, 8)]
    assert execute(command) == 0
    assert "No clear winner: PEB on y is ahead" in capsys.readouterr().out


def test_first_flags_worked_by_hand():
    rows = "a,0,1,1,6\na,1,9,1,6\na,5.5,9,1,6\nb,2,1,1,3\nc,0,1,0,3\nc,1,5,0,3\nd,0,1,0,3\nd,1,1,0,3"
    cohort = read("id,time,y,status,end\n" + rows, markers=["y"]).cohort
    flags = FirstFlags.of(Evaluation(cohort, cohort.results[:, 0], WINDOWS["any"]), 0.25)
    assert flags.lead == (2, 1, 5, 0.75, 5)
    assert np.array(flags.by(np.array([6, 5, 0]))).tolist() == [[0, 0.5, 0.5], [0.125, 0.25, 0.375]]


def test_caret_per_test_accuracy_whole_lead_and_why_peb_trails(caret):
    study = Study(ScreenSettings(rules=["fixed:tpsa", "peb:tpsa"], folds=1), caret)
    result = screen(study)
    expected = [[46, 0.8043, 0.9230], [34, 0.7647, 0.9058], [55, 0.5364, 0.8346], [56, 0.4940, 0.7858]]
    assert result.by_lag[["cases", "sensitivity", "auc"]].to_numpy()[:4] == pytest.approx(np.array(expected), abs=5e-5)
    assert result.lead_times.median_years.round(1).tolist()[0] == 4.3
    assert "discards a person’s usual level" in words.why_peb_trails(study, *study.pair)


@pytest.mark.skipif(words.LEVEL_CHANGE not in RULES, reason="there is no such rule")
def test_level_and_change_is_set_against_levels_alone(liver):
    both, levels = (
        screen(Study(ScreenSettings(rules=[words.LEVEL_CHANGE], max_history=cap, resamples=100), liver))
        for cap in (None, 0)
    )
    ours, theirs = (one.results[0].windows["12m"].detected for one in (both, levels))
    assert f"flag {theirs} of 50 against this rule’s {ours}" in both.describe()
    assert not levels.findings


def test_a_loss_is_worded_as_the_win_that_it_mirrors(liver):
    study = Study(ScreenSettings(folds=2, resamples=200), liver)
    won, lost = (words.verdict(study, *pair).after for pair in (study.pair, study.pair[::-1]))
    margins = re.compile(r"by (\d+) [a-z ]*points \((?:95% confidence interval )?(\S+) to (\S+)\)")
    assert len(margins.findall(won)) == 2
    assert margins.findall(won) == margins.findall(lost)
    assert ("it is ahead by" in won, "it is behind by" in lost) == (True, True)
