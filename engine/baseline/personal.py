"""One patient's personal thresholds, from a description of the marker in cancer-free people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np
from pydantic import Field
from scipy import special

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, some
from ..base.record import Record
from ..cohort.data import Marker, Transform
from ..cohort.scale import Scale
from .peb import Variances, histories


class Reference(Record):
    """A marker in cancer-free people. The mean and the variances are on `scale`, before any change of sign."""

    scale: Scale
    mean: float = Field(title="Mean")
    variances: Variances

    @classmethod
    def of(cls, mean: float, between: float, within: float, transform: Transform, falls: bool = False) -> "Reference":
        scale = Scale(marker=Marker(name="result", transform=transform, falls=falls))
        return cls(scale=scale, mean=mean, variances=Variances(between=between, within=within))

    @classmethod
    def from_cvs(
        cls, median: float, between_cv: float, within_cv: float, analytical_cv: float = 0, falls: bool = False
    ) -> "Reference":
        """From coefficients of variation, as fractions. A lognormal with a CV of c has a log variance of ln(1 + c²)."""
        if median <= 0 or min(between_cv, within_cv, analytical_cv) < 0 or within_cv + analytical_cv == 0:
            raise InputError(
                "The typical level and the within-person CV must be above zero, and no CV can be negative."
            )
        within = math.log1p(within_cv**2) + math.log1p(analytical_cv**2)
        return cls.of(math.log(median), math.log1p(between_cv**2), within, "log", falls)


class MarkerPreset(NamedTuple):
    name: str
    unit: str
    reference: Reference
    published: str
    assumed: str


_HALT_C = "people with cirrhosis in the HALT-C trial (Tayob, doi 10.3233/CBM-210307)"
PRESETS = {
    "psa": MarkerPreset(
        "PSA",
        "ng/mL",
        Reference.of(0.346847, 0.464629, 0.135567, "log"),
        "Mean and variances of log PSA estimated from the 70 controls of the CARET prostate sub-study (Etzioni, Pepe, "
        "Longton, Hu and Goodman, 1999).",
        "That your patient and assay are like theirs. PSA's slow rise with age is not allowed for.",
    ),
    "afp": MarkerPreset(
        "AFP",
        "ng/mL",
        Reference.of(math.log(7), 0.85, 0.19, "log"),
        f"Variances of 0.85 between and 0.19 within {_HALT_C}.",
        "A typical level of 7 ng/mL, and that the variances are of natural logs. The paper gives neither.",
    ),
    "dcp": MarkerPreset(
        "DCP",
        "mAU/mL",
        Reference.of(math.log(30), 0.71, 1.37, "log"),
        f"Variances of 0.71 between and 1.37 within {_HALT_C}.",
        "A typical level of 30 mAU/mL, and that the variances are of natural logs. The paper gives neither.",
    ),
}


class ThresholdSettings(Record):
    reference: Reference
    fpr: float = Field(0.1, gt=0, lt=1, title="False-positive rate")
    max_history: int | None = Field(None, ge=0, title="Most earlier results used")


@dataclass(frozen=True, eq=False)
class Limits:
    """In the lab's units, with one entry for each result and a last one for the next result."""

    threshold: Floats
    other_limit: Floats  # as far from the expected value, on the side that is not flagged
    expected: Floats
    weight: Floats  # of the patient's own history
    counted: Floats  # how many earlier results that history holds
    flagged: Bools  # for each result
    fixed: float  # the threshold with no history


def personal_limits(
    settings: ThresholdSettings, results: Sequence[float], left_out: Sequence[int] = (), restarts: Sequence[int] = ()
) -> Limits:
    """`results` run from the oldest. Positions in `left_out` join no history, and `restarts` begin a new one."""
    scale, variances, lab = settings.reference.scale, settings.reference.variances, np.array(results, dtype=float)
    bad = ~np.isfinite(lab) | ((lab <= 0) & (scale.marker.transform != "none"))
    if bad.any():
        raise InputError(
            f"Results must be above zero for this marker; see number {some(np.flatnonzero(bad) + 1)}. For a result "
            "below the detection limit, enter that limit."
        )
    mean, values, positions = scale.sign * settings.reference.mean, scale.forward(lab), np.arange(len(lab) + 1)
    deviations = np.where(np.isin(positions, left_out), np.nan, np.r_[values, np.nan] - mean)
    history = histories(deviations, np.isin(positions, restarts).cumsum(), settings.max_history)
    expected = variances.expect(mean, history)
    threshold = expected.threshold(settings.fpr)
    fixed = mean - special.ndtri(settings.fpr) * np.sqrt([variances.between + variances.within])
    with np.errstate(over="ignore"):
        limit, other, middle, plain = map(scale.back, (threshold, 2 * expected.mean - threshold, expected.mean, fixed))
    if scale.marker.transform == "log" and not np.isfinite(plain).all():
        raise InputError("The mean and variances are too large for a log scale. Give those of the logs of the results.")
    return Limits(limit, other, middle, expected.weight, history.size, values > threshold[:-1], float(plain[0]))
