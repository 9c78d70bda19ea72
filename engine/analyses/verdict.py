"""How two rules compare, in the words that every door uses."""

import math
from collections.abc import Iterable, Sequence
from typing import NamedTuple

import numpy as np

from ..base.errors import counted
from ..base.words import UNKNOWN, figure, percent, rate, signed
from ..cohort.data import DAYS_PER_YEAR
from ..screening.bootstrap import FEWEST_CASES, Interval
from ..screening.evaluate import Evaluation
from ..screening.first_flags import Lead
from ..screening.published import Cutoff
from ..screening.rules import PebRule, RuleSettings
from .study import Study

LEVEL_CHANGE = "level-change"
CHANCE = "A rule’s chance is what it would flag if cases were like controls, with as many tests as the cases had."
WINNING = "A rule wins only if it is clearly ahead both in cancers flagged and beyond its own chance."


class Sentence(NamedTuple):
    """With the part that a page sets in bold."""

    before: str
    bold: str
    after: str

    def __str__(self) -> str:
        return "".join(self)


def counts(study: Study, rule: RuleSettings, against: RuleSettings) -> Sentence:
    """What each flags. If the two share any case, on the visits that both score, as in the verdict."""
    fpr, whole = study.settings.fpr, (study.judge(rule), study.judge(against))
    shared = study.paired(rule, against)
    judged = shared if len(shared[0].evaluation.best) else whole
    ours, theirs = (one.evaluation.at(fpr) for one in judged)
    among = "" if judged == whole else ", on the tests that both rules can score"
    out_of = "" if theirs.cases == ours.cases else f" of {theirs.cases:,}"
    share = f" ({percent(theirs.sensitivity)})" if theirs.cases else ""
    rival = "" if rule == against else f"; {against.phrase} flags {theirs.detected:,}{out_of}{share}"
    return Sentence(
        f"At a {rate(fpr)} false-positive rate{among}, {rule.phrase} flags ",
        f"{ours.detected:,} of {counted(ours.cases, 'cancer')} ({percent(ours.sensitivity)})",
        f" {study.period}{rival}.",
    )


def verdict(study: Study, rule: RuleSettings, against: RuleSettings) -> Sentence:
    found, fpr = study.difference(rule, against), study.settings.fpr
    if not found.cases:
        return Sentence("", "", "The two rules share no case, so they cannot be compared.")
    if found.cases < FEWEST_CASES:
        return Sentence("", "No clear winner", f": a verdict needs {FEWEST_CASES} cancers or more.")
    ours, theirs = (one.evaluation for one in study.paired(rule, against))
    gain = found.sensitivity.value
    points = abs(round(100 * ours.at(fpr).sensitivity) - round(100 * theirs.at(fpr).sensitivity))  # of those shown
    margin = counted(points, "percentage point") if points else "under 1 percentage point"
    interval, beyond = f"(95% confidence interval {_margins(found.sensitivity)})", found.beyond_chance
    chance = (
        f"By chance alone it would flag {percent(ours.chance_at(fpr))}, and {against.phrase} "
        f"{percent(theirs.chance_at(fpr))}; beyond chance, it is {'behind' if beyond.value < 0 else 'ahead'} by "
        f"{counted(round(100 * abs(beyond.value)), 'point')} ({_margins(beyond)})."
    )
    if (most := ours.runs.longest_common) < ours.tests.max():
        chance += f" That counts only a case’s last {counted(most, 'test')}, as few controls have more."
    if found.verdict != "unclear":
        return Sentence("", f"{rule.label} {found.verdict} here", f", by {margin} {interval}. {chance}")
    stands = f"is {'ahead' if gain > 0 else 'behind'} by {margin}" if gain else "flags as many"
    doubt = ", but that could be chance" if gain else ""
    return Sentence("", "No clear winner", f": {rule.phrase} {stands} {interval}{doubt}. {chance}")


def with_interval(interval: Sequence[float], decimals: int, factor: float = 1, name: str = "") -> str:
    """A signed estimate, and then its interval if it has one: `+1.5 (−0.2 to +3.1)`."""
    value, low, high = (signed(factor * part, decimals) for part in interval)
    return value if math.isnan(interval[1]) else f"{value} ({name}{low} to {high})"


def _ends(interval: Interval) -> str:
    return f"{signed(100 * interval.low)} to {signed(100 * interval.high)}"


def _margins(interval: Interval) -> str:
    """The ends of "ahead by", or of "behind by" if the estimate is below zero."""
    value, low, high = interval
    return _ends(Interval(-value, -high, -low) if value < 0 else interval).replace("+", "")


