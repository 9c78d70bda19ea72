"""The multi-marker changepoint model (Tayob, section 3), its settings and its priors.

For each person and marker, with diagnosis at time d:

    y(t) = θ + I·γ·(t − (d − L))⁺ + e        I = 0 in controls
    θ ~ N(baseline_mean, between_variance)    e ~ N(0, within_variance)
    log γ ~ N(log_slope_mean, log_slope_variance)
    L ~ N(lead_mean, lead_variance), cut to (0, max_lead), which each marker has of its own
    P(I₁…I_K) ∝ exp(mrf_intercept·s + mrf_coupling·s(s − 1)/2),  s = ΣI
"""

import math
from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal, Self

import numpy as np
from pydantic import Field, model_validator

from ..base.arrays import Floats
from ..base.errors import InputError, counted
from ..base.record import Record
from ..baseline.reml import fit_reml
from ..cohort.data import Cohort
from ..cohort.scale import Scale
from ..mcmc.chains import Sampling
from ..mcmc.priors import (
    Family,
    Parameter,
    Prior,
    PriorChanges,
    Support,
    Variant,
    by_marker,
    change_priors,
    parse_priors,
    prior,
    split_key,
)
from .limit import LIMITS, best_limit, limit_around, log_evidence

MOST_MARKERS = 10
FEWEST_CASES = 5

# A vector of parameters holds these seven for each marker in turn, then the field's two.
PER_MARKER: dict[str, tuple[Support, Family]] = {
    "baseline_mean": ("real", "normal"),
    "between_variance": ("positive", "inverse_gamma"),
    "within_variance": ("positive", "inverse_gamma"),
    "log_slope_mean": ("real", "normal"),
    "log_slope_variance": ("positive", "inverse_gamma"),
    "lead_mean": ("real", "normal"),
    "lead_variance": ("positive", "inverse_gamma"),
}
FIELD: dict[str, tuple[Support, Family]] = {
    "mrf_intercept": ("real", "beta_on_logistic"),
    "mrf_coupling": ("unit", "beta"),
}
MEANINGS = {
    "baseline_mean": "Typical baseline, of cases and controls",
    "between_variance": "Variance between people",
    "within_variance": "Variance within a person",
    "log_slope_mean": "Speed of the rise: mean of its log",
    "log_slope_variance": "Speed of the rise: variance of its log",
    "lead_mean": "Years of rise before diagnosis: centre",
    "lead_variance": "Years of rise before diagnosis: variance",
    "mrf_intercept": "Log odds of signalling alone",
    "mrf_coupling": "Log odds added for each other signal",
}
_OF_CONTROLS = ("baseline_mean", "between_variance", "within_variance")
WIDTH = len(PER_MARKER)
BASELINE, BETWEEN, WITHIN, SLOPE_MEAN, SLOPE_VARIANCE, LEAD_MEAN, LEAD_VARIANCE = range(WIDTH)


class ChangepointOptions(Sampling):
    """Of the multi-marker model, whether it is fitted for its own sake or as a screening rule."""

    max_lead: float | None = Field(
        None,
        ge=0.1,
        le=30,
        title="Longest lead time, in years",
        description="From the start of a rise to diagnosis; by default the data decide",
    )
    horizon: float = Field(
        1,
        ge=0.1,
        le=10,
        title="Horizon, in years",
        description="How far ahead a rule looks for a diagnosis; any risk is of one within this",
    )

    @model_validator(mode="before")
    @classmethod
    def _read_priors(cls, given: Any) -> Any:
        """A priors file may hold `max_lead`, which gives way to the option. Its lists go under markers' names."""
        if not (isinstance(given, dict) and given.get("priors")):
            return given
        priors = parse_priors(given["priors"])
        in_file = priors.pop("max_lead", None)
        max_lead = in_file if given.get("max_lead") is None else given["max_lead"]
        priors = Sampling(priors=priors).priors
        if isinstance(markers := given.get("markers"), list | tuple) and markers:
            priors = by_marker(priors, dict.fromkeys(PER_MARKER, markers))
        return given | {"priors": priors, "max_lead": max_lead}


