"""The answer of the Screening performance page: one sentence, a verdict, and a count per 1,000 people."""

from sojourn.engine.analyses import verdict as words
from sojourn.engine.analyses.study import Study
from sojourn.engine.base.errors import some
from sojourn.engine.base.words import figure, percent
from sojourn.engine.figures.base import BLUE, GREY, PALE, VERMILLION
from sojourn.engine.screening.outcomes import PerThousand
from sojourn.engine.screening.rules import RuleSettings

from ..shared import html, ui
from ..shared.convergence import banner, misfit
from ..shared.icons import Group, icon_array
from ..shared.ui import View


def doubt(study: Study, rules: list[RuleSettings]) -> View:
    unsettled = [rule.phrase for rule in rules if not study.held_out(rule).converged]
    return banner(f"Give {some(unsettled)} more draws per chain.") if unsettled else None


def headline(study: Study) -> View:
    rule, comparator = study.rule, study.comparator
    if not study.has_cases:
        return ui.notice(
            f"No case has a result {study.period}, so there is nothing to flag. Count flags in a longer time."
        )
    verdict = [*_with_bold(words.verdict(study, rule, comparator)), " "] if rule != comparator else []
    history = words.what_history_adds(study, rule)
    return ui.card(
        ui.lead(*_with_bold(words.counts(study, rule, comparator))),
        ui.proviso(*verdict, study.checked_by),
        misfit(study.misfit(study.pair)),
        _why(study),
        ui.proviso(history) if history else None,
        [ui.proviso(words.published(study, cutoff)) for cutoff in study.published],
        _caveats(study),
        _per_thousand(study),
    )


def _with_bold(sentence: words.Sentence) -> list[View]:
    return [sentence.before, html.B(sentence.bold), sentence.after]


def _why(study: Study) -> View:
    if len(study.pair) < 2 or not (why := words.why_peb_trails(study, study.rule, study.comparator)):
        return None
    if words.LEVEL_CHANGE in (rule.kind for rule in study.pair):
        return ui.proviso(why)
    (fixed,) = (rule for rule in study.pair if rule.kind == "fixed")
    offer = ui.href("/screening", rule=words.LEVEL_CHANGE, comparator=fixed.name)
    return ui.proviso(why, " ", ui.link("Try the rule that uses both level and change.", offer))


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
            notes.append(words.not_scored(rule, unscored))
    return [ui.notice(" ".join(notes))] if notes else []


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
        Group(people.competing, "have a competing event first", GREY, "square"),
    ]
    years = figure(study.follow_up_years, 2)
    return html.Div(
        [
            html.H2(f"Of 1,000 people like these, screened for {years} years on average", className="minor"),
            icon_array(groups),
        ]
    )
