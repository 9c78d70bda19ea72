"""Numbers, units, dates and names as people write them. Files and typed results are both read by this."""

import re
import unicodedata
from collections.abc import Mapping
from datetime import date
from functools import lru_cache
from typing import Literal, NamedTuple

import numpy as np

from ..base.arrays import Floats

DateOrder = Literal["dmy", "mdy", "ymd"]
DATE_ORDERS: dict[str, str] = {"dmy": "Day first", "mdy": "Month first", "ymd": "Year first"}
DecimalMark = Literal["point", "comma"]

MISSING = frozenset(
    {"", "na", "n/a", "n.a", "n.a.", "#n/a", "<na>", "nan", "nat", "null", "none", ".", "-", "--", "–", "—", "?"}
    | {"\\n", "0000-00-00", *(f".{letter}" for letter in "_abcdefghijklmnopqrstuvwxyz")}  # of MySQL, Stata and SAS
)
LAST_SHORT_YEAR = 2049  # the latest that two digits stand for
# Only these words are known to say nothing of the level. Any other, such as “not detected”, is asked about.
_NO_RESULT = re.compile(
    r"#.*|(?:(?:test|sample|specimen) )?(?:not (?:done|measured|tested|available|performed|collected|taken|received)"
    r"|no (?:result|sample|data|value)|missing|unknown|pending|cancell?ed|rejected|ha?emoly[sz](?:ed|is)|clotted|qns"
    r"|insufficient)(?: (?:sample|specimen))?\.?",
    re.IGNORECASE,
)

# Parts of patterns.
SIGN = r"(?:[<>≤≥]=?)"
UNIT = r"(?:%|(?:[x×*]? ?10[\^*e]?\d\d?)?[a-zµμ]{0,5} ?/ ?[a-zµμ]{1,4}\d?(?:/[a-z\d.²]+)?(?![a-z]))"
FLAG = r"(?:[(\[]?(?:(?:high|low|normal|abnormal|hh?|ll?|hi|lo|a|n)(?![a-z])|[*!↑↓]{1,3})[)\]]?)"
_LIMITS = rf"(?:{SIGN} ?\d[\d.,]*|\d[\d.,]* ?(?:[-–]|to) ?\d[\d.,]*)(?: ?{UNIT})?"
_REFERENCE = r"(?:(?:ref(?:erence)?|normal|range|interval|nr)\b[ .:]{0,3}){1,3}"
RANGE = rf"(?:[(\[] ?(?:{_REFERENCE})?{_LIMITS} ?[)\]]|{_REFERENCE}{_LIMITS})"
CLOCK = r"(?:,?\s{1,3}|(?<=\d)T|(?<=\d{4}):|(?<=[A-Za-z]{3}\d\d):)\d{1,2}:\d{2}"

_DIGITS = r"[-+]?(?:(?:\d+|[1-9]\d{{0,2}}(?:[{group}]\d{{3}})+)(?:[{mark}]\d*)?|[{mark}]\d+)(?:[eE][-+]?\d+)?"
_NUMBER = {
    "point": re.compile(_DIGITS.format(mark=".", group=",")),
    "comma": re.compile(_DIGITS.format(mark=",", group=".")),
}
_GAPS = re.compile(r"(?<=\d)[\s'’](?=\d{3}(?!\d))")
_RESULT = re.compile(
    rf"'?(?:{FLAG} )?(?P<sign>{SIGN}?) ?(?P<digits>[-+]?[\d.,]+(?:e[-+]?\d+)?)"
    rf"(?: ?{FLAG})??(?: ?(?P<unit>{UNIT}))?(?: ?(?:{FLAG}|{RANGE})){{0,3}}",
    re.IGNORECASE,
)
_PLAIN_SIGNS = str.maketrans("−－．", "--.")
LARGEST = 1e15
_PREFIXES = {"": 0, "k": 3, "d": -1, "m": -3, "mc": -6, "μ": -6, "u": -6, "n": -9, "p": -12, "f": -15}
_CONCENTRATION = re.compile("({0})(g|mol|kat|i?u|ui|ie|au)/({0})l".format("|".join(_PREFIXES)))

_WEEKDAY = r"^(?:Mon|Tue|Wed|Thu|Fri|Sat|Sun)[a-z]*,? "
_ORACLE_TIME, _HL7_TIME = r" \d\d\.\d\d\.\d\d\b.*", r"(?<=^(?:19|20)\d{6})\d{4}(?:\d\d)?$"
_CLOCK = re.compile(f"{_WEEKDAY}|{CLOCK}.*|{_ORACLE_TIME}|{_HL7_TIME}")
_MONTHS = ("jan", "feb", "mar", "apr", "may", "jun", "jul", "aug", "sep", "oct", "nov", "dec")
_NAME = rf"(?P<month>{'|'.join(_MONTHS)})(?:uary|ruary|ch|il|e|y|ust|t|tember|ober|ember)?"
_DAY, _YEAR, _CENTURY = r"(?P<day>\d\d?)(?:st|nd|rd|th)?", r"(?P<year>\d{4}|\d\d)", r"(?P<year>(?:19|20)\d\d)"
DAY_OR_MONTH_FIRST = re.compile(rf"(?P<first>\d\d?)[-/.] ?(?P<second>\d\d?)[-/.] ?{_YEAR}")
DATE_FORMS = tuple(
    re.compile(form, re.IGNORECASE)
    for form in (
        r"(?P<year>\d{4})[-/.](?P<month>\d\d?)[-/.](?P<day>\d\d?)",
        DAY_OR_MONTH_FIRST.pattern,
        rf"{_CENTURY}(?P<month>[01]\d)(?P<day>[0-3]\d)",
        rf"{_CENTURY}[-/]{_NAME}[-/]{_DAY}",
        rf"{_DAY}[-/., ]{{0,3}}{_NAME}[-/., ]{{0,3}}{_YEAR}",
        rf"{_NAME}[-/., ]{{0,3}}{_DAY}[-/., ]{{1,3}}{_YEAR}",
        rf"{_NAME}[-/., ]{{0,3}}{_CENTURY}",
        rf"(?P<month>\d\d?)/{_CENTURY}",
        rf"{_CENTURY}-(?P<month>\d\d)",
    )
)
_MID_MONTH = 15
_FEW_DATES = 10


