"""What a natural-history fit says about the population."""

from collections.abc import Callable

import numpy as np
from dash import html

from sojourn.engine.analyses.natural_history import NaturalHistoryFit
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, percent
from sojourn.engine.cohort.data import Cohort
from sojourn.engine.figures import natural_history as figures
from sojourn.engine.mcmc.band import Band
from sojourn.engine.natural_history import curves
from sojourn.engine.natural_history.setup import (
    GIVEN_OUTCOMES,
    NaturalHistoryOptions,
    check_cohort,
)

from ..shared import controls, ui
from ..shared.address import Address
from ..shared.choose_cohort import example_button
from ..shared.ui import View
from .posterior import in_words

HEADLINE_DRAWS = 2_000  # the ends of a printed interval need more than a band does
PRIOR_SETS = {"default": "Default: weak and plausible", "paper": "Inoue’s, for comparison"}
_FACE_VALUE = "this fit is from an earlier release, in which the share of cases distorted it. Start a new fit"
_PAPER_PRIORS = " Inoue’s priors force large differences between people, which can bias these results."


def _tile(band: Band, name: str, words: Callable[[float], str]) -> tuple[str, str, str]:
    median, interval = in_words(band, words)
    return median, name, interval


def course(fit: NaturalHistoryFit, *actions: View) -> View:
    setup, posterior = fit.setup, fit.posterior
    marker, age = setup.scale.marker.name, setup.diagnosis_age
    before, after = curves.median_growth(setup, posterior, HEADLINE_DRAWS)
    growth = [
        _tile(before, "yearly growth before onset", lambda x: percent(x, 1)),
        _tile(after, "yearly growth after onset", percent),
    ]
    rise = f"{marker} typically grows by {growth[0][0]} a year before onset, and by {growth[1][0]} a year after it."
    passes = " The model passes its checks against this cohort." if fit.predictive and not fit.misfit else None
    is_paper = fit.settings.prior_set == "paper"
    intervals = ui.proviso("Posterior medians, with 95% credible intervals." + _PAPER_PRIORS * is_paper)
    if setup.withheld_because:
        reason = ui.withheld("Onset, the sojourn time and overdiagnosis are", setup.withheld_because)
        if not setup.given_outcomes:
            return [ui.withheld("Growth is", _FACE_VALUE), reason]
        return [ui.card(ui.lead(rise, passes), ui.stats(*growth), intervals, ui.small(GIVEN_OUTCOMES)), reason]
    disease, finer = fit.disease(), fit.disease(HEADLINE_DRAWS)
    onset = _tile(curves.onset_by_age(finer, np.array([age])).at(0), f"have an onset by age {age:g}", percent)
    silent, (brief, long) = curves.sojourn_years(disease, age)
    sojourn = _tile(silent, "years’ mean sojourn time", lambda x: figure(x, 2))
    return [
        ui.card(
            ui.lead(
                f"By age {age:g}, the disease has begun in about ",
                html.B(onset[0]),
                " of people. It then stays silent for ",
                html.B(f"{sojourn[0]} years"),
                " on average.",
                passes,
            ),
            ui.stats(onset, sojourn, *growth),
            intervals,
            ui.proviso("Each person’s chance is withheld; see the checks.") if fit.chances_withheld_because else None,
            ui.small(
                f"Growth is that of {marker} in a typical person. From one cancer to another, 95% of "
                f"sojourn times lie between {figure(brief, 2)} and {figure(long, 2)} years."
            ),
            ui.row(*actions) if actions else None,
        ),
        ui.grid(
            ui.card(
                figures.onset_curve(disease, setup),
                title="Onset by age",
                hint="Diagnosed or not, if no one died of anything else. With the 95% credible band.",
            ),
            ui.card(
                figures.detection_curve(disease, age),
                title="Detection after onset",
                hint=f"Without screening, for an onset at age {age:g}. With the 95% credible band.",
            ),
        ),
    ]


