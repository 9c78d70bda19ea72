"""Results as clinicians type and paste them. In the texts here, ` / ` parts the lines."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.pasted import Row, split
from sojourn.engine.cohort.sheet import Sheet
from sojourn.engine.cohort.typed import Wanted, read_rows, typed_number

PSA = Wanted(("PSA",), positive=["PSA"], units={"PSA": "ng/mL"})
PANEL = Wanted(("AFP", "DCP"), timed=True, positive=["AFP", "DCP"])
AFP, DCP = (Wanted((name,), timed=True) for name in PANEL.markers)


def lines(text):
    return text.replace(" / ", "\n")


def typed(text, wanted=PSA, order=None):
    return read_rows(split(lines(text), wanted.markers, wanted.timed).rows, wanted, order).checked()


@pytest.mark.parametrize(
    "text",
    [
        "1.1, 1.4, 12",
        "1.1,1.4,12",
        "1,1 1,4 12",
        "1,1; 1,4; 12",
        "1. 1.1 / 2. 1.4 / 3. 12",
        "PSA: 1.1 ng/mL /  / <1.4 ng/mL / 12 ng/mL",
        "1.1ng/mL (0.0-4.0) / 1400 pg/mL / 12H",
        "2023-05-01\t12 / 2021-05-01,1.1 / 2022-05-01 08:30\t1.4",
        "03/04/2021 1.1 / 05/06/2022 1.4 / 01/02/2023 12",
        "1.1 on 3 March 2021 / 1.4 on Mar 5, 2022 / 12 on 01-Feb-23",
        "1.4 (Mar 2022), 1.1 (Mar 2021), 12 (Mar 2023)",
        "1.4 / Mar 2022 / 1.1 / Mar 2021 / 12 / Mar 2023",
        "Mar 2023\tMar 2022\tMar 2021 / PSA\t12\t1.4\t1.1",
        "2022 1.4 / 2021 1.1 / 2023 12",
        "Date\tFree PSA\tPSA / 2021-01-01\t0.2\t1.1 / 2022-01-01\t0.3\t1.4 / 2023-01-01\t0.5\t12",
        "Date Result Flag / 03/15/2023\t12\tng/mL\tH\t0.0 - 4.0 / 03/15/2022\t1.4 / 03/15/2021\t1.1",
    ],
)
def test_results_as_people_type_them(text):
    assert typed(text).values[:, 0].tolist() == [1.1, 1.4, 12]


@pytest.mark.parametrize(
    ("text", "whens", "values"),
    [
        ("4.8 Mar 2024 / 3.9 Jan 2023", ["Jan 2023", "Mar 2024"], [3.9, 4.8]),
        ("Mar 2022 / 1.1 ng/mL / Mar 2023 / 1.2 ng/mL", ["Mar 2022", "Mar 2023"], [1.1, 1.2]),
        ("31 Mar 24 1.4", ["31 Mar 24"], [1.4]),
        ("age 62: 1.1", ["age 62"], [1.1]),
        ("1.1 ng/mL / 950 pg/mL", ["", ""], [1.1, 0.95]),
        ("950,5 / 1.020", ["", ""], [950.5, 1020]),
        ("950; 1 020", ["", ""], [950, 1020]),
        ("980,5 1.200,5", ["", ""], [980.5, 1200.5]),
        ("1 Mar 2024 / Total PSA 4.1 / Free PSA 0.5 / % free 12.2", ["1 Mar 2024"], [4.1]),
        ("2023-01-01 1.2 / 2024-01-01 Cancelled ref <4.0", ["2023-01-01"], [1.2]),
        ("2024-01-01 1.2 / 2024-01-01 1.2", ["2024-01-01"], [1.2]),
    ],
)
def test_only_results_are_read_as_results(text, whens, values):
    assert (typed(text).whens, typed(text).values[:, 0].tolist()) == (whens, values)


def test_what_is_passed_over_is_named():
    pasted = split(lines("CA 125 / 30 (0-35) / 35"), [""])
    assert ([row.cells for row in pasted.rows], pasted.passed_over) == ([("30",), ("35",)], ["CA 125", "(0-35)"])


@pytest.mark.parametrize(
    ("text", "wanted", "message"),
    [
        ("1.2 / undetectable / 1.4", PSA, "Row 2: “undetectable” is not one result"),
        ("1,234 5", PSA, "could be 1.2340 or 1234"),
        ("950 / 1.020", PSA, "could be 1.02 or 1020"),
        ("2.2 / 1,200", PSA, "could be 1.2 or 1200"),
        ("12,15", PSA, "one result or two"),
        ("1.1 1..4", PSA, "not a number"),
        ("1.1 / 3 U/L", PSA, "is in U/L, not in ng/mL"),
        ("AFP 5", PSA, "“AFP 5” is not one result for PSA"),
        ("01/02/2024 3 / 02/01/2024 4", PSA, "more than one way"),
        ("2024-01-01 3 / 4", PSA, "Row 2: Give a date for each"),
        ("2024-01-01 3 4", PSA, "not one result"),
        ("62 120 / 63 130", PSA, "not one result"),
        ("2021 1.1 2022 1.4", PSA, "may be a year"),
        ("4 Mar 2024", PSA, "has no result"),
        ("1 " * 201, PSA, "at most 200"),
        ("2024 5 30 / 2024 45 30", PANEL, "Row 2: “2024” is there twice"),
        ("2022 0 30 / 2023 5 30 / 2024 6 30", PANEL, "Row 1: “0” has no logarithm"),
        ("2023 5 ng/mL / 2024 950 pg/mL", AFP, "but others are in ng/mL"),
        ("2024 5", Wanted(("PSA",), timed=True, by_age=True), "Give the age"),
        ("2024 5", PANEL, "not one result for AFP"),
    ],
)
def test_what_is_unclear_is_asked_about(text, wanted, message):
    with pytest.raises(InputError, match=message):
        typed(text, wanted)


def test_a_year_that_may_come_first_is_asked_about():
    text = "23-11-05 2 / 24-03-15 3 / 22-06-28 1"
    with pytest.raises(InputError, match="more than one way"):
        typed(text)
    assert typed(text, order="ymd").values[:, 0].tolist() == [1, 2, 3]


@pytest.mark.parametrize(
    "text", ["DCP 30 AFP 45", "2024 45 30", "date DCP AFP / 2024 30 45", "1 Mar 2024 / DCP 30 / AFP-L3 10% / AFP 45"]
)
def test_a_value_goes_to_the_marker_that_it_names(text):
    assert typed(text, PANEL).values.tolist() == [[45, 30]]


def test_a_setting_is_read_by_the_same_grammar():
    assert [typed_number(text) for text in ("1,5", "1 200", "1.200")] == [1.5, 1200, 1.2]
    with pytest.raises(InputError, match=r"could be 1\.2 or 1200"):
        typed_number("1,200")


def test_values_stay_with_the_marker_that_they_were_typed_for():
    text = lines("2023 5 / 2024 45")
    changed = Sheet().updated(text, AFP, {}).updated(text, DCP, {})
    assert (read_rows(changed.rows, DCP).problems.keys(), changed.pasted.unnamed) == ({(0, 0), (1, 0)}, ["DCP"])
    assert read_rows(changed.updated(text, DCP, {"DCP": "AFP"}).rows, DCP).values.tolist() == [[5], [45]]
    both = Sheet().updated(text, AFP, {}).updated(text, PANEL, {}).updated(lines("2023 5 30 / 2024 45"), PANEL, {})
    assert both.rows == (("2023", ("5", "30")), ("2024", ("45", "")))
    assert read_rows(changed.updated(lines("2023 30 / 2024 31"), DCP, {}).rows, DCP).values.tolist() == [[30], [31]]


def test_a_row_keeps_its_id_and_correction_until_the_patient_changes():
    first = Sheet().updated(lines("1.1 / undetectable / 9"), PSA, {})
    first = first.replace(rows=[first.rows[0], Row("", ("<0.1",)), first.rows[2]])
    older = first.updated(lines("0.9 / 1.1 / undetectable / 9.5"), PSA, {})
    assert (older.ids[1:], older.rows[2].cells) == (first.ids, ("<0.1",))
    assert not set(older.updated(lines("2 / 3 / 4 / 9.5"), PSA, {}).ids) & set(older.ids)


PIECES = (
    "1.1|12|950,5|1.020|0|-|<|2024|2024-03-01|03/04/21|Mar|PSA|AFP|DCP|free|ng/mL|pg/mL|%|H|(|)|ref|age|:|,|;|\t|\n|٣|e"
)


@settings(max_examples=150, deadline=None, derandomize=True)
@given(st.lists(st.sampled_from([*PIECES.split("|"), " ", " "]), max_size=14), st.sampled_from([PSA, PANEL]))
def test_any_text_gives_rows_and_either_results_or_a_place_to_correct(pieces, wanted):
    rows = split(" ".join(pieces), wanted.markers, wanted.timed).rows
    found = read_rows(rows, wanted)
    assert all(row < len(rows) for row, _ in found.problems)
    assert found.problems or not (found.values <= 0).any()
    assert found.problems or not (np.diff(found.years) <= 0).any()


@pytest.mark.parametrize(("when", "years"), [("age 62", 62), ("62,5 yrs", 62.5), ("6 months", None), ("week 9", None)])
def test_a_time_in_another_unit_does_not_pass_for_years(when, years):
    typed = read_rows([Row("0", ("1.2",)), Row(when, ("1.4",))], Wanted(("AFP",), timed=True))
    assert (None if typed.problems else typed.years[1]) == years
