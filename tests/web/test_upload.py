"""Each layout on the upload page, with its questions and corrections."""

import pandas as pd
from playwright.sync_api import expect

from ..samples import HEADER, INPUTS, NAMES, TYPED
from ..workbooks import workbook

THE_COHORT = "40people10cases30controls222visits"


def question_at(user, label):
    return user.page.locator(".mantine-InputWrapper-root", has_text=label).get_by_role("alert")


def test_a_people_table_is_joined_kept_and_can_be_changed(user, tmp_path):
    user.drops(INPUTS / "lab-results.csv")
    user.sees("Choose the column that tells cases from controls")
    (tmp_path / "empty.csv").write_text("")
    user.sends("Add a people table", tmp_path / "empty.csv")
    user.sees("The file holds no table")
    (tmp_path / "people.csv").write_bytes((INPUTS / "lab-people.csv").read_bytes() + b"P99,0,01-Jan-2020\n")
    user.sends("Add a people table", tmp_path / "people.csv")
    user.sees(THE_COHORT)
    user.saves()
    audit = pd.read_csv(user.downloads("Download the audit"))
    assert audit.groupby("table")["row"].min().to_dict() == {"main": 3, "people": 42}

    user.clicks("Change columns or design")
    user.sees("People table41 rows")
    user.page.get_by_role("textbox", name="Markers", exact=True).press("ArrowDown")
    user.clicks("ALT", "option")
    user.page.keyboard.press("Escape")
    user.sees("Scale of ALT")
    user.saves("Matched case-control")
    user.sees("2 markers")
    user.clicks("Change columns or design")
    user.clicks("Remove the people table")
    user.sees("Choose the column that tells cases from controls")


def test_layout_and_sheet_are_guessed_and_can_be_changed(user, tmp_path):
    user.drops(INPUTS / "wide.csv")
    user.sees(THE_COHORT)
    user.chooses("Each row holds", "One visit")
    user.sees("Scale of afp_1")
    user.chooses("Each row holds", "One person")
    user.sees(THE_COHORT)
    user.saves()
    user.clicks("Change columns or design")
    user.sees("Check the columns")
    user.sees(THE_COHORT)

    (tmp_path / "book.xlsx").write_bytes(workbook(Notes=[["Hello"]], Few=[NAMES, *TYPED[:7]], All=[NAMES, *TYPED]))
    user.drops(tmp_path / "book.xlsx")
    user.sees(THE_COHORT)
    user.chooses("Sheet", "Notes")
    user.sees("The file holds no table")
    user.chooses("Sheet", "Few")
    user.sees("7visits")
    user.saves()
    user.clicks("Change columns or design")
    user.sees("7 rows and 5 columns")


def test_a_question_stands_beside_its_answer(user, tmp_path):
    user.drops(INPUTS / "ambiguous-dates.csv")
    expect(question_at(user, "Dates such as")).to_contain_text("“03/04/2016” on row 2")
    user.chooses("Dates such as 03/04/2020", "Day first")
    user.sees(THE_COHORT)
    expect(question_at(user, "Dates such as")).to_have_count(0)

    user.drops(INPUTS / "excel-german.csv")
    expect(question_at(user, "mean a case").first).to_contain_text("“nein” on row 4")
    user.chooses("Outcomes that mean a case", "ja")
    user.sees(THE_COHORT)

    (tmp_path / "ids.csv").write_text(HEADER + "A,0,1,0,3\nA,1,2,0,3\na,2,3,0,3")
    user.drops(tmp_path / "ids.csv")
    user.chooses("IDs such as P01 and p01", "The same person")
    user.sees("The ID is read as it was first spelled")
    expect(user.page.get_by_role("textbox", name="IDs such as")).to_be_visible()


def test_other_files_give_their_cohort_or_their_fault(user):
    user.drops(INPUTS / "clinic-ledger.csv")
    user.sees(THE_COHORT)
    user.drops(INPUTS / "status-conflict.csv")
    user.sees("Person “007” has two values in column “status”: “0” on row 2 and “1” on row 3")
    user.opens("Cohorts")
    user.sends("Choose a", user.downloads("Download a template"))
    user.sees("2people1cases1controls6visits")


def test_a_question_is_answered_with_one_click_and_the_answer_can_be_undone(user):
    user.drops(INPUTS / "hospital" / "tests-averaged.csv")
    user.clicks("Read only “AFP”")
    user.sees("9people3cases6controls53visits")
    user.page.get_by_role("textbox", name="Read only the rows with").press("Backspace")
    user.clicks("Each is a test of its own")
    user.sees("Scale of ALT")
    user.page.get_by_role("textbox", name="Ratios of markers").click()
    user.clicks("AFP/ALT", "option")
    user.sees("Scale of AFP/ALT")
    user.saves()
    user.sees("3 markers")
    user.page.go_back()
    user.sees("If you saved it, it is among your cohorts")


def test_corrections_outlast_a_people_table_from_another_sheet_and_a_reload(user, tmp_path):
    visits = [["id", "date", "afp", "dcp"], *([id, day, afp, 2 * afp] for id, day, afp, *_ in TYPED)]
    people = [["id", "status", "end"], *{id: [id, status, end] for id, _, _, status, end in TYPED}.values()]
    (tmp_path / "book.xlsx").write_bytes(workbook(Visits=visits, People=people))
    user.drops(tmp_path / "book.xlsx")
    user.chooses("Scale of afp", "Box-Cox")
    user.page.get_by_role("textbox", name="Markers", exact=True).press("Backspace")
    expect(user.page.locator("main")).not_to_contain_text("Scale of dcp")
    user.clicks("Use sheet “People”")
    user.sees(THE_COHORT)
    user.page.reload()
    user.sees(THE_COHORT)
    user.saves()
    user.sees("1 marker (afp: box-cox)")
