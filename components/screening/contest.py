"""The Screening performance page's settings, and the study that they describe."""

from dataclasses import dataclass
from functools import cached_property
from typing import Literal

import pandas as pd
from pydantic import Field

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.record import Record
from sojourn.engine.cohort.data import Cohort, Transform
from sojourn.engine.multimarker.model import MOST_MARKERS, MultimarkerSettings
from sojourn.engine.screening.bootstrap import Bootstrap
from sojourn.engine.screening.evaluate import WINDOWS, Window
from sojourn.engine.screening.frozen import FrozenRule, trial_table
from sojourn.engine.screening.held_out import Folds, HeldOut
from sojourn.engine.screening.outcomes import Outcomes
from sojourn.engine.screening.rules import PebRule, RuleKind, RuleSettings, Tuning, each_rule, fit_rule
from sojourn.engine.screening.study import Study, StudySettings
from sojourn.engine.workspace.jobs import stored_rule, stored_trial
from sojourn.engine.workspace.records import Job, StoredCohort, TrialSettings

from ..shared import ui, visitor

WINDOW_NAMES = {"6m": "The last 6 months", "12m": "The last 12 months", "24m": "The last 24 months", "any": "Any time"}


class Choices(Record):
    """What the controls say. It travels in the address as `view`, and names no person and no value."""

    rule: int = 0  # these two count in `Contest.rules`
    comparator: int | None = None  # None: the fixed threshold on the rule's marker
    fpr: float = Field(0.1, gt=0, lt=1)
    window: Literal["6m", "12m", "24m", "any"] = "12m"
    exclude_months: float = Field(0, ge=0, title="Months left out")
    check: str = "10"  # a number of folds, or the ID of a second cohort
    ratio: float | None = None
    max_history: int | None = None
    covariates: tuple[str, ...] = ()
    scale: Transform | None = None  # None: as the cohort has them
    falls: tuple[str, ...] | None = None
    least_follow_up: float = 0
    seed: int = 1
    fit: str | None = None  # the multi-marker fit whose settings the Bayesian rule takes; None: the newest

    @classmethod
    def from_address(cls, view: object) -> "Choices":
        try:
            return cls.model_validate_json(str(view or "{}"))
        except (InputError, ValueError):
            return cls()

    def href(self, path: str, cohort_id: str, **more: object) -> str:
        view = self.model_dump_json(exclude_defaults=True)
        return ui.href(path, cohort=cohort_id, **more, view=None if view == "{}" else view)


class TrialNeededError(InputError):
    """The Bayesian rule has yet to be fitted for this study."""


def entrants(markers: list[str]) -> list[RuleSettings]:
    panels: list[RuleKind] = ["peb-panel", "peb-score"] if len(markers) > 1 else []
    return each_rule(["peb", *panels, "bayes", "fixed"], markers)


