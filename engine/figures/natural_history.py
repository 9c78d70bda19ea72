"""Figures of the natural-history model."""

from collections.abc import Mapping

import numpy as np
import scipy  # its slow parts load on first use

from ..base.arrays import Floats, Ints, Texts
from ..cohort.data import LOCALIZED, METASTATIC, UNKNOWN_STAGE
from ..mcmc.band import Band
from ..natural_history.curves import Incidence, onset_by_age, sojourn_years, undiagnosed_after_onset
from ..natural_history.lives import Disease
from ..natural_history.setup import NaturalHistorySetup
from .base import (
    BLUE,
    DASHES,
    GREY,
    INK,
    PURPLE,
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
    numbers,
    points,
    share_axis,
    under,
    upright,
    whiskers,
)

_STAGES = {
    LOCALIZED: ("Localized", BLUE, "circle"),
    METASTATIC: ("Metastatic", VERMILLION, "diamond"),
    UNKNOWN_STAGE: ("Stage unknown", GREY, "square"),
}


def share_curves(id: str, x: Floats, curves: Mapping[str, Band], x_title: str, y_title: str) -> Figure:
    traces = []
    for (name, curve), colour, dash in zip(curves.items(), SERIES, DASHES, strict=False):
        traces += [
            band(x, curve.low, curve.high, colour=colour),
            line(x, curve.median, name, colour, dash, showlegend=len(curves) > 1),
        ]
    top = min(1.02, 1.1 * max(curve.high.max() for curve in curves.values()))
    return graph(id, traces, axis(x_title), share_axis(y_title, range=[0, top], tickformat=".1~%"), 300)


def onset_curve(disease: Disease, setup: NaturalHistorySetup) -> Figure:
    ages = np.linspace(setup.origin, setup.oldest_age, 60)
    return share_curves("onset-curve", ages, {"Median": onset_by_age(disease, ages)}, "Age", "Disease has begun")


def detection_curve(disease: Disease, onset_age: float) -> Figure:
    years = np.linspace(0, np.ceil(min(sojourn_years(disease, onset_age)[1][1], 60)), 31)
    curve = {"Median": undiagnosed_after_onset(disease, onset_age, years)}
    return share_curves("detection-curve", years, curve, "Years since onset", "Still undiagnosed")


def level_curve(ages: Floats, level: Band, marker: str, onset_age: float) -> Figure:
    traces = [band(ages, level.low, level.high), line(ages, level.median)]
    return graph(
        "level-curve",
        traces,
        axis("Age"),
        lab_axis(marker, True, np.r_[level.low, level.high]),
        300,
        shapes=[upright(onset_age, "Onset ")],
    )


def levels(samples: Mapping[str, Floats], marker: str) -> Figure:
    low, high = np.quantile(np.log(np.concatenate(list(samples.values()))), [0.0005, 0.9995])
    edges = np.linspace(low, high, 90)
    x, traces = np.exp((edges[1:] + edges[:-1]) / 2), []
    for (name, values), colour, dash in zip(samples.items(), SERIES, DASHES, strict=False):
        density = scipy.ndimage.gaussian_filter1d(np.histogram(np.log(values), edges, density=True)[0], 1.5)
        traces.append(line(x, density, name, colour, dash, 2, fill="tozeroy", fillcolor=faint(colour)))
    return graph("levels", traces, lab_axis(marker, True, x), axis(showticklabels=False, showgrid=False), 260)


def incidence(found: Incidence) -> Figure:
    kept = found.years > 0.005 * found.years.sum()
    ages, observed, predicted = (
        (found.edges[1:] - 2.5)[kept],
        *(Band(*(part[kept] for part in one)) for one in (found.observed, found.predicted)),
    )
    traces = [
        band(ages, predicted.low, predicted.high),
        line(ages, predicted.median, "Predicted"),
        points(
            ages, observed.median, "Observed", INK, error_y=whiskers(observed.median, observed.low, observed.high, INK)
        ),
    ]
    return graph(
        "incidence", traces, axis("Age, in five-year bands"), axis("Diagnoses per 1,000 years", rangemode="tozero")
    )


def by_stage(id: str, values: Band, stage: Ints, ids: Texts) -> Figure:
    place, traces = np.lexsort((values.median, stage)).argsort(), []
    for code, (name, colour, symbol) in _STAGES.items():
        if (mine := stage == code).any():
            low, median, high = (part[mine] for part in values)
            named = {"text": numbers(ids[mine]), "hovertemplate": "%{text}: %{y}<extra></extra>"}
            traces.append(
                points(
                    place[mine], median, name, colour, symbol, 7, error_y=whiskers(median, low, high, colour), **named
                )
            )
    least, most = values.low.min(), values.median.max()
    most = min(values.high.max(), most + 1.5 * (most - least))  # a few long tails would flatten the rest
    y = axis(range=[least - 0.05 * (most - least), most + 0.05 * (most - least)])
    return graph(id, traces, axis(showticklabels=False, showgrid=False), y, 220)


def person_fit(
    ages: Floats,
    level: Band,
    visits: Floats,
    values: Floats,
    events: Mapping[str, Floats],
    marker: str,
    end: tuple[float, str],
) -> Figure:
    """`events` holds draws of ages, infinite where there was no onset."""
    begun = events["Onset"][np.isfinite(events["Onset"])]
    first = min(ages[0], np.quantile(begun, 0.03) if len(begun) > 40 else np.inf)
    edges = np.linspace(first - 0.5, end[0] + (10 if "Metastasis" in events else 1), 46)
    traces = [
        band(ages, level.low, level.high),
        line(ages, level.median, "Fitted level", width=2),
        points(visits, values, "Result", INK),
    ]
    for (name, draws), colour in zip(events.items(), (VERMILLION, PURPLE), strict=False):
        traces.append(histogram_below(draws[np.isfinite(draws)], edges, float(np.isfinite(draws).mean()), name, colour))
    y = lab_axis(marker, True, np.r_[values, level.low, level.high])
    return graph(
        "person-fit",
        traces,
        axis("Age", range=[edges[0], edges[-1]], anchor="y2"),
        shapes=[upright(end[0], f"{end[1]} ")],
        **under(y),
    )


def evidence_gaps(models: Mapping[str, tuple[float, float]], marks: tuple[float, ...]) -> Figure:
    """From the best model to the worst: each one's log Bayes factor behind the best, and its error."""
    best, *others = models
    gaps, errors = np.array(list(models.values())[::-1]).T
    names = [*others[::-1], f"{best} (best)"]
    trace = bars(gaps, names, orientation="h", error_x=whiskers(gaps, gaps - errors, gaps + errors, INK))
    x = axis(f"Log Bayes factor behind {best}", range=[0, 1.1 * max((gaps + errors).max(), max(marks) + 0.5)])
    y = axis(type="category", showgrid=False)
    return graph("evidence-gaps", [trace], x, y, 90 + 24 * len(models), shapes=[upright(mark) for mark in marks])


def cpos(models: Mapping[str, Floats], ids: Texts) -> Figure:
    place = next(iter(models.values())).argsort().argsort()
    named = {"text": numbers(ids), "hovertemplate": "%{text}: %{y}<extra>%{fullData.name}</extra>"}
    styles = zip(models.items(), (GREY, BLUE, VERMILLION), ("circle", "diamond-open", "square-open"), strict=False)
    traces = [points(place, values, name, colour, symbol, 8, **named) for (name, values), colour, symbol in styles]
    return graph(
        "cpos",
        traces,
        axis("Cases, the hardest to predict first", showticklabels=False, showgrid=False),
        axis("Log CPO"),
        340,
    )
