"""Figures that compare screening rules."""

from collections.abc import Mapping, Sequence
from itertools import cycle, islice

import numpy as np
from scipy import special

from ..base.arrays import Floats
from ..base.words import figure
from ..baseline.peb import history_weight
from ..screening.bootstrap import Bootstrap, Roc
from ..screening.evaluate import Evaluation
from ..screening.first_flags import FirstFlags
from ..screening.outcomes import Outcomes
from ..screening.rates import FPR_GRID
from ..screening.risks import Decision
from ..screening.single_tests import PerTest
from ..teaching.tayob import RULES, MeanCurve
from .base import (
    BLUE,
    DASHES,
    GREEN,
    GREY,
    INK,
    PALE,
    PURPLE,
    VERMILLION,
    Dash,
    Figure,
    axis,
    band,
    bars,
    faint,
    graph,
    line,
    points,
    share_axis,
    upright,
    whiskers,
)

SENSITIVITY = "Cancers flagged"
_SYMBOLS = ("circle", "diamond", "square", "triangle-up")
PAIR = (BLUE, GREY)  # a rule and its comparator
MEAN_ROC_STYLES: dict[str, tuple[str, Dash, float]] = {  # the two PEB curves all but coincide, so the lower is wider
    "peb": (faint(BLUE, 0.5), "solid", 6),
    "peb-boxcox": (VERMILLION, "solid", 2),
    "fixed": (GREY, "dash", 2.5),
}
MEAN_CHANCE_STYLES: dict[str, tuple[str, Dash, float]] = {"peb": (BLUE, "dot", 1.5), "fixed": (GREY, "dot", 1.5)}


def _colours(rules: int) -> list[str]:
    return [BLUE, *islice(cycle([VERMILLION, GREEN, PURPLE]), max(0, rules - 2)), GREY]


def roc(
    id: str,
    rules: Mapping[str, Roc],
    fpr: float,
    height: int = 340,
    marks: Mapping[str, tuple[float, float]] | None = None,
) -> Figure:
    """The first rule leads, with its band; the last is the grey comparator. Those two show their chance."""
    first = next(iter(rules.values()))
    colours = _colours(len(rules))
    traces = [] if first.band is None else [band(FPR_GRID, *first.band)]
    for i, (name, rule) in reversed(list(enumerate(rules.items()))):
        if i in (0, len(rules) - 1):
            traces.append(line(FPR_GRID, rule.chance, f"{name}, by chance", colours[i], "dot", 1.5, legendrank=100 + i))
        traces.append(line(FPR_GRID, rule.sensitivity, name, colours[i], DASHES[i and 1 + (i - 1) % 3], legendrank=i))
        traces.append(points(rule.point[:1], rule.point[1:], "", colours[i]))
    for (name, point), symbol in zip((marks or {}).items(), cycle(_SYMBOLS[1:])):
        traces.append(points(point[:1], point[1:], name, INK, symbol, 11))
    x = share_axis("False-positive rate, per test", range=[-0.01, 1])
    return graph(id, traces, x, share_axis(SENSITIVITY), height, shapes=[upright(fpr)])


def by_lag(rules: Mapping[str, Sequence[PerTest]], fpr: float, measure: str) -> Figure:
    """`sensitivity` or `auc`, with the spans evenly spaced and diagnosis at the right."""
    spans, traces, is_auc = next(iter(rules.values())), [], measure == "auc"
    places, ends = np.arange(len(spans)), [len(spans) - 0.5, -0.5]
    for i, ((name, own), colour) in enumerate(zip(rules.items(), _colours(len(rules)), strict=False)):
        value, low, high = np.array([getattr(span, measure) for span in own]).T
        aside = 0.3 * ((len(rules) - 1) / 2 - i) / len(rules)  # so that the bars do not hide each other
        trace = points(places - aside, value, name, colour, _SYMBOLS[i % 4], error_y=whiskers(value, low, high, colour))
        joined = {"mode": "lines+markers", "line": {"color": colour, "width": 2, "dash": DASHES[i % 4]}}
        traces.append(trace | joined | {"hovertemplate": "%{y}<extra>%{fullData.name}</extra>"})
    traces.append(
        line(ends, [0.5 if is_auc else fpr] * 2, "Chance", GREY, "dot", 1.5, hoverinfo="skip", hovertemplate=None)
    )
    labels = [f"{span.start:g}–{span.end:g}" for span in spans]
    x = axis("Years before diagnosis", tickvals=places.tolist(), ticktext=labels, range=ends, showgrid=False)
    y = axis("AUC", autorangeoptions={"include": [0.45, 1]}) if is_auc else share_axis("Sensitivity of one test")
    return graph(f"by-lag-{measure}", traces, x, y, 400)


