"""The address is the state of every page. `assets/address.js` is the other half of this.

A control whose ID comes from `Address.id` writes its value into the address, and the page's callbacks read only that.
So a reload, Back or a bookmark shows what was on the screen. Links carry all of it along. It never holds a patient's
value or ID.
"""

import json
import re
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal, TypeVar

from dash import ALL, ClientsideFunction, Input, Output, clientside_callback, set_props

from sojourn.engine.base.errors import InputError, within
from sojourn.engine.base.record import Option, Settings
from sojourn.engine.cohort.typed import typed_number, typed_numbers

Chosen = TypeVar("Chosen", bound=Settings)
Usual = TypeVar("Usual")
Conversion = Literal["plain", "tick", "percent", "log2"]  # of what a control shows, to what the address holds


def control_id(page: str, name: Any, how: Conversion = "plain") -> dict[str, Any]:
    return {"page": page, "kept": name, "as": how}


@dataclass(frozen=True)
class Address:
    page: str
    values: dict[str, list[str]]  # under `cohort`, and under `page.name`
    pinned: dict[str, list[str]] = field(default_factory=dict)

    def of(self, page: str) -> "Address":
        """The settings of another page."""
        return Address(page, self.values)

    def id(self, name: str, how: Conversion = "plain") -> dict[str, Any]:
        return control_id(self.page, name, how)

    @property
    def cohort(self) -> str:
        return self.values.get("cohort", [""])[-1]

    def has(self, *names: str) -> bool:
        return any(f"{self.page}.{name}" in self.values for name in names)

    def all(self, name: str) -> list[str]:
        return [value for value in self.values.get(f"{self.page}.{name}", []) if value]

    def get(self, name: str, usual: str = "") -> str:
        return (self.all(name) or [usual])[-1]

    def choice(self, name: str, choices: Sequence[str] | dict[str, Any]) -> str:
        """For what is only a way of looking, such as a tab: the first of the choices stands in for a wrong one."""
        return self.get(name) if self.get(name) in choices else next(iter(choices))

    def number(self, name: str, usual: float) -> float:
        """The same, for a number."""
        return float(self.get(name)) if re.fullmatch(r"-?\d{1,15}(\.\d*)?(e-?\d\d?)?", self.get(name)) else usual

    def typed(self, name: str, label: str, usual: Usual, whole: bool = False) -> float | Usual:
        """What a number field holds. A comma that could part either thousands or decimals is asked about."""
        text = self.get(name).strip().replace("−", "-").removesuffix("%" if "%" in label else "").strip()
        if not text:
            return usual
        if re.fullmatch(r"-?\d{1,30}", text) or (whole and re.fullmatch(r"[1-9]\d{0,2}([,. ]\d{3}){1,9}", text)):
            return int(re.sub("[,. ]", "", text))
        if re.fullmatch(r"[-+]?(\d{1,30}\.?\d*|\.\d+)([eE][-+]?\d\d?)?", text):
            return float(text)
        if not re.fullmatch(r"-?[\d.,]+", text):  # a unit may not be the field's own
            raise InputError(f"{label} (it is {text[:40]!r}): enter a number.", name)
        with within(label):
            return typed_number(text)

    def settings(self, usual: Chosen, *unread: str) -> Chosen:
        """`usual`, with the options that the address gives. An emptied one goes back to its default."""
        options = {name: one for name, one in usual.options().items() if self.has(name) and name not in unread}
        given = {name: self._value(name, option) for name, option in options.items()}
        return usual.of(usual, given)

    def _value(self, name: str, option: Option) -> Any:
        if option.type in (int, float) and not option.many:
            return self.typed(name, option.title, None, whole=option.type is int)
        if not option.many:
            return self.get(name) or None
        if option.type is str:
            return self.all(name)
        text = " ".join(self.all(name))
        if pair := re.search(r"(?<![\d,.])\d+,\d+(?![\d.]|,\d)", text):
            raise InputError(
                f"“{pair[0]}” could be one number or two. Use a decimal point, or put a space between.", name
            )
        return typed_numbers(text.replace(",", " "))

    def pin(self, **values: str | list[str]) -> None:
        """From a callback: write into the address what the page chose by itself, so that it cannot change later."""
        pinned = {f"{self.page}.{name}": [one] if isinstance(one, str) else one for name, one in values.items()}
        self.values.update(pinned)
        self.pinned.update(pinned)
        set_props("pinned", {"data": {"page": self.page, "values": self.pinned}})


def query_of(settings: Settings, *unsaid: str) -> dict[str, Any]:
    """For a link: the options that are not at their defaults, as `Address.settings` reads them."""
    changed = {
        name: getattr(settings, name)
        for name, option in settings.options().items()
        if name not in unsaid and getattr(settings, name) != option.default
    }
    return {
        name: json.dumps(one) if isinstance(one, dict) else "" if one == () else one for name, one in changed.items()
    }


_CONTROLS = (
    Input({"page": ALL, "kept": ALL, "as": ALL}, "value"),
    Input({"page": ALL, "kept": ALL, "as": "tick"}, "checked"),
)
clientside_callback(ClientsideFunction("sojourn", "keepControls"), *_CONTROLS, prevent_initial_call=True)
# This input never changes. But Dash holds back a callback that has it until the controls' latest changes are written.
SETTLED = Input("settled", "data")
clientside_callback("async () => dash_clientside.no_update", Output("settled", "data"), *_CONTROLS)
clientside_callback(ClientsideFunction("sojourn", "pin"), Input("pinned", "data"), prevent_initial_call=True)
clientside_callback(
    ClientsideFunction("sojourn", "go"), Input("destination", "data"), SETTLED, prevent_initial_call=True
)
