"""sojourn serve"""

from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

from sojourn.engine.base.cluster import Cluster
from sojourn.engine.cli.options import add_scheduler
from sojourn.engine.cli.parser import Parser, Run

from . import server


def serve(parser: Parser) -> Run:
    parser.add_argument("--host", default="127.0.0.1", metavar="H", help="the address to listen on (this machine only)")
    parser.add_argument("--port", type=int, default=8050, metavar="P", help="0 takes any free port (8050)")
    parser.add_argument("--data-dir", type=Path, metavar="DIR", help="where cohorts and fits are kept")
    parser.add_argument("--no-browser", action="store_true", help="print the link without opening it")
    parser.add_argument("--public-url", metavar="URL", help="the address at which other machines reach this server")
    add_scheduler(parser)
    return _run


def _run(given: Namespace) -> None:
    with Cluster(given.scheduler) if given.scheduler else nullcontext() as executor:
        server.serve(given.host, given.port, given.data_dir, given.public_url, not given.no_browser, executor)
