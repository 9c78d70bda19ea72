"""From pasted text to rows of cells: when, and a result for each marker.

Nothing is refused here, and nothing is dropped unsaid. What is not understood goes into a cell as it was written,
where `typed.py` finds it and the user can put it right.
"""

import re
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass, field
from itertools import groupby
from typing import NamedTuple

from ..base.errors import InputError
from . import grammar
from .tokens import Token, plain, tokens

MOST_RESULTS = 200
_MOST_CHARACTERS, _MOST_TOKENS = 30_000, 3_000
_YEAR = re.compile(r"(19[5-9]|20\d)\d(\.\d+)?")
_LIST_NUMBER = re.compile(r"\s*(\d{1,3})[.)]\s+(?=\S)")
_WORDS = ("word", "name")


class Row(NamedTuple):
    when: str
    cells: tuple[str, ...]  # one for each marker


class Pasted(NamedTuple):
    rows: list[Row]
    passed_over: list[str]  # headings, reference ranges, other tests and repeated lines
    other_tests: list[str]  # the names in the text that are no marker's
    unnamed: list[str]  # the markers that one of those might be


class _Value(NamedTuple):
    label: str
    text: str
    when: str = ""


class _Column(NamedTuple):
    name: str
    unit: str = ""


@dataclass
class _Line:
    whens: list[str]
    values: list[_Value] = field(default_factory=list)
    heading: list[_Column] = field(default_factory=list)


def split(
    text: str,
    markers: Sequence[str],
    timed: bool = False,
    called: Mapping[str, str] | None = None,
    columns: Sequence[str] = (),
) -> Pasted:
    """A marker with no name is whichever test the text names.

    Args:
        timed: A line with no date begins with a year or an age.
        called: What the text calls a marker, if the user has said.
        columns: What the values that have no name are of; by default the markers, in order.
    """
    _check_size(len(text), _MOST_CHARACTERS)
    splitter = _Splitter(markers, timed, columns or markers)
    lines = [line for written in _unnumbered(text.splitlines()) for line in splitter.lines(written)]
    _check_size(sum(len(line.whens) + len(line.values) for line in lines), _MOST_TOKENS)
    pasted = splitter.rows(list(splitter.labelled(_dated(lines))), called or {})
    _check_size(len(pasted.rows), MOST_RESULTS)
    return pasted


def _check_size(size: int, most: int) -> None:
    if size > most:
        raise InputError(f"Enter at most {MOST_RESULTS} results.")


def _unnumbered(lines: list[str]) -> list[str]:
    lines = [line for line in lines if line.strip()]
    numbers = [int(match[1]) for match in map(_LIST_NUMBER.match, lines) if match]
    is_list = len(numbers) > 1 and numbers == list(range(1, len(numbers) + 1))
    return [_LIST_NUMBER.sub("", line, 1) if is_list and _LIST_NUMBER.match(line) else line for line in lines]


def _dated(lines: list[_Line]) -> list[_Line]:
    """Dates on lines of their own belong to the values below them; or above, if the text ends in such a line."""
    data = [line for line in lines if line.whens or line.values]
    come_after = bool(data) and not data[0].whens and not data[-1].values
    above, unused = _Line([]), []
    for line in reversed(data) if come_after else data:
        if not line.values:
            above = line
            unused.append(line)
        elif not line.whens and above.whens:
            line.whens, unused = above.whens, [one for one in unused if one is not above]
    return [line for line in lines if line.values or line.heading or any(line is one for one in unused)]


