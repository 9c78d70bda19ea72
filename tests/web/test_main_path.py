"""From a cohort to overdiagnosis, in a real browser."""

import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from sojourn.engine.examples import EXAMPLES

from ..helpers import stored
from .driving import PATIENCE


def test_the_main_path(new_user, tmp_path):
    user = new_user()
    page = user.page
    user.sees("for research and teaching, not a medical device")
    user.opens("Screening performance")
    user.sees("Choose a cohort to begin")

    # 1. Bring a cohort.
    (tmp_path / "liver.csv").write_bytes(EXAMPLES["liver"].csv() + b"999,5,1,4,7.5,30\n")
    user.drops(tmp_path / "liver.csv")
    user.clicks("Save the cohort")
    user.sees("Say how people came to be in the file")
    user.saves()
    user.sees("420people50cases370controls3,172visits")
    expect(user.row("at or after diagnosis")).to_contain_text("3174")
    assert len(user.traces("trajectories-cases")["One person"]) > 200

    # 2. Tune PEB.
    user.opens("Screening performance")
    expect(user.lead).to_contain_text("At a 10% false-positive rate, PEB on AFP flags")
    before = user.traces("screening-roc")
    user.slides("False-positive rate", "End")
    expect(user.lead).to_contain_text("At a 30%")
    user.slides("Variance ratio", "Home")
    expect(page.locator("#weights")).to_contain_text("Ratio 0.06")
    after, flagged = user.traces("screening-roc"), int(re.search(r"flags (\d+) of 50", user.lead.inner_text())[1])
    assert user.traces("weights")["Ratio 0.062"][1] == pytest.approx(1 / 17, abs=1e-4)
    assert after["PEB on AFP"] != before["PEB on AFP"]
    assert after["Fixed threshold on AFP"] == before["Fixed threshold on AFP"]
    assert after["PEB on AFP"][60] == next(iter(user.traces("by-history").values()))[-1] == flagged / 50

    # 3. Fits run in the background, outlive a reload and a change of page, and can be cancelled.
    user.opens("Multi-marker model")
    user.unfolds("Priors and sampling")
    user.types("Draws per chain", "100000")
    user.clicks("Start the fit")
    user.sees(re.compile(r"about \d+ (s|min) left"), PATIENCE)
    page.reload()
    user.opens("Fits")
    user.sees("Drawing")
    user.opens("Multi-marker model")
    user.clicks("Cancel")
    user.sees("This fit was cancelled")
    user.unfolds("Priors and sampling")
    user.types("Draws per chain", "")
    user.clicks("Start a new fit")

    # 4. Browse the posterior.
    user.sees("the Bayesian rule flags", PATIENCE)
    assert {"Bayesian rule", "PEB on AFP", "PEB on DCP", "Bayesian rule, by chance"} <= user.traces(
        "multimarker-roc"
    ).keys()
    user.clicks("Parameters", "tab")
    expect(user.row("between_variance[AFP]")).to_contain_text(re.compile(r"0\.[789]\d\dSD.*1\.00\d"))
    assert "lead_mean[DCP]" in pd.read_csv(user.downloads("Download draws"))
    user.clicks("Priors", "tab")
    assert user.traces("density-0")
    user.clicks("Chains", "tab")
    assert user.traces("trace-0")
    user.opens("Natural history")
    user.sees("has no ages")
    user.clicks("Use the simulated prostate cohort")
    user.clicks("Start the fit")
    user.sees("It then stays silent for", PATIENCE)
    user.sees("Converged")
    assert user.traces("detection-curve")["Median"][0] == 1
    assert user.traces("onset-curve")["Median"][0] == 0

    # 5. Overdiagnosis, from the fit and from the preset.
    user.opens("Overdiagnosis")
    user.sees("From the fit “M7.1 on PSA”, on simulated data")
    user.chooses("Natural history", "Inoue")
    user.sees("recovered from the results that Inoue prints")
    table = pd.read_csv(user.downloads("Download the table")).set_index(["age", "threshold"])
    expect(user.lead).to_contain_text(f"at age 80, {table.overdiagnosis[80, 4]:.0%} would never")
    user.sees("National Center for Health Statistics")


def test_reference_files_upload_as_they_are(user, workspace, reference):
    user.uploads(reference / "caret-psa.csv", "Matched case-control")
    user.opens("Screening performance")
    user.chooses("Rule", "PEB on tpsa")
    user.chooses("Judge the rules", "On the same people")
    expect(user.lead).to_contain_text(
        "flags 30 of 46 cancers (65%) in the 12 months before diagnosis; a fixed threshold on tpsa flags 37"
    )
    user.sees("PEB on tpsa is behind by 15 percentage points")
    user.sees("PEB discards a person’s usual level")
    user.sees("The count per 1,000 people is withheld, because a matched")
    stored(workspace, reference / "scenario-a-validation.csv")
    user.uploads(reference / "scenario-a-training.csv")
    user.opens("Screening performance")
    user.chooses("Judge the rules", "scenario-a-validation")
    user.chooses("Count flags in", "Any time")
    expect(user.lead).to_contain_text(
        "flags 36 of 49 cancers (73%) at some time before diagnosis; a fixed threshold on Y1 flags 29"
    )
    assert [round(49 * share) for share in next(iter(user.traces("by-history").values()))[:6]] == [
        29,
        35,
        35,
        35,
        36,
        36,
    ]
    user.clicks("Checks", "tab")
    for number in ("2.433", "0.8053", "0.2263"):
        expect(user.page.locator("table", has_text="as it is").first).to_contain_text(number)
