"""A rule that is frozen for use on other people."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import replace
from pathlib import Path
from typing import Any, Literal

import numpy as np
import pandas as pd

from .. import __version__
from ..base.arrays import Bools, Floats
from ..base.errors import InputError, UnknownNameError, counted, find_name
from ..base.files import Stored, write_record
from ..base.running import HERE, Runner, on_all_cores
from ..base.words import rate
from ..baseline.peb import Fpr, check_fpr
from ..cohort.blanks import with_blank_visits
from ..cohort.build import Reading
from ..cohort.data import Cohort
from ..cohort.reading import Source, reader
from ..multimarker.risk import USUAL_TRIAGE, Measure, Triage
from .evaluate import Evaluation, Window
from .held_out import HeldOut
from .reach import Reach, beyond, beyond_the_model
from .rules import AnyRule, BayesRule, Rule, RuleSettings, fit_rule
from .visits import FLAGGED, visit_table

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
    reaches: tuple[Reach, ...] = ()  # one for each marker; release 0.1.0 kept none

    @classmethod
    def freeze(cls, settings: RuleSettings, cohort: Cohort, fpr: float, runner: Runner = HERE) -> "FrozenRule":
        rule = fit_rule(settings, cohort, runner)
        return cls.locked(settings, rule, cohort, rule.score(cohort, runner), fpr)

    @classmethod
    def locked(
        cls, settings: RuleSettings, rule: Rule, cohort: Cohort, scores: Floats, fpr: float, kept: Bools | None = None
    ) -> "FrozenRule":
        """From a rule that was fitted on the `kept` people of `cohort`, by default all, and everyone's scores.

        Risk is learned from everyone. A filter on follow-up keeps each case but only the controls who stayed longest,
        whose many visits would make a diagnosis look rarer than it is.
        """
        training, own = (cohort, scores) if kept is None else (cohort.subset(kept), scores[kept[cohort.person]])
        return cls(
            settings=settings,
            cutoff=Evaluation(training, own, Window()).at(check_fpr(fpr)).cutoff,
            rule=rule.calibrated(cohort, scores),
            fpr=fpr,
            trained_on=training.counts,
            reaches=[Reach.learn(training, name) for name in settings.markers],
        )

    @property
    def converged(self) -> bool:
        return self.rule.converged

    @property
    def misfit(self) -> str:
        return self.rule.misfit

    @property
    def triaged_by(self) -> Measure | None:
        """None if its score is no likelihood ratio, so that it has only flags."""
        if not isinstance(self.rule, BayesRule):
            return None
        return "risk" if self.rule.calibration else "ratio"

    def __repr__(self) -> str:
        return f"<{self.describe()}>"

    __str__ = __repr__

    def save(self, path: str | Path) -> None:
        """As JSON, which `load_result`, the command line and the dashboard all open."""
        write_record(Path(path), self)

    @property
    def origin(self) -> str:
        people = counted(self.trained_on.get("people", 0), "person", "people")
        return f"{self.settings.label}, fitted on {people} and locked at a false-positive rate of {rate(self.fpr)}."

    def describe(self) -> str:
        return " ".join(filter(None, [self.origin, "" if self.converged else "It is not converged.", self.misfit]))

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
        """One row for each visit, with its score, flag and result, and any thresholds, risk and triage.

        Args:
            visits: A DataFrame or a file, whose column roles are guessed; or a loaded cohort.
            match: For each of the rule's markers that has another name in `visits`, that name.
        """
        with on_all_cores() as runner:
            return self.table(with_blank_visits(self.read(reader(visits), match or {})), runner)

    def table(self, cohort: Cohort, runner: Runner = HERE) -> pd.DataFrame:
        """The `visit_table`, with any risk, and any triage at the usual cut-offs."""
        scores, thresholds = self.rule.score(cohort, runner), self.rule.thresholds(cohort, self.cutoff)
        out_of_reach = beyond(self.reaches, cohort) if self.reaches else beyond_the_model(self.rule, cohort)
        table = visit_table(cohort, self.settings, scores, self.cutoff, thresholds, out_of_reach)
        if (risks := self.rule.risk(cohort, scores)) is not None:
            table["risk"] = risks
        if self.triaged_by:
            table = triaged(table, USUAL_TRIAGE[self.triaged_by])
        return table if self.converged else table.assign(**_DOUBT)


def measure_of(table: pd.DataFrame) -> Floats:
    """What triage goes by: the risk, or else the likelihood ratio."""
    return np.asarray(table["risk"] if "risk" in table else np.exp(np.minimum(table["score"], 700)))


def triaged(table: pd.DataFrame, triage: Triage) -> pd.DataFrame:
    flagged, out_of_reach = np.asarray(table["result"] == FLAGGED), np.asarray(table["beyond_range"] == 1)
    return table.assign(triage=triage.advice(measure_of(table), flagged, out_of_reach))


def check_match(chosen: Sequence[str]) -> None:
    """Of the cohort's markers that were chosen to stand for a rule's."""
    if twice := next((name for name in chosen if chosen.count(name) > 1), None):
        raise InputError(f"“{twice}” cannot stand for two of the rule’s markers. Give each its own.", "match")


def held_out_table(held_out: HeldOut, fpr: float) -> pd.DataFrame:
    """The `visit_table` of the people who were judged, at equal FPR."""
    cohort, scores = held_out.split.evaluated, held_out.scores
    cutoff = Evaluation(cohort, scores, Window()).at(fpr).cutoff
    table = visit_table(cohort, held_out.settings, scores, cutoff, held_out.thresholds(cutoff), _beyond(held_out))
    return table if held_out.converged else table.assign(**_DOUBT)


def _beyond(held_out: HeldOut) -> dict[str, Bools]:
    """Each part's levels are judged by its own training controls."""
    split = held_out.split
    pooled = {name: np.empty(len(split.evaluated.time), dtype=bool) for name in held_out.settings.markers}
    for part in split.parts:
        training = split.cohort.subset(part.training)
        for name, found in beyond([Reach.learn(training, name) for name in pooled], part.judged).items():
            pooled[name][part.visits] = found
    return pooled
