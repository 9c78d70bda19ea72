"""Whether a natural-history model fits: silent on its own cohorts, and right about what is wrong with others."""

import json
from dataclasses import replace

import numpy as np
import pytest

from sojourn import engine
from sojourn.engine.base.errors import InputError
from sojourn.engine.cli.parser import execute
from sojourn.engine.cohort.data import Design
from sojourn.engine.cohort.study import cohort_of_study
from sojourn.engine.mcmc.chains import Posterior
from sojourn.engine.mcmc.predictive import MISFIT
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.natural_history.predictive import check_marker, is_outside, marker_misfit
from sojourn.engine.natural_history.setup import NaturalHistorySettings, set_up
from sojourn.engine.natural_history.simulate import simulate_study

from .test_calibration import VALUE
from .test_format_1 import OLD
from .test_natural_history import values_of


def checked_at_the_truth(model, change=lambda cohort: cohort):
    truth = values_of(model)
    cohort = change(cohort_of_study(simulate_study(np.random.default_rng(1), Disease.of(model, truth), 1_000), VALUE))
    setup, parameters = set_up(NaturalHistorySettings(model=model, prior_set="paper"), cohort)
    return check_marker(setup, Posterior(parameters, np.array([[[*truth.values()]]]), (), 0), cohort)


def matched(cohort):
    return replace(cohort.subset(cohort.is_case | (np.arange(1_000) < 150)), design=Design(kind="matched"))


@pytest.mark.parametrize(("model", "change"), [("M7.1", replace), ("M2", replace), ("M5", matched)])
def test_a_model_passes_on_its_own_cohorts(model, change):
    checks = checked_at_the_truth(model, change)
    assert (marker_misfit(checks), len(checks)) == ("", 19)
    assert sum(map(is_outside, checks)) <= 3


@pytest.mark.parametrize(
    ("factor", "wrong"),
    [
        (lambda one: np.exp(0.3 * np.sin(one.time / 3 + one.person)), "how long a departure"),
        (lambda one: np.exp(one.is_case_visit * 2 * np.exp(-one.lag)), "cases’ levels before diagnosis"),
        (lambda one: np.exp(((one.time - 62) / 15) ** 2), "controls’ usual level by age"),
    ],
)
def test_a_misfit_is_named(factor, wrong):
    checks = checked_at_the_truth("M7.1", lambda one: replace(one, results=one.results * factor(one)[:, None]))
    assert marker_misfit(checks).startswith(MISFIT)
    assert wrong in marker_misfit(checks)


def test_carets_results_scatter_less_simply_than_the_model_says(reference, tmp_path, capsys):
    words = ["fit", "natural-history", reference / "caret-psa.csv", "--design", "matched", "--marker", "tpsa"]
    execute(list(map(str, [*words, "--draws", 100, "--out", tmp_path, "--json"])))
    printed, saved = json.loads(capsys.readouterr().out), engine.load_result(tmp_path)
    assert "the spread of results about a person’s line" in printed["misfit"]
    assert printed["misfit"] in saved.verdict
    assert printed["marker_checks"] == saved.marker_checks.reset_index().to_dict("records")
    gaps = saved.marker_checks.eval("observed - expected")
    assert list(saved.plot_residuals().data[1].y) == pytest.approx(list(gaps.iloc[-6:-2]), rel=1e-5)


def test_an_old_fit_without_its_people_says_that_it_was_not_checked():
    old = engine.load_result(OLD / "fit-natural-history")
    assert old.misfit == ""
    with pytest.raises(InputError, match="earlier release"):
        old.plot_marker_by_age()
