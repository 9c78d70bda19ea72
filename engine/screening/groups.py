"""Groups of visits, in which a rule may do better or worse."""

from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Bools
from ..baseline.covariates import MOST_GROUPS
from ..cohort.data import LOCALIZED, METASTATIC, UNKNOWN_STAGE, Cohort

HISTORY, GAP = "Earlier visits", "Months since the last visit"
STAGES = {LOCALIZED: "localized", METASTATIC: "metastatic", UNKNOWN_STAGE: "unknown"}
_HISTORIES: dict[float, str] = {0: "0", 1: "1", 2: "2", 3: "3 to 5", 6: "6 or more"}  # by the least of each
_GAPS = {0: "up to 4", 4.5: "5 to 8", 8.5: "9 to 17", 17.5: "18 or more"}  # around the usual schedules
_FEW = 4  # values of a number, which are then groups


class Group(NamedTuple):
    factor: str
    name: str
    visits: Bools


def by_history(cohort: Cohort) -> list[Group]:
    return _bands(HISTORY, np.arange(len(cohort.time)) - cohort.first_visit[cohort.person], _HISTORIES)


def by_gap(cohort: Cohort) -> list[Group]:
    is_later = np.diff(cohort.person, prepend=-1) == 0
    return _bands(GAP, np.where(is_later, 12 * np.diff(cohort.time, prepend=0), -1), _GAPS)


def _bands(factor: str, values: NDArray[Any], names: dict[float, str]) -> list[Group]:
    place = np.digitize(values, list(names))
    return [Group(factor, name, place == k) for k, name in enumerate(names.values(), 1)]


def by_stage(cohort: Cohort) -> list[Group]:
    stage = cohort.stage[cohort.person]
    return [Group("Stage", name, stage == code) for code, name in STAGES.items() if cohort.has_stages]


def by_covariates(cohort: Cohort, among: Bools) -> list[Group]:
    return [group for name, values in cohort.covariates.items() for group in _by_values(name, values, among)]


def is_known(values: NDArray[Any]) -> Bools:
    return np.asarray(~np.isnan(values) if values.dtype.kind == "f" else values != "")


def own_groups(factor: str, values: NDArray[Any], among: Bools) -> list[Group]:
    """One for each value, if they are few. Text of many kinds in the cohort gets none, for it might name people."""
    levels, is_number = np.unique(values[among & is_known(values)]), values.dtype.kind == "f"
    is_few = len(levels) <= _FEW if is_number else len(np.unique(values[is_known(values)])) <= MOST_GROUPS
    if not is_few:
        return []
    return [Group(factor, f"{level:g}" if is_number else str(level), values == level) for level in levels]


def _by_values(factor: str, values: NDArray[Any], among: Bools) -> list[Group]:
    """Those, or else thirds of a number, cut at the values that their names show."""
    known = values[among & is_known(values)]
    if (own := own_groups(factor, values, among)) or values.dtype.kind != "f" or not known.size:
        return own
    decimals = 2 - int(np.floor(np.log10(np.ptp(known))))
    low, high = np.quantile(known, [1 / 3, 2 / 3], method="inverted_cdf").round(decimals)
    if low == high:  # one value is most of them
        thirds = {f"under {low:g}": values < low, f"{low:g}": values == low, f"over {low:g}": values > low}
    else:
        middle = (values >= low) & (values < high)
        thirds = {
            f"under {low:g}": values < low,
            f"{low:g} to under {high:g}": middle,
            f"{high:g} or more": values >= high,
        }
    return [Group(factor, name, visits) for name, visits in thirds.items()]
