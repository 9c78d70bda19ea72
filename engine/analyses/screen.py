"""Screening rules, compared on one cohort."""

import math
from collections.abc import Iterable, Mapping
from contextlib import suppress
from typing import Any, Literal, NamedTuple

import pandas as pd
from pydantic import PrivateAttr

from ..base.errors import InputError, find_name
from ..base.words import rate
from ..figures import multimarker as risk_figures
from ..figures import screening as figures
from ..figures.base import Plot
from ..multimarker.risk import reliability
from ..screening import published
from ..screening.bootstrap import Interval, Roc, Verdict
from ..screening.evaluate import WINDOWS
from ..screening.first_flags import FirstFlags, Lead
from ..screening.outcomes import CaseGroup, Subgroup
from ..screening.rates import FPR_GRID
from ..screening.risks import RiskAccuracy
from ..screening.rules import Rule, RuleSettings
from ..screening.single_tests import PerTest
from . import verdict as words
from .baselines import compare_baselines, likelihoods
from .participants import participants
from .result import Result
from .risk import JudgedRisks, in_words, judged_risks
from .study import ScreenSettings, Study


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
    locked_fpr_interval: tuple[float, float]
    unscored_visits: int
    converged: bool
    parameters: dict[str, float]  # fitted on everyone
    windows: dict[str, InWindow]
    by_lag: tuple[PerTest, ...]
    lead: Lead  # of the first flag at any time
    roc: Roc  # in the chosen window
    reml_log_likelihood: float | None  # of PEB on one marker, fitted on everyone
    risk: RiskAccuracy | None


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
    """The result of `screen`. Intervals are 95% confidence intervals."""

    kind: Literal["screening"] = "screening"
    settings: ScreenSettings
    checked_by: str
    misfit: str = ""
    headline_rule: str  # its label
    results: tuple[Performance, ...]  # the rules', and then any published cut-offs'
    comparisons: tuple[Gain, ...]
    findings: tuple[str, ...]  # in words, for the chosen window; the headline first
    _study: Study | None = PrivateAttr(None)

    def __getstate__(self) -> dict[Any, Any]:
        """Pickled as it is saved: without the study, which holds everyone's visits, and its threads."""
        return super().__getstate__() | {"__pydantic_private__": {"_study": None}}

    def describe(self) -> str:
        done = f"Cases flagged before diagnosis, at a false-positive rate of {rate(self.settings.fpr)}."
        return "\n".join(filter(None, [f"{done} {self.checked_by}", self.misfit, *self.findings[:1]]))

    @property
    def table(self) -> pd.DataFrame:
        """One row for each rule and window."""
        rows = [
            {"rule": one.label, "window": name, "fpr": one.fpr}
            | _columns(found._asdict())
            | {"locked_fpr": one.locked_fpr}
            for one in self.results
            for name, found in one.windows.items()
        ]
        return pd.DataFrame(rows).set_index(["rule", "window"])

    @property
    def _brief(self) -> pd.DataFrame:
        columns = ["fpr", "detected", "cases", "sensitivity", "chance_sensitivity", "auc"]
        return self.table.loc[self.table.index.isin([self.settings.window], level="window"), columns]

    @property
    def differences(self) -> pd.DataFrame:
        """Each later rule less the first, paired, in each window; and whether it wins, loses or that is unclear."""
        names = [end for name in Gain._fields for end in _column_names(name)]
        return pd.DataFrame([_columns(one._asdict()) for one in self.comparisons], columns=names).set_index(
            ["rule", "window"]
        )

    @property
    def by_lag(self) -> pd.DataFrame:
        """The accuracy of single tests, by years before diagnosis. Chance is the diagonal for every rule."""
        rows = [{"rule": one.label} | _columns(by_lag(span)) for one in self.results for span in one.by_lag]
        return pd.DataFrame(rows).set_index(["rule", "from", "to"])

    @property
    def participants(self) -> pd.DataFrame:
        """Table 1: the people who were judged, by status."""
        return participants(self.study.split.evaluated)

    @property
    def subgroups(self) -> pd.DataFrame:
        """Each rule's sensitivity by stage, covariates and length of history, in the chosen window."""
        groups = ((rule.label, one) for rule in self.study.entrants for one in self.study.outcomes(rule).case_groups())
        return _by_group(groups)

    @property
    def false_positives(self) -> pd.DataFrame:
        """Each rule's false-positive rate by length of history, gap and covariates."""
        groups = ((rule.label, one) for rule in self.study.entrants for one in self.study.outcomes(rule).subgroups())
        return _by_group(groups)

    @property
    def baselines(self) -> pd.DataFrame:
        """For each PEB rule and baseline, on all the controls: its fit, and its FPR by length of history and by gap."""
        rows = {
            (rule.label, name): {
                "reml_log_likelihood": sum(one.reml for one in fit.likelihoods.values()),
                "bic": fit.bic,
            }
            | {f"{group.factor}: {group.name}": group.fpr.value for group in fit.false_positives}
            for rule in self.study.entrants
            for name, fit in compare_baselines(self.study, rule).items()
        }
        if not rows:
            raise InputError("Baselines are PEB’s. Add a PEB rule.", "rules")
        return pd.DataFrame(rows).T.rename_axis(["rule", "baseline"])

    @property
    def risk(self) -> pd.DataFrame:
        """The Bayesian rule's calibration and Brier score, on held-out people."""
        found = self._risk._asdict()
        names = ("predicted", "observed", "intercept", "slope", "brier", "null_brier", "scaled_brier")
        rows = [found[name] if isinstance(found[name], tuple) else (found[name], math.nan, math.nan) for name in names]
        return pd.DataFrame(rows, pd.Index(names, name="measure"), list(Interval._fields))

    @property
    def decision_curve(self) -> pd.DataFrame:
        """Its net benefit at each threshold of risk, beside that of working everyone up."""
        return pd.DataFrame([_columns(flat(one)) for one in self._risk.decisions]).set_index("threshold")

    @property
    def _risk(self) -> RiskAccuracy:
        return next((one.risk for one in self.results[::-1] if one.risk), None) or self._risks.accuracy

    @property
    def _risks(self) -> "JudgedRisks":
        rules = sorted(self.study.entrants, key=lambda rule: rule.rule.gives_risk)
        return judged_risks(self.study, rules[-1])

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

    @property
    def _plotted(self) -> list[Performance]:
        """The headline's rule first, and the one that it is compared with last."""
        rules = [one for one in self.results[::-1] if one.rule != published.KIND]
        return sorted(rules, key=lambda one: one.label != self.headline_rule)

    def plot_roc(self) -> Plot:
        """The headline's rule leads, with its band; the first is the grey comparator."""
        curves = {one.label: one.roc for one in self._plotted}
        marks = {one.label: one.roc.point for one in self.results if one.rule == published.KIND}
        return figures.roc("roc", curves, self.settings.fpr, marks=marks).plotly()

    def plot_by_lag(self, measure: Literal["sensitivity", "auc"] = "sensitivity") -> Plot:
        """The accuracy of single tests, by years before diagnosis. The headline's rule leads."""
        spans = {one.label: one.by_lag for one in self._plotted}
        return figures.by_lag(spans, self.settings.fpr, find_name(measure, ["sensitivity", "auc"], "measure")).plotly()

    def plot_calibration(self) -> Plot:
        """The Bayesian rule's predicted against observed risk, on held-out people."""
        cohort, risks, accuracy = self._risks
        return risk_figures.calibration(reliability(cohort, risks, accuracy.horizon)).plotly()

    def plot_decision_curve(self) -> Plot:
        return figures.decision_curve(self._risk.decisions).plotly()

    def plot_lead_times(self) -> Plot:
        """How early the headline's rule and its comparator first flag a case, at any time, beside chance."""
        return figures.lead_times({rule.label: self.study.first_flags(rule) for rule in self.study.pair}).plotly()

    def plot_false_alarms(self) -> Plot:
        """How the headline's rule and its comparator spread their false alarms over people."""
        return figures.alarms_per_person({rule.label: self.study.outcomes(rule) for rule in self.study.pair}).plotly()

    def plot_history(self, rule: str | None = None) -> Plot:
        """The sensitivity of a rule, given by its label, as it uses more earlier results (Tayob's Figure 5)."""
        rules = {one.label: one for one in self.study.entrants}
        chosen = rules[find_name(rule, list(rules), "rule")] if rule else self.study.rule
        if "max_history" not in chosen.rule.uses or chosen.rule.needs_history:
            raise InputError(f"{chosen.label} has no such curve. Choose PEB, or level and change.", "rule")
        return figures.by_history(self.study.by_history(chosen), self.settings.fpr).plotly()


