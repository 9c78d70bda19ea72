"""sojourn plan"""

from argparse import Namespace
from pathlib import Path

from ..analyses import plan as analysis
from ..analyses.saved import given_fit
from ..base.words import NOT_CONVERGED
from ..planning import words
from ..planning.settings import PlanSettings
from .options import add_scheduler, add_settings, new_file
from .output import runner, show, table
from .parser import Parser, Run


def plan(parser: Parser) -> Run:
    parser.add_argument(
        "--fit", type=Path, metavar="DIR", help="a multi-marker fit, in place of typed variances and rise"
    )
    add_settings(parser, PlanSettings)
    parser.add_argument("--report", type=new_file, metavar="FILE", help="also write the plan as HTML")
    add_scheduler(parser)
    return _run


def _run(arguments: Namespace) -> None:
    job = analysis.PlanJob.starting_from(PlanSettings.of(vars(arguments)), given_fit(arguments.fit))
    with runner(arguments, threads=False) as running:
        result = analysis.plan(job, running)
    if arguments.report:
        result.save_report(arguments.report)
    content = result.model_dump(include={"settings", "converged"}) | {"misfit": result.misfit, "rows": result.rows}
    show(
        arguments,
        content | {"needed": result.needed, "answers": result.answers, "paragraph": result.paragraph()},
        "" if result.converged else NOT_CONVERGED,
        "\n".join(result.answers),
        table(words.COLUMNS, map(words.cells, result.rows), 0),
        words.TABLE_NOTE,
        result.paragraph(),
    )
