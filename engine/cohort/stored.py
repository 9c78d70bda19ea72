"""A cohort on disk: its arrays in one file, and the rest in a record beside it."""

from pathlib import Path

import numpy as np

from ..base.record import Record
from .data import Cohort, Design, Marker, TimeUnit

ARRAYS_FILE = "cohort.npz"
_ARRAYS = ("ids", "is_case", "end", "birth", "stage", "person", "time", "result_visit", "results")


class CohortFacts(Record):
    markers: tuple[Marker, ...]
    design: Design
    has_outcomes: bool
    time_unit: TimeUnit | None
    covariates: tuple[str, ...]
    counts: dict[str, int]
    simulated: bool = False

    def load(self, folder: Path) -> Cohort:
        with np.load(folder / ARRAYS_FILE, allow_pickle=False) as arrays:
            return Cohort(
                markers=self.markers,
                design=self.design,
                has_outcomes=self.has_outcomes,
                time_unit=self.time_unit,
                simulated=self.simulated,
                covariates={name: arrays[f"arr_{i}"] for i, name in enumerate(self.covariates)},
                **{name: arrays[name] for name in _ARRAYS},
                competing=arrays.get("competing", np.zeros_like(arrays["is_case"])),  # format 1 has none
                blank_visits=arrays.get("blank_visits"),
            )


def facts_of(cohort: Cohort) -> CohortFacts:
    facts = {name: getattr(cohort, name) for name in CohortFacts.model_fields}
    return CohortFacts(**facts | {"covariates": tuple(cohort.covariates)})


def save_arrays(cohort: Cohort, folder: Path) -> None:
    arrays = {name: getattr(cohort, name) for name in (*_ARRAYS, "competing")}
    if cohort.blank_visits is not None:
        arrays["blank_visits"] = cohort.blank_visits
    np.savez(folder / ARRAYS_FILE, *cohort.covariates.values(), allow_pickle=False, **arrays)
