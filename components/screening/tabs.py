"""The detail below the headline of the Screening performance page."""

from collections.abc import Callable

import numpy as np

from sojourn.engine.analyses import verdict as words
from sojourn.engine.analyses.baselines import fitted_peb
from sojourn.engine.analyses.study import Study
from sojourn.engine.base.arrays import Ints
from sojourn.engine.base.errors import InputError, counted, some
from sojourn.engine.base.words import figure, percent, rate
from sojourn.engine.figures import screening as figures
from sojourn.engine.screening.outcomes import Outcomes
from sojourn.engine.screening.published import Cutoff
from sojourn.engine.screening.rules import RuleSettings
from sojourn.engine.screening.single_tests import PerTest

from ..shared import html, ui
from ..shared.people import in_order
from ..shared.ui import View
from .checks import checks
from .controls import WINDOW_NAMES
from .headline import doubt
from .risk import risk
from .subgroups import subgroups
from .tables import (
    auc_cell,
    chance_cell,
    count_cell,
    difference_cell,
    performance_table,
    rate_cell,
    sensitivity_cell,
    whose,
)

MOST_LISTED = 40


def _curves(study: Study) -> View:
    fpr, fitted = study.settings.fpr, fitted_peb(study, study.rule)
    judged = {rule.label: study.judge(rule) for rule in study.pair}
    curves = {name: one.roc(fpr, name == study.rule.label) for name, one in judged.items()}
    given = {cutoff.label: study.at_cutoff(cutoff) for cutoff in study.published}
    marks = {name: (one.fpr, one.sensitivity.value) for name, one in given.items()}
    fixed = [rule for rule in study.pair if rule.kind == "fixed"]
    roc = ui.card(
        figures.roc("screening-roc", curves, fpr, marks=marks),
        performance_table(judged, fpr),
        ui.small(" ".join([words.tested(study), *(words.lab_threshold(study, rule) for rule in fixed)])),
        title="ROC curve",
        hint=f"Bands and ranges are 95% confidence intervals, from {study.resamples.count:,} resamples of people. "
        + words.CHANCE,
    )
    cards = [roc, _single_tests(study), *(_published(study, cutoff) for cutoff in study.published)]
    if fitted is None:
        return cards
    baseline = fitted.baselines[0]
    subject = f", for {baseline.name}" if len(fitted.baselines) > 1 else ""
    weights = ui.card(
        figures.weights(baseline.variances.ratio if study.settings.ratio is None else study.settings.ratio),
        title="How much history counts",
        hint=f"The weight of a person’s own mean against the population’s{subject} (Tayob’s Figure 1).",
    )
    history = ui.card(
        figures.by_history(study.by_history(study.rule), fpr),
        title="How much history is enough",
        hint="With none, PEB takes the population’s threshold (Tayob’s Figure 5).",
    )
    return [*cards, ui.grid(None if baseline.movement else weights, history)]


def _single_tests(study: Study) -> View:
    fpr = study.settings.fpr
    spans = {rule.label: study.single_tests(rule).at(fpr) for rule in study.pair}
    header = [f"{measure}, {name}" for measure in ("Sensitivity", "AUC") for name in spans]
    rows = [
        [
            ui.with_detail(_years(each[0]), " and ".join(dict.fromkeys(counted(one.cases, "case") for one in each))),
            *(rate_cell(one.sensitivity, 0) for one in each),
            *(auc_cell(one.auc) for one in each),
        ]
        for each in zip(*spans.values(), strict=True)
    ]
    return ui.card(
        ui.grid(figures.by_lag(spans, fpr, "sensitivity"), figures.by_lag(spans, fpr, "auc")),
        ui.table(["Years before diagnosis", *header], rows, folds=True),
        whose(map(study.judge, study.pair)),
        title="Accuracy by years before diagnosis",
        hint="One test at a time, with each case counting once, and 95% confidence intervals. Here chance is the same "
        f"for every rule: {rate(fpr)}, and an AUC of 0.5.",
    )


