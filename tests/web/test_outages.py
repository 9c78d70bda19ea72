"""When the server cannot answer, no old answer stands beside new inputs, and the page recovers by itself."""

import re

from playwright.sync_api import expect

from .driving import PATIENCE

CALLBACKS = re.compile("_dash-update-component")


def forgiving(user):
    """The browser logs each request that fails."""
    user.problems[:] = [one for one in user.problems if "Failed to load resource" not in one]


def test_an_answer_is_hidden_while_the_server_is_gone_or_fails_and_comes_back_by_itself(user):
    page, banner = user.page, user.page.get_by_text("Sojourn cannot be reached")
    results = page.locator("#threshold-results")
    user.opens("Threshold explorer")
    results.fill("1.1, 1.2, 1.0")
    expect(user.row("Next")).to_be_visible()
    expect(page.locator("#threshold-table tbody tr")).to_have_count(4)
    before = user.lead.inner_text()

    page.context.set_offline(True)
    results.fill("1.1, 1.2, 1.0, 1.1, 3.9")
    expect(banner).to_be_visible()
    expect(user.lead).to_be_hidden()
    expect(user.row("Next")).to_be_hidden()
    page.context.set_offline(False)
    expect(user.row("3.9")).to_be_visible()
    expect(banner).to_be_hidden()
    assert (results.input_value(), user.lead.inner_text() != before) == ("1.1, 1.2, 1.0, 1.1, 3.9", True)

    page.route(CALLBACKS, lambda route: route.fulfill(status=500))
    user.slides("False-positive rate", "End")
    expect(page.get_by_text("Sojourn could not answer that")).to_be_visible()
    expect(user.lead).to_be_hidden()
    page.unroute_all()
    user.slides("False-positive rate", "Home")
    expect(user.lead).to_be_visible()
    forgiving(user)


def test_a_button_acts_once_through_an_outage_and_a_cancel_leaves_the_finished_fit_in_view(user):
    page, lost = user.page, []

    def lose_the_first_answer(route):
        if lost or "-start.n_clicks" not in str(route.request.post_data_json["changedPropIds"]):
            return route.continue_()
        lost.append(route.fetch())
        return route.abort()

    user.begins("Fit a panel")
    user.unfolds("Priors and sampling")
    user.types("Draws per chain", "20")
    page.route(CALLBACKS, lose_the_first_answer)
    user.clicks("Start the fit")
    user.sees("Not converged", PATIENCE)
    page.unroute_all()
    assert lost
    expect(page.locator(".other-fits")).to_have_count(0)

    user.unfolds("Priors and sampling")
    user.types("Draws per chain", "250000")
    user.clicks("Start a new fit")
    expect(progress := page.locator(".watch .small")).to_be_visible()
    page.context.set_offline(True)
    expect(progress).to_be_hidden()
    expect(page.get_by_text("1 fit running")).to_be_hidden()
    user.clicks("Cancel")
    page.context.set_offline(False)
    user.sees("was cancelled. The fit below is an earlier one")
    user.sees("Not converged")
    user.unfolds("Priors and sampling")
    expect(page.get_by_role("textbox", name="Draws per chain")).to_have_value("250000")
    forgiving(user)


def test_enter_saves_a_name_and_a_second_problem_shows_beside_the_first(user):
    user.opens("Cohorts")
    user.clicks("Use")
    user.sees("Trajectories")
    user.clicks("Rename")
    for name, count in (("", 1), ("x" * 201, 2)):
        user.types("New name", name)
        user.page.keyboard.press("Enter")
        expect(user.page.locator(".mantine-Notification-root")).to_have_count(count)


def test_a_request_that_a_later_one_replaces_is_hung_up_on(user):
    held, dropped = [], []
    user.opens("Threshold explorer")
    expect(user.lead).to_be_visible()
    user.page.route(CALLBACKS, lambda route: route.continue_() if held else held.append(route))
    user.page.on("requestfailed", lambda request: dropped.append(request))
    with user.page.expect_request(CALLBACKS):
        user.slides("False-positive rate", "End")
    with user.page.expect_response(CALLBACKS):
        user.slides("False-positive rate", "Home")
    expect(user.page.locator("[data-dash-is-loading]")).to_have_count(0)
    assert dropped[:1] == [held[0].request]
