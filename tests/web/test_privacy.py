import re
import socket

import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

from sojourn.engine.workspace.folder import DataFolder

from ..helpers import small_study
from .driving import PATIENCE, Server


@pytest.mark.parametrize(
    ("headers", "status"),
    [
        ({}, 200),
        ({"Host": "localhost:1"}, 200),
        ({"Host": "rebound.example"}, 403),
        ({"Host": "localhost.example"}, 403),
        ({"Origin": "http://other.example"}, 403),
        ({"Origin": "http://127.0.0.1:1"}, 403),
        ({"Origin": "null"}, 403),
    ],
)
def test_only_loopback_names_are_answered(server, headers, status):
    assert httpx.get(server.url, headers=headers).status_code == status


def test_the_cookie_and_the_content_policy(server):
    response = httpx.get(server.url)
    assert {"HttpOnly", "SameSite=Lax"} <= set(response.headers["Set-Cookie"].split("; "))
    assert response.headers["Content-Security-Policy"].startswith("default-src 'self'; script-src 'self' 'sha256-")
    assert "unsafe-eval" not in response.headers["Content-Security-Policy"]


def test_the_owners_link_works_once_and_asks_before_replacing_work(server):
    with httpx.Client() as owner, httpx.Client() as other:
        owner.get(server.url)
        owner.put(f"{server.url}/upload", content=b"id,time")
        before = dict(owner.cookies)
        assert "Switch to the owner’s workspace?" in owner.get(server.owner_link).text
        assert dict(owner.cookies) == before
        assert owner.post(server.owner_link).is_redirect
        assert other.get(server.owner_link).status_code == 410
        assert before != dict(owner.cookies) != dict(other.cookies)
        assert [*owner.cookies.values()] == [DataFolder.open(server.data).installation.owner_key]


def test_markup_and_formulas_stay_text(user, tmp_path):
    marker, person = '<a href="/x">AFP</a>', "=1+1<img src=x>"
    study = small_study(1).rename(columns={"a": marker}).replace({"p000": person})
    study.to_csv(file := tmp_path / "<b>bold.csv", index=False)
    user.uploads(file)
    user.sees("<b>bold")
    expect(user.page.locator("#trajectories-cases")).to_contain_text(marker)
    user.opens("Screening performance")
    expect(user.page.locator("#screening-roc")).to_contain_text(f"PEB on {marker}")
    assert user.page.locator("main a, main img[src=x]").count() == 0
    user.clicks("Freeze or download", "tab")
    assert f"'{person}" in pd.read_csv(user.downloads("Download the scores")).id.tolist()


def test_a_second_browser_gets_nothing_from_repeating_the_first_ones_requests(user, server, tmp_path):
    page, sent = user.page, []
    page.on("request", note := lambda request: "_dash-update" in request.url and sent.append(request.post_data_json))
    small_study(1, people=60, cases=20).rename(columns={"a": "zebra"}).assign(id=lambda one: "okapi" + one.id).to_csv(
        file := tmp_path / "quagga.csv", index=False
    )
    user.drops(file)
    user.sees("What will be analysed")
    user.uploads(file)  # the first upload stays unconfirmed
    user.opens("Multi-marker model")
    user.clicks("Start the fit")
    user.sees("the Bayesian rule flags", PATIENCE)
    for tab, text in (("Cases", "likely to have signalled"), ("Parameters", "Download draws")):
        user.clicks(tab, "tab")
        user.sees(text)
    user.downloads("Download draws")
    user.unfolds("Priors and sampling")
    user.types("Draws per chain", "250000")
    user.clicks("Start a new fit")
    user.sees("You can leave this page")
    user.opens("Screening performance")
    user.clicks("Freeze or download", "tab")
    user.downloads("Download the scores")
    user.clicks("Freeze this rule")
    user.downloads("Download every visit’s flag")
    user.downloads("Download")
    user.opens("Patient")
    user.sees("okapi")
    user.opens("Report")
    user.downloads("Download the report")

    def hold_back(route):
        harmful = any(word in str(route.request.post_data_json["changedPropIds"]) for word in ("job-cancel", "manage-"))
        return route.fulfill(status=204) if harmful else route.continue_()

    page.route(re.compile("_dash-update-component"), hold_back)
    for name, buttons in (
        ("Fits", ["Cancel", "Delete", "Delete for good"]),
        ("Frozen rules", ["Rename", "Save the name"]),
        ("Cohorts", ["Delete", "Delete for good"]),
    ):
        user.opens(name)
        for button in buttons:
            user.clicks(button)
    export = page.get_by_role("link", name="Export", exact=True).get_attribute("href")
    mine = next(
        path
        for path in server.data.glob("workspaces/*")
        if any("quagga" in one.read_text() for one in path.glob("cohorts/*/manifest.json"))
    )
    before = {path: path.read_bytes() for path in mine.rglob("manifest.json")}
    assert all(
        any(word in str(one["changedPropIds"]) for one in sent)
        for word in ("job-cancel", "manage-delete", "manage-rename")
    )

    with httpx.Client(base_url=server.url) as other:
        other.get("/")
        other.put("/upload", content=b"so that this browser has a workspace too")
        answers = [other.post("/_dash-update-component", json=one) for one in sent]
        assert other.get(export).status_code == 404
    assert {answer.status_code for answer in answers} <= {200, 204}
    assert [answer.text for answer in answers if re.search("zebra|okapi|quagga|base64", answer.text)] == []
    assert sum("belongs to another browser" in answer.text for answer in answers) > 20
    assert {path: path.read_bytes() for path in mine.rglob("manifest.json")} == before
    page.unroute_all()
    page.remove_listener("request", note)
    user.opens("Fits")
    user.clicks("Cancel")
    user.sees("Cancelled")


def test_behind_a_proxy_the_public_address_is_answered_with_a_secure_cookie(tmp_path):
    with Server(tmp_path, "--public-url", "https://sojourn.example", "--port", str(port := free_port())):
        headers = {"Host": "sojourn.example", "Origin": "https://sojourn.example"}
        assert "Secure" in httpx.get(f"http://127.0.0.1:{port}", headers=headers).headers["Set-Cookie"]
        assert (
            httpx.get(f"http://127.0.0.1:{port}", headers=headers | {"Origin": "http://sojourn.example"}).status_code
            == 403
        )


def free_port():
    with socket.create_server(("127.0.0.1", 0)) as probe:
        return probe.getsockname()[1]