@dataclass(frozen=True)
class Contest:
    """Made anew for each request. What is slow, it takes from the visitor's memory."""

    cohort_id: str
    choices: Choices

    @cached_property
    def cohort(self) -> Cohort:
        return visitor.cohort(self.cohort_id)

    @cached_property
    def rules(self) -> list[RuleSettings]:
        tuning = Tuning(max_history=self.choices.max_history, ratio=self.choices.ratio)
        adjusted = {"covariates": self.choices.covariates, "tuning": tuning}
        plain = entrants(list(self.cohort.marker_names))
        model = self.model_job.settings if self.model_job else None
        model = model if isinstance(model, MultimarkerSettings) else MultimarkerSettings()
        changes = {
            "fixed": {},
            "bayes": {"model": model, "markers": model.markers or self.cohort.marker_names[:MOST_MARKERS]},
        }
        return [rule.replace(**changes.get(rule.kind, adjusted)) for rule in plain]

    @cached_property
    def model_job(self) -> Job | None:
        jobs = visitor.workspace().jobs_of(self.cohort_id)
        fits = [job for job in jobs if job.status == "done" and job.settings.kind == "multimarker"]
        return next((job for job in fits if job.id == self.choices.fit), fits[0] if fits else None)

    @property
    def trial_settings(self) -> TrialSettings:
        rule = next(rule for rule in self.rules if rule.kind == "bayes")
        return TrialSettings(rule=rule, study=self._settings, validation_id=self.validation_id)

    @cached_property
    def trial_job(self) -> Job | None:
        return visitor.job_with(self.cohort_id, self.trial_settings)

    def is_ready(self, rule: RuleSettings) -> bool:
        return rule.kind != "bayes" or bool(self.trial_job and self.trial_job.status == "done")

    def _finished_trial(self) -> str:
        if not (self.trial_job and self.trial_job.status == "done"):
            raise TrialNeededError("The Bayesian rule has not been fitted with these settings yet.")
        return self.trial_job.id

    @property
    def rule(self) -> RuleSettings:
        return self.rules[self.choices.rule % len(self.rules)]

    @property
    def comparator(self) -> RuleSettings:
        if self.choices.comparator is not None:
            return self.rules[self.choices.comparator % len(self.rules)]
        kind = "peb" if self.rule.kind == "fixed" else "fixed"
        return next(rule for rule in self.rules if (rule.kind, rule.markers) == (kind, self.rule.markers[:1]))

    @property
    def pair(self) -> list[RuleSettings]:
        return [self.rule] if self.rule == self.comparator else [self.rule, self.comparator]

    @property
    def validation_id(self) -> str | None:
        return None if len(self.choices.check) <= 3 and self.choices.check.isdecimal() else self.choices.check

    @cached_property
    def _settings(self) -> StudySettings:
        choices = self.choices
        markers = [
            marker.replace(
                transform=choices.scale or marker.transform,
                falls=marker.falls if choices.falls is None else marker.name in choices.falls,
            )
            for marker in self.cohort.markers
        ]
        folds = Folds(count=1 if self.validation_id else int(choices.check), seed=choices.seed)
        return StudySettings(folds=folds, markers=markers, least_follow_up=choices.least_follow_up)

    @property
    def _key(self) -> tuple[object, ...]:
        return self.cohort_id, self.validation_id, self._settings

    @cached_property
    def study(self) -> Study:
        validation = visitor.cohort(self.validation_id) if self.validation_id else None
        return visitor.remember(
            ("study", *self._key),
            lambda: Study.of(self._settings, self.cohort, validation),
            lambda study: visitor.cohort_bytes(study.split.evaluated) + 20_000_000,
        )

    def window(self, name: str | None = None) -> Window:
        if (length := WINDOWS[self.choices.window].length) and self.choices.exclude_months >= 12 * length:
            raise InputError(f"Leave out fewer months than the {12 * length:g} in which flags are counted.")
        return WINDOWS[name or self.choices.window].replace(exclude=self.choices.exclude_months / 12)

    def trial(self, rule: RuleSettings) -> HeldOut:
        untuned, size = rule.replace(tuning=Tuning()), 100 * len(self.cohort.time)

        def fit() -> HeldOut:
            if rule.kind == "bayes":
                return stored_trial(visitor.workspace(), self._finished_trial(), self.study, rule)
            return self.study.trial(rule) if rule == untuned else self.trial(untuned).with_tuning(rule.tuning)

        return visitor.remember(("trial", *self._key, rule.model_dump_json()), fit, lambda _: size)

    def judge(self, rule: RuleSettings, window: str | None = None) -> Bootstrap:
        key = ("judged", *self._key, rule.model_dump_json(), self.window(window))
        return visitor.remember(
            key, lambda: self.study.judge(self.trial(rule), self.window(window)), self._judged_bytes
        )

    def by_history(self) -> list[Bootstrap]:
        key = ("history", *self._key, self.rule.model_dump_json(), self.window())
        return visitor.remember(
            key,
            lambda: self.study.by_history(self.trial(self.rule), self.window()),
            lambda all: sum(map(self._judged_bytes, all)),
        )

    @staticmethod
    def _judged_bytes(judged: Bootstrap) -> int:
        return 16 * len(judged.evaluation.scores) + 24 * len(judged.evaluation.best) * judged.resamples.count

    def visits(self, rule: RuleSettings) -> pd.DataFrame:
        """Every visit's score, threshold and flag."""
        key = ("visits", *self._key, rule.model_dump_json(), self.choices.fpr)
        return visitor.remember(
            key, lambda: trial_table(self.trial(rule), self.choices.fpr), lambda table: 20 * table.size
        )

    def outcomes(self, rule: RuleSettings) -> Outcomes:
        return Outcomes.at_equal_fpr(self.judge(rule).evaluation, self.choices.fpr)

    @cached_property
    def fitted(self) -> PebRule | None:
        """The chosen rule, fitted on everyone, if it is a PEB rule."""
        if not self.rule.kind.startswith("peb"):
            return None
        untuned = self.rule.replace(tuning=Tuning())
        rule = visitor.remember(
            ("whole", *self._key, untuned.model_dump_json()), lambda: fit_rule(untuned, self.study.split.cohort)
        )
        return rule if isinstance(rule, PebRule) else None

    def frozen(self) -> FrozenRule:
        """The chosen rule, fitted on everyone and locked at the chosen rate."""
        cohort, fpr = self.study.split.cohort, self.choices.fpr
        if self.rule.kind != "bayes":
            return FrozenRule.freeze(self.rule, cohort, fpr)
        rule = stored_rule(visitor.workspace(), self._finished_trial()).rule
        return FrozenRule.of(self.rule, rule, cohort, rule.score(cohort, visitor.supervisor().runner()), fpr)

    @property
    def period(self) -> str:
        """The window, to end a sentence."""
        length, left_out = self.window().length, self.choices.exclude_months
        if left_out:
            return (
                f"from {12 * length:g} to {left_out:g} months before diagnosis"
                if length
                else f"more than {left_out:g} months before diagnosis"
            )
        return f"in the {12 * length:g} months before diagnosis" if length else "at some time before diagnosis"

    @property
    def checked_by(self) -> str:
        if self.validation_id:
            return (
                "Fitted on this cohort, and judged on "
                f"“{visitor.workspace().get(StoredCohort, self.validation_id).name}”."
            )
        folds = self._settings.folds
        return f"Judged by {folds.describe()}." if folds.count > 1 else "Fitted and judged on the same people."
