"""sojourn screen"""

from argparse import Namespace
from typing import Any

from ..analyses import screen as analysis
from ..analyses.screen import Gain, Performance
from ..analyses.study import ScreenSettings, Study
from ..base.errors import counted
from ..base.export import csv_bytes
from ..base.words import figure, percent, share_with_interval, signed
from ..screening.evaluate import WINDOWS
from .cohorts import read_cohort, read_second
from .column_options import add_cohort_options, add_validation_options
from .options import add_scheduler, add_settings, new_file
from .output import note, runner, show, table
from .parser import Parser, Run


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
        table([f"Against {result.results[0].label}, {window}", "Cases", "Points", "AUC"], gains) if gains else "",
        "“Chance” is what noise alone would flag, and its AUC. Intervals are 95% bootstrap confidence intervals. "
        "“Locked” takes the cut-off from the training controls. 0/0 means that no case has a result in that window.",
    )


def _json(one: Performance) -> dict[str, Any]:
    return {name: value for name, value in one._asdict().items() if name != "roc" and value != {}}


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
    points = [signed(100 * part) for part in (one.difference, *one.interval)]
    auc = [signed(part, 3) for part in (one.auc_difference, *one.auc_interval)]
    return [one.rule, one.cases, *(f"{value} ({low} to {high})" for value, low, high in (points, auc))]
