"""Whether a natural-history model fits its cohort."""

from dash import html

from sojourn.engine.analyses.natural_history import NaturalHistoryFit
from sojourn.engine.base.words import figure, percent
from sojourn.engine.figures import history_checks as figures
from sojourn.engine.figures.natural_history import incidence
from sojourn.engine.mcmc.predictive import REPLICATES
from sojourn.engine.natural_history.by_level import HIGH, RAISED
from sojourn.engine.natural_history.predictive import is_outside

from ..shared import ui
from ..shared.ui import View


def checks(fit: NaturalHistoryFit) -> list[View]:
    return [*_marker(fit), *([] if fit.setup.withheld_because else _diagnoses(fit))]


def _marker(fit: NaturalHistoryFit) -> list[View]:
    if not (found := fit.predictive):
        return [ui.notice("This fit is from an earlier release, which did not check the marker. Start a new fit.")]
    odd = sum(map(is_outside, found))
    rows = [
        [
            one.name,
            ui.tag(figure(one.observed, 3), "warning") if is_outside(one) else figure(one.observed, 3),
            f"{figure(one.low, 3)} to {figure(one.high, 3)}",
        ]
        for one in found
    ]
    plots = {
        "Controls, by age": figures.by_age(found, fit.marker),
        "Cases, before diagnosis": figures.before_diagnosis(found, fit.marker),
        "Residuals about each control’s own line": figures.residuals(found),
    }
    return [
        ui.card(
            html.P(
                f"{odd} of {len(found)} checks {'lies' if odd == 1 else 'lie'} outside the model’s range; "
                "one in twenty would by chance."
            ),
            ui.grid(*(ui.headed(title, plot) for title, plot in plots.items() if plot.content["data"])),
            ui.table(["", "Cohort", "Model’s range"], rows),
            title=f"Does the model make {fit.marker} results like these?",
            hint=f"The cohort, against the 95% range of {REPLICATES} cohorts that the fit makes for the same visits "
            "and outcomes. Residuals are on the log scale.",
        )
    ]


def _diagnoses(fit: NaturalHistoryFit) -> list[View]:
    hint = "The cohort’s diagnoses, with 95% confidence intervals, against the fit’s, with its 95% credible band."
    by_age = ui.card(incidence(fit.incidence), title="Does the fit give the cohort’s incidence?", hint=hint)
    rows = [
        [one.results.capitalize(), f"{one.observed:,}", figure(one.expected, 2), one.verdict.capitalize()]
        for one in fit.level_checks
    ]
    because = fit.chances_withheld_because
    by_level = ui.card(
        ui.withheld("Each person’s chance is", because) if because else None,
        ui.table(["Diagnoses after", "Observed", "Expected", ""], rows),
        title="Does it hold at high levels too?",
        hint=f"Diagnoses before the next test. A raised result is above those of {percent(RAISED)} of people that age "
        f"with no disease, and a high one above {percent(HIGH)}.",
    )
    return [by_age, by_level]
