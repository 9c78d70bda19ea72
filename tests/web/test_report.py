import re
import subprocess
import sys

from playwright.sync_api import expect

from ..helpers import small_study
from .driving import APP, PATIENCE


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
    with page.expect_download() as download:
        page.get_by_role("link", name="settings.json").click()
    command = ["report", file, "--settings", download.value.path(), "--out", tmp_path / "again.html"]
    subprocess.run([sys.executable, APP, *command], check=True, capture_output=True)
    assert (tmp_path / "again.html").read_text().split("<h2", 1)[1] == plain.read_text().split("<h2", 1)[1]
