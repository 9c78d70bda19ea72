"""Values from implementations independent of Sojourn. Their sources are in docs/validation.md."""

import numpy as np
import pytest

from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base.running import on_all_cores
from sojourn.engine.baseline.personal import PRESETS, Reference, ThresholdSettings, personal_limits
from sojourn.engine.mcmc.priors import parse_priors
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.multimarker.score import Scorer
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.policy.life_table import read_life_table
from sojourn.engine.policy.overdiagnosis import OverdiagnosisSettings, overdiagnosis_table
from sojourn.engine.policy.presets import INOUE
from sojourn.engine.screening.evaluate import WINDOWS, Evaluation
from sojourn.engine.screening.rules import RuleSettings, fit_rule

from .helpers import assert_matches, run_fit

# R: nlme::lme(y ~ 1, random = ~1 | ID) on the training controls, and the PEB package.
SCENARIO_A = {
    "Y1": ((2.432696, 0.805277, 0.226291), (29, 25, 0.868293), (36, 30, 0.920720), [29, 35, 35, 35, 36, 36]),
    "Y2": ((3.103072, 0.748471, 1.427467), (27, 19, 0.852018), (31, 19, 0.882287), [27, 27, 31, 29, 32, 30]),
    "Y3": ((2.705648, 0.750744, 0.809240), (30, 24, 0.824674), (31, 24, 0.874073), [30, 29, 31, 29, 31, 32]),
}
MULTIMARKER = {
    "baseline_mean": "2.424 .047, 3.089 .053, 2.690 .048",
    "between_variance": ".818 .062, .803 .078, .744 .066",
    "within_variance": ".2307 .0077, 1.411 .047, .820 .027",
    "log_slope_mean": "2.413 .190, 1.994 .100, 1.824 .173",
    "log_slope_variance": ".700 .283, .035 .022, .047 .043",
    "lead_mean": ".995 .250, .831 .250, .620 .252",
    "lead_variance": ".706 .247, .685 .232, .560 .185",
    "mrf_intercept": "-.173 .176",
    "mrf_coupling": ".095 .040",
}
NATURAL_HISTORY = {
    "intercept_mean": "-1.400 .045",
    "slope_mean": ".0360 .0050",
    "extra_slope_mean": "-.348 .265",
    "intercept_sd": ".479 .043",
    "slope_sd": ".0842 .0035",
    "extra_slope_sd": ".560 .140",
    "noise_sd": ".2512 .0039",
    "onset_rate": ".0000770 .000016",
    "metastasis_rate": ".0142 .0143",
    "detection_intercept": "-.704 .225",
    "detection_time_effect": ".0201 .0188",
}


def found(cohort, scores, window):
    return Evaluation(cohort, scores, WINDOWS[window]).at(0.1)


@pytest.mark.parametrize("marker", SCENARIO_A)
def test_scenario_a_peb_and_fixed(scenario_a, marker):
    parameters, fixed, peb, by_cap = SCENARIO_A[marker]
    study = Study(ScreenSettings(window="any"), *scenario_a)
    for kind, (any_time, year, auc) in (("fixed", fixed), ("peb", peb)):
        held_out = study.held_out(rule := RuleSettings(kind=kind, markers=[marker]))
        evaluation = study.judge(rule).evaluation
        assert (evaluation.at(0.1).detected, evaluation.at(0.1).cases) == (any_time, 49)
        assert found(scenario_a[1], held_out.scores, "12m").detected == year
        assert evaluation.auc == pytest.approx(auc, abs=1e-6)
    assert list(held_out.rules[0].baselines[0].parameters().values()) == pytest.approx(parameters, abs=1e-6)
    assert [one.evaluation.at(0.1).detected for one in study.by_history(rule).values()][:6] == by_cap


def test_noise_detects_42_per_cent_of_scenario_a(scenario_a):
    noises = np.random.default_rng(1).normal(size=(100, len(scenario_a[1].time)))
    evaluations = [Evaluation(scenario_a[1], noise, WINDOWS["any"]) for noise in noises]
    chances = [(one.chance_at(0.1), one.chance_auc) for one in evaluations]
    assert np.mean(chances, axis=0).round(2).tolist() == [0.42, 0.80]


@pytest.mark.parametrize(("kind", "any_time", "year"), [("fixed", 53, 37), ("peb", 54, 30)])
def test_peb_loses_on_caret(caret, kind, any_time, year):
    scores = fit_rule(RuleSettings(kind=kind, markers=["tpsa"]), caret).score(caret)
    assert found(caret, scores, "any")[1:] == (45, 454, any_time, 71)
    assert found(caret, scores, "12m")[3:] == (year, 46)


@pytest.mark.parametrize(
    ("covariates", "expected"),
    [((), [0.346847, 0.464629, 0.135567]), (("age",), [-2.074599, 0.418713, 0.123345, 0.037368])],
)
def test_caret_variances(caret, covariates, expected):
    rule = fit_rule(RuleSettings(kind="peb", markers=["tpsa"], covariates=covariates), caret)
    assert list(rule.baselines[0].parameters().values()) == pytest.approx(expected, abs=1e-6)


def test_psa_preset_is_the_caret_fit_and_gives_its_thresholds(caret):
    fitted = fit_rule(RuleSettings(kind="peb", markers=["tpsa"]), caret).baselines[0].parameters()
    for described in (Reference.of(fitted), PRESETS["psa"].reference):
        limits = personal_limits(ThresholdSettings.of(described), [1.1, 1.4, 1.2])
        assert (limits.fixed, limits.threshold[-1]) == pytest.approx((3.817878, 2.129925), abs=5e-6)


def check_posterior(posterior, table):
    assert posterior.converged
    assert {parameter.name for parameter in posterior.parameters} == table.keys()
    for name, text in table.items():
        summaries = [one for p, one in zip(posterior.parameters, posterior.summaries, strict=True) if p.name == name]
        for summary, pair in zip(summaries, text.split(","), strict=True):
            mean, sd = pair.split()
            assert_matches(summary, float(mean), float(sd), 10.0 ** -len(mean.split(".")[1]))


def test_multimarker_posterior_and_its_rule(reference, scenario_a):
    priors = parse_priors((reference / "scenario-a-priors.json").read_bytes())
    with on_all_cores() as runner:
        fit = run_fit(MultimarkerSettings(draws=4000).replace(priors=priors), scenario_a[0], runner)
    check_posterior(fit.posterior, MULTIMARKER)
    scores = Scorer.fitted(fit.setup, fit.posterior).score(scenario_a[1])
    # The reference says "about" 40 and 36 of 49.
    assert abs(found(scenario_a[1], scores, "any").detected - 40) <= 1
    assert abs(found(scenario_a[1], scores, "12m").detected - 36) <= 1


def test_natural_history_posterior(psa):
    settings = NaturalHistorySettings(prior_set="paper", delayed_entry=False, draws=3000)
    with on_all_cores() as runner:
        check_posterior(run_fit(settings, psa, runner).posterior, NATURAL_HISTORY)


def test_overdiagnosis_of_the_preset(reference):
    life_table = read_life_table(reference / "life-table-ssa-2017.csv", "male")
    table = overdiagnosis_table(INOUE.disease(), life_table, OverdiagnosisSettings(thresholds=[4]))
    expected = {
        "sensitivity": [0.079, 0.166, 0.297, 0.439],
        "specificity": [0.995, 0.967, 0.888, 0.758],
        "overdiagnosis": [0.016, 0.037, 0.077, 0.181],
    }
    for measure, values in expected.items():
        assert table.estimates[measure].value[:, 0] == pytest.approx(values, abs=0.01)
