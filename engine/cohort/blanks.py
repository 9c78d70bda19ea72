"""Visits that the file lists with no result at all.

Nothing can be learned from them, so they are no part of a cohort's visits. But whoever applies a rule must see them,
or a person would vanish, and an old result pass for the latest.
"""

from dataclasses import replace
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import NDArray

from .data import UNKNOWN_STAGE, Cohort


def with_blank_visits(cohort: Cohort) -> Cohort:
    """The cohort with those visits put back. People who have no other come last, so everyone keeps their position."""
    if cohort.blank_visits is None:
        return cohort
    blank = pd.DataFrame(cohort.blank_visits).drop_duplicates(["id", "time"])
    new = blank[~blank["id"].isin(cohort.ids)].groupby("id", sort=False).max()
    ids = np.r_[cohort.ids, new.index.to_numpy(dtype=str)]
    blank["person"] = pd.Index(ids).get_indexer(pd.Index(blank["id"]))
    theirs = np.isin(cohort.person, blank["person"])
    known = pd.MultiIndex.from_arrays([cohort.person[theirs], cohort.time[theirs]])
    blank = blank[~pd.MultiIndex.from_frame(blank[["person", "time"]]).isin(known)]
    person, time = np.r_[cohort.person, blank["person"]], np.r_[cohort.time, blank["time"]]
    order = np.lexsort((time, person))
    result_visit = np.argsort(order)[np.r_[cohort.result_visit, len(cohort.time) : len(time)]]
    rows = np.argsort(result_visit, kind="stable")
    return replace(
        cohort,
        ids=ids,
        is_case=np.r_[cohort.is_case, new["is_case"].to_numpy(dtype=bool)],
        competing=np.r_[cohort.competing, np.zeros(len(new), dtype=bool)],
        end=np.r_[cohort.end, new["time"]],
        birth=_padded(cohort.birth, len(new)),
        stage=np.r_[cohort.stage, np.full(len(new), UNKNOWN_STAGE)],
        person=person[order],
        time=time[order],
        covariates={name: _padded(values, len(blank))[order] for name, values in cohort.covariates.items()},
        result_visit=result_visit[rows],
        results=_padded(cohort.results, len(blank))[rows],
        blank_visits=None,
    )


def _padded(values: NDArray[Any], rows: int) -> NDArray[Any]:
    """With that many more rows, all missing."""
    return np.concatenate([values, np.full((rows, *values.shape[1:]), np.nan if values.dtype.kind == "f" else "")])
