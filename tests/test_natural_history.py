import io
from dataclasses import replace

import numpy as np
import pandas as pd
import pytest
from scipy import integrate, stats

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.running import on_all_cores
from sojourn.engine.cohort.data import Design
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.cohort.table import read_table
from sojourn.engine.natural_history import curves, trajectory
from sojourn.engine.natural_history import hazards as h
from sojourn.engine.natural_history.histories import Histories
from sojourn.engine.natural_history.lives import Disease, years_to_metastasis
from sojourn.engine.natural_history.models import MODELS, chance_in_order, parameters
from sojourn.engine.natural_history.outlook import outlook
from sojourn.engine.natural_history.parameters import MARKER_PARAMETERS
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.natural_history.simulate import simulate_study
from sojourn.engine.policy.life_table import LifeTable, life_tables, read_life_table, us_life_table
from sojourn.engine.policy.outcomes import run_programmes
from sojourn.engine.policy.overdiagnosis import MEASURES, OverdiagnosisSettings, overdiagnosis_table
from sojourn.engine.policy.presets import INOUE
from sojourn.engine.policy.presets import PRESETS as DISEASES
from sojourn.engine.policy.programmes import Programme, ProgrammeSettings

from . import naive
from .helpers import prepare, run_fit
from .test_calibration import VALUE, from_prior

BRIEF = NaturalHistorySettings(chains=1, draws=20)
VALUES = DISEASES["inoue"].values | {
    "onset_power": 1.3,
    "onset_high_rate": 9e-4,
    "onset_high_share": 0.3,
    "metastasis_rate": 0.05,
    "metastasis_intercept": -3,
    "metastasis_time_effect": 0.1,
    "metastasis_marker_effect": 0.7,
    "detection_rate": 0.06,
    "detection_late_rate": 0.2,
    "detection_intercept": -2,
    "detection_marker_effect": 0.4,
}


def onset_density(theta, form, t):
    exponent, factor = h.onset_density(theta, form, t)
    return factor * np.exp(exponent)


def one_history(times, values, end, outcome):
    return Histories(times, values, *np.array([[0], [len(times)]]), np.array([end]), np.array([outcome]), np.ones(1))


def values_of(model):
    return {name: VALUES[name] for name in MODELS[model].names()}


@pytest.mark.parametrize("model", MODELS)
def test_outcomes_match_the_forward_equations(model):
    p, where = values_of(model), (0.8, 0.25, 4.0)
    localized, metastatic = naive.disease_states(model, p, *where)
    early, late = (naive.hazard_rates(model, p, *where, flag)[1] for flag in (False, True))
    expected = {
        h.UNDIAGNOSED: localized + metastatic,
        h.DIAGNOSED_LOCALIZED: early * localized,
        h.DIAGNOSED_METASTATIC: late * metastatic,
        h.DIAGNOSED: early * localized + late * metastatic,
    }
    for outcome, chance in expected.items():
        assert h.outcome_chance(MODELS[model].theta(p), MODELS[model].form, outcome, *where) == pytest.approx(
            chance, rel=1e-6
        )


@pytest.mark.parametrize("model", ["M0", "M1", "M2"])
def test_onset_matches_the_table_in_density_and_in_simulation(model):
    p, form = values_of(model), MODELS[model].form
    mass = integrate.quad(lambda t: onset_density(MODELS[model].theta(p), form, t), 0, 50)[0]
    assert [mass, Disease.of(model, p).onset_by(np.array([50]))[0, 0]] == pytest.approx(
        [1 - naive.onset_survival(model, p, 50)] * 2
    )
    simulated = Disease.of(model, p).onsets(np.random.default_rng(1), (1, 5000))[0]
    assert stats.kstest(simulated, lambda t: 1 - naive.onset_survival(model, p, t)).pvalue > 0.001


@pytest.mark.parametrize("model", MODELS)
def test_simulated_courses_match_the_forward_equations(model):
    p = values_of(model) | {"intercept_sd": 0, "slope_sd": 0, "extra_slope_sd": 1e-9}
    disease, rng, shape = Disease.of(model, p), np.random.default_rng(2), (1, 100_000)
    spread, found = disease.course(rng, shape, disease.lines(rng, shape), 50.0)
    level, growth = p["intercept_mean"] + 50 * p["slope_mean"], p["slope_mean"] + p["extra_slope_mean"]
    shares = [((found > 4) & (spread > 4)).mean(), ((found > 4) & (spread < 4)).mean()]
    assert shares == pytest.approx(naive.disease_states(model, p, level, growth, 4), abs=4 * 0.5 / 100_000**0.5)


