"""Screening programmes side by side: their controls, and what they do to 1,000 people."""

from collections.abc import Callable
from typing import Any

from dash import Input, Output, clientside_callback, html

from sojourn.engine.analyses.population import Programmes
from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, percent
from sojourn.engine.figures.base import BLUE, PURPLE, VERMILLION
from sojourn.engine.figures.overdiagnosis import trade_off
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.policy.overdiagnosis import threshold_factor
from sojourn.engine.policy.programmes import Programme, Yield

from ..shared import controls, ui
from ..shared.address import Address, control_id
from ..shared.icons import Group, icon_array
from ..shared.ui import View

NAMES = "ABC"
_FIRST = (Programme(), Programme(rule="peb", threshold=0.03), None)
_SPARE, _FPR_PER_CENT = Programme(start=55, stop=80, interval=1), 3
_AGES = {"start": "First age", "stop": "Last age", "interval": "Every, years"}
_AVERAGED = "These are averages over the posterior, with no intervals. The fit’s own uncertainty may be large."
_RULES = {"fixed": "Fixed threshold", "peb": "PEB", "none": "Not used"}


def _usual(disease: Disease) -> dict[str, dict[str, Any]]:
    """What each programme's controls show until they are changed. In an address, these are `a_start` and so on."""
    tests = {"threshold": float(f"{Programme().threshold * threshold_factor(disease):g}"), "fpr": _FPR_PER_CENT}
    return {
        name: dict(one or _SPARE) | tests | {"rule": one.rule if one else "none"}
        for name, one in zip(NAMES, _FIRST, strict=True)
    }


def form(address: Address, disease: Disease) -> View:
    forms = []
    for name, usual in _usual(disease).items():
        labels = _AGES | {"threshold": "Threshold, in the lab’s units", "fpr": "False-positive rate, %"}
        *ages, threshold, fpr = (
            controls.number(
                address, f"{name.lower()}_{part}", label, usual[part], size="xs", placeholder=f"{usual[part]:g}"
            )
            for part, label in labels.items()
        )
        key = f"{name.lower()}_rule"
        rule = ui.select(address.id(key), f"Programme {name}", _RULES, address.get(key, usual["rule"]))
        settings = html.Div([html.Div(ages, className="three"), threshold, fpr], id=f"programme-{name}")
        forms.append(html.Div([rule, settings], className="programme"))
    return ui.card(ui.grid(*forms, kind="small"))


for _name in NAMES:
    clientside_callback(
        "rule => [rule === 'none', rule === 'fixed' ? 'block' : 'none', rule === 'peb' ? 'block' : 'none']",
        Output(f"programme-{_name}", "hidden"),
        *(Output(control_id("overdiagnosis", f"{_name.lower()}_{part}"), "display") for part in ("threshold", "fpr")),
        Input(control_id("overdiagnosis", f"{_name.lower()}_rule"), "value"),
    )


def read(address: Address, disease: Disease) -> dict[str, dict[str, Any]]:
    programmes = {}
    for name, usual in _usual(disease).items():
        values = {part: address.get(f"{name.lower()}_{part}", str(one)) for part, one in usual.items() if part != "fpr"}
        if values["rule"] == "peb":
            values["threshold"] = str(address.number(f"{name.lower()}_fpr", _FPR_PER_CENT) / 100)
        if values["rule"] != "none":
            programmes[name] = values
    if not programmes:
        raise InputError("Choose a rule for at least one programme.")
    return programmes


def results(result: Programmes) -> list[View]:
    programmes, yields = result.settings.programmes, result.yields

    def count(value: float) -> str:
        return f"{value:,.0f}" if value >= 10 else f"{value:.1f}"

    measures: list[tuple[View, str, Callable[[float], str]]] = [
        ("Tests", "tests", count),
        ("False alarms", "false_alarms", count),
        (ui.with_detail("False-positive rate", "achieved, per test"), "fpr", lambda share: percent(share, 1)),
        ("Cancers found", "found", count),
        ("… before they spread", "found_localized", count),
        (
            ui.with_detail("… that would otherwise have spread", "before their clinical diagnosis"),
            "spread_averted",
            count,
        ),
        (ui.with_detail("Overdiagnosed", "would never have been diagnosed"), "overdiagnosed", count),
        (
            ui.with_detail("Lead time, in years", "the mean, for the other cancers found"),
            "lead_years",
            lambda years: figure(years, 2),
        ),
    ]
    rows = [
        [label, *(words(getattr(one, key)[0]) for one in yields)]
        for label, key, words in measures
        if result.staged or key not in ("found_localized", "spread_averted")
    ]
    start = min(one.start for one in programmes.values())
    sentence = (
        "Among 1,000 people: "
        + "; ".join(
            f"programme {name} finds {count(one.found[0])} cancers ({count(one.overdiagnosed[0])} overdiagnosed) and "
            f"raises {count(one.false_alarms[0])} false alarms"
            for name, one in zip(programmes, yields, strict=True)
        )
        + "."
    )
    pictures = [
        html.Div([html.H3(f"{name}. {one.describe()}"), _icons(found)])
        for (name, one), found in zip(programmes.items(), yields, strict=True)
    ]
    return [
        ui.card(
            ui.lead(sentence),
            ui.proviso(_AVERAGED) if result.from_posterior else None,
            ui.table(["Per 1,000 people", *(f"Programme {name}" for name in programmes)], rows),
            ui.small(
                f"People who are alive and undiagnosed at {start:g}: the same {result.settings.lives:,} simulated "
                "lives for each programme. Finding a cancer earlier is not the same as saving a life, and "
                "the model says nothing of treatment."
            ),
        ),
        ui.card(*pictures, title="1,000 people in each programme", hint="Rounded to whole people."),
        ui.card(
            trade_off(programmes, yields, result.staged),
            title="Benefit against overdiagnosis",
            hint="Per 1,000 people, as the test is made stricter or laxer. The diamonds are the thresholds "
            "chosen above.",
        ),
    ]


def _icons(found: Yield) -> View:
    cancers, overdiagnosed = round(found.found[0]), round(found.overdiagnosed[0])  # as the table rounds them
    alarmed = min(round(found.people_alarmed[0]), 1000 - cancers)
    earlier, rest = cancers - overdiagnosed, 1000 - cancers - alarmed
    return icon_array(
        [
            Group(earlier, "with a cancer found earlier", VERMILLION),
            Group(overdiagnosed, "overdiagnosed", PURPLE, "ring"),
            Group(alarmed, "with only false alarms", BLUE, "square"),
            Group(rest, "never positive", "#d5dbe1"),
        ]
    )
