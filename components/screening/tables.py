"""Cells and tables of rules' performance."""

import math
from collections.abc import Iterable, Mapping

from sojourn.engine.analyses.verdict import different_people
from sojourn.engine.base.words import UNKNOWN, percent, share_range, signed
from sojourn.engine.screening.bootstrap import Bootstrap, Interval
from sojourn.engine.screening.evaluate import Point

from ..shared import html, ui
from ..shared.ui import View


def count_cell(detected: int, cases: int, share: Interval) -> View:
    if not cases:
        return "no cases"
    return ui.with_detail(f"{detected:,} of {cases:,}", f"{percent(share.value)} ({share_range(*share[1:])})")


def sensitivity_cell(judged: Bootstrap, fpr: float) -> View:
    point = judged.evaluation.at(fpr)
    return count_cell(point.detected, point.cases, judged.sensitivity(fpr))


def rate_cell(share: Interval, decimals: int = 1) -> View:
    if math.isnan(share.value):
        return UNKNOWN
    return ui.with_detail(percent(share.value, decimals), share_range(*share[1:], decimals))


def interval_cell(interval: Interval, decimals: int, factor: float = 1) -> View:
    value, low, high = (signed(factor * part, decimals).lstrip("+") for part in interval)
    return value if math.isnan(interval.low) else ui.with_detail(value, f"{low} to {high}")


def auc_cell(auc: Interval) -> View:
    value, low, high = auc
    if math.isnan(value):
        return UNKNOWN
    return f"{value:.3f}" if math.isnan(low) else ui.with_detail(f"{value:.3f}", f"{low:.2f}–{high:.2f}")


def chance_cell(judged: Bootstrap, fpr: float) -> View:
    share, auc = judged.evaluation.chance_at(fpr), judged.evaluation.chance_auc
    return UNKNOWN if math.isnan(auc) else ui.with_detail(percent(share), f"AUC {auc:.3f}")


def whose(judged: Iterable[Bootstrap]) -> View:
    """A note for a table, if its rules are judged on different people."""
    return ui.small(different_people(one.evaluation for one in judged))


def difference_cell(interval: Interval, factor: float, decimals: int) -> View:
    value, low, high = (signed(factor * part, decimals) for part in interval)
    return value if math.isnan(interval.low) else ui.with_detail(value, f"{low} to {high}")


def _false_positives(point: Point) -> View:
    return ui.with_detail(percent(point.fpr, 1), f"{point.false_positives:,} of {point.control_visits:,}")


def performance_table(rules: Mapping[str, Bootstrap], fpr: float) -> View:
    """Sensitivity and AUC, with 95% confidence intervals, and each rule's own chance."""
    rows = [
        [
            name,
            _false_positives(one.evaluation.at(fpr)),
            sensitivity_cell(one, fpr),
            auc_cell(one.auc()),
            chance_cell(one, fpr),
        ]
        for name, one in rules.items()
    ]
    header = ["Rule", "False positives", "Cancers flagged", "AUC", "By chance"]
    return html.Div([ui.table(header, rows, folds=True), whose(rules.values())])
