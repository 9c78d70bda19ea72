"""A cohort straight from a simulator's table, since writing and reading it as a file takes far longer."""

from collections.abc import Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from ..base.arrays import Floats
from .data import LOCALIZED, METASTATIC, UNKNOWN_STAGE, Cohort, Design, Marker

WHOLE_COHORT = Design(kind="cohort")


def cohort_of_study(
    study: pd.DataFrame | dict[str, NDArray[Any]],
    markers: Sequence[Marker],
    design: Design = WHOLE_COHORT,
    results: Floats | None = None,
) -> Cohort:
    """What reading `study` would give, except that people keep their order. Nothing is checked.

    `study` has one row per visit, sorted by person and time, as either `simulate_study` gives it: `id`, `status`, a
    column for each marker, and either `years` and `end`, or `age`, `end_age` and `stage`. `results` may stand
    for the markers' columns, whose names could be any.
    """
    by_age = "age" in study
    results = np.column_stack([study[marker.name] for marker in markers]) if results is None else results
    kept = np.flatnonzero(~np.isnan(results).all(axis=1))
    ids, first, person = np.unique(np.asarray(study["id"])[kept], return_index=True, return_inverse=True)
    time = np.asarray(study["age" if by_age else "years"])[kept]
    own_row = kept[first]
    stage = np.asarray(study["stage"])[own_row] if by_age else np.full(len(ids), "")
    return Cohort(
        markers=tuple(markers),
        design=design,
        has_outcomes=True,
        time_unit="years",
        ids=ids.astype(str),
        is_case=np.asarray(study["status"])[own_row] == 1,
        competing=np.zeros(len(ids), dtype=bool),
        end=np.asarray(study["end_age" if by_age else "end"])[own_row],
        birth=np.full(len(ids), 0.0 if by_age else np.nan),
        stage=np.select([stage == "localized", stage == "metastatic"], [LOCALIZED, METASTATIC], UNKNOWN_STAGE),
        person=person,
        time=time,
        covariates={"age": time} if by_age else {},
        result_visit=np.arange(len(kept)),
        results=results[kept],
    )
