"""The settings of a natural-history fit, and what it takes from its cohort before it samples."""

from collections.abc import Mapping
from typing import Any, Literal, get_args

import numpy as np
from pydantic import Field, model_validator

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, counted, quoted
from ..base.record import Record
from ..cohort.data import Cohort, Marker
from ..cohort.scale import Scale
from ..mcmc.chains import Sampling
from ..mcmc.priors import Parameter, Variant, parse_priors
from .models import MODELS, ModelName, PriorSet, parameters

USUAL_ORIGIN = 20.0
FEWEST_PEOPLE = 5  # of cases, and of controls
GIVEN_OUTCOMES = (
    "The fit takes each person’s outcome as given, so it does not mistake the share of cases for the population’s."
)


class NaturalHistoryOptions(Sampling):
    """What a fit and a comparison of models share."""

    marker: str | None = Field(None, title="Marker", description="The one to follow, if the cohort has several")
    delayed_entry: bool = Field(True, title="Delayed entry", description="People had to be undiagnosed to join")
    origin: float | None = Field(
        None, ge=0, title="Age at which time starts", description="By default 20, or the youngest age if lower"
    )
    prior_set: PriorSet = Field("default", title="Set of priors", description="Weak and plausible ones, or Inoue’s")
    fewest_people: int = FEWEST_PEOPLE  # no option; settings from release 0.1.0 had no such limit, and keep none

    @model_validator(mode="before")
    @classmethod
    def _read_priors(cls, given: Any) -> Any:
        """The name of a set may stand in place of a priors file."""
        if not (isinstance(given, dict) and (priors := given.get("priors"))):
            return given
        is_set = str(priors) in get_args(PriorSet)
        return given | ({"prior_set": str(priors), "priors": {}} if is_set else {"priors": parse_priors(priors)})


class NaturalHistorySettings(NaturalHistoryOptions):
    kind: Literal["natural-history"] = "natural-history"
    model: ModelName = Field("M7.1", title="Model", description="As numbered in Inoue’s Table 2")
    variant: Variant = "given"  # of the priors, for a check of how much they matter


class LevelCheck(Record):
    """The diagnoses that follow the results of one kind, before the next test; and how many the fit expects."""

    results: str
    observed: int
    expected: float
    verdict: Literal["matches", "too few to tell", "does not match"]


Aspect = Literal["usual", "high", "cases", "residuals", "runs", "scatter"]


class MarkerCheck(Record):
    """A statistic of the cohort's marker, with its median and 95% range in cohorts that the fit makes."""

    aspect: Aspect
    name: str
    at: float = 0.0  # the age, the years before diagnosis or the percentile
    observed: float
    expected: float
    low: float
    high: float


class NaturalHistorySetup(Record):
    kind: Literal["natural-history"] = "natural-history"
    model: ModelName
    scale: Scale
    origin: float
    centre: float  # the log level from which a free marker effect counts
    onset_centre: float = 1.0  # the time at which M1's onset hazard is M0's, whatever its power
    staged: bool
    youngest_age: float
    oldest_age: float
    diagnosis_age: float  # the cases' median, in whole years
    delayed_entry: bool
    withheld_because: str | None  # why onset, detection and all that follows from them are not reported
    given_outcomes: bool = False  # the likelihood is conditioned on who is a case; release 0.1.0 never did that
    simulated: bool = False  # the cohort was
    by_level: tuple[LevelCheck, ...] | None = None  # added after sampling, so that a fit saved without people has it
    marker_checks: tuple[MarkerCheck, ...] = ()  # likewise; they need the parameters that a design may withhold

    def reports(self, name: str) -> bool:
        return not (self.withheld_because and name.startswith(("onset_", "detection_")))

    def theta(self, values: Mapping[str, Floats | float]) -> Floats:
        return MODELS[self.model].theta(values, self.centre, self.onset_centre)

    def times(self, cohort: Cohort) -> tuple[Floats, Floats]:
        """The time of each visit and of each person's end, as age − origin."""
        return cohort.time - cohort.birth[cohort.person] - self.origin, cohort.end - cohort.birth - self.origin


