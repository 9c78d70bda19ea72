"""What every screening rule is, and how one is asked for."""

import csv
import io
from abc import abstractmethod
from functools import partial
from typing import Annotated, Any, ClassVar, Self

from pydantic import BeforeValidator, Field, SerializeAsAny, model_validator

from ...base.arrays import Floats
from ...base.errors import InputError, quoted, some
from ...base.record import Record
from ...base.running import HERE, Runner
from ...baseline.moving import BaselineName
from ...baseline.peb import MaxHistory
from ...cohort.data import Cohort
from ...cohort.scale import Scale
from ...multimarker.model import ChangepointOptions

RULES: dict[str, type["Rule"]] = {}


class RuleOptions(ChangepointOptions):
    """All that some rule `uses`."""

    covariates: tuple[str, ...] = Field(
        (), title="Adjust for", description="Covariates, for PEB, level and change, and the adjusted threshold"
    )
    baseline: BaselineName = Field(
        "level", title="PEB’s baseline", description="How a cancer-free person’s level moves over time"
    )
    max_history: MaxHistory = Field(None, description="By default, all; for velocity, two")
    ratio: float | None = Field(
        None, ge=0, le=1e6, title="Variance ratio", description="Between people ÷ within a person; by default as fitted"
    )


class RuleSettings(RuleOptions):
    """One rule on its markers. The options that it does not use stay at their defaults."""

    kind: str
    markers: tuple[str, ...] = Field(min_length=1)
    leaves_markers_out: bool = False  # of its cohort, so that a panel's label must say which it has

    @model_validator(mode="before")
    @classmethod
    def _keep_its_own(cls, given: Any) -> Any:
        if not isinstance(given, dict):
            return given
        rule, markers = kind_of(given.get("kind")), given.get("markers")
        if rule.one_marker and isinstance(markers, list | tuple) and len(markers) > 1:
            raise InputError(f"{rule.title} takes one marker. Choose one of {quoted(markers)}, or a panel.", "markers")
        return {name: one for name, one in given.items() if name in rule.uses or name not in RuleOptions.model_fields}

    @classmethod
    def named(cls, name: str, cohort: Cohort, options: RuleOptions | None = None) -> list["RuleSettings"]:
        """`peb:AFP`, `peb-panel:AFP,DCP`, or a kind alone: for each of the cohort's markers, or for all together."""
        kind, _, listed = name.partition(":")
        words = [listed] if listed in cohort.marker_names else next(csv.reader([listed.replace("\n", " ")]))
        markers = list(dict.fromkeys(cohort.marker(word).name for word in words)) or list(cohort.marker_names)
        if kind_of(kind).one_marker and not listed:
            return [cls.of(options or {}, kind=kind, markers=[marker]) for marker in markers]
        is_part = not kind_of(kind).one_marker and len(markers) < len(cohort.markers)
        return [cls.of(options or {}, kind=kind, markers=markers, leaves_markers_out=is_part)]

    @property
    def name(self) -> str:
        """As `named` reads it."""
        csv.writer(markers := io.StringIO(), lineterminator="").writerow(self.markers)
        return f"{self.kind}:{markers.getvalue()}"

    @property
    def rule(self) -> type["Rule"]:
        return RULES[self.kind]

    @property
    def label(self) -> str:
        return self.rule.title + self._on

    @property
    def phrase(self) -> str:
        """Its label, within a sentence."""
        return (self.rule.phrase or self.rule.title) + self._on

    @property
    def _on(self) -> str:
        return f" on {some(self.markers, 10)}" if self.rule.one_marker or self.leaves_markers_out else ""

    def untuned(self) -> Self:
        return self.of(self, kind=self.kind, **dict.fromkeys(self.rule.tunes))

    def scales(self, cohort: Cohort) -> list[Scale]:
        return [cohort.shared(one, partial(Scale.learn, cohort, one)) for one in map(cohort.marker, self.markers)]


class Rule(Record):
    """A fitted rule. Its fields are all that it has learned, and hold no one's ID or visits."""

    title: ClassVar[str]
    phrase: ClassVar[str] = ""  # its title within a sentence, if that differs
    one_marker: ClassVar[bool] = False
    method: ClassVar[str] = ""  # for a paper; a sentence that several rules share is said once
    parameters_are: ClassVar[str] = ""  # their units, in a sentence
    needs_history: ClassVar[bool] = False  # so that a first result has no score
    gives_risk: ClassVar[bool] = False
    uses: ClassVar[tuple[str, ...]] = ()  # of RuleOptions
    tunes: ClassVar[tuple[str, ...]] = ()  # those of them that are fields of the rule, and need no new fit
    slow: ClassVar[bool] = False  # so that the dashboard fits it as a background job

    kind: str  # its default is the rule's name
    converged: bool = True
    misfit: str = ""  # if its model fails its checks on the training cohort, in what

    @classmethod
    @abstractmethod
    def fit(cls, settings: RuleSettings, cohort: Cohort, runner: Runner) -> Self: ...

    @abstractmethod
    def score(self, cohort: Cohort, runner: Runner = HERE) -> Floats:
        """For each visit, from that visit and earlier ones alone. Higher means disease, and NaN no score."""

    @classmethod
    def suits(cls, options: RuleOptions, cohort: Cohort) -> bool:
        """Whether to offer it unasked."""
        return True

    @classmethod
    def check(cls, settings: RuleSettings, cohort: Cohort) -> None:
        """For a slow rule: quickly raise whatever would stop its fit."""

    def thresholds(self, cohort: Cohort, cutoff: float) -> dict[str, Floats]:
        """For each marker that is judged alone, the lab value past which each visit is flagged."""
        return {}

    def parameters(self) -> dict[str, float]:
        """What a paper would report of it."""
        return {}

    def calibrated(self, training: Cohort, scores: Floats) -> Self:
        """The same rule, able to give a `risk`, if it and the training cohort allow that."""
        return self

    def risk(self, cohort: Cohort, scores: Floats) -> Floats | None:
        return None

    def tuned(self, settings: RuleSettings) -> Self:
        return self.model_copy(update={name: getattr(settings, name) for name in self.tunes})


def register(*rules: type[Rule]) -> None:
    RULES.update({rule.model_fields["kind"].default: rule for rule in rules})


def kind_of(kind: object) -> type[Rule]:
    if kind not in list(RULES):
        raise InputError(f"There is no rule “{kind}”. Choose one of {quoted(RULES, 20)}.", "rules", "rule")
    return RULES[str(kind)]


def _as_its_kind(given: Any) -> Any:
    return kind_of(given.get("kind")).model_validate(given) if isinstance(given, dict) else given


AnyRule = Annotated[SerializeAsAny[Rule], BeforeValidator(_as_its_kind)]


def fit_rule(settings: RuleSettings, cohort: Cohort, runner: Runner = HERE) -> Rule:
    """People with a competing event are no part of it: they are not cases, and may be far from healthy."""
    cohort.require_outcomes()
    if not cohort.is_control.any():
        raise InputError("The cohort has no controls. Normal values and false positives are learned from controls.")
    return settings.rule.fit(settings, cohort.subset(~cohort.competing), runner)
