"""The data decide how long a rise may last, and a model that fails its checks says so."""

import json

import numpy as np
import pytest

from sojourn import engine
from sojourn.components.report.render import answers
from sojourn.components.screening.headline import headline
from sojourn.engine.analyses.saved import load_fit
from sojourn.engine.base.format_1 import upgrade
from sojourn.engine.cli.parser import execute
from sojourn.engine.cohort.data import Marker
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.mcmc.band import Band
from sojourn.engine.mcmc.predictive import MISFIT
from sojourn.engine.mcmc.priors import parse_priors
from sojourn.engine.multimarker import findings
from sojourn.engine.multimarker.model import MultimarkerSettings, set_up
from sojourn.engine.multimarker.predictive import STATISTICS, Check
from sojourn.engine.multimarker.score import Scorer
from sojourn.engine.multimarker.simulate import simulate_study
from sojourn.engine.screening.evaluate import WINDOWS, Evaluation

from . import naive
from .helpers import run_fit, small_cohort, small_study

pytestmark = pytest.mark.filterwarnings("ignore::sojourn.engine.base.errors.ConvergenceWarning")
BRIEF = MultimarkerSettings(chains=2, draws=100)
QUICK, SLOW = [2, 0.8, 0.2, 1, 0.2, 0.8, 0.1], [2, 0.8, 0.2, -1, 0.2, 6, 1]
NOISE = [2, 0.8, 0.2, -30, 0.2, 1, 0.1]


def simulated(seed, *markers):
    rng, theta = np.random.default_rng(seed), np.r_[*markers, 1.5, 0]
    study = simulate_study(rng, theta, 30, people=120, cases=40, follow_up_years=(4, 10), gap_years=0.75)
    return cohort_of_study(study, [Marker(name=str(k), transform="none") for k in range(len(markers))])


def limits(cohort, **settings):
    return set_up(MultimarkerSettings(**settings), cohort)[0].max_leads


def test_each_marker_recovers_its_own_lead():
    fit = run_fit(BRIEF, simulated(1, QUICK, SLOW), per_person=True)
    assert (fit.setup.max_leads, fit.pinned, fit.misfit) == ((2, 10), "", "")
    assert fit.limits == "A rise may last up to 2 years in 0; 10 years in 1, to suit the data."
    assert (fit.signals.lead_years_low < [0.8, 6]).all()
    assert (fit.signals.lead_years_high > [0.8, 6]).all()


@pytest.mark.parametrize(("k", "limit"), [(0, 2), (1, 20)])
def test_a_marker_is_scored_under_its_own_limit(k, limit):
    cohort, markers = simulated(1, QUICK, SLOW), [QUICK, [2, 0.8, 0.2, -1, 0.2, 10, 16]]
    setup = set_up(BRIEF, cohort)[0].replace(max_leads=[2, 20])
    case = cohort.alone(int(np.argmax(cohort.is_case)))
    score = Scorer(setup=setup, draws=[[*markers[0], *markers[1], 0, 0]]).score_each_marker(case)[str(k)][-1]
    slow = naive.multimarker_score(np.array([[*markers[k], 0, 0]]), 1, limit, 1, case.time, setup.values(case)[[k]])
    assert score == pytest.approx(slow, abs=0.03)


def test_short_leads_and_noise_keep_tayobs_limit_and_so_his_draws(liver):
    quick, noise = np.transpose([limits(simulated(seed, QUICK, NOISE)) for seed in range(20)])
    assert (quick == 2).all()
    assert (noise == 2).sum() >= 17  # by chance, the cases of one cohort in twenty are higher throughout
    asked = run_fit(BRIEF.replace(max_lead=2), liver)
    assert np.array_equal(run_fit(BRIEF, liver).posterior.draws, asked.posterior.draws)


def test_a_limit_or_a_prior_on_the_lead_comes_before_the_data():
    cohort = simulated(1, SLOW, SLOW)
    assert limits(cohort) == limits(cohort, priors={"mrf_intercept": {"a": 30, "b": 30}}) == (10, 10)
    assert limits(cohort, priors={"max_lead": 3}) == limits(cohort, priors={"max_lead": 4}, max_lead=3) == (3, 3)
    assert limits(cohort, priors={"max_lead": 3}, max_lead=None) == (3, 3)
    assert limits(cohort, priors={"lead_mean": {"mean": 1, "variance": 0.1}}) == (2, 2)
    assert limits(cohort, priors={"lead_mean": {"mean": [8, None]}}) == (20, 10)
    assert "may begin earlier than this fit allows" in run_fit(BRIEF.replace(max_lead=2), cohort).pinned


