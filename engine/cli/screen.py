"""sojourn screen"""

from argparse import Namespace
from typing import Any

import pandas as pd

from ..analyses import screen as analysis
from ..analyses.baselines import compare_baselines, which_fits
from ..analyses.screen import Gain, Performance, Screening, by_lag, flat
from ..analyses.study import ScreenSettings, Study
from ..analyses.verdict import CHANCE, WINNING, not_scored, time_span, with_interval
from ..base.export import csv_bytes
from ..base.words import figure, percent, share_with_interval, signed
from ..screening.evaluate import WINDOWS
from ..screening.risks import RiskAccuracy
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
    meaning = "add the people by status, sensitivity and false positives by subgroup, and PEB's baselines"
    parser.add_argument("--details", action="store_true", help=meaning)
    return _run


def _run(arguments: Namespace) -> None:
    settings, reading = ScreenSettings.of(vars(arguments)), read_cohort(arguments)
    settings = settings.replace(covariates=reading.columns.covariates)  # as the file spells them
    second = read_second(arguments, reading)
    with runner(arguments) as running:
        result = analysis.screen(Study.of(settings, reading, second, running))
        if arguments.scores:
            arguments.scores.write_bytes(csv_bytes(result.scores))
        details = _details(result, arguments)
    for rule, one in zip(result.study.entrants, result.results, strict=False):
        if one.unscored_visits:
            note(not_scored(rule, one.unscored_visits))
    window = settings.window
    leading = [f"{name}, {window}" for name in ("Sensitivity", "AUC", "Chance", "Locked")]
    gains = [_gain(one) for one in result.comparisons if one.window == window]
    show(
        arguments,
        {"results": list(map(_json, result.results)), "comparisons": result.comparisons, "misfit": result.misfit}
        | {name: rows.reset_index().to_dict("records") for name, rows in details.items()},
        "\n".join([result.describe(), *result.findings[1:]]),
        table(["Rule", "FPR", *WINDOWS, *leading], [_row(one, window) for one in result.results]),
        table([f"Against {result.results[0].label}, {window}", *_GAIN_COLUMNS], gains) if gains else "",
        table(["Single tests", "Years before diagnosis", "Cases", "Sensitivity", "AUC"], _by_lag(result.results), 2),
        table(
            ["First flag, at any time", "Flagged", "Median lead", "By chance", "Its lead"], map(_lead, result.results)
        ),
        *(_decisions(one.risk) for one in result.results if one.risk),
        *map(_printed, details.values()),
        *(_best_baselines(result.study) if "baselines" in details else ()),
        f"{CHANCE} “Chance” gives that share, then its AUC. {WINNING} "
        "Intervals are 95% confidence intervals. “Locked” takes the cut-off from the training controls. "
        "0/0 means that no case has a result in that window.",
    )


def _details(result: Screening, arguments: Namespace) -> dict[str, pd.DataFrame]:
    names = ["participants", "subgroups", "false_positives"] if arguments.details else []
    if (arguments.details or arguments.baseline) and any("baseline" in one.rule.uses for one in result.study.entrants):
        names.append("baselines")
    return {name: getattr(result, name) for name in names}


def _printed(rows: pd.DataFrame) -> str:
    """With few rows and many columns, it is turned on its side."""
    return (rows.T if len(rows.columns) > 8 else rows).to_string(float_format="{:.3f}".format)


def _best_baselines(study: Study) -> list[str]:
    fits = {rule.label: compare_baselines(study, rule) for rule in study.entrants}
    return [f"{name}: {which_fits(one, study.settings.baseline)}" for name, one in fits.items() if one]


def _decisions(risk: RiskAccuracy) -> str:
    rows = [
        [
            percent(one.threshold),
            with_interval(one.net_benefit, 1, 1000),
            signed(1000 * one.work_up_all, 1),
        ]
        for one in risk.main_decisions
    ]
    return table(["Work-up from a risk of", "Net benefit per 1,000 tests", "Working up all"], rows)


def risk_json(risk: RiskAccuracy) -> dict[str, Any]:
    return flat(risk) | {"decisions": list(map(flat, risk.decisions))}


def _json(one: Performance) -> dict[str, Any]:
    risk = one.risk and risk_json(one.risk)
    fields = one._asdict() | {"by_lag": list(map(by_lag, one.by_lag)), "risk": risk}
    return {name: value for name, value in fields.items() if name != "roc" and value not in ({}, None)}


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
        with_interval((one.difference, *one.interval), 1, 100),
        with_interval((one.beyond_chance_difference, *one.beyond_chance_interval), 1, 100),
        with_interval((one.auc_difference, *one.auc_interval), 3),
        one.verdict,
    ]


def _by_lag(results: tuple[Performance, ...]) -> list[list[object]]:
    return [
        [
            one.label,
            f"{span.start:g} to {span.end:g}",
            span.cases,
            share_with_interval(*span.sensitivity),
            with_interval(span.auc, 3).replace("+", ""),
        ]
        for one in results
        for span in one.by_lag
    ]


def _lead(one: Performance) -> list[str]:
    cases, flagged, years, by_chance, years_by_chance = one.lead
    return [one.label, f"{flagged}/{cases}", time_span(years), f"{by_chance:.0f}/{cases}", time_span(years_by_chance)]
