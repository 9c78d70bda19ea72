"""A validation study: rules, judged on the same people, at the same FPR, with the same resamples."""

from dataclasses import dataclass, replace
from functools import cached_property

import numpy as np
from pydantic import Field

from ..base.errors import InputError
from ..base.record import Record
from ..base.running import HERE, Runner
from ..cohort.data import Cohort, Design, Marker
from .bootstrap import MOST_RESAMPLES, Bootstrap, Resamples
from .evaluate import Evaluation, Window
from .held_out import Folds, HeldOut, Split
from .outcomes import Outcomes
from .rules import RuleSettings, Tuning

HISTORY_CAPS = (0, 1, 2, 3, 4, 5, None)
RATIOS = tuple(2.0**power for power in range(-4, 7))


class StudySettings(Record):
    folds: Folds = Folds()  # unless a second cohort validates
    markers: tuple[Marker, ...] = ()  # other scales or directions than the cohort's own
    least_follow_up: float = Field(0, ge=0, title="Controls' least follow-up, in years")  # Tayob takes 1
    resamples: int | None = Field(None, ge=20, le=5 * MOST_RESAMPLES, title="Bootstrap resamples")

    def prepare(self, cohort: Cohort) -> Cohort:
        changed = {marker.name: marker for marker in self.markers}
        cohort = replace(cohort, markers=tuple(changed.get(marker.name, marker) for marker in cohort.markers))
        kept = cohort.is_case | (cohort.lag[cohort.first_visit[:-1]] >= self.least_follow_up)
        if (kept == cohort.is_case).all() and not cohort.is_case.all():
            raise InputError(f"No control was followed for {self.least_follow_up:g} years. Ask for less follow-up.")
        if not (kept.all() or cohort.design.withheld_because):  # the controls that stay stand for those that go
            fraction = kept[~cohort.is_case].mean() / cohort.design.control_weight
            cohort = replace(cohort, design=Design(kind="sampled", control_fraction=fraction))
        return cohort.subset(kept)


@dataclass(frozen=True, eq=False)
class Study:
    settings: StudySettings
    split: Split

    @classmethod
    def of(cls, settings: StudySettings, cohort: Cohort, validation: Cohort | None = None) -> "Study":
        check = settings.folds if validation is None else settings.prepare(validation)
        return cls(settings, Split.of(settings.prepare(cohort), check))

    @cached_property
    def resamples(self) -> Resamples:
        return Resamples.draw(self.split.evaluated, self.settings.folds.seed, self.settings.resamples)

    def trial(self, rule: RuleSettings, runner: Runner = HERE) -> HeldOut:
        return self.split.trial(rule, runner)

    def judge(self, trial: HeldOut, window: Window) -> Bootstrap:
        return Bootstrap(Evaluation(self.split.evaluated, trial.scores, window), self.resamples)

    def by_history(self, trial: HeldOut, window: Window) -> list[Bootstrap]:
        """Tayob's Figure 5: the rule under each of HISTORY_CAPS."""
        tunings = (trial.settings.tuning.replace(max_history=cap) for cap in HISTORY_CAPS)
        return [self.judge(trial.with_tuning(tuning), window) for tuning in tunings]

    def by_ratio(self, trial: HeldOut, window: Window) -> list[Evaluation]:
        """The rule under each of RATIOS."""
        tunings = (Tuning(max_history=trial.settings.tuning.max_history, ratio=ratio) for ratio in RATIOS)
        return [self.judge(trial.with_tuning(tuning), window).evaluation for tuning in tunings]

    def locked(self, trial: HeldOut, window: Window, fpr: float) -> Outcomes:
        return Outcomes(self.judge(trial, window).evaluation, trial.locked_flags(fpr))

    @property
    def follow_up_years(self) -> float:
        """The mean time from first visit to the end, with sampled controls standing for the rest."""
        cohort = self.split.evaluated
        weights = np.where(cohort.is_case, 1, cohort.design.control_weight)
        return float(np.average(cohort.lag[cohort.first_visit[:-1]], weights=weights))