def test_tayobs_priors_mean_the_same_without_their_limit(reference, scenario_a):
    priors = parse_priors(reference / "scenario-a-priors.json")
    without = {name: one for name, one in priors.items() if name != "max_lead"}
    assert set_up(BRIEF.replace(priors=without), scenario_a[0]) == set_up(BRIEF.replace(priors=priors), scenario_a[0])


def test_old_report_settings_keep_their_limit():
    old = {"format": 1, "columns": {"markers": ["a"]}, "choices": {"rule": 1}, "jobs": [{"kind": "multimarker"}]}
    new = upgrade(old)
    assert (new["screen"]["rules"][-1], new["screen"]["max_lead"], new["jobs"][0]["max_lead"]) == ("bayes:a", 2, 2)


def test_psa_rises_for_years_and_the_model_says_that_it_does_not_fit(caret):
    fit = run_fit(MultimarkerSettings(markers=["tpsa"]), caret, per_person=True)
    assert Evaluation(caret, Scorer.fitted(fit.setup, fit.posterior).score(caret), WINDOWS["12m"]).auc > 0.90
    assert (fit.converged, fit.pinned) == (True, "")
    assert 5 < fit.signals.lead_years["tpsa"] < 0.75 * fit.setup.max_leads[0]
    assert findings.unseen_starts(fit.setup, fit.posterior, caret)["tpsa"] > 0.5
    assert "controls’ drift over time" in fit.misfit


@pytest.mark.parametrize(
    ("observed", "fails"), [([], False), ([2.5], False), ([2.5, -2.5], False), ([2.5, -2.5, 2.5], True), ([-6], True)]
)
def test_a_check_or_two_may_fail_by_chance(observed, fails):
    values = np.zeros((1, len(STATISTICS)))
    values[0, : len(observed)] = observed
    made = Band(*(np.full(values.shape, end) for end in (-2, 0, 2)))
    assert bool(Check(("a",), values, made).misfit) == fails


def test_every_door_says_in_what_the_model_does_not_fit(tmp_path, capsys):
    study = small_study(1, people=80, cases=20)
    study.assign(a=study.a * np.exp(0.6 * study.time))[["id", "time", "status", "end", "a"]].to_csv(
        file := tmp_path / "drifting.csv", index=False
    )
    cohort, brief = engine.load(file), {"chains": 1, "draws": 50}
    with pytest.warns(engine.MisfitWarning, match="drift over time") as caught:
        fit, frozen, screened = (
            engine.fit_multimarker(cohort, **brief),
            engine.freeze(cohort, "bayes", **brief),
            engine.screen(cohort, ["bayes"], folds=2, resamples=20, **brief),
        )
    assert sum(one.category is engine.MisfitWarning for one in caught) == 3
    words = ["fit", "multimarker", str(file), "--chains", "1", "--draws", "50", "--out", str(tmp_path / "fit")]
    assert execute([*words, "--json"]) == 0
    assert json.loads(capsys.readouterr().out)["misfit"] == fit.misfit
    assert execute(words) == 0
    said = [capsys.readouterr().out, fit, load_fit(tmp_path / "fit"), fit.rule, frozen, screened]
    for text in map(str, [*said, answers(headline(screened.study))]):
        assert MISFIT in text
        assert "controls’ drift over time" in text


def test_the_checks_show_a_falling_marker_the_right_way_up():
    study = small_study(3)
    cohorts = small_cohort(study), small_cohort(study.assign(a=1 / study.a), falls=["a"])
    rising, falling = (run_fit(BRIEF, cohort) for cohort in cohorts)
    controls = np.log(study[study.status == 0][["a", "b"]]) * [-1, 1]
    assert findings.control_correlations(falling.setup, cohorts[1]).a.b == pytest.approx(controls.corr().a.b)
    mine, mirror = falling.checks.loc["a"], rising.checks.loc["a"]
    assert mine.observed.iloc[[0, 2]].tolist() == pytest.approx([controls.a.mean(), controls.a.skew()], abs=0.02)
    assert mine.observed.tolist() == pytest.approx(mirror.observed * [-1, 1, -1, -1, 1, -1, -1])
    assert (mine.low < mine.high).all()
    assert mine.outside.tolist() == mirror.outside.tolist()
