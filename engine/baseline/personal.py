"""One patient's personal thresholds, from a description of the marker in cancer-free people."""

import math
from collections.abc import Sequence
from dataclasses import dataclass
from typing import Annotated, Literal, NamedTuple, get_args

import numpy as np
from pydantic import Field
from scipy import special

from ..base.arrays import Bools, Floats
from ..base.errors import InputError, counted, some
from ..base.record import Settings
from ..base.words import figure, percent, rate
from ..cohort.data import Marker
from ..cohort.scale import Scale
from .peb import USUAL_FPR, Expectation, Fpr, MaxHistory, Variances, histories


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
        "That your patient and assay are like theirs. PSA’s slow rise with age is not allowed for.",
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


Standing = Literal["neither", "personal", "usual", "both"]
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
    weight: Floats  # of the patient's own history
    counted: Floats  # how many earlier results that history holds
    either_fpr: Floats  # the share of cancer-free people's results that pass this threshold, the fixed one, or both
    results: Floats
    signs: Sequence[str]  # for each result, any `<` or `>`
    flagged: Bools  # for each result: it is past its personal threshold
    past_fixed: Bools  # likewise
    fixed: float  # the threshold with no history: the usual cut-off
    settings: ThresholdSettings

    @property
    def side(self) -> str:
        return "below" if self.settings.falls else "above"

    @property
    def standings(self) -> list[Standing]:
        """Which limits each result is past. With no history, there is only the usual one."""
        personal = self.flagged & (self.counted[:-1] > 0)
        return [get_args(Standing)[code] for code in personal + 2 * self.past_fixed]

    def written(self, position: int) -> str:
        return f"{self.signs[position]}{self.results[position]:.7g}"

    def standing_in_words(self, position: int) -> str:
        own, usual = f"{'low' if self.settings.falls else 'high'} for this person", f"{self.side} the usual cut-off"
        if not self.counted[position]:
            return usual if self.past_fixed[position] else f"not {usual}"
        return {
            "neither": f"neither {own} nor {usual}",
            "personal": f"{own}, though not {usual}",
            "usual": f"{usual}, though not {own}",
            "both": f"both {own} and {usual}",
        }[self.standings[position]]

    def describe_latest(self, unit: str = "") -> str:
        if not len(self.results):
            return ""
        value, latest = f"{self.written(-1)} {unit}".strip(), len(self.results) - 1
        own, usual = figure(self.threshold[latest]), figure(self.fixed)
        crossed = {
            "neither": "",
            "personal": f" Its personal threshold was {own}.",
            "usual": f" That cut-off is {usual}.",
            "both": f" Its personal threshold was {own}, and the cut-off is {usual}.",
        }
        return f"The latest result, {value}, is {self.standing_in_words(latest)}.{crossed[self.standings[latest]]}"

    def describe_earlier(self) -> str:
        """The results before the latest that are past either limit, and are not left out."""
        numbers = np.flatnonzero(self.flagged | self.past_fixed) + 1
        if not (past := [n for n in numbers if n < len(self.results) and n not in self.settings.leave_out]):
            return ""
        which = f"Result {past[0]} was" if len(past) == 1 else f"Results {some(past)} were"
        return f"{which} {'also ' if self.standings[-1] != 'neither' else ''}past a limit."

    def describe_next(self, unit: str = "") -> str:
        threshold = f"{figure(self.threshold[-1])} {unit}".strip()
        if not self.counted[-1]:
            return f"With no history, a result is flagged {self.side} {threshold}."
        return (
            f"Against this person’s history, the next result is flagged {self.side} {threshold}; the usual cut-off is "
            f"{figure(self.fixed)}."
        )

    def describe_weight(self) -> str:
        if not (earlier := int(self.counted[-1])):
            return ""
        return (
            f"With {counted(earlier, 'earlier result')}, the patient’s own history counts for "
            f"{percent(self.weight[-1])} of the expected level, and the population for the rest. A slow change takes "
            "the personal threshold along with it, so heed both limits."
        )

    def describe_false_positives(self) -> str:
        """What heeding both limits costs, with the latest history that there is."""
        fpr, caution = rate(self.settings.fpr), "A result within the limits does not rule cancer out."
        rates = [percent(one, int(self.settings.fpr < 0.05)) for one in self.either_fpr[self.counted > 0][-1:]]
        if not rates:
            return f"About {fpr} of cancer-free people’s results are {self.side} the usual cut-off. {caution}"
        return (
            f"Each limit alone flags about {fpr} of cancer-free people’s results. Using both flags about {rates[0]}, "
            f"with a history of this length. {caution}"
        )


def either_fpr(fpr: float, correlation: Floats) -> Floats:
    """The chance that at least one of two correlated normal scores passes its cut-off, by Owen's T.

    A result and PEB's error correlate as the ratio of their SDs, since that error is independent of PEB's guess.
    """
    slope = np.sqrt(np.maximum(1 - correlation, 0) / (1 + correlation))
    return np.asarray(fpr + 2 * special.owens_t(special.ndtri(fpr), slope))


def personal_limits(settings: ThresholdSettings, results: Sequence[float], signs: Sequence[str] = ()) -> Limits:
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
    spread = np.sqrt([variances.between + variances.within])
    fixed = Expectation(np.array([mean]), spread, np.zeros(1)).threshold(settings.fpr)
    with np.errstate(over="ignore"):
        limit, other, plain = map(scale.back, (threshold, 2 * expected.mean - threshold, fixed))
    if scale.marker.transform == "log" and not np.isfinite(plain).all():
        raise InputError("The mean and variances are too large for a log scale. Give those of the logs of the results.")
    return Limits(
        threshold=limit,
        other_limit=other,
        weight=expected.weight,
        counted=history.size,
        either_fpr=either_fpr(settings.fpr, expected.sd / spread),
        results=lab,
        signs=signs or [""] * len(lab),
        flagged=values > threshold[:-1],
        past_fixed=values > fixed,
        fixed=float(plain[0]),
        settings=settings,
    )
