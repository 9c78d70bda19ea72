import json
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from scipy import special, stats

from sojourn.engine.analyses.replication import replicate
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.running import Runner
from sojourn.engine.cli.parser import execute
from sojourn.engine.policy.life_table import us_life_table
from sojourn.engine.policy.overdiagnosis import OverdiagnosisSettings, overdiagnosis_table
from sojourn.engine.policy.population import Lives
from sojourn.engine.policy.presets import INOUE
from sojourn.engine.screening.evaluate import WINDOWS
from sojourn.engine.screening.rates import FPR_GRID
from sojourn.engine.teaching import changepoint, gulati, history, inoue, lead_time, panel, tayob
from sojourn.engine.teaching.lesson import LEVEL
from sojourn.engine.teaching.simulated import evaluate
from sojourn.engine.teaching.tayob import ReplicationSettings, simulate_cohort

LESSONS = [history.PersonalSettings, history.LimitsSettings, changepoint.ChangepointSettings, panel.PanelSettings]


@pytest.mark.parametrize("settings", LESSONS)
def test_a_lessons_file_reads_back_as_the_cohort_that_was_shown(settings):
    shown, reading = settings().simulate().cohort, settings().file().read()
    assert (reading.cohort.counts, reading.cohort.markers) == (shown.counts, shown.markers)
    assert reading.cohort.design.kind == "cohort"
    aucs = [evaluate(cohort, "peb-panel", WINDOWS["any"]).auc for cohort in (shown, reading.cohort)]
    assert aucs[0] == pytest.approx(aucs[1], abs=1e-4)


def test_the_lead_time_lesson_gives_a_cohort_with_ages_and_stages():
    cohort = lead_time.LeadTimeSettings().file().read().cohort
    assert cohort.has_stages
    assert np.isfinite(cohort.birth).all()


def test_a_personal_threshold_wins_only_when_people_differ():
    differ, alike = (history.compare_thresholds(history.PersonalSettings(spread=spread)) for spread in (3, 0))
    assert differ.personal.false_positives == differ.fixed.false_positives
    assert differ.personal.sensitivity > differ.fixed.sensitivity + 0.3
    assert alike.personal.sensitivity == pytest.approx(alike.fixed.sensitivity, abs=0.03)
    assert (differ.contest.verdict, alike.contest.verdict) == ("wins", "unclear")
    assert differ.high_and_healthy.fixed_alarms.sum() > differ.high_and_healthy.personal_alarms.sum()
    assert np.ptp(differ.high_and_healthy.true_level) == 0 < np.ptp(differ.low_with_cancer.true_level)


def test_a_slow_rise_lifts_its_own_threshold():
    quick, slow = (history.sweep_spreads(history.LimitsSettings(rise_years=years)) for years in (1, 15))
    at = history.SPREADS.tolist().index(1)
    assert quick.personal[at] > quick.fixed[at]
    assert slow.personal[at] < slow.fixed[at] - 0.1
    assert history.judge_history(history.LimitsSettings(rise_years=15, spread=1)).verdict == "loses"
    assert (slow.ideal >= slow.personal - 0.02).all()


def test_the_changepoints_posterior_is_that_of_the_dense_model():
    watched = changepoint.watch(changepoint.ChangepointSettings(years_seen=4, noise=7))
    years, belief = watched.years, watched.belief
    normal = stats.multivariate_normal(cov=changepoint.BETWEEN_SD**2 + 49 * np.eye(len(years)))
    rises = [changepoint.SLOPE * np.maximum(years - start, 0) for start in (*belief.starts, 99)]
    prior = [0.5 / 72] * 48 + [1 - 0.5 * 4 / 6]
    expected = special.softmax(np.log(prior) + [normal.logpdf(watched.results - LEVEL - rise) for rise in rises])
    assert belief.chances == pytest.approx(expected[:-1])


def test_the_changepoints_interval_holds_the_true_start_as_often_as_it_says():
    people = [changepoint.watch(changepoint.ChangepointSettings(years_seen=6, seed=seed)) for seed in range(200)]
    covered = [low < one.true_start < high for one in people for low, high in [one.belief.interval(0.9)]]
    assert np.mean(covered) == pytest.approx(0.9, abs=4 * np.sqrt(0.09 / 200))


def test_a_panel_gains_where_markers_cover_for_each_other():
    some, every = (panel.race_panel(panel.PanelSettings(rising=share)) for share in (40, 100))
    assert len({one.point.false_positives for one in (*some.alone, some.panel)}) == 1
    assert some.panel.truly_rising == pytest.approx(1 - 0.6**3, abs=0.1)
    gains = [one.panel.point.sensitivity - max(x.point.sensitivity for x in one.alone) for one in (some, every)]
    assert gains[0] > 0.15 > gains[1]


def test_the_lessons_whole_lives_agree_with_the_overdiagnosis_table_and_teach_a_realistic_harm():
    lesson = lead_time.LeadTimeSettings()
    settings = OverdiagnosisSettings(ages=[lesson.age], thresholds=[4], lives=100_000)
    share = overdiagnosis_table(lesson.disease(), us_life_table("male"), settings).estimates["overdiagnosis"].value
    found = lead_time.screen_once(lesson).overdiagnosed
    assert found.mean() == pytest.approx(share.item(), abs=3 * stats.sem(found))
    assert 0.23 < share.item() < 0.42
    like_us_men = lead_time.screen_once(lesson.replace(slowness=lead_time.LIKE_US_MEN)).overdiagnosed.mean()
    assert like_us_men == pytest.approx(lead_time.realistic_share(lesson.age), abs=0.06)


