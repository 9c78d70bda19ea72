"""A validation study: rules judged on the same people, at the same FPR, with the same resamples."""

from collections.abc import Callable, Iterable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager, nullcontext
from contextvars import copy_context
from dataclasses import dataclass, field

import numpy as np
import pandas as pd
from pydantic import Field, field_validator

from ..base.errors import InputError
from ..base.memory import Memory, cached_property
from ..base.running import HERE, Runner
from ..baseline.peb import USUAL_FPR, Fpr
from ..cohort.build import Reading
from ..cohort.data import Cohort
from ..screening.bootstrap import (
    MOST_RESAMPLES,
    Bootstrap,
    Difference,
    ResampledRuns,
    Resamples,
    on_shared_visits,
    paired_difference,
)
from ..screening.chance import ControlRuns
from ..screening.evaluate import WINDOWS, Evaluation, Window, WindowName
from ..screening.first_flags import FirstFlags
from ..screening.frozen import FrozenRule, held_out_table
from ..screening.held_out import HeldOut, Split
from ..screening.outcomes import Outcomes
from ..screening.published import Cutoff, Cutoffs
from ..screening.rules import RULES, Rule, RuleOptions, RuleSettings, fit_rule
from ..screening.rules.base import kind_of
from ..screening.single_tests import SingleTests
from .preparation import Preparation

HISTORY_CAPS = (0, 1, 2, 3, 4, 5, None)
RATIOS = tuple(2.0**power for power in range(-4, 7))
RULE_NAMES = f"{', '.join(RULES)}; `peb:AFP` or `peb-panel:AFP,DCP` also names the markers"
_WORTH_THREADS = 100_000  # visits
_OWN_MEMORY_BYTES = 400_000_000


class ScreenSettings(Preparation, RuleOptions):
    rules: tuple[str, ...] = Field(
        ("fixed", "peb"), min_length=1, title="Rules", description=f"The first is compared with the rest: {RULE_NAMES}"
    )
    fpr: Fpr = USUAL_FPR
    window: WindowName = Field("12m", title="Count flags in", description="The time before each case’s diagnosis")
    exclude_months: float = Field(
        0, ge=0, title="Leave out the last months", description="A flag just before diagnosis gains little"
    )
    cutoffs: Cutoffs = Field(
        (), title="Published cut-offs", description="Such as PSA=4, each at the false-positive rate that it achieves"
    )
    folds: int = Field(10, ge=1, le=100, title="Folds", description="1 fits and judges on the same people")
    fold_seed: int | None = Field(
        None, ge=0, title="Seed of the folds", description="And of the bootstrap, if not the seed"
    )
    resamples: int | None = Field(
        None, ge=20, le=5 * MOST_RESAMPLES, title="Bootstrap resamples", description="2,000, or fewer on a large cohort"
    )

    @field_validator("rules")
    @classmethod
    def _are_known(cls, names: tuple[str, ...]) -> tuple[str, ...]:
        for name in names:
            kind_of(name.partition(":")[0])
        return names


class NotFittedError(InputError):
    """A slow rule has no finished job for this study."""


@dataclass(frozen=True, eq=False)
class Fitted:
    """A slow rule's part in a study."""

    held_out: HeldOut
    frozen: FrozenRule  # fitted on everyone

    @property
    def converged(self) -> bool:
        return self.held_out.converged


