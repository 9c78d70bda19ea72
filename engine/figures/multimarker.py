"""Figures of the multi-marker model."""

import math
from collections.abc import Mapping

import numpy as np

from ..base.arrays import Bools, Floats
from ..cohort.data import Cohort
from ..cohort.scale import Scale
from ..mcmc.band import Band
from ..multimarker.findings import CaseFit
from ..multimarker.model import MultimarkerSetup
from ..multimarker.risk import Calibration, Reliability, Triage
from .base import (
    BLUE,
    DASHES,
    GREY,
    INK,
    PALE,
    SERIES,
    VERMILLION,
    Figure,
    axis,
    band,
    bars,
    faint,
    graph,
    histogram_below,
    lab_axis,
    line,
    points,
    share_axis,
    under,
    whiskers,
)
from .patient import years_axis

_RATIOS = (0.01, 0.1, 1, 10, 100, 1e3, 1e4)


def _ratio_axis(title: str) -> dict[str, object]:
    """For log likelihood ratios, which are cut off at the last tick."""
    labels = [f"{ratio:,g}" for ratio in _RATIOS[:-1]] + ["≥10,000"]
    return axis(title, tickvals=np.log10(_RATIOS).tolist(), ticktext=labels)


def _powers(scores: Floats) -> Floats:
    return np.asarray(np.minimum(scores / math.log(10), math.log10(_RATIOS[-1])))


def prior_rises(lags: Floats, rises: Floats, scale: Scale) -> Figure:
    gaps = np.full((len(rises), 1), np.nan)
    x, y = np.tile(np.r_[lags, np.nan], len(rises)), scale.sign * np.hstack([rises, gaps]).ravel()
    top = 1.3 * np.quantile(rises[:, -1], 0.9) or 1
    height = axis(
        f"Change in {scale.marker.name} ({scale.describe()})",
        range=sorted([-0.03 * scale.sign * top, scale.sign * top]),
    )
    return graph(
        "prior-rises",
        [line(x, y, "", faint(VERMILLION, 0.45), width=1.2)],
        axis("Years before diagnosis", autorange="reversed"),
        height,
        380,
    )


def signal_counts(shares: Band) -> Figure:
    trace = bars(
        np.arange(len(shares.median)), shares.median, error_y=whiskers(shares.median, shares.low, shares.high, INK)
    )
    return graph(
        "signal-counts", [trace], axis("Markers that signal", dtick=1), share_axis("Share of cases", range=None), 260
    )


def case_fit(fit: CaseFit, case: Cohort, setup: MultimarkerSetup, k: int) -> Figure:
    scale = setup.scales[k]
    values = scale.lab_values(case)
    traces = [
        band(fit.lags, fit.level.low, fit.level.high),
        line(fit.lags, fit.level.median, "Fitted level", width=2),
        points(case.lag, values, "Result", INK),
        histogram_below(
            fit.leads, np.linspace(0, setup.max_leads[k], 21), fit.chance, "Start of the signal", VERMILLION
        ),
    ]
    y = lab_axis(scale.marker.name, scale.marker.transform != "none", np.r_[values, fit.level.low, fit.level.high])
    return graph(
        f"case-{k}", traces, axis("Years before diagnosis", range=[1.03 * fit.lags[0], 0], anchor="y2"), **under(y)
    )


def risk_curve(curve: Calibration) -> Figure:
    scores = np.linspace(max(np.sinh(curve.knots[0]), np.log(_RATIOS[0])), np.log(_RATIOS[-1]), 100)
    return graph(
        "risk-curve", [line(_powers(scores), curve.risk(scores))], _ratio_axis("Likelihood ratio"), share_axis("Risk")
    )


def calibration(groups: Reliability) -> Figure:
    top = min(1.02, 1.08 * max(groups.high.max(), groups.predicted.max()))
    traces = [
        line([0, 1], [0, 1], "", PALE, "dash", 1.5),
        points(groups.predicted, groups.observed, error_y=whiskers(groups.observed, groups.low, groups.high)),
    ]
    return graph(
        "calibration", traces, share_axis("Predicted risk", range=[0, top]), share_axis("Observed", range=[0, top])
    )


def risk_over_time(
    years: Floats, measure: Floats, flagged: Bools, triage: Triage, is_risk: bool, end: tuple[float, str] | None
) -> Figure:
    (x, shapes), cuts = years_axis(years, end), np.array([triage.repeat, triage.refer])
    shown, heights = (measure, cuts) if is_risk else (_powers(np.log(np.maximum(measure, 1e-9))), _powers(np.log(cuts)))
    traces = [
        line(x["range"], [heights[1]] * 2, "Refer", VERMILLION, "dash", 1.5),
        line(x["range"], [heights[0]] * 2, "Repeat", GREY, "dashdot", 1.5),
        line(years, shown, "", BLUE, mode="lines+markers", connectgaps=True, cliponaxis=False),
    ]
    if flagged.any():
        traces.append(points(years[flagged], shown[flagged], "Flagged", VERMILLION, "diamond", 13, cliponaxis=False))
    y = (
        share_axis("Risk", range=[0, min(1.02, 1.15 * np.nanmax(np.r_[shown, heights]))])
        if is_risk
        else _ratio_axis("")
    )
    return graph("risk-over-time", traces, x, y, 280, shapes=shapes)


def drivers(years: Floats, scores: Mapping[str, Floats]) -> Figure:
    traces = [
        line(
            years,
            _powers(one),
            name,
            SERIES[k % 4],
            DASHES[(k + k // 4) % 4],
            2,
            mode="lines+markers",
            connectgaps=True,
        )
        for k, (name, one) in enumerate(scores.items())
    ]
    y = _ratio_axis("Likelihood ratio") | {"autorangeoptions": {"include": [-1, 1]}}
    return graph("drivers", traces, years_axis(years, None)[0], y, 280)
