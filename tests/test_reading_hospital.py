"""The faults of real exports, one to a file. Each gives the reference's cohort, at once or after its answers."""

import json
import shlex

import numpy as np
import pandas as pd
import pytest

from sojourn import engine
from sojourn.engine.cli.parser import execute
from sojourn.engine.cohort.cells import Question
from sojourn.engine.cohort.scale import shown_values
from sojourn.engine.screening.rules import RuleSettings, fit_rule

from .samples import INPUTS

pytestmark = pytest.mark.filterwarnings("ignore::sojourn.engine.base.errors.SetAsideWarning")
HOSPITAL = INPUTS / "hospital"
AS_THEY_ARE = """already-logged.csv days-before-diagnosis.csv flag-in-cell.csv flagged-marker-ignored.csv
id-empty-column.csv label-row.xlsx merged-header.xlsx merged-id.xlsx no-status-column.csv redcap-repeat-instance.csv
sas-datetime16.csv time-to-dx-as-end.csv time-unit-mo.csv time-unit-yrs-days.csv two-end-columns.csv
units-equivalent.csv utf8-signs.csv wide-brackets.csv"""
ASKED = {  # what the question names, and the answers
    "adam-locf.csv": ("“LOCF” in column “DTYPE” are copies.*row 55", {"only": {"DTYPE": ""}}),
    "date-1900.csv": ("“1900-01-01” on row 7", {"read_as": {"1900-01-01": "2018-10-07"}}),
    "excel-half-swapped.xlsx": ("“2016-12-09” on row 3.*swapped", {"swapped_dates": "yes"}),
    "negative-typo.csv": ("“-2.7” on row 7", {"read_as": {"afp:-2.7": 2.7}}),
    "padded-results.csv": ("“0040012” on row 2.*leading zeros", {"similar_ids": "same"}),
    "status-censored.csv": ("“censored”, it is not clear that “1” means a case", {"case": "0"}),
    "status-y-or-blank.csv": ("6 of 9 people would be lost.*no status", {"control": ""}),
    "tests-averaged.csv": ("“ALT” in column “lab_name”.*another test", {"analyte": "lab_name", "markers": ["AFP"]}),
    "time-unit-unnamed.csv": ("“time” names no unit", {"time_unit": "months"}),
    "two-case-labels.csv": ("“HCC \\(confirmed\\)” on row 51", {"case": ["HCC", "HCC (confirmed)"]}),
    "units-column-name.csv": ("“ng/mL” on row 2 and “ng/L” on row 5", {"units": "ng/mL"}),
}


def load(name, **answers):
    return engine.load(HOSPITAL / name, people=HOSPITAL / "padded-people.xlsx" if "padded" in name else None, **answers)


def visits(reading):
    """Each visit's status, time to the end and first marker, in an order that no ID decides."""
    cohort, marker = reading.cohort, reading.cohort.markers[0]
    values = shown_values(cohort, marker.name)
    rows = zip(cohort.is_case_visit, cohort.lag, np.exp(values) if marker.transform == "none" else values, strict=True)
    return np.array(sorted(rows, key=lambda row: (row[0], round(row[2], 2), row[1])))


@pytest.fixture(scope="module")
def reference():
    return pytest.approx(visits(load("reference.csv")), abs=1e-3)


def test_the_reference_has_its_known_figures():
    fitted = fit_rule(RuleSettings(kind="peb", markers=["afp"]), load("reference.csv").cohort).parameters()
    assert list(fitted.values()) == pytest.approx([1.4085, 1.5354, 0.0952], abs=5e-5)


@pytest.mark.parametrize("name", AS_THEY_ARE.split())
def test_a_file_that_the_data_explain_needs_no_answer(name, reference):
    assert visits(load(name)) == reference


@pytest.mark.parametrize("name", ASKED)
def test_a_doubtful_file_is_asked_about_and_then_read(name, reference):
    with pytest.raises(Question, match=ASKED[name][0]):
        load(name)
    assert visits(load(name, **ASKED[name][1])) == reference


def test_a_missing_end_is_the_last_visit():
    found, expected = load("stata-missing-date.csv").cohort, load("reference.csv").cohort
    assert found.results.tolist() == expected.results.tolist()
    assert found.end[found.is_case].tolist() == expected.end[expected.is_case].tolist()
    assert found.end[0] == found.time[found.first_visit[1] - 1] < expected.end[0]


def test_copies_of_a_result_average_to_exactly_that():
    assert visits(load("ties-broken-by-repeats.csv")).tolist() == visits(load("ties-reference.csv")).tolist()


def test_words_that_stand_for_results_are_never_dropped_unasked():
    with pytest.raises(Question, match="“Not detected” on row 9 and “Above range” on row 26"):
        load("above-range.csv")
    reading = load("above-range.csv", read_as={"not detected": 2.5, "Above range": 40})
    expected = np.clip(load("reference.csv").cohort.results, 2.5, 40)
    assert reading.cohort.results.tolist() == expected.tolist()
    assert "afp: “Above range” is read as 40" in set(reading.audit.reason)


