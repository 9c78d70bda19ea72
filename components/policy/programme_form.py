"""The controls of screening programmes. In an address, programme A's are `a_start` and so on."""

import re
from collections.abc import Iterable
from typing import Any

import dash_mantine_components as dmc
from dash import Input, Output, clientside_callback, html

from sojourn.engine.base.errors import InputError
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.policy.overdiagnosis import in_units_of
from sojourn.engine.policy.programmes import RULES, Programme
from sojourn.engine.policy.testing import Pathway

from ..shared import controls, ui
from ..shared.address import Address, control_id
from ..shared.ui import View

NAMES = "ABC"
IN_LAB_UNITS = tuple(f"{name.lower()}_{part}" for name in NAMES for part in ("threshold", "low_limit", "by_age"))
_FIRST = (Programme(), Programme(rule="peb", threshold=0.03), None)
_SPARE, _FPR_PER_CENT = Programme(start=55, stop=80, interval=1), 3
_TITLES = {name: str(field.title) for name, field in Programme.model_fields.items()}
_TITLES |= {"threshold": "Threshold, in the lab’s units", "fpr": "False-positive rate, %"}
_EXAMPLE = "55 to 69 every two years, or adapt the interval?"
_FIXED_ONLY = ("threshold", "by_age")


def _usual(name: str, disease: Disease) -> dict[str, Any]:
    """What a programme's first controls show until they are changed."""
    one = _FIRST[NAMES.index(name)]
    ages = {part: getattr(one or _SPARE, part) for part in ("start", "stop", "interval")}
    (threshold,) = in_units_of(disease, Programme().threshold)
    return ages | {"rule": one.rule if one else "none", "threshold": threshold, "fpr": _FPR_PER_CENT}


def one_form(address: Address, disease: Disease, name: str) -> View:
    usual, key = _usual(name, disease), f"{name.lower()}_"

    def number(part: str, **props: Any) -> View:
        shown = {"placeholder": f"{usual[part]:g}"} if part in usual else {}
        return controls.number(address, key + part, _TITLES[part], usual.get(part), size="xs", **shown | props)

    by_age = dmc.TextInput(
        id=address.id(key + "by_age"),
        label=_TITLES["by_age"],
        description="Each as age: threshold",
        placeholder="60: 4, 65: 5",
        value=address.get(key + "by_age"),
        size="xs",
    )
    settings = [
        html.Div([number("start"), number("stop"), number("interval")], className="three"),
        number("threshold"),
        number("fpr"),
        folded(
            address,
            "Adapt it",
            [key + part for part in ("low_limit", "low_interval", "by_age", "repeat")],
            number("low_limit", description="Test less often after a result below this"),
            number("low_interval", placeholder="Twice the usual"),
            by_age,
            controls.switch(address, key + "repeat", _TITLES["repeat"], size="xs"),
        ),
    ]
    rules = {str(rule): title for rule, title in RULES.items()} | {"none": "Not used"}
    rule = ui.select(address.id(key + "rule"), f"Programme {name}", rules, address.get(key + "rule", usual["rule"]))
    return html.Div([rule, html.Div(settings, id=f"programme-{name}")], className="programme")


def folded(address: Address, label: str, names: Iterable[str], *fields: View) -> View:
    """Open if the address gives one of the names a value. Links that fill in a programme leave many empty."""
    is_open = any(address.get(name) not in ("", "false") for name in names)
    return html.Details([html.Summary(label), ui.grid(*fields, kind="narrow")], className="more", open=is_open)


def pathway(address: Address) -> View:
    return folded(address, "Attendance and biopsy", Pathway.options(), *controls.the_rest(address, Pathway()))


def form(address: Address, disease: Disease) -> View:
    threshold, low = in_units_of(disease, 3, 1)
    plain = Programme(start=55, stop=69, interval=2, threshold=threshold)
    example = query("A", plain) | query("B", plain.replace(low_limit=low, low_interval=4)) | {"c_rule": "none"}
    return ui.card(
        ui.grid(*(one_form(address, disease, name) for name in NAMES), kind="narrow"),
        pathway(address),
        html.P(["An example: ", ui.link(_EXAMPLE, ui.href("", **example))], className="small"),
    )


for _name in NAMES:
    clientside_callback(
        "rule => [rule === 'none', ...[true, true, false].map(fixed => fixed === (rule === 'fixed') ? '' : 'none')]",
        Output(f"programme-{_name}", "hidden"),
        *(Output(control_id("overdiagnosis", f"{_name.lower()}_{part}"), "display") for part in (*_FIXED_ONLY, "fpr")),
        Input(control_id("overdiagnosis", f"{_name.lower()}_rule"), "value"),
    )


def read(address: Address, disease: Disease, names: str = NAMES) -> dict[str, dict[str, Any]]:
    chosen = {name: _one(address, disease, name) for name in names}
    programmes = {name: one for name, one in chosen.items() if one}
    if not programmes:
        raise InputError(f"Choose a rule for {'at least one programme' if len(names) > 1 else f'programme {names}'}.")
    return programmes


def _one(address: Address, disease: Disease, name: str) -> dict[str, Any] | None:
    key, usual = f"{name.lower()}_", _usual(name, disease)

    def number(part: str) -> Any:
        return address.typed(key + part, f"Programme {name}: {_TITLES[part]}", usual.get(part))

    if (rule := address.get(key + "rule", usual["rule"])) == "none":
        return None
    values = {part: number(part) for part in ("start", "stop", "interval", "low_limit", "low_interval")}
    if values["low_limit"] is not None and values["low_interval"] is None:
        values["low_interval"] = 2 * values["interval"]
    if rule == "fixed":
        values |= {"threshold": number("threshold"), "by_age": _pairs(address.get(key + "by_age"), name)}
    else:
        values["threshold"] = round(number("fpr") / 100, 12)
    return values | {"rule": rule, "repeat": controls.is_on(address, key + "repeat")}


def _pairs(text: str, name: str) -> list[list[str]]:
    pairs = [re.split(r"[:\s]+", part.strip(": ")) for part in re.split("[,;]", text) if part.strip()]
    if any(len(pair) != 2 for pair in pairs):
        raise InputError(
            f"Programme {name}: {_TITLES['by_age']}: give each as an age and a threshold, as in “60: 3.5”."
        )
    return pairs


def query(name: str, programme: Programme) -> dict[str, object]:
    """For a link that fills in one programme's controls."""
    values = dict(programme) | {
        "by_age": ", ".join(f"{age:g}: {threshold:g}" for age, threshold in programme.by_age),
        "repeat": "true" if programme.repeat else "",
    }
    if programme.rule != "fixed":
        values["fpr"] = 100 * values.pop("threshold")
    return {
        f"{name.lower()}_{part}": f"{one:.10g}" if isinstance(one, float | int) else one or ""
        for part, one in values.items()
    }
