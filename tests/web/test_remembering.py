"""No page forgets: a reload, Back, a bookmark, the menu and every button keep what was chosen."""

import json
import re

import pandas as pd
from playwright.sync_api import expect

from sojourn.engine.api import example

from ..helpers import small_study, stored
from .driving import PATIENCE

# Every control that a page shows, unless it writes to the address.
_UNKEPT = """() => [...document.querySelectorAll("main :is(input, textarea, [role=slider], [role=tab])")]
    .filter(one => one.offsetParent && !one.closest(`[id*='"kept"']`)).map(one => one.id || one.closest("[id]").id)"""


def is_the_same_again(user, check):
    """After a reload, a way round by the menu, Back, and from a bookmark in a new tab."""
    name = user.page.locator("h1").inner_text()
    check()
    user.page.reload()
    check()
    user.opens("Fits")
    user.opens(name)
    check()
    user.opens("Fits")
    user.page.go_back()
    check()
    first, user.page = user.page, user.page.context.new_page()
    user.page.goto(first.url)
    check()
    user.page.close()
    user.page = first


def test_screening_follows_the_user_to_frozen_rules_patient_and_report(user, workspace, tmp_path):
    for name, seed in (("second", 2), ("first", 1)):
        small_study(seed, people=400, cases=150).to_csv(file := tmp_path / f"{name}.csv", index=False)
        cohort = stored(workspace, file)
    user.goes_to(f"/screening?cohort={cohort}")
    user.slides("False-positive rate", "Home")
    user.slides("Variance ratio", "End")
    user.chooses("Count flags in", "24 months")
    user.chooses("Judge the rules", "second")
    user.unfolds("Options of the rules")
    user.types("Most earlier results", "2")
    user.clicks("Freeze or download", "tab")
    user.sees("lock its cut-off at 1%")
    expect(user.lead).to_contain_text("24 months")
    answer = user.lead.inner_text()
    assert user.page.evaluate(_UNKEPT) == ["screening-ratio", "screening-as-fitted"]  # these two write it themselves

    def screening():
        expect(user.lead).to_have_text(answer)
        user.sees(re.compile("Variance ratio64.*judged on “second”.*lock its cut-off at 1%"))
        expect(user.page.get_by_role("textbox", name="Most earlier results")).to_have_value("2")

    is_the_same_again(user, screening)
    user.clicks("Freeze this rule")
    user.sees(older := "PEB on a at 1%, max history 2, ratio 64, from first")
    user.opens("Report")
    expect(user.lead).to_have_text(answer)
    assert answer.split(" flags ")[0] in user.downloads("Download the report").read_text()

    user.opens("Screening performance")
    user.page.get_by_label("Use the fitted ratio").check()
    user.slides("False-positive rate", "End")
    user.sees("lock its cut-off at 30%")
    user.clicks("Freeze this rule")
    user.sees("PEB on a at 30%, max history 2, from first")
    count = int(re.search(r"latest test of (\d+)", user.lead.inner_text())[1])
    assert user.page.locator(".card", has_text="Flagged at their").locator("a[href*=person]").count() == count > 50
    assert len(pd.read_csv(user.downloads("Download this list"))) == count
    user.clicks(older, "link")
    user.clicks("Cohort")
    user.clicks("second", "menuitem")
    expect(user.lead).to_contain_text("In “second”")
    expect(user.page.locator("main b", has_text=older)).to_be_visible()


def test_priors_stay_with_their_marker_and_fits_are_told_apart(user):
    page = user.page
    user.begins("Fit a panel")
    user.unfolds("Priors and sampling")
    user.types("Draws per chain", "30")
    user.clicks("Edit the priors")
    user.types("As a priors file", json.dumps({"lead_mean": {"mean": [0.25, None]}, "max_lead": 5}))
    expect(page.get_by_label("lead_mean[AFP]: mean")).to_have_value("0.25")
    page.get_by_label("log_slope_mean[AFP]: mean").click()
    for number in ("0.75", "0.125", "3.25", "0.375"):
        page.keyboard.type(number, delay=15)
        page.keyboard.press("Tab")
    user.clicks("Done")
    expect(page.get_by_role("textbox", name="Longest lead")).to_have_value("5")
    user.types("Longest lead", "3")
    markers = page.get_by_role("textbox", name="Markers")
    markers.press("ArrowDown")
    for _ in range(2):  # out, and in again at the end
        user.clicks("AFP", "option")
    page.keyboard.press("Escape")
    expect(page).to_have_url(re.compile("markers=DCP&markers=AFP"))
    page.reload()
    user.sees("The priors have been edited")
    assert page.evaluate(_UNKEPT) == []
    user.clicks("Start the fit")
    user.sees("the Bayesian rule flags", PATIENCE)
    name = (
        "Changepoints in DCP and AFP, priors lead mean[AFP] mean 0.25, log slope mean[AFP] mean 0.75 and variance "
        "0.125 and log slope variance[AFP] shape 3.25 and scale 0.375, draws 30, max lead 3"
    )
    expect(page.locator(".fit-heading h2")).to_have_text(name)

    user.clicks("Cases", "tab")
    user.types("Person", "6")
    page.get_by_role("option").first.click()
    person = page.get_by_role("textbox", name="Person").input_value()
    assert page.evaluate(_UNKEPT) == []
    is_the_same_again(user, lambda: expect(user.page.get_by_role("textbox", name="Person")).to_have_value(person))

    user.clicks("Risk", "tab")
    user.clicks("See a patient over time", "link")
    user.types("Refer from a risk", "0.001")
    user.types("Repeat from a risk", "0.0001")
    assert page.evaluate(_UNKEPT) == []
    is_the_same_again(user, lambda: expect(user.page.get_by_role("textbox", name="Refer from")).to_have_value("0.001"))
    expect(user.lead).to_contain_text(": refer")

    page.goto(re.sub(r"multimarker\.fit=\w+", "multimarker.fit=0123456789abcdef", page.url))
    user.opens("Multi-marker model")
    user.sees("The fit that this address names is not here")
    user.clicks("Show the newest fit", "link")
    user.sees(name)


