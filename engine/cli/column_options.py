"""The COLUMNS options, which every command that reads a cohort takes. `cohorts.py` reads them."""

from argparse import SUPPRESS, ArgumentParser
from pathlib import Path
from typing import Any

from ..base.record import Option
from ..cohort.columns import Columns
from ..cohort.options import ANSWER_OPTIONS, LAYOUT_OPTIONS, OPTIONS, ROLE_OPTIONS

_GROUPS = {
    "layout": (LAYOUT_OPTIONS, "What is left out is guessed."),
    "columns": (ROLE_OPTIONS, "What is left out is guessed, but for the design."),
    "answers": (ANSWER_OPTIONS, "Sojourn asks for these when it needs them."),
}
_SPECIAL: dict[str, dict[str, Any]] = {  # what a field of `Columns` does not say
    **{name: {"metavar": "NAME"} for name in ("sheet", "people_sheet")},
    **{name: {"metavar": "VALUE"} for name in ("case", "control", "competing")},
    **{name: {"metavar": "MARKER"} for name in ("falls", "rises")},
    "only": {"metavar": "COL=VALUE"},
    "people": {"metavar": "FILE", "type": Path},
    "markers": {"flag": "marker"},
    "define": {"metavar": "NAME=COL[/COL]"},
    "sex": {"flag": "sex-column", "dest": "sex_column"},  # a report also has the sex of its life table
    "covariates": {"flag": "covariate"},
    "transforms": {"flag": "transform", "metavar": "[MARKER=]none|log|boxcox", "action": "append"},
    "design": {"choices": ("cohort", "sampled", "matched")},
    "control_fraction": {"metavar": "F", "type": float},
    "simulated": {"action": "store_true"},
    "missing": {"metavar": "CODE|none"},
    "read_as": {"metavar": "[COL:]TEXT=VALUE"},
    "units": {"flag": "unit", "metavar": "[MARKER=]UNIT"},
}
_OF_THE_FIRST = ("transforms", "falls", "rises", "simulated", "no_outcomes")  # a rule is judged as it was fitted
_SHOWN_FOR_SECOND = {
    "sheet": "Its sheet, if it has several",
    "people": "Its own people table",
    "markers": "Its own column for a marker, in the order of the first cohort's. Repeat for more",
    "design": "Its own design",
}


def add_cohort_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV or other delimited file, or an xlsx workbook")
    for title, (options, about) in _GROUPS.items():
        group = parser.add_argument_group(title, about)
        for name, meaning in options.items():
            flag, how = _argument(name)
            group.add_argument(f"--{flag}", **how, help=meaning + ". Repeat for more" * (how["action"] == "append"))


def add_validation_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "a second cohort",
        "It is read as FILE is, as far as it has the same columns. Each option for layout, columns and answers has a "
        "twin for it, such as --validate-time and --validate-missing.",
    )
    group.add_argument("--validate", dest="validation", type=Path, metavar="FILE", help="Judge the rules on this one")
    for name in (name for name in OPTIONS if name not in _OF_THE_FIRST):
        flag, how = _argument(name)
        how |= {"dest": f"validate_{how['dest']}", "help": _SHOWN_FOR_SECOND.get(name, SUPPRESS)}
        group.add_argument(f"--validate-{flag}", **how)


def _argument(name: str) -> tuple[str, dict[str, Any]]:
    how: dict[str, Any] = {"dest": name, "action": "store"}
    if field := Columns.model_fields.get(name):
        option = Option.of(field)
        how["action"] = "store_true" if option.type is bool else "append" if option.many else "store"
        how |= {"choices": option.choices} if option.choices else {}
    how |= _SPECIAL.get(name, {})
    if how["action"] != "store_true" and "choices" not in how:
        how.setdefault("metavar", "COL")
    return how.pop("flag", name.replace("_", "-")), how
