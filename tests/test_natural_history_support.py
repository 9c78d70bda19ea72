"""What a cohort can and cannot support: growth from a matched study, a person's chance, and any fit at all."""

from dataclasses import replace

import numpy as np
import pandas as pd
import pytest

from sojourn import engine
from sojourn.engine.analyses.comparison import ComparisonSettings, compare
from sojourn.engine.analyses.population import person_outlook
from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.data import Design
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.natural_history import curves
from sojourn.engine.natural_history import hazards as h
from sojourn.engine.natural_history.rules import fine_log_likelihoods
from sojourn.engine.natural_history.setup import NaturalHistorySettings
from sojourn.engine.natural_history.simulate import simulate_study
from sojourn.engine.policy.presets import INOUE, DiseaseSettings

from .helpers import prepare, read, run_fit
from .test_calibration import VALUE
from .test_natural_history import values_of

SHORT, MATCHED = NaturalHistorySettings(chains=1, draws=200), Design(kind="matched")
CREEPING = [(60, 3), (63, 3.5), (66, 5.5)]


@pytest.mark.parametrize("model", ["M7.1", "M0", "M5"])
def test_a_few_ages_give_the_chance_of_everyones_outcomes(prostate, model):
    found = prepare(SHORT.replace(model=model, prior_set="paper"), replace(prostate, design=MATCHED))[1]
    theta, people = np.array([[*values_of(model).values()]]), found.histories.only(np.arange(400))
    blank, step = replace(people, stop=people.first, outcome=0 * people.outcome), 0.01
    before, after = (
        fine_log_likelihoods(found.free, replace(blank, end=blank.end + shift), theta)[0]
        for shift in (-step / 2, step / 2)
    )
    each = np.where(prostate.is_case, np.log((np.exp(before) - np.exp(after)) / step), (before + after) / 2)
    own = fine_log_likelihoods(found.free, found.histories, theta)[0]
    assert own[:400] - found.by_person(own) == pytest.approx(each, abs=0.002)
    assert own @ found.histories.weight == pytest.approx(own[:400].sum() - each.sum(), abs=0.02)


def test_a_matched_study_recovers_the_growth_of_a_disease_that_is_mostly_silent():
    disease = INOUE.replace(sojourn_factor=4, onset_factor=0.5).disease()
    whole = cohort_of_study(simulate_study(np.random.default_rng(1), disease, 3000), VALUE, MATCHED)
    fit = run_fit(SHORT, whole.subset(whole.is_case | (np.arange(3000) < 150)))
    slope = fit.summary.loc["slope_mean"]
    assert abs(slope["mean"] - disease.theta[h.SLOPE_MEAN].item()) < 3 * slope["sd"]


def test_carets_growth_does_not_depend_on_its_share_of_cases(reference, caret):
    men = pd.read_csv(reference / "caret-psa.csv")
    copies = [men[men.d == 0].assign(id=men.id + 1000 * copy) for copy in (1, 2, 3)]
    diluted = read(pd.concat([men, *copies]), design="matched").cohort
    fits = [run_fit(SHORT.replace(marker="tpsa", draws=300), one) for one in (caret, diluted)]
    for one, other in zip(*(curves.median_growth(fit.setup, fit.posterior, 500) for fit in fits), strict=True):
        assert abs(one.median - other.median) < (one.high - one.low) / 4


@pytest.mark.parametrize(("kept", "message"), [(1, "only 1 case, .* at least 5"), (4, "only 4 cases")])
def test_too_few_cases_are_refused(prostate, kept, message):
    few = prostate.subset(~prostate.is_case | (prostate.is_case.cumsum() <= kept))
    for start in (lambda: prepare(SHORT, few), lambda: ComparisonSettings().prepare(few)):
        with pytest.raises(InputError, match=message):
            start()


def test_cases_whose_marker_was_measured_once_do_not_count(prostate):
    later = prostate.is_case_visit & (np.diff(prostate.person, prepend=-1) == 0)
    with pytest.raises(InputError, match="only 0 cases with two or more results of PSA"):
        prepare(SHORT, replace(prostate, results=np.where(later[:, None], np.nan, prostate.results)))


def test_a_preset_judges_the_latest_result_and_says_that_it_teaches():
    answer = engine.outlook(CREEPING, preset="inoue").answer()
    assert answer.startswith("The latest result, 5.5, is high: 97% of people")
    assert "As a teaching example only" in answer
    with pytest.raises(InputError, match=r"The latest result is far above .* no reassurance"):
        engine.outlook([(60, 18), (62, 22), (64, 27)], preset="inoue")


def test_a_fit_that_holds_gives_a_chance_and_remembers_being_simulated(tmp_path):
    fit = run_fit(SHORT, engine.load(engine.example("prostate"), "cohort").cohort)
    assert fit.misfit == ""
    assert fit.checks_by_level.observed[:2].sum() == fit.counts["cases"]
    assert fit.checks_by_level.expected[:2].sum() == pytest.approx(fit.counts["cases"], rel=0.2)
    fit.save(tmp_path)
    saved = engine.load_result(tmp_path)
    assert person_outlook(DiseaseSettings(), CREEPING, saved).teaching == "simulated data"
    real = replace(saved, setup=saved.setup.replace(simulated=False))
    assert "teaching" not in person_outlook(DiseaseSettings(), CREEPING, real).describe()
    thin = [one.replace(verdict="too few to tell") for one in real.level_checks]
    with pytest.raises(InputError, match="too few diagnoses after high results"):
        person_outlook(DiseaseSettings(), CREEPING, replace(real, setup=real.setup.replace(by_level=thin)))
    with pytest.raises(InputError, match="earlier release"):
        person_outlook(DiseaseSettings(), CREEPING, replace(real, setup=real.setup.replace(by_level=None)))


def test_no_chance_is_given_where_cases_are_simply_higher(prostate):
    higher = replace(prostate, results=prostate.results * (1 + 2 * prostate.is_case_visit[:, None]))
    fit = run_fit(SHORT, higher, per_person=True)
    with pytest.raises(InputError, match=r"5.5, is high.* withheld, because the model does not fit"):
        person_outlook(DiseaseSettings(), CREEPING, fit)
    assert "onset_chance" not in fit.people
    assert "cases’ levels before diagnosis. Also, after" in fit.verdict


def test_a_fit_that_gives_everyone_an_early_onset_ends_at_once_says_why_and_is_not_ranked(prostate, tmp_path):
    settings = ComparisonSettings(models=["M0", "M7.1"], prior_set="paper", delayed_entry=False, chains=1)
    prostate = prostate.subset(np.arange(400) < 150)
    run_fit(settings.for_model("M0"), prostate).save(tmp_path)
    fit = engine.load_result(tmp_path)
    assert (fit.converged, fit.posterior.draws.shape[1]) == (False, 100)
    assert "Use the default priors" in fit.verdict
    comparison = compare(settings.replace(draws=100), prostate)
    assert ([one.model for one in comparison.models], comparison.astray) == (["M7.1"], ("M0",))
    assert "Not ranked: M0" in comparison.describe()
