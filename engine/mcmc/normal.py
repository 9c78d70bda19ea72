"""The standard normal distribution, for kernels."""

import math
from collections.abc import Callable

from llvmlite import binding
from numba import types
from numba.extending import get_cython_function_address

from ..base.compiled import kernel

# SciPy's own routine, linked by name: a kernel that held its address could not be cached.
binding.add_symbol("sojourn_ndtri", get_cython_function_address("scipy.special.cython_special", "ndtri"))
_ndtri: Callable[[float, int], float] = types.ExternalFunction(
    "sojourn_ndtri", types.float64(types.float64, types.intc)
)  # type: ignore[assignment]


@kernel
def normal_cdf(x: float) -> float:
    """Never quite zero, so that its log is finite."""
    return max(0.5 * math.erfc(-x / math.sqrt(2)), 1e-300)


@kernel
def normal_quantile(p: float) -> float:
    return _ndtri(p, 0)