def set_up(settings: NaturalHistorySettings, cohort: Cohort) -> tuple[NaturalHistorySetup, tuple[Parameter, ...]]:
    """Check that the cohort can support the model, and centre the default priors on its controls."""
    check_cohort(cohort, settings.fewest_people)
    scale = Scale.learn(cohort, _marker(settings, cohort))
    values = scale.visit_values(cohort)
    has_course = np.bincount(cohort.person, ~np.isnan(values)) > 1
    _require_enough(
        cohort.is_case[has_course], settings.fewest_people, f" with two or more results of {scale.marker.name}"
    )
    controls = values[~cohort.is_case_visit & ~np.isnan(values)]
    if np.unique(controls).size < 3:
        raise InputError(f"The model needs controls whose {scale.marker.name} varies, to learn its normal course.")
    youngest = float((cohort.time - cohort.birth[cohort.person]).min())
    if settings.origin is not None and settings.origin > youngest:
        raise InputError(
            f"Time cannot start at age {settings.origin:g}: the youngest visit is at {youngest:.1f}.", "origin"
        )
    if settings.model not in offered_models(cohort):
        raise InputError(
            f"Model {settings.model} is about metastasis, and no case has a stage. Choose another, or add stages.",
            "model",
            "stage",
        )
    typical, ages = float(controls.mean()), cohort.end - cohort.birth
    origin = min(USUAL_ORIGIN, youngest) if settings.origin is None else settings.origin
    diagnosis_age = np.ceil(np.median(ages[cohort.is_case]))
    setup = NaturalHistorySetup(
        model=settings.model,
        scale=scale,
        origin=origin,
        centre=typical if settings.prior_set == "default" else 0,
        onset_centre=diagnosis_age - origin if settings.prior_set == "default" else 1,
        staged=cohort.has_stages,
        youngest_age=np.floor(youngest),
        oldest_age=np.ceil(ages.max()),
        diagnosis_age=diagnosis_age,
        delayed_entry=settings.delayed_entry,
        withheld_because=cohort.design.withheld_because,
        simulated=cohort.simulated,
        given_outcomes=bool(cohort.design.withheld_because),
    )
    given = parameters(MODELS[settings.model], setup.staged, settings.prior_set, settings.priors, typical)
    return setup, tuple(one.replace(prior=one.prior.varied(settings.variant)) for one in given)


def offered_models(cohort: Cohort) -> list[ModelName]:
    return [name for name, model in MODELS.items() if cohort.has_stages or not model.needs_stage]


def check_cohort(cohort: Cohort, fewest_people: int = FEWEST_PEOPLE) -> None:
    """Refuse a cohort that no natural-history model can be fitted to."""
    cohort.require_outcomes()
    unknown = np.isnan(cohort.birth)
    if unknown.all():
        raise InputError("The cohort has no ages, and onset is modelled by age. Choose its age column.", "age")
    if unknown.any():
        raise InputError("Someone has no age. Fill it in, or remove the person.", people=cohort.ids[unknown])
    if not cohort.is_case.any():
        raise InputError("The cohort has no cases, so it cannot show when disease starts or how it is found.")
    if cohort.is_case.all():
        raise InputError("The cohort has no controls, so it cannot show the marker's course without disease.")
    _require_enough(cohort.is_case, fewest_people)
    _require_enough(cohort.is_case[np.diff(cohort.first_visit) > 1], fewest_people, " with two or more visits")


def _require_enough(is_case: Bools, fewest: int, which: str = "") -> None:
    """Chains converge on next to no data too, and then give back their priors as if they were findings."""
    for noun, count, unknown in (
        ("case", is_case.sum(), "when disease starts, how fast the marker then grows and how soon it is found"),
        ("control", (~is_case).sum(), "the marker’s course without disease"),
    ):
        if count < fewest:
            raise InputError(
                f"The cohort has only {counted(count, noun)}{which}, and a natural history needs at least {fewest}. "
                f"With fewer, {unknown} would come from the priors more than from the data. Use a larger cohort."
            )


def _marker(settings: NaturalHistorySettings, cohort: Cohort) -> Marker:
    if settings.marker is None and len(cohort.markers) > 1:
        raise InputError(f"This model follows one marker. Choose one of {quoted(cohort.marker_names)}.", "marker")
    marker = cohort.marker(settings.marker or cohort.marker_names[0])
    if marker.falls or (cohort.results[:, cohort.position(marker.name)] < 0).any():
        raise InputError(
            f"This model needs a marker in the lab's units that is positive and rises with disease; “{marker.name}” "
            f"{'falls' if marker.falls else 'has negative values'}. Choose another marker."
        )
    return Marker(name=marker.name, transform="log")
