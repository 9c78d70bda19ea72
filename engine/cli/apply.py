"""sojourn apply"""

from argparse import Namespace
from typing import Any

from ..base.errors import InputError, UnknownNameError, find_name
from ..base.export import csv_bytes
from ..base.files import read_record
from ..base.words import percent
from ..cohort.data import Cohort
from ..screening.evaluate import WINDOWS, Evaluation
from ..screening.frozen import FrozenRule, check_match
from ..screening.outcomes import Outcomes
from .options import read_cohort
from .output import runner, show, table


def run(arguments: Namespace) -> None:
    frozen = read_record(arguments.rule, FrozenRule)
    cohort = _cohort(arguments, frozen)
    with runner(arguments) as running:
        visits = frozen.apply(cohort, running)
    if arguments.out:
        arguments.out.write_bytes(csv_bytes(visits))
    content: dict[str, Any] = {"visits": int(visits["flag"].count()), "flagged": int(visits["flag"].sum())}
    content["converged"] = frozen.converged
    paragraphs = [frozen.describe(), f"It flags {content['flagged']:,} of {content['visits']:,} scored visits."]
    if cohort.has_outcomes and not cohort.is_case.all():
        scores = visits["score"].to_numpy()
        found = {
            name: Outcomes(Evaluation(cohort, scores, one), scores > frozen.cutoff) for name, one in WINDOWS.items()
        }
        content["fpr"] = found["any"].fpr
        content["windows"] = {
            name: {"detected": one.detected, "cases": len(one.evaluation.cases)} for name, one in found.items()
        }
        counts = [f"{window['detected']}/{window['cases']}" for window in content["windows"].values()]
        paragraphs.append(table(["FPR", *WINDOWS], [[percent(content["fpr"], 1), *counts]], 0))
    show(arguments, content, *paragraphs)


def _cohort(arguments: Namespace, frozen: FrozenRule) -> Cohort:
    own, covariates = frozen.settings.markers, frozen.settings.covariates
    names = {find_name(marker, own, "marker"): column for marker, column in arguments.match}
    check_match(columns := [names.get(marker, marker) for marker in own])
    try:
        cohort = read_cohort(arguments, no_outcomes=True, markers=columns, covariates=covariates).cohort
    except UnknownNameError as error:
        if error.name in own:
            advice = f"If the rule’s “{error.name}” has another name in this file, give it (--match MARKER COL)."
            raise InputError(f"{error} {advice}") from None
        raise
    return frozen.matched(cohort, names)
