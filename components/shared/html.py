"""Dash's HTML components, as the plain data that it sends to the browser.

Its own classes take twenty times as long to make and to send, and one answer has hundreds. These stand wherever those
do, except that their props are not checked.
"""

from collections.abc import Callable
from functools import partial
from typing import Any

from dash import html


class Element(dict[str, Any]):
    def to_plotly_json(self) -> dict[str, Any]:
        return self

    def __getattr__(self, prop: str) -> Any:
        if prop not in self.get("props", ()):
            raise AttributeError(prop)
        return self["props"][prop]


def _element(tag: str, /, children: Any = None, **props: Any) -> Element:
    props["children"] = children
    return Element(type=tag, namespace="dash_html_components", props=props)


def __getattr__(tag: str) -> Callable[..., Element]:
    if tag not in html.__all__:
        raise AttributeError(tag)
    maker = globals()[tag] = partial(_element, tag)
    return maker
