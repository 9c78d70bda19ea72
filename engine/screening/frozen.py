"""A rule that is frozen for use on other people, and the table of what a rule says at each visit."""

from collections.abc import Mapping, Sequence
from dataclasses import replace
from typing import Literal

import numpy as np
import pandas as pd
from pydantic import Field

from .. import __version__
from ..base.arrays import Floats
from ..base.errors import InputError, counted
from ..base.files import Stored
from ..base.running import HERE, Runner
from ..base.words import rate
from ..cohort.data import Cohort
from ..cohort.scale import shown_values
from ..multimarker.score import BayesRule
from .evaluate import Evaluation, Window, check_fpr
from .held_out import HeldOut
from .rules import Rule, RuleSettings, fit_rule

_DOUBT = {"warning": "not converged"}


class FrozenRule(Stored):
    """Population parameters and a cut-off. It holds no ID, and no one's visits."""

    kind: Literal["sojourn-rule"] = "sojourn-rule"
    version: str = __version__
    settings: RuleSettings
    rule: Rule
    fpr: float = Field(gt=0, lt=1, title="False-positive rate")
    cutoff: float  # from the training controls; a positive score is strictly greater
    trained_on: dict[str, int]

    @classmethod
    def freeze(cls, settings: RuleSettings, cohort: Cohort, fpr: float, runner: Runner = HERE) -> "FrozenRule":
        rule = fit_rule(settings, cohort, runner)
        return cls.of(settings, rule, cohort, rule.score(cohort, runner), fpr)

    @classmethod
    def of(cls, settings: RuleSettings, rule: Rule, cohort: Cohort, scores: Floats, fpr: float) -> "FrozenRule":
        """From a rule that was fitted on `cohort`, and its scores there."""
        cutoff = Evaluation(cohort, scores, Window()).at(check_fpr(fpr)).cutoff
        rule = rule.calibrated(cohort, scores) if isinstance(rule, BayesRule) else rule
        return cls(settings=settings, rule=rule, fpr=fpr, cutoff=cutoff, trained_on=cohort.counts)

    @property
    def converged(self) -> bool:
        return not isinstance(self.rule, BayesRule) or self.rule.converged

    def describe(self) -> str:
        doubt = " It is not converged." * (not self.converged)
        people = counted(self.trained_on.get("people", 0), "person", "people")
        return (
            f"{self.settings.label}, fitted on {people} and locked at a false-positive rate of {rate(self.fpr)}.{doubt}"
        )

    def matched(self, cohort: Cohort, names: Mapping[str, str]) -> Cohort:
        """The cohort with its markers under the rule's names. `names` gives the cohort's name for each that differs."""
        if not names:
            return cohort
        columns = [cohort.position(names.get(own, own)) for own in self.settings.markers]
        check_match([cohort.marker_names[k] for k in columns])
        markers = (cohort.markers[k].replace(name=own) for k, own in zip(columns, self.settings.markers, strict=True))
        return replace(cohort, markers=tuple(markers), results=cohort.results[:, columns])

    def apply(self, cohort: Cohort, runner: Runner = HERE) -> pd.DataFrame:
        scores = self.rule.score(cohort, runner)
        table = visit_table(cohort, self.settings, scores, self.cutoff, self.rule.thresholds(cohort, self.cutoff))
        if isinstance(self.rule, BayesRule) and self.rule.calibration:
            table["risk"] = self.rule.calibration.risk(scores)
        return table if self.converged else table.assign(**_DOUBT)


def check_match(chosen: Sequence[str]) -> None:
    """Of the cohort's markers that were chosen to stand for a rule's."""
    if twice := next((name for name in chosen if chosen.count(name) > 1), None):
        raise InputError(f"“{twice}” cannot stand for two of the rule’s markers. Give each its own.")


def trial_table(trial: HeldOut, fpr: float) -> pd.DataFrame:
    """The `visit_table` of a trial, at equal FPR."""
    cutoff = Evaluation(trial.split.evaluated, trial.scores, Window()).at(fpr).cutoff
    table = visit_table(trial.split.evaluated, trial.settings, trial.scores, cutoff, trial.thresholds(cutoff))
    return table if trial.converged else table.assign(**_DOUBT)


def visit_table(
    cohort: Cohort, settings: RuleSettings, scores: Floats, cutoff: float, thresholds: Mapping[str, Floats]
) -> pd.DataFrame:
    """Every visit's values and thresholds in the lab's units, its score, the cut-off, and 1 if it is flagged."""
    table = pd.DataFrame({"id": cohort.ids[cohort.person], cohort.time_unit or "date": cohort.as_written(cohort.time)})
    if cohort.has_outcomes:
        table["status"] = np.where(cohort.is_case_visit, "case", "control")
    for name in settings.markers:
        table[f"value[{name}]"] = shown_values(cohort, name)
        if name in thresholds:
            table[f"threshold[{name}]"] = thresholds[name]
    flags = pd.Series(scores > cutoff, dtype="Int64").mask(np.isnan(scores))
    return table.assign(score=scores, cutoff=cutoff, flag=flags)