@pytest.mark.parametrize("known", [0, 1])
@pytest.mark.parametrize("extra_mean", [0.18, -0.3])
def test_a_bent_line_has_the_weight_and_the_distribution_of_the_dense_model(extra_mean, known):
    p, onset = (
        DISEASES["inoue"].values | {"extra_slope_mean": extra_mean, "extra_slope_sd": 0.3, "slope_sd": 0.05},
        43.0,
    )
    times, values = np.array([35, 38, 41, 44, 46.0]), np.array([0.1, 0.0, 0.4, 0.3, 0.6])
    theta, person, rng = MODELS["M7.1"].theta(p), one_history(times, values, 47.0, 0), np.random.default_rng(3)
    straight, flat = trajectory.line(theta, person.sums), naive.line_log_likelihood(p, times, values, 99)[0]
    assert straight.log_density == pytest.approx(flat)
    ours = trajectory.bend(theta, straight, person.rise(np.array([0]), np.array([onset])), onset)
    course = trajectory.course(theta, ours, known * rng.standard_normal(100_000), known)
    growth, level = course.at_growth(rng.random(100_000))
    fast = level + course.level_sd * rng.standard_normal(100_000), growth
    log_weight = ours.exponent + np.log(ours.factor * course.weight)
    bent, mean, covariance = naive.line_log_likelihood(p, times, values, onset)
    b0, b1, b2 = rng.multivariate_normal(mean, covariance, 400_000).T
    weight = np.exp(bent - flat) * (b2 > -b1) / stats.norm.cdf((extra_mean + b1) / 0.3)
    for ours, theirs in zip(
        [1, *fast, fast[0] * fast[1]], [1, b0 + b1 * onset, b1 + b2, (b0 + b1 * onset) * (b1 + b2)], strict=True
    ):
        terms = np.exp(log_weight) * ours
        assert terms.mean() == pytest.approx(
            (weight * theirs).mean(), abs=4 * np.hypot(stats.sem(terms), stats.sem(weight * theirs))
        )


def test_overdiagnosis_matches_counting_whole_lives():
    qx = np.minimum(0.0001 * np.exp(0.08 * np.arange(125)), 0.9)
    settings = OverdiagnosisSettings(ages=[75], thresholds=[3])
    table = overdiagnosis_table(INOUE.disease(), LifeTable(first_age=0, qx=qx.tolist()), settings)
    for measure, counted in zip(
        MEASURES, naive.lifetimes(DISEASES["inoue"].values, qx, 75, 3, 600_000, np.random.default_rng(4)), strict=True
    ):
        assert table.estimates[measure].value[0, 0] == pytest.approx(counted.mean(), abs=4 * stats.sem(counted))


def test_the_preset_gives_the_figures_that_it_was_recovered_from():
    disease = INOUE.disease()
    assert 1 - curves.onset_by_age(disease, np.array([70])).median == pytest.approx(0.806, abs=5e-4)
    assert curves.undiagnosed_after_onset(disease, 70, np.array([1, 2])).median == pytest.approx(
        [0.742, 0.547], abs=1e-3
    )


def test_chances_of_surviving_are_no_life_table():
    with pytest.raises(InputError, match="not of surviving"):
        life_tables(read_table(b"age,qx\n50,0.99\n51,0.98\n"), "a file")


def test_a_life_table_must_reach_well_past_the_last_screen():
    disease, short = INOUE.disease(), LifeTable(first_age=0, qx=np.full(76, 0.01).tolist())
    with pytest.raises(InputError, match="ends at age 75, and a screen at 80 needs it up to 90"):
        overdiagnosis_table(disease, short, OverdiagnosisSettings())
    with pytest.raises(InputError, match="a screen at 70 needs it up to 80"):
        run_programmes(disease, short, ProgrammeSettings(programmes=[Programme()]), [Programme()])
    assert len(overdiagnosis_table(disease, short, OverdiagnosisSettings(ages=[65], lives=10_000)).rows()) == 7


