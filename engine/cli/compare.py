"""sojourn compare"""

from argparse import Namespace

from ..analyses.comparison import ComparisonSettings, compare
from ..base.words import signed
from . import models
from .options import read_cohort
from .output import runner, show, table


def run(arguments: Namespace) -> None:
    settings = ComparisonSettings(models=arguments.model, fit=models.natural_history(arguments, "M0"))
    cohort = read_cohort(arguments).cohort
    with runner(arguments) as running:
        comparison = compare(settings, cohort, running)
    first, rows = comparison.models[0], []
    for one in comparison.models:
        factor, error = first.log_bayes_factor(one)
        name = one.model + " (not converged)" * (not one.converged)
        rows.append([name, f"{one.log_evidence:.2f}", f"{signed(factor, 2)} ± {error:.2f}", f"{one.sum_log_cpo:.1f}"])
    show(
        arguments,
        {"models": [one.summary() for one in comparison.models], "verdict": comparison.verdict()},
        table(["Model", "Log evidence", f"Log BF({first.model}, this)", "Sum of log CPOs"], rows),
        f"{comparison.verdict()} A positive log Bayes factor favours {first.model}; ± is its Monte Carlo error.",
    )
