"""sojourn outlook"""

from argparse import Namespace

import numpy as np

from ..base.words import percent
from ..natural_history.outlook import YEARS_AHEAD, outlook
from .disease import disease
from .output import show, table


def run(arguments: Namespace) -> None:
    source, content, doubt = disease(arguments)
    ages, results = np.array(arguments.result).T
    found = outlook(source, ages, results)
    curves = found.chances
    rows = [
        {"age": ages.max() + ahead}
        | {
            name + end: float(part[i])
            for name, band in curves.items()
            for end, part in zip(("_low", "", "_high"), band, strict=True)
        }
        for i, ahead in enumerate(YEARS_AHEAD)
    ]
    lines = [[f"{row['age']:g}", *(percent(row[name], 1) for name in curves)] for row in rows]
    show(
        arguments,
        content | {"rows": rows, "caution": found.warning},
        doubt,
        found.warning or "",
        table(["By age", *map(str.capitalize, curves)], lines),
        "If nothing were done, and no one died. A low chance does not rule cancer out.",
    )
