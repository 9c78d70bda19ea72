"""Numbers that stand for a missing result, such as -99."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..base.arrays import Bools, Floats
from . import cells
from .cells import Column, Question

Code = float | Literal["none"]  # `none` says that every number which is not listed is a real value

_NINES = [float(f"{'9' * digits}.{'9' * decimals}") for digits in range(1, 11) for decimals in range(4)]
_NEGATIVE = (1, 7, 8, 77, 88, 97, 98, 777, 888, 997, 998, *_NINES)
_USUAL = (*(-code for code in _NEGATIVE), 99, *(code for code in _NINES if code >= 999))
_ENOUGH_FOR_QUARTILES = 20


def likely_codes(values: Floats) -> Floats:
    """The numbers that look like codes, and that do not fit among the other values."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    whole = distinct == np.round(distinct)
    code_like = np.isin(distinct, _USUAL) | ((distinct < 0) & whole & (counts > 1) & ~whole.all())
    if code_like.all():
        return np.empty(0)
    lower, upper = np.quantile(distinct[~code_like], [0.25, 0.75])
    fence = min(0, lower - 3 * (upper - lower)) if len(distinct) >= _ENOUGH_FOR_QUARTILES else -np.inf
    is_stray = distinct < fence  # one of these must not hide the codes above it
    rest, rest_counts = (one[~code_like & ~is_stray] for one in (distinct, counts))
    floor = 0 if rest[0] >= 0 else rest[0] - 1.5 * (upper - lower)
    code_like |= is_stray & whole

    def stands_out(code: float, count: int) -> bool:
        if code < 0:
            return bool(code < floor)
        is_heaped = count > 2 * rest_counts[rest > code / 2].max(initial=1)
        return bool(is_heaped or (code > 99 and code > 2 * rest[-1]))  # a single 99 is too often real

    candidates = zip(distinct[code_like], counts[code_like], strict=True)
    return np.array([code for code, count in candidates if stands_out(code, count)])


def coded_times(column: Column, values: Floats, stated: Sequence[Code]) -> Bools:
    """`coded`, for times and ages. Day 99 or year -1 is often real, so even a stated code must stand out."""
    if not (likely := likely_codes(values).tolist()):
        return np.zeros(len(values), dtype=bool)
    return coded(column, values, [code for code in stated if code == "none" or code in likely])


def coded(column: Column, values: Floats, stated: Sequence[Code]) -> Bools:
    """Which cells hold one of the stated codes. Any other likely code is asked about. `>999` is never one."""
    plain = np.where(cells.is_censored(column), np.nan, values)
    found = np.isin(plain, [code for code in stated if code != "none"])
    if "none" not in stated and (likely := likely_codes(np.where(found, np.nan, plain))).size:
        firsts = np.isin(np.arange(len(plain)), [(plain == code).argmax() for code in likely])
        raise Question(
            "missing",
            f"In column “{column.name}”, {cells.examples(column, firsts)} could be a code for a missing value. "
            "List each such code, or answer “none” if these are real values.",
            *(f"missing={code:.15g}" for code in likely),
            "missing=none",
        )
    return found
