"""Roles that can be read, but that the rest of the table speaks against."""

import re

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats
from . import cells, grammar
from .cells import BLANK, Question
from .columns import Columns
from .direction import side
from .people import word
from .profile import Profile, named, only_named
from .results import unit_columns

_MOST_KINDS, _MOST_COMPARED = 500, 10  # of rows, in a column that could name a test or a unit
_DISAGREE, _APART, _FAR_APART, _VAST = np.log([1.5, 2.5, 5, 200])  # repeats of one test agree within the first
_ENOUGH = 3  # rows, or people, to show a pattern
_IMPUTED = re.compile(r"[lwb]ocf|imputed|carried( forward)?")


def check_meanings(profile: Profile, columns: Columns, status_is_chosen: bool) -> None:
    """Ask about a status that may be the wrong way round, and about rows that may not be the marker's."""
    if not (columns.id and columns.time and columns.markers):
        return
    if columns.status and not (columns.case or set(columns.control) - {BLANK}) and profile.is_status(columns.status):
        _check_status(profile, columns, columns.status, status_is_chosen)
    unused = [name for name in columns.unused(profile.sample) if name not in profile.table.made]
    markers = [name for name in columns.markers if name in profile.sample]
    units = unit_columns(profile.table, unused, markers)
    for name in unused:
        if 1 < profile.column(name).nunique() <= _MOST_KINDS and not profile.holds_dates(name):
            for marker in markers:
                _check_kinds(profile, columns, name, marker, units.get(marker) == name)


def _check_status(profile: Profile, columns: Columns, status: str, is_chosen: bool) -> None:
    """A 1 means a case if the name says so and nothing else, or if the data show it."""
    says_yes, words = profile.says_yes(status), profile.words(status)
    if words & {"case", "control"}:
        return
    shown = 0
    if (
        columns.end
        and not (filled := profile.is_filled(columns.end)).all()
        and (columns.last_seen or named(columns.end, "diagnosis"))
    ):
        shown = int(filled.equals(says_yes == 1)) - int(filled.equals(says_yes == 0))
    if shown == 0 and only_named(status, "outcome", "status", "of a status"):
        return
    is_negated = named(status, "no outcome")
    if shown == 0 and not is_negated:
        known, is_case = says_yes.notna().to_numpy(), (says_yes == 1).to_numpy()
        shown = side(_departures(profile, columns)[known], is_case[known], 0.005)
        if shown == 0 and (is_chosen or (named(status, "outcome") and says_yes.mean() < 0.5)):
            return
    if shown <= 0:
        yes = next((one for one in sorted(words) if one in ("1", "yes", "y", "true")), "1")
        raise Question(
            "case",
            f"In column “{status}”, it is not clear that “{yes}” means a case. Say which value does, or choose another "
            "column.",
            *(f"case={one}" for one in sorted(words)),
            "status",
        )


def _departures(profile: Profile, columns: Columns) -> Floats:
    """How far each person's last results lie from their usual ones, whichever way. The cases' lie further."""
    order = np.argsort(profile.values(str(columns.time)) * (-1 if columns.before_diagnosis else 1))
    values = pd.DataFrame({name: profile.values(name) for name in columns.markers}).iloc[order]
    by_person = values.rank(pct=True).groupby(profile.person[order])
    return (by_person.last() - by_person.median()).abs().where(by_person.count() > 1).mean(axis=1).to_numpy()


