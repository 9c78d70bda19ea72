import re

import pandas as pd
import pytest
from playwright.sync_api import expect

from sojourn.engine.analyses.replication import replicate
from sojourn.engine.base.words import percent
from sojourn.engine.teaching import history, panel
from sojourn.engine.teaching.tayob import ReplicationSettings

from .driving import PATIENCE

TRUTHS = ("Bea has cancer", "true normal would catch", "The true start", "truly rises", "that is overdiagnosis")


def reveal(user):
    user.page.get_by_role("switch", name="Reveal the truth").press("Space")


@pytest.mark.parametrize(("width", "height"), [(1280, 720), (390, 800)])
def test_a_teacher_goes_through_the_lessons_by_keyboard(user, width, height):
    user.page.set_viewport_size({"width": width, "height": height})
    user.begins("Start the lessons", "link")
    for number, truth in enumerate(TRUTHS, 1):
        user.sees(f"{number} of 5")
        expect(user.lead).to_be_visible()
        expect(user.page.locator("main")).not_to_contain_text(truth)
        reveal(user)
        user.sees(truth)
        expect(user.lead).to_contain_text("%")
        assert f"lesson={number}" in user.page.url
        assert user.page.evaluate("() => document.documentElement.scrollWidth") <= width
        if width > height:
            expect(user.page.locator(".take-away")).to_be_in_viewport(ratio=1)
        if number < len(TRUTHS):
            user.page.get_by_role("link", name="Next").press("Enter")
    expect(user.page.locator("#navigation")).not_to_be_in_viewport()
    user.opens("Home")
    user.sees("Start the lessons")


def test_figure_sentence_and_address_follow_the_controls(user):
    user.goes_to("/lessons?lesson=4")
    user.slides("Markers in the panel", "ArrowRight")
    user.sees("the panel of 4")
    user.clicks("Simulate again")
    expect(user.page).to_have_url(re.compile("markers=4&seed=2"))
    address = user.page.url
    user.clicks("4 Panels", "link")
    assert user.page.url == address
    user.page.reload()
    caught = panel.race_panel(panel.PanelSettings(markers=4, seed=2)).panel.point.sensitivity
    user.sees(f"the panel of 4 catches {percent(caught)}")
    expect(user.page.locator("#lesson-markers-value")).to_have_text("4")
    assert user.traces("lesson-figure")["All together"] == pytest.approx([caught], abs=1e-5)


def test_a_mistyped_address_opens_the_first_lesson_whose_cohort_can_be_kept(user):
    user.goes_to("/lessons?lesson=9&spread=nonsense")
    user.sees(f"catches {percent(history.compare_thresholds(history.PersonalSettings()).personal.sensitivity)}")
    ann = history.compare_thresholds(history.PersonalSettings()).high_and_healthy
    assert "Fixed alarm" in user.traces("lesson-figure")
    marked = user.page.locator(".js-plotly-plot").evaluate("plot => plot.data.find(one => one.name == 'Fixed alarm').y")
    assert marked == pytest.approx(ann.results[ann.results > ann.fixed], rel=1e-5)
    assert pd.read_csv(user.downloads("Download CSV"))["id"].nunique() == 1_000
    user.clicks("Open as a cohort")
    user.sees("Trajectories", PATIENCE)
    user.sees("Simulated for the lesson on personal thresholds")


def test_the_replication_of_both_papers(user):
    assert ReplicationSettings().cohorts == 500
    user.goes_to("/?replication.cohorts=3")
    user.opens("Replication")
    user.sees("From 3 simulated cohorts", PATIENCE)
    user.types("Cohorts", "1")
    user.clicks("Run the study")
    user.sees("greater than or equal to 2")
    user.types("Cohorts", "4")
    user.page.keyboard.press("Enter")
    user.sees("From 4 simulated cohorts")
    expected = replicate(ReplicationSettings(cohorts=4)).curves["weibull"]["peb"]
    expect(user.row("PEB")).to_contain_text(f"{expected.auc:.3f}paper 0.86")
    assert user.traces("replication-weibull")["PEB"] == pytest.approx(expected.sensitivity, abs=1e-5)
    assert pd.read_csv(user.downloads("Download CSV")).groupby("id")["status"].max().sum() == 50
    user.opens("Home")
    user.page.go_back()
    user.sees("From 4 simulated cohorts")
    user.clicks("Inoue’s results", "tab")
    user.page.reload()
    user.sees("They are ours, not the authors’ statements")
    expect(user.row("His PSA at 80")).to_contain_text("13.07 ng/mL12.88 ng/mL")
