"""The answer of the Screening performance page: one sentence, a verdict, and a count per 1,000 people."""

from dash import html

from sojourn.engine.analyses.study import Study
from sojourn.engine.base.errors import counted, some
from sojourn.engine.base.words import figure, percent, rate, signed
from sojourn.engine.figures.base import BLUE, PALE, VERMILLION
from sojourn.engine.screening.outcomes import PerThousand
from sojourn.engine.screening.rules import RuleSettings

from ..shared import ui
from ..shared.convergence import banner, misfit
from ..shared.icons import Group, icon_array
from ..shared.ui import View


def doubt(study: Study, rules: list[RuleSettings]) -> View:
    unsettled = [rule.phrase for rule in rules if not study.held_out(rule).converged]
    return banner(f"Give {some(unsettled)} more draws per chain.") if unsettled else None


def headline(study: Study) -> View:
    fpr, rule = study.settings.fpr, study.rule
    point = study.judge(rule).evaluation.at(fpr)
    if not point.cases:
        return ui.notice(
            f"No case has a result {study.period}, so there is nothing to flag. Count flags in a longer time."
        )
    sentence = [
        f"At a {rate(fpr)} false-positive rate, {rule.phrase} flags ",
        html.B(f"{point.detected:,} of {counted(point.cases, 'cancer')} ({percent(point.sensitivity)})"),
        f" {study.period}",
    ]
    if len(study.pair) == 2:
        other = study.judge(study.comparator).evaluation.at(fpr)
        out_of = f" of {other.cases:,}" * (other.cases != point.cases)
        sentence.append(f"; {study.comparator.phrase} flags {other.detected:,}{out_of} ({percent(other.sensitivity)})")
    return ui.card(
        ui.lead(*sentence, "."),
        ui.proviso(*_verdict(study), study.checked_by),
        misfit(study.misfit(study.pair)),
        _caveats(study),
        _per_thousand(study),
    )


def _caveats(study: Study) -> list[View]:
    notes, fpr = [], study.settings.fpr
    for rule in study.pair:
        evaluation = study.judge(rule).evaluation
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


def _verdict(study: Study) -> list[View]:
    if len(study.pair) < 2:
        return []
    difference = study.difference(study.rule, study.comparator)
    if not difference.cases:
        return ["The two rules share no case, so they cannot be compared. "]
    value, low, high = difference.sensitivity
    result = "wins" if value > 0 else "loses" if value < 0 else "ties"
    margin = f", by {figure(abs(100 * value), 2)} percentage points" if value else ""
    doubt = ", though that could be chance" if value and low <= 0 <= high else ""
    interval = f"95% confidence interval {signed(100 * low)} to {signed(100 * high)}"
    return [html.B(f"{study.rule.label} {result} here"), f"{margin}{doubt} ({interval}). "]


def _per_thousand(study: Study) -> View:
    people: PerThousand | None = study.outcomes(study.rule).per_thousand()
    if people is None:
        return ui.withheld("The count per 1,000 people is", str(study.split.evaluated.design.withheld_because))
    groups = [
        Group(people.found, "have cancer, and are flagged", VERMILLION),
        Group(people.missed, "have cancer, and are missed", VERMILLION, "ring"),
        Group(people.untested, "have cancer, but no test in that time", PALE, "ring"),
        Group(people.alarmed, "have no cancer, but at least one false alarm", BLUE, "square"),
        Group(people.reassured, "have no cancer, and no alarm", "#d5dbe1"),
    ]
    years = figure(study.follow_up_years, 2)
    return html.Div(
        [
            html.H2(f"Of 1,000 people like these, screened for {years} years on average", className="minor"),
            icon_array(groups),
        ]
    )
