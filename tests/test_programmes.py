"""The Gulati preset, programmes, their uncertainty and their frontier."""

import json
import re
from dataclasses import replace

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import stats

from sojourn import engine
from sojourn.components.policy.programmes import gist
from sojourn.engine.base.errors import InputError
from sojourn.engine.cli.parser import execute
from sojourn.engine.natural_history import curves
from sojourn.engine.natural_history import hazards as h
from sojourn.engine.natural_history.outlook import outlook
from sojourn.engine.policy import follow
from sojourn.engine.policy.frontier import FrontierSettings, best_within, unbeaten
from sojourn.engine.policy.life_table import read_life_table, us_life_table
from sojourn.engine.policy.limits import Rules
from sojourn.engine.policy.outcomes import run_programmes
from sojourn.engine.policy.population import Lives
from sojourn.engine.policy.presets import DiseaseSettings
from sojourn.engine.policy.programmes import Programme, ProgrammeSettings
from sojourn.engine.policy.testing import Pathway
from sojourn.engine.policy.testing import Tests as Luck
from sojourn.engine.policy.uncertainty import Estimate

from . import naive_policy

GULATI, MEN = DiseaseSettings().disease(), us_life_table("male")
PLAIN, ADAPTIVE = "55 69 2 fixed 3", "55 69 2 fixed 3 below 1 4"
# From an independent simulation of 2,000,000 lives, with the life table of 2017.
REFERENCE_MEASURES = ("tests", "false_alarms", "found", "overdiagnosed", "lead_years")
REFERENCE = {
    ("55 69 2 fixed 4", 1): (7044, 234, 113.2, 29.0, 9.9),
    (PLAIN, 1): (6987, 371, 127.7, 37.4, 10.8),
    (ADAPTIVE, 1): (4444, 370, 127.1, 37.0, 10.7),
    (PLAIN, 0.8): (7013, 371, 121.1, 34.4, 10.4),
}
SMALL_GRID = {"first_ages": [55, 60], "last_ages": [69], "tried_rules": ["fixed"], "lives": 20_000}


@pytest.mark.parametrize(("words", "sensitivity"), REFERENCE)
def test_the_reference_table(reference, words, sensitivity, tmp_path, capsys):
    file, report = reference / "life-table-ssa-2017.csv", tmp_path / "report.html"
    result = engine.programmes([words], life_table=file, biopsy_sensitivity=sensitivity)
    for measure, expected in zip(REFERENCE_MEASURES, REFERENCE[words, sensitivity], strict=True):
        ours, rounding = result.estimates["A"][measure], 0.5 if expected > 200 else 0.05
        assert ours.value == pytest.approx(expected, abs=3 * ours.error + rounding), measure
    if sensitivity < 1:
        options = f"--preset gulati --programme {words} --biopsy-sensitivity {sensitivity} --json".split()
        assert execute(["programmes", *options, "--life-table", str(file), "--report", str(report)]) == 0
        assert json.loads(capsys.readouterr().out)["programmes"] == result.rows()
        assert result.answer() in report.read_text(encoding="utf-8")


def test_gulatis_unscreened_men(reference):
    deaths = read_life_table(reference / "life-table-ssa-2017.csv", "male")
    lives = Lives.simulate(np.random.default_rng(1), GULATI, deaths, (1, 300_000), 35)
    shares = [(event < lives.death).mean() for event in (lives.onset, lives.diagnosis)]
    assert shares == pytest.approx([0.379, 0.136], abs=0.003)


def test_gulatis_results_before_onset_match_simulated_people():
    rng = np.random.default_rng(2)
    results = rng.normal(GULATI.lines(rng, (1, 200_000)).at(30, np.inf), GULATI.theta[h.NOISE_SD])
    assert np.ravel(GULATI.result_before_onset(30)) == pytest.approx([results.mean(), results.std()], abs=0.008)
    cuts = np.log([0.3, 1, 4])
    assert GULATI.share_below(30, cuts)[0] == pytest.approx([(results < cut).mean() for cut in cuts], abs=0.004)


