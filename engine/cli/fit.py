"""sojourn fit"""

from argparse import Namespace
from functools import partial
from pathlib import Path
from typing import Any

from ..analyses.fit import FitSettings
from ..analyses.multimarker import MultimarkerFit
from ..analyses.natural_history import NaturalHistoryFit
from ..analyses.prior_check import FITS, PriorCheck, PriorCheckSettings, check_priors
from ..base.words import figure
from ..multimarker.model import MultimarkerSettings
from ..natural_history.setup import GIVEN_OUTCOMES, NaturalHistorySettings, NaturalHistorySetup
from .cohorts import read_cohort
from .column_options import add_cohort_options
from .options import add_scheduler, add_settings
from .output import note, runner, show, table
from .parser import Parser, Run


def _add(kind: type[FitSettings], parser: Parser) -> Run:
    add_cohort_options(parser)
    add_settings(parser, kind)
    add_scheduler(parser)
    parser.add_argument("--out", type=Path, required=True, metavar="DIR", help="gets draws.csv and fit.json")
    parser.add_argument("--per-person", action="store_true", help="write the cohort and each person's posterior too")
    parser.add_argument("--check-priors", action="store_true", help="refit under other priors, and show what moves")
    return partial(_run, kind)


multimarker = partial(_add, MultimarkerSettings)
natural_history = partial(_add, NaturalHistorySettings)


def _run(kind: type[FitSettings], arguments: Namespace) -> None:
    settings, cohort = kind.of(vars(arguments)), read_cohort(arguments).cohort
    if arguments.markers:  # and those of --define
        settings = kind.of(settings, markers=cohort.marker_names)
    if settings.kind == "natural-history" and arguments.transforms:
        note("This model always works on the log scale, whatever --transform says.")
    arguments.out.mkdir(parents=True, exist_ok=True)  # so that a bad path is found before the wait
    with runner(arguments) as running:
        fit = FITS[settings.kind].run(settings, cohort, running, arguments.per_person)
        fit.save(arguments.out, arguments.per_person)
        check = check_priors(PriorCheckSettings(fit=settings), cohort, running) if arguments.check_priors else None
    posterior = fit.posterior
    summaries = dict(zip(posterior.keys, posterior.summaries, strict=True))
    content: dict[str, Any] = {
        "converged": posterior.converged,
        "misfit": fit.misfit,
        "sampling_cpu_seconds": posterior.cpu_seconds,
        "parameters": {key: summary.model_dump() for key, summary in summaries.items()},
    }
    if isinstance(fit, NaturalHistoryFit):
        content["marker_checks"] = fit.marker_checks.reset_index().to_dict("records")
    if isinstance(fit.setup, NaturalHistorySetup) and fit.setup.withheld_because:
        content["withheld"] = f"Onset and detection are withheld, because {fit.setup.withheld_because} (--design)."
        note(f"{content['withheld']} {GIVEN_OUTCOMES}")
    elif isinstance(fit, NaturalHistoryFit):
        content["by_level"] = [one.model_dump() for one in fit.level_checks]
        if because := fit.chances_withheld_because:
            note(f"Each person’s chance is withheld, because {because}.")
    leads = ""
    if isinstance(fit, MultimarkerFit):
        content["max_lead"] = dict(zip(fit.setup.markers, fit.setup.max_leads, strict=True))
        leads = fit.limits
    if check:
        content["prior_check"] = check.model_dump()["refits"]
    rows = [
        [
            key,
            *map(figure, (one.mean, one.sd, one.low, one.high)),
            f"{one.rhat or float('nan'):.3f}",
            f"{one.ess or 0:.0f}",
        ]
        for key, one in summaries.items()
    ]
    show(
        arguments,
        content,
        table(["Parameter", "Mean", "SD", "2.5%", "97.5%", "R-hat", "ESS"], rows),
        _moves(check) if check else "",
        leads,
        f"{fit.verdict} The draws are in {arguments.out / 'draws.csv'}.",
    )


def _moves(check: PriorCheck) -> str:
    names = [refit.name + " (not converged)" * (not refit.converged) for refit in check.refits]
    rows = [
        [key + " *" * (key in check.moved), *(figure(refit.summaries[key].median) for refit in check.refits)]
        for key in check.refits[0].summaries
    ]
    return table(["Median under other priors", *names], rows) + "\n* moves by over half a posterior SD"
