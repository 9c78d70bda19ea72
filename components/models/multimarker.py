"""What a multi-marker fit says."""

import numpy as np
from dash import html

from sojourn.engine.analyses.multimarker import MultimarkerFit
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import UNKNOWN, estimated_chance, figure, percent, rate, within_years
from sojourn.engine.baseline.peb import USUAL_FPR
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.cohort.scale import Scale
from sojourn.engine.figures import multimarker as figures
from sojourn.engine.figures.screening import roc
from sojourn.engine.mcmc.band import Band
from sojourn.engine.mcmc.predictive import REPLICATES
from sojourn.engine.multimarker import findings
from sojourn.engine.multimarker.model import MultimarkerSettings, set_up
from sojourn.engine.multimarker.predictive import STATISTICS
from sojourn.engine.screening.rules import RuleSettings

from ..screening.risk import calibration_card
from ..screening.tables import performance_table
from ..shared import people, ui
from ..shared.address import Address, query_of
from ..shared.ui import View
from .posterior import with_interval

PRIOR_CASES = 60


def prior_preview(settings: MultimarkerSettings, cohort: Cohort, marker: str | None) -> View:
    setup, parameters = set_up(settings, cohort)
    k = setup.markers.index(marker) if marker in setup.markers else 0
    lags, rises = findings.prior_trajectories(setup, parameters, k, PRIOR_CASES)
    hint = (
        f"{PRIOR_CASES} cases drawn from the priors, before any data. In {(rises[:, -1] == 0).sum()}, "
        f"{setup.markers[k]} never signals."
    )
    return ui.headed("What these priors expect", ui.small(hint), figures.prior_rises(lags, rises, setup.scales[k]))


def best_rival(fit: MultimarkerFit) -> tuple[RuleSettings, int]:
    """Of the rules on one marker, and how many cases it flags."""
    return max(
        ((rule, one.evaluation.at(USUAL_FPR).detected) for rule, one in fit.rivals[1:]), key=lambda pair: pair[1]
    )


def screening(fit: MultimarkerFit) -> View:
    point, (rival, found) = fit.rivals[0][1].evaluation.at(USUAL_FPR), best_rival(fit)
    if not point.cases:
        return ui.notice("No case was tested in the 12 months before diagnosis, so the rules cannot be compared there.")
    own = dict.fromkeys(fit.rule.settings.rule.uses, "") | query_of(fit.settings, "markers")
    fairly = ui.href("/screening", rule=fit.rule.settings.name, comparator=rival.name, **own)
    return [
        ui.card(
            ui.lead(
                f"At a {rate(USUAL_FPR)} false-positive rate, the Bayesian rule flags ",
                html.B(f"{point.detected} of {point.cases} cancers ({percent(point.sensitivity)})"),
                f" in the 12 months before diagnosis. The best rule on one marker, {rival.phrase}, flags {found}.",
            ),
            ui.proviso("Every rule here is fitted and judged on the same people, which flatters it a little."),
            roc("multimarker-roc", fit.curves, USUAL_FPR, 380),
            ui.small("The band is the Bayesian rule’s 95% confidence band."),
            ui.row(ui.link_button("Cross-validate it", fairly), ui.button("Freeze this rule", "multimarker-freeze")),
        ),
        ui.card(
            performance_table({rule.label: judged for rule, judged in fit.rivals}, USUAL_FPR),
            title="In the 12 months before diagnosis",
        ),
    ]


def markers(fit: MultimarkerFit) -> View:
    setup, drawn = fit.setup, fit.posterior
    signals, rows = findings.signals(setup, drawn), []
    unit, per_year = ("years", 1) if max(one.lead_years.median for one in signals.values()) > 2 else ("months", 12)
    for scale, (name, signal) in zip(setup.scales, signals.items(), strict=True):
        rows.append(
            [
                ui.with_detail(name, scale.describe()),
                with_interval(signal.chance, percent),
                with_interval(signal.lead_years, lambda years: figure(per_year * years, 2)),
                _yearly_change(signal.slope, scale),
            ]
        )
    name, best = max(signals.items(), key=lambda pair: float(pair[1].chance.median))
    unseen = findings.unseen_starts(setup, drawn, fit.cohort)[name]
    extrapolated = (
        f"About {percent(unseen)} of these signals began before the person’s first test, so that is an extrapolation."
    )
    each = ui.card(
        ui.lead(
            f"{name} signals in about {percent(float(best.chance.median))} of cases, beginning "
            f"{figure(per_year * float(best.lead_years.median), 2)} {unit} before diagnosis on average."
        ),
        ui.proviso(fit.pinned) if fit.pinned else None,
        ui.proviso(extrapolated) if unseen > 0.5 else None,
        ui.table(["Marker", "Signals in", f"{unit.capitalize()} before diagnosis", "Typical change in a year"], rows),
        ui.small(
            "With 95% credible intervals. A marker signals when it leaves its baseline in the direction of disease. "
            + fit.limits
        ),
    )
    if len(signals) == 1:
        return each
    by_count, given = findings.together(drawn)
    pairs = [
        [f"If {first} signals", *(UNKNOWN if j == k else percent(share) for k, share in enumerate(given[j]))]
        for j, first in enumerate(signals)
    ]
    return [
        each,
        ui.grid(
            ui.card(
                figures.signal_counts(by_count),
                title="How many markers signal",
                hint="A case in which none does cannot be found by this panel.",
            ),
            ui.card(
                ui.table(["", *signals], pairs),
                title="Which signal together",
                hint="The chance that each other marker signals too.",
            ),
        ),
    ]