@pytest.mark.parametrize("results", [[1.2, 1.5, 2.6], [0.5, 0.4, 0.4]])
def test_gulatis_outlook_matches_weighing_simulated_lives(results):
    ages, lives = np.array([62, 65, 68.0]), Lives.simulate(np.random.default_rng(8), GULATI, MEN, (1, 600_000), 68)
    distance = sum(
        ((np.log(one) - lives.level(age)) / lives.noise_sd) ** 2 for age, one in zip(ages, results, strict=True)
    )
    weight = (lives.diagnosis > 68) * np.exp(-distance / 2)
    found = outlook(GULATI, ages, np.array(results))
    for band, event in ((found.onset, lives.onset), (found.metastasis, lives.metastasis)):
        expected = [np.average(event < 68 + ahead, weights=weight) for ahead in (0, 10)]
        assert band.median[[0, 10]] == pytest.approx(expected, abs=0.008)


def test_the_sojourn_factor_multiplies_gulatis_mean_sojourn_time():
    usual, longer = (curves.sojourn_years(DiseaseSettings(sojourn_factor=f).disease(), 70)[0].median for f in (1, 2))
    assert longer / usual == pytest.approx(2, rel=0.02)


@pytest.mark.parametrize(
    ("words", "chance"),
    [
        ("50 84 2 fixed 2.5", 1),
        ("55 75 1.5 fixed 3 below 1 4", 1),
        ("50 75 2 fixed 2 from 60 3 from 69 4.5 repeat", 0.8),
        ("55 85 1.5 peb 0.1", 1),
        ("55 80 2 peb 0.1 below 1 3 repeat", 0.7),
        ("55 80 2 level-change 0.05 below 0.8 6", 0.7),
        ("70 70 1 level-change 0.2", 1),
    ],
)
def test_a_programme_matches_following_each_life(words, chance):
    programme, rules = Programme.model_validate(words), Rules(GULATI, MEN)
    lives = Lives.simulate(np.random.default_rng(1), GULATI, MEN, (1, 600), 50)
    pathway = Pathway(attendance=chance, biopsy_uptake=chance, biopsy_sensitivity=chance)
    tests = Luck.draw([1], lives, programme.ages, pathway, repeats=True)
    (fast,) = follow.follow(lives, tests, [(programme, rules.limits(programme))], MEN, 20)
    rule = None if programme.rule == "fixed" else rules.personal(programme)
    slow = [naive_policy.one_life(programme, rule, MEN.qx, lives, tests, i) for i in range(600)]
    names = {name for one in slow for name in one}
    assert len(names) == follow.COUNTS
    for name in names:
        expected = np.reshape([one.get(name, 0) for one in slow], (-1, 20)).sum(axis=1)
        assert fast[:, getattr(follow, name.upper())] == pytest.approx(expected, abs=1e-6), name
    for luck in (tests.attends, tests.has_biopsy, tests.biopsy_finds):
        assert luck.mean() == pytest.approx(chance, abs=0.02)


def test_personal_rules_keep_near_their_false_positive_rate():
    table = engine.programmes(["55 69 2 peb 0.05", "55 69 2 level-change 0.05"], lives=40_000).table
    assert table.fpr.tolist() == pytest.approx([0.05, 0.05], abs=0.008)


def test_with_a_useless_marker_no_rule_finds_more_for_its_false_alarms():
    theta = GULATI.theta.copy()
    theta[[h.EXTRA_MEAN, h.EXTRA_SD, h.DETECTION + h.MARKER_EFFECT, h.METASTASIS + h.MARKER_EFFECT]] = [
        [[0]],
        [[1e-9]],
        [[0]],
        [[0]],
    ]
    settings = ProgrammeSettings(programmes=["70 70 1 fixed 2", "70 70 1 peb 0.1", "70 70 1 level-change 0.1"])
    outcomes = run_programmes(replace(GULATI, theta=theta), MEN, settings, list(settings.programmes.values()))
    for found in map(outcomes.of, range(3)):
        healthy = found["false_alarms"].value / found["fpr"].value
        assert found["found"].value / (1000 - healthy) == pytest.approx(found["fpr"].value, abs=0.006)


def test_no_figure_depends_on_what_else_is_listed():
    alone, second = (
        engine.programmes([*others, ADAPTIVE], lives=10_000) for others in ([], ["56 80 1 peb 0.1 repeat"])
    )
    assert alone.rows()[0] == second.rows()[1]
    alone, second = (engine.overdiagnosis(ages=ages, thresholds=[4], lives=10_000) for ages in ([70], [55, 70]))
    assert alone.rows()[0] == second.rows()[1]