@pytest.mark.parametrize(
    ("name", "message", "answers", "rows"),
    [
        ("short-row.csv", "fewer cells than column names on row 7", {"short_rows": "skip"}, {7}),
        (
            "formula-no-value.xlsx",
            "“formula with no saved value” on row 51",
            {"read_as": {"formula with no saved value": "missing"}},
            {51, 52, 53, 54},
        ),
    ],
)
def test_rows_that_cannot_be_read_are_left_out_only_when_the_user_says(name, message, answers, rows):
    with pytest.raises(Question, match=message):
        load(name)
    reading = load(name, **answers)
    assert (set(reading.audit.row), reading.counts["visits"]) == (rows, 53 - len(rows))


@pytest.mark.parametrize("name", ["adam-locf.csv", "status-y-or-blank.csv", "units-column-name.csv", "short-row.csv"])
def test_the_command_line_takes_the_answer_that_it_suggests(name, capsys):
    assert execute(["check", str(HOSPITAL / name)]) == 2
    answer = capsys.readouterr().err.split(" (--")[-1].split(" or --")[0]
    assert execute(["check", str(HOSPITAL / name), "--json", *shlex.split(f"--{answer}")]) == 0
    assert json.loads(capsys.readouterr().out)["people"] == 9


@pytest.fixture(scope="module")
def plain():
    frame = pd.read_csv(HOSPITAL / "reference.csv")
    return frame.assign(number=frame.groupby("id").cumcount() + 1), frame.drop_duplicates("id")


def with_other_test(rows, **other):
    return pd.concat([rows, rows.assign(**other)]).sort_index(kind="stable")


def test_a_cdisc_lb_domain_loads_with_the_answers_in_the_docs(plain, reference):
    rows, people = plain
    lb = pd.DataFrame({"STUDYID": "S1", "DOMAIN": "LB", "USUBJID": "S1-" + rows.id, "LBSEQ": rows.number})
    lb = lb.assign(LBTESTCD="AFP", LBORRES=rows.afp * 1000, LBORRESU="ng/L", LBSTRESN=rows.afp, LBSTRESU="ug/L")
    lb = lb.assign(VISITNUM=rows.number, LBDTC=rows.date + "T08:30")
    lb.loc[:5, "LBORRES"], lb.loc[:5, "LBORRESU"] = rows.afp[:6], "ng/mL"
    adtte = pd.DataFrame({"STUDYID": "S1", "USUBJID": "S1-" + people.id, "ADT": people.end, "CNSR": 1 - people.status})
    answers = {"analyte": "LBTESTCD", "value": "LBSTRESN", "markers": ["AFP"], "status": "CNSR", "case": "0"}
    lb = with_other_test(lb, LBTESTCD="ALT", LBSTRESN=40 + rows.number % 3, LBSTRESU="U/L")
    assert visits(engine.load(lb, people=adtte, **answers)) == reference


def test_an_adlb_data_set_loads_with_the_answers_in_the_docs(plain, reference):
    rows, people = plain
    adlb = pd.DataFrame({"STUDYID": "S1", "USUBJID": "S1-" + rows.id, "SUBJID": rows.id, "PARAMCD": "AFP"})
    adlb = adlb.assign(AVISITN=rows.number, ADT=rows.date, AVAL=rows.afp, DTYPE="")
    adlb = pd.concat([adlb, adlb.tail(1).assign(ADT="2017-01-01", DTYPE="LOCF")])
    adtte = pd.DataFrame({"USUBJID": "S1-" + people.id, "ADT": people.end, "CNSR": 1 - people.status})
    adtte = with_other_test(adtte.assign(PARAMCD="TTHCC"), PARAMCD="OS", CNSR=1)
    answers = {"analyte": "PARAMCD", "value": "AVAL", "status": "CNSR", "case": "0"}
    event = {"PARAMCD (people table)": "TTHCC"}
    with pytest.raises(Question, match="“LOCF” in column “DTYPE”"):
        engine.load(adlb, people=adtte, only=event, **answers)
    assert visits(engine.load(adlb, people=adtte, only=event | {"DTYPE": ""}, **answers)) == reference


def test_an_omop_measurement_table_loads_with_the_answers_in_the_docs(plain, reference):
    rows, people = plain
    table = pd.DataFrame({"measurement_id": rows.index, "person_id": rows.id.str[1], "measurement_concept_id": 3009306})
    table = table.assign(measurement_date=rows.date, measurement_datetime=rows.date + " 08:30:00")
    table = table.assign(value_as_number=rows.afp, unit_concept_id=8842, visit_occurrence_id=rows.index + 500)
    table = with_other_test(table, measurement_concept_id=3006923, value_as_number=40.0, unit_concept_id=8645)
    ends = {"condition_start_date": people.end.where(people.status == 1), "observation_period_end_date": people.end}
    answers = {"analyte": "measurement_concept_id", "define": {"AFP": "3009306"}, "status": "condition_start_date"}
    answers["markers"] = ["AFP"]
    found = engine.load(table, people=pd.DataFrame({"person_id": people.id.str[1]} | ends), **answers)
    assert (found.cohort.marker_names, visits(found)) == (("AFP",), reference)
