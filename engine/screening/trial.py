"""Fit a rule on some people and score others: cross-validation, or a second cohort."""

from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import Field

from ..arrays import Bools, Floats, Ints
from ..cohort.data import Cohort
from ..errors import InputError, counted
from ..record import Record
from ..running import HERE, Runner
from .rules import PebRule, Rule, RuleSettings, Tuning, fit_rule


class Folds(Record):
    count: int = Field(10, ge=1, le=100, title="Folds")  # 1 fits and evaluates on everyone
    seed: int = Field(1, ge=0)

    def assign(self, cohort: Cohort) -> Ints:
        """Each person's fold. Cases and controls are dealt out separately, so every fold has its share of both."""
        for group, noun in ((cohort.is_case, "case"), (~cohort.is_case, "control")):
            if group.sum() < self.count:
                raise InputError(
                    f"The cohort has {counted(int(group.sum()), noun)}, too few for {self.count} folds. "
                    "Use fewer folds, or fit and evaluate on everyone (--folds 1)."
                )
        shuffled = np.random.default_rng(self.seed).permutation(len(cohort.ids))
        fold = np.empty(len(shuffled), dtype=np.int64)
        fold[shuffled[np.argsort(cohort.is_case[shuffled], kind="stable")]] = np.arange(len(fold)) % self.count
        return fold


class Part(NamedTuple):
    """A fitted rule, and the people that it is judged on."""

    rule: Rule
    people: Cohort
    visits: Bools  # where they are in the evaluated cohort


@dataclass(frozen=True, eq=False)
class Trial:
    settings: RuleSettings
    evaluated: Cohort
    parts: tuple[Part, ...]

    def scores(self, tuning: Tuning | None = None, runner: Runner = HERE) -> Floats:
        """A score for each evaluated visit, pooled over the parts. `tuning` replaces a PEB rule's own."""
        scores = np.empty(len(self.evaluated.time))
        for rule, people, visits in self.parts:
            tuned = rule.model_copy(update={"tuning": tuning}) if tuning and isinstance(rule, PebRule) else rule
            scores[visits] = tuned.score(people, runner)
        return scores


def run_trial(settings: RuleSettings, cohort: Cohort, check: Folds | Cohort, runner: Runner = HERE) -> Trial:
    """Everything that the rule learns, its scale included, is learned from the training people alone."""
    if isinstance(check, Cohort) or check.count == 1:
        evaluated = check if isinstance(check, Cohort) else cohort
        part = Part(fit_rule(settings, cohort, runner), evaluated, np.ones(len(evaluated.time), dtype=bool))
        return Trial(settings, evaluated, (part,))
    fold, parts = check.assign(cohort), []
    for f in range(check.count):
        step = runner.part(f / check.count, (f + 1) / check.count, f"Fold {f + 1} of {check.count}: ")
        rule = fit_rule(settings, cohort.subset(fold != f), step)
        parts.append(Part(rule, cohort.subset(fold == f), (fold == f)[cohort.person]))
    return Trial(settings, cohort, tuple(parts))