def other_entrants(study: Study) -> View:
    """For a report, which may have more rules than the page's two."""
    rows = [
        [rule.label, _years(one), f"{one.cases:,}", rate_cell(one.sensitivity, 0), auc_cell(one.auc)]
        for rule in study.entrants
        if rule not in study.pair
        for one in study.single_tests(rule).at(study.settings.fpr)
    ]
    if not rows:
        return None
    return ui.card(
        ui.table(["Rule", "Years before", "Cases", "Sensitivity", "AUC"], rows, 2),
        whose(map(study.judge, [*study.pair, *study.entrants])),
        title="The other rules’ accuracy by years before diagnosis",
    )


def _years(span: PerTest) -> str:
    return f"{span.start:g} to {span.end:g}"


def _published(study: Study, cutoff: Cutoff) -> View:
    found, spans = study.at_cutoff(cutoff), study.single_tests(cutoff.rule).above(cutoff.score)
    windows = {name: study.at_cutoff(cutoff, key) for key, name in WINDOW_NAMES.items()}
    counts = [
        [
            name,
            count_cell(one.detected, len(one.evaluation.cases), one.sensitivity),
            percent(one.evaluation.chance_above(cutoff.score)),
        ]
        for name, one in windows.items()
    ]
    single = [[_years(one), f"{one.cases:,}", rate_cell(one.sensitivity, 0)] for one in spans]
    flagged, tests = found.control_counts
    return ui.grid(
        ui.card(
            ui.table(["Before diagnosis", "Cancers flagged", "By chance"], counts),
            title=cutoff.label,
            hint=f"This published cut-off flags {flagged:,} of {tests:,} control tests.",
        ),
        ui.card(
            ui.table(["Years before diagnosis", "Cases", "Sensitivity"], single),
            title=f"{cutoff.label}, one test at a time",
            hint="With 95% confidence intervals.",
        ),
    )


def judged_rules(study: Study) -> tuple[list[RuleSettings], list[View]]:
    """All that are on offer and ready; and why any of those cannot be judged."""
    rules, refusals = [], []
    for rule in filter(study.is_ready, study.offered):
        try:
            study.judge(rule)
            rules.append(rule)
        except InputError as error:  # its message alone, which names no one
            refusals.append(ui.notice(f"{rule.label} is left out. {error.message}"))
    return rules, refusals


def _all_rules(study: Study) -> View:
    study.fit_together(study.offered)
    study.work_ahead(lambda rule: (study.locked(rule), study.difference(rule, study.comparator)), study.offered)
    fpr, comparator, (rules, refusals) = study.settings.fpr, study.comparator, judged_rules(study)
    by_window = [
        [
            rule.label,
            *(sensitivity_cell(study.judge(rule, name), fpr) for name in WINDOW_NAMES),
            auc_cell(study.judge(rule).auc()),
        ]
        for rule in rules
    ]
    by_chance = [[rule.label, *(chance_cell(study.judge(rule, name), fpr) for name in WINDOW_NAMES)] for rule in rules]
    gains = [_gain(study, rule) for rule in rules if rule != comparator]
    windows, people = ["Rule", "6 months", "12 months", "24 months", "Any time"], whose(map(study.judge, rules))
    operating = [_operating_points(study, rule) for rule in rules]
    points = ["Rule", "At equal FPR", "Locked", "Its false positives"]
    return [
        *refusals,
        doubt(study, [rule for rule in rules if rule not in study.pair]),
        ui.card(
            _standings(study, rules),
            ui.table([*windows, "AUC"], by_window, folds=True),
            people,
            title="Cancers flagged before diagnosis",
            hint=f"At an equal false-positive rate of {rate(fpr)}, of the cases tested in each time, with 95% "
            f"confidence intervals. The AUC counts flags {study.period}.",
        ),
        ui.card(
            ui.folded("Show the table", ui.table(windows, by_chance, folds=True)),
            title="Cancers flagged by chance",
            hint=words.CHANCE,
        ),
        ui.card(
            ui.table(["Rule", "Cases", "Flagged, in points", "Beyond chance", "AUC", "Verdict"], gains, folds=True),
            title=f"Gain over {comparator.phrase}",
            hint=f"Paired: on the visits that both rules score, and the same resamples, {study.period}. "
            f"“Beyond chance” is the share flagged of the cancers that chance would miss. {words.WINNING}",
        ),
        ui.card(
            ui.folded("Show the table", ui.table(points, operating, folds=True), people),
            title="Two operating points",
            hint="“At equal FPR” takes the cut-off from the people being judged, which is fair between rules. “Locked” "
            "takes it from the training controls, as real use would; its 95% confidence intervals hold that "
            "cut-off fixed.",
        ),
    ]


