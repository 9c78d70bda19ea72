import re

from playwright.sync_api import expect

from sojourn.engine.api import example
from sojourn.engine.cli.parser import execute
from sojourn.engine.multimarker.model import MultimarkerSettings
from sojourn.engine.natural_history.setup import NaturalHistorySettings

from ..helpers import run_now, small_study, stored


def without_figures(user, report):
    (page := user.page.context.new_page()).set_content(report.read_text().split("<script>")[0])
    return page


def assert_repeats(page, report, file, *more):
    """The report's own command gives the same report."""
    with page.expect_download() as download:
        page.get_by_role("link", name="settings.json").click()
    command = ["report", file, "--settings", download.value.path(), "--out", again := report.with_name("again.html")]
    assert execute([*map(str, command), *map(str, more)]) == 0
    assert again.read_text().split("<h2", 1)[1] == report.read_text().split("<h2", 1)[1]


def test_a_report_stands_alone_hides_people_and_can_be_made_again(user, workspace, tmp_path):
    marker = "</script><img src=x>"
    small_study(1, people=60, cases=20).rename(columns={"a": marker}).to_csv(
        file := tmp_path / "study.csv", index=False
    )
    run_now(workspace, cohort := stored(workspace, file), MultimarkerSettings())
    user.goes_to(f"/screening?cohort={cohort}")
    user.slides("False-positive rate", "End")
    expect(user.lead).to_contain_text("At a 30%")
    answer = user.lead.inner_text()
    user.opens("Report")
    expect(user.lead).to_have_text(answer)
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


def test_a_report_carries_the_chosen_screens_and_life_table(user, workspace, tmp_path):
    study = example("prostate").query("id <= 150")
    study.assign(PSA=100 * study.PSA).to_csv(file := tmp_path / "study.csv", index=False)
    (deaths := tmp_path / "own.csv").write_text("age,qx\n" + "".join(f"{age},0.2\n" for age in range(100)))
    run_now(workspace, cohort := stored(workspace, file), NaturalHistorySettings(chains=1, draws=50))
    user.goes_to(f"/overdiagnosis?cohort={cohort}")
    user.sees("a threshold of 350 finds at age 80")
    user.sends("Use my own life table", deaths)
    expect(user.page.get_by_role("textbox", name="Other deaths")).to_have_value("Everyone, from own.csv")
    user.types("Ages at the screen", "55, 65")
    user.sees("finds at age 65")
    answer = user.lead.inner_text()
    user.page.reload()
    expect(user.lead).to_have_text(answer)
    user.clicks("Report on this", "link")
    user.page.get_by_label("Include screening programmes").check(force=True)
    user.sees("A. Ages 50 to 70")
    (report := tmp_path / "report.html").write_bytes(user.downloads("Download the report").read_bytes())

    page = without_figures(user, report)
    expect(page.locator(".summary")).to_contain_text(answer)
    for text in (
        "Life table: Everyone, from own.csv",
        "A. Ages 50 to 70, every 2 years, above 400",
        "half-normal: mean 0",
    ):
        expect(page.locator("main")).to_contain_text(text)
    assert_repeats(page, report, file)


def test_a_report_on_a_second_cohort_with_its_own_columns_and_design_repeats(user, workspace, tmp_path):
    small_study(1, people=60, cases=20).to_csv(first := tmp_path / "first.csv", index=False)
    other = small_study(2, people=60, cases=20).rename(columns={"id": "patient", "time": "years"})
    other.to_csv(second := tmp_path / "second.csv", index=False)
    user.drops(second)
    user.page.get_by_label("All cases, and a random").check()
    user.types("Fraction of the controls", "10%")
    user.saves("All cases, and a random")
    user.goes_to(f"/screening?cohort={stored(workspace, first)}")
    user.chooses("Judge the rules", "second")
    user.clicks("False alarms", "tab")
    user.sees("judged on “second”")
    predictive = user.row("Positive predictive value").locator("td").nth(1).inner_text().split()[0]
    assert int(predictive.rstrip("%")) < 20  # a whole cohort would give over 50%
    user.opens("Report")
    (report := tmp_path / "report.html").write_bytes(user.downloads("Download the report").read_bytes())
    page = without_figures(user, report)
    expect(page.locator("tr", has_text="Positive predictive value")).to_contain_text(predictive)
    assert_repeats(page, report, first, "--validate", second)


def test_a_report_names_no_one_in_an_error_and_refuses_what_is_not_fitted(user, workspace, tmp_path):
    study = small_study(1, people=60, cases=20)
    study.assign(b=study.b - 1).to_csv(file := tmp_path / "study.csv", index=False)
    user.goes_to(f"/screening?cohort={stored(workspace, file)}")
    user.unfolds("More settings")
    user.chooses("Scale of the markers", "Log")
    user.opens("Report")
    report = user.downloads("Download the report").read_text()
    assert "PEB on b is left out. Marker “b” has negative values" in report
    assert not re.search(r"\bp0\d\d\b", report)
    for rule, refusal in (
        ("PEB on b", "has negative values.*See person “p0"),
        ("Bayesian rule", "Fit the Bayesian rule"),
    ):
        user.opens("Screening performance")
        user.chooses("Rule", rule)
        user.opens("Report")
        user.clicks("Download the report")
        expect(user.page.locator("#report-refusal")).to_contain_text(re.compile(refusal))