def test_a_presets_error_is_the_spread_between_seeds_and_pairing_shrinks_it():
    runs = [engine.programmes([PLAIN, ADAPTIVE], lives=10_000, seed=seed) for seed in range(30)]
    for pick in (lambda one: one.estimates["B"], lambda one: one.paired["B"]):
        for measure in ("found", "overdiagnosed", "tests", "lead_years"):
            values, errors = np.transpose([(pick(one)[measure].value, pick(one)[measure].error) for one in runs])
            assert 0.65 < values.std(ddof=1) / errors.mean() < 1.4, measure
    assert runs[0].paired["B"]["found"].error < runs[0].estimates["B"]["found"].error / 5


def test_a_fits_interval_is_the_posteriors_and_not_the_simulations():
    """Cancers found are nearly in proportion to the onset rate, which is all that these draws differ in."""
    factors = np.exp(0.1 * stats.norm.ppf((np.arange(100) + 0.5) / 100))
    theta = GULATI.theta.repeat(100, axis=1)
    theta[h.ONSET_RATE] *= factors[:, None]
    settings = ProgrammeSettings(programmes=[PLAIN], lives=100_000)

    def found(disease):
        return run_programmes(disease, MEN, settings, [settings.programmes["A"]]).of(0)["found"]

    ends = [found(DiseaseSettings(onset_factor=one).disease()).value for one in np.quantile(factors, [0.025, 0.975])]
    ours = found(replace(GULATI, theta=theta))
    assert ours.high - ours.low == pytest.approx(ends[1] - ends[0], rel=0.2)  # the draws' own spread is 1.4 times this


def test_draws_that_agree_give_an_interval_far_narrower_than_their_noise():
    estimate = Estimate.over_draws(np.random.default_rng(1).normal(50, 10, 200))
    assert 4 * estimate.error < estimate.high - estimate.low < 0.6 * 3.92 * 10 / np.sqrt(2)


@pytest.mark.parametrize(
    ("value", "error", "how", "words"),
    [
        (17.4, 0.4, {}, ("17", "16 to 19")),
        (16.8, 0.4, {}, ("17", "16 to 18")),
        (7044, 4, {}, ("7,040", "7,030 to 7,060")),
        (9.88, 0.03, {}, ("9.9", "9.8 to 10.0")),
        (0.2561, 0.002, {"share": True}, ("26%", "25% to 27%")),
        (-0.56, 0.05, {"signed": True}, ("−0.6", "−0.7 to −0.4")),
        (1000, 0, {}, ("1,000", "")),
        (0, 0, {"signed": True}, ("0", "")),
        (np.nan, np.nan, {}, ("–", "")),
    ],
)
def test_no_digit_is_noise(value, error, how, words):
    assert Estimate(value, value - 1.96 * error, value + 1.96 * error, error).in_words(**how) == words


