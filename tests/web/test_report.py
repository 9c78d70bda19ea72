import re
import subprocess
import sys

from playwright.sync_api import expect

from sojourn.engine.api import example

from ..helpers import small_study
from .driving import APP, PATIENCE


def assert_repeats(page, report, file):
    """The report's own command gives the same report."""
    with page.expect_download() as download:
        page.get_by_role("link", name="settings.json").click()
    command = ["report", file, "--settings", download.value.path(), "--out", again := report.with_name("again.html")]
    subprocess.run([sys.executable, APP, *command], check=True, capture_output=True)
    refused = subprocess.run([sys.executable, APP, *command, "--fpr", "0.05"], capture_output=True, text=True)
    assert (refused.returncode, "already decides “fpr”" in refused.stderr) == (2, True)
    assert again.read_text().split("<h2", 1)[1] == report.read_text().split("<h2", 1)[1]


def test_a_report_stands_alone_hides_people_and_can_be_made_again(user, tmp_path):
    marker = "</script><img src=x>"
    small_study(1, people=60, cases=20).rename(columns={"a": marker}).to_csv(
        file := tmp_path / "study.csv", index=False
    )
    user.uploads(file)
    user.opens("Multi-marker model")
    user.clicks("Start the fit")
    user.sees("the Bayesian rule flags", PATIENCE)
    user.opens("Screening performance")
    user.slides("False-positive rate", "End")
    expect(user.lead).to_contain_text("At a 30%")
    answer = user.lead.inner_text()
    user.page.locator("#navigation").hover()
    expect(user.page.get_by_role("link", name="Report", exact=True)).to_have_attribute("href", re.compile("view="))
    user.opens("Report")
    (plain := tmp_path / "plain.html").write_bytes(user.downloads("Download the report").read_bytes())
    user.page.get_by_label("Include single people").check(force=True)
    assert "One person" in user.downloads("Download the report").read_text()
    assert not re.search(r"\bp0\d\d\b|One person", plain.read_text())

    page, requests = user.page.context.new_page(), []
    page.on("request", lambda request: requests.append(request.url))
    page.on("pageerror", lambda error: requests.append(error))
    page.goto(plain.as_uri())
    expect(page.locator(".summary .lead").first).to_have_text(answer)
    expect(page.locator(".summary")).to_contain_text(re.compile("95% confidence interval.*the Bayesian rule flags"))
    expect(page.locator(".legend").first).to_contain_text(f"PEB on {marker}")
    assert [url for url in requests if not url.startswith("data:")] == [plain.as_uri()]
    assert_repeats(page, plain, file)


def test_a_report_carries_the_chosen_screens_and_life_table(user, tmp_path):
    study = example("prostate")
    study.assign(PSA=100 * study.PSA).to_csv(file := tmp_path / "study.csv", index=False)
    (deaths := tmp_path / "own.csv").write_text("age,qx\n" + "".join(f"{age},0.2\n" for age in range(100)))
    user.uploads(file)
    user.opens("Natural history")
    user.clicks("Start the fit")
    user.sees("stays silent for", PATIENCE)
    user.opens("Overdiagnosis")
    user.sees("a threshold of 350 finds at age 80")
    user.sends("Use my own life table", deaths)
    expect(user.page.get_by_role("textbox", name="Other deaths")).to_have_value("Everyone, from own.csv")
    user.types("Ages at the screen", "55, 65")
    user.sees("finds at age 65")
    answer = user.lead.inner_text()
    user.page.reload()
    expect(user.lead).to_have_text(answer)
    (report := tmp_path / "report.html").write_bytes(user.downloads("Download a report").read_bytes())

    page = user.page.context.new_page()
    page.goto(report.as_uri())
    expect(page.locator(".summary")).to_contain_text(answer)
    for text in (
        "Life table: Everyone, from own.csv",
        "A. Ages 50 to 70, every 2 years, above 400",
        "half-normal: mean 0",
    ):
        expect(page.locator("main")).to_contain_text(text)
    assert_repeats(page, report, file)
