import httpx
import pandas as pd
import pytest
from playwright.sync_api import expect

from ..helpers import small_study
from .driving import Server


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


def test_the_owners_link_works_once_and_asks_before_replacing_work(tmp_path):
    with Server(tmp_path) as server, httpx.Client() as owner, httpx.Client() as other:
        owner.get(server.url)
        owner.put(f"{server.url}/upload", content=b"id,time")
        before = dict(owner.cookies)
        assert "Switch to the owner’s workspace?" in owner.get(server.owner_link).text
        assert dict(owner.cookies) == before
        assert owner.post(server.owner_link).is_redirect
        assert other.get(server.owner_link).status_code == 410
        assert before != dict(owner.cookies) != dict(other.cookies)
    with Server(tmp_path) as server, httpx.Client() as cleared:
        cleared.get(server.owner_link)
        assert dict(cleared.cookies) == dict(owner.cookies)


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
