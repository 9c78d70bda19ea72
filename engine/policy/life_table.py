"""Death from other causes."""

import re
from functools import cache
from pathlib import Path
from typing import Annotated, Literal

import numpy as np
from pydantic import Field

from ..base.arrays import Floats
from ..base.errors import InputError, quoted
from ..base.record import Record
from ..cohort import cells, grammar
from ..cohort.reading import Source, table_of
from ..cohort.table import Table

Sex = Literal["male", "female"]
US_CREDIT = "United States Life Tables, 2014, National Center for Health Statistics"
_FOREVER = 1_000.0
_YEARS_AFTER, _OLD_ENOUGH = 10, 99
_WHOM = {"male": "Men", "female": "Women", "qx": "Everyone"}
_WORDS = {"male": {"male", "males", "men", "m"}, "female": {"female", "females", "women", "f"}}


class LifeTable(Record):
    """The hazard is constant within each year of age, and stays at its last value after the table ends."""

    name: str = "a life table"
    first_age: float = Field(title="The life table's first age")
    qx: tuple[Annotated[float, Field(ge=0, le=1)], ...] = Field(min_length=1, title="The life table's chances")

    @property
    def ages(self) -> Floats:
        return np.append(self.first_age + np.arange(len(self.qx)), _FOREVER)

    @property
    def cumulative_hazard(self) -> Floats:
        return np.append(0, np.cumsum(-np.log1p(-np.minimum(self.qx, 1 - 1e-12)) * np.diff(self.ages)))

    def check_screens(self, first: float, last: float) -> None:
        """Overdiagnosis turns on the deaths in the years after a screen, so the table must hold those."""
        if first < self.ages[0]:
            raise InputError(f"The life table starts at age {self.ages[0]:g}. Choose screening ages from then on.")
        if self.ages[-2] < (needed := min(last + _YEARS_AFTER, _OLD_ENOUGH)):
            raise InputError(
                f"The life table ends at age {self.ages[-2]:g}, and a screen at {last:g} needs it up to {needed:g}. "
                "Use a longer table, or choose earlier screening ages."
            )

    def _hazard_until(self, age: float) -> float:
        return float(np.interp(age, self.ages, self.cumulative_hazard))

    def dies_between(self, age: float, later: Floats) -> Floats:
        """The chance that someone alive at `age` has died by `later`."""
        return np.asarray(-np.expm1(self._hazard_until(age) - np.interp(later, self.ages, self.cumulative_hazard)))

    def deaths(self, rng: np.random.Generator, shape: tuple[int, ...], age: float) -> Floats:
        """Ages at death of people who are alive at `age`."""
        total = self._hazard_until(age) + rng.standard_exponential(shape)
        return np.asarray(np.interp(total, self.cumulative_hazard, self.ages))


@cache
def us_life_table(sex: Sex) -> LifeTable:
    table = read_life_table(Path(__file__).with_name("us-life-table-2014.csv"), sex)
    return table.replace(name=f"{US_CREDIT}, {sex}")


def read_life_table(source: Source, sex: Sex) -> LifeTable:
    tables = life_tables(table_of(source), Path(source).name if isinstance(source, str | Path) else "a DataFrame")
    if sex not in tables and "qx" not in tables:
        raise InputError(f"The life table has no column named “qx” or “qx_{sex}”. Choose the other sex.", "sex")
    return tables[sex if sex in tables else "qx"]


def life_tables(table: Table, file_name: str) -> dict[str, LifeTable]:
    """Under `male` and `female`, or under `qx` if it has no sexes."""
    words = {name: set(re.findall("[a-z]+", name.lower())) for name in table.names}
    names = [name for name in table.names if "qx" in words[name]] or table.names
    found = {sex: [name for name in names if words[name] & spellings] for sex, spellings in _WORDS.items()}
    found = {key: one for key, one in found.items() if one} or {"qx": [name for name in names if "qx" in words[name]]}
    if any(len(one) != 1 for one in found.values()):
        raise InputError(
            "A life table needs one column named “qx”, or “qx_male” and “qx_female”. This has "
            f"{quoted(table.names, 10)}."
        )
    return {key: _column(table, name).replace(name=f"{_WHOM[key]}, from {file_name}") for key, (name,) in found.items()}


def _years(column: cells.Column) -> Floats:
    """`50`, `50-51` and `100 and over` each begin at their first number."""
    return cells.each(column, lambda text: grammar.number(re.split(r"[-–+ ]", text)[0]))


def _ages(table: Table) -> cells.Column:
    """The column that is named so, or else the one that counts up by single years."""
    years = {name: _years(table.cells[name]) for name in table.names}
    named = [name for name in years if "age" in grammar.words(name)]
    counting = [name for name, one in years.items() if (np.diff(np.sort(one)) == 1).all() and one.max() < 150]
    found = [name for name in named if name in counting] or named or counting
    if len({years[name].tobytes() for name in found}) != 1:
        raise InputError(f"A life table needs one column of ages, by single years. This has {quoted(table.names, 10)}.")
    return table.cells[found[0]]


def _column(table: Table, name: str) -> LifeTable:
    age_column, qx_column = _ages(table), table.cells[name]
    ages = _years(age_column)
    qx = cells.rough_numbers(qx_column)
    if (bad := ~((qx >= 0) & (qx <= 1))).any():
        raise InputError(f"The life table has {cells.examples(qx_column, bad)}. Give chances of dying, from 0 to 1.")
    order = np.argsort(ages)
    bad[order] = np.r_[False, np.diff(ages[order]) != 1] | ~(ages[order] < 150)
    if bad.any():
        raise InputError(
            f"The life table's ages repeat or leave a gap at {cells.examples(age_column, bad)}. "
            "Give one row for each year of age, for one calendar year."
        )
    if qx[order[0]] > max(0.5, qx[order[-1]]):
        raise InputError(f"Column “{name}” begins near 1 and falls with age. Give chances of dying, not of surviving.")
    return LifeTable(first_age=ages[order[0]], qx=qx[order].tolist())
