"""Covariates as columns of numbers."""

from collections.abc import Sequence

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from ..base.record import Record
from ..cohort.data import Cohort

MOST_GROUPS = 20


class Covariate(Record):
    """A number, or groups, each of which after the first gets a column."""

    name: str
    groups: tuple[str, ...] | None = None

    @classmethod
    def learn(cls, cohort: Cohort, name: str) -> "Covariate":
        values = cohort.covariate(name)
        if values.dtype.kind == "f":
            return cls(name=name)
        groups = np.unique(values[cohort.is_control_visit & (values != "")])
        if not 2 <= len(groups) <= MOST_GROUPS:
            raise InputError(
                f"Covariate “{name}” has {len(groups)} different values among the controls. "
                f"It needs to be a number, or to have 2 to {MOST_GROUPS} groups."
            )
        return cls(name=name, groups=groups.tolist())

    @property
    def labels(self) -> list[str]:
        return [f"{self.name} = {group}" for group in self.groups[1:]] if self.groups else [self.name]

    def columns(self, cohort: Cohort) -> Floats:
        """NaN where the value is missing, or is a group that no training control was in."""
        values = cohort.covariate(self.name)
        if (values.dtype.kind == "f") != (self.groups is None):
            raise InputError(f"Covariate “{self.name}” is a number in one cohort and text in the other. Code it alike.")
        if self.groups is None:
            return values[:, None]
        member = values[:, None] == np.array(self.groups)
        return np.where(member.any(axis=1, keepdims=True), member[:, 1:], np.nan)


def design_matrix(cohort: Cohort, covariates: Sequence[Covariate]) -> Floats:
    return np.hstack([np.empty((len(cohort.time), 0)), *(covariate.columns(cohort) for covariate in covariates)])


def slope_names(covariates: Sequence[Covariate]) -> list[str]:
    """One for each column of their `design_matrix`."""
    return [f"slope[{label}]" for covariate in covariates for label in covariate.labels]
