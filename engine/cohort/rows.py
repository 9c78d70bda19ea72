"""Which of a table's rows are read, and whose they are in a ledger."""

from collections import defaultdict
from contextlib import suppress
from dataclasses import replace

import numpy as np

from ..base.errors import UnknownNameError, quoted
from . import cells
from .audit import SEVERAL, Audit
from .cells import BLANK, Question
from .columns import Columns
from .ids import person_of_row
from .people import kind
from .table import Table

OF_PEOPLE = " (people table)"  # ends the name of its column, if the main table has one of the same name
_Wanted = dict[str, dict[str, str]]  # for each column, its kinds of cell that are read, and the answers that say so


def chosen_rows(table: Table, columns: Columns) -> Table:
    """Of both tables. A column is the people table's if only that has it, or if its name says so."""
    own: _Wanted = defaultdict(dict)
    of_people: _Wanted = defaultdict(dict)
    for answer in columns.only:
        name, _, value = answer.partition("=")
        if table.people and not _present(table, name):
            of_people[table.people.find(name.strip().removesuffix(OF_PEOPLE))][kind(value)] = answer
        else:
            own[table.find(name)][kind(value)] = answer
    people = table.people and _with_only(table.people, of_people, columns, columns.people_id)
    return _with_only(_filled_down(table, columns, list(own)), own, columns, columns.id).with_people(people)


def _present(table: Table, *names: str | None) -> list[str]:
    found = []
    for name in filter(None, names):
        with suppress(UnknownNameError):
            found.append(table.find(name))
    return found


def _filled_down(table: Table, columns: Columns, conditions: list[str]) -> Table:
    """In a ledger, a row with no ID, status, end or stage continues the person above, even if that row is not read."""
    ids = _present(table, columns.id)
    personal = _present(table, columns.status, columns.end, columns.last_seen, columns.stage)
    if not (ids and personal and cells.is_blank(table.cells[ids[0]]).any()):
        return table
    continues = np.all([cells.is_blank(table.cells[name]) for name in (*ids, *personal)], axis=0)
    first_row = np.maximum.accumulate(np.where(continues, 0, np.arange(len(continues))))
    others = _present(table, columns.sex, None if columns.age_kind == "visit" else columns.age, *conditions)
    filled = table.cells.copy()
    for name in (*ids, *personal, *(name for name in others if cells.is_blank(table.cells[name])[continues].all())):
        filled[name] = table.cells[name].iloc[first_row].set_axis(filled.index)
    audit = Audit(table.rows)
    audit.changed(continues & ~cells.is_blank(filled[ids[0]]), "The ID is taken from the row above")
    return replace(table, cells=filled, findings=(*table.findings, *audit.findings))


def _with_only(table: Table, wanted: _Wanted, columns: Columns, id: str | None) -> Table:
    audit = Audit(table.rows)
    audit.set_aside(np.isin(audit.rows, table.short * (columns.short_rows == "skip")), "The row has too few cells")
    for name, answers in wanted.items():
        said = cells.rewritten(table.cells[name], kind)
        if (absent := answers.keys() - set(said.unique())) and not table.is_sample:
            choices = quoted(text or BLANK for text in table.cells[name].unique())
            raise Question("only", f"Column “{name}” never says {quoted(absent)}. Choose among {choices}.")
        is_read = said.isin(answers).to_numpy()
        people = sum(len(np.unique(person_of_row(table.cells[one])[is_read])) for one in _present(table, id))
        about = {"answers": list(answers.values()), "is_personal": people < SEVERAL * len(answers)}
        audit.set_aside(~is_read, f"{name} is not {quoted(sorted(answers))}", **about)
    if not audit.kept.any() and not table.is_sample:
        raise Question("only", "No row meets all those conditions. Leave one out.")
    if not (audit.findings and audit.kept.any()):
        return table
    return replace(table, cells=table.cells[audit.kept], findings=(*table.findings, *audit.findings))
