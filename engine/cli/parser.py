"""The command line's names. Nothing heavy is imported here, so `--help` and mistakes answer at once."""

import argparse
import importlib
import sys
from collections.abc import Callable
from pathlib import Path
from typing import NoReturn, TypeAlias

from .. import __version__
from ..base.errors import InputError, explain
from .column_options import add_cohort_options, add_validation_options

Commands: TypeAlias = "argparse._SubParsersAction[Parser]"
RULES = ("fixed", "peb", "peb-panel", "peb-score", "bayes")
MODELS = ("M0", "M1", "M2", "M3", "M4", "M4.1", "M4.2", "M5", "M6", "M7", "M7.1", "M7.2")


class Parser(argparse.ArgumentParser):
    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See `{self.prog} --help`.\n")


def new_parser() -> tuple[Parser, Commands]:
    """The parser with all the analysis commands, and the place to add more."""
    parser = Parser(prog="sojourn", description="Find cancer early from repeated blood markers.")
    parser.add_argument("--version", action="version", version=__version__)
    commands = parser.add_subparsers(title="commands", metavar="COMMAND", required=True)
    add_cohort_options(_command(commands, "check", "read a cohort, and show its audit"))
    _threshold(_command(commands, "threshold", "one patient's personal threshold"))
    _screen(_command(commands, "screen", "compare screening rules on a cohort"))
    _freeze(_command(commands, "freeze", "fit a rule and save it, for use on other people"))
    _apply(_command(commands, "apply", "score a cohort, or new patients, with a frozen rule"))
    _fit(commands.add_parser("fit", help="fit a Bayesian model").add_subparsers(metavar="MODEL", required=True))
    _compare(_command(commands, "compare", "compare natural-history models by their evidence"))
    _outlook(_command(commands, "outlook", "one person's chance of onset and of metastasis"))
    _programmes(_command(commands, "programmes", "compare screening programmes on simulated lives"))
    _overdiagnosis(_command(commands, "overdiagnosis", "sensitivity, specificity and overdiagnosis of one screen"))
    _replicate(_command(commands, "replicate", "run Tayob's simulation study of PEB against a fixed threshold"))
    _workspaces(_command(commands, "workspaces", "list or delete the dashboard's workspaces"))
    return parser, commands


def execute(parser: Parser, words: list[str]) -> int:
    """Run a command, and return its exit code: 2 for bad input."""
    arguments = parser.parse_args(words)
    try:
        arguments.run(arguments)
    except (InputError, MemoryError) as error:
        print(f"Error: {explain(error)}", file=sys.stderr)
        return 2
    except OSError as error:
        print(f"Error: {error.strerror or error}{f': {error.filename}' * bool(error.filename)}.", file=sys.stderr)
        return 2
    except KeyboardInterrupt:
        return 130
    return 0


def new_file(text: str) -> Path:
    """A path to write to, checked before the work is done."""
    if not Path(text).parent.is_dir() or Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a folder, or is in a folder that does not exist")
    return Path(text)


def _runner(module: str) -> Callable[[argparse.Namespace], None]:
    return lambda arguments: importlib.import_module(f".{module}", __package__).run(arguments)


def _command(commands: Commands, name: str, purpose: str, module: str | None = None) -> Parser:
    parser = commands.add_parser(name, help=purpose, description=purpose[0].upper() + purpose[1:] + ".")
    parser.add_argument("--json", action="store_true", help="print one JSON object")
    parser.set_defaults(run=_runner(module or name), command=name)
    return parser


