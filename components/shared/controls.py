"""Controls that keep their values in the address. Those of a record's options come from the record."""

import json
from collections.abc import Sequence
from typing import Any

import dash_mantine_components as dmc
from dash import MATCH, Input, Output, clientside_callback, html

from sojourn.engine.base.record import Settings
from sojourn.engine.baseline.peb import USUAL_FPR

from . import ui
from .address import Address
from .ui import View

Choices = dict[str, str] | Sequence[str]


def option(address: Address, usual: Settings, name: str, choices: Choices | None = None, **props: Any) -> View:
    """It shows what the address says, or else what `usual` has."""
    about, is_given, own = usual.options()[name], address.has(name), getattr(usual, name)
    props = {"description": about.help or None} | props
    label, choices = props.pop("label", about.title), about.choices if choices is None else choices
    if about.type is bool:
        return switch(address, name, label, own, **props)
    if about.many and about.type is str:
        return ui.multi_select(
            address.id(name), label, list(choices), address.all(name) if is_given else own or (), **props
        )
    if choices:
        optional = {"allowDeselect": True, "clearable": True, "clearButtonProps": {"aria-label": "Clear"}}
        value = address.get(name, about.default) if is_given else own
        return ui.select(address.id(name), label, choices, value, **(optional if own is None else {}) | props)
    if about.type is dict:
        text = address.get(name) if is_given else json.dumps(own) if own else ""
        return dmc.Textarea(id=address.id(name), label=label, value=text, autosize=True, maxRows=6, **props)
    if about.many or about.type is str:
        text = ", ".join(address.all(name) if is_given else [f"{one:g}" for one in own] if about.many else [own or ""])
        return dmc.TextInput(id=address.id(name), label=label, value=text, **props)
    default = {"placeholder": f"{about.default:g}"} if about.default else {}
    return number(address, name, label, own, **default | props)


def the_rest(address: Address, usual: Settings, *placed: str) -> list[View]:
    """A control for each option that has no place of its own, so that a new option needs no change to a page."""
    return [option(address, usual, name) for name in usual.options() if name not in placed]


def number(address: Address, name: str, label: str, usual: float | None, **props: Any) -> View:
    """For `Address.typed` to read. Mantine's own number field would turn 1,200 into 1.2 as it is typed."""
    text = address.get(name) if address.has(name) else "" if usual is None else f"{usual:.15g}"
    props = {"inputProps": {"inputMode": "decimal"}} | props
    return dmc.TextInput(id=address.id(name), label=label, value=text, autoComplete="off", **props)


def switch(address: Address, name: str, label: str, usual: bool = False, **props: Any) -> View:
    return dmc.Switch(id=address.id(name, "tick"), label=label, checked=is_on(address, name, usual), **props)


def is_on(address: Address, name: str, usual: bool = False) -> bool:
    return address.get(name, str(usual)).lower() == "true"


def select(address: Address, name: str, label: str, choices: Choices, **props: Any) -> View:
    """For a way of looking, which `Address.choice` reads."""
    return ui.select(address.id(name), label, choices, address.choice(name, choices), **props)


def tabs(address: Address, names: dict[str, str]) -> View:
    """The strip alone: a callback fills in what belongs below it, so hidden tabs cost nothing."""
    strip = dmc.TabsList([dmc.TabsTab(name, value=key) for key, name in names.items()])
    panels = [dmc.TabsPanel(None, value=key) for key in names]
    return dmc.Tabs([strip, *panels], id=address.id("tab"), value=address.choice("tab", names))


def more(address: Address, label: str, *children: View) -> View:
    """Folded away until it is wanted, or until the address holds one of its settings."""
    ids = [getattr(one, "id", None) for one in children]
    is_open = address.has(*(one["kept"] for one in ids if isinstance(one, dict) and "kept" in one))
    return html.Details([html.Summary(label), ui.stack(*children)], className="more", open=is_open)


def fpr_slider(address: Address, in_per_cent: bool = False) -> View:
    """It shows per cent. The address holds a fraction, unless `in_per_cent`."""
    id, marks = address.id("fpr", "plain" if in_per_cent else "percent"), {1.0: "1%", 10: "10%", 20: "20%", 30: "30%"}
    value = address.number("fpr", 100 * USUAL_FPR) if in_per_cent else 100 * address.number("fpr", USUAL_FPR)
    title = ["False-positive rate", html.Span(id=id | {"kept": "fpr-shown"})]
    return ui.slider(id, title, round(value, 6), marks, 0.5, "Of cancer-free people’s tests")


clientside_callback(
    "rate => `${rate}%`",
    Output({"page": MATCH, "kept": "fpr-shown", "as": MATCH}, "children"),
    Input({"page": MATCH, "kept": "fpr", "as": MATCH}, "value"),
)
