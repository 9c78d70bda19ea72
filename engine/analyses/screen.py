"""Screening rules, compared on one cohort."""

import math
from typing import Any, Literal, NamedTuple

import pandas as pd
from pydantic import PrivateAttr

from ..base.errors import InputError, find_name
from ..base.words import rate
from ..figures import screening as figures
from ..figures.base import Plot
from ..screening.bootstrap import Interval, Roc, Verdict
from ..screening.evaluate import FPR_GRID, WINDOWS, PerTest
from ..screening.first_flags import Lead
from ..screening.rules import Rule, RuleSettings
from . import verdict as words
from .result import Result
from .study import ScreenSettings, Study

BY_LAG = ("from", "to", *PerTest._fields[2:])


class InWindow(NamedTuple):
    """At equal FPR, but for `locked_detected`."""

    detected: int
    cases: int
    sensitivity: float
    sensitivity_interval: tuple[float, float]
    auc: float
    auc_interval: tuple[float, float]
    locked_detected: int
    chance_sensitivity: float  # the rule's own, from its controls
    chance_auc: float


class Performance(NamedTuple):
    rule: str
    markers: tuple[str, ...]
    label: str
    fpr: float
    locked_fpr: float
    unscored_visits: int
    converged: bool
    parameters: dict[str, float]  # fitted on everyone
    windows: dict[str, InWindow]
    by_lag: tuple[PerTest, ...]
    lead: Lead  # of the first flag at any time
    roc: Roc  # in the chosen window


class Gain(NamedTuple):
    """Of one rule over the first, on the visits that both score."""

    rule: str
    against: str
    window: str
    cases: int
    difference: float  # in sensitivity
    interval: tuple[float, float]
    auc_difference: float
    auc_interval: tuple[float, float]
    beyond_chance_difference: float  # in (sensitivity − chance) / (1 − chance)
    beyond_chance_interval: tuple[float, float]
    verdict: Verdict


class Screening(Result):
    """The result of `screen`. Intervals are 95% bootstrap confidence intervals."""

    kind: Literal["screening"] = "screening"
    settings: ScreenSettings
    checked_by: str
    misfit: str = ""
    results: tuple[Performance, ...]
    comparisons: tuple[Gain, ...]
    findings: tuple[str, ...]  # in words, for the chosen window
    _study: Study | None = PrivateAttr(None)

    def describe(self) -> str:
        done = f"Cases flagged before diagnosis, at a false-positive rate of {rate(self.settings.fpr)}."
        return "\n".join(filter(None, [f"{done} {self.checked_by}", self.misfit, *self.findings]))

    @property
    def table(self) -> pd.DataFrame:
        """One row for each rule and window."""
        rows = [
            {"rule": one.label, "window": name, "fpr": one.fpr} | _columns(found) | {"locked_fpr": one.locked_fpr}
            for one in self.results
            for name, found in one.windows.items()
        ]
        return pd.DataFrame(rows).set_index(["rule", "window"])

    @property
    def differences(self) -> pd.DataFrame:
        """Each later rule less the first, paired, in each window; and whether it wins, loses or that is unclear."""
        names = [end for name in Gain._fields for end in _column_names(name)]
        return pd.DataFrame(list(map(_columns, self.comparisons)), columns=names).set_index(["rule", "window"])

    @property
    def by_lag(self) -> pd.DataFrame:
        """The accuracy of single tests, by years before diagnosis. Chance is the diagonal for every rule."""
        rows = [(one.label, *span) for one in self.results for span in one.by_lag]
        return pd.DataFrame(rows, columns=["rule", *BY_LAG]).set_index(["rule", "from", "to"])

    @property
    def lead_times(self) -> pd.DataFrame:
        """Each rule's first flags at any time before diagnosis, beside what its own chance would give."""
        return pd.DataFrame(
            [one.lead for one in self.results], pd.Index([one.label for one in self.results], name="rule")
        )

    @property
    def roc(self) -> pd.DataFrame:
        """The points of each rule's curve in the chosen window, with their band and with chance."""
        curves = {}
        for one in self.results:
            low, high = (math.nan, math.nan) if one.roc.band is None else one.roc.band
            columns = {"sensitivity": one.roc.sensitivity, "chance": one.roc.chance, "low": low, "high": high}
            curves[one.label] = pd.DataFrame(columns, FPR_GRID)
        return pd.concat(curves, names=["rule", "fpr"])

    @property
    def scores(self) -> pd.DataFrame:
        """Every visit's score, threshold and flag under each rule. It holds IDs and results."""
        return pd.concat([self.study.visits(rule).assign(rule=rule.label) for rule in self.study.entrants])

    @property
    def study(self) -> Study:
        if not self._study:
            raise InputError("A saved screening study holds no one's visits. Run it again, with its `settings`.")
        return self._study

    def plot_roc(self) -> Plot:
        """The last rule leads, with its band; the first is the grey comparator."""
        return figures.roc("roc", {one.label: one.roc for one in self.results[::-1]}, self.settings.fpr).plotly()

    def plot_lead_times(self) -> Plot:
        """How early the last rule and its comparator first flag a case, at any time, beside chance."""
        return figures.lead_times({rule.label: self.study.first_flags(rule) for rule in self.study.pair}).plotly()

    def plot_false_alarms(self) -> Plot:
        """How the last rule and its comparator spread their false alarms over people."""
        return figures.alarms_per_person({rule.label: self.study.outcomes(rule) for rule in self.study.pair}).plotly()

    def plot_history(self, rule: str | None = None) -> Plot:
        """The sensitivity of a rule, given by its label, as it uses more earlier results (Tayob's Figure 5)."""
        rules = {one.label: one for one in self.study.entrants}
        chosen = rules[find_name(rule, list(rules), "rule")] if rule else self.study.rule
        return figures.by_history(self.study.by_history(chosen), self.settings.fpr).plotly()