class MultimarkerSettings(ChangepointOptions):
    kind: Literal["multimarker"] = "multimarker"
    markers: tuple[str, ...] = Field((), title="Markers", description="By default, all")
    variant: Variant = "given"  # of the priors on the changepoints, for a check of how much they matter


class MultimarkerSetup(Record):
    """What a fit takes from its training cohort before it samples."""

    kind: Literal["multimarker"] = "multimarker"
    scales: tuple[Scale, ...] = Field(min_length=1, max_length=MOST_MARKERS)
    max_leads: tuple[Annotated[float, Field(ge=0.1, le=30)], ...]  # for each marker
    horizon: float = Field(ge=0.1, le=10)
    cases: int = Field(gt=0)

    @model_validator(mode="after")
    def _limits_fit_the_markers(self) -> Self:
        """Kernels check no bounds, and a setup can come from a file."""
        if len(self.max_leads) != len(self.scales):
            raise InputError("Its lead times do not fit its markers.")
        return self

    @property
    def markers(self) -> tuple[str, ...]:
        return tuple(scale.marker.name for scale in self.scales)

    @property
    def max_lead(self) -> float:
        """The longest that any marker's rise may last."""
        return max(self.max_leads)

    def reports(self, name: str) -> bool:
        """No study design withholds a parameter of this model."""
        return True

    def values(self, cohort: Cohort) -> Floats:
        """(markers, visits), on the analysis scales."""
        return np.stack([scale.visit_values(cohort) for scale in self.scales])

    def vectors(self, draws: Mapping[str, Floats]) -> Floats:
        """Named draws as (draws, slots), laid out as the kernels read them."""
        columns = [draws[f"{name}[{marker}]"] for marker in self.markers for name in PER_MARKER]
        return np.column_stack([*columns, *(draws.get(name, np.zeros(len(columns[0]))) for name in FIELD)]) * self.signs

    @property
    def signs(self) -> Floats:
        """For each slot: the kernels see a falling marker upside down, but users see its baseline as it is."""
        signs = np.ones(len(self.scales) * WIDTH + len(FIELD))
        signs[BASELINE : -len(FIELD) : WIDTH] = [scale.sign for scale in self.scales]
        return signs


def set_up(settings: MultimarkerSettings, cohort: Cohort) -> tuple[MultimarkerSetup, tuple[Parameter, ...]]:
    """The setup, and the parameters with the priors that the settings ask for."""
    setup, defaults = set_up_defaults(settings, cohort)
    families = {name: [family] for name, (_, family) in (PER_MARKER | FIELD).items()}
    return setup, tuple(
        one if one.name in _OF_CONTROLS else one.replace(prior=one.prior.varied(settings.variant))
        for one in change_priors(defaults, _changes(settings, cohort), families)
    )


def set_up_defaults(settings: MultimarkerSettings, cohort: Cohort) -> tuple[MultimarkerSetup, tuple[Parameter, ...]]:
    """Check that the cohort can support the model, and scale the default priors to its controls and lead times."""
    cohort.require_outcomes()
    names = settings.markers or cohort.marker_names
    if len(names) > MOST_MARKERS:
        raise InputError(
            f"The multi-marker model takes up to {MOST_MARKERS} markers, not {len(names)}. Choose fewer.", "markers"
        )
    if not cohort.is_case.any():
        raise InputError("The cohort has no cases, and this model learns from how markers rise in cases. Use PEB.")
    scales = tuple(Scale.learn(cohort, cohort.marker(name)) for name in names)
    changes, max_leads, defaults = _changes(settings, cohort), [], []
    for scale in scales:
        name, values = scale.marker.name, scale.visit_values(cohort)
        limits = _with_enough_cases(_allowed_limits(settings.max_lead, changes, name), cohort, values, name)
        controls = cohort.is_control_visit & ~np.isnan(values)
        (mean,), between, within = fit_reml(
            values[controls], np.empty((controls.sum(), 0)), cohort.person[controls], name
        )
        max_leads.append(_chosen_limit(limits, cohort, values, (float(mean), float(between), float(within))))
        defaults += _parameters(PER_MARKER, _marker_priors(scale.sign * mean, between, within, max_leads[-1]), name)
    defaults += _parameters(FIELD, _field_priors(len(names)), None)
    setup = MultimarkerSetup(scales=scales, max_leads=max_leads, horizon=settings.horizon, cases=cohort.counts["cases"])
    return setup, tuple(defaults)


