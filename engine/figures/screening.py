"""Figures that compare screening rules."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice

import numpy as np
from scipy import special

from sojourn.components.shared.ui import View

from ..base.arrays import Floats
from ..base.words import figure
from ..baseline.peb import history_weight
from ..screening.bootstrap import Bootstrap
from ..screening.evaluate import FPR_GRID, Evaluation
from ..screening.outcomes import Outcomes
from ..screening.study import HISTORY_CAPS, RATIOS
from .base import (
    BLUE,
    DASHES,
    GREEN,
    GREY,
    PALE,
    PURPLE,
    VERMILLION,
    axis,
    band,
    bars,
    graph,
    line,
    points,
    share_axis,
    upright,
    whiskers,
)

SENSITIVITY = "Cancers flagged"
PAIR = (BLUE, GREY)  # a rule and its comparator


def roc(id: str, rules: Mapping[str, Bootstrap], fpr: float, height: int = 340) -> View:
    """The first rule leads, with its band; the last is the grey comparator."""
    first = next(iter(rules.values()))
    colours = [BLUE, *islice(cycle([VERMILLION, GREEN, PURPLE]), max(0, len(rules) - 2)), GREY]
    traces = [
        band(FPR_GRID, *first.band),
        line(FPR_GRID, first.evaluation.chance_sensitivity(), "Chance", PALE, "dot", 2, legendrank=2000),
    ]
    for i, (name, rule) in reversed(list(enumerate(rules.items()))):
        point = rule.evaluation.at(fpr)
        traces.append(
            line(FPR_GRID, rule.evaluation.sensitivity(), name, colours[i], DASHES[i and 1 + (i - 1) % 3], legendrank=i)
        )
        traces.append(points([point.fpr], [point.sensitivity], "", colours[i]))
    x = share_axis("False-positive rate, per test", range=[-0.01, 1])
    return graph(id, traces, x, share_axis(SENSITIVITY), height, shapes=[upright(fpr)])


def weights(ratio: float) -> View:
    """Tayob's Figure 1."""
    counts, traces, labels = np.arange(11.0), [], []
    for other in (0.1, 0.25, 1, 4):
        traces.append(line(counts, history_weight(counts, other), "", PALE, width=1.2))
        at = 1 if other == 4 else 8 if other < 1 else 3
        place = {"x": at, "y": history_weight(counts, other)[at], "xanchor": "left", "yanchor": "top"}
        labels.append({"text": f"ratio {other:g}", "showarrow": False, "font": {"color": GREY, "size": 11}, **place})
    traces.append(line(counts, history_weight(counts, ratio), f"Ratio {figure(ratio, 2)}", mode="lines+markers"))
    x = axis("Earlier results", dtick=1, range=[-0.2, 10.2])
    return graph("weights", traces, x, share_axis("Weight of own history"), 280, annotations=labels)


def by_history(rules: Sequence[Bootstrap], fpr: float) -> View:
    """Tayob's Figure 5."""
    value, low, high = np.array([rule.sensitivity(fpr) for rule in rules]).T
    caps = ["all" if cap is None else str(cap) for cap in HISTORY_CAPS]
    trace = points(caps, value, "Estimate, with 95% confidence interval", error_y=whiskers(value, low, high))
    return graph(
        "by-history", [trace], axis("Most earlier results used", type="category"), share_axis(SENSITIVITY), 280
    )


def by_ratio(evaluations: Sequence[Evaluation], fpr: float, fitted: float) -> View:
    powers = np.log2(RATIOS)
    traces = [
        line(powers, [one.at(fpr).sensitivity for one in evaluations], SENSITIVITY, mode="lines+markers"),
        line(powers, [one.auc for one in evaluations], "AUC", GREEN, "dash", mode="lines+markers"),
        line(powers[[0, -1]], [evaluations[0].chance_auc] * 2, "AUC by chance", PALE, "dot", 2),
    ]
    labels = [f"{ratio:g}" if ratio >= 1 else f"1/{1 / ratio:g}" for ratio in RATIOS[::2]]
    x = axis("Variance ratio, between ÷ within", tickvals=powers[::2].tolist(), ticktext=labels)
    mark = upright(float(np.log2(np.clip(fitted, RATIOS[0], RATIOS[-1]))), "fitted ")
    mark["label"] |= {"textposition": "start", "yanchor": "bottom"}
    return graph("by-ratio", traces, x, share_axis(""), shapes=[mark])


def lead_times(rules: Mapping[str, Outcomes]) -> View:
    """The share of cases that were flagged at least so long before diagnosis."""
    evaluation = next(iter(rules.values())).evaluation
    longest = evaluation.window.length or evaluation.cohort.lag[evaluation.case_visits].max()
    years = np.linspace(evaluation.window.exclude, longest, 121)
    traces = []
    for (name, one), colour, dash in zip(rules.items(), PAIR, DASHES, strict=False):
        leads = np.sort(one.lead_years[np.isfinite(one.lead_years)])
        flagged = (len(leads) - np.searchsorted(leads, years)) / max(len(one.evaluation.cases), 1)
        traces.append(line(12 * years, flagged, name, colour, dash))
    return graph(
        "lead-times",
        traces,
        axis("Months before diagnosis", autorange="reversed"),
        share_axis("Cancers flagged by then"),
    )


def alarms_per_person(rules: Mapping[str, Outcomes]) -> View:
    traces = []
    for (name, one), colour in zip(rules.items(), PAIR, strict=False):
        at_least = np.array([one.share_with_alarms(count) for count in range(1, 6)])
        traces.append(bars(["1", "2", "3", "4", "5 or more"], at_least - np.r_[at_least[1:], 0], name, colour))
    x = axis("False alarms in one person", type="category")
    return graph("alarms", traces, x, share_axis("Share of controls", range=None), 280)


def z_scores(scores: Floats) -> View:
    edges = np.linspace(-5, 5, 41)
    density, _ = np.histogram(np.clip(scores, -5, 5), edges, density=True)
    grid = np.linspace(-5, 5, 201)
    normal = np.diff(special.ndtr(grid)) / np.diff(grid)
    traces = [
        bars(edges[:-1] + 0.125, density, "Control visits"),
        line(grid[1:] - 0.025, normal, "Standard normal", GREY, "dash"),
    ]
    return graph("z-scores", traces, axis("PEB z-score"), axis("Density"), 280, bargap=0.05)
