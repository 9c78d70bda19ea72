"""A patient's rows while they are being entered.

Each row has an ID that lasts while the text around it changes, so that a correction or a tick stays with its row,
and never passes to another patient.
"""

import secrets
from collections.abc import Mapping, Sequence
from difflib import SequenceMatcher

from ..base.record import Record
from .pasted import Pasted, Row, split
from .typed import Wanted


class Sheet(Record):
    text: str = ""
    markers: tuple[str, ...] = ()
    columns: tuple[str, ...] = ()  # the markers for which the text's unnamed values were typed
    called: dict[str, str] = {}  # noqa: RUF012
    pasted: Pasted = Pasted([], [], [], [])
    ids: tuple[str, ...] = ()
    rows: tuple[Row, ...] = ()  # those of `pasted`, with the user's corrections

    def updated(self, text: str, wanted: Wanted, called: Mapping[str, str]) -> "Sheet":
        """After a change to the text, to the markers, or to what the text is said to call them."""
        columns = self.columns if wanted.timed else ()
        called = {name: label for name, label in called.items() if name in wanted.markers}
        pasted = split(text, wanted.markers, wanted.timed, called, columns)
        if text == self.text and len(pasted.rows) == len(self.rows):
            kept = dict(enumerate(range(len(self.rows))))
        elif not (kept := _same_rows(self.pasted.rows, pasted.rows)) and text != self.text:
            columns, called, pasted = wanted.markers, {}, split(text, wanted.markers, wanted.timed)
        return Sheet(
            text=text,
            markers=wanted.markers,
            columns=columns,
            called=called,
            pasted=pasted,
            ids=[self.ids[kept[k]] if k in kept else secrets.token_hex(4) for k in range(len(pasted.rows))],
            rows=[self._corrected(row, kept[k], wanted) if k in kept else row for k, row in enumerate(pasted.rows)],
        )

    def _corrected(self, row: Row, old: int, wanted: Wanted) -> Row:
        """A correction holds as long as the cell that it corrects is the same."""
        before, after = self.pasted.rows[old], self.rows[old]
        names = self.markers if wanted.timed else wanted.markers
        fixes = {(name, was): now for name, was, now in zip(names, before.cells, after.cells, strict=True)}
        cells = (fixes.get((name, text), text) for name, text in zip(wanted.markers, row.cells, strict=True))
        return Row(after.when if row.when == before.when else row.when, tuple(cells))


def _same_rows(old: Sequence[Row], new: Sequence[Row]) -> dict[int, int]:
    """For each new row that was there before, its old position. One may have been retyped, or be gone.

    With more changes than that, this is another patient.
    """
    before, now = ([" ".join([row.when, *row.cells]).strip() for row in rows] for rows in (old, new))
    kept: dict[int, int] = {}
    may_retype = len(old) > 1
    for kind, start, end, new_start, new_end in SequenceMatcher(None, before, now, autojunk=False).get_opcodes():
        for i, k in zip(range(start, end), range(new_start, new_end), strict=False):
            is_retyped = before[i] in now[k] or now[k] in before[i] or (old[i].when and old[i].when == new[k].when)
            if kind == "equal" or (is_retyped and may_retype):
                kept[k], may_retype = i, may_retype and kind == "equal"
    return kept if len(kept) >= len(old) - (len(old) > 2) else {}
