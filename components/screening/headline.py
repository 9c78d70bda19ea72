"""The answer of the Screening performance page: one sentence, a verdict, and a count per 1,000 people."""

from dash import html

from sojourn.engine.base.errors import InputError, counted
from sojourn.engine.base.words import figure, percent, rate, signed
from sojourn.engine.figures.base import BLUE, PALE, VERMILLION
from sojourn.engine.screening.bootstrap import paired_difference
from sojourn.engine.screening.outcomes import PerThousand
from sojourn.engine.screening.rules import RuleSettings

from ..shared import ui
from ..shared.icons import Group, icon_array
from ..shared.ui import View
from .contest import Contest


def in_a_sentence(rule: RuleSettings) -> str:
    label = rule.label
    return (
        f"a f{label[1:]}" if rule.kind == "fixed" else f"the {label}" if rule.kind in ("peb-panel", "bayes") else label
    )


def headline(contest: Contest) -> View:
    fpr, rule = contest.choices.fpr, contest.rule
    point = contest.judge(rule).evaluation.at(fpr)
    if not point.cases:
        raise InputError(
            f"No case has a result {contest.period}, so there is nothing to flag. Count flags in a longer time."
        )
    sentence = [
        f"At a {rate(fpr)} false-positive rate, {in_a_sentence(rule)} flags ",
        html.B(f"{point.detected:,} of {counted(point.cases, 'cancer')} ({percent(point.sensitivity)})"),
        f" {contest.period}",
    ]
    if len(contest.pair) == 2:
        other = contest.judge(contest.comparator).evaluation.at(fpr)
        out_of = f" of {other.cases:,}" * (other.cases != point.cases)
        sentence.append(
            f"; {in_a_sentence(contest.comparator)} flags {other.detected:,}{out_of} ({percent(other.sensitivity)})"
        )
    return ui.card(
        ui.lead(*sentence, "."),
        ui.proviso(*_verdict(contest), contest.checked_by),
        _caveats(contest),
        _per_thousand(contest),
    )


def _caveats(contest: Contest) -> list[View]:
    notes, fpr = [], contest.choices.fpr
    for rule in contest.pair:
        evaluation = contest.judge(rule).evaluation
        if (reached := evaluation.at(fpr).fpr) < 0.8 * fpr:
            notes.append(
                f"{rule.label} can only run at {percent(reached, 1)} false positives here, because many controls tie "
                "or there are few. That counts against it."
            )
        if unscored := evaluation.unscored_visits:
            notes.append(
                f"{rule.label} cannot score {counted(unscored, 'visit')}: a value is missing, or a covariate’s group "
                "has no training control."
            )
    return [ui.notice(" ".join(notes))] if notes else []


def _verdict(contest: Contest) -> list[View]:
    if len(contest.pair) < 2:
        return []
    difference = paired_difference(contest.judge(contest.rule), contest.judge(contest.comparator), contest.choices.fpr)
    if not difference.cases:
        return ["The two rules share no case, so they cannot be compared. "]
    value, low, high = difference.sensitivity
    result = "wins" if value > 0 else "loses" if value < 0 else "ties"
    margin = f", by {figure(abs(100 * value), 2)} percentage points" if value else ""
    doubt = ", though that could be chance" if value and low <= 0 <= high else ""
    interval = f"95% confidence interval {signed(100 * low)} to {signed(100 * high)}"
    return [html.B(f"{contest.rule.label} {result} here"), f"{margin}{doubt} ({interval}). "]


def _per_thousand(contest: Contest) -> View:
    people: PerThousand | None = contest.outcomes(contest.rule).per_thousand()
    if people is None:
        return ui.withheld("The count per 1,000 people is", str(contest.study.split.evaluated.design.withheld_because))
    groups = [
        Group(people.found, "have cancer, and are flagged", VERMILLION),
        Group(people.missed, "have cancer, and are missed", VERMILLION, "ring"),
        Group(people.untested, "have cancer, but no test in that time", PALE, "ring"),
        Group(people.alarmed, "have no cancer, but at least one false alarm", BLUE, "square"),
        Group(people.reassured, "have no cancer, and no alarm", "#d5dbe1"),
    ]
    years = figure(contest.study.follow_up_years, 2)
    return html.Div(
        [
            html.H2(f"Of 1,000 people like these, screened for {years} years on average", className="minor"),
            icon_array(groups),
        ]
    )
