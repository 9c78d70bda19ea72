"""The commands' names. Only the one that is called is imported, so `--help` and mistakes answer at once."""

import argparse
import shlex
import sys
from collections.abc import Callable, Mapping
from concurrent.futures import CancelledError
from pathlib import Path
from pkgutil import resolve_name
from typing import Any, NoReturn, TypeAlias

from .. import __version__
from ..base.errors import InputError, explain, is_disk_full
from .console import print_any_text

Run: TypeAlias = Callable[[argparse.Namespace], None]
Commands: TypeAlias = Mapping[str, tuple[str, str]]  # each one's purpose, and where its function is
COMMANDS: Commands = {
    "check": ("read a cohort, and show its audit", ".check:check"),
    "threshold": ("one patient's personal threshold", ".threshold:threshold"),
    "screen": ("compare screening rules on a cohort", ".screen:screen"),
    "freeze": ("fit a rule and save it, for use on other people", ".freeze:freeze"),
    "apply": ("score a cohort, or new patients, with a frozen rule", ".freeze:apply"),
    "fit multimarker": ("Tayob's multi-marker changepoint model", ".fit:multimarker"),
    "fit natural-history": ("Inoue's natural-history model", ".fit:natural_history"),
    "compare": ("compare natural-history models by their evidence", ".compare:compare"),
    "outlook": ("one person's chance of onset and of metastasis", ".population:outlook"),
    "programmes": ("compare screening programmes on simulated lives", ".population:programmes"),
    "frontier": ("search hundreds of programmes for the best trade-offs", ".population:frontier"),
    "overdiagnosis": ("sensitivity, specificity and overdiagnosis of one screen", ".population:overdiagnosis"),
    "plan": ("the cases that a study needs, and how often to test them", ".plan:plan"),
    "replicate": ("run Tayob's simulation study of PEB against a fixed threshold", ".replicate:replicate"),
    "report": ("write a study report, as HTML", ".report:report"),
    "workspaces": ("list or delete the dashboard's workspaces", ".workspaces:workspaces"),
}


class Parser(argparse.ArgumentParser):
    """An option's destination is the name of its field, which is how an error finds its way back to it."""

    function = ""

    def add_options(self) -> None:
        if function := vars(self).pop("function", None):
            self.add_argument("--json", action="store_true", help="print one JSON object")
            add = resolve_name(__package__ + function if function.startswith(".") else function)
            self.set_defaults(run=add(self), parser=self)

    def parse_known_args(self, *words: Any, **more: Any) -> Any:
        self.add_options()
        return super().parse_known_args(*words, **more)

    def error(self, message: str) -> NoReturn:
        self.exit(2, f"Error: {message}. See `{self.prog} --help`.\n")

    def spell(self, field: str, value: str = "") -> str | None:
        flags = [one.option_strings[0] for one in self._actions if one.dest == field and one.option_strings]
        return f"{flags[0]} {value and shlex.quote(value)}".strip() if flags else None


def new_parser(commands: Commands = COMMANDS) -> Parser:
    parser = Parser(prog="sojourn", description="Find cancer early from repeated blood markers.")
    parser.add_argument("--version", action="version", version=__version__)
    groups = {"": parser.add_subparsers(title="commands", metavar="COMMAND", required=True)}
    for words, (purpose, function) in commands.items():
        group, _, name = words.rpartition(" ")
        if group not in groups:
            models = groups[""].add_parser(group, help=f"{group} a Bayesian model")
            groups[group] = models.add_subparsers(metavar="MODEL", required=True)
        command = groups[group].add_parser(name, help=purpose, description=f"{purpose[0].upper()}{purpose[1:]}.")
        command.function = function
    return parser


def _keep_inputs(arguments: argparse.Namespace) -> None:
    files = {name: one for name, one in vars(arguments).items() if isinstance(one, Path) and one.is_file()}
    for name in files.keys() & {"out", "scores", "report"}:
        if sum(map(files[name].samefile, files.values())) > 1:
            raise InputError(f"Writing to {files[name]} would destroy a file that is read. Choose another.", name)


def execute(words: list[str], commands: Commands = COMMANDS) -> int:
    """Run a command, and return its exit code: 2 for bad input."""
    print_any_text()
    arguments = new_parser(commands).parse_args(words)
    try:
        _keep_inputs(arguments)
        arguments.run(arguments)
    except InputError as error:
        message = error.worded(arguments.parser.spell)
    except (MemoryError, CancelledError) as error:
        message = explain(error)
    except OSError as error:
        reason = "The disk is full" if is_disk_full(error) else error.strerror or error
        message = f"{reason}: {error.filename}." if error.filename else f"{reason}."
    except KeyboardInterrupt:
        return 130
    else:
        return 0
    print(f"Error: {message}", file=sys.stderr)
    return 2