def test_overdiagnosis_and_the_report_keep_their_fit_and_a_comparison_leads_on(user, workspace, tmp_path):
    example("prostate").query("id <= 150").to_csv(file := tmp_path / "men.csv", index=False)
    user.goes_to(f"/comparison?cohort={stored(workspace, file)}&models=M0&models=M7.1")
    for model in ("M6", "M0"):  # one in, and one out
        user.page.locator(".controls label").get_by_text(model, exact=True).click()
    user.unfolds("Priors and sampling")
    for label, value in (("Age at which time starts", "30"), ("Chains", "1"), ("Draws per chain", "100")):
        user.types(label, value)
    user.clicks("Compare")
    user.sees("Log BF(M6, this)", PATIENCE)
    user.row("Detection grows linearly").get_by_role("button", name="Use this model").click()
    user.sees("stays silent for", PATIENCE)
    user.sees(older := "M6 on PSA, chains 1, draws 100, origin 30")
    user.unfolds("Priors and sampling")
    user.types("Seed", "2")
    user.clicks("Start a new fit")
    user.sees(re.compile("draws 100, seed 2, origin 30.*stays silent for"), PATIENCE)

    user.opens("Overdiagnosis")
    user.sees("seed 2")
    user.chooses("Natural history", older)
    user.types("Ages at the screen", "55 65")
    user.sees(re.compile(f"From the fit “{older}”.*finds at age 65"))
    answer = user.lead.inner_text()
    assert user.page.evaluate(_UNKEPT) == []
    is_the_same_again(user, lambda: (user.sees(f"From the fit “{older}”"), expect(user.lead).to_have_text(answer)))
    with user.page.expect_download() as download:
        user.clicks("Download the table")
    assert download.value.suggested_filename == "overdiagnosis-M6-on-PSA-chains-1-draws-100-origin-30-not-converged.csv"
    assert set(pd.read_csv(download.value.path()).source) == {f"{older}, of men"}

    user.opens("Report")
    user.chooses("Natural history", older)
    expect(user.row("Natural history")).to_contain_text(older)
    user.page.reload()
    report = user.downloads("Download the report").read_text()
    assert (answer.split(",")[0] in report, "with seed 1," in report, "with seed 2," in report) == (True, True, False)
    user.opens("Overdiagnosis")
    user.chooses("Natural history", "Inoue")
    user.clicks("Screening programmes", "tab")
    user.chooses("Programme C", "PEB")
    user.sees("C. Ages 55 to 80")
    user.page.reload()
    user.sees(re.compile("The preset is model M7.1.*C. Ages 55 to 80"))
    assert user.page.evaluate(_UNKEPT) == []


def test_an_upload_keeps_its_answers_and_a_revised_cohort_says_what_changed(user, tmp_path):
    small_study(1).to_csv(file := tmp_path / "study.csv", index=False)
    user.drops(file)
    user.chooses("With cancer, a", "Falls")
    user.page.get_by_label("Matched case-control").check()
    with user.page.expect_response(lambda answer: "Mine" in (answer.request.post_data or "")):
        user.types("Name of the cohort", "Mine")
    user.page.reload()
    expect(user.page.get_by_role("textbox", name="With cancer, a")).to_have_value("Falls")
    user.clicks("Save the cohort")
    user.sees(re.compile("Mine.*matched case-control.*a: log, falls"))
    user.clicks("Change columns or design")
    user.page.get_by_role("textbox", name="Other covariates").press("ArrowDown")
    user.clicks("weight", "option")
    user.page.keyboard.press("Escape")
    user.clicks("Save the cohort")
    user.sees(re.compile("Mine, .*covariates weight"))
