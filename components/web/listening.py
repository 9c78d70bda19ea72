"""The web server, set up for a class of browsers. Each browser keeps up to six connections open."""

import logging
import sys
from contextlib import suppress
from typing import Any

import flask
from waitress.server import create_server

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.limits import MAX_BYTES

THREADS = 8
MOST_CONNECTIONS = 2_000
IDLE_SECONDS = 15  # after which a connection makes way; each open one slows the server's loop a little
_OTHER_FILES = 150


def _connection_limit() -> int:
    if sys.platform == "win32":
        return 500  # Python's `select` takes 512 there
    import resource

    files, most = resource.getrlimit(resource.RLIMIT_NOFILE)  # macOS begins with 256
    wanted = MOST_CONNECTIONS + _OTHER_FILES
    if 0 <= files < wanted:
        with suppress(ValueError, OSError):
            resource.setrlimit(resource.RLIMIT_NOFILE, (wanted := min(wanted, most) if most >= 0 else wanted, most))
            files = wanted
        return max(files - _OTHER_FILES, files // 2)
    return MOST_CONNECTIONS


def listen(app: flask.Flask, host: str, port: int) -> Any:
    logging.getLogger("waitress.queue").setLevel(logging.ERROR)  # a busy moment is no news
    try:
        return create_server(
            app,
            host=host,
            port=port,
            threads=THREADS,
            connection_limit=_connection_limit(),
            asyncore_use_poll=True,
            channel_timeout=IDLE_SECONDS,
            cleanup_interval=2,
            channel_request_lookahead=1,  # or it would not notice that a browser has hung up
            max_request_body_size=MAX_BYTES + 2**20,
            outbuf_overflow=2**40,  # answers never go by way of the disk, which may be full
        )
    except (OSError, ValueError, OverflowError) as error:
        raise InputError(f"Cannot listen on {host}, port {port} ({error}). Choose another --port.") from None
