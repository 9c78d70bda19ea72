"""What PEB expects at every visit of a cohort, when each person keeps one level.

`peb.py` gives the same in NumPy, for one person's page and for commands that should not wait for a kernel.
"""

import math

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from .peb import Expectation, Variances


def expect_levels(variances: Variances, values: Floats, mean: Floats, person: Ints, cap: int | None) -> Expectation:
    """From the population's mean and the person's earlier values that are not missing, or the latest `cap` of them."""
    found = Expectation(np.empty(len(values)), np.empty(len(values)))
    most = len(values) if cap is None else min(cap, len(values))
    _expect(values, mean, person, most, variances.between, variances.within, found.mean, found.sd)
    return found


@kernel
def _expect(
    values: Floats, mean: Floats, person: Ints, cap: int, between: float, within: float, personal: Floats, sd: Floats
) -> None:
    ratio, count, total, oldest = between / within, 0, 0.0, 0
    for visit in range(len(values)):
        if visit and person[visit] != person[visit - 1]:
            count, total, oldest = 0, 0.0, visit
        weight = count * ratio / (count * ratio + 1)
        personal[visit] = mean[visit] + weight * total / max(count, 1)
        sd[visit] = math.sqrt(within + between * (1 - weight))
        deviation = values[visit] - mean[visit]
        if not math.isnan(deviation):
            count, total = count + 1, total + deviation
        while count > cap:
            deviation = values[oldest] - mean[oldest]
            if not math.isnan(deviation):
                count, total = count - 1, total - deviation
            oldest += 1
