"""The rule as it was fitted, and whether PEB's model suits the controls."""

from scipy import special

from sojourn.engine.analyses.baselines import compare_baselines, fitted_peb, which_fits
from sojourn.engine.analyses.study import Study
from sojourn.engine.base.words import figure, percent, rate
from sojourn.engine.baseline.moving import BASELINES
from sojourn.engine.figures import screening as figures
from sojourn.engine.screening.rules import PebRule, Rule, RuleSettings

from ..shared import ui
from ..shared.ui import View
from .tables import (
    rate_cell,
)

_PARAMETERS = {
    "mean": "Mean",
    "intercept": "Intercept",
    "residual_sd": "Residual SD",
    "between": "Variance between people",
    "within": "Variance within a person",
    "drift": "Drift in a year: mean",
    "drift_variance": "Drift in a year: variance",
    "drift_covariance": "Its covariance with the first level",
    "serial_variance": "Serial variance",
    "range_years": "Its range, in years",
}


def checks(study: Study) -> View:
    rule = next((one for one in study.pair if issubclass(one.rule, PebRule)), study.rule)
    others = [_coefficients(study, one) for one in study.pair if not issubclass(one.rule, PebRule)]
    if not (fitted := fitted_peb(study, rule)):
        return [*others, ui.on_screen(ui.notice("Choose a PEB rule to see checks of its model of the controls."))]
    cards = [
        _baselines(study, rule),
        _variances(fitted),
        *others,
        ui.card(
            figures.by_ratio(study.by_ratio(rule), study.settings.fpr, fitted.baselines[0].variances.ratio),
            title="Does the ratio matter?",
            hint="The total variance stays as fitted. A flat curve means that a rough ratio will do.",
        ),
    ]
    return [*cards, _normality(study, rule)] if len(fitted.baselines) == 1 else cards


def _baselines(study: Study, rule: RuleSettings) -> View:
    fits = compare_baselines(study, rule)
    own = fits.values()
    rows: list[list[View]] = [
        [f"REML log likelihood, {marker}", *(_signed(fit.likelihoods[marker].reml) for fit in own)]
        for marker in fits[rule.baseline].likelihoods
    ]
    rows.append(["BIC; lower is better", *(_signed(fit.bic) for fit in own)])
    rates = [
        [f"{groups[0].factor}: {groups[0].name}", *(rate_cell(group.fpr) for group in groups)]
        for groups in zip(*(fit.false_positives for fit in own), strict=True)
    ]
    names = [BASELINES[name] for name in fits]
    return ui.card(
        ui.proviso(which_fits(fits, rule.baseline)),
        ui.table(["Fit", *names], rows),
        ui.table(["False positives", *names], rates),
        ui.small(
            f"Under a true baseline, every group has about {rate(study.settings.fpr)} false positives. It need not "
            "find more cancers: a personal drift absorbs a slow rise. REML cannot compare a drift with the others, "
            "and BIC can."
        ),
        title="Which baseline fits?",
        hint=f"{rule.label}, fitted and judged on all of this cohort’s controls, so its rates can differ from those "
        "by subgroup.",
    )


def _signed(value: float) -> str:
    return f"{value:,.1f}".replace("-", "−")


def _variances(fitted: PebRule) -> View:
    each = [one.parameters() for one in fitted.baselines]
    rows = [[_named(name), *(figure(one[name], 4) for one in each)] for name in each[0]]
    rows.append(["Ratio, between ÷ within", *(figure(one.variances.ratio) for one in fitted.baselines)])
    names = [
        ui.with_detail(one.name, one.scales[0].describe()) if one.weights == (1,) else one.name
        for one in fitted.baselines
    ]
    return ui.card(
        ui.table(["Parameter", *names], rows),
        title="The controls’ mean and variances",
        hint="Fitted on all of this cohort’s controls, on the analysis scale.",
    )


def _named(parameter: str) -> str:
    """`slope[age]` becomes `Slope, age`."""
    kind, _, subject = parameter.removesuffix("]").partition("[")
    return f"{kind.capitalize()}, {subject}" if subject else _PARAMETERS.get(kind, kind)


def _coefficients(study: Study, rule: RuleSettings) -> View:
    if rule.rule.parameters is Rule.parameters:
        return None
    rows = [[_named(name), figure(value, 4)] for name, value in study.whole(rule).parameters().items()]
    hint = f"On all of this cohort. {rule.rule.parameters_are}"
    return ui.card(ui.table(["Parameter", "Estimate"], rows), title=f"{rule.label}, as fitted", hint=hint)


def _normality(study: Study, rule: RuleSettings) -> View:
    scores, fpr = study.judge(rule).evaluation.controls, study.settings.fpr
    summary = (
        f"Mean {figure(round(scores.mean(), 3), 2)} and SD {figure(scores.std(), 3)}, where the model expects 0 and 1."
        " A threshold from the normal curve, set for "
        f"{rate(fpr)}, would flag {percent((scores > -special.ndtri(fpr)).mean(), 1)} of control tests."
    )
    return ui.card(figures.z_scores(scores), title="Are the controls’ scores normal?", hint=summary)
