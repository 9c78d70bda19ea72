"""Numbers that stand for a missing result, such as -99."""

from collections.abc import Sequence
from typing import Literal

import numpy as np

from ..arrays import Bools, Floats
from . import cells
from .cells import Column, Question

Code = float | Literal["none"]  # `none` says that every number which is not listed is a real value

_NEGATIVE = (1, 7, 8, 9, 9.9, 9.99, 77, 88, 97, 98, 99, 99.9, 99.99, 777, 888, 997, 998, 999, 999.9, 9999, 99999)
_USUAL = (*(-code for code in _NEGATIVE), 99, 999, 999.9, 9999, 99999, 999999)


def likely_codes(values: Floats) -> Floats:
    """The numbers that look like codes, and that do not fit among the other values."""
    distinct, counts = np.unique(values[~np.isnan(values)], return_counts=True)
    whole = distinct == np.round(distinct)
    code_like = np.isin(distinct, _USUAL) | ((distinct < 0) & whole & (counts > 1) & ~whole.all())
    rest, rest_counts = distinct[~code_like], counts[~code_like]
    if not rest.size:
        return np.empty(0)
    floor = 0 if rest[0] >= 0 else rest[0] - 1.5 * np.ptp(np.quantile(rest, [0.25, 0.75]))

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
        options = " ".join(f"--missing {code:g}" for code in likely)
        raise Question(
            "missing",
            f"In column “{column.name}”, {cells.examples(column, firsts)} could be a code for a missing value. "
            f"List each such code, or answer “none” if these are real values ({options}, or --missing none).",
        )
    return found
