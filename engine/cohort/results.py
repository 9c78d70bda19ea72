"""A marker's cells: their words, units and signs."""

import re
from collections.abc import Collection, Sequence

import numpy as np
import pandas as pd

from ..base.arrays import Bools, Floats, Ints
from . import cells, grammar
from .audit import Audit
from .cells import Column, Question
from .data import Transform
from .layout import Arranged

_LOGGED = re.compile(
    r"^(?:log|ln|lg)(?:2|10)?(?![a-z])|^log(?!in|ic)|^ln(?!crna)[a-z]{3}|(?<![a-z])(?:log|ln)(?:2|10)?(?![a-z])"
)
_UNIT_WORDS = {"unit", "units", "uom", "einheit"}
_ANY_RESULT = {"result", "lab", "test", "of"}


def is_logged(marker: str, sources: Sequence[str] = ()) -> bool:
    """Whether its name, or that of the one column which it renames, says that it is a logarithm already."""
    names = [marker, *sources] if len(sources) == 1 else [marker]
    return any(_LOGGED.search(re.sub(r"(?<=[a-z])(?=[A-Z])", " ", name).lower()) for name in names)


def usual_transform(values: Floats, all_are_real: bool) -> Transform:
    """The log, unless negative values belong among the rest. A few that do not are more likely slips."""
    negative, positive = values[values < 0], values[values > 0]
    if not negative.size:
        return "log"
    if all_are_real or len(negative) > len(positive) / 20:
        return "none"
    low, middle, high = np.quantile(positive, [0.1, 0.5, 0.9])
    suits_the_log = _skew(*np.log([low, middle, high])) < _skew(low, middle, high)
    return "log" if suits_the_log or negative.max() < low - 1.5 * (high - low) else "none"


def _skew(low: float, middle: float, high: float) -> float:
    return abs(high + low - 2 * middle) / (high - low) if high > low else 0


def refuse_negatives(column: Column, negative: Bools) -> None:
    if negative.any():
        raise Question(
            "read_as",
            f"Marker “{column.name}” has negative values, which have no logarithm: {cells.examples(column, negative)}. "
            "Say what each is to be read as, or use the marker as it is.",
            *cells.reading_as(column, negative, column[negative].iloc[0].lstrip("-−"), "missing"),
            f"transforms={column.name}=none",
        )


def refuse_words(column: Column, values: Floats, is_text: Bools) -> None:
    """Words such as “above range” stand for the very results that matter most."""
    unknown = is_text.copy()
    unknown[is_text] = ~cells.where(column[is_text], grammar.is_no_result)
    if unknown.any():
        lowest, highest = (column.iloc[int(find(values))] for find in (np.nanargmin, np.nanargmax))
        raise Question(
            "read_as",
            f"Column “{column.name}” has words that may stand for a result: "
            f"{cells.examples(column, cells.firsts(column, unknown))}. Its numbers run from {lowest} to {highest}. Say "
            "what each is to be read as: the assay’s limit, or missing.",
            *cells.reading_as(column, unknown, lowest, highest, "missing"),
        )


def unit_columns(table: Arranged, unused: Collection[str], results: Collection[str]) -> dict[str, str]:
    """For each column of results, the column that gives its unit, if any does.

    With one result on each row, that is the next column of units. Otherwise it names the marker or stands beside it.
    """
    found = [name for name in table.names if name in unused and _holds_units(table.as_written(name))]
    if table.after_value:
        return {marker: name for marker in results for name in reversed(table.after_value) if name in found}
    of_others = {word for name in table.names if name not in found for word in grammar.words(name)} - _ANY_RESULT
    chosen = {}
    for marker in results if found else ():
        own, following = set(grammar.words(marker)), table.names[table.names.index(marker) + 1 :]
        named = [name for name in found if own and own <= set(grammar.words(name))]
        plain = [name for name in found if not (of_others - own) & set(grammar.words(name))]
        beside = [name for name in plain if [name] == following[:1] or len(results) == 1]
        if named or beside:
            chosen[marker] = min(named or beside, key=lambda name: name not in following)
    return chosen


def _holds_units(column: Column) -> bool:
    texts = [
        text
        for text in pd.unique(np.asarray(column)[:: len(column) // 10_000 + 1])[:50]
        if text.lower() not in grammar.MISSING
    ]
    if _UNIT_WORDS & set(grammar.words(str(column.name))):
        return bool(texts)
    return sum(map(grammar.is_unit, texts)) > len(texts) / 2


def in_one_unit(column: Column, values: Floats, beside: "Column | None", target: str, audit: Audit) -> Floats:
    """The results in the `target` unit. Without one, units that are not equal are asked about."""
    has_units = "/" in (everything := "".join(np.asarray(column))) or "%" in everything
    is_plain = not has_units and (beside is None or (beside.nunique() == 1 and not target))
    named = grammar.unit_in(str(column.name))
    if named and target and (by := grammar.factor(named, target)) != 1 and not (is_plain and np.isnan(by)):
        raise Question("units", f"“{column.name}” is named for its unit, so it stays in {named}. Choose that unit.")
    if is_plain:
        return values
    written = column.where(np.isfinite(values) & audit.kept, "")
    units = cells.rewritten(written, _unit_of) if has_units else written.str.slice(0, 0)
    if beside is not None:
        is_given = cells.is_blank(units) & ~cells.is_blank(written) & ~cells.is_missing(beside)
        units = units.mask(is_given, beside.set_axis(units.index)).rename(
            str(column.name if has_units else beside.name)
        )
    found = units[~cells.is_blank(units)].value_counts().index.tolist()
    if named:  # of the cells that give none
        is_bare = cells.is_blank(units) & ~cells.is_blank(written)
        units, found = units.mask(is_bare, named), [named] * bool(is_bare.any()) + found
    kinds = {grammar.unit(text): text for text in reversed(found)}
    if not target and len(kinds) > 1:
        offered = [named] if named else [text for text in found if text in kinds.values()]
        raise Question(
            "units",
            f"“{column.name}” is in more than one unit: column “{units.name}” has "
            f"{cells.examples(units, cells.firsts(units, units.isin(kinds.values()).to_numpy()))}. Say which to use. "
            "The others are converted to it, or left out if they cannot be.",
            *(f"units={column.name}={text}" for text in offered),
        )
    if not target:
        return values
    factors = cells.each(units, lambda text: grammar.factor(text, target) if text else 1)
    if found and np.isnan(factors[np.isfinite(values)]).all():
        raise Question("units", f"No result of “{column.name}” can be converted to {target}. Choose another unit.")
    audit.changed(np.isnan(factors), f"{column.name}: a result that cannot be converted to {target} is read as missing")
    audit.changed(np.isfinite(factors) & (factors != 1), f"{column.name}: converted to {target}")
    converted, differs = values.copy(), factors != 1
    converted[differs] = list(map(grammar.scaled, values[differs], factors[differs]))
    return converted


def _unit_of(text: str) -> str:
    return parts.unit if (parts := grammar.result(text)) else ""


def ratio(above: Floats, below: Floats, person: Ints, time: Floats) -> Floats:
    """On each row that has either part: the ratio of their means at that visit, or NaN."""
    visits = pd.DataFrame({"above": above, "below": below}).groupby([person, time], dropna=False).transform("mean")
    values = (visits["above"] / visits["below"].where(visits["below"] != 0)).to_numpy()
    return np.where(np.isnan(above) & np.isnan(below), np.nan, values)
