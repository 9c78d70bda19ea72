"""Who may reach the server, and which workspace a browser gets."""

import re
import secrets
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from urllib.parse import urlsplit

import flask
from werkzeug import Response

from sojourn.engine.base.errors import InputError
from sojourn.engine.workspace.folder import DataFolder, new_key

LOOPBACK = ("localhost", "127.0.0.1", "[::1]")
_KEY = re.compile(r"[\w-]{43}", re.ASCII)
_COOKIE_SECONDS = 400 * 86_400  # the longest that browsers allow; each visit renews it
_POLICY = (
    "default-src 'self'; script-src 'self' {}; style-src 'self' 'unsafe-inline'; img-src 'self' data: blob:; "
    "base-uri 'none'; form-action 'self'; frame-ancestors 'none'"
)
_PAGE = """<!doctype html><html lang="en"><meta name="viewport" content="width=device-width, initial-scale=1">
<title>Sojourn</title><link rel="stylesheet" href="/assets/style.css"><main class="plain-page">{}</main></html>"""
_ASK = """<h1>Switch to the owner’s workspace?</h1>
<p>This browser already has cohorts or fits in another workspace, and would no longer reach them.</p>
<form method="post"><button>Switch</button> <a href="/">Keep my workspace</a></form>"""
_SPENT = """<h1>This link has been used</h1>
<p>It opens the owner’s workspace once. Start Sojourn again for a new link, or <a href="/">go on</a> without it.</p>"""


@dataclass
class Guard:
    data: DataFolder
    public_url: str | None = None
    owner_token: str | None = field(default_factory=new_key)  # None once it is used

    def __post_init__(self) -> None:
        self._cookie = f"sojourn-{self.data.installation.id}"  # cookies do not tell ports apart
        if self.public_url and not re.fullmatch(r"https?://[^/?#@\s]+/?", self.public_url):
            raise InputError("Give --public-url as a scheme and a host with no path, such as https://sojourn.example.")

    def install(self, server: flask.Flask, script_hashes: Callable[[], Sequence[str]]) -> None:
        """Dash writes its last inline script at the first request, so their hashes are asked for as needed."""
        self._script_hashes = script_hashes
        server.before_request_funcs.setdefault(None, []).insert(0, self._admit)
        server.after_request(self._finish)
        server.add_url_rule("/owner/<token>", "owner", self._claim, methods=["GET", "POST"])

    def _admit(self) -> Response | None:
        request, public = flask.request, urlsplit((self.public_url or "").lower())
        host, origin = request.headers.get("Host", "").lower(), request.headers.get("Origin")
        local = re.sub(r":\d+$", "", host) in LOOPBACK
        origins = [f"http://{host}"] * local + [f"{public.scheme}://{public.netloc}"] * bool(self.public_url)
        if not (local or (host and host == public.netloc)) or (origin is not None and origin.lower() not in origins):
            message = "Sojourn does not answer at this address, or to other sites. See --public-url."
            return Response(message, 403, mimetype="text/plain")
        key = request.cookies.get(self._cookie, "")
        flask.g.key = key if _KEY.fullmatch(key) else new_key()
        flask.g.workspace = self.data.workspace(flask.g.key)
        return None

    def _finish(self, response: flask.Response) -> flask.Response:
        if "key" in flask.g and response.mimetype == "text/html" and flask.request.endpoint != "static":
            # A request from another site may come without the cookie, and must not be given a new one over it.
            navigated = flask.request.method == "GET" or flask.request.endpoint == "owner"
            if navigated and flask.request.headers.get("Sec-Fetch-Dest", "document") == "document":
                secure = (self.public_url or "").startswith("https:")
                response.set_cookie(
                    self._cookie, flask.g.key, _COOKIE_SECONDS, secure=secure, httponly=True, samesite="Lax"
                )
        if not flask.request.path.startswith(("/assets/", "/_dash-component-suites/")):
            response.headers["Cache-Control"] = "no-store"
        response.headers["Content-Security-Policy"] = _POLICY.format(" ".join(self._script_hashes()))
        response.headers["X-Content-Type-Options"] = "nosniff"
        response.headers["Referrer-Policy"] = "same-origin"
        return response

    def _claim(self, token: str) -> Response:
        """The single-use link that gives a browser the owner's workspace."""
        owner = self.data.installation.owner_key
        if self.owner_token and secrets.compare_digest(token.encode(), self.owner_token.encode()):
            if flask.request.method == "GET" and flask.g.key != owner and flask.g.workspace.holds_work:
                return flask.Response(_PAGE.format(_ASK))
            self.owner_token, flask.g.key = None, owner
        return flask.redirect("/") if flask.g.key == owner else flask.Response(_PAGE.format(_SPENT), 410)