def _standings(study: Study, rules: list[RuleSettings]) -> View:
    verdicts = {
        rule.phrase: study.difference(rule, study.comparator).verdict for rule in rules if rule != study.comparator
    }
    if not verdicts:
        return None
    winners = [name for name, verdict in verdicts.items() if verdict == "wins"]
    wins = f"{some(winners)} {'wins' if len(winners) == 1 else 'win'}" if winners else "no rule clearly wins"
    losers = list(verdicts.values()).count("loses")
    lose = f"; {losers} of the {len(verdicts)} {'loses' if losers == 1 else 'lose'}" if losers else ""
    return html.P([f"Against {study.comparator.phrase}, {study.period}, ", html.B(wins), f"{lose}."])


def _gain(study: Study, rule: RuleSettings) -> list[View]:
    gain = study.difference(rule, study.comparator)
    points = [difference_cell(one, 100, 1) for one in (gain.sensitivity, gain.beyond_chance)]
    return [rule.label, f"{gain.cases:,}", *points, difference_cell(gain.auc, 1, 3), gain.verdict.capitalize()]


def _operating_points(study: Study, rule: RuleSettings) -> list[View]:
    equal, locked = study.judge(rule).evaluation.at(study.settings.fpr), study.locked(rule)
    return [
        rule.label,
        ui.with_detail(f"{equal.detected:,} of {equal.cases:,}", f"{percent(equal.fpr, 1)} false positives"),
        count_cell(locked.detected, equal.cases, locked.sensitivity),
        rate_cell(locked.fpr_interval),
    ]


def _timing(study: Study) -> View:
    flags = {rule.label: study.first_flags(rule) for rule in study.pair}
    leads = {name: one.lead for name, one in flags.items()}
    rows = [
        [
            name,
            ui.with_detail(f"{one.flagged:,} of {one.cases:,}", f"by chance {one.chance_flagged:,.0f}"),
            ui.with_detail(words.time_span(one.median_years), f"by chance {words.time_span(one.chance_median_years)}"),
            " to ".join(dict.fromkeys(map(words.time_span, flags[name].quartiles))),
        ]
        for name, one in leads.items()
    ]
    gain, both = flags[study.rule.label].earlier_than(flags[study.comparator.label]), None
    if len(flags) == 2 and gain.size:
        both = html.P(
            f"Of the {counted(gain.size, 'cancer')} that both rules flag, {study.rule.phrase} is earlier in "
            f"{(gain > 0).sum():,} and later in {(gain < 0).sum():,}: on average {words.time_span(abs(gain.mean()))} "
            f"{'later' if gain.mean() < 0 else 'earlier'}."
        )
    return [
        ui.card(
            [html.P(words.how_early(rule, leads[rule.label])) for rule in study.pair],
            both,
            figures.lead_times(flags),
            ui.table(["Rule", "Cancers flagged", "Median time before diagnosis", "Quartiles"], rows, folds=True),
            whose(map(study.judge, study.pair)),
            title="How early the first flag comes",
            hint="Counting flags however early they come. A false alarm in someone who later has cancer also looks "
            "early, so only the height above a rule’s chance is a real warning.",
        ),
        _people(
            study,
            in_order(study.split.evaluated, study.outcomes(study.rule).missed),
            f"Cases that are missed {study.period}",
            "No case is missed.",
        ),
    ]


