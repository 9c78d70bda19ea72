"""Settings that are typed as numbers. A plain number field would take the comma in 1,200 for a decimal mark."""

from typing import Any

import dash_mantine_components as dmc

from sojourn.engine.base.errors import InputError, within
from sojourn.engine.cohort.typed import typed_number

from ..shared.address import Address
from ..shared.ui import View


def field(address: Address, name: str, label: str, usual: float, **props: Any) -> View:
    text = address.get(name) if address.has(name) else f"{usual:g}"
    return dmc.TextInput(id=address.id(name), label=label, value=text, autoComplete="off", **props)


def read(address: Address, name: str, label: str, usual: float) -> float:
    if not address.has(name):
        return usual
    if not address.get(name).strip():
        raise InputError(f"Fill in “{label}”.")
    with within(label):
        return typed_number(address.get(name).strip())
