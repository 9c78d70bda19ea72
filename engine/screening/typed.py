"""Results as someone types or pastes them."""

import re
from typing import NamedTuple

import numpy as np

from ..cohort import cells
from ..errors import InputError

MOST_RESULTS = 200
_DATE = re.compile(
    r"(\d{4}[-/.]\d\d?[-/.]\d\d?|\d\d?[-/.]\d\d?[-/.](?:\d{4}|\d\d)|\d\d?[- ][A-Za-z]{3,9}[- ]\d{4}"
    r"|\d\d?-[A-Za-z]{3}-\d\d|[A-Za-z]{3,9} \d\d?, \d{4})(?!\d)(?:[ T]\d\d?:\d\d(?::\d\d)?)?"
)


class Result(NamedTuple):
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


def typed_results(text: str) -> list[Result]:
    """A patient's results, oldest first. If each line has a date, the dates decide the order."""
    results = []
    for line in text.splitlines():
        dates = [match for match in _DATE.finditer(line) if _is_date(match[1])]
        values = typed_numbers(line.replace(dates[0][0], " ") if dates else line)
        if dates and len(values) != 1:
            raise InputError(f"“{line.strip()[:40]}” should hold one date and one result. Put each on its own line.")
        results += [Result(value, dates[0][1] if dates else "") for value in values]
        if len(results) > MOST_RESULTS:
            raise InputError(f"Enter at most {MOST_RESULTS} results.")
    dated = {bool(result.date) for result in results}
    if len(dated) > 1:
        raise InputError("Only some of the results have a date. Give a date for each, or for none.")
    return _by_date(results) if dated == {True} else results


def _is_date(text: str) -> bool:
    return any(np.isfinite(cells.day_number(text, order)) for order in ("dmy", "mdy"))


def _by_date(results: list[Result]) -> list[Result]:
    readings = (np.array([cells.day_number(result.date, order) for result in results]) for order in ("dmy", "mdy"))
    orders = {tuple(np.argsort(days, kind="stable")) for days in readings if np.isfinite(days).all()}
    if len(orders) != 1:
        raise InputError(
            "The order of these dates depends on whether the day or the month is first. Write them as 2024-03-31."
        )
    return [results[i] for i in orders.pop()]