def _column_names(name: str) -> list[str]:
    """An interval has two."""
    stem = name.removesuffix("interval")
    return [name] if stem == name else [f"{stem}low", f"{stem}high"]


def _columns(row: InWindow | Gain) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, value in row._asdict().items():
        columns.update(zip(_column_names(name), value if isinstance(value, tuple) else [value], strict=True))
    return columns


def screen(study: Study) -> Screening:
    first, results, gains = study.entrants[0], [], []
    for rule in study.entrants:
        results.append(_performance(study, rule))
        gains += [_gain(study, rule, first, window) for window in WINDOWS if rule != first]
    result = Screening(
        settings=study.settings,
        checked_by=study.checked_by,
        misfit=study.misfit(study.entrants),
        results=results,
        comparisons=gains,
        findings=_findings(study),
        converged=all(one.converged for one in results),
    )
    result._study = study
    return result


def _gain(study: Study, rule: RuleSettings, against: RuleSettings, window: str) -> Gain:
    sensitivity, auc, cases, beyond, verdict = study.difference(rule, against, window)
    return Gain(rule.label, against.label, window, cases, *_apart(sensitivity), *_apart(auc), *_apart(beyond), verdict)


def _findings(study: Study) -> list[str]:
    """The headline's rule against the first, and what bears on reading the tables."""
    first, rules, found = study.entrants[0], study.entrants, []
    if study.rule != first and study.has_cases:
        found.append(f"{words.counts(study, study.rule, first)} {words.verdict(study, study.rule, first)}")
        found.append(words.why_peb_trails(study, study.rule, first))
    found += [words.what_history_adds(study, rule) for rule in rules]
    found.append(words.different_people(study.judge(rule).evaluation for rule in rules))
    return list(filter(None, found))


def _apart(interval: Interval) -> tuple[float, tuple[float, float]]:
    return interval.value, (interval.low, interval.high)


def _performance(study: Study, rule: RuleSettings) -> Performance:
    fpr, windows, chosen = study.settings.fpr, {}, study.judge(rule)
    for name in WINDOWS:
        judged = study.judge(rule, name)
        evaluation, point = judged.evaluation, judged.evaluation.at(fpr)
        windows[name] = InWindow(
            point.detected,
            point.cases,
            *_apart(judged.sensitivity(fpr)),
            *_apart(judged.auc()),
            study.locked(rule, name).detected,
            evaluation.chance_at(fpr),
            evaluation.chance_auc,
        )
    has_parameters = rule.rule.parameters is not Rule.parameters  # or a fit on everyone would be wasted
    return Performance(
        rule.kind,
        rule.markers,
        rule.label,
        chosen.evaluation.at(fpr).fpr,
        study.locked(rule).fpr,
        chosen.evaluation.unscored_visits,
        study.held_out(rule).converged,
        study.whole(rule).parameters() if has_parameters else {},
        windows,
        tuple(chosen.evaluation.by_lag(fpr)),
        study.first_flags(rule).lead,
        chosen.roc(fpr),
    )