def decision_curve(decisions: Sequence[Decision]) -> Figure:
    thresholds, everyone = [one.threshold for one in decisions], np.array([one.work_up_all for one in decisions])
    value, low, high = 1000 * np.array([one.net_benefit for one in decisions]).T
    top = 1.08 * max(high.max(), 1000 * everyone[0], 1)
    traces = [
        band(thresholds, low, high),
        line(thresholds, value, "By risk"),
        line(thresholds, 1000 * everyone, "Work up all", GREY, "dash", 1.5),
        line(thresholds, 0 * everyone, "None", GREY, "dot", 1.5),
    ]
    x = share_axis("Risk that leads to a work-up", range=[0, thresholds[-1]])
    return graph("decision-curve", traces, x, axis("Net benefit, per 1,000 tests", range=[-0.15 * top, top]))


def mean_rocs(noise: str, curves: Mapping[str, MeanCurve], legend: bool = False) -> Figure:
    """Tayob's Figure 2."""
    traces = [line(FPR_GRID, curves[rule].sensitivity, RULES[rule], *style) for rule, style in MEAN_ROC_STYLES.items()]
    traces += [
        line(FPR_GRID, curves[rule].chance, f"{RULES[rule]}, by chance", *style)
        for rule, style in MEAN_CHANCE_STYLES.items()
    ]
    x, y = share_axis("False positives", dtick=0.5, tickangle=0), share_axis(SENSITIVITY, dtick=0.5)
    return graph(f"replication-{noise}", traces, x, y, 230, showlegend=legend)


def weights(ratio: float) -> Figure:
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


def by_history(rules: Mapping[int | None, Bootstrap], fpr: float) -> Figure:
    """Tayob's Figure 5."""
    value, low, high = np.array([rule.sensitivity(fpr) for rule in rules.values()]).T
    caps = ["all" if cap is None else str(cap) for cap in rules]
    trace = points(caps, value, "Estimate, with 95% confidence interval", error_y=whiskers(value, low, high))
    chance = points(caps, [rule.evaluation.chance_at(fpr) for rule in rules.values()], "By chance", GREY, "circle-open")
    return graph(
        "by-history", [trace, chance], axis("Most earlier results used", type="category"), share_axis(SENSITIVITY), 280
    )


def by_ratio(rules: Mapping[float, Evaluation], fpr: float, fitted: float) -> Figure:
    ratios, evaluations = list(rules), list(rules.values())
    powers = np.log2(ratios)
    traces = [
        line(powers, [one.at(fpr).sensitivity for one in evaluations], SENSITIVITY, mode="lines+markers"),
        line(powers, [one.auc for one in evaluations], "AUC", GREEN, "dash", mode="lines+markers"),
        line(powers, [one.chance_at(fpr) for one in evaluations], "Flagged by chance", BLUE, "dot", 1.5),
        line(powers, [one.chance_auc for one in evaluations], "AUC by chance", GREEN, "dot", 1.5),
    ]
    labels = [f"{ratio:g}" if ratio >= 1 else f"1/{1 / ratio:g}" for ratio in ratios[::2]]
    x = axis("Variance ratio, between ÷ within", tickvals=powers[::2].tolist(), ticktext=labels)
    mark = upright(float(np.log2(np.clip(fitted, ratios[0], ratios[-1]))), "fitted ")
    mark["label"] |= {"textposition": "start", "yanchor": "bottom"}
    return graph("by-ratio", traces, x, share_axis(""), shapes=[mark])


def lead_times(rules: Mapping[str, FirstFlags]) -> Figure:
    """The share of cases that were flagged at least so long before diagnosis, and each rule's chance of that."""
    years, traces = np.linspace(0, max(one.years.max(initial=1) for one in rules.values()), 241), []
    for (name, one), colour, dash in zip(rules.items(), PAIR, DASHES, strict=False):
        flagged, chance = one.by(years)
        traces += [
            line(years, flagged, name, colour, dash),
            line(years, chance, f"{name}, by chance", colour, "dot", 1.5),
        ]
    x = axis("Years before diagnosis", autorange="reversed")
    return graph("lead-times", traces, x, share_axis("Cancers flagged by then"))


def alarms_per_person(rules: Mapping[str, Outcomes]) -> Figure:
    traces = []
    for (name, one), colour in zip(rules.items(), PAIR, strict=False):
        at_least = np.array([one.share_with_alarms(count) for count in range(1, 6)])
        traces.append(bars(["1", "2", "3", "4", "5 or more"], at_least - np.r_[at_least[1:], 0], name, colour))
    x = axis("False alarms in one person", type="category")
    return graph("alarms", traces, x, share_axis("Share of controls", range=None), 280)


def z_scores(scores: Floats) -> Figure:
    edges = np.linspace(-5, 5, 41)
    density, _ = np.histogram(np.clip(scores, -5, 5), edges, density=True)
    grid = np.linspace(-5, 5, 201)
    normal = np.diff(special.ndtr(grid)) / np.diff(grid)
    traces = [
        bars(edges[:-1] + 0.125, density, "Control visits"),
        line(grid[1:] - 0.025, normal, "Standard normal", GREY, "dash"),
    ]
    return graph("z-scores", traces, axis("PEB z-score"), axis("Density"), 280, bargap=0.05)