def _false_alarms(study: Study) -> View:
    outcomes = {rule.label: study.outcomes(rule) for rule in study.pair}
    measures: dict[str, Callable[[Outcomes], str]] = {
        "Controls with at least one false alarm": lambda one: percent(one.share_with_alarms(1)),
        "Controls with three or more": lambda one: percent(one.share_with_alarms(3)),
    }
    rows = [[name, *map(measure, outcomes.values())] for name, measure in measures.items()]
    values = [value for one in outcomes.values() if (value := one.predictive_values())]
    if values:
        rows += [
            [
                ui.with_detail("Positive predictive value", f"Flagged tests that are {study.period}"),
                *(rate_cell(one.positive, 0) for one in values),
            ],
            [
                ui.with_detail("Negative predictive value", "Other tests that are not"),
                *(rate_cell(one.negative) for one in values),
            ],
            ["Work-ups for each cancer found", *(figure(one.workups_per_cancer, 2) for one in values)],
        ]
    because = study.split.evaluated.design.withheld_because
    alarms = np.nan_to_num(outcomes[study.rule.label].false_alarms)
    return [
        ui.card(
            figures.alarms_per_person(outcomes),
            ui.table(["Measure", *outcomes], rows),
            whose(map(study.judge, study.pair)),
            ui.withheld("Predictive values are", because) if because else None,
            title="False alarms per person",
            hint="At the same rate per test, a fixed threshold alarms the same few people again and again, while PEB "
            "spreads its alarms over more people.",
        ),
        _people(
            study,
            np.argsort(-alarms, kind="stable")[: np.count_nonzero(alarms)],
            "Controls with false alarms, the most first",
            "No control has a false alarm.",
        ),
    ]


def _people(study: Study, people: Ints, title: str, none: str) -> View:
    ids, everyone = study.split.evaluated.ids, study.validation or study.cohort
    links = [
        ui.link_button(str(id), ui.href("/patient", person=everyone.find(id), rule="", among=""))
        for id in ids[people[:MOST_LISTED]]
    ]
    shown = (
        f"The first {MOST_LISTED} of {len(people):,}"
        if len(people) > MOST_LISTED
        else counted(len(people), "person", "people")
    )
    hint = f"{shown}, under {study.rule.phrase}. Open one to see why." if links else none
    return ui.card(html.Div(links, className="row people"), title=title, hint=hint, className="on-screen")


def _keep(study: Study) -> View:
    name = study.rule.phrase
    return ui.grid(
        ui.card(
            html.P(
                f"Fit {name} on this whole cohort, and lock its cut-off at {rate(study.settings.fpr)}. The frozen "
                "rule is a small file with no patient data, for use on another cohort or on new patients."
            ),
            ui.row(ui.button("Freeze this rule", "screening-freeze", primary=True)),
            title="Freeze the rule",
            className="way-in",
        ),
        ui.card(
            html.P(
                f"Every visit’s score, threshold and flag under {name}, as judged on this page. The file holds IDs and "
                "results."
            ),
            ui.row(ui.button("Download the scores", "screening-download")),
            title="Download every visit",
            className="way-in",
        ),
        ui.card(
            html.P("Everything on this page, with its methods and with the cohort’s fits, as one file for colleagues."),
            ui.row(ui.link_button("Make a report", "/report")),
            title="Write it up",
            className="way-in",
        ),
        kind="narrow",
    )


TABS: dict[str, tuple[str, Callable[[Study], View]]] = {
    "curves": ("Curves", _curves),
    "rules": ("All rules", _all_rules),
    "timing": ("How early", _timing),
    "alarms": ("False alarms", _false_alarms),
    "subgroups": ("Subgroups", subgroups),
    "risk": ("Risk", risk),
    "checks": ("Checks", checks),
    "keep": ("Freeze or download", _keep),
}
