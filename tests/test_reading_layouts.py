"""Wide files, one row per result, a people table, workbooks and DataFrames."""

import io
import json
from datetime import date

import numpy as np
import pandas as pd
import pytest

from sojourn.engine.base.errors import InputError
from sojourn.engine.cli.parser import execute
from sojourn.engine.cohort.audit import every_row
from sojourn.engine.cohort.build import build_cohort
from sojourn.engine.cohort.columns import Columns
from sojourn.engine.cohort.data import Design
from sojourn.engine.cohort.guess import guess_columns
from sojourn.engine.cohort.table import table_from_frame

from .helpers import read
from .samples import CLEAN, INPUTS, NAMES, PEB, PEOPLE, TYPED, assert_is_the_cohort
from .workbooks import workbook

WIDE = (INPUTS / "wide.csv").read_text(encoding="utf-8")
RESULTS = (INPUTS / "lab-results.csv").read_text(encoding="utf-8")
VISITS = "id,time,y\na,0,1\na,1,2\nb,0,3\nb,1,4\n"


def places(reading):
    return {finding.reason: list(finding.places()) for finding in reading.findings}


@pytest.mark.parametrize(
    "options",
    [
        "clean.csv",
        "excel-german.csv --id Patient --time Datum --status HCC --case ja --control nein --end Ende",
        "clinic-ledger.csv --id Ref --marker AFP --status Group",
        "lab-results.csv --people lab-people.csv --id id --time date --analyte test --value result --marker AFP "
        "--status status --end end --validate lab-results.csv",
        "wide.csv --id id --time date --marker afp --status status --end end --validate wide.csv",
        "ambiguous-dates.csv --date-order dmy",
    ],
    ids=lambda options: options.split()[0],
)
def test_the_command_line_reads_each_layout(options, monkeypatch, capsys):
    monkeypatch.chdir(INPUTS)
    assert execute(["screen", *options.split(), "--rule", "peb", "--folds", "1", "--json"]) == 0
    result = json.loads(capsys.readouterr().out)["results"][0]
    assert [result["parameters"][name] for name in ("mean", "between", "within")] == PEB
    assert result["windows"]["any"]["cases"] == 10


@pytest.mark.parametrize(
    "name",
    [
        lambda stem, n: f"{stem}_{n}",
        lambda stem, n: f"{stem.upper()} {n}" + " (ng/mL)" * (stem == "afp"),
        lambda stem, n: f"Visit {n}: {stem.replace('afp', 'CA19-9')}",
        lambda stem, n: f"{stem.replace('afp', 'ca125')}_v{n}",
        lambda stem, n: f"{stem}_{6 * n - 6 or 'baseline'}",
        lambda stem, n: f"{stem}.{n - 1}" if n > 1 else stem,
        lambda stem, _: stem,
    ],
    ids=["afp_1", "units", "number first", "digits in the stem", "baseline", "as R and pandas rename", "repeated"],
)
def test_a_wide_file_is_known_however_its_visits_are_numbered(name):
    header = ",".join(["id", "status", "end", *(name(stem, n) for stem in ("date", "afp") for n in range(1, 9))])
    assert_is_the_cohort(read(header + WIDE[WIDE.index("\n") :]).cohort)


def test_the_audit_of_a_wide_file_gives_row_and_visit():
    reading = read("Title\nid,status,end,t1,y1,t2,y2\na,1,2,0,<1,3,9\n\nb,0,3,0,2,,\nc,0,3,,,,\nd,0,3,0,1,,5\n")
    assert places(reading) == {
        "The row has no marker value": ["6 (visit 1)"],
        "The visit has no time": ["7 (visit 2)"],
        "The visit is at or after diagnosis": ["3 (visit 2)"],
        "y: “<x” or “>x” is read as x": ["3 (visit 1)"],
    }
    assert every_row(reading.findings)[["row", "visit"]].to_numpy().tolist() == [[3, 1], [3, 2], [6, 1], [7, 2]]


def test_the_numbers_in_a_wide_files_names_can_be_its_times():
    text = "id,status,y_0,y_6\na,0,1,2\nb,0,3,4"
    assert read(text, layout="wide", time="(visit number)", time_unit="months").cohort.time.tolist() == [0, 0.5] * 2


def test_results_and_people_need_no_help():
    reading = read(RESULTS.replace("AFP", "afp", 5), people=PEOPLE)
    assert_is_the_cohort(reading.cohort)
    others = [row for row, line in enumerate(RESULTS.splitlines(), 1) if "ALT" in line]
    assert [(one.reason, list(one.rows)) for one in reading.findings] == [
        ("The result is of another test: “ALT”", others)
    ]


def test_the_results_of_one_day_make_one_visit():
    text = "id,t,test,value,status\na,0,CA 125,1,0\na,0,HE4,20,0\na,1,ca-125,2,0\na,1,HE4,30,0\na,1,Note,ok,0"
    cohort = read(text).cohort
    assert (cohort.marker_names, cohort.result_visit.tolist()) == (("CA 125", "HE4"), [0, 0, 1, 1])
    np.testing.assert_array_equal(cohort.results, [[1, np.nan], [np.nan, 20], [2, np.nan], [np.nan, 30]])


