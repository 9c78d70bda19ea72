"""Whose row is it? IDs that are left blank, typed in two ways, or listed in a second table."""

import re

import numpy as np
import pandas as pd

from ..base.arrays import Ints
from ..base.errors import InputError, quoted
from . import cells
from .audit import Finding
from .cells import Column, Question
from .columns import SimilarIds
from .table import Table

_PADDING = re.compile(r"(?<!\d)0+(?=\d)|\.0+$")


def _loosely(ids: Column) -> Column:
    return cells.rewritten(ids, lambda text: "".join(text.casefold().split()))


def person_of_row(ids: Column) -> Ints:
    """Roughly: a blank ID continues the person above."""
    return pd.factorize(ids.mask(cells.is_blank(ids)).ffill())[0]


def one_spelling(ids: Column, similar: SimilarIds | None) -> Column:
    """Ask about IDs that differ only in letter case or spaces. For one person, the first spelling stands."""
    distinct = ids.drop_duplicates()
    loose = _loosely(distinct)
    if similar == "different" or loose.is_unique:
        return ids
    if similar is None:
        alike = (loose == loose[loose.duplicated()].iloc[0]).to_numpy()
        raise Question(
            "similar_ids",
            f"In column “{ids.name}”, {cells.examples(distinct, alike)} differ only in letter case or spaces. "
            "Say whether such IDs are the same person.",
            "similar_ids=same",
            "similar_ids=different",
        )
    first = dict(zip(distinct, distinct.groupby(loose.to_numpy()).transform("first"), strict=True))
    return cells.rewritten(ids, first.__getitem__)


def _unpadded(ids: Column) -> Column:
    return cells.rewritten(ids, lambda text: _PADDING.sub("", text))


def _positions(ids: Column, listed: Column) -> Ints:
    usable = np.flatnonzero(~listed.duplicated().to_numpy() & ~cells.is_blank(listed))
    return np.append(usable, -1)[pd.Index(listed.iloc[usable]).get_indexer(pd.Index(ids))]


def find_people(ids: Column, listed: Column, similar: SimilarIds | None) -> Ints:
    """The position of each ID among those listed; -1 if it is not there."""
    if similar != "different":
        ids, listed = _loosely(ids), _loosely(listed)
    found = _positions(ids, listed)
    if similar == "same" and (lost := found < 0).any():
        spare = listed.mask(np.isin(np.arange(len(listed)), found), "")
        found[lost] = _positions(_unpadded(ids[lost]), _unpadded(spare))
    return found


def check_padding(ids: Column, listed: Column, found: Ints) -> None:
    """A spreadsheet drops the leading zeros of one table, and then its people are not found in the other."""
    padded = find_people(ids, listed, "same") if (found < 0).any() else found
    if (only_so := padded != found).any():
        match = listed.iloc[padded[only_so.argmax()]]
        raise Question(
            "similar_ids",
            f"The people table lacks {cells.examples(ids, cells.firsts(ids, only_so))}, but has IDs such as “{match}” "
            "that differ only in leading zeros. Say whether such IDs are the same person.",
            "similar_ids=same",
            "similar_ids=different",
        )


def check_people(people: Table, key: str, found: Ints, similar: SimilarIds | None) -> list[Finding]:
    """Refuse a people table that lists someone twice or no one at all, and account for its unused rows."""
    listed = people.cells[key].rename_axis(cells.PEOPLE_TABLE)
    ids = one_spelling(listed, similar)
    first = find_people(ids, ids, "different")
    facts = people.cells.drop(columns=key).to_numpy()
    differs = (facts != facts[first]).any(axis=1)
    if (twice := differs & (first >= 0)).any():
        raise Question(
            "only",
            f"One person is listed more than once: {cells.examples(listed, first == first[twice.argmax()])}. "
            "Say which rows to read, so that each person has one.",
        )
    if (found < 0).all():
        raise InputError(
            f"None of the file's IDs is in column “{key}” of the people table, which has {quoted(listed, 3)}. "
            "Check both ID columns.",
            "id",
            "people_id",
        )
    findings = [
        one.replace(reason=f"People table: {one.reason.lower()}", in_people_table=True) for one in people.findings
    ]
    if rows := listed.index[~np.isin(first, found[found >= 0])].tolist():
        reason = "People table: the person has no results"
        findings.append(Finding(action="Set aside", reason=reason, rows=rows, in_people_table=True))
    return findings
