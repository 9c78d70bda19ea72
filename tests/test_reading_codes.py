"""Numbers such as -99 that stand for a missing value."""

import numpy as np
import pandas as pd
import pytest

from sojourn.components.cohorts import column_form
from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.codes import likely_codes
from sojourn.engine.cohort.layout import arrange

from .helpers import read, small_study, table_of

STUDY = small_study(1)
GAPS = STUDY.index.isin([3, 50, 90])


def with_code(code, column="a"):
    return STUDY.assign(**{column: STUDY[column].astype(object).mask(GAPS, code)})


@pytest.mark.parametrize("code", ["-1", "-9", "-99", "-99.0", "-999", "-999.99", "-555", "-9999999", "999", "9999999"])
@pytest.mark.parametrize("column", ["a", "weight"])
def test_a_code_is_asked_about_and_then_read_as_an_empty_cell(code, column):
    roles = {"markers": ["a", "b"], "covariates": ["weight"]}
    with pytest.raises(InputError, match=f"“{column}”, “{code}” on row 5 could be a code.*missing={float(code):.15g}"):
        read(with_code(code, column), **roles)
    reading = read(with_code(code, column), missing=[code], **roles)
    np.testing.assert_equal(vars(reading.cohort), vars(read(with_code("", column), **roles).cohort))
    assert [(one.reason, one.rows) for one in reading.findings] == [
        (f"{column}: a code is read as a missing value", (5, 52, 92))
    ]


@pytest.mark.parametrize("code", ["-9", "-99", "999"])
@pytest.mark.parametrize("column", ["time", "end", "age"])
def test_a_code_is_no_time_and_no_age(code, column):
    study, roles = STUDY.assign(age=STUDY.time + 50), {"markers": ["a"], "age": "age"}
    chosen = study.id == "p030"  # a control
    coded, emptied = (study.assign(**{column: study[column].astype(object).mask(chosen, cell)}) for cell in (code, ""))
    with pytest.raises(InputError, match=f"“{column}”, “{code}” on row .* could be a code"):
        read(coded, **roles)
    reading = read(coded, missing=[code], **roles)
    np.testing.assert_equal(vars(reading.cohort), vars(read(emptied, **roles).cohort))
    assert [len(one.rows) for one in reading.findings if "a code" in one.reason] == [chosen.sum()]


def test_a_markers_code_leaves_a_time_that_fits_among_the_others():
    study = with_code("-1").assign(time=STUDY.time - STUDY.time[0] - 1)
    assert read(study, markers=["a", "b"], missing=[-1]).cohort.time[0] == -1


def test_neither_a_scale_nor_another_code_answers_the_question():
    with pytest.raises(InputError, match="“-99” on row 5"):
        read(with_code("-99"), transforms={"a": "none"}, missing=[-999])
    cohort = read(with_code("-99"), missing=["none"]).cohort
    assert (cohort.marker("a").transform, (cohort.results == -99).sum()) == ("none", 3)


def test_a_result_past_the_assays_range_is_no_code():
    assert (read(with_code(">999"), missing=[999]).cohort.results == 999).sum() == 3


@pytest.mark.parametrize(("mean", "sd", "decimals"), [(3, 1.5, 1), (0, 1, 0), (-8, 1, 0), (50, 30, 0), (999, 200, 0)])
def test_real_values_are_not_taken_for_codes(mean, sd, decimals):
    values = np.random.default_rng(1).normal(mean, sd, 2_000).round(decimals)
    assert likely_codes(values).tolist() == []
    assert likely_codes(np.r_[values, -999]).tolist() == [-999]


def test_a_stray_negative_hides_no_code():
    values = np.random.default_rng(1).lognormal(2, 1, 2_000).round(1)
    assert likely_codes(np.r_[values, -666, -9, -9]).tolist() == [-666, -9]


def test_a_code_is_found_inside_a_long_tail():
    values = np.random.default_rng(1).lognormal(3, 2, 2_000).round(1)
    assert (values.max() > 999, likely_codes(np.r_[values, [999] * 5]).tolist()) == (True, [999])


def test_the_upload_page_offers_the_log_in_spite_of_a_code():
    study = pd.concat([with_code("-99").drop(columns="b"), np.log(STUDY.b)], axis=1)
    columns = read(study, missing=[-99]).columns
    table = arrange(table_of(study), columns)
    assert [column_form.usual_scale(table, name, columns.missing) for name in "ab"] == ["log", "none"]


def test_the_upload_page_picks_the_scale_that_the_reader_would():
    study = STUDY.assign(a=STUDY.a.mask(GAPS, -0.5))
    for missing in ([-0.5], ["none"]):
        reading = read(study, markers=["a"], missing=missing)
        offered = column_form.usual_scale(arrange(table_of(study), reading.columns), "a", missing)
        assert offered == reading.cohort.marker("a").transform == ("none" if missing == ["none"] else "log")


def test_a_coded_status_never_makes_a_control():
    study = STUDY.assign(status=STUDY.status.mask(STUDY.id == "p000", -99))
    with pytest.raises(InputError, match="“status”, “-99” on row 2 could be a code"):
        read(study, case="1")
    assert read(study, missing=[-99]).findings[0].reason == "The person has no status"
    assert read(STUDY.assign(status=2 * STUDY.status - 1), status="status", case="1").cohort.counts["controls"] == 28


@pytest.mark.parametrize("named", [{"case": "cancer"}, {"control": "well"}])
@pytest.mark.parametrize("written", ["Unknown", "Lost to follow up", "lost_to_followup", "LTFU", "Unknown status"])
def test_an_unknown_outcome_does_not_join_the_status_that_was_not_named(named, written):
    status = STUDY.status.map({0: "well", 1: "cancer"}).mask(STUDY.id == "p000", written)
    reading = read(STUDY.assign(status=status), **named)
    assert (reading.cohort.counts["cases"], reading.cohort.counts["controls"]) == (11, 28)
    assert [one.reason for one in reading.findings] == ["The person is neither a case nor a control"]
