"""Files as people save them."""

import numpy as np
import pytest

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.scale import Scale

from .helpers import read
from .samples import CLEAN, HEADER, INPUTS, assert_is_the_cohort


@pytest.mark.parametrize(
    ("name", "columns"),
    [
        ("clean.csv", {}),
        ("excel-german.csv", {"status": "hcc", "case": "ja", "control": "NEIN"}),
        ("clinic-ledger.csv", {}),
        ("ambiguous-dates.csv", {"date_order": "dmy"}),
    ],
)
def test_each_kind_of_file_gives_the_same_cohort(name, columns):
    assert_is_the_cohort(read((INPUTS / name).read_bytes(), **columns).cohort)


@pytest.mark.parametrize(
    "saved",
    [
        CLEAN.replace(",", "\t").encode("utf-16"),
        CLEAN.replace("\n", "\r").encode("cp1252"),
        ("sep=;\nExported today\n\n" + CLEAN.replace(",", " ; ").replace(".", ",")).encode("utf-8-sig"),
        (CLEAN.replace("\n", ",,\r\n") + ",,,,,,\r\n").encode(),
        CLEAN.replace("P20,", "id,date,afp,status,end\nP20,", 1).encode(),
        "".join(f'"{i or ""}",{line}\n' for i, line in enumerate(CLEAN.splitlines())).encode(),
    ],
    ids=["utf-16 tabs", "old mac", "titles and decimal commas", "empty columns", "two exports joined", "write.csv"],
)
def test_saving_the_file_again_changes_nothing(saved):
    assert_is_the_cohort(read(saved).cohort)


def test_the_audit_gives_the_rows_of_the_users_file():
    text = (
        "Title\n\n"
        + HEADER
        + "a,0,<2,1,3\na,1,0,1,3\n\na,3,9,1,3\nb,0,not done,0,1\nb,,4,0,1\nb,2,4,0,1\nb,2,9,0,1\nc,0,1,,\n"
    )
    reading = read(text, markers=["y"])
    assert {finding.reason: finding.rows for finding in reading.findings} == {
        "The row has no marker value": (8,),
        "The visit has no time": (9,),
        "The person has no status": (12,),
        "The visit is at or after diagnosis": (7,),
        "A control's follow-up was extended to this later visit": (10, 11),
        "y: zero is read as the smallest positive value": (5,),
        "y: “<x” or “>x” is read as x": (4,),
        "Repeats of a marker at one visit are averaged": (10, 11),
    }
    cohort = reading.cohort
    assert Scale.learn(cohort, cohort.markers[0]).visit_values(cohort) == pytest.approx(np.log([2, 2, 6]))


def test_a_status_that_turns_1_on_the_last_row_is_a_case():
    cohort = read("id,start,y,event,stop\na,0,1,0,1\na,1,2,1,1.5\nb,0,1,0,1\nb,1,3,0,2", markers=["y"]).cohort
    assert (cohort.is_case.tolist(), cohort.end.tolist()) == ([True, False], [1.5, 2])


def test_other_groups_are_set_aside_when_both_codes_are_given():
    reading = read(HEADER + "a,0,1,HCC,2\nb,0,1,well,3\nc,0,1,lost,3", markers=["y"], case="hcc", control="Well")
    assert (reading.cohort.ids.tolist(), reading.findings[0].rows) == (["a", "b"], (4,))


@pytest.mark.parametrize(
    ("cells", "values"),
    [("1,234;2.5", [1234, 2.5]), ("1.234;2,5", [1234, 2.5]), ("1 234,5;2", [1234.5, 2]), ("３．６;−2", [3.6, -2])],
)
def test_the_rest_of_the_column_settles_the_decimal_mark(cells, values):
    rows = "".join(f"a;{i};{cell};0\n" for i, cell in enumerate(cells.split(";")))
    assert read("id;time;y;status\n" + rows, markers=["y"]).cohort.results[:, 0].tolist() == values


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ((INPUTS / "ambiguous-dates.csv").read_bytes(), "“03/04/2016” on row 2.*day first or month first"),
        ((INPUTS / "status-conflict.csv").read_bytes(), "Person “007” has two values.*“1” on row 3"),
        (b"", "holds no table"),
        (bytes(range(256)) * 4, "not readable text"),
        (HEADER, "no rows below"),
        ("1,0,2.5,0,3\n1,1,2.7,0,3", "no column names"),
        (HEADER + "a,0,1,5,0,3\na,1,2,0,3", "more cells than column names on row 2"),
        (HEADER + 'a,0,1,0,3\na,1,"2,0,3\n', "quotation mark on row 3"),
        (HEADER + 'a,0,1,0,"3\na,1,2,0,3\na,2,2,0,3"\n', "quotation mark on row 2"),
        (HEADER + "a,0,1,0,3\n" * 300 + "a,1,2,5,0,3", "more cells than column names on row 302"),
        (HEADER + "1,a,0,1,0,3\n2,a,1,2,0,3", "more cells than column names on row 2 and 3"),
        (HEADER + "1.23457E+11,0,1,0,3\n1.23457E+11,1,2,0,3", "IDs that a spreadsheet has rounded"),
        (HEADER + 'a,0,"1,234",0,3\na,1,5,0,3', "“1,234” on row 2 could hold decimals or thousands"),
        (HEADER + "a,0,1.5,0,3\na,1,2.5,0,3\na,2,3 mg,0,3", "cannot be read as numbers: “3 mg” on row 4"),
        (
            HEADER + "a,2020-01-01,1,0,\na,2020-01-03,2,0,\na,2020-02-30,2,0,",
            "not dates like the rest: “2020-02-30” on row 4",
        ),
        (HEADER + "a,0,1,2,3\na,1,5,2,3", "which value means a case"),
        (HEADER + "a,0,1,1,\na,1,5,1,\nb,0,1,0,3", "no time of diagnosis for the case on row 2 and 3"),
        (HEADER + "a,0,1,0,3\na,1,5,0,3\n,2,3,0,3", "is empty on row 4"),
        (HEADER + "a,0,1,0,900\na,180,5,0,900", "names no unit.*180 years apart"),
        (HEADER + "a,3,1,1,2\na,4,5,1,2", "Every row was set aside"),
    ],
)
def test_a_bad_file_gets_its_cause_and_place(content, message):
    with pytest.raises(InputError, match=message):
        read(content)


def test_reference_files_need_no_help(scenario_a, caret, psa):
    assert [(one.marker_names, one.counts["cases"]) for one in scenario_a] == [
        (("Y1", "Y2", "Y3"), 48),
        (("Y1", "Y2", "Y3"), 49),
    ]
    assert (caret.marker_names, caret.counts) == (
        ("fpsa", "tpsa"),
        {"people": 141, "cases": 71, "controls": 70, "visits": 683},
    )
    assert (np.bincount(psa.stage).tolist(), np.abs(psa.birth).max()) == ([278, 21, 1], 0)
