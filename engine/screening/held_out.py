"""Fit a rule on some people and score others: cross-validation, or a second cohort."""

from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.errors import InputError, counted
from ..base.memory import cached_property
from ..base.running import HERE, Runner
from ..cohort.data import Cohort
from .rates import FPR_GRID, cutoffs
from .rules import Rule, RuleSettings, fit_rule


def deal(cohort: Cohort, folds: int, seed: int) -> Ints:
    """Each person's fold. Cases and controls are dealt out separately, so every fold has its share of both."""
    cohort.require_outcomes()
    for group, noun in ((cohort.is_control, "control"), (cohort.is_case, "case")):
        if not group.any():
            raise InputError(f"The cohort has no {noun}s, and cross-validation needs both cases and controls.")
        if group.sum() < folds:
            raise InputError(
                f"The cohort has {counted(int(group.sum()), noun)}, too few for {folds} folds. "
                "Use fewer folds, or fit and evaluate on everyone.",
                "folds=1",
            )
    fold: Ints = cohort.competing.cumsum() % folds  # dealt apart, so that they change no one else's fold
    judged = np.flatnonzero(~cohort.competing)
    shuffled = np.random.default_rng(seed).permutation(judged)
    fold[shuffled[np.argsort(cohort.is_case[shuffled], kind="stable")]] = np.arange(len(judged)) % folds
    return fold


class Part(NamedTuple):
    """Who trains a rule, and who it is then judged on."""

    training: Bools  # people of the split's cohort
    judged: Cohort
    visits: Ints  # where the judged people's visits are in the evaluated cohort


@dataclass(frozen=True, eq=False)
class Split:
    cohort: Cohort
    evaluated: Cohort
    parts: tuple[Part, ...]
    unfiltered: "Split | None" = None  # the same with everyone, if some were left out for their follow-up

    @classmethod
    def into_folds(cls, cohort: Cohort, folds: int, seed: int) -> "Split":
        if folds == 1:
            return cls.judged_on(cohort, cohort)
        return cls._dealt(cohort, deal(cohort, folds, seed) == np.arange(folds)[:, None])

    @classmethod
    def _dealt(cls, cohort: Cohort, held_out: Bools) -> "Split":
        """`held_out` is (folds, people)."""
        parts = (Part(~one, cohort.subset(one), one[cohort.person].nonzero()[0]) for one in held_out)
        return cls(cohort, cohort, tuple(parts))

    @classmethod
    def judged_on(cls, cohort: Cohort, evaluated: Cohort) -> "Split":
        evaluated.require_outcomes()
        everyone = np.ones(len(cohort.ids), dtype=bool)
        return cls(cohort, evaluated, (Part(everyone, evaluated, np.arange(len(evaluated.time))),))

    def out_of(self, everyone: Cohort, kept: Bools, evaluated: Cohort) -> "Split":
        """With `unfiltered`, where its own people are the `kept` of `everyone`. The others are dealt out in turn."""
        if len(self.parts) == 1:
            return replace(self, unfiltered=Split.judged_on(everyone, evaluated))
        held_out = (~kept).cumsum() % len(self.parts) == np.arange(len(self.parts))[:, None]
        held_out[:, kept] = [~part.training for part in self.parts]
        return replace(self, unfiltered=Split._dealt(everyone, held_out))

    def hold_out(self, settings: RuleSettings, runner: Runner = HERE) -> "HeldOut":
        """Everything that the rule learns, its scale included, is learned from each part's training people alone."""
        steps = runner.part(0, 0.7).steps(len(self.parts), "Fold")
        rules = [fit_rule(settings, self._training(part), step) for part, step in zip(self.parts, steps, strict=True)]
        return HeldOut(settings, self, tuple(rules), runner.part(0.7, 1))

    def hold_out_each(self, quick: Sequence[RuleSettings], runner: Runner) -> list["HeldOut"]:
        """The same for several rules, which share what they learn from a part. Any that is refused is left out."""
        by_rule = zip(*runner.map(self._fit_each, [(quick, part) for part in self.parts]), strict=True)
        fitted = zip(quick, (tuple(filter(None, rules)) for rules in by_rule), strict=True)
        return [HeldOut(settings, self, rules) for settings, rules in fitted if len(rules) == len(self.parts)]

    def _fit_each(self, quick: Sequence[RuleSettings], part: Part) -> list[Rule | None]:
        training, rules = self._training(part), list[Rule | None]()
        for settings in quick:
            try:
                rules.append(fit_rule(settings, training))
            except InputError:
                rules.append(None)
        return rules

    def _training(self, part: Part) -> Cohort:
        return self.cohort.subset(part.training & ~self.cohort.competing)


