"""What a natural-history fit says."""

from collections.abc import Callable

import numpy as np

from engine.natural_history import curves
from engine.natural_history.curves import Band
from engine.natural_history.lives import Disease
from engine.natural_history.setup import NaturalHistorySetup
from engine.words import figure, percent
from engine.workspace.records import Job

from . import ui, visitor
from .figures import natural_history as figures
from .ui import View

DRAWS = 200


def _tile(band: Band, name: str, words: Callable[[float], str]) -> tuple[str, str, str]:
    return words(float(band.median)), name, f"{words(float(band.low))} to {words(float(band.high))}"


def _course(job_id: str) -> View:
    fit, job = visitor.fit(job_id), visitor.workspace().get(Job, job_id)
    setup = fit.setup
    assert isinstance(setup, NaturalHistorySetup)
    marker, age = setup.scale.marker.name, setup.diagnosis_age
    before, after = curves.median_growth(setup, fit.posterior, DRAWS)
    growth = [
        _tile(before, "yearly growth before onset", lambda x: percent(x, 1)),
        _tile(after, "yearly growth after onset", percent),
    ]
    rise = f"{marker} typically grows by {growth[0][0]} a year before onset, and by {growth[1][0]} a year after it."
    intervals = ui.small("Posterior medians, with 95% credible intervals.")
    if setup.withheld_because:
        reason = ui.withheld("Onset, the silent period and overdiagnosis are", setup.withheld_because)
        return [ui.card(ui.lead(rise), ui.stats(*growth), intervals), reason]
    disease = Disease.fitted(setup, fit.posterior, DRAWS)
    onset = _tile(
        Band(*(part[0] for part in curves.onset_by_age(disease, np.array([age])))),
        f"have an onset by age {age:g}",
        percent,
    )
    silent = curves.mean_sojourn_years(disease, age)
    sojourn = _tile(silent, "years from onset to diagnosis", lambda x: figure(x, 2))
    ages, years = (
        np.linspace(setup.origin, setup.oldest_age, 60),
        np.linspace(0, np.ceil(np.minimum(3 * silent.median, 60)), 31),
    )
    return [
        ui.card(
            ui.lead(
                f"By age {age:g}, the disease has begun in about {onset[0]} of people. It then stays silent for "
                f"{sojourn[0]} years on average. {rise}"
            ),
            ui.stats(onset, sojourn, *growth),
            intervals,
            ui.row(
                ui.link_button(
                    "See overdiagnosis under this fit", ui.href("/overdiagnosis", cohort=job.cohort_id, fit=job_id)
                )
            ),
        ),
        ui.grid(
            ui.card(
                figures.share_curve(
                    "onset-curve", ages, curves.onset_by_age(disease, ages), "Age", "Disease has begun"
                ),
                title="Onset by age",
                hint="Diagnosed or not, if no one died of anything else.",
            ),
            ui.card(
                figures.share_curve(
                    "detection-curve",
                    years,
                    curves.undiagnosed_after_onset(disease, age, years),
                    "Years since onset",
                    "Still undiagnosed",
                ),
                title="Detection after onset",
                hint=f"Without screening, for an onset at age {age:g}.",
            ),
        ),
    ]


TABS: dict[str, tuple[str, Callable[[str], View]]] = {"course": ("Course of the disease", _course)}
