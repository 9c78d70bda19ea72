"""What a natural-history fit says about the population."""

from collections.abc import Callable

import numpy as np
from dash import MATCH, Input, Output, callback, ctx, html

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, percent
from sojourn.engine.figures import natural_history as figures
from sojourn.engine.mcmc.band import Band
from sojourn.engine.mcmc.chains import Posterior
from sojourn.engine.natural_history import curves
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.natural_history.setup import NaturalHistorySettings, NaturalHistorySetup
from sojourn.engine.workspace.records import Job

from ..shared import ui, visitor
from ..shared.ui import View
from .posterior import in_words

DRAWS, HEADLINE_DRAWS = 200, 2_000  # the ends of a printed interval need more than a band does
_PAPER_PRIORS = " Inoue’s priors force large differences between people, which can bias these results."


def fitted(job_id: str) -> tuple[NaturalHistorySetup, Posterior]:
    fit = visitor.fit(job_id)
    if not isinstance(fit.setup, NaturalHistorySetup):
        raise InputError("This is not a natural-history fit.")
    return fit.setup, fit.posterior


def disease_of(job_id: str, draws: int = DRAWS) -> Disease:
    return Disease.fitted(*fitted(job_id), draws)


def _tile(band: Band, name: str, words: Callable[[float], str]) -> tuple[str, str, str]:
    median, interval = in_words(band, words)
    return median, name, interval


def course(job: Job) -> View:
    setup, posterior = fitted(job.id)
    marker, age = setup.scale.marker.name, setup.diagnosis_age
    before, after = curves.median_growth(setup, posterior, HEADLINE_DRAWS)
    growth = [
        _tile(before, "yearly growth before onset", lambda x: percent(x, 1)),
        _tile(after, "yearly growth after onset", percent),
    ]
    rise = f"{marker} typically grows by {growth[0][0]} a year before onset, and by {growth[1][0]} a year after it."
    is_paper = isinstance(job.settings, NaturalHistorySettings) and job.settings.prior_set == "paper"
    intervals = ui.proviso("Posterior medians, with 95% credible intervals." + _PAPER_PRIORS * is_paper)
    if setup.withheld_because:
        reason = ui.withheld("Onset, the sojourn time and overdiagnosis are", setup.withheld_because)
        return [ui.card(ui.lead(rise), ui.stats(*growth), intervals), reason]
    disease, finer = disease_of(job.id), disease_of(job.id, HEADLINE_DRAWS)
    onset = _tile(curves.onset_by_age(finer, np.array([age])).at(0), f"have an onset by age {age:g}", percent)
    silent, (brief, long) = curves.sojourn_years(disease, age)
    sojourn = _tile(silent, "years’ mean sojourn time", lambda x: figure(x, 2))
    ages, years = np.linspace(setup.origin, setup.oldest_age, 60), np.linspace(0, np.ceil(min(long, 60)), 31)
    return [
        ui.card(
            ui.lead(
                f"By age {age:g}, the disease has begun in about ",
                html.B(onset[0]),
                " of people. It then stays silent for ",
                html.B(f"{sojourn[0]} years"),
                " on average.",
            ),
            ui.stats(onset, sojourn, *growth),
            intervals,
            ui.small(
                f"Growth is that of {marker} in a typical person. From one cancer to another, 95% of "
                f"sojourn times lie between {figure(brief, 2)} and {figure(long, 2)} years."
            ),
            ui.row(
                ui.link_button(
                    "See overdiagnosis under this fit", ui.href("/overdiagnosis", cohort=job.cohort_id, fit=job.id)
                )
            ),
        ),
        ui.grid(
            ui.card(
                figures.share_curves(
                    "onset-curve", ages, {"Median": curves.onset_by_age(disease, ages)}, "Age", "Disease has begun"
                ),
                title="Onset by age",
                hint="Diagnosed or not, if no one died of anything else. With the 95% credible band.",
            ),
            ui.card(
                figures.share_curves(
                    "detection-curve",
                    years,
                    {"Median": curves.undiagnosed_after_onset(disease, age, years)},
                    "Years since onset",
                    "Still undiagnosed",
                ),
                title="Detection after onset",
                hint=f"Without screening, for an onset at age {age:g}. With the 95% credible band.",
            ),
        ),
    ]


def spread(job: Job) -> View:
    setup, _ = fitted(job.id)
    first, last = max(int(np.ceil(setup.origin)) + 1, int(setup.youngest_age)), int(setup.oldest_age) + 1
    marks: dict[float, str] = {age: str(age) for age in (first, (first + last) // 2, last)}
    sliders = ui.grid(
        ui.slider({"type": "typical-onset", "job": job.id}, "Age at onset", setup.diagnosis_age, marks, 1),
        ui.slider(
            {"type": "typical-growth", "job": job.id},
            "Growth after onset",
            1,
            {0.25: "×¼", 1: "typical", 2: "×2"},
            0.05,
        ),
    )
    at_onset, at_spread = curves.levels(disease_of(job.id), setup.oldest_age)
    levels = {"At onset": at_onset} | ({"At metastasis": at_spread} if setup.staged and len(at_spread) > 100 else {})
    summary = [[name, *map(figure, np.quantile(values, [0.5, 0.025, 0.975]))] for name, values in levels.items()]
    return [
        ui.card(
            sliders,
            ui.live({"type": "typical-course", "job": job.id}),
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


@callback(
    Output({"type": "typical-course", "job": MATCH}, "children"),
    Input({"type": "typical-onset", "job": MATCH}, "value"),
    Input({"type": "typical-growth", "job": MATCH}, "value"),
)
def show_typical(onset_age: float, growth: float) -> View:
    id = ctx.outputs_list["id"]["job"]
    setup, years = fitted(id)[0], np.arange(-5, 15.1, 0.5)
    level, chance = curves.typical_course(disease_of(id), onset_age, growth, onset_age + years)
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


def incidence(job: Job) -> View:
    if fitted(job.id)[0].withheld_because:
        return None
    found = curves.incidence(disease_of(job.id), visitor.cohort(job.cohort_id))
    hint = "The cohort’s diagnoses, with 95% confidence intervals, against the fit’s, with its 95% credible band."
    return ui.card(figures.incidence(found), title="Does the fit give the cohort’s incidence?", hint=hint)