def add_scheduler(parser: Parser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster; patient data is sent to it")


def add_sampling(parser: Parser) -> None:
    add_scheduler(parser)
    parser.add_argument("--chains", type=int, default=4, metavar="N")
    parser.add_argument("--seed", type=int, default=1, metavar="N")
    parser.add_argument(
        "--draws", type=int, metavar="N", help="draws kept per chain, in place of running to convergence"
    )


def _changepoints(parser: Parser) -> None:
    parser.add_argument("--priors", type=Path, metavar="FILE", help="the multi-marker model's priors, as JSON")
    parser.add_argument("--max-lead", type=float, metavar="YEARS", help="the longest rise before diagnosis (2)")
    parser.add_argument("--horizon", type=float, metavar="YEARS", help="the score is for diagnosis within this (1)")
    add_sampling(parser)


def _false_positives(parser: Parser) -> None:
    parser.add_argument("--fpr", type=float, default=0.1, help="the false-positive rate per visit (0.1)")
    parser.add_argument("--max-history", type=int, metavar="N", help="use only the latest N earlier results")


def _threshold(parser: Parser) -> None:
    parser.add_argument("results", type=float, nargs="*", metavar="EARLIER_VALUE", help="in lab units, oldest first")
    for name, meaning in (
        ("mean", "mean"),
        ("between", "between-person variance"),
        ("within", "within-person variance"),
    ):
        parser.add_argument(f"--{name}", type=float, required=True, help=f"controls' {meaning}, on the analysis scale")
    parser.add_argument("--transform", choices=("log", "none"), default="log")
    parser.add_argument("--falls", action="store_true", help="the marker falls with disease")
    _false_positives(parser)


def _rules(parser: Parser) -> None:
    add_cohort_options(parser)
    _false_positives(parser)
    parser.add_argument("--ratio", type=float, help="the between/within variance ratio, in place of the fitted one")
    parser.add_argument("--covariate", metavar="COL", action="append", default=[], help="adjust PEB for this")
    parser.add_argument("--least-follow-up", type=float, default=0, metavar="YEARS", help="leave out briefer controls")
    _changepoints(parser)


def _screen(parser: Parser) -> None:
    _rules(parser)
    parser.add_argument("--rule", choices=RULES, action="extend", nargs="+", help="repeat for more (fixed and peb)")
    add_validation_options(parser)
    parser.add_argument("--folds", type=int, default=10, metavar="N", help="1 fits and evaluates on everyone (10)")
    parser.add_argument("--exclude-months", type=float, default=0, metavar="M", help="leave out before diagnosis")
    parser.add_argument("--resamples", type=int, metavar="N", help="for the bootstrap (2000; fewer on large cohorts)")
    parser.add_argument("--scores", type=new_file, metavar="FILE", help="write every visit's score, threshold and flag")


def _freeze(parser: Parser) -> None:
    _rules(parser)
    parser.add_argument("--rule", choices=RULES, default="peb")
    parser.add_argument("--out", type=new_file, required=True, metavar="FILE", help="the JSON file to write")


def _apply(parser: Parser) -> None:
    parser.add_argument("rule", type=Path, metavar="RULE_FILE", help="written by `freeze`, or by the dashboard")
    add_cohort_options(parser)
    parser.add_argument(
        "--match",
        nargs=2,
        metavar=("MARKER", "COL"),
        action="append",
        default=[],
        help="a marker of the rule, and its name in FILE; the units must be the same. Repeat for more",
    )
    parser.add_argument("--out", type=new_file, metavar="FILE", help="write every visit's score, threshold and flag")


def _fit(models: Commands) -> None:
    panel = _command(models, "multimarker", "Tayob's multi-marker changepoint model", "fit")
    history = _command(models, "natural-history", "Inoue's natural-history model", "fit")
    for parser in (panel, history):
        add_cohort_options(parser)
        parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets draws.csv and fit.json")
        parser.add_argument("--check-priors", action="store_true", help="refit under other priors, and show what moves")
    _changepoints(panel)
    _natural_history(history)
    history.add_argument("--model", choices=MODELS, default="M7.1")


def _natural_history(parser: Parser) -> None:
    add_sampling(parser)
    parser.add_argument("--priors", metavar="paper|FILE", help="Inoue's priors, or a JSON file of changes")
    parser.add_argument("--no-delayed-entry", action="store_true", help="ignore that people joined undiagnosed")
    parser.add_argument("--origin", type=float, metavar="AGE", help="the age at which time starts (20)")


def _compare(parser: Parser) -> None:
    add_cohort_options(parser)
    _natural_history(parser)
    parser.add_argument("--model", choices=MODELS, action="extend", nargs="+", default=[], help="repeat for more (all)")


def _disease(parser: Parser) -> None:
    source = parser.add_mutually_exclusive_group(required=True)
    source.add_argument("--fit", type=Path, metavar="DIR", help="a natural-history fit")
    source.add_argument("--preset", choices=("inoue",))
    for name, meaning in (("sojourn", "sojourn time"), ("onset", "onset rate"), ("growth", "extra growth after onset")):
        parser.add_argument(f"--{name}-factor", type=float, default=1, metavar="F", help=f"on the preset's {meaning}")


def _lives(parser: Parser) -> None:
    _disease(parser)
    parser.add_argument("--life-table", type=Path, metavar="FILE", help="columns age and qx (the US table of 2014)")
    parser.add_argument("--sex", choices=("male", "female"), default="male")
    parser.add_argument("--seed", type=int, default=1, metavar="N")


def _overdiagnosis(parser: Parser) -> None:
    _lives(parser)
    parser.add_argument("--age", type=float, action="append", help="at the screen; repeat for more")
    parser.add_argument("--threshold", type=float, action="append", help="in lab units; repeat for more")
    parser.add_argument("--lives", type=int, default=500_000, metavar="N")


def _programmes(parser: Parser) -> None:
    _lives(parser)
    meaning = "as 50 70 2 fixed 4 (a threshold), or 50 70 2 peb 0.05 (a false-positive rate); repeat for more"
    names = ("START", "STOP", "INTERVAL", "RULE", "THRESHOLD")
    parser.add_argument("--programme", nargs=5, action="append", required=True, metavar=names, help=meaning)


def _outlook(parser: Parser) -> None:
    _disease(parser)
    parser.add_argument("--result", nargs=2, type=float, action="append", required=True, metavar=("AGE", "VALUE"))


def _replicate(parser: Parser) -> None:
    add_scheduler(parser)
    for name, kind, meaning in (
        ("cohorts", int, "how many to simulate (500)"),
        ("people", int, "in each cohort (400)"),
        ("cases", int, "in each cohort (50)"),
        ("years", float, "the longest follow-up (5)"),
        ("gap-months", float, "between tests (6)"),
        ("rising-share", float, "of the cases whose marker rises (0.5)"),
        ("max-lead", float, "the longest rise before diagnosis, in years (2)"),
        ("between", float, "the between-person variance (0.85)"),
        ("within", float, "the within-person variance (0.19)"),
        ("slope", float, "the median rise in a year (2)"),
        ("weibull-shape", float, "smaller gives a heavier tail (1.2)"),
        ("seed", int, "of the random numbers (1)"),
    ):
        parser.add_argument(f"--{name}", type=kind, metavar="N" if kind is int else "X", help=meaning)


def _workspaces(parser: Parser) -> None:
    parser.add_argument("action", choices=("list", "delete"))
    parser.add_argument("name", nargs="?", metavar="WORKSPACE", help="the one to delete, as `list` names it")
    parser.add_argument("--data-dir", type=Path, metavar="DIR")
