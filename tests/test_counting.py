"""The counting kernels, beside the obvious way. test_chance.py and test_screening.py check what is made of them."""

import numpy as np
from hypothesis import given
from hypothesis import strategies as st

from sojourn.engine.analyses import study as studies
from sojourn.engine.screening.bootstrap import Interval
from sojourn.engine.screening.counting import count_reached


@given(st.integers(0, 70), st.integers(0, 3000), st.integers(0, 2**32))
def test_levels_are_counted_as_by_searchsorted(levels, visits, seed):
    rng = np.random.default_rng(seed)
    rising, scores = np.sort(rng.normal(size=levels).round(1)), np.r_[rng.normal(size=visits).round(1), np.inf, -np.inf]
    count_reached(rising, scores, reached := np.zeros(len(scores), dtype=np.int32))
    assert reached.tolist() == np.searchsorted(rising, scores, side="right").tolist()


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
