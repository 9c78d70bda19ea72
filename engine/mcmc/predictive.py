"""When a posterior predictive check fails: statistics of the cohort, against those of cohorts that a fit makes."""

import numpy as np
from scipy import special

from ..base.arrays import Bools, Floats
from .band import Band

REPLICATES, MOST_CONTROLS = 200, 1_500
MISFIT = "The model does not fit the data it learned from"
_BY_CHANCE = 0.01  # so many checks fail this rarely when the model is true
_FAR = 2.5  # times as far from the median as the interval's end: about five SDs


def outside(observed: Floats, made: Band, times: float = 1) -> Bools:
    gap = observed - made.median
    return np.asarray((gap < times * (made.low - made.median)) | (gap > times * (made.high - made.median)))


def failure(observed: Floats, made: Band) -> str:
    """How many checks fail, in words; or nothing, unless more do than chance explains, or one fails by far."""
    failed, count = int(outside(observed, made).sum()), int(np.isfinite(observed).sum())
    if not failed or (special.bdtrc(failed - 1, count, 0.05) > _BY_CHANCE and not outside(observed, made, _FAR).any()):
        return ""
    return f"{MISFIT}: {failed} of {count} checks {'fails' if failed == 1 else 'fail'}."