def _check_kinds(profile: Profile, columns: Columns, name: str, marker: str, is_its_unit: bool) -> None:
    """Whether an unused column shows that the marker's rows are of several kinds."""
    column, values = profile.column(name), profile.values(marker)
    kinds = cells.rewritten(column, lambda text: BLANK if word(text) in grammar.MISSING else word(text)).to_numpy()
    rows = pd.DataFrame({"person": profile.person, "time": profile.values(str(columns.time)), "kind": kinds})
    rows["is_case"] = False if (is_case := profile.cases(columns)) is None else is_case[profile.person].to_numpy()
    rows = rows.assign(value=values, level=np.log(np.where(values > 0, values, np.nan)))[np.isfinite(values)]
    found = rows["kind"].value_counts().index.tolist()
    is_measure = np.isfinite(profile.values(name)).any() and len(found) > _MOST_COMPARED
    if is_measure or all(kind == BLANK or re.fullmatch(grammar.FLAG, kind) for kind in found):
        return
    usual = found[0]
    for kind in found[1:_MOST_COMPARED]:
        pair = rows[rows["kind"].isin([usual, kind])]
        is_odd = (pair["kind"] == kind).to_numpy()
        are_copies = _IMPUTED.fullmatch(kind) or _are_copies(pair, is_odd)
        are_units = grammar.is_unit(usual) and grammar.is_unit(kind) and is_its_unit
        if are_copies or (not are_units and _differ(pair, is_odd)):
            odd, main = (np.isfinite(values) & (kinds == one) for one in (kind, usual))
            odd_text, main_text = (column[one].iloc[0] or BLANK for one in (odd, main))
            fault = "are copies of others, as imputed rows are" if are_copies else "seem to be of another test or unit"
            may_be_tests = not (are_copies or BLANK in (usual, kind) or profile.table.made or columns.markers[1:])
            raise Question(
                "only",
                f"The results with “{odd_text}” in column “{name}” {fault}: “{marker}” has "
                f"{cells.examples(profile.column(marker), odd)}. Say which rows to read, or that this column is to be "
                "ignored.",
                f"only={name}={main_text}",
                f"only={name}={odd_text}",
                *[f"analyte={name}"] * may_be_tests,
                f"ignore={name}",
            )


def _are_copies(rows: pd.DataFrame, is_odd: Bools) -> bool:
    """Whether each odd row repeats that person's result before it, as few of the other rows do."""
    ordered = rows.assign(is_odd=is_odd).sort_values(["time", "is_odd"])
    is_copy = ordered.groupby("person")["value"].diff() == 0
    odd, varied = ordered["is_odd"], ordered["value"][ordered["is_odd"]].nunique()
    return bool(is_copy[odd].all() and is_copy[~odd].mean() ** varied < 0.01 and varied > 1)


def _differ(rows: pd.DataFrame, is_odd: Bools) -> bool:
    """Whether two kinds of row disagree at one visit, or lie far apart within people or between groups of them.

    Cancer moves a marker too, so the controls decide if there are enough of them. Otherwise it takes a vast gap.
    """
    odd, usual = rows[is_odd].dropna(), rows[~is_odd].dropna()
    if len(at_visits := _gaps(odd, usual, "person", "time")) >= max(_ENOUGH, len(odd) / 4):
        return bool(at_visits.median() > _DISAGREE)
    low, high = sorted((odd["level"], usual["level"]), key=lambda levels: levels.median())
    if odd.empty or usual.empty or 0 <= high.min() - low.max() < _DISAGREE:  # as a lab's own flag divides them
        return False
    controls = [one[~one["is_case"]] for one in (odd, usual)]
    if len(within := _gaps(controls[0], controls[1], "person")) >= _ENOUGH:
        return bool(within.median() > (_APART if len(controls[0]) >= 3 * _ENOUGH else _FAR_APART))
    people = [one.groupby("person")["level"].first() for one in controls]
    if min(map(len, people)) < _ENOUGH:
        within = _gaps(odd, usual, "person")
        return bool((within.median() if len(within) else high.median() - low.median()) > _VAST)
    spread = max(float(one.quantile(0.75) - one.quantile(0.25)) for one in people)
    by_chance = 3 * spread / np.sqrt(min(map(len, people)))
    return bool(abs(people[0].median() - people[1].median()) > max(_FAR_APART, by_chance))


def _gaps(odd: pd.DataFrame, usual: pd.DataFrame, *keys: str) -> "pd.Series[float]":
    """How far apart the two kinds are, wherever both are found."""
    return (odd.groupby(list(keys))["level"].median() - usual.groupby(list(keys))["level"].median()).dropna().abs()
