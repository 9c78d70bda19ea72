import re

import pandas as pd
from playwright.sync_api import expect

from ..test_reading import INPUTS


def test_a_clinician_on_a_phone(user, colleague):
    user.page.set_viewport_size({"width": 390, "height": 800})
    user.begins("Try a personal threshold", "link")
    user.types("The patient’s results", "1.1, 1.4, 77.7, 1.2")
    user.page.get_by_label("Leave out result 3").check()
    user.sees("the next result is flagged above 2.13 ng/mL; the usual cut-off is 3.82.")
    expect(user.lead).to_contain_text("1.2 ng/mL, is neither high for this person nor above the usual cut-off.")
    expect(user.row("Next")).to_contain_text("2.13")
    expect(user.page.locator("main")).not_to_contain_text("past a limit")
    assert user.traces("personal-limits")["Left out"] == [77.7]
    assert user.page.evaluate("() => document.documentElement.scrollWidth") <= 390
    user.page.get_by_label("Restart at result 5").check()
    user.sees("With no history, a result is flagged above 3.82")
    user.chooses("Marker", "from CVs")
    user.types("Typical level", "20")
    expect(user.page).to_have_url(re.compile("median=20"))
    assert "77" not in user.page.url.split("?")[1]
    colleague.goes_to(user.page.url)
    expect(colleague.lead).to_have_text("With no history, a result is flagged above 37.7.")


def test_a_pasted_row_is_corrected_and_its_ticks_stay_with_it(user):
    user.opens("Threshold explorer")
    user.types("The patient’s results", "1.2\nundetectable\n9")
    user.sees("Row 2: “undetectable” is not one result")
    user.types("Row 2: PSA", "<0.1")
    user.page.get_by_label("Leave out result 3").check()
    user.page.get_by_label("Restart at result 4").check()
    user.types("The patient’s results", "0.9\n1.2\nundetectable\n9\n1.5")
    user.sees("The latest result, 1.5 ng/mL")
    saved = pd.read_csv(user.downloads("CSV"), dtype=str).fillna("")
    assert saved["Value"][2] == "<0.1"
    assert (saved["Leave out"].tolist()[2:5], saved["Restart here"].tolist()[3:]) == (["", "yes", ""], ["", "yes", ""])
    user.types("The patient’s results", "2\n3\n4\n9\n1.6")
    user.sees("The latest result, 1.6 ng/mL")
    expect(user.page.locator(".results input:checked")).to_have_count(0)


def test_the_threshold_prints_on_one_page(user):
    user.opens("Threshold explorer")
    user.types("The patient’s results", "\n".join(f"{2010 + i}-03-01 1.{i}" for i in range(10)))
    user.sees("With 10 earlier results")
    assert len(re.findall(rb"/Type\s*/Page\b", user.page.pdf(format="Letter"))) == 1


def test_from_a_missed_case_to_its_page_and_from_a_frozen_rule_to_new_patients(user, tmp_path):
    user.begins("Compare rules")
    user.chooses("Rule", "PEB panel")
    for tab, text in (
        ("All rules", "Two operating points"),
        ("False alarms", "Work-ups for each"),
        ("Checks", "Does the ratio matter?"),
        ("How early", "Cases that are missed"),
    ):
        user.clicks(tab, "tab")
        user.sees(text)
    missed = user.page.locator(".people a").first
    id = missed.inner_text()
    missed.click()
    expect(user.lead).to_contain_text(re.compile(f"Person {id} was diagnosed .* the PEB panel flagged"))
    assert "PEB panel" in user.traces("patient-marker-1")
    user.types("Person", "41")
    user.page.get_by_role("option", name=re.compile("^412")).click()
    expect(user.lead).to_contain_text("Person 412 ")
    user.page.go_back()
    user.sees("Cases that are missed")
    user.chooses("Rule", "PEB on AFP")
    expect(user.lead).to_contain_text("PEB on AFP flags")
    user.clicks("Freeze or download", "tab")
    assert len(pd.read_csv(user.downloads("Download the scores"))) == 3172
    user.clicks("Freeze this rule")
    user.sees("locked at a false-positive rate of 10%")
    rule = user.downloads("Download")

    patients = pd.read_csv(INPUTS / "clean.csv", dtype=str, keep_default_na=False)[["id", "date", "afp"]]
    patients.rename(columns={"afp": "<b>alpha</b>"}).to_csv(tmp_path / "new.csv", index=False)
    user.drops(tmp_path / "new.csv")
    user.chooses("Outcome", "new patients")
    user.sees("40people222visits")
    user.clicks("Save the cohort")
    user.clicks("Apply a frozen rule", "link")
    user.sends("Open a rule file", rule)
    expect(user.page.get_by_role("button", name="Delete")).to_have_count(2)
    user.clicks("Apply the rule")
    user.sees("Choose one of the cohort’s markers")
    user.chooses("The rule’s AFP is", "alpha")
    user.clicks("Apply the rule")
    user.sees("reads this cohort’s “<b>alpha</b>” as its “AFP”")
    flags = pd.read_csv(user.downloads("Download every visit’s flag"))
    expect(user.lead).to_contain_text(f"flags {flags.flag.sum()} of 222 tests")
    user.clicks("Zoë-4", "link")
    expect(user.lead).to_contain_text("Person Zoë-4 was followed for")
    user.clicks("Match them again", "link")
    user.sees("Which marker is which?")


def test_a_high_steady_level_is_not_passed_as_harmless(user):
    user.begins("Fit a natural history")
    user.sees("Start the fit")
    user.opens("Patient")
    user.chooses("Person", "new patient")
    user.types("new patient’s visits", "2020 20\n2021 22\n2022 25")
    expect(user.lead).to_contain_text("needs a clinician’s review")
    expect(user.row("2022")).to_contain_text("Beyond range")
    user.types("new patient’s visits", "2020 6\n2021 6\n2022 6")
    user.sees("usual PSA is itself above the cut-off")
    user.types("new patient’s visits", "2020 1\n2021 8\n2022 -")
    expect(user.lead).to_contain_text(re.compile("latest visit could not be scored.*12 months earlier: flagged"))
    user.types("new patient’s visits", "2020 1\n2021 1.2\n2022 25")
    expect(user.page.locator("main")).not_to_contain_text("harmless")
