"""Screening programmes side by side: their controls, and what they do to 1,000 people."""

from collections.abc import Callable, Sequence
from typing import Any

from dash import MATCH, Input, Output, clientside_callback, html

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.words import figure, percent
from sojourn.engine.figures.base import BLUE, PURPLE, VERMILLION
from sojourn.engine.figures.overdiagnosis import trade_off
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.policy.overdiagnosis import threshold_factor
from sojourn.engine.policy.programmes import LIVES, Programme, Yield

from ..shared import ui
from ..shared.icons import Group, icon_array
from ..shared.ui import View

NAMES = "ABC"
FIRST = (Programme(), Programme(rule="peb", threshold=0.03), None)
_AVERAGED = "These are averages over the posterior, with no intervals. The fit’s own uncertainty may be large."
_RULES = {"fixed": "Fixed threshold", "peb": "PEB", "none": "Not used"}


def field(name: Any, part: Any) -> dict[str, Any]:
    return {"type": "programme", "name": name, "part": part}


def controls(disease: Disease) -> View:
    forms, threshold = [], float(f"{Programme().threshold * threshold_factor(disease):g}")
    kept = ui.remembered(threshold)
    for name, given in zip(NAMES, FIRST, strict=True):
        one = given or Programme(start=55, stop=80, interval=1)
        ages = (
            ("start", "First age", one.start),
            ("stop", "Last age", one.stop),
            ("interval", "Every, years", one.interval),
        )
        settings = [
            html.Div(
                [ui.number(field(name, part), label, value, size="xs", **kept) for part, label, value in ages],
                className="three",
            ),
            ui.number(field(name, "threshold"), "Threshold, in the lab’s units", threshold, size="xs", **kept),
            ui.number(field(name, "fpr"), "False-positive rate, %", 3, size="xs", **kept),
        ]
        rule = ui.select(field(name, "rule"), f"Programme {name}", _RULES, given.rule if given else "none", **kept)
        forms.append(
            html.Div([rule, html.Div(settings, id={"type": "programme-settings", "name": name})], className="programme")
        )
    return ui.card(ui.grid(*forms, kind="small"))


clientside_callback(
    "rule => [rule === 'none', rule === 'fixed' ? 'block' : 'none', rule === 'peb' ? 'block' : 'none']",
    Output({"type": "programme-settings", "name": MATCH}, "hidden"),
    Output(field(MATCH, "threshold"), "display"),
    Output(field(MATCH, "fpr"), "display"),
    Input(field(MATCH, "rule"), "value"),
)


def read(fields: Sequence[dict[str, Any]]) -> dict[str, Programme]:
    programmes = {}
    for name in NAMES:
        values = {one["id"]["part"]: one.get("value") for one in fields if one["id"]["name"] == name}
        fpr = values.pop("fpr")
        if values["rule"] == "peb":
            values["threshold"] = fpr / 100 if isinstance(fpr, int | float) else ""
        if values["rule"] != "none":
            try:
                programmes[name] = Programme(**values)
            except InputError as error:
                raise InputError(f"Programme {name}: {error}") from None
    if not programmes:
        raise InputError("Choose a rule for at least one programme.")
    return programmes


def results(programmes: dict[str, Programme], yields: Sequence[Yield], disease: Disease) -> list[View]:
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
        if disease.staged or key not in ("found_localized", "spread_averted")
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
    paired = {
        f"Programme {name}": pair
        for name, pair in zip(programmes, zip(programmes.values(), yields, strict=True), strict=True)
    }
    return [
        ui.card(
            ui.lead(sentence),
            ui.proviso(_AVERAGED) if disease.draws > 1 else None,
            ui.table(["Per 1,000 people", *(f"Programme {name}" for name in programmes)], rows),
            ui.small(
                f"People who are alive and undiagnosed at {start:g}: the same {LIVES:,} simulated lives for each "
                "programme. Finding a cancer earlier is not the same as saving a life, and the model says nothing of "
                "treatment."
            ),
        ),
        ui.card(*pictures, title="1,000 people in each programme", hint="Rounded to whole people."),
        ui.card(
            trade_off(paired, disease.staged),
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
