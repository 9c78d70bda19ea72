"""From Dash components to one HTML file that needs no server and no network."""

import json
from html import escape
from pathlib import Path

from dash import dcc
from plotly.offline import get_plotlyjs

from ..shared.ui import PER_PERSON, View

_ASSETS = Path(__file__).parents[2] / "assets"
_ATTRIBUTES = {"className": "class", "src": "src", "alt": "alt", "href": "href", "download": "download"}
_PAGE = """<!doctype html>
<html lang="en"><meta charset="utf-8"><meta name="viewport" content="width=720">
<meta http-equiv="Content-Security-Policy"
 content="default-src 'none'; script-src 'unsafe-inline'; style-src 'unsafe-inline'; img-src data: blob:">
<title>{title}</title><style>{style}</style>
<body class="report"><main>{body}</main><script>{plotly}</script><script>{scripts}</script></body></html>
"""
_DRAW = """for (const plot of document.querySelectorAll("[data-figure]")) {
  const { data, layout, config } = JSON.parse(plot.dataset.figure);
  Plotly.newPlot(plot, data, layout, config);
}"""


def document(title: str, view: View, per_person: bool) -> bytes:
    style, scripts = ((_ASSETS / name).read_text(encoding="utf-8") for name in ("style.css", "save.js"))
    body = _html(view, per_person)
    return _PAGE.format(
        title=escape(title), style=style, body=body, plotly=get_plotlyjs(), scripts=scripts + _DRAW
    ).encode()


def answers(view: View) -> list[View]:
    """The sentences that a view leads with, their key numbers and their provisos."""
    if isinstance(view, list | tuple):
        return [found for one in view for found in answers(one)]
    if getattr(view, "className", None) in ("lead", "stats", "proviso"):
        return [view]
    return answers(view.children) if hasattr(view, "children") else []


def _html(view: View, per_person: bool) -> str:
    """Controls, links and what has the class `on-screen` mean nothing on paper, and are left out."""
    if isinstance(view, list | tuple):
        return "".join(_html(one, per_person) for one in view)
    if not hasattr(view, "to_plotly_json"):
        return "" if view is None else escape(str(view))
    described = view.to_plotly_json()
    props, classes = described["props"], (described["props"].get("className") or "").split()
    if isinstance(view, dcc.Graph):
        figure = escape(json.dumps(props["figure"] | {"config": props["config"]}))
        height = props["style"]["height"]
        height = min(height, max(200, round(0.8 * height)))  # so that two cards fit on a sheet
        return f'<div data-figure="{figure}" style="height: {height}px"></div>'
    if described["namespace"] != "dash_html_components" or {"on-screen", "link", "link-button"} & set(classes):
        return ""
    if PER_PERSON in classes and not per_person:
        return ""
    tag = "div" if described["type"] == "Details" else described["type"].lower()
    attributes = "".join(
        f' {name}="{escape(props[key])}"' for key, name in _ATTRIBUTES.items() if props.get(key) is not None
    )
    line_break = "<br>" if tag == "span" and "detail" in classes and props.get("children") else ""  # Word needs it
    return f"{line_break}<{tag}{attributes}>" + (
        "" if tag == "img" else f"{_html(props.get('children'), per_person)}</{tag}>"
    )
