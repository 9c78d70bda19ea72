"""A command's options, from the records of its settings."""

import argparse
from collections.abc import Collection
from pathlib import Path
from typing import Any

from ..base.record import Option, Settings
from .parser import Parser

# What a field's own name and type do not say. `flags` stand in order of choice: the first that is free is taken.
_SPECIAL: dict[str, dict[str, Any]] = {
    "rules": {"action": "extend", "nargs": "+"},
    "models": {"action": "extend", "nargs": "+", "flags": ["--model", "--compare-model"]},
    "marker": {"flags": ["--follow-marker"]},
    "ages": {"flags": ["--age", "--screen-age"]},
    "cases": {"flags": ["--cases"]},
    "gap_months": {"flags": ["--gap-months"]},
    "beside": {"metavar": "PROGRAMME"},
    "priors": {"type": Path, "metavar": "FILE"},
    "programmes": {
        "flags": ["--programme"],
        "type": str,
        "action": "append",
        "nargs": "+",
        "metavar": "WORD",
    },
}


def add_settings(parser: Parser, *kinds: type[Settings], without: Collection[str] = ()) -> None:
    """An option that is not given is None, which leaves the record's default. One that is there already is shared."""
    group = parser.add_argument_group("settings")
    for kind in kinds:
        for name, option in kind.options().items():
            if name not in without and not parser.spell(name):
                how = _usual(name, option) | _SPECIAL.get(name, {})
                flag = next(one for one in how.pop("flags") if one not in parser._option_string_actions)
                is_needed = kind.model_fields[name].is_required() and len(kinds) == 1
                group.add_argument(flag, dest=name, required=is_needed, default=None, **how)


def _usual(name: str, option: Option) -> dict[str, Any]:
    flag = "--" + (name.removesuffix("s") if option.many else name).replace("_", "-")
    default = " and ".join(map(str, option.default)) if option.many and option.default else option.default
    notes = [option.title, option.help, "Repeat for more" if option.many else ""]
    text = ". ".join(filter(None, notes)) + (f" ({default})" if default and option.type not in (bool, dict) else "")
    how = {"flags": [flag], "help": text.replace("%", "%%")}
    if option.type is bool:
        return how | {"action": argparse.BooleanOptionalAction if option.default else "store_true"}
    how |= (
        {"choices": option.choices} if option.choices else {"metavar": {int: "N", float: "X"}.get(option.type, "NAME")}
    )
    return how | {"type": option.type, "action": "append" if option.many else "store"}


def add_scheduler(parser: Parser) -> None:
    parser.add_argument("--scheduler", metavar="ADDRESS", help="run on this Dask cluster; patient data is sent to it")


def new_file(text: str) -> Path:
    """A path to write to, checked before the work is done."""
    if not Path(text).parent.is_dir() or Path(text).is_dir():
        raise argparse.ArgumentTypeError(f"{text} is a folder, or is in a folder that does not exist")
    return Path(text)
