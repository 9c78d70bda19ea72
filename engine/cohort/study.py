"""A cohort straight from a simulator's table, since writing and reading it as a file takes far longer."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from .data import LOCALIZED, METASTATIC, UNKNOWN_STAGE, Cohort, Design, Marker

WHOLE_COHORT = Design(kind="cohort")


def cohort_of_study(study: pd.DataFrame, markers: Sequence[Marker], design: Design = WHOLE_COHORT) -> Cohort:
    """What reading `study` would give, except that people keep their order. Nothing is checked.

    `study` has one row per visit, sorted by person and time, as either `simulate_study` gives it: `id`, `status`, a
    column for each marker, and either `years` and `end`, or `age`, `end_age` and `stage`.
    """
    by_age = "age" in study
    results = np.column_stack([study[marker.name] for marker in markers])
    kept = np.flatnonzero(~np.isnan(results).all(axis=1))
    ids, first, person = np.unique(study["id"].to_numpy()[kept], return_index=True, return_inverse=True)
    time = study["age" if by_age else "years"].to_numpy()[kept]
    own_row = kept[first]
    stage = study["stage"].to_numpy()[own_row] if by_age else np.full(len(ids), "")
    return Cohort(
        markers=tuple(markers),
        design=design,
        has_outcomes=True,
        time_unit="years",
        ids=ids.astype(str),
        is_case=study["status"].to_numpy()[own_row] == 1,
        competing=np.zeros(len(ids), dtype=bool),
        end=study["end_age" if by_age else "end"].to_numpy()[own_row],
        birth=np.full(len(ids), 0.0 if by_age else np.nan),
        stage=np.select([stage == "localized", stage == "metastatic"], [LOCALIZED, METASTATIC], UNKNOWN_STAGE),
        person=person,
        time=time,
        covariates={"age": time} if by_age else {},
        result_visit=np.arange(len(kept)),
        results=results[kept],
    )
