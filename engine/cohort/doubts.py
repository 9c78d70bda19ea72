"""Roles that can be read, but that the rest of the table speaks against."""

import re

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats, Ints
from . import cells, grammar
from .cells import BLANK, Column, Question
from .columns import Columns
from .direction import side
from .people import kind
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
    results = {marker: _Results(profile, columns, marker) for marker in markers}
    for name in unused:
        if 1 < profile.column(name).nunique() <= _MOST_KINDS and not profile.holds_dates(name):
            kinds = cells.rewritten(profile.column(name), kind)
            for marker in markers:
                _check_kinds(profile, columns, kinds, results[marker], units.get(marker) == name)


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


class _Results:
    """One marker's results, by person and time."""

    def __init__(self, profile: Profile, columns: Columns, marker: str) -> None:
        values, time, cases = profile.values(marker), profile.values(str(columns.time)), profile.cases(columns)
        order = np.lexsort((time, profile.person))
        self.marker, self.rows = marker, order[np.isfinite(values[order])]
        self.values, person = values[self.rows], profile.person[self.rows]
        self.levels = np.log(np.where(self.values > 0, self.values, np.nan))
        self.is_control = np.ones(len(person), dtype=bool) if cases is None else ~cases[person].to_numpy()
        goes_on = np.diff(person, prepend=-2) == 0
        self.person = np.cumsum(~goes_on)
        self.visit = np.cumsum(~goes_on | (np.diff(time[self.rows], prepend=np.nan) != 0))
        self.is_copy = goes_on & (np.diff(self.values, prepend=np.nan) == 0)

    def are_copies(self, odd: Bools, usual: Bools) -> bool:
        """Whether each odd row repeats that person's result before it, as few of the other rows do."""
        varied = len(np.unique(self.values[odd]))
        return bool(self.is_copy[odd].all() and varied > 1 and self.is_copy[usual].mean() ** varied < 0.01)

    def differ(self, odd: Bools, usual: Bools) -> bool:
        """Whether two kinds of row disagree at one visit, or lie far apart within people or between groups of them.

        Cancer moves a marker too, so the controls decide if there are enough of them. Otherwise it takes a vast gap.
        """
        odd, usual = odd & np.isfinite(self.levels), usual & np.isfinite(self.levels)
        if len(at_visits := self._gaps(self.visit, odd, usual)) >= max(_ENOUGH, odd.sum() / 4):
            return bool(np.median(at_visits) > _DISAGREE)
        if not (odd.any() and usual.any()):
            return False
        low, high = sorted((self.levels[odd], self.levels[usual]), key=lambda levels: float(np.median(levels)))
        if 0 <= high.min() - low.max() < _DISAGREE:  # as a lab's own flag divides them
            return False
        controls = odd & self.is_control, usual & self.is_control
        if len(within := self._gaps(self.person, *controls)) >= _ENOUGH:
            noise = np.concatenate([np.diff(self.levels[one])[np.diff(self.person[one]) == 0] for one in controls])
            by_chance = (1 + 6 / np.sqrt(len(within))) * np.median(np.abs(noise)) if noise.size else _FAR_APART
            return bool(np.median(within) > max(_APART, by_chance))
        people = [means[np.isfinite(means)] for means in (self._means(self.person, one) for one in controls)]
        if (fewest := min(map(len, people))) < _ENOUGH:
            within = self._gaps(self.person, odd, usual)
            return bool((np.median(within) if len(within) else np.median(high) - np.median(low)) > _VAST)
        by_chance = 4 * max(np.ptp(np.quantile(one, [0.25, 0.75])) for one in people) / np.sqrt(fewest)
        return bool(abs(np.median(people[0]) - np.median(people[1])) > max(_FAR_APART, by_chance))

    def _means(self, group: Ints, chosen: Bools) -> Floats:
        totals, counts = (np.bincount(group[chosen], one, group[-1] + 1) for one in (self.levels[chosen], None))
        return np.asarray(totals / np.where(counts > 0, counts, np.nan))

    def _gaps(self, group: Ints, odd: Bools, usual: Bools) -> Floats:
        """How far apart the two kinds are, in each group that has both."""
        gaps = np.abs(self._means(group, odd) - self._means(group, usual))
        return np.asarray(gaps[np.isfinite(gaps)])


def _check_kinds(profile: Profile, columns: Columns, kinds: Column, results: _Results, is_its_unit: bool) -> None:
    """Whether an unused column shows that the marker's rows are of several kinds."""
    name, (codes, texts) = str(kinds.name), pd.factorize(np.asarray(kinds)[results.rows])
    is_measure = np.isfinite(profile.values(name)).any() and len(texts) > _MOST_COMPARED
    if is_measure or all(text == BLANK or re.fullmatch(grammar.FLAG, text) for text in texts):
        return
    usual, *others = np.argsort(-np.bincount(codes), kind="stable")[:_MOST_COMPARED]
    for other in others:
        pair, is_odd, is_usual = texts[[usual, other]], codes == other, codes == usual
        are_copies = _IMPUTED.fullmatch(texts[other]) or results.are_copies(is_odd, is_usual)
        are_units = is_its_unit and all(map(grammar.is_unit, pair))  # which are converted, or asked about, as such
        if are_copies or (not are_units and results.differ(is_odd, is_usual)):
            odd, main = (np.isin(np.arange(len(kinds)), results.rows[one]) for one in (is_odd, is_usual))
            odd_text, main_text = (profile.column(name)[one].iloc[0] or BLANK for one in (odd, main))
            fault = "are copies of others, as imputed rows are" if are_copies else "seem to be of another test or unit"
            may_be_tests = not (are_copies or BLANK in pair or profile.table.made or columns.markers[1:])
            raise Question(
                "only",
                f"The results with “{odd_text}” in column “{name}” {fault}: “{results.marker}” has "
                f"{cells.examples(profile.column(results.marker), odd)}. Say which rows to read, or that this column "
                "is to be ignored.",
                f"only={name}={main_text}",
                f"only={name}={odd_text}",
                *[f"analyte={name}"] * may_be_tests,
                f"ignore={name}",
            )
