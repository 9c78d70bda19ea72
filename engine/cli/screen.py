"""sojourn screen"""

import math
from argparse import Namespace
from typing import Any

from ..analyses import screen as analysis
from ..analyses.screen import BY_LAG, Gain, Performance
from ..analyses.study import ScreenSettings, Study
from ..analyses.verdict import CHANCE, WINNING, time_span
from ..base.errors import counted
from ..base.export import csv_bytes
from ..base.words import figure, percent, share_with_interval, signed
from ..screening.evaluate import WINDOWS
from .cohorts import read_cohort, read_second
from .column_options import add_cohort_options, add_validation_options
from .options import add_scheduler, add_settings, new_file
from .output import note, runner, show, table
from .parser import Parser, Run

_GAIN_COLUMNS = ("Cases", "Points", "Beyond chance", "AUC", "Verdict")


def screen(parser: Parser) -> Run:
    add_cohort_options(parser)
    add_validation_options(parser)
    add_settings(parser, ScreenSettings)
    add_scheduler(parser)
    parser.add_argument("--scores", type=new_file, metavar="FILE", help="write every visit's score, threshold and flag")
    return _run


def _run(arguments: Namespace) -> None:
    settings, reading = ScreenSettings.of(vars(arguments)), read_cohort(arguments)
    settings = settings.replace(covariates=reading.columns.covariates)  # as the file spells them
    second = read_second(arguments, reading)
    with runner(arguments) as running:
        result = analysis.screen(Study.of(settings, reading, second, running))
        if arguments.scores:
            arguments.scores.write_bytes(csv_bytes(result.scores))
    for one in result.results:
        if one.unscored_visits:
            note(f"{one.label} cannot score {counted(one.unscored_visits, 'visit')}, for lack of a value or group.")
    window = settings.window
    leading = [f"{name}, {window}" for name in ("Sensitivity", "AUC", "Chance", "Locked")]
    gains = [_gain(one) for one in result.comparisons if one.window == window]
    show(
        arguments,
        {"results": list(map(_json, result.results)), "comparisons": result.comparisons, "misfit": result.misfit},
        result.describe(),
        table(["Rule", "FPR", *WINDOWS, *leading], [_row(one, window) for one in result.results]),
        table([f"Against {result.results[0].label}, {window}", *_GAIN_COLUMNS], gains) if gains else "",
        table(["Single tests", "Years before diagnosis", "Cases", "Sensitivity", "AUC"], _by_lag(result.results), 2),
        table(
            ["First flag, at any time", "Flagged", "Median lead", "By chance", "Its lead"], map(_lead, result.results)
        ),
        f"{CHANCE} “Chance” gives that share, then its AUC. {WINNING} "
        "Intervals are 95% bootstrap confidence intervals. “Locked” takes the cut-off from the training controls. "
        "0/0 means that no case has a result in that window.",
    )


def _json(one: Performance) -> dict[str, Any]:
    fields = one._asdict() | {"by_lag": [dict(zip(BY_LAG, span, strict=True)) for span in one.by_lag]}
    return {name: value for name, value in fields.items() if name != "roc" and value != {}}


def _row(one: Performance, window: str) -> list[str]:
    leading = one.windows[window]
    return [
        one.label + ("" if one.converged else " (not converged)"),
        percent(one.fpr, 1),
        *(f"{found.detected}/{found.cases}" for found in one.windows.values()),
        share_with_interval(leading.sensitivity, *leading.sensitivity_interval),
        figure(leading.auc),
        f"{percent(leading.chance_sensitivity)}, {figure(leading.chance_auc, 2)}",
        f"{leading.locked_detected}/{leading.cases} at {percent(one.locked_fpr, 1)}",
    ]


def _gain(one: Gain) -> list[object]:
    return [
        one.rule,
        one.cases,
        _difference(one.difference, one.interval, 100, 1),
        _difference(one.beyond_chance_difference, one.beyond_chance_interval, 100, 1),
        _difference(one.auc_difference, one.auc_interval, 1, 3),
        one.verdict,
    ]


def _difference(value: float, interval: tuple[float, float], factor: float, decimals: int) -> str:
    middle, low, high = (signed(factor * part, decimals) for part in (value, *interval))
    return middle if math.isnan(interval[0]) else f"{middle} ({low} to {high})"


def _by_lag(results: tuple[Performance, ...]) -> list[list[object]]:
    return [
        [one.label, f"{span.start:g} to {span.end:g}", span.cases, percent(span.sensitivity), figure(span.auc)]
        for one in results
        for span in one.by_lag
    ]


def _lead(one: Performance) -> list[str]:
    cases, flagged, years, by_chance, years_by_chance = one.lead
    return [one.label, f"{flagged}/{cases}", time_span(years), f"{by_chance:.0f}/{cases}", time_span(years_by_chance)]
