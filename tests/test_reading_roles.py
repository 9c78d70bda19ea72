"""Guessing the roles, and reading IDs, ages and sex."""

from datetime import date

import numpy as np
import pandas as pd
import pytest

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.cells import Question
from sojourn.engine.cohort.scale import shown_values
from sojourn.engine.cohort.template import TEMPLATE
from sojourn.engine.policy.life_table import read_life_table

from .helpers import read
from .samples import HEADER, NAMES, TYPED, assert_is_the_cohort


@pytest.fixture
def clean():
    return pd.DataFrame(TYPED, columns=NAMES)


def ages(cohort):
    return cohort.time - cohort.birth[cohort.person]


def test_bookkeeping_is_given_no_role(clean):
    rng, days = np.random.default_rng(1), clean["date"].map(date.toordinal)
    extra = {
        "sample id": rng.permutation(len(clean)),
        "LIMS": 20_400_000 + rng.choice(900_000, len(clean), replace=False),
        "k": clean.groupby("id").cumcount(),
        "elapsed": days - days.groupby(clean["id"]).transform("min"),
        "year": [day.year for day in clean["date"]],
        "Weight (kg)": rng.uniform(50, 90, len(clean)),
        "last contact": date(2022, 1, 1),
        "smoker": clean["id"].str.endswith("1") * 1,
    }
    reading = read(pd.DataFrame(extra).join(clean.rename(columns={"end": "diagnosis date", "id": "patient id"})))
    assert (reading.columns.markers, reading.columns.end) == (("afp",), "diagnosis date")
    assert_is_the_cohort(reading.cohort)


def test_one_of_two_likely_outcomes_is_not_picked(clean):
    with pytest.raises(Question, match="“pca” and “smoker” could tell cases from controls"):
        read(clean.rename(columns={"status": "pca"}).assign(smoker=clean["id"].str.endswith("1") * 1))


def test_a_spreadsheets_serial_dates_are_days(clean):
    serial = {name: [(day - date(1899, 12, 30)).days for day in clean[name]] for name in ("date", "end")}
    assert read(clean.assign(**serial)).cohort.lag == pytest.approx(read(clean).cohort.lag)


@pytest.mark.parametrize(
    ("header", "second", "end"),
    [("id,week,y,status,end", 182 / 365.25, 210 / 365.25), ("id,month,y,status,end_years", 26 / 12, 30)],
)
def test_a_unit_in_a_name_is_not_ignored(header, second, end):
    cohort = read(header + "\na,0,1,0,30\na,26,2,0,30").cohort
    assert (cohort.time[1], cohort.end[0]) == pytest.approx((second, end))


def test_a_total_and_a_second_header_are_audited():
    reading = read(HEADER + "a,0,1,1,3\na,1,2,1,3\n" + HEADER + "b,0,3,1,3\nb,2,5,1,3\n\nTotal,3,11,4,12")
    assert reading.cohort.ids.tolist() == ["a", "b"]
    assert [(one.reason, one.rows) for one in reading.findings] == [
        ("The row repeats the column names", (4,)),
        ("The row is a total or an average", (8,)),
    ]


def test_ids_that_look_alike_are_asked_about():
    text = HEADER + "P 1,0,1,0,3\nP 1,1,2,0,3\np1,2,3,0,3"
    with pytest.raises(Question, match="“P 1” on row 2 and “p1” on row 4 differ only in letter case or spaces"):
        read(text)
    same = read(text, similar_ids="same")
    assert (same.cohort.ids.tolist(), same.findings[0].rows) == (["P 1"], (4,))
    assert read(text, similar_ids="different").cohort.ids.tolist() == ["P 1", "p1"]


@pytest.mark.parametrize(
    ("name", "cell", "first_age"),
    [
        ("DOB", "1945-01-15", 75),
        ("date of birth", "15/01/45", 75),
        ("born", "15-Jan-65", 55),
        ("birth year", "1945", 74.54),
        ("age at entry", "61", 61),
        ("age", "61", 61),
    ],
)
def test_age_comes_from_birth_or_entry(name, cell, first_age):
    cohort = read(f"id,date,y,status,{name}\na,2023-01-15,2,0,\na,2020-01-15,1,0,{cell}", covariates=["age"]).cohort
    assert ages(cohort) == pytest.approx([first_age, first_age + 3], abs=0.01)
    assert cohort.covariate("age") == pytest.approx(ages(cohort))


@pytest.mark.parametrize(
    ("cell", "options", "message"),
    [
        ("61", {"age": "x"}, "do not advance with the visit times"),
        ("1945-01-15", {"age": "x"}, "holds dates"),
        ("2031-01-15", {"age": "x", "age_kind": "birth"}, "“2031-01-15” on row 2.*would make someone -11 years old"),
    ],
)
def test_an_age_that_does_not_fit_is_asked_about(cell, options, message):
    with pytest.raises(Question, match=message):
        read(f"id,date,y,status,x\na,2020-01-15,1,0,{cell}\na,2023-01-15,2,0,{cell}", **options)