class _Splitter:
    def __init__(self, markers: Sequence[str], timed: bool, columns: Sequence[str]) -> None:
        self.markers, self.timed, self.columns = markers, timed, columns
        self.names = [*markers, *columns]
        self.passed_over: list[str] = []

    def lines(self, written: str) -> Iterator[_Line]:
        """One for each date, where dates and results take turns."""
        found = tokens(written, self.names)
        self.passed_over += [one.text for one in found if one.kind == "range"]
        kinds = [one.kind for one in found if one.kind in ("when", "value")]
        cuts = [at + (kinds[0] == "value") for at, one in enumerate(found) if one.kind == "when"]
        if len(cuts) < 2 or "whenwhen" in "".join(kinds):
            cuts = []
        cuts = cuts[:-1] if kinds[:1] == ["value"] else cuts[1:]
        for start, end in zip([0, *cuts], [*cuts, len(found)], strict=True):
            line = self.line(found[start:end])
            if line.heading or not (line.whens or line.values or any(one.kind == "range" for one in found)):
                self.passed_over.append(" ".join(written.split()))
            yield line

    def line(self, found: list[Token]) -> _Line:
        line = _Line([one.text for one in found if one.kind == "when"])
        found = [one for one in found if one.kind not in ("when", "range")]
        if not any(one.kind in ("value", "blank") for one in found):
            return self.without_values(line, found)
        found = [one for one in found if one.kind != "gap"]
        labels_follow = found[0].kind == "value" and found[-1].kind == "name" and not (self.timed and not line.whens)
        words: list[str] = []
        for kind, text in reversed(found) if labels_follow else found:
            if kind in ("value", "blank"):
                line.values.append(_Value(" ".join(words[:: -1 if labels_follow else 1]), text))
                words = []
            elif kind == "unit" and line.values and not words:
                line.values[-1] = line.values[-1]._replace(text=f"{line.values[-1].text} {text}")
            else:
                words.append(text)
        if words:
            line.values[-1] = line.values[-1]._replace(text=" ".join([line.values[-1].text, *words]))
        line.values = [_unit_moved(one) for one in line.values[:: -1 if labels_follow else 1]]
        first, rest = line.values[0], line.values[1:]
        is_year = _YEAR.fullmatch(first.text) and len(rest) == 1 and not _YEAR.fullmatch(rest[0].text)
        if not line.whens and (is_year or (self.timed and not first.label and (rest or _YEAR.fullmatch(first.text)))):
            line.whens, line.values = [first.text], [one._replace(label=one.label or first.label) for one in rest]
        return line

    def without_values(self, line: _Line, found: list[Token]) -> _Line:
        """A heading names tests. Other words, such as `undetectable`, stand where a result should."""
        runs = [list(run) for is_gap, run in groupby(found, lambda one: one.kind == "gap") if not is_gap]
        words = [one for one in found if one.kind in _WORDS]
        is_test = [one.kind == "name" or bool(re.search(r"[A-Za-z][ -]?\d", one.text)) for one in words]
        has_columns = len(runs) > 1 and (self.markers[0] == "" or sum(is_test) > 1)
        if words and not line.whens and (is_test[-1] or has_columns):
            line.heading = [column for run in runs for column in _columns(run)]
        elif words:
            label = words.pop(0).text if words[0].kind == "name" and words[1:] else ""
            line.values = [_Value(label, " ".join(one.text for one in words))]
        elif units := [one.text for one in found if one.kind == "unit"]:
            line.heading = [_Column("", units[0])]
        return line

    def labelled(self, lines: list[_Line]) -> Iterator[_Value]:
        """Each value with its test and its date."""
        heading: list[_Column] = []
        is_list = sum(bool(line.values) for line in lines) == 1
        for line in lines:
            if line.heading and line.heading[0].name:
                heading = line.heading
            elif line.heading:
                heading = [one._replace(unit=line.heading[0].unit) for one in heading or self.usual_columns(line)]
            else:
                yield from _in_columns(line, heading or self.usual_columns(line), is_list)

    def usual_columns(self, line: _Line) -> list[_Column]:
        """Those that the text was typed for, unless the line fits only the markers that are wanted now."""
        fits_markers = len(line.values) == len(self.markers) != len(self.columns)
        names = list(self.markers if fits_markers else self.columns)
        return [_Column("")] if names == [*self.markers] and len(names) == 1 else list(map(_Column, names))

    def rows(self, values: list[_Value], called: Mapping[str, str]) -> Pasted:
        labels = list({plain(one.label): one.label for one in reversed(values) if one.label}.values())[::-1]
        own = {plain(called.get(name) or name): k for k, name in enumerate(self.markers)}
        if self.markers[0] == "" and not called and len(labels) == 1:
            own = {plain(labels[0]): 0}
        places = [own.get(plain(one.label)) if one.label else 0 for one in values]
        named = [(k, one.when) for k, one in zip(places, values, strict=True) if one.label and k is not None]
        lacking = [k for k in range(len(self.markers)) if k not in dict(named)]
        rows: list[tuple[str, list[str]]] = []
        for k, value in zip(places, values, strict=True):
            written = f"{value.label} {value.text}"
            if (
                k is None
                and named
                and (self.is_test(value.label) or (value.when and value.when in [when for _, when in named]))
            ):
                self.passed_over.append(written)
            else:
                self.place(
                    rows, value.when, (lacking or [0])[0] if k is None else k, written if k is None else value.text
                )
        others = [label for label in labels if plain(label) not in map(plain, self.markers)]
        unnamed = [name for k, name in enumerate(self.markers) if others and (k in lacking or name in called)]
        distinct: list[Row] = []
        for row in (Row(when, tuple(cells)) for when, cells in rows):
            if row.when and row in distinct:
                self.passed_over.append(f"{' '.join([row.when, *filter(None, row.cells)])}, a second time")
            else:
                distinct.append(row)
        return Pasted(distinct, list(dict.fromkeys(filter(None, self.passed_over))), others, unnamed)

    def is_test(self, label: str) -> bool:
        return bool(re.search(r"[A-Z]{2}|%", label)) or any(plain(name) in plain(label) for name in self.names if name)

    def place(self, rows: list[tuple[str, list[str]]], when: str, k: int, text: str) -> None:
        """Beside the other markers of that date; or with no date, of the row before."""
        same = [cells for other, cells in rows if other == when][0 if when else -1 :]
        if not (free := [cells for cells in same if not cells[k]]):
            rows.append((when, [""] * len(self.markers)))
        (free[0] if free else rows[-1][1])[k] = text


