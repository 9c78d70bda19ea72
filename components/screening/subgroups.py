"""Who is in a study, and how its rules do in each kind of person."""

from collections.abc import Sequence
from typing import TypeVar

from sojourn.engine.analyses.participants import CONVENTIONS, participants
from sojourn.engine.analyses.study import Study
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.screening.outcomes import CaseGroup, Subgroup

from ..shared import ui
from ..shared.ui import View
from .tables import count_cell, rate_cell

Group = TypeVar("Group", CaseGroup, Subgroup)


def table_one(cohort: Cohort, title: str, left_out: int = 0) -> View:
    table = participants(cohort).reset_index()
    hint = CONVENTIONS + (f" It leaves out {left_out:,} who were followed too briefly." if left_out else "")
    return ui.card(ui.table(list(table.columns), table.to_numpy().tolist(), folds=True), title=title, hint=hint)


def subgroups(study: Study) -> View:
    outcomes, names = [study.outcomes(rule) for rule in study.pair], [rule.label for rule in study.pair]
    cases = [
        [name, *(count_cell(one.detected, one.cases, one.sensitivity) for one in groups)]
        for name, groups in _matching([one.case_groups() for one in outcomes]).items()
    ]
    controls = [
        [name, f"{groups[0].visits:,}", *(rate_cell(one.fpr) for one in groups)]
        for name, groups in _matching([one.subgroups() for one in outcomes]).items()
    ]
    return [
        ui.card(
            ui.table(["Group", *names], cases),
            title="Cancers flagged, by subgroup",
            hint=f"Flags {study.period}, at the one cut-off for everyone, with exact 95% confidence intervals. Cases "
            "are grouped as at their last visit. With this many groups, some will differ by chance.",
        ),
        ui.card(
            ui.table(["Group", "Control tests", *names], controls),
            title="False positives by subgroup",
            hint="With 95% confidence intervals that allow for repeated tests of one person.",
        ),
        ui.on_screen(table_one(study.split.evaluated, "The people who are judged")),
    ]


def _matching(rules: Sequence[Sequence[Group]]) -> dict[str, list[Group]]:
    """The groups that every rule has, by name."""
    named = [{f"{group.factor}: {group.name}": group for group in groups} for groups in rules]
    return {name: [one[name] for one in named] for name in named[0] if all(name in one for one in named)}
