"""Cells and tables of rules' performance."""

import math
from collections.abc import Mapping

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
    return UNKNOWN if math.isnan(value) else ui.with_detail(f"{value:.3f}", f"{low:.2f}–{high:.2f}")


def difference_cell(interval: Interval, factor: float, decimals: int) -> View:
    value, low, high = (signed(factor * part, decimals) for part in interval)
    return ui.with_detail(value, f"{low} to {high}")


def performance_table(rules: Mapping[str, Bootstrap], fpr: float) -> View:
    """Sensitivity and AUC, with 95% confidence intervals, and chance below them."""
    rows = [
        [name, percent(one.evaluation.at(fpr).fpr, 1), sensitivity_cell(one, fpr), auc_cell(one)]
        for name, one in rules.items()
    ]
    first = next(iter(rules.values())).evaluation
    rows.append(["Chance", percent(fpr, 1), percent(first.chance_at(fpr)), f"{first.chance_auc:.3f}"])
    return ui.table(["Rule", "False positives", "Cancers flagged", "AUC"], rows)