def spread(fit: NaturalHistoryFit, address: Address) -> View:
    setup, (onset_age, growth) = fit.setup, _typical(fit, address)
    first, last = max(int(np.ceil(setup.origin)) + 1, int(setup.youngest_age)), int(setup.oldest_age) + 1
    marks: dict[float, str] = {age: str(age) for age in (first, (first + last) // 2, last)}
    sliders = ui.grid(
        ui.slider(address.id("onset_age"), "Age at onset", onset_age, marks, 1),
        ui.slider(address.id("growth"), "Growth after onset", growth, {0.25: "×¼", 1: "typical", 2: "×2"}, 0.05),
    )
    at_onset, at_spread = curves.levels(fit.disease(), setup.oldest_age)
    levels = {"At onset": at_onset} | ({"At metastasis": at_spread} if setup.staged and len(at_spread) > 100 else {})
    summary = [[name, *map(figure, np.quantile(values, [0.5, 0.025, 0.975]))] for name, values in levels.items()]
    return [
        ui.card(
            sliders,
            ui.live("natural-history-typical"),
            title="One typical person, never diagnosed",
            hint="With 95% credible bands (Inoue’s Figure 6).",
        ),
        ui.card(
            figures.levels(levels, setup.scale.marker.name),
            ui.table(["", "Median", "2.5% are below", "2.5% are above"], summary),
            title=f"The level of {setup.scale.marker.name} when things happen",
            hint=f"Its true level, across the people to whom this happens by age {setup.oldest_age:g}.",
        ),
    ]


def _typical(fit: NaturalHistoryFit, address: Address) -> tuple[float, float]:
    age = np.clip(address.number("onset_age", fit.setup.diagnosis_age), fit.setup.origin, fit.setup.oldest_age + 1)
    return float(age), float(np.clip(address.number("growth", 1), 0.25, 2))


def typical(fit: NaturalHistoryFit, address: Address) -> View:
    setup, years, (onset_age, growth) = fit.setup, np.arange(-5, 15.1, 0.5), _typical(fit, address)
    level, chance = curves.typical_course(fit.disease(), onset_age, growth, onset_age + years)
    (marker, five, ten), plot = (setup.scale.marker.name, *np.searchsorted(years, [5, 10])), figures.level_curve
    sentence = (
        f"Five years after an onset at {onset_age:g}, {marker} is {figure(level.median[five])}, and after ten it is "
        f"{figure(level.median[ten])}."
    )
    plots = [plot(onset_age + years, level, marker, onset_age)]
    if setup.staged:
        sentence += (
            f" The chance of metastasis by then is {percent(chance.median[five])} and {percent(chance.median[ten])}."
        )
        plots.append(
            figures.share_curves("spread-curve", onset_age + years, {"Median": chance}, "Age", "Chance of metastasis")
        )
    return [
        html.P(sentence),
        ui.grid(*plots),
        None if setup.staged else ui.withheld("Metastasis is", "no case has a stage"),
    ]


def unsuitable(cohort: Cohort, path: str) -> View:
    """Why the cohort cannot be fitted; None if it can."""
    try:
        check_cohort(cohort, fewest_people=0)  # a small one is refused at the start, and may have fits from before
    except InputError as error:
        return ui.empty(
            "This cohort cannot show a natural history",
            error.worded(),
            example_button("Use the simulated prostate cohort", "prostate", path, primary=True),
            ui.link_button("Look at this cohort", "/cohorts"),
        )
    return None


def marker(address: Address, usual: NaturalHistoryOptions, cohort: Cohort) -> View:
    """The model needs one, so where there are several the first is written into the address."""
    if len(cohort.markers) > 1 and not (usual.marker or address.get("marker")):
        address.pin(marker=cohort.marker_names[0])
    usual = usual.replace(marker=usual.marker or cohort.marker_names[0])
    return controls.option(address, usual, "marker", cohort.marker_names, description=None)
