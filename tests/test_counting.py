"""The counting kernels, beside the obvious way. test_chance.py and test_screening.py check what is made of them."""

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from sojourn.engine.analyses import study as studies
from sojourn.engine.base import logistic
from sojourn.engine.base.errors import InputError
from sojourn.engine.baseline.level import expect_levels
from sojourn.engine.baseline.peb import Variances, histories
from sojourn.engine.figures.base import numbers
from sojourn.engine.screening.bootstrap import Interval, ResampledRuns, Resamples
from sojourn.engine.screening.chance import ControlRuns
from sojourn.engine.screening.rates import cutoffs


@pytest.mark.parametrize("fpr", [1e-4, 0.1, 0.6, 1])
def test_each_resamples_cutoff_is_that_of_its_listed_visits(liver, fpr):
    """The last resample draws only controls who are low, so that the highest visits do not reach its cut-off."""
    scores, drawn = liver.results[:, 0].round(), Resamples.draw(liver, 1, 9).times_drawn
    drawn[liver.person[scores > np.median(scores)], -1] = 0
    listed = (np.sort(scores.repeat(times[liver.person] * liver.is_control_visit)) for times in drawn.T)
    found = ResampledRuns(ControlRuns(liver, scores), Resamples(drawn)).cutoffs(fpr)
    assert found.tolist() == [cutoffs(one, fpr) for one in listed]


@pytest.mark.parametrize("cap", [None, 0, 1, 3, 10**30])
def test_levels_are_expected_as_on_one_persons_page(cap):
    rng, variances = np.random.default_rng(1), Variances(between=0.8, within=0.3)
    person, (values, mean) = np.sort(rng.integers(40, size=300)), rng.normal(size=(2, 300))
    values[rng.random(300) < 0.3] = np.nan
    slow = variances.expect(mean, histories(values - mean, person, cap and min(cap, 300)))
    np.testing.assert_allclose(expect_levels(variances, values, mean, person, cap)[:2], slow[:2], atol=1e-13)


def test_a_start_from_a_sample_leads_to_the_same_regression(monkeypatch):
    rng = np.random.default_rng(1)
    columns = rng.normal(size=(3000, 3))
    outcome = columns @ [1, -1, 1] + rng.logistic(size=3000) > 4
    plain = logistic.fit_logistic(columns, outcome, ridge=1, positive=2)
    monkeypatch.setattr(logistic, "_MANY", 100)
    assert logistic.fit_logistic(columns, outcome, ridge=1, positive=2) == pytest.approx(plain, abs=1e-11)


def test_rules_that_are_fitted_together_are_as_alone_and_one_that_is_refused_spoils_no_other(liver):
    settings = studies.ScreenSettings(rules=["fixed-adjusted:AFP", "peb", "peb-panel", "level-change"], folds=2)
    together, alone = (studies.Study(settings, liver) for _ in range(2))
    together.fit_together(together.entrants)
    refused, *rules = together.entrants
    assert all(("held out", *together.key(rule)) in together.memory for rule in rules)
    assert [together.held_out(rule).rules for rule in rules] == [alone.held_out(rule).rules for rule in rules]
    with pytest.raises(InputError, match="something to adjust for"):
        together.held_out(refused)


@pytest.mark.parametrize("size", [1e-300, 1e-9, 1, 1e4, 1e12])
def test_a_long_curve_is_sent_with_six_digits_like_a_short_one(size):
    values = np.r_[0, np.random.default_rng(1).normal(size=200) * size]
    assert numbers(values) == [numbers([value])[0] for value in values]


@given(st.lists(st.floats(-1, 1), min_size=1, max_size=200))
def test_an_intervals_ends_are_numpys_quantiles(values):
    found = Interval.of(0, np.r_[values, np.nan])
    np.testing.assert_allclose(found[1:], np.quantile(values, [0.025, 0.975]), atol=1e-12)


def test_threads_give_the_same_figure_5(liver, monkeypatch):
    def figure_5():
        study = studies.Study(studies.ScreenSettings(folds=2, resamples=50), liver)
        return [one.sensitivity(0.1) for one in study.by_history(study.rule).values()]

    alone = figure_5()
    monkeypatch.setattr(studies, "_WORTH_THREADS", 0)
    assert figure_5() == alone