def _changes(settings: MultimarkerSettings, cohort: Cohort) -> PriorChanges:
    changes: PriorChanges = {}
    for key, change in settings.replace(markers=settings.markers or cohort.marker_names).priors.items():
        name, marker = split_key(key)  # a marker of the cohort that is left out of this fit is passed over
        changes[key if marker is None else f"{name}[{cohort.marker(marker).name}]"] = change
    return changes


def _allowed_limits(max_lead: float | None, changes: PriorChanges, name: str) -> Sequence[float]:
    """A prior on the centre of the lead times is of a cut normal, so the data must not move the cut under it."""
    if max_lead is not None:
        return [max_lead]
    centre = (changes.get("lead_mean", {}) | changes.get(f"lead_mean[{name}]", {})).get("mean")
    return [limit_around(centre)] if isinstance(centre, float) else LIMITS


def _with_enough_cases(limits: Sequence[float], cohort: Cohort, values: Floats, name: str) -> list[float]:
    seen = cohort.is_case_visit & ~np.isnan(values)
    cases = {limit: len(np.unique(cohort.person[seen & (cohort.lag < limit)])) for limit in limits}
    if cases[limits[-1]] < FEWEST_CASES:
        when = f"in the {limits[0]:g} years before diagnosis " if len(limits) == 1 else ""
        longer = ", allow a longer lead time," if len(limits) == 1 else ","
        raise InputError(
            f"Too few cases to learn from: {name} was measured {when}in {counted(cases[limits[-1]], 'case')}, and the "
            f"model needs {FEWEST_CASES}. Leave the marker out{longer} or use PEB, which needs no cases."
        )
    return [limit for limit in limits if cases[limit] >= FEWEST_CASES]


def _chosen_limit(limits: list[float], cohort: Cohort, values: Floats, baseline: tuple[float, float, float]) -> float:
    def of_rise(limit: float) -> list[Parameter]:
        return _parameters(PER_MARKER, _marker_priors(*baseline, limit), None)[SLOPE_MEAN:]

    return limits[0] if len(limits) == 1 else best_limit(log_evidence(cohort, values, baseline, of_rise, limits))


def _parameters(
    names: dict[str, tuple[Support, Family]], priors: Sequence[Prior], marker: str | None
) -> list[Parameter]:
    return [
        Parameter(name=name, marker=marker, support=names[name][0], prior=one)
        for name, one in zip(names, priors, strict=False)
    ]


def _marker_priors(mean: float, between: float, within: float, max_lead: float) -> list[Prior]:
    """Weak priors in the controls' own units. The typical rise is three within-person SDs in half of `max_lead`."""
    total = between + within
    return [
        prior("normal", mean, 4 * total),
        prior("inverse_gamma", 1, 0.1 * total),
        prior("inverse_gamma", 1, 0.5 * within),
        prior("normal", math.log(3 * math.sqrt(within) / (max_lead / 2)), 1),
        prior("inverse_gamma", 2, 0.3),
        prior("normal", max_lead / 2, (max_lead / 4) ** 2),
        prior("inverse_gamma", 3, 2 * (max_lead / 3) ** 2),
    ]


def _field_priors(markers: int) -> list[Prior]:
    """The coupling's mean is 0.5/(K − 1), or a large panel would be assumed to signal all at once."""
    coupling = [prior("beta", 2, 4 * (markers - 1) - 2)] if markers > 1 else []
    return [prior("beta_on_logistic", 2, 2), *coupling]
