"""Noticing a marker that falls with disease, when no one has said which way it moves."""

from collections.abc import Collection
from statistics import NormalDist

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats
from ..base.errors import quoted
from .cells import Question
from .data import Cohort
from .scale import shown_values

CHANCE_OF_ASKING = 0.002  # about a cohort whose markers are all noise
LEAST_GAP = 0.05  # of an AUC from a half: in a large cohort, a smaller one may be clear, and yet not matter


class DirectionQuestion(Question):
    def __init__(self, markers: list[str]) -> None:
        is_one = len(markers) == 1
        super().__init__(
            "falls",
            f"{quoted(markers, 10)} {'seems' if is_one else 'seem'} to fall with disease: before diagnosis, the cases’ "
            "results are clearly lower than the controls’, or drop further. Check that cases and controls are the "
            f"right way round, then say whether {'it' if is_one else 'each'} falls or rises.",
            "falls",
            "rises",
        )
        self.markers = markers


def require_directions(cohort: Cohort, stated: Collection[str]) -> None:
    """A marker is taken to rise, unless it clearly falls: then the user is asked."""
    if cohort.is_case.all() or not cohort.is_case.any():
        return
    unstated = [name for name in cohort.marker_names if name not in stated]
    if falling := [name for name in unstated if _clearly_falls(cohort, name, CHANCE_OF_ASKING / len(unstated))]:
        raise DirectionQuestion(falling)


def _clearly_falls(cohort: Cohort, marker: str, chance: float) -> bool:
    """By two rank tests, in which each person counts once: of their last result, and of its change from their first."""
    ranks = pd.Series(shown_values(cohort, marker)).rank().groupby(cohort.person)
    last = ranks.last().to_numpy()
    change = np.where(ranks.count() > 1, last - ranks.first().to_numpy(), np.nan)
    level = side(last, cohort.is_case, chance / 2)
    return (level or side(change, cohort.is_case, chance / 2)) < 0


def side(values: Floats, is_case: Bools, chance: float) -> int:
    """1 if the cases' values are clearly above the controls', −1 if clearly below, and otherwise 0 (Mann-Whitney)."""
    known = ~np.isnan(values)
    ranks, is_case = pd.Series(values[known]).rank().to_numpy(), is_case[known]
    cases, controls = is_case.sum(), (~is_case).sum()
    if not cases or not controls:
        return 0
    gap = (ranks[is_case].mean() - ranks.mean()) / controls
    error = ranks.std(ddof=1) / np.sqrt(cases * controls * len(ranks))
    return int(np.sign(gap)) if abs(gap) > max(LEAST_GAP, -NormalDist().inv_cdf(chance) * error) else 0
