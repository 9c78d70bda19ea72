"""Locking a rule on one cohort, and applying it to another."""

from dataclasses import dataclass, replace
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, counted
from ..base.export import csv_bytes
from ..base.running import HERE, Runner
from ..baseline.peb import USUAL_FPR, Fpr
from ..cohort.blanks import with_blank_visits
from ..cohort.data import Cohort
from ..multimarker.risk import ROUTINE, Triage
from ..screening.evaluate import WINDOWS, Evaluation
from ..screening.frozen import FrozenRule, triaged
from ..screening.outcomes import Outcomes
from ..screening.risks import risk_accuracy
from ..screening.rules import RuleOptions, RuleSettings
from ..screening.visits import BEYOND, FLAGGED, NOT_FLAGGED, NOT_SCORED
from .preparation import Preparation
from .risk import JudgedRisks
from .study import RULE_NAMES, ScreenSettings, Study


class FreezeSettings(Preparation, RuleOptions):
    rule: str = Field("peb", title="Rule", description=RULE_NAMES)
    markers: tuple[str, ...] = Field((), title="Markers", description="By default, all")
    fpr: Fpr = USUAL_FPR


def freeze(settings: FreezeSettings, cohort: Cohort, runner: Runner = HERE) -> FrozenRule:
    kind, _, listed = settings.rule.partition(":")
    if listed and settings.markers:
        raise InputError(f"“{settings.rule}” names its markers already. Name them once.", "rule", "markers")
    name = settings.rule if listed else RuleSettings(kind=kind, markers=settings.markers or cohort.marker_names).name
    study = Study(ScreenSettings.of(settings, rules=[name], folds=1), cohort, runner=runner)
    return study.frozen(study.rule)


@dataclass(frozen=True, eq=False, repr=False)
class Applied:
    """The result of `apply`."""

    rule: FrozenRule
    cohort: Cohort
    table: pd.DataFrame  # one row for each visit, with its ID

    @classmethod
    def of(cls, rule: FrozenRule, cohort: Cohort, runner: Runner = HERE) -> "Applied":
        cohort = with_blank_visits(cohort)
        return cls(rule, cohort, rule.table(cohort, runner))

    def triaged(self, triage: Triage) -> "Applied":
        """With other cut-offs for triage than the usual ones."""
        return replace(self, table=triaged(self.table, triage))

    def __repr__(self) -> str:
        return f"{self.rule.describe()}\nIt {self.describe()}"

    def describe(self) -> str:
        tests, people = counted(int(self.table["flag"].count()), "test"), _people(len(self.flagged))
        text = f"flags {self.flags.sum():,} of {tests}. It flags the latest test of {people}."
        if len(self.not_cleared):
            text += f" The latest test of {len(self.not_cleared):,} more is not flagged, but needs attention."
        if len(self.unscored):
            visits, latest = counted(len(self.unscored), "visit"), int(self.unscored["latest"].sum())
            text += f" It cannot score {visits}" + (f", including the latest of {_people(latest)}." if latest else ".")
        return text

    @property
    def scores(self) -> Floats:
        return self.table["score"].to_numpy()

    @cached_property
    def flags(self) -> Bools:
        return self.scores > self.rule.cutoff

    @cached_property
    def _latest(self) -> pd.DataFrame:
        """Each person's last visit, scored or not: the highest risk first, or else the highest score."""
        latest = self.table.iloc[self.cohort.first_visit[1:] - 1]
        return latest.sort_values("risk" if "risk" in latest else "score", ascending=False, kind="stable")

    @cached_property
    def flagged(self) -> pd.DataFrame:
        """Everyone who is flagged at their latest visit, the highest risk or score first."""
        return self._latest[self._latest["result"] == FLAGGED]

    @cached_property
    def not_cleared(self) -> pd.DataFrame:
        """The latest visits with no flag, but a level that the rule cannot judge, or a triage above routine."""
        result, triage = self._latest["result"], self._latest.get("triage", ROUTINE)
        return self._latest[(result == BEYOND) | ((result == NOT_FLAGGED) & (triage != ROUTINE))]

    @cached_property
    def unscored(self) -> pd.DataFrame:
        """Every visit with no score, and why: first those that are someone's `latest`.

        `last_scored` and `last_result` are the time and the answer of the person's last scored visit before it.
        """
        table, missed = self.table, self.table["result"] == NOT_SCORED
        answer = table["result"] + ", " + table["triage"].str.lower() if "triage" in table else table["result"]
        earlier = pd.DataFrame({"last_scored": table.iloc[:, 1], "last_result": answer}).mask(missed, axis=0)
        rows = table[[*table.columns[:2], "note"]].assign(latest=table.index.isin(self._latest.index))
        rows = rows.join(earlier.groupby(self.cohort.person).ffill())[missed]
        cleared = rows["last_result"].isin([NOT_FLAGGED, f"{NOT_FLAGGED}, {ROUTINE.lower()}"])
        return rows.iloc[np.lexsort((cleared, ~rows["latest"]))]

    @cached_property
    def windows(self) -> dict[str, Outcomes]:
        """How the flags match the outcomes; empty if those are not known."""
        if not self.cohort.has_outcomes or not self.cohort.is_control.any():
            return {}
        return {name: Outcomes(Evaluation(self.cohort, self.scores, one), self.flags) for name, one in WINDOWS.items()}

    @cached_property
    def risks(self) -> JudgedRisks | None:
        """How its risks match the outcomes; None if it has none, or this cohort cannot show that."""
        if "risk" not in self.table or not self.cohort.has_outcomes or self.cohort.design.withheld_because:
            return None
        risks = self.table["risk"].to_numpy()
        accuracy = risk_accuracy(self.cohort, risks, self.rule.settings.horizon)
        return JudgedRisks(self.cohort, risks, accuracy) if accuracy else None

    def save(self, path: str | Path) -> None:
        """The table, as CSV."""
        Path(path).write_bytes(csv_bytes(self.table))


def _people(count: int) -> str:
    return counted(count, "person", "people")