def _column_names(name: str) -> list[str]:
    """An interval has two."""
    stem = name.removesuffix("interval")
    return [name] if stem == name else [f"{stem}low", f"{stem}high"]


def flat(row: Any) -> dict[str, Any]:
    """A named tuple's fields, with each estimate apart from its interval."""
    fields = {name: one.value if isinstance(one, Interval) else one for name, one in row._asdict().items()}
    return fields | {f"{name}_interval": one[1:] for name, one in row._asdict().items() if isinstance(one, Interval)}


def by_lag(span: PerTest) -> dict[str, Any]:
    return {{"start": "from", "end": "to"}.get(name, name): value for name, value in flat(span).items()}


def _by_group(groups: Iterable[tuple[str, Subgroup | CaseGroup]]) -> pd.DataFrame:
    rows = [{"rule": label} | _columns(flat(group)) for label, group in groups]
    return pd.DataFrame(rows).set_index(["rule", "factor", "name"]) if rows else pd.DataFrame()


def _columns(row: Mapping[str, Any]) -> dict[str, Any]:
    columns: dict[str, Any] = {}
    for name, value in row.items():
        columns.update(zip(_column_names(name), value if isinstance(value, tuple) else [value], strict=True))
    return columns


def screen(study: Study) -> Screening:
    first, results, gains = study.entrants[0], [], []
    study.fit_together(study.entrants)
    study.work_ahead(study.locked, study.entrants)
    for rule in study.entrants:
        results.append(_performance(study, rule))
        gains += [_gain(study, rule, first, window) for window in WINDOWS if rule != first]
    results += [_of_cutoff(study, cutoff) for cutoff in study.published]
    result = Screening(
        settings=study.settings,
        checked_by=study.checked_by,
        misfit=study.misfit(study.entrants),
        headline_rule=study.rule.label,
        results=results,
        comparisons=gains,
        findings=[*_findings(study), *(in_words(one.risk, one.label) for one in results if one.risk)],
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
    found += [words.published(study, cutoff) for cutoff in study.published]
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
    fits, risk = likelihoods(study, rule) if rule.rule.one_marker else {}, None
    with suppress(InputError):  # `Screening.risk` says why there is none
        risk = judged_risks(study, rule).accuracy
    return Performance(
        rule.kind,
        rule.markers,
        rule.label,
        chosen.evaluation.at(fpr).fpr,
        *_apart(study.locked(rule).fpr_interval),
        chosen.evaluation.unscored_visits,
        study.held_out(rule).converged,
        study.whole(rule).parameters() if has_parameters else {},
        windows,
        tuple(study.single_tests(rule).at(fpr)),
        study.first_flags(rule).lead,
        chosen.roc(fpr),
        fits[rule.markers[0]].reml if fits else None,
        risk,
    )


def _of_cutoff(study: Study, cutoff: published.Cutoff) -> Performance:
    """The fixed threshold's, but at this cut-off. Its AUCs and its curve stay the marker's."""
    fixed, chosen, windows = _performance(study, cutoff.rule), study.at_cutoff(cutoff), {}
    for name, at_equal_fpr in fixed.windows.items():
        found = study.at_cutoff(cutoff, name)
        windows[name] = at_equal_fpr._replace(
            detected=found.detected,
            sensitivity=found.sensitivity.value,
            sensitivity_interval=found.sensitivity[1:],
            locked_detected=found.detected,
            chance_sensitivity=found.evaluation.chance_above(cutoff.score),
        )
    return fixed._replace(
        rule=published.KIND,
        label=cutoff.label,
        fpr=chosen.fpr,
        locked_fpr=chosen.fpr,
        locked_fpr_interval=chosen.fpr_interval[1:],
        parameters={"cutoff": cutoff.value},
        windows=windows,
        by_lag=tuple(study.single_tests(cutoff.rule).above(cutoff.score)),
        lead=FirstFlags.above(study.judge(cutoff.rule, "any").evaluation, cutoff.score).lead,
        roc=fixed.roc._replace(point=(chosen.fpr, chosen.sensitivity.value)),
    )
