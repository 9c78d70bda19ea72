"""Which columns repeat for each visit, in a table with one row per person."""

import re
from collections import Counter, defaultdict
from collections.abc import Iterator
from typing import NamedTuple

from .data import UNITS_PER_YEAR, TimeUnit

_ORDINALS = ("baseline", "first", "second", "third", "fourth", "fifth", "sixth", "seventh", "eighth", "ninth", "tenth")
_IN_WORDS = re.compile(rf"(?<![a-z])({'|'.join(_ORDINALS)}|bl)(?![a-z])", re.IGNORECASE)
_REPEATED_NAME = re.compile(r"(.+) \(column \d+\)")
_UNIT = r"days?|d|weeks?|wks?|w|months?|mths?|mos?|m|years?|yrs?|y"
_VISIT = "visit|wave|round|v|t"
_TAG = re.compile(
    rf"(?:(?<![a-z])(?:(?P<word>{_VISIT})|(?P<before>{_UNIT}))[ _.#-]?)?(?<!\d)(?P<number>\d{{1,4}})(?!\d)"
    rf"(?:(?P<ordinal>st|nd|rd|th)(?: (?:{_VISIT}))?(?![a-z])|[ _-]?(?P<after>{_UNIT})(?![a-z]))?",
    re.IGNORECASE,
)
_GAP = re.compile(r"[ _.:,-]*(?:[(\[]\0[)\]]|\0)[ _.:,-]*")  # what is left where the visit was cut out


class _Split(NamedTuple):
    """A name, as a stem and the visit that it belongs to."""

    stem: str
    number: int
    unit: TimeUnit | None = None
    is_marked: bool = False  # by a word, and not only by a number


class Repeats(NamedTuple):
    stems: dict[str, dict[int, str]]  # `afp_1` and `afp_2` give `{"afp": {1: "afp_1", 2: "afp_2"}}`
    unit: TimeUnit | None  # of those numbers, if the names are like `afp_6m`
    are_marked: bool  # whether the names say that their numbers count visits or time


def _splits(name: str) -> Iterator[_Split]:
    """Each number in a name may be the visit's: `CA19-9 visit 2` has three."""
    name = _IN_WORDS.sub(lambda match: f"{_position(match[1].lower())}th", name)
    for match in _TAG.finditer(name):
        rest = f"{name[: match.start()]}\0{name[match.end() :]}"
        letter = (match["before"] or match["after"] or " ")[0].lower()
        unit = next((one for one in UNITS_PER_YEAR if one[0] == letter), None)
        if stem := _GAP.sub(" ", rest).strip():
            yield _Split(stem, int(match["number"]), unit, bool(unit or match["word"] or match["ordinal"]))
        else:  # `t1` and `month 6` are stems with a number
            yield _Split(
                (name[: match.start("number")] + name[match.end("number") :]).strip(" _.-"), int(match["number"])
            )


def _position(word: str) -> int:
    return _ORDINALS.index(word) if word in _ORDINALS else 0


def repeats(names: list[str]) -> Repeats:
    """A name's visit is the number without which it equals another name: a marked number, or else the last."""
    options = {name: [one for one in _splits(name) if one.stem] for name in names}
    shared = Counter(stem for name in names for stem in {name.casefold(), *(s.stem.casefold() for s in options[name])})
    spelling, chosen, again = {name.casefold(): name for name in names}, {}, Counter[str]()
    for name in names:
        if match := _REPEATED_NAME.fullmatch(name):
            again[match[1]] += 1
            chosen[name] = _Split(match[1], again[match[1]] + 1)
        elif fitting := [one for one in options[name] if shared[one.stem.casefold()] > 1]:
            chosen[name] = max(reversed(fitting), key=lambda one: one.is_marked)
    unit = _common_unit([one for one in chosen.values() if one.number])
    found: dict[str, dict[int, str]] = defaultdict(dict)
    for name, one in chosen.items():
        number = (
            round(one.number * UNITS_PER_YEAR[unit] / UNITS_PER_YEAR[one.unit]) if unit and one.unit else one.number
        )
        found[spelling.setdefault(one.stem.casefold(), one.stem)].setdefault(number, name)
    for stem, visits in found.items():
        if stem in names:  # `afp`, then `afp.1` or `afp_2`
            visits[0 if unit and 0 not in visits else min(visits) - 1] = stem
    stems = {stem: visits for stem, visits in found.items() if len(visits) > 1}
    return Repeats(stems, unit, bool(stems) and all(one.is_marked for one in chosen.values()))


def _common_unit(splits: list[_Split]) -> TimeUnit | None:
    units = {one.unit for one in splits}
    if len(units) == 1 or None in units or not units:
        return units.pop() if len(units) == 1 else None
    return "months" if units == {"months", "years"} else "days"