def test_the_shipped_life_table_has_the_life_expectancy_of_2014():
    for sex, published in (("male", 76.5), ("female", 81.3)):  # NCHS, United States Life Tables, 2014
        ages = np.linspace(0, 120, 2401)
        assert np.trapezoid(1 - us_life_table(sex).dies_between(0, ages), ages) == pytest.approx(published, abs=0.15)


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("age,deaths\n50,3", "one column named"),
        ("age,qx\n50,0.1\n52,0.2", "gap"),
        ("age,qx\n50,12\n51,13", "from 0 to 1"),
    ],
)
def test_a_bad_life_table_says_why(text, message):
    with pytest.raises(InputError, match=message):
        read_life_table(pd.read_csv(io.StringIO(text), dtype=str), "male")


def test_units_change_only_what_has_units(prostate):
    def from_prior_and_data(cohort):
        model = prepare(BRIEF.replace(model="M0"), cohort)[1]
        thetas = np.array([one.quantile(np.array([0.3, 0.5, 0.6])) for one in model.parameters]).T
        return pd.DataFrame(thetas, columns=MODELS["M0"].names()).assign(log_likelihood=model.finer(thetas, 1))

    first, second = map(from_prior_and_data, (prostate, replace(prostate, results=prostate.results * 1000)))
    second["intercept_mean"] -= np.log(1000)
    second[["metastasis_rate", "detection_rate"]] *= 1000
    pd.testing.assert_frame_equal(first, second, rtol=1e-6)


@pytest.mark.parametrize("design", ["matched", "unstated"])
def test_onset_and_detection_are_withheld_without_a_design(prostate, design):
    fit = run_fit(BRIEF, replace(prostate, design=Design(kind=design), stage=0 * prostate.stage))
    assert [key for key in fit.posterior.keys if key.startswith(("onset", "detection", "metastasis"))] == []
    assert "extra_slope_mean" in fit.posterior.keys
    with pytest.raises(InputError, match="overdiagnosis are withheld"):
        Disease.fitted(fit.setup, fit.posterior, 10)


@pytest.mark.parametrize(
    ("change", "model", "message"),
    [
        (lambda one: replace(one, birth=one.birth * np.nan), "M0", "has no ages"),
        (lambda one: one.subset(~one.is_case), "M0", "has no cases"),
        (lambda one: replace(one, results=one.results - 1), "M0", "has negative values"),
        (lambda one: replace(one, stage=0 * one.stage), "M4.1", "no case has a stage"),
    ],
)
def test_a_cohort_that_cannot_be_fitted_says_why(prostate, change, model, message):
    with pytest.raises(InputError, match=message):
        prepare(BRIEF.replace(model=model), change(prostate))


def test_the_presets_typical_man_and_sojourn_time():
    disease = INOUE.disease()
    level, spread = curves.typical_course(disease, 70, 1, np.array([75, 80]))
    assert level.median == pytest.approx([4.36, 12.88], abs=0.06)  # the reference leaves out the cut on growth
    assert spread.median == pytest.approx([0.170, 0.522], abs=0.002)
    mean, (low, high) = curves.sojourn_years(disease, 70)
    assert [mean.median, low, high] == pytest.approx([3.16, 0.09, 11.0], rel=0.01, abs=0.005)
    assert curves.sojourn_years(INOUE.replace(sojourn_factor=2).disease(), 70)[0].median == pytest.approx(
        2 * mean.median
    )


@pytest.mark.parametrize("model", ["M0", "M7.1"])
@pytest.mark.parametrize("fraction", [1, 0.2])
def test_default_fits_recover_the_truth_in_3000_people(model, fraction):
    truth, rng = values_of(model), np.random.default_rng(6)
    study = simulate_study(rng, Disease.of(model, truth), 3000)
    study = study[(study.status == 1) | (rng.permutation(3000) < 3000 * fraction)[study.id - 1]]
    design = Design(kind="sampled", control_fraction=fraction) if fraction < 1 else Design(kind="cohort")
    cohort = cohort_of_study(study, VALUE, design)
    with on_all_cores() as runner:
        fit = run_fit(NaturalHistorySettings(model=model, chains=2, draws=300), cohort, runner)
    for name, summary in zip(fit.posterior.keys, fit.posterior.summaries, strict=True):
        assert abs(summary.mean - truth[name]) < 3.5 * summary.sd, name
    assert fit.posterior.summaries[7].sd < 0.1 * truth["onset_rate"]
    found = curves.incidence(Disease.fitted(fit.setup, fit.posterior, 50), cohort)
    assert found.predicted.median @ found.years / 1000 == pytest.approx(found.cases.sum(), rel=0.08)


