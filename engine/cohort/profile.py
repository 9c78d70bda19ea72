"""What a table's columns are like, by their names and by the rows of some of its people."""

import re
from dataclasses import replace
from functools import cache
from typing import Any

import numpy as np
import pandas as pd

from ..base.arrays import Floats
from . import cells, grammar
from .cells import Column
from .columns import Columns
from .ids import person_of_row
from .layout import Arranged, arrange
from .people import STATUS_WORDS, word
from .rows import OF_PEOPLE
from .table import Table

SAMPLE_ROWS = 5_000
_NAMES = {
    "id": "id|patient|subject|person|participant|ref|mrn|pid|ptid|patid|usubjid|patientid|subjid",
    "of an id": "study|record|number|no|nr|num|code|unique",
    "outcome": "case|outcome|event|cancer|disease|diagnosed|hcc|tumou?r",
    "status": "status|d",
    "group": "group",
    "of a status": "is|has|had|flag|ind|indicator|yn|final|patient",
    "no outcome": "censor.*|cnsr|cens|alive|living|surviv.*|.*free|no|not|non.*|neg.*|absent|without|control|healthy",
    "end": "end|ende|exit|stop|diagnosis|dx|last|follow|followup|fu|futime|censor|censoring",
    "exit": "end|ende|exit|stop",
    "diagnosis": "diagnosis|dx",
    "before": "before|prior|pre|until|till|to",
    "time": "t|time|date|datetime|datum|day|days|week|weeks|month|months|year|years|start",
    "drawn": "sample|sampled|specimen|collected|collection|collect|draw|drawn|taken",
    "of a time": "visit|of|at|on|in|dt|study|blood|lab",
    "age": "age|alter",
    "entry": "entry|baseline|enrolment|enrollment|recruitment|inclusion|first|start",
    "stage": "stage",
    "sex": "sex|gender|geschlecht",
    "birth": "birth|dob|born|birthdate|birthday|geburtsdatum|yob",
    "death": "death|died|dod",
    "analyte": "test|analyte|assay|parameter|marker|biomarker|component|analyt",
    "value": "result|value|wert|ergebnis|concentration",
    "not a person": "sample|specimen|accession|visit|site|centre|center|lab|batch|plate|test|order|range",
    "bookkeeping": "visit|obs|number|no|nr|num|seq|row|index|column|code|batch|plate|site|lot|run|tube|accession|"
    "barcode|zip|dilution|volume|weight|height|bmi",
}


def _matches(name: str, roles: tuple[str, ...]) -> list[bool]:
    return [any(re.fullmatch(_NAMES[role], one) for role in roles) for one in grammar.words(name)]


def named(name: str, *roles: str) -> bool:
    """Whether a word of the name suggests one of the roles."""
    return any(_matches(name, roles))


def only_named(name: str, *roles: str) -> bool:
    """Whether every word of it is accounted for: `cancer` is an outcome, but `cancer_free` only mentions one."""
    matches = _matches(name.removesuffix(OF_PEOPLE), roles)
    return bool(matches) and all(matches)


def _some_people(table: Table, id: str | None) -> Table:
    """All the rows of people from throughout the file, which may be sorted by date, by test or by outcome."""
    rows = table.cells
    if id in table.names and len(rows) > SAMPLE_ROWS:
        rows = rows[person_of_row(rows[id]) % (len(rows) // SAMPLE_ROWS) == 0]
    return replace(table, cells=rows.head(2 * SAMPLE_ROWS), is_sample=True)


class Profile:
    """It neither asks nor refuses. The names in `roles` are spelled as in the table."""

    def __init__(self, table: Table, roles: Columns) -> None:
        self.table: Arranged = arrange(_some_people(table, roles.id), roles.replace(define=()))
        self.sample = {name: self.table.column(name).head(2 * SAMPLE_ROWS) for name in self.table.names}
        self.person = person_of_row(self.column(roles.id or self.table.names[0]))
        self.values, self.is_personal = cache(self._values), cache(self._is_personal)
        self.holds_dates = cache(lambda name: cells.holds_dates(self.column(name)))

    def column(self, name: str) -> Column:
        """Empty for a test that these people lack."""
        return self.sample[name] if name in self.sample else next(iter(self.sample.values())).str.slice(0, 0)

    def _values(self, name: str) -> Floats:
        """A rough reading, as days or numbers."""
        return (cells.rough_days if self.holds_dates(name) else cells.rough_numbers)(self.column(name))

    def words(self, name: str) -> set[str]:
        return {word(text) for text in self.column(name).unique()[:50]} - grammar.MISSING

    def by_person(self, values: Floats) -> "pd.api.typing.SeriesGroupBy[float, Any]":
        return pd.Series(values).groupby(self.person)

    def _is_personal(self, name: str) -> bool:
        """Whether nearly everyone keeps one value."""
        column = self.column(name)
        codes = np.where(cells.is_missing(column), np.nan, pd.factorize(column)[0])
        distinct = self.by_person(codes).nunique()
        return bool((distinct > 1).sum() < max(0.1 * (distinct > 0).sum(), 2 if (distinct > 0).sum() > 4 else 0.5))

    def varies(self, name: str) -> bool:
        """Whether it holds numbers or dates that change from visit to visit, as far as the file can show.

        A cell that begins with a decimal counts, so that a marker which cannot be read is asked about, not skipped.
        """
        column, values = self.column(name), self.values(name)
        numeric = np.isfinite(values) | cells.where(column, re.compile(r"\W{0,3}\d+[.,]\d+(?![\d.,]*\s?-)").match)
        filled = ~cells.is_missing(column)
        readable = (
            numeric.sum() > filled.sum() / 2 or column[numeric].nunique() > 2 * column[filled & ~numeric].nunique()
        )
        return bool(readable and (not self.is_personal(name) or (self.by_person(values).size() > 1).mean() < 0.2))

    def is_status(self, name: str) -> bool:
        return bool(self.words(name)) and self.words(name) <= STATUS_WORDS.keys()

    def is_filled(self, name: str) -> "pd.Series[bool]":
        """For each person."""
        return self.by_person(self.values(name)).count() > 0

    def says_yes(self, name: str) -> "pd.Series[float]":
        """For each person: 1, 0 or NaN."""
        return self.by_person(cells.each(self.column(name), lambda text: STATUS_WORDS.get(word(text), np.nan))).max()

    def cases(self, roles: Columns) -> "pd.Series[bool] | None":
        """For each person, as far as the status can be read yet."""
        if not roles.status:
            return None
        if roles.status == roles.end or self.holds_dates(roles.status):
            return self.is_filled(roles.status)
        if not roles.case:
            return self.says_yes(roles.status) == 1
        stated = set(map(word, roles.case))
        return self.by_person(cells.each(self.column(roles.status), lambda text: word(text) in stated)).max() == 1
