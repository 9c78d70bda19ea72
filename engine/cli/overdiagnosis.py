"""sojourn overdiagnosis"""

from argparse import Namespace
from typing import Any

from ..cohort.table import read_file
from ..errors import InputError
from ..fits import load_fit
from ..natural_history.life_table import US_CREDIT, read_life_table, us_life_table
from ..natural_history.lives import INOUE, Disease
from ..natural_history.overdiagnosis import BATCHES, OverdiagnosisSettings, overdiagnosis_table
from ..natural_history.setup import NaturalHistorySetup
from ..words import NOT_CONVERGED
from .output import show, table


def run(arguments: Namespace) -> None:
    grid = {name: given for name, given in (("ages", arguments.age), ("thresholds", arguments.threshold)) if given}
    settings = OverdiagnosisSettings(sex=arguments.sex, lives=arguments.lives, seed=arguments.seed, **grid)
    content: dict[str, Any] = {}
    disease = Disease.of("M7.1", INOUE)
    if arguments.fit:
        fit = load_fit(arguments.fit)
        if not isinstance(fit.setup, NaturalHistorySetup):
            raise InputError("Overdiagnosis needs a natural-history fit, and this is a multi-marker fit.")
        disease, content["converged"] = Disease.fitted(fit.setup, fit.posterior, BATCHES), fit.posterior.converged
    file, sex = arguments.life_table, settings.sex
    result = overdiagnosis_table(
        disease, read_life_table(read_file(file), sex) if file else us_life_table(sex), settings
    )
    tables = [
        table(
            [f"{measure.capitalize():13} at", *(f"{threshold:g}" for threshold in settings.thresholds)],
            [
                [f"age {age:g}", *(f"{x:.3f}" for x in row)]
                for age, row in zip(settings.ages, estimate.value, strict=True)
            ],
        )
        for measure, estimate in result.estimates.items()
    ]
    show(
        arguments,
        content | {"interval": result.interval, "rows": result.rows()},
        NOT_CONVERGED if content.get("converged") is False else "",
        *tables,
        f"From {settings.lives:,} simulated lives. Other deaths: {file or US_CREDIT}. --json adds intervals.",
    )