def test_caret_fits_and_withholds_what_it_cannot_support(caret):
    with on_all_cores() as runner:
        posterior = run_fit(NaturalHistorySettings(marker="tpsa"), caret, runner, per_person=True).posterior
    assert posterior.converged
    assert (posterior.keys, set(posterior.latents)) == (list(MARKER_PARAMETERS), {"intercept", "slope", "extra"})


@pytest.mark.parametrize("outcome", [h.UNDIAGNOSED, h.DIAGNOSED_METASTATIC])
def test_drawn_times_of_metastasis_match_simulated_people_with_that_outcome(outcome):
    p = values_of("M5") | {"intercept_sd": 0, "slope_sd": 0, "extra_slope_sd": 1e-9}
    disease, rng, shape = Disease.of("M5", p), np.random.default_rng(7), (1, 400_000)
    spread, found = disease.course(rng, shape, lines := disease.lines(rng, shape), 50.0)
    alike = found > 5 if outcome == h.UNDIAGNOSED else (np.abs(found - 5) < 0.05) & (spread < found)
    course = lines.at(50, 50)[0, :5000], lines.growth[0, :5000], np.full(5000, 5.0)
    drawn = years_to_metastasis(rng, disease.theta.ravel(), disease.form, np.full(5000, outcome), *course)
    assert stats.ks_2samp(drawn, spread[alike]).pvalue > 0.001


@pytest.mark.parametrize("model", ["M5", "M7.1"])
def test_the_outlook_matches_weighing_simulated_lives(model):
    disease, rng, shape = Disease.of(model, values_of(model)), np.random.default_rng(8), (1, 2_000_000)
    ages, results = np.array([62, 65, 68.0]), np.array([1.2, 1.5, 2.6])
    lines, onset = disease.lines(rng, shape), disease.onsets(rng, shape)
    spread, found = (onset + years for years in disease.course(rng, shape, lines, onset))
    weight = (found > 48) * stats.norm.pdf(np.log(results)[:, None], lines.at(ages[:, None] - 20, onset), 0.25).prod(
        axis=0
    )
    for band, event in zip(outlook(disease, ages, results).chances.values(), (onset, spread), strict=True):
        assert band.median[[0, 5]] == pytest.approx(
            [np.average(event < 48 + ahead, weights=weight) for ahead in (0, 5)], abs=0.006
        )


def test_the_default_m1_has_m0s_onset_hazard_at_the_usual_age_of_diagnosis(prostate):
    setup, _ = prepare(BRIEF.replace(model="M1"), prostate)
    p, form, usual = values_of("M1"), MODELS["M1"].form, setup.diagnosis_age - setup.origin
    theta, plain = setup.theta(p), p | {"onset_rate": p["onset_rate"] * usual ** (1 - p["onset_power"])}
    hazard = onset_density(theta, form, usual) / np.exp(h.log_onset_survival(theta, form, usual))
    assert hazard == pytest.approx(p["onset_rate"] * usual)
    survival = naive.onset_survival("M1", plain, 33)
    assert np.exp(h.log_onset_survival(theta, form, 33)) == pytest.approx(survival)
    assert h.onset_time(theta, form, False, -np.log(survival)) == pytest.approx(33)


@pytest.mark.parametrize("model", ["M2", "M5"])
def test_draws_from_an_ordered_prior_have_not_moved_from_it(model):
    chosen, rng = parameters(MODELS[model], True, "default", {}, 0), np.random.default_rng(1)
    draws = pd.DataFrame([from_prior(chosen, rng) for _ in range(1_000)])
    assert (
        max(one.distance_from_prior(draws[one.key].to_numpy(), chance_in_order(chosen, one.key)) for one in chosen)
        < 0.07
    )
