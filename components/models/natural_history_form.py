"""The settings that a natural-history fit and a comparison of models share."""

import dash_mantine_components as dmc

from sojourn.engine.base.errors import InputError
from sojourn.engine.mcmc.chains import Sampling
from sojourn.engine.natural_history.models import MODELS
from sojourn.engine.natural_history.setup import NaturalHistorySettings, check_cohort, offered_models
from sojourn.engine.workspace.records import StoredCohort

from ..shared import ui, visitor
from ..shared.choose_cohort import example_button
from ..shared.ui import View
from .form import FitForm, Values

FIELDS = {"marker": "value", "prior_set": "value", "delayed_entry": "checked", "origin": "value"}
PRIOR_SETS = {"default": "Default: weak and plausible", "paper": "Inoue’s, for comparison"}


def settings(values: Values, sampling: Sampling, priors: Values) -> NaturalHistorySettings:
    given = {name: ui.given(values[name]) for name in (*FIELDS, "model") if name in values}
    return NaturalHistorySettings(**given, priors=priors, sampling=sampling)


def unusual(settings: NaturalHistorySettings) -> str:
    """For the end of a job's name: the choices that move its results most."""
    choices = {
        "Inoue’s priors": settings.prior_set == "paper",
        "edited priors": settings.priors,
        "no delayed entry": not settings.delayed_entry,
    }
    return "".join(f", {name}" for name, is_made in choices.items() if is_made)


def unsuitable(cohort: StoredCohort, path: str) -> View:
    """Why the cohort cannot be fitted; None if it can."""
    try:
        check_cohort(visitor.cohort(cohort.id))
    except InputError as error:
        return ui.empty(
            "This cohort cannot show a natural history",
            ui.plainly(error),
            example_button("Use the simulated prostate cohort", "prostate", path, primary=True),
            ui.link_button("Look at this cohort", ui.href("/cohorts", cohort=cohort.id)),
        )
    return None


def model_names(cohort: StoredCohort) -> dict[str, str]:
    return {name: f"{name}: {MODELS[name].summary}" for name in offered_models(visitor.cohort(cohort.id))}


def controls(form: FitForm, cohort: StoredCohort, last: NaturalHistorySettings, action: str, model: View) -> list[View]:
    names = [marker.name for marker in cohort.markers]
    more = [
        dmc.Switch(
            id=form.id("delayed_entry"),
            label="Delayed entry",
            checked=last.delayed_entry,
            description="People had to be undiagnosed to join",
        ),
        ui.number(
            form.id("origin"),
            "Age at which time starts",
            last.origin,
            placeholder="20, or the youngest",
            debounce=False,
        ),
        ui.select(form.id("prior_set"), "Priors", PRIOR_SETS, last.prior_set),
    ]
    marker = ui.select(form.id("marker"), "Marker", names, last.marker or names[0])
    return form.controls(cohort.id, last, action, [marker, model], more, [])
