"""An icon array: one mark for each of 1,000 people."""

from base64 import b64encode
from collections.abc import Sequence
from typing import Literal, NamedTuple

from . import html
from .ui import View

_ROWS, _PITCH = 20, 10


class Group(NamedTuple):
    people: int
    label: str
    colour: str
    mark: Literal["dot", "ring", "square"] = "dot"


def icon_array(groups: Sequence[Group]) -> View:
    """Filled column by column, with a key that repeats each colour as a shape and a number."""
    marks, start = [], 0
    for i, group in enumerate(groups):
        (first, skip), (last, rest) = divmod(start, _ROWS), divmod(start + group.people, _ROWS)
        blocks = [(first, skip, 1, rest - skip)]
        if last > first:
            blocks = [(first, skip, 1, _ROWS - skip), (first + 1, 0, last - first - 1, _ROWS), (last, 0, 1, rest)]
        marks.append(
            f'<pattern id="p{i}" width="10" height="10" patternUnits="userSpaceOnUse">{_mark(group)}</pattern>'
        )
        for block in blocks:
            x, y, width, height = (_PITCH * part for part in block)
            marks.append(f'<rect x="{x}" y="{y}" width="{width}" height="{height}" fill="url(#p{i})"/>')
        start += group.people
    shown = [group for group in groups if group.people]
    picture = _image("".join(marks), 500, 200, "; ".join(f"{group.people} {group.label}" for group in shown))
    key = [
        html.Li([_image(_mark(group), 10, 10, ""), html.B(f"{group.people:,}"), html.Span(group.label)])
        for group in shown
    ]
    return html.Div([picture, html.Ul(key)], className="icon-array")


def _mark(group: Group) -> str:
    return {
        "dot": f'<circle cx="5" cy="5" r="3.8" fill="{group.colour}"/>',
        "ring": f'<circle cx="5" cy="5" r="3" fill="none" stroke="{group.colour}" stroke-width="1.6"/>',
        "square": f'<rect x="1.8" y="1.8" width="6.4" height="6.4" rx="1" fill="{group.colour}"/>',
    }[group.mark]


def _image(content: str, width: int, height: int, description: str) -> View:
    svg = f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {width} {height}">{content}</svg>'
    return html.Img(src="data:image/svg+xml;base64," + b64encode(svg.encode()).decode(), alt=description)
