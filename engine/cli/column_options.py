"""The COLUMNS options, which every command that reads a cohort takes. `cohorts.py` reads them."""

from argparse import ArgumentParser
from pathlib import Path


def add_cohort_options(parser: ArgumentParser) -> None:
    parser.add_argument("file", type=Path, metavar="FILE", help="a CSV or other delimited file, or an xlsx workbook")
    add = parser.add_argument_group("layout", "What is left out is guessed.").add_argument
    add("--sheet", metavar="NAME", help="the workbook's sheet (the largest)")
    add("--layout", choices=("visits", "wide", "results"), help="a row for each visit, person or result")
    add("--analyte", metavar="COL", help="with one row per result: the test's name, which --marker then gives")
    add("--value", metavar="COL", help="with one row per result: the result")
    add("--people", type=Path, metavar="FILE", help="a second table, with one row per person")
    add("--people-sheet", metavar="NAME", help="its sheet")
    add("--people-id", metavar="COL", help="its column of IDs")
    group = parser.add_argument_group("columns", "What is left out is guessed, but for the design.")
    add = group.add_argument
    add("--id", metavar="COL", help="the person")
    add("--time", metavar="COL", help="the visit's time or date")
    add("--status", metavar="COL", help="case or control")
    add("--marker", dest="markers", metavar="COL", action="append", help="a marker; repeat for more")
    add("--end", metavar="COL", help="diagnosis or last follow-up, on the scale of --time")
    add("--diagnosis-at-zero", action="store_true", help="cases' times count from diagnosis")
    add("--time-unit", choices=("days", "months", "years"), help="for numeric times")
    add("--date-order", choices=("dmy", "mdy"), help="for dates that could be read either way")
    add("--decimal", choices=("point", "comma"), help="for numbers that could be read either way, as 1,234")
    add("--missing", metavar="CODE|none", action="append", help="a number that means no value, as -99")
    add("--case", metavar="VALUE", help="the status that means a case")
    add("--control", metavar="VALUE", help="the status that means a control")
    add("--competing", metavar="VALUE", action="append", help="a status, such as a transplant, that ends follow-up")
    add("--similar-ids", choices=("same", "different"), help="for IDs that differ only in letter case or spaces")
    add_age = group.add_mutually_exclusive_group().add_argument
    add_age("--age", metavar="COL", help="age at the visit; may be the --time column")
    add_age("--entry-age", metavar="COL", help="age at the person's first visit")
    add_age("--birth", metavar="COL", help="date or year of birth")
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
    add(
        "--simulated", action="store_true", help="these are not real people; reports and a person's outlook then say so"
    )


def add_validation_options(parser: ArgumentParser) -> None:
    add = parser.add_argument_group(
        "a second cohort", "It is read with FILE's layout, columns and design."
    ).add_argument
    add("--validate", dest="validation", type=Path, metavar="FILE", help="judge the rules on this cohort")
    add("--validate-sheet", metavar="NAME", help="its sheet, if it has several")
    add("--validate-missing", metavar="CODE|none", action="append", help="as --missing, for this cohort")
    add("--validate-people", type=Path, metavar="FILE", help="its own people table")
    add("--validate-people-sheet", metavar="NAME", help="that table's sheet, if it has several")
    add("--validate-design", choices=("cohort", "sampled", "matched"), help="its own design")
    add("--validate-control-fraction", type=float, metavar="F", help="as --control-fraction, for this cohort")
