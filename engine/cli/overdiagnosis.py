"""sojourn overdiagnosis"""

from argparse import Namespace

from ..policy.life_table import US_CREDIT
from ..policy.overdiagnosis import OverdiagnosisSettings, overdiagnosis_table
from .disease import disease, life_table
from .output import show, table


def run(arguments: Namespace) -> None:
    grid = {name: given for name, given in (("ages", arguments.age), ("thresholds", arguments.threshold)) if given}
    settings = OverdiagnosisSettings(sex=arguments.sex, lives=arguments.lives, seed=arguments.seed, **grid)
    source, content, doubt = disease(arguments)
    result = overdiagnosis_table(source, life_table(arguments), settings)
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
        doubt,
        *tables,
        f"From {settings.lives:,} simulated lives. Other deaths: {arguments.life_table or US_CREDIT}. --json adds "
        "intervals.",
    )
