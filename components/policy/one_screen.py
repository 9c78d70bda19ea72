"""Inoue's Table 4: what one screen finds, and how much of that would never have mattered."""

from dash import html

from sojourn.engine.analyses.population import Overdiagnosis
from sojourn.engine.figures.overdiagnosis import by_threshold
from sojourn.engine.policy.overdiagnosis import OverdiagnosisTable

from ..shared import ui
from ..shared.ui import View
from .programmes import INTERVALS, caveat

LEAST_SENSITIVITY = 0.005  # for a headline
MEANINGS = {
    "overdiagnosis": "Of the cancers that the test finds, the share that would not have been diagnosed before death.",
    "sensitivity": "Of the people with a silent cancer, the share who test positive.",
    "specificity": "Of the people with no cancer, the share who test negative.",
}


def results(table: Overdiagnosis) -> list[View]:
    about = f"{table.describe()} It counts people who are alive and undiagnosed at the screen."
    return [
        ui.card(_headline(table), caveat(table.caveat), ui.small(about)),
        _by_disease(table),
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
    t, shares = table.main_threshold, table.estimates["overdiagnosis"]
    if not table.estimates["sensitivity"].value[-1, t] >= LEAST_SENSITIVITY:
        return [
            ui.lead(f"A threshold of {thresholds[t]:g} finds almost no cancer at age {ages[-1]:g}. Try lower ones.")
        ]
    oldest, youngest = (shares.at(a, t).in_words(share=True, decimals=0)[0] for a in (-1, 0))
    younger = f" At age {ages[0]:g} it is {youngest}." if len(ages) > 1 else ""
    found = f"Of the cancers that a threshold of {thresholds[t]:g} finds at age {ages[-1]:g}, "
    interval = shares.at(-1, t).in_words(share=True)[1]
    return [
        ui.lead(found, html.B(oldest), f" would never have been diagnosed without the test.{younger}"),
        ui.proviso(f"At age {ages[-1]:g}, the {table.interval} is {interval}.") if interval else None,
    ]


def _cell(table: OverdiagnosisTable, measure: str, a: int, t: int) -> View:
    value, interval = table.estimates[measure].at(a, t).in_words(share=True)
    return ui.with_detail(value, interval.replace("%", ""))


def _grid(table: OverdiagnosisTable, measure: str) -> View:
    ages, thresholds = table.settings.ages, table.settings.thresholds
    rows = [[f"{age:g}", *(_cell(table, measure, a, t) for t in range(len(thresholds)))] for a, age in enumerate(ages)]
    return ui.table(["Age", *(f"above {threshold:g}" for threshold in thresholds)], rows, folds=True)


def _by_disease(table: Overdiagnosis) -> View:
    if not table.others:
        return None
    ages, t = table.settings.ages, table.main_threshold
    rows = [
        [one.source, *(_cell(one, "overdiagnosis", a, t) for a in range(len(ages)))] for one in (table, *table.others)
    ]
    return ui.card(
        ui.table(["Disease", *(f"At {age:g}" for age in ages)], rows, folds=True),
        title="Under each disease",
        hint=f"The share overdiagnosed, with a threshold of {table.settings.thresholds[t]:g}. {INTERVALS}",
    )