def test_a_long_file_sorted_by_test_shows_all_its_markers():
    rng = np.random.default_rng(2)
    rows = [(i, t, test, rng.lognormal(), 0) for test in ("AFP", "DCP") for t in range(4) for i in range(3000)]
    assert read(pd.DataFrame(rows, columns=["id", "t", "test", "result", "status"])).columns.markers == ("AFP", "DCP")


def test_the_audit_gives_the_rows_of_both_tables():
    reading = read(VISITS, people="Register\nPatient;status;end\nz;0;4\nA;1;0,5\nA;1;0,5\n")
    assert (reading.cohort.ids.tolist(), reading.cohort.end.tolist()) == (["a"], [0.5])
    assert every_row(reading.findings)[["table", "row", "reason"]].to_numpy().tolist() == [
        ["main", 3, "The visit is at or after diagnosis"],
        ["main", 4, "The person is not in the people table"],
        ["main", 5, "The person is not in the people table"],
        ["people", 3, "People table: the person has no results"],
    ]


def test_one_tables_dates_do_not_settle_the_others():
    visits, people = "id,date,y\na,01/20/2020,1\na,02/20/2020,2", "id,status,end\na,1,01/04/2020"
    with pytest.raises(InputError, match="“01/04/2020” on row 2 of the people table could be day first"):
        read(visits, people=people)
    cohort = read(visits, people=people, date_order="dmy").cohort
    assert cohort.as_written(np.r_[cohort.time, cohort.end]).tolist() == ["2020-01-20", "2020-02-20", "2020-04-01"]


@pytest.mark.parametrize(
    ("content", "options", "message"),
    [
        (VISITS, {"people": "id,status\na,0\nb,0\na,1"}, "listed more than once: “a” on row 2 of the people.*row 4"),
        (VISITS, {"people": "id,status\nx,0\ny,0", "status": "status"}, "None of the file's IDs is in column “id”"),
        (VISITS, {"people": "id,status,end\nb,0,3\na,1,"}, "for the case on row 3 of the people table"),
        (VISITS + ",2,5", {"people": "id,status\na,0\nb,0"}, "“id” is empty on row 6"),
        (WIDE.replace("2.9", "2..9", 1), {}, "“2..9” on row 3"),
        (WIDE, {"time": "end"}, "“end” does not repeat for each visit"),
        (CLEAN, {"layout": "wide"}, "No columns repeat"),
        (CLEAN, {"layout": "results"}, "another for its result"),
        (RESULTS, {"markers": ["PSA"]}, "no column “PSA”.*“AFP” and “ALT”"),
        (
            "id,t,test,result,unit,status\na,0,AFP,1,ng/mL,0\na,1,AFP,2,kU/L,0",
            {},
            "more than one unit.*“ng/mL” on row 2 and “kU/L” on row 3",
        ),
        (workbook(Visits=[NAMES, *TYPED]), {"sheet": "Data"}, "no sheet “Data”. Choose one of “Visits”"),
        (workbook(Visits=[]), {}, "holds no table"),
        (workbook(Visits=[NAMES, *TYPED])[:900], {}, "damaged workbook"),
        (b"\xd0\xcf\x11\xe0" + bytes(99), {}, "old or password-protected"),
    ],
    ids=lambda value: value if isinstance(value, str) and "\n" not in value else "",
)
def test_a_layout_that_does_not_fit_gets_its_cause_and_place(content, options, message):
    with pytest.raises(InputError, match=message):
        read(content, **options)


def test_a_workbook_gives_its_largest_sheet_or_the_one_named():
    as_text = [[id, str(day), f" {afp}", str(status), end] for id, day, afp, status, end in TYPED[::2]]
    book = workbook(Notes=[["Made", "today"]], Some=[NAMES, *TYPED[:7]], All=[NAMES, *as_text, *TYPED[1::2]])
    assert_is_the_cohort(read(book).cohort)
    assert read(book, sheet="some").cohort.counts["visits"] == 7


def test_a_sheets_rows_keep_their_numbers():
    rows = [[], [None, "Title"], [None, *NAMES], *([None, 12, date(2020, 1, day), day, 0, None] for day in (1, 2))]
    reading = read(workbook(Data=[*rows, [], [None, 12, None, 3, 0, None]]))
    assert (reading.cohort.ids.tolist(), places(reading)) == (["12"], {"The visit has no time": ["7"]})


def test_a_real_number_is_never_read_as_thousands():
    with pytest.raises(InputError, match="cannot be read as numbers: “2,5” on row 3"):
        read(workbook(Data=[["id", "t", "y", "status"], ["a", 0, 1.234, 0], ["a", 1, "2,5", 0]]), markers=["y"])


def test_a_dataframe_is_read_like_a_file():
    frame = pd.read_csv(io.StringIO(CLEAN), dtype={"id": str}, keep_default_na=False, parse_dates=["date", "end"])
    frame.loc[222] = ["007", pd.NaT, 1.0, 0, pd.NaT]
    table = table_from_frame(frame.astype({"status": bool, "id": "category", "afp": "Float64"}).set_index("id"))
    reading = build_cohort(table, guess_columns(table, Columns()), Design())
    assert_is_the_cohort(reading.cohort)
    assert places(reading) == {"The visit has no time": ["222"]}