def why_peb_trails(study: Study, rule: RuleSettings, against: RuleSettings) -> str:
    """Empty unless PEB flags fewer cases than a rule that keeps the level."""
    found = study.difference(rule, against)
    if found.cases < FEWEST_CASES or not found.sensitivity.value:
        return ""
    behind, ahead = (rule, against) if found.sensitivity.value < 0 else (against, rule)
    keeps_level = ahead.kind in ("fixed", LEVEL_CHANGE) and set(ahead.markers) & set(behind.markers)
    if not (keeps_level and issubclass(behind.rule, PebRule) and behind.max_history != 0):
        return ""
    return (
        "PEB discards a person’s usual level, so it can miss a cancer whose marker was high from the first test, or "
        "rose slowly."
    )


def what_history_adds(study: Study, rule: RuleSettings) -> str:
    """For the level-and-change rule: against itself on levels alone."""
    if rule.kind != LEVEL_CHANGE or rule.max_history == 0:
        return ""
    levels, fpr = rule.replace(max_history=0), study.settings.fpr
    found = study.difference(rule, levels)
    ours, theirs = (one.evaluation.at(fpr) for one in study.paired(rule, levels))
    if not found.cases:
        return ""
    adds = {"wins": "history adds to them", "loses": "history does harm", "unclear": "history adds nothing clear"}
    interval = f", 95% confidence interval {_ends(found.sensitivity)}" if found.cases >= FEWEST_CASES else ""
    return (
        f"Levels alone, with no earlier results, flag {theirs.detected:,} of {theirs.cases:,} against this rule’s "
        f"{ours.detected:,}: {adds[found.verdict]} ({signed(100 * found.sensitivity.value)} points{interval})."
    )


def tested(study: Study) -> str:
    """Why a count is of fewer cases than the cohort has."""
    judged = study.judge(study.rule).evaluation
    if (missing := int(judged.cohort.is_case.sum()) - len(judged.cases)) == 0:
        return ""
    return f"Of {len(judged.cases) + missing:,} cases, {missing:,} had no scored test {study.period}."


def lab_threshold(study: Study, fixed: RuleSettings) -> str:
    marker = study.split.cohort.marker(fixed.markers[0])
    score = study.judge(fixed).evaluation.at(study.settings.fpr).cutoff
    cutoff = Cutoff(marker, float(f"{-score if marker.falls else score:.6g}"))
    return f"At this rate, the fixed threshold flags {cutoff.label}."


def published(study: Study, cutoff: Cutoff) -> str:
    """What it does, and what the headline's rule does at the same false-positive rate."""
    found = study.at_cutoff(cutoff)
    (fpr, low, high), cases = found.fpr_interval, len(found.evaluation.cases)
    text = (
        f"The published cut-off, {cutoff.label}, flags {found.detected:,} of {counted(cases, 'cancer')} "
        f"({percent(found.sensitivity.value)}) {study.period}, at a false-positive rate of {percent(fpr, 1)} (95% "
        f"confidence interval {percent(low, 1)} to {percent(high, 1)})."
    )
    if not 0 < fpr < 1:
        return f"{text} Check that it is in the units of the cohort."
    if study.rule == cutoff.rule:
        return text
    ours = study.judge(study.rule).evaluation.at(fpr)
    return f"{text} At that rate, {study.rule.phrase} flags {ours.detected:,} of {ours.cases:,}."


def how_early(rule: RuleSettings, lead: Lead) -> str:
    if not lead.flagged:
        return f"{rule.label} flags no cancer at any time."
    by_chance = f", a median of {time_span(lead.chance_median_years)} before" if lead.chance_flagged > 0 else ""
    return (
        f"At some time, {rule.phrase} flags {lead.flagged:,} of {counted(lead.cases, 'cancer')}, first at a median of "
        f"{time_span(lead.median_years)} before diagnosis. Chance alone would flag about "
        f"{lead.chance_flagged:,.0f}{by_chance}."
    )


def time_span(years: float) -> str:
    if math.isnan(years):
        return UNKNOWN
    if years < 1 / 6:
        return counted(round(DAYS_PER_YEAR * years), "day")
    return f"{figure(12 * years, 2)} months" if years < 2 else f"{figure(years, 2)} years"


def not_scored(rule: RuleSettings, visits: int) -> str:
    why = "it is a first result" if rule.rule.needs_history else "a covariate’s group has no training control"
    return f"{rule.label} cannot score {counted(visits, 'visit')}: a value is missing, or {why}."


def different_people(evaluations: Iterable[Evaluation]) -> str:
    """For a table of these rules. Empty if they all score the same visits."""
    first, *others = (one.unscored for one in evaluations)
    if all(np.array_equal(first, other) for other in others):
        return ""
    return (
        "These rules are judged on different people or tests, as each leaves out those that it cannot score. Only a "
        "paired difference compares like with like."
    )
