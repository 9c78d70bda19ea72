"""PEB with a personal drift, or with serial correlation."""

import numpy as np
import pandas as pd
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sojourn.engine.analyses.baselines import compare_baselines, which_fits
from sojourn.engine.analyses.screen import screen
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.base.errors import InputError
from sojourn.engine.baseline.moving import BASELINES, Drift, Serial
from sojourn.engine.cohort.data import Marker
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.screening.rules import RuleSettings, fit_rule

from .cohorts import real_cohort
from .helpers import small_cohort, small_study


def peb(cohort, marker="a", **options):
    return fit_rule(RuleSettings(kind="peb", markers=[marker], **options), cohort)


def covariance(years, between, within, drift_variance=0, drift_covariance=0, serial_variance=0, range_years=1, **_):
    first, second = years[:, None], years
    drift = drift_covariance * (first + second) + drift_variance * first * second
    return between + drift + serial_variance * np.exp(-abs(first - second) / range_years) + within * (first == second)


@given(
    st.integers(0, 10_000),
    st.none() | st.integers(0, 3),
    st.sampled_from(
        [Drift(slope=0.2, slope_variance=0.3, correlation=-0.6), Serial(serial_variance=0.4, range_years=0.7)]
    ),
)
def test_the_filter_is_conditioning_on_whole_matrices(seed, cap, movement):
    cohort = small_cohort(small_study(seed, people=12, cases=2, missing=0.2))
    baseline = peb(cohort).baselines[0].replace(movement=movement)
    (values, expected), model = baseline.expect(cohort, cap, None), baseline.parameters()
    for visit, person in enumerate(cohort.person):
        earlier = [j for j in range(visit) if cohort.person[j] == person and not np.isnan(values[j])]
        used = [*earlier[max(0, len(earlier) - (99 if cap is None else cap)) :], visit]
        years = cohort.time[used] - cohort.time[[*earlier, visit][0]]
        mean, joint = model["mean"] + model.get("drift", 0) * years, covariance(years, **model)
        weights = np.linalg.solve(joint[:-1, :-1], joint[-1, :-1])
        assert expected.mean[visit] == pytest.approx(mean[-1] + weights @ (values[used] - mean)[:-1])
        assert expected.sd[visit] ** 2 == pytest.approx(joint[-1, -1] - weights @ joint[-1, :-1])


# nlme 3.1-162 on the controls, with y the log and s the years since the first visit; the BICs with method = "ML":
#   lme(y ~ 1, random = ~1 | id)
#   lme(y ~ s, random = ~s | id)
#   lme(y ~ 1, random = ~1 | id, correlation = corExp(form = ~s | id, nugget = TRUE),
#       control = lmeControl(opt = "optim"))
@pytest.mark.parametrize(
    ("name", "marker", "covariates", "likelihoods", "bics"),
    [
        ("CARET", "tpsa", [], [-299.602805, -260.971392, -275.179689], [614.426, 547.522, 577.821]),
        ("CARET", "tpsa", ["age"], [-281.677130, -260.212955, -267.298986], [576.009, 545.196, 560.031]),
        ("pbc", "bili", [], [-778.465896, -535.091116, -510.566708], [1574.068, 1100.683, 1052.275]),
    ],
)
def test_likelihoods_are_nlmes(reference, name, marker, covariates, likelihoods, bics):
    """With `serial`, nlme stops just short of the edge, where nothing is left between people."""
    settings = ScreenSettings(rules=[f"peb:{marker}"], covariates=covariates, folds=1, resamples=20)
    result = screen(Study(settings, real_cohort(reference, name).cohort))
    level, drift, serial = result.baselines.reml_log_likelihood
    assert (level, drift) == pytest.approx(likelihoods[:2], abs=1e-5)
    assert 0 <= serial - likelihoods[2] < 0.01
    assert result.baselines.bic.tolist() == pytest.approx(bics, abs=0.03)
    assert result.results[0].reml_log_likelihood == level


def test_carets_drift_is_nlmes(caret):
    fitted = peb(caret, "tpsa", baseline="drift").parameters()
    assert list(fitted.values()) == pytest.approx([0.183499, 0.31023, 0.098121, 0.035391, 0.0028027, 0.013007], 1e-4)


@pytest.mark.parametrize(
    ("truth", "model"),
    [
        ("level", {}),
        ("drift", {"drift_variance": 0.04, "drift_covariance": 0.05}),
        ("serial", {"serial_variance": 0.6, "range_years": 1.5}),
    ],
)
def test_the_true_baseline_is_found_and_holds_its_rate_in_every_group(truth, model):
    rng, people = np.random.default_rng(1), []
    for id in range(1500):
        years = np.r_[0, rng.choice([0.25, 1, 3], 6).cumsum()]
        y = np.linalg.cholesky(covariance(years, 0.5, 0.1, **model)) @ rng.normal(size=7)
        people.append(np.column_stack([np.full(7, id), years, np.full(7, id < 10), np.full(7, years[-1] + 0.5), y]))
    table = pd.DataFrame(np.vstack(people), columns=["id", "years", "status", "end", "y"]).astype({"id": int})
    study = Study(ScreenSettings(), cohort_of_study(table, [Marker(name="y", transform="none")]))
    fits = compare_baselines(study, study.rule)
    assert min(fits, key=lambda name: fits[name].bic) == truth
    assert which_fits(fits, "level").startswith("No baseline" if truth == "level" else BASELINES[truth])
    fitted = study.whole(study.rule.replace(baseline=truth)).parameters()
    assert {name: fitted[name] for name in model} == pytest.approx(model, rel=0.25)
    strays = {name: max(abs(one.fpr.value - 0.1) for one in fit.false_positives) for name, fit in fits.items()}
    assert (strays[truth] < 0.025, strays["level"] < 0.025) == (True, truth == "level")


@pytest.mark.parametrize("baseline", ["drift", "serial"])
def test_units_change_no_score_and_two_visits_are_too_few(baseline):
    study = small_study(3)
    first, second = (small_cohort(study.assign(a=k * np.log(study.a)), transforms={"a": "none"}) for k in (1, 1e5))
    scores = [peb(cohort, baseline=baseline).score(cohort) for cohort in (first, second)]
    assert scores[0] == pytest.approx(scores[1], abs=1e-3)
    with pytest.raises(InputError, match="three or more results of a"):
        peb(small_cohort(study.groupby("id").head(2)), baseline=baseline)
