"""Inoue's Table 4: what one screen finds, and how much of that would never have mattered."""

import numpy as np
from dash import html

from sojourn.engine.analyses.population import Overdiagnosis
from sojourn.engine.base.words import percent, share_range
from sojourn.engine.figures.overdiagnosis import by_threshold
from sojourn.engine.policy.overdiagnosis import OverdiagnosisTable

from ..shared import ui
from ..shared.ui import View

LEAST_SENSITIVITY = 0.005  # for a headline
MEANINGS = {
    "overdiagnosis": "Of the cancers that the test finds, the share that would not have been diagnosed before death.",
    "sensitivity": "Of the people with a silent cancer, the share who test positive.",
    "specificity": "Of the people with no cancer, the share who test negative.",
}


def results(table: Overdiagnosis) -> list[View]:
    about = f"{table.describe()} It counts people who are alive and undiagnosed at the screen."
    return [
        ui.card(_headline(table), ui.small(about)),
        *(
            ui.card(
                _grid(table, measure),
                by_threshold(table, measure),
                title=measure.capitalize(),
                hint=f"{meaning} With the {table.interval}.",
            )
            for measure, meaning in MEANINGS.items()
        ),
    ]


def _headline(table: OverdiagnosisTable) -> list[View]:
    ages, thresholds = table.settings.ages, table.settings.thresholds
    t = thresholds.index(4) if 4 in thresholds else len(thresholds) // 2
    shares, low, high = (part[:, t] for part in table.estimates["overdiagnosis"])
    if not table.estimates["sensitivity"].value[-1, t] >= LEAST_SENSITIVITY:
        return [
            ui.lead(f"A threshold of {thresholds[t]:g} finds almost no cancer at age {ages[-1]:g}. Try lower ones.")
        ]
    younger = f" At age {ages[0]:g} it is {percent(shares[0])}." if len(shares) > 1 else ""
    found = f"Of the cancers that a threshold of {thresholds[t]:g} finds at age {ages[-1]:g}, "
    return [
        ui.lead(found, html.B(percent(shares[-1])), f" would never have been diagnosed without the test.{younger}"),
        ui.proviso(f"At age {ages[-1]:g}, the {table.interval} is {percent(low[-1], 1)} to {percent(high[-1], 1)}."),
    ]


def _grid(table: OverdiagnosisTable, measure: str) -> View:
    cells = np.stack(table.estimates[measure], axis=-1)
    rows = [
        [
            f"{age:g}",
            *(
                ui.with_detail(percent(value, 1), share_range(low, high, 1) if high > low + 1e-9 else "")
                for value, low, high in line
            ),
        ]
        for age, line in zip(table.settings.ages, cells, strict=True)
    ]
    return ui.table(["Age", *(f"above {threshold:g}" for threshold in table.settings.thresholds)], rows, folds=True)
