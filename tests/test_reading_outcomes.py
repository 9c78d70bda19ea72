"""Who is a case, who is a control, and when their follow-up ends."""

import numpy as np
import pytest

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.stored import facts_of, save_arrays

from .helpers import read
from .samples import HEADER

TRANSPLANT = HEADER + "a,0,1,0,3\na,1,2,0,3\nb,0,3,1,2\nb,1,4,1,2\nb,2.5,1,1,2\nc,0,5,2,4\nc,1,9,2,4"


def test_a_competing_event_makes_neither_a_case_nor_a_control_and_ends_follow_up(tmp_path):
    reading = read(TRANSPLANT, case="2", competing=["1"])
    cohort = reading.cohort
    assert cohort.counts == {"people": 3, "cases": 1, "controls": 1, "competing": 1, "visits": 6}
    assert (cohort.competing.tolist(), cohort.end.tolist()) == ([False, True, False], [3, 2, 4])
    assert [(one.reason, one.rows) for one in reading.findings] == [("The visit is after a competing event", (6,))]
    assert cohort.subset(np.array([False, True, True])).competing.tolist() == [True, False]
    save_arrays(cohort, tmp_path)
    assert facts_of(cohort).load(tmp_path).competing.tolist() == [False, True, False]


def test_a_competing_event_may_stand_on_the_last_row_alone():
    cohort = read(HEADER + "a,0,1,0,1\na,1,2,2,3\nb,0,3,0,1\nb,1,4,1,2", competing=["2"]).cohort
    assert (cohort.competing.tolist(), cohort.is_case.tolist()) == ([True, False], [False, True])


@pytest.mark.parametrize(("value", "message"), [("2", "two meanings"), ("7", "never says “7”")])
def test_a_competing_status_is_in_the_file_and_has_no_other_meaning(value, message):
    with pytest.raises(InputError, match=message):
        read(TRANSPLANT, case="2", competing=[value])
