"""`--validate`: the second cohort never silently takes the first's people or sheet."""

import json

import pandas as pd
import pytest

from sojourn.engine.cli.parser import execute

from .helpers import small_study
from .workbooks import workbook

# Their people are numbered alike.
FIRST, SECOND = (small_study(seed, cases=cases).drop(columns="sex") for seed, cases in ((1, 12), (2, 20)))


def visits(study):
    return study[["id", "time", "a"]]


def people(study):
    return study[["id", "status", "end"]].drop_duplicates()


def rows(frame):
    return [list(frame.columns), *frame.astype(object).to_numpy().tolist()]


@pytest.fixture
def screen(tmp_path, monkeypatch, capsys):
    """Saves the tables as CSV files, and gives the results or else the message."""

    def screen(options, **tables):
        for name, table in tables.items():
            table.to_csv(f"{name}.csv", index=False)
        code = execute(["screen", *options.split(), "--marker", "a", "--resamples", "20", "--json"])
        output = capsys.readouterr()
        return output.err if code else json.loads(output.out)

    monkeypatch.chdir(tmp_path)
    return screen


@pytest.fixture
def expected(screen):
    found = screen("first.csv --validate second.csv", first=FIRST, second=SECOND)
    assert found["results"][0]["windows"]["any"]["cases"] == 20
    return found


def test_a_second_cohort_numbered_alike_needs_its_own_people_table(screen, expected):
    options = "one.csv --people listed.csv --validate two.csv"
    refusal = screen(options, one=visits(FIRST), listed=people(FIRST), two=visits(SECOND), own=people(SECOND))
    assert "In two.csv: The first cohort also has “p000” on row 2" in refusal
    assert screen(options + " --validate-people own.csv") == expected
    assert screen("first.csv --validate two.csv --validate-people own.csv") == expected


def test_one_people_table_serves_both_if_it_lists_everyone_apart(screen, expected):
    options, second = "one.csv --people listed.csv --validate two.csv", SECOND.assign(id="v" + SECOND.id)
    listed = people(pd.concat([FIRST, second]))
    assert screen(options, one=visits(FIRST), two=visits(second), listed=listed) == expected
    assert "The people table lacks “vp039”" in screen(options, listed=listed[:-1])


def test_the_second_cohorts_sheets_are_never_guessed(screen, expected, tmp_path):
    book = workbook(Training=rows(FIRST), Visits=rows(visits(SECOND)), People=rows(people(SECOND)))
    (tmp_path / "book.xlsx").write_bytes(book)
    options = "book.xlsx --sheet Training --validate book.xlsx"
    assert "second cohort (--validate-sheet)" in screen(options)
    options += " --validate-sheet Visits --validate-people book.xlsx"
    assert "second cohort (--validate-people-sheet)" in screen(options)
    assert screen(options + " --validate-people-sheet People") == expected


def test_real_values_in_the_first_cohort_say_nothing_of_codes_in_the_second(screen):
    gaps, options = SECOND.index.isin([3, 50, 90]), "first.csv --missing none --validate second.csv"
    emptied = screen(options, first=FIRST, second=SECOND.assign(a=SECOND.a.mask(gaps)))
    assert "(--validate-missing 9999 or" in screen(options, second=SECOND.assign(a=SECOND.a.mask(gaps, 9999)))
    assert screen(options + " --validate-missing 9999") == emptied


def test_options_for_a_second_cohort_need_its_file(screen):
    assert "Give the second cohort's file" in screen("first.csv --validate-sheet Later", first=FIRST)


def test_a_second_cohort_may_have_its_own_names_and_spellings(screen, expected):
    own = SECOND.assign(status=1 - SECOND.status, time=12 * SECOND.time, end=12 * SECOND.end).drop(columns="b")
    own = own.rename(columns={"id": "Patient", "time": "months", "status": "CNSR", "a": "AFP"})
    options = "first.csv --validate own.csv"
    assert "(--validate-marker)" in screen(options, own=own)
    assert "(--validate-case 0 or" in screen(options := options + " --validate-marker AFP")
    assert screen(options + " --validate-case 0") == expected
