"""sojourn fit"""

from argparse import Namespace
from typing import Any

from ..analyses.fits import FitSettings, run_fit, save_fit
from ..analyses.prior_check import PriorCheck, check_priors
from ..base.words import NOT_CONVERGED, figure
from ..natural_history.setup import NaturalHistorySetup
from . import models
from .options import read_cohort
from .output import note, runner, show, table


def run(arguments: Namespace) -> None:
    settings: FitSettings = (
        models.multimarker(arguments)
        if arguments.command == "multimarker"
        else models.natural_history(arguments, arguments.model)
    )
    cohort = read_cohort(arguments).cohort
    if settings.kind == "natural-history" and arguments.transform:
        note("This model always works on the log scale, whatever --transform says.")
    arguments.out.mkdir(parents=True, exist_ok=True)  # so that a bad path is found before the wait
    with runner(arguments) as running:
        fit = run_fit(settings, cohort, running)
        save_fit(fit, arguments.out)
        check = check_priors(settings, cohort, running) if arguments.check_priors else None
    posterior = fit.posterior
    summaries = dict(zip(posterior.keys, posterior.summaries, strict=True))
    content: dict[str, Any] = {
        "converged": posterior.converged,
        "sampling_cpu_seconds": posterior.cpu_seconds,
        "parameters": {key: summary.model_dump() for key, summary in summaries.items()},
    }
    if isinstance(fit.setup, NaturalHistorySetup) and fit.setup.withheld_because:
        content["withheld"] = f"Onset and detection are withheld, because {fit.setup.withheld_because} (--design)."
        note(str(content["withheld"]))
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
        f"{'Converged.' if posterior.converged else NOT_CONVERGED} The draws are in {arguments.out / 'draws.csv'}.",
    )


def _moves(check: PriorCheck) -> str:
    names = [refit.name + " (not converged)" * (not refit.converged) for refit in check.refits]
    rows = [
        [key + " *" * (key in check.moved), *(figure(refit.summaries[key].median) for refit in check.refits)]
        for key in check.refits[0].summaries
    ]
    return table(["Median under other priors", *names], rows) + "\n* moves by over half a posterior SD"
