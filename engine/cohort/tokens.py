"""A line of pasted text as dates, values and words. Every character belongs to a token."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

import numpy as np

from . import grammar
from .grammar import FLAG, RANGE, SIGN, UNIT

_DIGITS = r"(?:\d(?:[\d.,'’]*\d)?|\.\d+)(?:e[-+]?\d+)?"
_GROUPS = r"(?:(?:[\u00a0\u202f\u2009]\d{3}| 0\d\d)(?!\d)(?:[.,]\d+)?)*"  # such as no list of numbers has
_WITH_DIGITS = r"(?:ca|cyfra)[ -]?\d+(?:[-.]\d(?![\d.,]))?|[^\W\d_]+(?:-[^\W\d_]+)*\d+(?![.,]?\d)"
_SPACED = re.compile(r"\d{1,3}(?: \d{3})+(?:[.,]\d+)?")
_AGE = r"aged? ?:? ?\d\d?(?:\.\d+)?(?!\d)|\d\d(?:\.\d+)? ?(?:years?|yrs?|yo|y)(?: old)?\b"
_SIGNED = rf"(?:{SIGN} ?)?(?:(?<![\w)])[-−](?=\d))?{_DIGITS}{_GROUPS}"
_FILLER = re.compile(
    "on|at|of|in|was|is|and|then|the|dated?|time|year|age|results?|values?|level|test|serum|blood|total|collected|drawn|"
    "sample|units?|flag|ref|reference|range|normal|status|final",
    re.IGNORECASE,
)


class Token(NamedTuple):
    kind: str  # when, value, word, name, unit, range, blank or gap
    text: str


def plain(name: str) -> str:
    """A test's name as it is compared: `Total PSA (ng/mL)` is `psa`."""
    words = re.findall(r"[^\W_]+|%", name.replace(grammar.unit_in(name) or "\0", "").casefold())
    return "".join([word for word in words if not _FILLER.fullmatch(word)] or words)


@lru_cache(20)
def _pattern(names: tuple[str, ...]) -> re.Pattern[str]:
    spellings = (name.replace(grammar.unit_in(name) or "\0", "") for name in names)
    parts = ("[ _/-]?".join(map(re.escape, re.findall(r"[^\W\d_]+|\d+|%", name))) for name in spellings)
    name = (
        rf"(?<![^\W_])(?:{'|'.join(sorted(filter(None, parts), key=len, reverse=True)) or '(?!)'})(?![^\W\d_]|-[a-z])"
    )
    flag = rf"(?: ?(?!{name}){FLAG})"
    kinds = {
        "arrow": "[-=]+>",
        "range": RANGE,
        "when": rf"{grammar.date_pattern()}|{_AGE}",
        "clock": r"\d\d?:\d\d(?::\d\d)?(?![.,]?\d)(?: ?[ap]m\b)?",
        "name": name,
        "span": rf"(?:{_DIGITS}[-–]|\d+[.,]\d+ [-–] (?=\d+[.,]\d)){_DIGITS}(?: ?{UNIT})?",
        "value": rf"{_SIGNED}{flag}??(?:[ \t]*{UNIT})?{flag}?(?![^\W\d_])",
        "blank": r"(?:[-–—?]+|n/?a)(?![^\s,;|])",
        "unit": rf"(?!%){UNIT}",
        "word": rf"{_WITH_DIGITS}|[^\W_]+(?:[-'’][^\W\d_]+)*|%",
        "gap": r"[\t;,|/]|  +",
        "space": r"[\s:=.()\[\]•*\-–—→]",
        "other": r".",
    }
    return re.compile("|".join(f"(?P<{kind}>{one})" for kind, one in kinds.items()), re.IGNORECASE)


def tokens(line: str, names: Sequence[str]) -> list[Token]:
    """`names` are the markers', which may hold digits. What is not understood is a word."""
    if ";" in line:  # then it, and not a space, parts the numbers
        line = ";".join(
            one.strip().replace(" ", "\u00a0") if _SPACED.fullmatch(one.strip()) else one for one in line.split(";")
        )
    found: list[Token] = []
    for match in _pattern(tuple(names)).finditer(line):
        kind, text = str(match.lastgroup), " ".join(match[0].split())
        follows_value = next((one.kind for one in reversed(found) if one.kind not in ("gap", "unit")), "") == "value"
        if kind == "value":
            found += [Token("value", part) for part in _listed(text)]
        elif kind == "span":
            found.append(Token("range" if follows_value else "value", text))
        elif kind == "word" and follows_value and re.fullmatch(FLAG, text, re.IGNORECASE):
            continue
        elif kind not in ("space", "arrow", "clock") and not (kind == "word" and _FILLER.fullmatch(text)):
            found.append(Token("word" if kind == "other" else kind, text))
    return found


def _listed(text: str) -> list[str]:
    """`1.1,1.4,12` is three numbers, since it cannot be one."""
    if np.isfinite([grammar.number(text, mark) for mark in ("point", "comma")]).any():
        return [text]
    parts = text.split(",")
    return parts if np.isfinite(list(map(grammar.number, parts))).all() else [text]
