"""Results as someone types or pastes them."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats
from ..base.errors import InputError
from . import cells
from .data import DAYS_PER_YEAR, Cohort, Design, Marker

MOST_RESULTS = 200
_YEARS = range(1950, 2101)
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d\d?[- ][A-Za-z]{3,9}[- ]\d{4}"
    r"|\d\d?-[A-Za-z]{3}-\d\d|[A-Za-z]{3,9} \d\d?, \d{4})(?!\d)(?:[ T]\d\d?:\d\d(?::\d\d)?)?"
)


class TypedResult(NamedTuple):
    value: float
    date: str  # as typed; empty if there is none


def typed_numbers(text: str) -> list[float]:
    """Numbers apart by spaces, line breaks, semicolons or commas. Words, such as units, are passed over."""
    numbers: list[float] = []
    for token in re.split(r"[\s;]+", text):
        token = token.strip(",:").removesuffix(".")
        if re.fullmatch(r"[<>]?[1-9]\d{0,2},\d{3}", token):
            raise InputError(f"“{token}” could be thousands, a decimal or two numbers. Write it without the comma.")
        if re.search(r"\d", token):
            whole = np.fmax(cells.number(token), cells.number(token, "comma") if "." not in token else np.nan)
            values = [whole] if np.isfinite(whole) else [cells.number(part) for part in token.split(",")]
            if not np.isfinite(values).all():
                raise InputError(
                    f"“{token[:30]}” is not a number. Write numbers such as 1.4, with spaces between them."
                )
            numbers += map(float, values)
    return numbers


def typed_results(text: str) -> list[TypedResult]:
    """A patient's results, oldest first. If each line has a date, the dates decide the order."""
    results, lines = [], [line for line in text.splitlines() if line.strip()]
    if pair := re.fullmatch(r"\s*(\d+),(\d+)\s*", text):
        raise InputError(
            f"“{pair[0].strip()}” could be one result or two. Write {pair[1]}.{pair[2]}, or put a space between."
        )
    for line in lines:
        dates = [match for match in _DATE.finditer(line) if _is_date(match[1])]
        values = typed_numbers(line.replace(dates[0][0], " ") if dates else line)
        if dates and len(values) != 1:
            raise InputError(f"“{line.strip()[:40]}” should hold one date and one result. Put each on its own line.")
        if len(values) > 1 and (len(lines) > 1 or any(value in _YEARS for value in values)):
            raise InputError(
                f"“{line.strip()[:40]}” may hold a year, an age or a number that is no result. Put one result on each "
                "line, alone or with a whole date such as 2024-03-31."
            )
        results += [TypedResult(value, dates[0][1] if dates else "") for value in values]
        if len(results) > MOST_RESULTS:
            raise InputError(f"Enter at most {MOST_RESULTS} results.")
    dated = {bool(result.date) for result in results}
    if len(dated) > 1:
        raise InputError("Only some of the results have a date. Give a date for each, or for none.")
    return _by_date(results) if dated == {True} else results


def _is_date(text: str) -> bool:
    return any(np.isfinite(cells.day_number(text, order)) for order in ("dmy", "mdy"))


def _by_date(results: list[TypedResult]) -> list[TypedResult]:
    readings = (np.array([cells.day_number(result.date, order) for result in results]) for order in ("dmy", "mdy"))
    orders = {tuple(np.argsort(days, kind="stable")) for days in readings if np.isfinite(days).all()}
    if len(orders) != 1:
        raise InputError(
            "The order of these dates depends on whether the day or the month is first. Write them as 2024-03-31."
        )
    return [results[i] for i in orders.pop()]


def typed_visits(text: str, markers: Sequence[str], dates: bool = True) -> Cohort:
    """One patient, with no ID. Each line has a date or a time in years, then a value or `-` for each marker."""
    times, rows = [], []
    for line in filter(str.strip, text.splitlines()):
        date = next((match for match in _DATE.finditer(line) if _is_date(match[1])), None)
        numbers: list[float] = []
        for token in re.split(r"[\s;]+", (line.replace(date[0], " ") if date else line).strip()):
            numbers += [np.nan] if token.strip(",").lower() in cells.MISSING - {""} else typed_numbers(token)
        if len(numbers) != len(markers) + (not date) or (date and not dates):
            wanted = f"{'a date or a year' if dates else 'an age'}, then {', '.join(markers)}"
            raise InputError(f"“{line.strip()[:40]}” should hold {wanted}, with spaces between them.")
        times.append(date[1] if date else repr(numbers[0]))
        rows.append(numbers[-len(markers) :])
    if not 0 < len(rows) <= MOST_RESULTS:
        raise InputError(f"Enter from 1 to {MOST_RESULTS} visits.")
    dated = any(map(_is_date, times))
    return _one_patient(_years(times, dated), np.array(rows), markers, dated)


def _years(times: list[str], dated: bool) -> Floats:
    years = np.array([cells.number(text) for text in times])
    if dated:
        readings = [np.array([cells.day_number(text, order) for text in times]) for order in ("dmy", "mdy")]
        whole = [days for days in readings if np.isfinite(days).all()] or readings[:1]
        if np.abs(whole[0] - whole[-1]).max() > 0:
            raise InputError("These dates could be day first or month first. Write them as 2024-03-31.")
        years = whole[0] / DAYS_PER_YEAR
    if not np.ptp(years) < 125:
        raise InputError("Give every visit a date, or every visit a time in years, all within one lifetime.")
    return years


def _one_patient(years: Floats, results: Floats, markers: Sequence[str], dated: bool) -> Cohort:
    order, negative = np.argsort(years, kind="stable"), (results < 0).sum(axis=0)
    time, visit = np.unique(years[order], return_inverse=True)
    return Cohort(
        markers=tuple(Marker(name=name, transform="none" if negative[k] else "log") for k, name in enumerate(markers)),
        design=Design(),
        has_outcomes=False,
        time_unit=None if dated else "years",
        ids=np.array([""]),
        is_case=np.zeros(1, dtype=bool),
        competing=np.zeros(1, dtype=bool),
        end=time[-1:],
        birth=np.full(1, np.nan),
        stage=np.zeros(1, dtype=np.int64),
        person=np.zeros(len(time), dtype=np.int64),
        time=time,
        covariates={},
        result_visit=visit,
        results=results[order],
    )
