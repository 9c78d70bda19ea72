import json
import re

import pandas as pd
from playwright.sync_api import expect

from sojourn.engine.multimarker.model import MultimarkerSettings

from .driving import PATIENCE


def test_the_multimarker_model_from_priors_to_a_new_patient(user):
    page = user.page
    user.begins("Fit a panel")
    user.unfolds("Priors and sampling")
    user.clicks("Edit the priors")
    before = user.traces("prior-rises")
    page.get_by_label("log_slope_mean[AFP]: mean").fill("1e0")
    page.keyboard.press("Tab")
    expect(page.get_by_label("As a priors file")).to_have_value(
        json.dumps({"log_slope_mean[AFP]": {"mean": 1}}, separators=(",", ":"))
    )
    page.wait_for_function(
        "old => JSON.stringify(document.querySelector('#prior-rises .js-plotly-plot').data[0].y) !== "
        "JSON.stringify(old)",
        arg=before[""],
    )
    page.get_by_label("lead_variance[AFP]: shape").fill("−2")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).to_contain_text("shape -2")
    page.get_by_label("lead_variance[AFP]: shape").fill("")
    page.keyboard.press("Enter")
    expect(page.get_by_role("dialog")).not_to_contain_text("no distribution")
    user.clicks("Done")
    user.clicks("Start the fit")
    user.sees("the Bayesian rule flags", PATIENCE)
    user.sees("The priors have been edited")
    for tab, text in (
        ("Markers", "Which signal together"),
        ("Cases", "likely to have signalled"),
        ("Chains", "dependence factor"),
        ("Checks", "Correlations in controls"),
    ):
        user.clicks(tab, "tab")
        user.sees(text)
    user.clicks("Refit under other priors")
    user.sees("These are the medians that move most", PATIENCE)
    user.clicks("Risk", "tab")
    user.sees("Are the risks right?")
    user.clicks("Type in a new patient", "link")
    user.types("The new patient’s visits", "2020-01-05 5 30\n2020-07-01 6 -\n2021-01-04 90 35")
    expect(user.lead).to_contain_text(re.compile(r"within a year was [6-9]\d\.\d%: refer\. AFP drives it"))
    user.types("Refer from", "99.9")
    expect(user.lead).to_contain_text(": repeat.")
    assert "2020" not in page.url

    user.types("new patient’s visits", "2020 400 2\n2020.5 450 2\n2021 500 2\n2021.5 560 2\n2022 630 2\n2022.5 700 -")
    user.sees("DCP was not measured. The last known AFP is beyond the levels")
    expect(user.page.locator("main")).not_to_contain_text(re.compile("routine", re.IGNORECASE))

    user.opens("Multi-marker model")
    user.clicks("Screening", "tab")
    user.clicks("Cross-validate it", "link")
    user.chooses("Judge the rules", "2-fold")
    user.sees("once for each of the 2 folds, with priors log slope mean[AFP] mean 1")
    user.clicks("Fit the Bayesian rule")
    user.sees("the Bayesian rule flags", PATIENCE)
    user.clicks("Freeze or download", "tab")
    user.clicks("Freeze this rule")
    user.sees("Are the risks right?")
    assert pd.read_csv(user.downloads("Download every visit’s flag")).risk.between(0, 1).all()


def test_natural_history_from_a_fit_to_programmes(user, tmp_path):
    user.begins("Fit a natural history")
    user.chooses("Model", "M5")
    user.unfolds("Priors and sampling")
    user.types("Draws per chain", "40")
    user.clicks("Start the fit")
    user.sees("Not converged: the chains", PATIENCE)
    user.sees(re.compile(r"After 40 draws per chain, \d+ of \d+ parameters have not settled. The worst are “"))
    for tab, text in (
        ("Spread", "Five years after an onset at"),
        ("Cases", "The disease probably began at"),
        ("Checks", "Residuals about each control’s own line"),
        ("New patient", "Has the disease begun?"),
    ):
        user.clicks(tab, "tab")
        user.sees(text)
    user.types("Age and PSA", "60 1.1\n63 1.2\n66 9")
    expect(user.lead).to_contain_text(re.compile(r"the chance is >?9\d% that the disease has begun"))
    user.types("Age and PSA", "60 15\n62 16\n64 17")
    expect(user.lead).to_contain_text(re.compile("The latest result, 17, is high.*As a teaching example only"))
    user.types("Age and PSA", "60 5000")
    user.sees("it cannot give a chance")

    user.opens("Overdiagnosis")
    user.sees("Not converged: the chains")
    user.chooses("Natural history", "Inoue")
    expect(user.lead).to_contain_text("18% would never")
    user.slides("Sojourn time", "End")
    expect(user.lead).to_contain_text(re.compile(r"5\d% would never"))
    (file := tmp_path / "ageless.csv").write_text("age,qx\n" + "".join(f"{age},0.00001\n" for age in range(120)))
    user.sends("Use my own life table", file)
    expect(user.lead).to_contain_text("<1% would never")
    user.clicks("Screening programmes", "tab")
    user.chooses("Programme C", "PEB")
    user.sees("C. Ages 55 to 80, every year, PEB at 3%")
    table = pd.read_csv(user.downloads("CSV"), index_col=0)
    user.sees(f"with {table['Programme A']['Tests'].split(';')[0]} tests")
    assert user.downloads("SVG").read_text().startswith("<svg")
    assert user.downloads("PNG").read_bytes().startswith(b"\x89PNG")

    user.opens("Natural history")
    user.clicks("Fit again for longer")
    expect(user.page.locator(".fit-heading")).to_contain_text("M5 on PSAConverged", timeout=PATIENCE)


def test_a_longer_fit_changes_only_its_draws_until_the_limit():
    def fit(draws):
        return MultimarkerSettings(max_lead=3, seed=7, draws=draws)

    longer = [fit(draws).longer() for draws in (40, None, 160_000, 250_000)]
    assert longer == [fit(None), fit(160_000), fit(250_000), None]


def test_work_is_renamed_exported_imported_and_deleted_and_tabs_keep_their_cohorts(user, colleague):
    user.begins("Fit a panel")
    user.clicks("Start the fit")
    user.sees("the Bayesian rule flags", PATIENCE)
    answer, first_tab = user.lead.inner_text(), user.page
    user.page = first_tab.context.new_page()
    user.page.goto(user.url)
    user.clicks("Fit a natural history")
    user.sees("No fit yet")
    user.opens("Screening performance")
    expect(user.lead).to_contain_text("PEB on PSA")
    user.page = first_tab
    user.opens("Fits")
    user.clicks("Rename")
    user.types("New name", "Main analysis")
    user.clicks("Save the name")
    user.sees("Main analysis")
    user.opens("Cohorts")
    user.sees("420people")
    with user.page.expect_download() as download:
        user.row("Simulated liver cohort").get_by_role("link", name="Export").click()
    user.row("Simulated liver cohort").get_by_role("button", name="Delete").click()
    user.clicks("Delete for good")
    expect(user.page.locator("tr", has_text="liver")).to_have_count(0)
    user.opens("Fits")
    user.sees("No fits yet")

    colleague.opens("Cohorts")
    colleague.sends("Import an export", download.value.path())
    colleague.sees("420people")
    colleague.opens("Multi-marker model")
    colleague.sees("Main analysis")
    expect(colleague.lead).to_have_text(answer)