@dataclass(frozen=True, eq=False)
class HeldOut:
    """One rule, fitted once for each part of a split."""

    settings: RuleSettings
    split: Split
    rules: tuple[Rule, ...]
    runner: Runner = HERE
    known: Mapping[str, Floats] = field(default_factory=dict)  # what `scored` gave, if that was stored

    def scored(self) -> dict[str, Floats]:
        """All the scores, as named arrays."""
        training = {f"training_{f}": one for f, one in enumerate(self.training_scores)}
        return {"scores": self.scores} | training | ({"risks": self.risks} if self._learns_risk else {})

    @property
    def converged(self) -> bool:
        return all(rule.converged for rule in self.rules)

    @property
    def misfit(self) -> str:
        """If the rule's model fails its checks in most parts, what it commonly gets wrong."""
        failed = [rule.misfit for rule in self.rules if rule.misfit]
        return max(failed, key=failed.count) if 2 * len(failed) > len(self.rules) else ""

    def tuned(self, settings: RuleSettings) -> "HeldOut":
        return replace(self, settings=settings, rules=tuple(rule.tuned(settings) for rule in self.rules))

    @cached_property
    def scores(self) -> Floats:
        """A score for each evaluated visit, pooled over the parts."""
        if self.known:
            return self.known["scores"]
        scores = np.empty(len(self.split.evaluated.time))
        for rule, part, step in zip(
            self.rules, self.split.parts, self.runner.part(0, 0.1).steps(len(self.rules)), strict=True
        ):
            scores[part.visits] = rule.score(part.judged, step)
        return scores

    @cached_property
    def training_scores(self) -> list[Floats]:
        """For each part, the sorted scores of its training controls."""
        if self.known:
            return [self.known[f"training_{f}"] for f in range(len(self.rules))]
        return list(self._training_scores())

    def _training_scores(self) -> Iterator[Floats]:
        cohort, scored = self.split.cohort, self.split.cohort.is_control
        if self._learns_risk and self.settings.rule.slow:  # its risks need everyone's, and no score is made twice
            scored, scores = np.ones_like(scored), iter(self._own_scores)
        else:
            scores = self._score(cohort := cohort.subset(scored))
        for part, one in zip(self.split.parts, scores, strict=True):
            own = one[(part.training[scored] & cohort.is_control).repeat(np.diff(cohort.first_visit))]
            own.sort()  # with NaN last
            yield own[: own.searchsorted(np.nan)]

    def _score(self, cohort: Cohort) -> Iterator[Floats]:
        """A rule that learns little, such as the fixed threshold, is often the same as in the part before."""
        previous = None
        for rule, step in zip(self.rules, self.runner.part(0.1, 1).steps(len(self.rules)), strict=True):
            if rule != previous:
                previous, scores = rule, rule.score(cohort, step)
            yield scores

    @cached_property
    def _own_scores(self) -> list[Floats]:
        """Each part's, for the whole of the cohort that the parts were trained on."""
        return list(self._score(self.split.cohort))

    @cached_property
    def _locked(self) -> dict[float, Floats]:
        """The parts' cut-offs, by rate. They are kept in place of a quick rule's training scores, which are many."""
        return {}

    def _locked_cutoffs(self, fpr: float) -> Floats:
        if fpr not in self._locked:
            rates = np.r_[FPR_GRID, fpr]
            scores = self.training_scores if self.settings.rule.slow else self._training_scores()
            self._locked.update(zip(rates.tolist(), np.transpose([cutoffs(one, rates) for one in scores]), strict=True))
        return self._locked[fpr]

    @property
    def _learns_risk(self) -> bool:
        return self.settings.rule.gives_risk and not self.split.cohort.design.withheld_because

    @cached_property
    def risks(self) -> Floats:
        """For each evaluated visit, before any filter on follow-up, as its part's training people alone would give it.

        All are NaN if some part has too few diagnoses to learn from.
        """
        if "risks" in self.known:
            return self.known["risks"]
        if self.split.unfiltered:
            return replace(self, split=self.split.unfiltered, known={}).risks
        cohort, risks = self.split.cohort, np.empty(len(self.scores))
        for rule, part, scores in zip(self.rules, self.split.parts, self._own_scores, strict=True):
            calibrated = rule.calibrated(cohort.subset(part.training), scores[part.training[cohort.person]])
            if (own := calibrated.risk(part.judged, self.scores[part.visits])) is None:
                return np.full(len(risks), np.nan)
            risks[part.visits] = own
        return risks

    def locked_flags(self, fpr: float) -> Bools:
        """Which visits are positive when each part's cut-off comes from its own training controls."""
        flags = np.empty(len(self.scores), dtype=bool)
        for cutoff, part in zip(self._locked_cutoffs(fpr), self.split.parts, strict=True):
            flags[part.visits] = self.scores[part.visits] > cutoff
        return flags

    def thresholds(self, cutoff: float) -> dict[str, Floats]:
        """For each marker that has one, every evaluated visit's threshold in the lab's units."""
        pooled: dict[str, Floats] = {}
        for rule, part in zip(self.rules, self.split.parts, strict=True):
            for marker, limits in rule.thresholds(part.judged, cutoff).items():
                pooled.setdefault(marker, np.empty(len(self.split.evaluated.time)))[part.visits] = limits
        return pooled