def _in_columns(line: _Line, columns: list[_Column], is_list: bool) -> list[_Value]:
    """`is_list` if no other line has values, so that several on this one may be several results of one test."""
    values = line.values if len(line.values) <= len(columns) else _without_dashes(line.values)
    when, labels = "; ".join(line.whens), [one.label for one in values]
    if len(line.whens) == len(values) > 1:  # a row of dates above a row of results
        whens, columns = line.whens, [columns[0]._replace(name=labels[0] or columns[0].name)] * len(values)
    elif values and all(labels):
        return [one._replace(when=when) for one in values]
    elif len(values) == len(columns) and not any(labels):
        whens = [when] * len(values)
    elif is_list and not when and len(columns) == 1 and not any(labels[1:]) and values:
        whens, columns = [""] * len(values), [columns[0]._replace(name=labels[0] or columns[0].name)] * len(values)
    else:
        unclear = "; ".join(f"{one.label} {one.text}".strip() for one in values)
        return [_Value("", f"{unclear}; …" if len(values) == 1 else unclear, when)]
    return [
        _Value(column.name, _with(one.text, column.unit), own)
        for one, column, own in zip(values, columns, whens, strict=True)
    ]


def _columns(run: list[Token]) -> list[_Column]:
    """`AFP DCP` heads two columns, and `free PSA (ng/mL)` one."""
    found: list[_Column] = []
    is_closed = True
    for kind, text in run:
        if kind == "unit" and found:
            found[-1] = found[-1]._replace(unit=text)
        elif kind in _WORDS:
            found.append(_Column(text if is_closed else f"{found.pop().name} {text}"))
        is_closed = kind != "word"
    return found


def _unit_moved(value: _Value) -> _Value:
    """From `PSA (ng/mL): 1.4` to the result."""
    unit = grammar.unit_in(value.label)
    return _Value(value.label.replace(unit, "").strip(), _with(value.text, unit)) if unit else value


def _with(text: str, unit: str) -> str:
    parts = grammar.result(text)
    return f"{parts.sign}{parts.digits} {unit}" if unit and parts and not parts.unit else text


def _without_dashes(values: list[_Value]) -> list[_Value]:
    """Where there is no room for a missing value, a dash only parts the others."""
    return [one for one in values if one.text.strip("-–—")] or values
