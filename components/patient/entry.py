"""Entering a patient's results: a box to paste into and, below it, the rows that were understood, to correct.

All of it lives in the browser's memory alone.
"""

from collections.abc import Callable
from typing import Any, NamedTuple

import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, ctx, dcc, html, no_update
from dash.exceptions import PreventUpdate

from sojourn.engine.base.errors import InputError, quoted
from sojourn.engine.cohort.grammar import DATE_ORDERS
from sojourn.engine.cohort.pasted import Row
from sojourn.engine.cohort.sheet import Sheet
from sojourn.engine.cohort.typed import WHEN, Typed, Wanted, date_readings, read_rows

from ..shared import ui
from ..shared.address import Address
from ..shared.page import Page
from ..shared.ui import View

_ORDER = -1  # the place of the dates' order, among the answers about each marker
_Fields = list[dict[str, Any]]


class Entered(NamedTuple):
    typed: Typed
    ids: list[str]  # of its rows


def read_entered(wanted: Wanted, entered: dict[str, Any] | None) -> Entered:
    """From the value of an `Entry`'s `changed`. It refuses as long as a cell needs correcting."""
    entered = entered or {"sheet": {}, "refusal": "", "order": None}
    if entered["refusal"]:
        raise InputError(entered["refusal"])
    sheet = Sheet(**entered["sheet"])
    typed = read_rows(sheet.rows if sheet.markers == wanted.markers else (), wanted, entered["order"]).checked()
    return Entered(typed, [sheet.ids[i] for i in typed.rows])


class Entry:
    """`wanted` says, from the page's address, what the rows are to hold."""

    def __init__(self, page: Page, box: str, wanted: Callable[[Address], Wanted]) -> None:
        self.box_id, self.wanted = box, wanted
        self.changed = Input(f"{box}-entered", "data")  # for the page's own callback
        cells, answers = self._cell(ALL, ALL), Input(self._answer(ALL), "value")
        callback(
            Output(f"{box}-rows", "children"),
            Output(f"{box}-sheet", "data"),
            Input(box, "value"),
            page.changed,
            answers,
            State(f"{box}-sheet", "data"),
            State(cells, "value"),
        )(self._split)
        callback(
            Output(f"{box}-entered", "data"),
            Output(cells, "error"),
            Output(cells, "description"),
            Input(f"{box}-sheet", "data"),
            page.changed,
            answers,
            Input(cells, "value"),
        )(self._check)

    def _cell(self, row: Any, column: Any) -> dict[str, Any]:
        return {"type": f"{self.box_id}-cell", "row": row, "column": column}

    def _answer(self, at: Any) -> dict[str, Any]:
        return {"type": f"{self.box_id}-answer", "at": at}

    def box(self, label: str, **props: Any) -> list[View]:
        stores = [dcc.Store(id=f"{self.box_id}-{part}") for part in ("sheet", "entered")]
        return [
            ui.results_box(self.box_id, label, **props),
            html.Div(id=f"{self.box_id}-rows", className="entry"),
            *stores,
        ]

    def _split(self, text: str | None, address: dict[str, Any], _: Any, stored: dict[str, Any] | None, __: Any) -> View:
        if not (text or stored):
            raise PreventUpdate
        old, answers = _as_corrected(stored, ctx.states_list[1]), _answers(ctx.inputs_list[2])
        called = {name: answers[k] for k, name in enumerate(old.markers) if answers.get(k)}
        try:
            wanted = self.wanted(Address(**address))
            if (
                (text or "", wanted.markers, called) == (old.text, old.markers, old.called)
                and stored
                and not stored["refusal"]
            ):
                return no_update, no_update
            sheet = old.updated(text or "", wanted, called)
        except InputError as error:
            return no_update, {"sheet": old.model_dump(), "refusal": error.message}
        order = answers.get(_ORDER) if set(sheet.ids) & set(old.ids) else None
        return self._rows(sheet, wanted, order), {"sheet": sheet.model_dump(), "refusal": ""}

    def _check(self, stored: dict[str, Any] | None, address: dict[str, Any], _: Any, __: Any) -> list[View]:
        if not stored:
            raise PreventUpdate
        fields, order = ctx.inputs_list[3], _answers(ctx.inputs_list[2]).get(_ORDER)
        sheet = _as_corrected(stored, fields)
        entered = stored | {"sheet": sheet.model_dump(), "order": order}
        if stored["refusal"] or (wanted := self.wanted(Address(**address))).markers != sheet.markers:
            return [entered, [no_update] * len(fields), [no_update] * len(fields)]
        typed, row_of = read_rows(sheet.rows, wanted, order), {id: i for i, id in enumerate(sheet.ids)}
        places = [(row_of.get(one["id"]["row"], -1), one["id"]["column"]) for one in fields]
        return [entered, [place in typed.problems for place in places], [typed.notes.get(place) for place in places]]

    def _rows(self, sheet: Sheet, wanted: Wanted, order: str | None) -> View:
        headings = [
            "Age" if wanted.by_age else "Date or year" if wanted.timed else "Date",
            *(name or "Result" for name in sheet.markers),
        ]
        cells: list[View] = [html.Span(), *(html.Span(name, className="field-label") for name in headings)]
        for number, (id, row) in enumerate(zip(sheet.ids, sheet.rows, strict=True), 1):
            cells.append(html.Span(number, className="small"))
            for k, (name, text) in enumerate(zip(headings, (row.when, *row.cells), strict=True), WHEN):
                cells.append(_field(self._cell(id, k), text, f"Row {number}: {name}"))
        grid = html.Div(cells, className="cells", style={"--columns": len(sheet.markers)})
        passed_over = sheet.pasted.passed_over
        return [
            *self._questions(sheet, order),
            ui.labelled("Understood as, for you to correct", grid) if sheet.rows else None,
            ui.small(f"Passed over: {quoted(passed_over, 12)}." if passed_over else ""),
        ]

    def _questions(self, sheet: Sheet, order: str | None) -> list[View]:
        asked = [
            ui.select(
                self._answer(k),
                f"Which of these is {name or 'the marker'}?",
                sheet.pasted.other_tests,
                sheet.called.get(name),
                placeholder="None of them",
                allowDeselect=True,
                maw=320,
            )
            for k, name in enumerate(sheet.markers)
            if name in sheet.pasted.unnamed
        ]
        if len(orders := date_readings([row.when.strip() for row in sheet.rows])) > 1:
            choices = {str(one): DATE_ORDERS[one] for one in orders}
            asked.append(
                ui.select(self._answer(_ORDER), "The dates are", choices, order, placeholder="Choose", maw=320)
            )
        return asked


def _field(id: dict[str, Any], text: str, label: str) -> View:
    private: dict[str, Any] = {"autoComplete": "off", "spellCheck": False, "aria-label": label}
    return dmc.TextInput(
        id=id, value=text, size="xs", debounce=300, inputWrapperOrder=["input", "description"], **private
    )


def _answers(fields: _Fields) -> dict[int, Any]:
    return {one["id"]["at"]: one.get("value") for one in fields}


def _as_corrected(stored: dict[str, Any] | None, fields: _Fields) -> Sheet:
    sheet = Sheet(**stored["sheet"]) if stored else Sheet()
    texts = {(one["id"]["row"], one["id"]["column"]): (one.get("value") or "")[:200] for one in fields}
    rows = [
        Row(texts.get((id, WHEN), row.when), tuple(texts.get((id, k), text) for k, text in enumerate(row.cells)))
        for id, row in zip(sheet.ids, sheet.rows, strict=True)
    ]
    return sheet.replace(rows=rows)