@dataclass(frozen=True, eq=False, repr=False)
class Study:
    """It works out only what it is asked for, and remembers that."""

    settings: ScreenSettings
    cohort: Cohort
    validation: Cohort | None = None
    validation_name: str = ""
    runner: Runner = HERE
    memory: Memory = field(default_factory=lambda: Memory.holding(_OWN_MEMORY_BYTES))  # for these two cohorts alone
    stored: Callable[["Study", RuleSettings], Fitted | None] | None = None  # of slow rules; None fits them here
    # What it has been asked for stays at hand, whatever the memory lets go:
    _held_out: dict[tuple[object, ...], HeldOut] = field(default_factory=dict, init=False)
    _judged: dict[tuple[str, str], Bootstrap] = field(default_factory=dict, init=False)
    _differences: dict[tuple[str, str, str | None], Difference] = field(default_factory=dict, init=False)

    @classmethod
    def of(cls, settings: ScreenSettings, reading: Reading, second: Reading | None, runner: Runner) -> "Study":
        return cls(settings, reading.cohort, second.cohort if second else None, second.name if second else "", runner)

    def __deepcopy__(self, memo: object) -> "Study":
        """Its answers never change, and its locks and threads cannot be copied."""
        return self

    def named(self, *names: str) -> list[RuleSettings]:
        rules = (rule for name in names for rule in RuleSettings.named(name, self.cohort, self.settings))
        return list({rule.name: rule for rule in rules}.values())

    @cached_property
    def entrants(self) -> list[RuleSettings]:
        return self.named(*self.settings.rules)

    @cached_property
    def offered(self) -> list[RuleSettings]:
        """Every kind of rule that suits the cohort. A panel is on the markers that the settings name for it."""
        names = []
        for kind, rule in RULES.items():
            own = [one.name for one in self.entrants if one.kind == kind]
            if rule.suits(self.settings, self.cohort) and (rule.one_marker or not own):
                names.append(kind)
            names += own
        return self.named(*names)

    @cached_property
    def rule(self) -> RuleSettings:
        """The one that a headline is about: the last that is named."""
        return self.named(self.settings.rules[-1])[0]

    @cached_property
    def comparator(self) -> RuleSettings:
        """The first that is named; or else the fixed threshold, or for that PEB, on the rule's first marker."""
        if len(self.settings.rules) > 1:
            return self.entrants[0]
        kind = "peb" if self.rule.kind == "fixed" else "fixed"
        return RuleSettings.of(self.settings, kind=kind, markers=self.rule.markers[:1])

    @cached_property
    def pair(self) -> list[RuleSettings]:
        return [self.rule] if self.rule == self.comparator else [self.rule, self.comparator]

    @property
    def seed(self) -> int:
        return self.settings.seed if self.settings.fold_seed is None else self.settings.fold_seed

    def key(self, rule: RuleSettings | None = None) -> tuple[object, ...]:
        """All that decides, on these cohorts, who trains and who is judged; and with a rule, its scores."""
        dealt = None if self.validation or self.settings.folds == 1 else (self.settings.folds, self.seed)
        return self._preparation, dealt, rule and rule.model_dump_json()

    @cached_property
    def _preparation(self) -> str:
        return Preparation.of(self.settings).model_dump_json()

    @cached_property
    def split(self) -> Split:
        def split() -> Split:
            for name in self.settings.falling or ():
                self.cohort.marker(name)
            settings, judged = self.settings, self.validation or self.cohort
            if self.validation:
                split = Split.judged_on(settings.prepare(self.cohort), settings.prepare(judged))
            else:
                split = Split.into_folds(settings.prepare(self.cohort), settings.folds, self.seed)
            if not settings.least_follow_up:
                return split
            return split.out_of(settings.rescaled(self.cohort), settings.keeps(self.cohort), settings.rescaled(judged))

        return self.memory.remember(("split", *self.key()), split)

    @cached_property
    def resamples(self) -> Resamples:
        count = self.settings.resamples
        return self.memory.remember(
            ("resamples", *self.key(), self.seed, count), lambda: Resamples.draw(self.split.evaluated, self.seed, count)
        )

    def window(self, name: str | None = None) -> Window:
        window, left_out = WINDOWS[name or self.settings.window], self.settings.exclude_months
        return window.replace(exclude=left_out / 12) if left_out else window

    def is_ready(self, rule: RuleSettings) -> bool:
        """Whether it can be judged with no long wait that the user has not asked for."""
        return not rule.rule.slow or bool(self.stored(self, rule) if self.stored else rule in self.entrants)

    def _fitted(self, rule: RuleSettings) -> Fitted | None:
        if not (rule.rule.slow and self.stored):
            return None
        if not (fitted := self.stored(self, rule)):
            raise NotFittedError(f"Fit {rule.phrase} with these settings first, or choose another rule.", "rules")
        return fitted

    def held_out(self, rule: RuleSettings) -> HeldOut:
        if fitted := self._fitted(rule):
            return fitted.held_out
        if (key := self.key(rule)) not in self._held_out:
            if rule.rule.slow:
                self._held_out[key] = self.split.hold_out(rule, self.runner)
            else:
                self._held_out[key] = self.memory.remember(("held out", *key), lambda: self._fit(rule))
        return self._held_out[key]

    def _fit(self, quick: RuleSettings) -> HeldOut:
        untuned = quick.untuned()
        return self.split.hold_out(quick) if quick == untuned else self.held_out(untuned).tuned(quick)

    def fit_together(self, rules: Iterable[RuleSettings]) -> None:
        """Quick rules, part by part, which is faster than one by one. Whoever asks for one next meets any error."""
        plain = {("held out", *self.key(one)): one for one in (rule.untuned() for rule in rules if not rule.rule.slow)}

        def fit() -> None:
            if len(missing := [rule for key, rule in plain.items() if key not in self.memory]) > 1:
                with ThreadPoolExecutor(2) if self._is_large else nullcontext() as threads:
                    for one in self.split.hold_out_each(missing, Runner(threads)):
                        self.memory.keep(("held out", *self.key(one.settings)), one)

        self.memory.remember(("fitted together", *plain), fit)

    def judge(self, rule: RuleSettings, window: str | None = None) -> Bootstrap:
        asked = rule.model_dump_json(), window or self.settings.window
        if asked not in self._judged:
            key, span = (*self.key(rule), self.seed, self.settings.resamples), self.window(window)
            controls = self.memory.remember(
                ("controls", *key),
                lambda: ResampledRuns(ControlRuns(self.split.evaluated, self.held_out(rule).scores), self.resamples),
            )
            self._judged[asked] = self.memory.remember(("judged", *key, span), lambda: controls.judged(span))
        return self._judged[asked]

    def paired(
        self, rule: RuleSettings, against: RuleSettings, window: str | None = None
    ) -> tuple[Bootstrap, Bootstrap]:
        """Both, on the visits that both score."""
        whole = self.judge(rule, window), self.judge(against, window)
        if np.array_equal(whole[0].evaluation.unscored, whole[1].evaluation.unscored):
            return whole
        return self.memory.remember(
            ("paired", *self.key(rule), *self.key(against), self.seed, self.settings.resamples, self.window(window)),
            lambda: on_shared_visits(*whole),
        )

    @property
    def has_cases(self) -> bool:
        """Whether the rule has any to flag in the window."""
        return bool(len(self.judge(self.rule).evaluation.cases))

    def check(self) -> None:
        """Raise whatever keeps the headline's two rules from being judged."""
        if self.period:
            for rule in self.pair:
                self.judge(rule).evaluation.at(self.settings.fpr)
            for cutoff in self.published:
                self.at_cutoff(cutoff)

    def difference(self, rule: RuleSettings, against: RuleSettings, window: str | None = None) -> Difference:
        key = rule.model_dump_json(), against.model_dump_json(), window
        if key not in self._differences:
            self._differences[key] = paired_difference(*self.paired(rule, against, window), self.settings.fpr)
        return self._differences[key]

    def outcomes(self, rule: RuleSettings) -> Outcomes:
        return Outcomes.at_equal_fpr(self.judge(rule).evaluation, self.settings.fpr)

    @cached_property
    def published(self) -> list[Cutoff]:
        return list(dict.fromkeys(Cutoff.named(text, self.split.cohort) for text in self.settings.cutoffs))

    def at_cutoff(self, cutoff: Cutoff, window: str | None = None) -> Outcomes:
        evaluation = self.judge(cutoff.rule, window).evaluation
        return Outcomes(evaluation, evaluation.scores > cutoff.score)

    def single_tests(self, rule: RuleSettings) -> SingleTests:
        key = "single tests", *self.key(rule), self.seed, self.settings.resamples
        return self.memory.remember(key, lambda: SingleTests(self.judge(rule).runs))

    def first_flags(self, rule: RuleSettings) -> FirstFlags:
        """At any time before diagnosis, whatever the window."""
        return FirstFlags.of(self.judge(rule, "any").evaluation, self.settings.fpr)

    def locked(self, rule: RuleSettings, window: str | None = None) -> Outcomes:
        return Outcomes(self.judge(rule, window).evaluation, self.held_out(rule).locked_flags(self.settings.fpr))

    def misfit(self, rules: list[RuleSettings]) -> str:
        """Of those rules whose model fails its checks, in what."""
        return " ".join(f"{rule.label}: {text}" for rule in rules if (text := self.held_out(rule).misfit))

    @property
    def _is_large(self) -> bool:
        return len(self.cohort.time) >= _WORTH_THREADS

    def work_ahead(self, work: Callable[[RuleSettings], object], rules: Iterable[RuleSettings]) -> None:
        """On a large cohort, fill the memory for two quick rules at a time. Whoever asks next meets any error."""
        if self._is_large:
            with ThreadPoolExecutor(2) as threads:
                for rule in rules:
                    if not rule.rule.slow:
                        threads.submit(copy_context().run, work, rule)  # the caller's context may call it off

    @contextmanager
    def meanwhile(self, work: Callable[[], object]) -> Iterator[None]:
        """The same, for work that will be wanted after this block's own."""
        with ThreadPoolExecutor(1) as thread:
            if self._is_large:
                thread.submit(copy_context().run, work)
            yield

    def by_history(self, rule: RuleSettings) -> dict[int | None, Bootstrap]:
        """Tayob's Figure 5: the rule under each of HISTORY_CAPS."""
        capped = {cap: rule.replace(max_history=cap) for cap in HISTORY_CAPS}
        if rule.baseline == "level":  # with no history, only the sum of the variances counts
            capped[0] = capped[0].replace(ratio=None)
        self.work_ahead(lambda one: self.judge(one).sensitivity(self.settings.fpr), capped.values())
        return {cap: self.judge(one) for cap, one in capped.items()}

    def by_ratio(self, rule: RuleSettings) -> dict[float, Evaluation]:
        return {ratio: self.judge(rule.replace(ratio=ratio)).evaluation for ratio in RATIOS}

    def visits(self, rule: RuleSettings) -> pd.DataFrame:
        """Every judged visit's score, threshold and flag."""
        return self.memory.remember(
            ("visits", *self.key(rule), self.settings.fpr),
            lambda: held_out_table(self.held_out(rule), self.settings.fpr),
        )

    def whole(self, rule: RuleSettings) -> Rule:
        """The rule, fitted on everyone."""
        if fitted := self._fitted(rule):
            return fitted.frozen.rule
        untuned, cohort = rule.untuned(), self.split.cohort
        key = "whole", *self.key(untuned)
        return self.memory.remember(key, lambda: fit_rule(untuned, cohort, self.runner)).tuned(rule)

    def frozen(self, rule: RuleSettings) -> FrozenRule:
        """That, locked at the chosen rate."""
        fpr, whole = self.settings.fpr, self.whole(rule)
        return self.memory.remember(
            ("frozen", *self.key(rule), fpr),
            lambda: self.settings.lock(rule, whole, self.cohort, fpr, self.runner),
        )

    def unusual(self, rule: RuleSettings) -> list[str]:
        """What sets this rule's fit apart from one with the default settings."""
        return [*rule.unusual(), *Preparation.of(self.settings).unusual()]

    @property
    def follow_up_years(self) -> float:
        """The mean time from first visit to the end, with sampled controls standing for the rest."""
        cohort = self.split.evaluated
        weights = np.where(cohort.is_case, 1, cohort.design.control_weight)
        return float(np.average(cohort.lag[cohort.first_visit[:-1]], weights=weights))

    @property
    def period(self) -> str:
        """The window, to end a sentence."""
        months, left_out = 12 * (self.window().length or 0), self.settings.exclude_months
        if 0 < months <= left_out:
            raise InputError(
                f"Leave out fewer months than the {months:g} in which flags are counted.", "exclude_months"
            )
        if left_out:
            return f"{f'from {months:g} to' if months else 'more than'} {left_out:g} months before diagnosis"
        return f"in the {months:g} months before diagnosis" if months else "at some time before diagnosis"

    @property
    def checked_by(self) -> str:
        if self.validation:
            return f"Fitted on this cohort, and judged on “{self.validation_name}”."
        folds = self.settings.folds
        return f"Judged by {folds}-fold cross-validation." if folds > 1 else "Fitted and judged on the same people."
