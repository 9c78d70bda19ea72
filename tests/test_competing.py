"""People whose follow-up ends in another event are neither cases nor controls."""

from dataclasses import replace

import numpy as np
import pytest

from sojourn.engine.analyses.screen import screen
from sojourn.engine.analyses.study import ScreenSettings, Study
from sojourn.engine.figures.cohort import trajectories
from sojourn.engine.multimarker.risk import known_outcomes

from .helpers import small_cohort, small_study


def test_they_change_no_rule_no_false_positive_and_no_interval():
    study = small_study(1, people=70, cases=20)
    is_other = study.id.str[-1].isin(["3", "7"]) & (study.status == 0)
    cohort = small_cohort(study.assign(a=study.a.mask(is_other, 50 * study.a)))
    marked = replace(cohort, competing=np.isin(cohort.ids, study.id[is_other]))
    settings = ScreenSettings(rules=["fixed:a", "peb:a", "level-change"], folds=3, resamples=50, scale="boxcox")
    kept, left_out, as_controls = (
        screen(Study(settings, one)) for one in (marked, marked.subset(~marked.competing), cohort)
    )
    assert kept.table.equals(left_out.table)
    assert kept.differences.equals(left_out.differences)
    assert kept.table.detected.iloc[0] > as_controls.table.detected.iloc[0]
    assert set(kept.scores.status) == {"case", "control", "competing"}
    assert kept.study.frozen(kept.study.rule).cutoff == left_out.study.frozen(kept.study.rule).cutoff
    with_them, without = (one.study.outcomes(one.study.entrants[0]) for one in (kept, left_out))
    assert with_them.per_thousand().competing == round(1000 * 10 / 70)
    assert with_them.predictive_values().positive.value < without.predictive_values().positive.value


def test_they_are_not_drawn_among_the_controls():
    cohort = small_cohort(small_study(1))
    marked = replace(cohort, competing=np.arange(40) >= 30)
    assert trajectories(marked, "a") == trajectories(marked.subset(~marked.competing), "a")


def test_risk_is_the_cumulative_incidence():
    """Of diagnosis at a rate of 0.2 a year, against another event at 0.6, with follow-up lost at 0.5."""
    rng, cohort = np.random.default_rng(1), small_cohort(small_study(1, people=3))
    times = rng.exponential(1 / np.array([[0.2], [0.6], [0.5]]), (3, 50_000))
    first, each = times.argmin(axis=0), np.arange(50_000)
    cohort = replace(
        cohort, is_case=first == 0, competing=first == 1, end=times.min(axis=0), person=each, time=0 * each
    )
    known = known_outcomes(cohort, np.zeros(len(each)), 2)
    assert np.average(known.diagnosed, weights=known.weights) == pytest.approx(0.25 * (1 - np.exp(-1.6)), abs=0.006)
