"""Cells and tables of rules' performance."""

import math
from collections.abc import Iterable, Mapping

from dash import html

from sojourn.engine.analyses.verdict import different_people
from sojourn.engine.base.words import UNKNOWN, percent, share_range, signed
from sojourn.engine.screening.bootstrap import Bootstrap, Interval

from ..shared import ui
from ..shared.ui import View


def sensitivity_cell(judged: Bootstrap, fpr: float) -> View:
    point, (value, low, high) = judged.evaluation.at(fpr), judged.sensitivity(fpr)
    if not point.cases:
        return "no cases"
    return ui.with_detail(f"{point.detected:,} of {point.cases:,}", f"{percent(value)} ({share_range(low, high)})")


def auc_cell(judged: Bootstrap) -> View:
    value, low, high = judged.auc()
    if math.isnan(value):
        return UNKNOWN
    return f"{value:.3f}" if math.isnan(low) else ui.with_detail(f"{value:.3f}", f"{low:.2f}–{high:.2f}")


def share_and_auc(share: float, auc: float, more: str = "") -> View:
    return UNKNOWN if math.isnan(auc) else ui.with_detail(percent(share), f"AUC {auc:.3f}{more}")


def chance_cell(judged: Bootstrap, fpr: float) -> View:
    return share_and_auc(judged.evaluation.chance_at(fpr), judged.evaluation.chance_auc)


def whose(judged: Iterable[Bootstrap]) -> View:
    """A note for a table, if its rules are judged on different people."""
    return ui.small(different_people(one.evaluation for one in judged))


def difference_cell(interval: Interval, factor: float, decimals: int) -> View:
    value, low, high = (signed(factor * part, decimals) for part in interval)
    return value if math.isnan(interval.low) else ui.with_detail(value, f"{low} to {high}")


def performance_table(rules: Mapping[str, Bootstrap], fpr: float) -> View:
    """Sensitivity and AUC, with 95% confidence intervals, and each rule's own chance."""
    rows = [
        [name, percent(one.evaluation.at(fpr).fpr, 1), sensitivity_cell(one, fpr), auc_cell(one), chance_cell(one, fpr)]
        for name, one in rules.items()
    ]
    header = ["Rule", "False positives", "Cancers flagged", "AUC", "By chance"]
    return html.Div([ui.table(header, rows, folds=True), whose(rules.values())])