def test_overdiagnosis_grows_with_age_and_slowness_and_the_men_shown_mirror_it():
    found = [
        lead_time.screen_once(lead_time.LeadTimeSettings(age=a, slowness=s)) for a, s in ((60, 1), (80, 1), (80, 5))
    ]
    shares = [one.overdiagnosed.mean() for one in found]
    assert shares == sorted(shares)
    assert [one.sample(20).overdiagnosed.mean() for one in found] == pytest.approx(shares, abs=0.026)
    assert all((one.lead_years > 0).all() for one in found)


def test_the_three_noises_differ_in_shape_alone():
    cohorts = simulate_cohort(ReplicationSettings(cohorts=2, people=5_000, cases=1_000), 0)
    shapes = {"normal": stats.norm(), "uniform": stats.uniform(), "weibull": stats.weibull_min(1.2)}
    for noise, shape in shapes.items():
        assert stats.kstest(shape.mean() + shape.std() * cohorts[noise].noise[:, 0], shape.cdf).pvalue > 0.001
        assert cohorts[noise].cohort.results.min() > 0
    one = cohorts["normal"]
    rose = one.rise[one.cohort.first_visit[1:] - 1, 0] > 0
    assert not rose[~one.cohort.is_case].any()
    assert 0.42 < rose[one.cohort.is_case].mean() < 0.54  # half, less the few whose rise starts after the last test
    assert one.cohort.lag[one.rise[:, 0] > 0].max() < 2


def test_the_study_does_not_depend_on_the_workers():
    settings = ReplicationSettings(cohorts=13, people=100, cases=15)
    with ThreadPoolExecutor(3) as executor:
        shared = replicate(pickle.loads(pickle.dumps(settings)), Runner(executor))
    assert shared.rows() == replicate(settings).rows() != replicate(settings.replace(seed=2)).rows()


def test_peb_beats_a_fixed_threshold_under_every_noise_and_its_curve_has_its_area():
    result = replicate(ReplicationSettings(cohorts=10))
    summaries = result.curves
    assert set(result.differences.verdict) == {"wins"}
    for noise in tayob.NOISES:
        assert summaries[noise]["peb"].auc > max(summaries[noise]["fixed"].auc, summaries[noise]["peb"].chance_auc)
    for one in (one for rules in summaries.values() for one in rules.values()):
        assert np.trapezoid(one.sensitivity, FPR_GRID) == pytest.approx(one.auc, abs=0.003)


def test_with_next_to_no_rise_each_rule_does_as_well_as_its_chance_and_none_wins():
    result = replicate(ReplicationSettings(cohorts=30, slope=0.01, rising_share=0.01))
    for rule in result.curves["normal"].values():
        assert rule.auc == pytest.approx(rule.chance_auc, abs=4 * rule.auc_error)
    assert result.gains["normal"]["peb"].difference.low > 0.15
    assert set(result.differences.verdict) == {"unclear"}


@pytest.mark.parametrize(
    ("changes", "words"),
    [
        ({"cohorts": 1}, "Cohorts"),
        ({"cases": 300}, "At most half"),
        ({"cohorts": 2_000, "people": 5_000}, "fewer cohorts"),
        ({"within": ""}, "Within-person variance"),
    ],
)
def test_the_study_refuses_what_it_cannot_run(changes, words):
    with pytest.raises(InputError, match=words):
        ReplicationSettings(**changes)


def test_the_command_gives_what_the_engine_gives(capsys):
    assert execute(["replicate", "--cohorts", "3", "--seed", "0", "--gap-months", "12", "--json"]) == 0
    printed = json.loads(capsys.readouterr().out)
    expected = replicate(ReplicationSettings(cohorts=3, seed=0, gap_months=12)).rows()
    assert [row["auc"] for row in printed["rows"]] == [row["auc"] for row in expected]
    assert len(printed["rows"][0]["sensitivity"]) == len(printed["fpr"])


def test_the_preset_is_near_what_inoue_prints():
    for one in inoue.printed_results():
        assert one.ours == pytest.approx(one.paper, rel=0.001 if one.matched else 0.06), one.name


def test_our_inferences_move_table_4_towards_the_papers():
    table = inoue.table_4()
    for measure, paper in inoue.PAPER_TABLE_4.items():
        assert np.abs(table.inferred[measure] - paper).sum() < np.abs(table.preset[measure] - paper).sum()
    rng = np.random.default_rng(3)
    lives = Lives.simulate(rng, INOUE.disease(), us_life_table("male"), (1, 400_000), 40)
    counted = (lives.onset < 80) & (lives.diagnosis > 80) & (rng.normal(lives.level(80), lives.noise_sd) > np.log(4))
    assert table.inferred["overdiagnosis"][-1] == pytest.approx(
        (lives.death < lives.diagnosis)[counted].mean(), abs=0.03
    )


def test_replication_shows_where_each_preset_leaves_the_published_ranges():
    overdiagnosed, lead, onset = (one.cells() for one in gulati.published_results())
    assert overdiagnosed == ["23% to 42%", "25%", "5% (lower)"]
    assert (lead[1].endswith("(higher)"), lead[2].endswith("(lower)"), onset[1]) == (True, True, "38% (higher)")


def test_the_command_sets_the_presets_beside_the_published_figures(capsys):
    assert execute(["replicate", "--presets", "--json"]) == 0
    rows = {row["result"]: row for row in json.loads(capsys.readouterr().out)["rows"]}
    assert (rows["His PSA at 80, ng/mL"]["published_low"], rows["His PSA at 80, ng/mL"]["gulati"]) == (13.07, None)
    assert rows["Overdiagnosis at age 80"]["inoue"] < rows["Overdiagnosis at age 80"]["published_low"] / 2
