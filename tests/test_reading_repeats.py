import numpy as np
import pandas as pd
import pytest

from sojourn.engine.cohort.scale import Scale, shown_values

from .helpers import read, small_study
from .samples import HEADER


@pytest.mark.parametrize("transform", ["none", "log", "boxcox"])
def test_identical_repeats_change_nothing(transform):
    study = small_study(1, decimals=1, missing=0.1).assign(a=lambda one: (one.a - 2).clip(0).round(1))
    repeated = pd.concat([study, study[::2], study[::4]])
    once, again = (read(one, markers=["a", "b"], transforms={"a": transform}).cohort for one in (study, repeated))
    scale = Scale.learn(once, once.marker("a"))
    for values in (scale.lab_values, scale.visit_values, lambda cohort: shown_values(cohort, "a")):
        np.testing.assert_array_equal(values(again), values(once))


@pytest.mark.parametrize(
    ("transform", "repeats", "mean"), [("log", [0.7, 2.1, 6.3], 2.1), ("none", [0.1, 0.2, -0.9], -0.2)]
)
def test_a_mean_ties_with_the_result_that_it_equals_in_any_order(transform, repeats, mean):
    rows = [f"{id},0,{y},0,1\n" for id, ys in enumerate([repeats, repeats[::-1], [mean]]) for y in ys]
    cohort = read(HEADER + "".join(rows), time="time", markers=["y"], transforms={"y": transform}).cohort
    assert Scale.learn(cohort, cohort.marker("y")).lab_values(cohort).tolist() == [mean] * 3
