"""sojourn freeze, and sojourn apply"""

from argparse import Namespace
from pathlib import Path
from typing import Any

import pandas as pd

from ..analyses import freeze as analysis
from ..analyses.freeze import Applied, FreezeSettings
from ..analyses.risk import in_words
from ..base.files import read_record
from ..base.words import percent
from ..screening.frozen import FrozenRule
from .cohorts import read_cohort
from .column_options import add_cohort_options
from .options import add_scheduler, add_settings, new_file
from .output import runner, show, table
from .parser import Parser, Run
from .screen import risk_json

_MOST_NAMED = 20


def freeze(parser: Parser) -> Run:
    add_cohort_options(parser)
    add_settings(parser, FreezeSettings)
    add_scheduler(parser)
    parser.add_argument("--out", type=new_file, required=True, metavar="FILE", help="the JSON file to write")
    return _freeze


def _freeze(arguments: Namespace) -> None:
    settings, reading = FreezeSettings.of(vars(arguments), markers=None), read_cohort(arguments)
    with runner(arguments) as running:
        frozen = analysis.freeze(settings.replace(covariates=reading.columns.covariates), reading.cohort, running)
    frozen.save(arguments.out)
    content = {"rule": frozen.settings.kind, "cutoff": frozen.cutoff, "converged": frozen.converged}
    show(arguments, content | {"misfit": frozen.misfit}, f"Wrote {arguments.out}: {frozen.describe()}")


def apply(parser: Parser) -> Run:
    parser.add_argument("rule", type=Path, metavar="RULE_FILE", help="written by `freeze`, or by the dashboard")
    add_cohort_options(parser)
    add_scheduler(parser)
    meaning = "a marker of the rule, and its name in FILE; the units must be the same. Repeat for more"
    parser.add_argument("--match", nargs=2, metavar=("MARKER", "COL"), action="append", default=[], help=meaning)
    parser.add_argument("--out", type=new_file, metavar="FILE", help="write every visit's score, flag and result")
    return _apply


def _apply(arguments: Namespace) -> None:
    frozen = read_record(arguments.rule, FrozenRule)
    cohort = frozen.read(lambda roles: read_cohort(arguments, roles), dict(arguments.match))
    with runner(arguments) as running:
        applied = Applied.of(frozen, cohort, running)
    if arguments.out:
        applied.save(arguments.out)
    content: dict[str, Any] = {"visits": int(applied.table["flag"].count()), "flagged": int(applied.flags.sum())}
    content |= {"flagged_at_latest": len(applied.flagged), "converged": frozen.converged}
    lists = {"not_cleared": _not_cleared(applied), "unscored": applied.unscored}
    content |= {name: rows.to_dict("records") for name, rows in lists.items()}
    outcomes = ""
    if found := applied.windows:
        counts = {name: {"detected": one.detected, "cases": len(one.evaluation.cases)} for name, one in found.items()}
        content |= {"fpr": found["any"].fpr, "windows": counts}
        cells = [f"{one['detected']}/{one['cases']}" for one in counts.values()]
        outcomes = table(["FPR", *counts], [[percent(content["fpr"], 1), *cells]], 0)
    if applied.risks:
        content["risk"] = risk_json(applied.risks.accuracy)
        outcomes += f"\n\n{in_words(applied.risks.accuracy, frozen.settings.label)}"
    named = (
        _listed("Not flagged at their latest test, but in need of attention", lists["not_cleared"]),
        _listed(
            "Not scored", lists["unscored"].assign(latest=lists["unscored"]["latest"].map({True: "yes", False: ""}))
        ),
    )
    show(arguments, content | {"misfit": frozen.misfit}, repr(applied), outcomes, *named)


def _not_cleared(applied: Applied) -> pd.DataFrame:
    rows = applied.not_cleared
    return rows.filter([*rows.columns[:2], "result", "triage", "note"])


def _listed(title: str, rows: pd.DataFrame) -> str:
    if rows.empty:
        return ""
    cells = rows.head(_MOST_NAMED).round(2).astype(object).fillna("").to_numpy().tolist()
    header = [name.replace("_", " ").capitalize() for name in rows.columns]
    rest = f"\nThese are the first {_MOST_NAMED} of {len(rows):,}; --json has all." if len(rows) > _MOST_NAMED else ""
    return f"{title}:\n{table(['Person', *header[1:]], cells, len(header))}{rest}"