def _yearly_change(slope: Band, scale: Scale) -> View:
    """In the lab's direction: a factor on the log scale, and otherwise a difference."""

    def words(change: float) -> str:
        if scale.marker.transform == "log":
            return f"×{figure(float(np.exp(min(change, 700))))}"
        return ("+" if change > 0 else "") + figure(change, 2)

    return with_interval(slope if scale.sign > 0 else Band(-slope.high, -slope.median, -slope.low), words)


def cases(fit: MultimarkerFit, address: Address) -> View:
    hint = "The line is the fitted level, with its 95% credible band. The bars show when the signal may have begun."
    chooser = people.chooser(address, fit.cohort, np.flatnonzero(fit.cohort.is_case))
    everyone = ui.row(ui.quiet_button("Download every case’s posterior", "multimarker-people"))
    return ui.card(ui.live("multimarker-case"), everyone, title="One case at a time", hint=hint, aside=chooser)


def one_case(fit: MultimarkerFit, person: int) -> View:
    if not fit.cohort.is_case[person]:
        raise InputError("This person is not a case. Choose another.")
    plots = []
    for k, name in enumerate(fit.setup.markers):
        fitted = findings.case_fit(fit.setup, fit.posterior, fit.cohort, person, k)
        picture = figures.case_fit(fitted, fit.cohort.alone(person), fit.setup, k)
        plots.append(ui.headed(f"{name}: {estimated_chance(fitted.chance)} likely to have signalled", picture))
    return ui.grid(*plots)


def risk(fit: MultimarkerFit) -> View:
    if (risks := fit.rule.rule.risk(fit.cohort, fit.scores)) is None or not fit.calibration:
        return [
            ui.withheld("Absolute risk is", fit.no_risk_because),
            ui.small("Each visit still has its likelihood ratio."),
        ]
    horizon = fit.setup.horizon
    hint = (
        f"The chance of a diagnosis {within_years(horizon)}, learned from this cohort. It holds for people like these."
    )
    if any(one.slope for one in fit.calibration.levels):
        hint += " The curve is for typical levels: one that lies towards disease adds to the risk, even if steady."
    about = "On the people it was learned from. Freeze the rule to check it on others."
    return ui.grid(
        ui.card(figures.risk_curve(fit.calibration), title="From score to risk", hint=hint),
        calibration_card(fit.cohort, risks, horizon, about),
    )


def checks(fit: MultimarkerFit) -> list[View]:
    setup, cohort, check = fit.setup, fit.cohort, fit.predictive
    rows = []
    for s, statistic in enumerate(STATISTICS):
        seen = [
            ui.tag(figure(one), "warning") if odd else figure(one)
            for one, odd in zip(check.observed[:, s], check.surprising[:, s], strict=True)
        ]
        made = (
            f"{figure(low)} to {figure(high)}"
            for low, high in zip(check.replicated.low[:, s], check.replicated.high[:, s], strict=True)
        )
        rows.append([statistic.name, *map(ui.with_detail, seen, made)])
    hint = (
        f"What the cohort shows, over the 95% predictive interval from {REPLICATES} cohorts that the fit makes. "
        f"{check.surprising.sum()} of {check.surprising.size} lie outside; one in twenty would by chance."
    )
    cards = [
        ui.card(
            ui.table(["On the analysis scale", *setup.markers], rows, folds=len(setup.markers) > 2),
            title="Does the model make data like these?",
            hint=hint,
        )
    ]
    if len(setup.markers) > 1:
        table = findings.control_correlations(setup, cohort)
        lines = [
            [name, *(UNKNOWN if other == name else figure(round(value, 2), 2) for other, value in line.items())]
            for name, line in table.iterrows()
        ]
        about = (
            "The model takes these to be zero. Markers that move together count twice in the score; the risk is "
            "calibrated to allow for that."
        )
        cards.append(ui.card(ui.table(["", *setup.markers], lines), title="Correlations in controls", hint=about))
    return cards
