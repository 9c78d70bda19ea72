"""What the pages read from an address and put into words, without a browser."""

import re
import warnings
from pathlib import Path
from types import SimpleNamespace

import numpy as np
import pytest

from sojourn import engine
from sojourn.components.cohorts import column_form
from sojourn.components.models import multimarker
from sojourn.components.policy import programme_form
from sojourn.components.report.job_views import JOB_VIEWS
from sojourn.components.report.render import answers
from sojourn.components.shared import people
from sojourn.components.shared.address import Address
from sojourn.engine.analyses.natural_history import NaturalHistoryFit
from sojourn.engine.analyses.verdict import time_span
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import estimated_chance, percent
from sojourn.engine.cli.parser import execute
from sojourn.engine.mcmc.predictive import MISFIT
from sojourn.engine.policy.frontier import FrontierSettings
from sojourn.engine.policy.presets import DiseaseSettings

from .helpers import small_study


def address(**typed):
    return Address("page", {f"page.{name}": [text] for name, text in typed.items()})


@pytest.mark.parametrize(
    ("name", "text", "value"),
    [
        ("lives", "20,000", 20_000),
        ("lives", "20.000", 20_000),
        ("lives", "20 000", 20_000),
        ("seed", "0", 0),
        ("budget", "1200", 1200),
        ("budget", "1,5", 1.5),
        ("budget", "1.200", 1.2),
        ("budget", "1,200.5", 1200.5),
        ("budget", "1e-05", 0.00001),
        ("budget", " ", None),
        ("attendance", "0,125", 0.125),
        ("attendance", ".5", 0.5),
    ],
)
def test_a_number_field_is_read_as_it_was_meant(name, text, value):
    assert getattr(address(**{name: text}).settings(FrontierSettings()), name) == value


@pytest.mark.parametrize(
    ("name", "text", "reason"),
    [
        ("budget", "1,200", "Budget: “1,200” could be 1.2 or 1200"),
        ("attendance", "0.5%", "enter a number"),
        ("budget", "6 months", "enter a number"),
        ("lives", "20,5", "enter a whole number"),
    ],
)
def test_a_number_in_doubt_is_refused(name, text, reason):
    with pytest.raises(InputError, match=reason):
        address(**{name: text}).settings(FrontierSettings())


def test_a_programme_is_read_as_it_was_typed():
    disease = DiseaseSettings().disease()
    read = programme_form.read(address(a_threshold="2,5", b_fpr="7,5 %", b_interval="1,5", b_low_limit="1"), disease)
    assert (read["A"]["threshold"], read["B"]["threshold"], read["B"]["low_interval"]) == (2.5, 0.075, 3)
    for typed, field in (({"a_threshold": "1,200"}, "A: Threshold"), ({"b_fpr": "three"}, "B: False-positive rate")):
        with pytest.raises(InputError, match=f"Programme {field}"):
            programme_form.read(address(**typed), disease)


@pytest.mark.parametrize(
    ("years", "words"),
    [(1 / 365, "1 day"), (0.76 / 12, "23 days"), (0.25, "3.0 months"), (1.5, "18 months"), (4.3, "4.3 years")],
)
def test_a_time_is_given_in_a_unit_that_suits_it(years, words):
    assert time_span(years) == words


def test_no_share_is_a_negative_zero_and_no_estimate_is_certain():
    assert [percent(-0.0002, 1), percent(-0.008, 1)] == ["0.0%", "−0.8%"]
    assert [estimated_chance(share) for share in (0, 0.4, 1)] == ["<1%", "40%", ">99%"]


def test_people_are_listed_cases_first_and_by_number():
    cohort = SimpleNamespace(ids=np.array(["P1", "P10", "P100", "P2", "P9"]), is_case=np.array([0, 1, 1, 0, 1], bool))
    assert list(cohort.ids[people.in_order(cohort, np.arange(5))]) == ["P9", "P10", "P100", "P1", "P2"]


@pytest.fixture(scope="module")
def drifting():
    """A fit of a falling marker, which drifts in everyone."""
    study = small_study(1, people=80, cases=20)
    study = study.assign(a=1 / (study.a * np.exp(0.6 * study.time)))[["id", "time", "status", "end", "a"]]
    with warnings.catch_warnings(action="ignore"):
        return engine.fit_multimarker(engine.load(study, falls=["a"]), chains=1, draws=50)


def test_a_chapter_and_its_summary_each_state_a_misfit_once(drifting):
    report = SimpleNamespace(settings=SimpleNamespace(jobs=[]), results=[])
    chapter = JOB_VIEWS["multimarker"].chapter(drifting, report)
    for view in (chapter, answers(chapter)):
        assert (str(view).count(MISFIT), str(view).count(drifting.misfit)) == (1, 1)


def test_a_falling_markers_interval_runs_from_low_to_high(drifting):
    low, high = map(float, re.search(r"×([\d.]+) to ×([\d.]+)", str(multimarker.markers(drifting))).groups())
    assert low < high < 1


def test_screening_under_a_fit_repeats_its_misfit_at_every_door(monkeypatch, capsys):
    monkeypatch.setattr(NaturalHistoryFit, "misfit", MISFIT)
    folder = Path(__file__).parent / "format-1" / "fit-natural-history"
    with pytest.warns((engine.MisfitWarning, engine.ConvergenceWarning)) as caught:
        result = engine.overdiagnosis(folder, lives=10_000)
    assert engine.MisfitWarning in [one.category for one in caught]
    assert result.html().count(MISFIT.encode()) == 1
    assert execute(["overdiagnosis", "--fit", str(folder), "--lives", "10000"]) == 0
    assert MISFIT in capsys.readouterr().out


@pytest.mark.parametrize(("typed", "fraction"), [("0.2", 0.2), ("0,2", 0.2), ("1%", 0.01), (" 20 % ", 0.2), ("", None)])
def test_the_fraction_of_controls_may_be_a_percentage(typed, fraction):
    assert column_form.read_fraction(typed) == fraction
