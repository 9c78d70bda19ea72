"""Builds the Dash app, and serves it."""

import gc
import logging
import signal
import sys
import tempfile
import threading
import webbrowser
from concurrent.futures import Executor
from importlib import import_module
from pathlib import Path

import dash
from waitress.server import create_server

from sojourn.engine.base.errors import InputError, explain
from sojourn.engine.cohort.limits import MAX_BYTES
from sojourn.engine.workspace.folder import DataFolder
from sojourn.engine.workspace.pool import warm_pages
from sojourn.engine.workspace.supervisor import Supervisor

from ..shared import shell, ui
from .guard import Guard
from .routes import routes

ROOT = Path(__file__).parents[2]
THREADS = 8


def create_app(guard: Guard, supervisor: Supervisor) -> dash.Dash:
    """Once per process: Dash hands the callbacks in `components/` to the first app alone."""
    app = dash.Dash(
        __name__,
        title="Sojourn",
        update_title="",
        assets_folder=str(ROOT / "assets"),
        suppress_callback_exceptions=True,
        enable_mcp=False,
        on_error=lambda error: ui.announce(explain(error)),
    )
    for page in sorted((ROOT / "pages").glob("[a-z]*.py")):
        import_module(f"sojourn.pages.{page.stem}")
    app.index_string = app.index_string.replace("<html>", '<html lang="en">').replace(
        "{%favicon%}", shell.FAVICON + "<!--{%favicon%}-->"
    )
    app.layout = shell.layout()
    app.server.extensions["supervisor"] = supervisor
    app.server.register_blueprint(routes)
    guard.install(app.server, lambda: app.csp_hashes())
    return app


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
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a busy moment is no news
    guard = Guard(DataFolder.open(data_dir), public_url)
    tempfile.tempdir = str(guard.data.path)  # waitress spills large uploads and downloads into nameless files there
    supervisor = Supervisor(guard.data, cluster=cluster)
    try:
        app = create_app(guard, supervisor)
        try:
            server = create_server(
                app.server, host=host, port=port, threads=THREADS, max_request_body_size=MAX_BYTES + 2**20
            )
        except (OSError, ValueError, OverflowError) as error:
            raise InputError(f"Cannot listen on {host}, port {port} ({error}). Choose another --port.") from None
        port = getattr(server, "effective_port", port)
        link = f"{(public_url or f'http://127.0.0.1:{port}').rstrip('/')}/owner/{guard.owner_token}"
        print(f"Sojourn keeps its data in {guard.data.path}\nOpen {link}\nPress Ctrl-C to stop.", flush=True)
        if open_browser:
            threading.Thread(target=webbrowser.open, args=[link], daemon=True).start()
        threading.Thread(target=_warm_up, args=[supervisor], daemon=True).start()
        signal.signal(signal.SIGTERM, lambda *_: sys.exit())
        server.run()
    finally:
        supervisor.close()
