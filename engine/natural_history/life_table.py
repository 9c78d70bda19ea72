"""Death from other causes."""

import re
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import Literal

import numpy as np

from ..arrays import Floats
from ..cohort import cells
from ..cohort.table import Table, read_file
from ..errors import InputError, quoted

Sex = Literal["male", "female"]
US_CREDIT = "United States Life Tables, 2014, National Center for Health Statistics"
_FOREVER = 1_000.0
_WORDS = {"male": {"male", "males", "men", "m"}, "female": {"female", "females", "women", "f"}}


@dataclass(frozen=True, eq=False)
class LifeTable:
    """The hazard is constant within each year of age, and stays at its last value after the table ends."""

    ages: Floats
    cumulative_hazard: Floats

    @classmethod
    def of(cls, ages: Floats, qx: Floats) -> "LifeTable":
        hazard = -np.log1p(-np.minimum(qx, 1 - 1e-12))
        edges = np.r_[ages, _FOREVER]
        return cls(edges, np.r_[0, np.cumsum(hazard * np.diff(edges))])

    def dies_between(self, age: float, later: Floats) -> Floats:
        """The chance that someone alive at `age` has died by `later`."""
        if age < self.ages[0]:
            raise InputError(f"The life table starts at age {self.ages[0]:g}. Choose screening ages from then on.")
        start, stop = (np.interp(when, self.ages, self.cumulative_hazard) for when in (age, later))
        return np.asarray(-np.expm1(start - stop))


@cache
def us_life_table(sex: Sex) -> LifeTable:
    return read_life_table(read_file(Path(__file__).with_name("us-life-table-2014.csv")), sex)


def read_life_table(table: Table, sex: Sex) -> LifeTable:
    """A table with a row for each year of `age`, and the chance of dying in that year: `qx`, or one column per sex."""
    words = {name: set(re.findall("[a-z]+", name.lower())) for name in table.names}
    for_sex = [name for name in table.names if words[name] & _WORDS[sex]]
    names = [name for name in for_sex if "qx" in words[name]] or for_sex
    names = names or [name for name in table.names if name.lower() == "qx"]
    if len(names) != 1:
        raise InputError(f"The life table needs one column named “qx” or “qx_{sex}”. It has {quoted(table.names, 10)}.")
    age_column, qx_column = table.cells[table.find("age")], table.cells[names[0]]
    ages = cells.numbers(age_column.str.rstrip("+"), None, table.separator)
    qx = cells.numbers(qx_column, None, table.separator)
    if (bad := ~((qx >= 0) & (qx <= 1))).any():
        raise InputError(f"The life table has {cells.examples(qx_column, bad)}. Give chances of dying, from 0 to 1.")
    order = np.argsort(ages)
    bad[order] = np.r_[False, np.diff(ages[order]) != 1] | ~(ages[order] < 150)
    if bad.any():
        raise InputError(
            f"The life table's ages repeat or leave a gap at {cells.examples(age_column, bad)}. "
            "Give one row for each year of age, for one calendar year."
        )
    return LifeTable.of(ages[order], qx[order])
