"""From a false-positive rate to a cut-off."""

import numpy as np

from ..base.arrays import Floats

FPR_GRID = np.r_[np.linspace(0, 0.3, 61), np.linspace(0.31, 1, 70)].round(4)
FINEST_STEP = 0.005  # of which all its rates are multiples
SLIDER_STOPS = 60  # the rates for which a small answer is worth keeping


def allowed_positives(fpr: Floats | float, visits: Floats | float) -> Floats:
    """The most control visits that may be positive. The nudge keeps 0.29 × 100 from rounding down to 28."""
    return np.asarray(np.floor(fpr * visits + 1e-9))


def cutoffs(sorted_controls: Floats, fpr: Floats | float) -> Floats:
    """The inverse-ECDF quantile (R's type 1) at 1 − FPR. A positive score is strictly greater."""
    rank = len(sorted_controls) - allowed_positives(fpr, len(sorted_controls)).astype(int)
    return np.where(rank > 0, sorted_controls[np.maximum(rank - 1, 0)], -np.inf)