class Result(NamedTuple):
    """The parts of `<1,5 ng/mL H` that matter."""

    sign: str
    digits: str
    unit: str


def result(text: str) -> Result | None:
    """None if it is anything but a number, with perhaps a sign, a unit, a lab's flag and a reference range."""
    match = _RESULT.fullmatch(" ".join(_GAPS.sub("", text[:200]).translate(_PLAIN_SIGNS).split()))
    return match and Result(match["sign"], match["digits"], match["unit"] or "")


def is_no_result(text: str) -> bool:
    """Whether it is empty, or says that the test was not done."""
    return text.lower() in MISSING or bool(_NO_RESULT.fullmatch(" ".join(text.split())))


def number(text: str, mark: str = "point") -> float:
    """The number in a `result`; NaN if it is not one."""
    is_number = _NUMBER[mark].fullmatch
    if not (is_number(text) or ((parts := result(text)) and is_number(text := parts.digits))):
        return np.nan
    value = float(text.replace(",", "") if mark == "point" else text.replace(".", "").replace(",", "."))
    return value if abs(value) < LARGEST else np.nan


class Unit(NamedTuple):
    """Units of one kind differ by powers of ten. One that is not understood is a kind of its own."""

    kind: str
    power: int


@lru_cache(1_000)
def unit(text: str) -> Unit:
    plain = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    if not (match := _CONCENTRATION.fullmatch(plain)):
        return Unit(plain, 0)
    return Unit("u" if match[2] in ("iu", "ui", "ie") else match[2], _PREFIXES[match[1]] - _PREFIXES[match[3]])


def factor(source: str, target: str) -> float:
    """What turns a result in one unit into another; NaN if only the assay's maker could say."""
    return 10.0 ** (unit(source).power - unit(target).power) if unit(source).kind == unit(target).kind else np.nan


def scaled(value: float, by: float) -> float:
    """Without the rounding error that would part results which are equal on paper."""
    return value if by == 1 else float(f"{value * by:.12g}")


def is_unit(text: str) -> bool:
    return bool(re.fullmatch(UNIT, text, re.IGNORECASE)) and text.casefold() not in MISSING


def unit_in(name: str) -> str:
    """The unit in a name such as `AFP (µg/L)`, if any."""
    return next((one for one in re.split(r"[\s()\[\],_]+", name) if _CONCENTRATION.fullmatch(one.casefold())), "")


def without_clock(text: str) -> str:
    return _CLOCK.sub("", text)


def day_number(text: str, order: str, last_year: int = LAST_SHORT_YEAR) -> float:
    """Days since 1970 of one date, whatever the time of day; NaN if it is not a date. A month means its middle."""
    text = without_clock(text)
    if not (match := next(filter(None, (form.fullmatch(text) for form in DATE_FORMS)), None)):
        return np.nan
    parts = match.groupdict()
    if "first" in parts:
        by_letter = dict(zip(order, match.groups(), strict=True))
        parts = {name: by_letter[name[0]] for name in ("day", "month", "year")}
    year, month = parts["year"], parts["month"].lower()
    full_year = int(year) if len(year) == 4 else last_year - (last_year - int(year)) % 100
    try:
        month_number = _MONTHS.index(month) + 1 if month in _MONTHS else int(month)
        return float((date(full_year, month_number, int(parts.get("day", _MID_MONTH))) - date(1970, 1, 1)).days)
    except ValueError:
        return np.nan


def date_pattern() -> str:
    """For finding dates in running text. It has no groups."""
    forms = "|".join(re.sub(r"\(\?P<\w+>", "(?:", form.pattern) for form in DATE_FORMS)
    return rf"(?<![\w.])(?:{forms})(?!\d|[./-]\d|(?<=\s\d\d),\d)(?:{CLOCK}(?::\d\d)?(?: ?[ap]m)?)?"


def is_date(text: str) -> bool:
    return any(np.isfinite(day_number(text, order)) for order in ("dmy", "mdy", "ymd"))


def likely_orders(readings: Mapping[DateOrder, Floats]) -> list[DateOrder]:
    """Of some dates as read in each order, the orders that the dates leave open, one for each distinct reading.

    A year of two digits can nearly always pass for a day. But a wrong reading scatters the dates over decades, so
    the year is taken to come last unless that scatters them more: or, with few dates, half as much.
    """
    valid = {order: int(np.isfinite(days).sum()) for order, days in readings.items()}
    best = {order: days for order, days in readings.items() if valid[order] == max(valid.values())}
    if "ymd" in best and len(best) > 1 and valid["ymd"]:
        spans = {order: np.nanmax(days) - np.nanmin(days) for order, days in best.items()}
        if spans.pop("ymd") >= min(spans.values()) * (2 if valid["ymd"] < _FEW_DATES else 1):
            del best["ymd"]
    return list({days.tobytes(): order for order, days in reversed(best.items())}.values())[::-1]


def words(name: str) -> list[str]:
    """`lastVisit_2` gives `last` and `visit`."""
    return re.sub(r"[\W_\d]+|(?<=[a-z])(?=[A-Z])", " ", name).lower().split()
