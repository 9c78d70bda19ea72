"""A rule that is frozen for use on other people, and the table of what a rule says at each visit."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import __version__
from ..base.arrays import Floats
from ..base.errors import InputError, UnknownNameError, counted, find_name
from ..base.files import Stored, write_record
from ..base.running import HERE, Runner, on_all_cores
from ..base.words import rate
from ..baseline.peb import Fpr, check_fpr
from ..cohort.build import Reading
from ..cohort.data import Cohort
from ..cohort.reading import Source, reader
from ..cohort.scale import shown_values
from .evaluate import Evaluation, Window
from .held_out import HeldOut
from .rules import AnyRule, Rule, RuleSettings, fit_rule

_DOUBT = {"warning": "not converged"}


class FrozenRule(Stored):
    """Population parameters and a cut-off. It holds no ID, and no one's visits."""

    kind: Literal["sojourn-rule"] = "sojourn-rule"
    version: str = __version__
    settings: RuleSettings
    rule: AnyRule
    fpr: Fpr
    cutoff: float  # from the training controls; a positive score is strictly greater
    trained_on: dict[str, int]

    @classmethod
    def freeze(cls, settings: RuleSettings, cohort: Cohort, fpr: float, runner: Runner = HERE) -> "FrozenRule":
        rule = fit_rule(settings, cohort, runner)
        return cls.locked(settings, rule, cohort, rule.score(cohort, runner), fpr)

    @classmethod
    def locked(cls, settings: RuleSettings, rule: Rule, cohort: Cohort, scores: Floats, fpr: float) -> "FrozenRule":
        """From a rule that was fitted on `cohort`, and its scores there."""
        cutoff = Evaluation(cohort, scores, Window()).at(check_fpr(fpr)).cutoff
        rule = rule.calibrated(cohort, scores)
        return cls(settings=settings, rule=rule, fpr=fpr, cutoff=cutoff, trained_on=cohort.counts)

    @property
    def converged(self) -> bool:
        return self.rule.converged

    @property
    def misfit(self) -> str:
        return self.rule.misfit

    def __repr__(self) -> str:
        return f"<{self.describe()}>"

    __str__ = __repr__

    def save(self, path: str | Path) -> None:
        """As JSON, which `load_result`, the command line and the dashboard all open."""
        write_record(Path(path), self)

    def describe(self) -> str:
        doubt = " It is not converged." * (not self.converged)
        doubt += f" {self.misfit}" if self.misfit else ""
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

    def read(self, read: Callable[[dict[str, Any]], Reading], match: Mapping[str, str]) -> Cohort:
        """Other people, with or without outcomes. `read` is given the column roles that this rule needs."""
        own = self.settings.markers
        names = {find_name(marker, own, "marker"): column for marker, column in match.items()}
        check_match(columns := [names.get(marker, marker) for marker in own])
        try:
            reading = read({"no_outcomes": True, "markers": columns, "covariates": self.settings.covariates})
            return self.matched(reading.cohort, dict(zip(own, columns, strict=True)))
        except UnknownNameError as error:
            if error.name not in own:
                raise
            raise InputError(f"{error} If the rule’s “{error.name}” has another name here, give it.", "match") from None

    def apply(self, visits: Source | Reading, match: Mapping[str, str] | None = None) -> pd.DataFrame:
        """One row for each visit, with its score, any thresholds and risk, and its flag.

        Args:
            visits: A DataFrame or a file, whose column roles are guessed; or a loaded cohort.
            match: For each of the rule's markers that has another name in `visits`, that name.
        """
        with on_all_cores() as runner:
            return self.table(self.read(reader(visits), match or {}), runner)

    def table(self, cohort: Cohort, runner: Runner = HERE) -> pd.DataFrame:
        scores = self.rule.score(cohort, runner)
        table = visit_table(cohort, self.settings, scores, self.cutoff, self.rule.thresholds(cohort, self.cutoff))
        if (risks := self.rule.risk(cohort, scores)) is not None:
            table["risk"] = risks
        return table if self.converged else table.assign(**_DOUBT)


def check_match(chosen: Sequence[str]) -> None:
    """Of the cohort's markers that were chosen to stand for a rule's."""
    if twice := next((name for name in chosen if chosen.count(name) > 1), None):
        raise InputError(f"“{twice}” cannot stand for two of the rule’s markers. Give each its own.", "match")


def held_out_table(held_out: HeldOut, fpr: float) -> pd.DataFrame:
    """The `visit_table` of the people who were judged, at equal FPR."""
    cohort, scores = held_out.split.evaluated, held_out.scores
    cutoff = Evaluation(cohort, scores, Window()).at(fpr).cutoff
    table = visit_table(cohort, held_out.settings, scores, cutoff, held_out.thresholds(cutoff))
    return table if held_out.converged else table.assign(**_DOUBT)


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
