"""sojourn compare"""

from argparse import Namespace

from ..analyses import comparison as analysis
from ..base.words import signed
from .cohorts import read_cohort
from .column_options import add_cohort_options
from .options import add_scheduler, add_settings
from .output import runner, show, table
from .parser import Parser, Run


def compare(parser: Parser) -> Run:
    add_cohort_options(parser)
    add_settings(parser, analysis.ComparisonSettings)
    add_scheduler(parser)
    return _run


def _run(arguments: Namespace) -> None:
    settings, cohort = analysis.ComparisonSettings.of(vars(arguments)), read_cohort(arguments).cohort
    with runner(arguments) as running:
        comparison = analysis.compare(settings, cohort, running)
    first, rows = comparison.models[0], []
    for one in comparison.models:
        factor, error = first.log_bayes_factor(one)
        name = one.model + " (not converged)" * (not one.converged)
        rows.append([name, f"{one.log_evidence:.2f}", f"{signed(factor, 2)} ± {error:.2f}", f"{one.sum_log_cpo:.1f}"])
    show(
        arguments,
        {"models": [one.summary() for one in comparison.models], "verdict": comparison.describe()},
        table(["Model", "Log evidence", f"Log BF({first.model}, this)", "Sum of log CPOs"], rows),
        f"{comparison.describe()} A positive log Bayes factor favours {first.model}; ± is its Monte Carlo error.",
    )
