"""sojourn screen"""

from argparse import Namespace
from typing import Any

import pandas as pd

from ..base.errors import counted
from ..base.export import csv_bytes
from ..base.words import figure, percent, rate, share_with_interval
from ..screening.bootstrap import Bootstrap, paired_difference
from ..screening.evaluate import WINDOWS, check_fpr
from ..screening.frozen import trial_table
from ..screening.held_out import Folds, HeldOut
from ..screening.outcomes import Outcomes
from ..screening.rules import PebRule, RuleSettings, fit_rule
from ..screening.study import Study, StudySettings
from . import models
from .options import read_cohort, read_second
from .output import note, runner, show, table

LEADING = "12m"


def run(arguments: Namespace) -> None:
    fpr = check_fpr(arguments.fpr)
    windows = {name: window.replace(exclude=arguments.exclude_months / 12) for name, window in WINDOWS.items()}
    settings = StudySettings(
        folds=Folds(count=arguments.folds, seed=arguments.seed),
        least_follow_up=arguments.least_follow_up,
        resamples=arguments.resamples,
    )
    reading = read_cohort(arguments)
    second = read_second(reading)
    study = Study.of(settings, reading.cohort, second.cohort if second else None)
    rules = models.rules(arguments, arguments.rule or ["fixed", "peb"], reading)
    first, results, tables = None, [], []
    with runner(arguments) as running:
        for rule in rules:  # one at a time, because a trial holds every fold's training scores
            trial = study.trial(rule, running)
            judged = {name: study.judge(trial, window) for name, window in windows.items()}
            first = first or judged[LEADING]
            results.append(_result(trial, judged, first, fpr))
            if arguments.scores:
                tables.append(trial_table(trial, fpr).assign(rule=rule.label))
    if arguments.scores:
        arguments.scores.write_bytes(csv_bytes(pd.concat(tables)))
    checked = "a second cohort" if arguments.validate else study.settings.folds.describe()
    show(
        arguments,
        {"results": results},
        f"Cases flagged before diagnosis, at an equal false-positive rate of {rate(fpr)} ({checked}):",
        _table(rules, results),
        "“Chance” is what noise alone would flag, and its AUC. Intervals are 95% bootstrap confidence intervals. "
        "“Locked” takes the cut-off from the training controls. 0/0 means that no case has a result in that window.",
    )


def _result(trial: HeldOut, windows: dict[str, Bootstrap], first: Bootstrap, fpr: float) -> dict[str, Any]:
    result: dict[str, Any] = {"rule": trial.settings.kind, "markers": trial.settings.markers, "windows": {}}
    flags = trial.locked_flags(fpr)
    for name, judged in windows.items():
        evaluation = judged.evaluation
        point, locked = evaluation.at(fpr), Outcomes(evaluation, flags)
        result |= {"fpr": point.fpr, "locked_fpr": locked.fpr}
        result["windows"][name] = {
            "detected": point.detected,
            "cases": point.cases,
            "auc": evaluation.auc,
            "sensitivity_interval": judged.sensitivity(fpr)[1:],
            "auc_interval": judged.auc()[1:],
            "locked_detected": locked.detected,
            "chance_sensitivity": evaluation.chance_at(fpr),
            "chance_auc": evaluation.chance_auc,
        }
    result["unscored_visits"] = evaluation.unscored_visits
    if evaluation.unscored_visits:
        note(
            f"{trial.settings.label} cannot score {counted(evaluation.unscored_visits, 'visit')}, for lack of a value "
            "or a known group."
        )
    gain = paired_difference(windows[LEADING], first, fpr)
    result["difference_from_first_rule_12m"] = {"sensitivity": gain.sensitivity._asdict(), "auc": gain.auc._asdict()}
    if trial.settings.kind == "peb" and isinstance(whole := fit_rule(trial.settings, trial.split.cohort), PebRule):
        result["parameters"] = whole.baselines[0].parameters()
    if trial.settings.kind == "bayes":
        result["converged"] = trial.converged
        if not result["converged"]:
            note("The Bayesian rule is not converged.")
    return result


def _table(rules: list[RuleSettings], results: list[dict[str, Any]]) -> str:
    rows = []
    for rule, result in zip(rules, results, strict=True):
        year = result["windows"][LEADING]
        rows.append(
            [
                rule.label + " (not converged)" * (result.get("converged") is False),
                percent(result["fpr"], 1),
                *(f"{window['detected']}/{window['cases']}" for window in result["windows"].values()),
                share_with_interval(year["detected"] / (year["cases"] or float("nan")), *year["sensitivity_interval"]),
                figure(year["auc"]),
                f"{percent(year['chance_sensitivity'])}, {figure(year['chance_auc'], 2)}",
                f"{year['locked_detected']}/{year['cases']} at {percent(result['locked_fpr'], 1)}",
            ]
        )
    return table(["Rule", "FPR", *WINDOWS, "Sensitivity, 12m", "AUC, 12m", "Chance, 12m", "Locked, 12m"], rows)
