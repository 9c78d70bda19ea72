"""One patient's personal thresholds, from a description of the marker in cancer-free people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple

import numpy as np
from pydantic import Field
from scipy import special

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, some
from ..base.record import Settings
from ..cohort.data import Marker
from ..cohort.scale import Scale
from .peb import USUAL_FPR, Fpr, MaxHistory, Variances, histories


class Reference(Settings):
    """A marker in cancer-free people. The mean and the variances are on its scale, before any change of sign."""

    mean: float = Field(title="Mean", description="Of cancer-free people, on the analysis scale")
    between: float = Field(ge=0, title="Between-person variance")
    within: float = Field(gt=0, title="Within-person variance")
    transform: Literal["log", "none"] = Field("log", title="Scale", description="What the mean and variances are of")
    falls: bool = Field(False, title="The marker falls with disease")

    @property
    def scale(self) -> Scale:
        return Scale(marker=Marker(name="result", transform=self.transform, falls=self.falls))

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
        return cls(mean=math.log(median), between=math.log1p(between_cv**2), within=within, falls=falls)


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
        Reference(mean=0.346847, between=0.464629, within=0.135567),
        "Mean and variances of log PSA estimated from the 70 controls of the CARET prostate sub-study (Etzioni, Pepe, "
        "Longton, Hu and Goodman, 1999).",
        "That your patient and assay are like theirs. PSA's slow rise with age is not allowed for.",
    ),
    "afp": MarkerPreset(
        "AFP",
        "ng/mL",
        Reference(mean=math.log(7), between=0.85, within=0.19),
        f"Variances of 0.85 between and 0.19 within {_HALT_C}.",
        "A typical level of 7 ng/mL, and that the variances are of natural logs. The paper gives neither.",
    ),
    "dcp": MarkerPreset(
        "DCP",
        "mAU/mL",
        Reference(mean=math.log(30), between=0.71, within=1.37),
        f"Variances of 0.71 between and 1.37 within {_HALT_C}.",
        "A typical level of 30 mAU/mL, and that the variances are of natural logs. The paper gives neither.",
    ),
}


Position = Annotated[int, Field(ge=1)]


class ThresholdSettings(Reference):
    fpr: Fpr = USUAL_FPR
    max_history: MaxHistory = None
    leave_out: tuple[Position, ...] = Field((), title="Leave out", description="These results, counted from 1")
    restarts: tuple[Position, ...] = Field((), title="Restart", description="A new history begins at these results")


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


def personal_limits(settings: ThresholdSettings, results: Sequence[float]) -> Limits:
    """`results` run from the oldest."""
    scale, variances, lab = settings.scale, Variances.of(settings), np.array(results, dtype=float)
    if max(settings.leave_out, default=0) > len(lab) or max(settings.restarts, default=0) > len(lab) + 1:
        raise InputError(f"There are only {len(lab)} results to leave out or restart at.", "leave_out", "restarts")
    bad = ~np.isfinite(lab) | ((lab <= 0) & (scale.marker.transform != "none"))
    if bad.any():
        raise InputError(
            f"Results must be above zero for this marker; see number {some(np.flatnonzero(bad) + 1)}. For a result "
            "below the detection limit, enter that limit."
        )
    mean, values, positions = scale.sign * settings.mean, scale.forward(lab), np.arange(len(lab) + 1) + 1
    deviations = np.where(np.isin(positions, settings.leave_out), np.nan, np.r_[values, np.nan] - mean)
    history = histories(deviations, np.isin(positions, settings.restarts).cumsum(), settings.max_history)
    expected = variances.expect(mean, history)
    threshold = expected.threshold(settings.fpr)
    fixed = mean - special.ndtri(settings.fpr) * np.sqrt([variances.between + variances.within])
    with np.errstate(over="ignore"):
        limit, other, middle, plain = map(scale.back, (threshold, 2 * expected.mean - threshold, expected.mean, fixed))
    if scale.marker.transform == "log" and not np.isfinite(plain).all():
        raise InputError("The mean and variances are too large for a log scale. Give those of the logs of the results.")
    return Limits(limit, other, middle, expected.weight, history.size, values > threshold[:-1], float(plain[0]))
