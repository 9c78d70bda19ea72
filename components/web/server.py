"""Builds the Dash app, and serves it."""

import ctypes
import gc
import mimetypes
import signal
import sys
import tempfile
import threading
import webbrowser
from concurrent.futures import Executor
from contextlib import suppress
from importlib import import_module
from pathlib import Path

import dash

from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.pool import warm_pages
from sojourn.engine.workspace.supervisor import Supervisor

from ..shared import shell
from . import answers
from .guard import Guard
from .listening import listen
from .routes import routes

ROOT = Path(__file__).parents[2]
_M_ARENA_MAX = -8
_TYPES = {".js": "text/javascript", ".css": "text/css", ".svg": "image/svg+xml"}
_CALLBACKS = "/_dash-update-component"


def create_app(guard: Guard, supervisor: Supervisor) -> dash.Dash:
    """Once per process: Dash hands the callbacks in `components/` to the first app alone."""
    for ending, kind in _TYPES.items():  # Windows' registry may call a script plain text, which browsers would not run
        mimetypes.add_type(kind, ending)
    app = dash.Dash(
        __name__,
        title="Sojourn",
        update_title="",
        assets_folder=str(ROOT / "assets"),
        suppress_callback_exceptions=True,
        enable_mcp=False,
        on_error=answers.failed,
    )
    for page in sorted((ROOT / "pages").glob("[a-z]*.py")):
        import_module(f"sojourn.pages.{page.stem}")
    app.index_string = app.index_string.replace("<html>", '<html lang="en">').replace(
        "{%favicon%}", shell.FAVICON + "<!--{%favicon%}-->"
    )
    app.layout = shell.layout()
    app.server.extensions["supervisor"] = supervisor
    app.server.register_blueprint(routes)
    views = app.server.view_functions
    views[_CALLBACKS] = answers.acting_once(views[_CALLBACKS])
    guard.install(app.server, lambda: app.csp_hashes())
    return app


def _share_one_heap() -> None:
    """glibc gives each thread a heap, whose freed arrays no other can use: that doubled the server's memory."""
    if sys.platform == "linux":
        with suppress(AttributeError):  # another C library
            ctypes.CDLL(None).mallopt(_M_ARENA_MAX, 1)


def _warm_up(supervisor: Supervisor) -> None:
    """After the workers, whose compiled kernels this process then finds in the cache."""
    supervisor.wait_until_warm()
    warm_pages()
    gc.freeze()  # or every full collection would walk all that numba and Dash have loaded, and stall a page


def serve(
    host: str,
    port: int,
    data_dir: Path | None,
    public_url: str | None,
    open_browser: bool,
    cluster: Executor | None = None,
) -> None:
    _share_one_heap()
    guard = Guard(DataFolder.open(data_dir), public_url)
    tempfile.tempdir = str(guard.data.path)  # waitress spills large uploads into nameless files there
    supervisor = Supervisor(guard.data, cluster=cluster)
    try:
        server = listen(create_app(guard, supervisor).server, host, port)
        port = getattr(server, "effective_port", port)
        link = f"{(public_url or f'http://127.0.0.1:{port}').rstrip('/')}/owner/{guard.owner_token}"
        print(f"Sojourn keeps its data in {guard.data.path}\nOpen {link}\nPress Ctrl-C to stop.", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        threading.Thread(target=_warm_up, args=[supervisor], daemon=True).start()
        for name in ("SIGTERM", "SIGHUP"):  # SIGHUP comes when the terminal is closed, and nohup has it ignored
            if hasattr(signal, name) and signal.getsignal(getattr(signal, name)) != signal.SIG_IGN:
                signal.signal(getattr(signal, name), lambda *_: sys.exit())
        server.run()
    finally:
        supervisor.close()
