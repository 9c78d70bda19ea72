"""Parametric empirical Bayes (Tayob, section 2): a threshold that learns each person's own level."""

from statistics import NormalDist
from typing import Annotated, NamedTuple

import numpy as np
from pydantic import AfterValidator, Field

from ..base.arrays import Floats, Ints
from ..base.errors import InputError
from ..base.record import Record

USUAL_FPR = 0.1  # Tayob's; where no one chooses another


def check_fpr(fpr: float) -> float:
    if not 0 < fpr < 1:
        raise InputError(f"The false-positive rate is {fpr:g}. Give a fraction between 0 and 1, such as 0.1.", "fpr")
    return fpr


Fpr = Annotated[
    float, AfterValidator(check_fpr), Field(title="False-positive rate", description="Of cancer-free people’s tests")
]
MaxHistory = Annotated[int | None, Field(ge=0, title="Most earlier results used", description="By default, all")]


class History(NamedTuple):
    """For each visit, the number and the sum of the earlier values that count."""

    size: Floats
    total: Floats


class Expectation(NamedTuple):
    """What a cancer-free person's next value should be."""

    mean: Floats
    sd: Floats
    weight: Floats = np.empty(0)  # of the person's own mean, where it is asked for

    def score(self, values: Floats) -> Floats:
        return (values - self.mean) / self.sd

    def threshold(self, fpr: float) -> Floats:
        return self.mean - NormalDist().inv_cdf(fpr) * self.sd


def history_weight(count: Floats, ratio: float) -> Floats:
    """B = nρ / (nρ + 1): how much a person's own mean counts after n values, with ρ = between/within."""
    return np.asarray(count * ratio / (count * ratio + 1))


class Variances(Record):
    """Of cancer-free people's values, on the analysis scale."""

    between: float = Field(ge=0, title="Between-person variance")
    within: float = Field(gt=0, title="Within-person variance")

    @property
    def ratio(self) -> float:
        return self.between / self.within

    def with_ratio(self, ratio: float) -> "Variances":
        """The same total variance, split in another ratio."""
        within = (self.between + self.within) / (1 + ratio)
        return Variances(between=ratio * within, within=within)

    def expect(self, mean: Floats | float, history: History) -> Expectation:
        """Given the population's mean, and a history of deviations from it."""
        weight = history_weight(history.size, self.ratio)
        personal = mean + weight * history.total / np.maximum(history.size, 1)
        return Expectation(personal, np.sqrt(self.within + self.between * (1 - weight)), weight)


def histories(deviations: Floats, person: Ints, cap: int | None = None) -> History:
    """Each visit's history: the person's earlier values that are not missing, or the latest `cap` of them."""
    present = ~np.isnan(deviations)
    seen = np.cumsum(present) - present  # values before this visit, in the whole cohort
    is_first = np.ones(len(person), dtype=bool)
    is_first[1:] = person[1:] != person[:-1]
    count = seen - np.maximum.accumulate(seen * is_first)
    running = np.append(0, _running_sums(deviations[present], count[present]))
    total = np.where(count > 0, running[seen], 0)
    if cap is not None:
        total -= np.where(count > cap, running[np.maximum(seen - cap, 0)], 0)
        count = np.minimum(count, cap)
    return History(count.astype(float), total)


def _running_sums(values: Floats, earlier: Ints) -> Floats:
    """Each person's cumulative sums, in place, by doubling. One sum over all would mix people's rounding errors."""
    for power in range(int(earlier.max(initial=0)).bit_length()):
        step = 2**power
        values[step:] += np.where(earlier[step:] >= step, values[:-step], 0)
    return values
