"""Locking a rule on one cohort, and applying it to another."""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

import numpy as np
import pandas as pd
from pydantic import Field

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import counted
from ..base.export import csv_bytes
from ..base.running import HERE, Runner
from ..baseline.peb import USUAL_FPR, Fpr
from ..cohort.data import Cohort
from ..screening.evaluate import WINDOWS, Evaluation
from ..screening.frozen import FrozenRule
from ..screening.outcomes import Outcomes
from ..screening.rules import RuleOptions, RuleSettings
from .study import RULE_NAMES, Preparation, ScreenSettings, Study


class FreezeSettings(Preparation, RuleOptions):
    rule: str = Field("peb", title="Rule", description=RULE_NAMES)
    markers: tuple[str, ...] = Field((), title="Markers", description="By default, all")
    fpr: Fpr = USUAL_FPR


def freeze(settings: FreezeSettings, cohort: Cohort, runner: Runner = HERE) -> FrozenRule:
    name = settings.rule
    if ":" not in name:
        name = RuleSettings(kind=name, markers=settings.markers or cohort.marker_names).name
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
        return cls(rule, cohort, rule.table(cohort, runner))

    def __repr__(self) -> str:
        return f"{self.rule.describe()}\nIt {self.describe()}"

    def describe(self) -> str:
        tests, people = counted(int(self.table["flag"].count()), "test"), counted(len(self.latest), "person", "people")
        return f"flags {self.flags.sum():,} of {tests}. It flags the latest test of {people}."

    @property
    def scores(self) -> Floats:
        return self.table["score"].to_numpy()

    @cached_property
    def flags(self) -> Bools:
        return self.scores > self.rule.cutoff

    @cached_property
    def latest(self) -> Ints:
        """The rows that are flagged, and are their person's latest to be scored: the highest score first."""
        scored = np.flatnonzero(~np.isnan(self.scores))
        latest = scored[(np.diff(self.cohort.person[scored], append=-1) != 0) & self.flags[scored]]
        return np.asarray(latest[np.argsort(-self.scores[latest], kind="stable")])

    @property
    def flagged(self) -> pd.DataFrame:
        """Everyone who is flagged at their latest test, the highest score first."""
        return self.table.iloc[self.latest]

    @cached_property
    def windows(self) -> dict[str, Outcomes]:
        """How the flags match the outcomes; empty if those are not known."""
        if not self.cohort.has_outcomes or self.cohort.is_case.all():
            return {}
        return {name: Outcomes(Evaluation(self.cohort, self.scores, one), self.flags) for name, one in WINDOWS.items()}

    def save(self, path: str | Path) -> None:
        """The table, as CSV."""
        Path(path).write_bytes(csv_bytes(self.table))
