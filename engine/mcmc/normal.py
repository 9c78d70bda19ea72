"""The standard normal distribution, for kernels."""

import math

from ..base.compiled import kernel


@kernel
def normal_cdf(x: float) -> float:
    """Never quite zero, so that its log is finite."""
    return max(0.5 * math.erfc(-x / math.sqrt(2)), 1e-300)
