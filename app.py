"""Sojourn's entry point: `python app.py` serves the dashboard, and `python app.py --help` lists the other commands."""

import sys
from argparse import Namespace
from contextlib import nullcontext
from pathlib import Path

if __name__ == "__main__":  # this checkout is `sojourn`, whatever is installed; workers inherit the path
    sys.path[0] = str(Path(__file__).absolute().with_name("packaging"))

from sojourn.engine.cli.column_options import add_cohort_options, add_validation_options
from sojourn.engine.cli.parser import Commands, add_sampling, add_scheduler, execute, new_file, new_parser


def _serve(arguments: Namespace) -> None:
    from sojourn.components.web.server import serve  # here, because workers and the other commands have no use for Dash
    from sojourn.engine.base.cluster import cluster

    with cluster(arguments.scheduler) if arguments.scheduler else nullcontext() as executor:
        serve(
            arguments.host, arguments.port, arguments.data_dir, arguments.public_url, not arguments.no_browser, executor
        )


def _report(arguments: Namespace) -> None:
    from sojourn.components.report.command import run

    run(arguments)


def _add_report(commands: Commands) -> None:
    report = commands.add_parser("report", help="write a study report", description="Write a study report, as HTML.")
    add_cohort_options(report)
    add_sampling(report)
    fits = ("multimarker", "natural-history", "comparison")
    report.add_argument("--out", type=new_file, required=True, metavar="FILE")
    report.add_argument("--fit", choices=fits, action="append", default=[], help="include this; repeat for more")
    report.add_argument("--fpr", type=float, default=0.1, help="the false-positive rate per visit (0.1)")
    report.add_argument("--folds", type=int, default=10, metavar="N")
    add_validation_options(report)
    report.add_argument("--sex", choices=("male", "female"), default="male", help="of the life table")
    report.add_argument("--per-person", action="store_true", help="include single people's data")
    report.add_argument("--settings", type=Path, metavar="FILE", help="from an earlier report, in place of the options")
    report.set_defaults(run=_report, json=False, default_of=report.get_default)


def _add_serve(commands: Commands) -> None:
    serve = commands.add_parser("serve", help="open the dashboard (the default)", description="Open the dashboard.")
    serve.add_argument("--host", default="127.0.0.1", metavar="H", help="the address to listen on (this machine only)")
    serve.add_argument("--port", type=int, default=8050, metavar="P", help="0 takes any free port (8050)")
    serve.add_argument("--data-dir", type=Path, metavar="DIR", help="where cohorts and fits are kept")
    serve.add_argument("--no-browser", action="store_true", help="print the link without opening it")
    serve.add_argument("--public-url", metavar="URL", help="the address at which other machines reach this server")
    add_scheduler(serve)
    serve.set_defaults(run=_serve)


def main() -> None:
    parser, commands = new_parser()
    _add_report(commands)
    _add_serve(commands)
    words = sys.argv[1:]
    if not words or (words[0].startswith("-") and words[0] not in ("-h", "--help", "--version")):
        words = ["serve", *words]
    sys.exit(execute(parser, words))


if __name__ == "__main__":
    main()