def test_the_headline_and_the_table_show_the_harms_and_the_caveat(capsys):
    result = engine.programmes([PLAIN, ADAPTIVE, PLAIN], lives=20_000, compare_diseases=True)
    assert result.answer().count("people for nothing") == 3
    assert re.search(r"2,[56]\d0 fewer tests", result.contrast("B"))
    assert result.contrast("C").startswith("Programme C, against A: no clear difference in cancers found")
    adapted, same = (gist(result, name).children[1:] for name in "BC")
    assert re.fullmatch(r"2,[56]\d0 fewer tests", adapted[1].children)  # its other gaps are clear, but tiny
    assert same[0].children == "is much like A"
    assert {"people_alarmed", "biopsies", "overdiagnosed_high"} < set(result.table.columns)
    gulati, inoue = result.by_disease.overdiagnosed_share[:, "A"]
    assert inoue < 0.07 < 0.23 < gulati < 0.42
    assert execute(["programmes", "--preset", "inoue", "--lives", "10000", "--programme", *PLAIN.split()]) == 0
    assert "far too low" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("words", "message"),
    [
        ("55 69 2 fixed", "Threshold: it is missing"),
        ("69 55 2 fixed 3", "Last age: 55 is before"),
        ("55 69 0 fixed 3", "Years between tests"),
        ("30 100 0.25 fixed 3", "Years between tests: a programme can have up to"),
        ("55 69 2 psa 3", "Rule"),
        ("55 69 2 level-change 3", "False-positive rate"),
        ("55 69 2 fixed 3 below 1 2", "Years after a low result: give more"),
        ("40 90 1 fixed 3 below 1 1.37", "Years after a low result: tests could fall"),
        ("55 69 2 fixed 3 below 4 4", "Low limit: 4 is above"),
        ("55 69 2 fixed 3 below 1", "“below 1” is not understood"),
        ("55 69 2 fixed 3 from 75 4", "Thresholds by age: give rising ages"),
        ("55 69 2 fixed 3 from 60 0", "Thresholds by age"),
        ("55 69 2 peb 0.1 from 60 4", "Thresholds by age: only a fixed"),
        ("30 69 2 fixed 3", "First age .* begins at 35"),
        ("35 35 1 level-change 0.1", "Rule: at ages 35 to 36, too few people have"),
    ],
)
def test_an_impossible_programme_names_its_field(words, message):
    with pytest.raises(InputError, match=message):
        engine.programmes([words], lives=10_000)


def test_a_programme_is_the_same_as_words_a_tuple_and_fields():
    one = Programme(start=55, stop=69, threshold=3, low_limit=1, low_interval=4, by_age=[(60, 3.5)], repeat=True)
    assert Programme.model_validate(one.words()) == one
    assert Programme.model_validate((55, 69, 2, "fixed", 3, "repeat", "from", 60, 3.5, "below", 1, 4)) == one


@given(st.lists(st.tuples(st.integers(0, 5), st.integers(0, 5)), min_size=1, max_size=12), st.integers(0, 5))
def test_the_frontier_is_what_nothing_beats(points, budget):
    benefit, cost = np.array(points, float).T
    expected = [
        points.index((b, c)) == i and not any(x >= b and y <= c and (x, y) != (b, c) for x, y in points)
        for i, (b, c) in enumerate(points)
    ]
    assert unbeaten(benefit, cost).tolist() == expected
    best, allowed = best_within(benefit, cost, budget), benefit[cost <= budget]
    assert benefit[best] == allowed.max() if len(allowed) else best is None


def test_the_winner_is_within_the_budget_and_is_confirmed_on_other_lives():
    result = engine.frontier([PLAIN], budget=4000, beside="60 70 5 peb 0.1", **SMALL_GRID)
    table, best = result.table, result.best.words()
    assert table.query("tests <= 4000").spread_averted.max() == table.spread_averted[best]
    assert table.tests[PLAIN] == engine.programmes([PLAIN], lives=20_000).table.tests["A"]
    fresh = result.confirmed.table
    assert fresh.words.tolist() == [PLAIN, best, "60 70 5 peb 0.1"]
    assert 0 < abs(fresh.tests["A"] - engine.programmes([PLAIN]).table.tests["A"]) < 30
    assert result.answer().startswith("Within 4,000 tests per 1,000 people, the best of 54 programmes is ages")


def test_a_frontier_says_when_the_users_own_wins_and_when_nothing_fits():
    assert "is your own, A" in engine.frontier(["50 80 1 fixed 1"], **SMALL_GRID).answer()
    with pytest.raises(InputError, match="Budget: no programme fits"):
        engine.frontier(budget=5, **SMALL_GRID)


def test_a_fit_with_no_stages_and_a_programme_that_finds_nothing_give_no_false_figure():
    unstaged = replace(GULATI, theta=GULATI.theta.repeat(30, axis=1), staged=False)
    settings = FrontierSettings(programmes=["55 69 2 fixed 1e300"], **SMALL_GRID)
    found = run_programmes(unstaged, MEN, settings, list(settings.programmes.values())).of(0)
    assert [found[name].in_words()[0] for name in ("found", "lead_years", "spread_averted")] == ["0", "–", "–"]
    assert settings.filled_in(unstaged, MEN).benefit == "found_earlier"
    with pytest.raises(InputError, match="Benefit: this fit knows no stages"):
        settings.replace(benefit="spread_averted").filled_in(unstaged, MEN)