@pytest.mark.parametrize(
    ("written", "groups"),
    [
        ("M,male,F,Weiblich,U", "male,male,female,female,"),
        ("H,M", "male,female"),
        ("1,2.0,other", "1,2,other"),
    ],
)
def test_sex_is_read_in_any_usual_spelling(written, groups):
    rows = "".join(f"p{i},0,{i + 1},0,{sex}\n" for i, sex in enumerate(written.split(",")))
    assert ",".join(read("id,t,y,status,Gender\n" + rows, markers=["y"]).cohort.covariate("gender")) == groups


def test_the_template_needs_no_help():
    reading = read(TEMPLATE)
    cohort = reading.cohort
    assert (cohort.marker_names, cohort.stage.tolist(), list(cohort.covariates)) == (("AFP",), [0, 1], ["age", "sex"])
    assert (ages(cohort)[0], reading.findings) == (pytest.approx(63.73, abs=0.01), ())


def test_a_year_of_birth_is_not_read_as_a_spreadsheets_day_number():
    with pytest.raises(InputError, match="“born” holds years, but the visits are numbers of days"):
        read("id,date,y,status,born\na,42000,1,0,1955\na,42400,2,0,1955", markers=["y"], age="born", age_kind="birth")


def test_the_tests_name_is_not_guessed_to_be_the_person():
    with pytest.raises(InputError, match="identifies the person"):
        read("date,test,result\n2020-01-01,AFP,1\n2020-01-02,AFP,2\n2020-01-03,ALT,2")


@pytest.mark.parametrize(
    ("extra", "renamed", "role", "expected"),
    [
        ("patient_type", {"id": "study_id"}, "id", "study_id"),
        ("group", {"status": "cancer"}, "status", "cancer"),
        ("order date", {"date": "collection date"}, "time", "collection date"),
    ],
)
def test_the_first_likely_column_does_not_beat_a_better_one(clean, extra, renamed, role, expected):
    values = clean["date"].map(lambda day: day.replace(day=1)) if "date" in extra else clean["id"].str.len() % 2
    reading = read(values.to_frame(extra).join(clean.rename(columns=renamed)))
    assert getattr(reading.columns, role) == expected
    assert_is_the_cohort(reading.cohort)


@pytest.mark.parametrize("name", ["CNSR", "alive", "cancer_free", "gesund", "group"])
def test_a_status_that_may_be_the_wrong_way_round_is_asked_about(clean, name):
    swapped = clean.assign(status=1 - clean["status"]).rename(columns={"status": name})
    with pytest.raises(Question, match="not clear that “1” means a case"):
        read(swapped)
    assert_is_the_cohort(read(swapped, case="0").cohort)


def test_a_ratio_is_taken_at_each_visit_in_any_layout():
    by_visit = "id,t,free,total,status\na,0,1,4,0\na,1,3,6,0\na,2,2,,0"
    by_result = "id,t,test,result,status\na,0,free,1,0\na,1,total,6,0\na,0,total,4,0\na,1,free,3,0\na,2,free,2,0"
    for text in (by_visit, by_result):
        for options in ({"markers": ["free/total"]}, {"markers": ["share"], "define": {"share": "Free / total"}}):
            reading = read(text, **options)
            assert shown_values(reading.cohort, options["markers"][0]).tolist() == [0.25, 0.5]
            assert [one.reason for one in reading.findings] == ["The visit lacks a part of the ratio"]


@pytest.mark.parametrize(
    ("header", "cells", "years"),
    [
        ("AFP baseline,AFP 6m,AFP 1y", "1,2,3", [0, 0.5, 1]),
        ("1st AFP,1st year,2nd AFP,2nd year,third AFP,third year", "1,0,2,2,3,3", [0, 2, 3]),
    ],
)
def test_a_wide_file_is_known_by_times_or_ordinals_in_its_names(header, cells, years):
    cohort = read(f"id,status,{header}\na,0,{cells}").cohort
    assert (cohort.time.tolist(), cohort.results[:, 0].tolist()) == (years, [1, 2, 3])


@pytest.mark.parametrize("header", ["Age (years)", "x", "Alter"])
def test_a_life_tables_ages_are_found_under_any_name(header):
    table = read_life_table(pd.DataFrame({"year": 2020, header: ["50", "51", "52+"], "qx": [0.1, 0.2, 1]}), "male")
    assert (table.first_age, table.qx) == (50, (0.1, 0.2, 1))
