"""The web server, set up for a class of browsers. Each browser keeps up to six connections open."""

import logging
import sys
from typing import Any

import flask
from waitress.server import create_server

from sojourn.engine.base.errors import InputError
from sojourn.engine.cohort.limits import MAX_BYTES

THREADS = 8
MOST_CONNECTIONS = 2_000
IDLE_SECONDS = 30  # after which a connection makes way; each open one slows the server's loop a little
_OTHER_FILES = 150


def _connection_limit() -> int:
    if sys.platform == "win32":
        return 500  # Python's `select` takes 512 there
    import resource

    wanted, (files, most) = MOST_CONNECTIONS + _OTHER_FILES, resource.getrlimit(resource.RLIMIT_NOFILE)
    if files == resource.RLIM_INFINITY or files >= wanted:
        return MOST_CONNECTIONS
    files = wanted if most == resource.RLIM_INFINITY else min(wanted, most)  # macOS begins with 256
    resource.setrlimit(resource.RLIMIT_NOFILE, (files, most))
    return max(files - _OTHER_FILES, files // 2)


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
