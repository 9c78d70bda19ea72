"""Guessing the roles again when the tables change, without losing what the user has put right."""

from typing import Any

from .columns import SINGLE_ROLES, Columns, defined_name
from .guess import guess
from .layout import arrange
from .table import Table

LAYOUT = ("sheet", "layout", "analyte", "value", "people_sheet", "people_id")
_NAME_LISTS = ("markers", "covariates", "ignore")


def corrections(table: Table, columns: Columns) -> dict[str, Any]:
    """The roles and answers that differ from the guess. A role that was cleared is among them."""
    guessed = guess(table, Columns.of({name: getattr(columns, name) for name in LAYOUT})).columns
    return {name: one for name, one in columns if name not in LAYOUT and one != getattr(guessed, name)}


def guess_again(table: Table, layout: Columns, corrected: dict[str, Any]) -> Columns:
    """A correction lapses if its column has gone."""
    names = arrange(table, guess(table, layout).columns).names
    kept = {name: one for name, one in corrected.items() if name not in SINGLE_ROLES or one is None or one in names}
    known = {name.casefold() for name in (*names, *table.names, *(table.people.names if table.people else ()))}
    kept["only"] = [one for one in kept.get("only", ()) if one.partition("=")[0].strip().casefold() in known]
    later = {name: kept.pop(name) for name in ("define", "transforms", "falls", "rises") if name in kept}
    for name in _NAME_LISTS & kept.keys():
        kept[name] = [one for one in kept[name] if one in names]
    columns = guess(table, layout.replace(**kept)).columns
    cleared = {name: None for name in SINGLE_ROLES if name in kept and kept[name] is None}
    defined = map(defined_name, later.get("define", ()))
    return columns.replace(**cleared, **later, markers=(*columns.markers, *defined))
