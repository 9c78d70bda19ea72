"""The COLUMNS options, which every command that reads a cohort takes. `cohorts.py` reads them."""

from argparse import SUPPRESS, ArgumentParser
from collections.abc import Callable
from pathlib import Path
from typing import Any

_Add = Callable[..., object]
_UNITS = ("days", "weeks", "months", "years")
_OF_THE_FIRST = ("--transform", "--falls", "--rises")  # a rule is judged on the scale that it was fitted on
_SHOWN_FOR_SECOND = {
    "--sheet": "its sheet, if it has several",
    "--people": "its own people table",
    "--marker": "its own column for a marker, in the order of the first cohort's; repeat for more",
    "--design": "its own design",
}


def add_cohort_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV or other delimited file, or an xlsx workbook")
    _layout(parser.add_argument_group("layout", "What is left out is guessed.").add_argument)
    add = parser.add_argument_group("columns", "What is left out is guessed, but for the design.").add_argument
    _columns(add)
    add(
        "--simulated", action="store_true", help="these are not real people; reports and a person's outlook then say so"
    )
    _answers(parser.add_argument_group("answers", "Sojourn asks for these when it needs them.").add_argument)


def add_validation_options(parser: ArgumentParser) -> None:
    group = parser.add_argument_group(
        "a second cohort",
        "It is read as FILE is, as far as it has the same columns. Each option for layout, columns and answers has a "
        "twin for it, such as --validate-time and --validate-missing.",
    )
    group.add_argument(
        "--validate", dest="validation", type=Path, metavar="FILE", help="judge the rules on this cohort"
    )

    def add(flag: str, dest: str = "", **how: Any) -> None:
        if flag not in _OF_THE_FIRST:
            how |= {"help": _SHOWN_FOR_SECOND.get(flag, SUPPRESS)}
            group.add_argument(f"--validate{flag[1:]}", dest=f"validate_{dest or flag[2:].replace('-', '_')}", **how)

    for add_all in (_layout, _columns, _answers):
        add_all(add)


def _layout(add: _Add) -> None:
    add("--sheet", metavar="NAME", help="the workbook's sheet (the largest)")
    add("--layout", choices=("visits", "wide", "results"), help="a row for each visit, person or result")
    add("--analyte", metavar="COL", help="with one row per result: the test's name, which --marker then gives")
    add("--value", metavar="COL", help="with one row per result: the result")
    add("--only", metavar="COL=VALUE", action="append", help="read only such rows; repeat for more")
    add("--people", type=Path, metavar="FILE", help="a second table, with one row per person")
    add("--people-sheet", metavar="NAME", help="its sheet; without --people, another sheet of FILE")
    add("--people-id", metavar="COL", help="its column of IDs")


def _columns(add: _Add) -> None:
    add("--id", metavar="COL", help="the person")
    add("--time", metavar="COL", help="the visit's time or date")
    add("--status", metavar="COL", help="case or control; or a time of diagnosis that only cases have")
    add("--marker", dest="markers", metavar="COL", action="append", help="a marker, or COL/COL; repeat for more")
    add("--define", metavar="NAME=COL[/COL]", action="append", help="a marker that is a ratio, or has another name")
    add("--end", metavar="COL", help="diagnosis or last follow-up, on the scale of --time")
    add("--last-seen", metavar="COL", help="last follow-up, if --end holds only diagnoses")
    add("--diagnosis-at-zero", action="store_true", help="cases' times count from diagnosis")
    add("--before-diagnosis", action="store_true", help="times say how long before diagnosis or last follow-up")
    add("--case", metavar="VALUE", action="append", help="a status that means a case; repeat for more")
    add("--control", metavar="VALUE", action="append", help="the same for a control; (blank) is an empty cell")
    add("--competing", metavar="VALUE", action="append", help="a status, such as a transplant, that ends follow-up")
    add("--age", metavar="COL", help="age at the visit; may be the --time column")
    add("--entry-age", metavar="COL", help="or age at the person's first visit")
    add("--birth", metavar="COL", help="or date or year of birth")
    add("--stage", metavar="COL", help="localized, metastatic or empty")
    add("--sex-column", metavar="COL", help="male or female, in any usual spelling")
    add("--covariate", dest="covariates", metavar="COL", action="append", help="for PEB to adjust for; repeat for more")
    add(
        "--transform", dest="transforms", metavar="[MARKER=]none|log|boxcox", action="append", help="the analysis scale"
    )
    add("--falls", metavar="MARKER", action="append", help="a marker that falls with disease")
    add("--rises", metavar="MARKER", action="append", help="a marker that rises with disease, though it seems to fall")
    add("--design", choices=("cohort", "sampled", "matched"), help="how people came to be in the file")
    add("--control-fraction", type=float, metavar="F", help="for the sampled design: the fraction of controls drawn")


def _answers(add: _Add) -> None:
    add("--time-unit", choices=_UNITS, help="for numeric times")
    add("--end-unit", choices=_UNITS, help="for an end in another unit than the times")
    add("--date-order", choices=("dmy", "mdy", "ymd"), help="for dates that could be read either way")
    add("--swapped-dates", choices=("yes", "no"), help="whether a spreadsheet took days for months where it could")
    add("--decimal", choices=("point", "comma"), help="for numbers that could be read either way, as 1,234")
    add("--missing", metavar="CODE|none", action="append", help="a number that means no value, as -99")
    add("--read-as", metavar="[COL:]TEXT=VALUE", action="append", help="what such cells stand for; may be `missing`")
    add("--unit", dest="units", metavar="[MARKER=]UNIT", action="append", help="what mixed units are converted to")
    add("--ignore", metavar="COL", action="append", help="a column that plays no part")
    add("--similar-ids", choices=("same", "different"), help="for IDs that differ only in case, spaces or leading 0s")
    add("--short-rows", choices=("keep", "skip"), help="for the odd row with too few cells")
    add("--accept-losses", action="store_true", help="go on even if many people have to be set aside")
