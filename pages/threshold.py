"""One patient's personal threshold. The settings are in the address; the patient's results never are."""

from typing import Any

import dash_mantine_components as dmc
from dash import Input, clientside_callback, html

from sojourn.components.patient import references
from sojourn.components.patient.entry import Entry, read_entered
from sojourn.components.shared import controls, ui
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.base.words import figure, percent
from sojourn.engine.baseline.peb import USUAL_FPR
from sojourn.engine.baseline.personal import Limits, ThresholdSettings, personal_limits
from sojourn.engine.cohort.typed import Wanted
from sojourn.engine.figures import patient as figures

page = Page("threshold", "Threshold explorer", menu=(10, "Clinician"), settings=(ThresholdSettings,))
_LEAVE_OUT, _RESTART = "Leave out", "Restart at"
_Ticks = dict[str, dict[int, str]]  # for each purpose, the value of the box at each position


def _wanted(address: Address) -> Wanted:
    marker = references.read(address)
    name = "" if marker.name == references.NAMELESS else marker.name
    return Wanted((name,), positive=[name] if marker.reference.transform == "log" else [], units={name: marker.unit})


entry = Entry(page, "threshold-results", _wanted)


@page.layout
def layout(address: Address) -> View:
    results = entry.box(
        "The patient’s results, oldest first",
        description="Type them, or paste them with their dates. <5 counts as 5. Nothing is stored.",
        placeholder="1.1, 1.4, 1.2",
        minRows=2,
        maxRows=8,
        debounce=200,
    )
    most = ThresholdSettings.options()["max_history"]
    form = [
        *references.fields(address),
        *results,
        controls.fpr_slider(address, in_per_cent=True),
        controls.more(
            address, "More settings", controls.number(address, "max_history", most.title, None, description=most.help)
        ),
    ]
    detail = [
        ui.live("threshold-answer"),
        dmc.CheckboxGroup(html.Div(id="threshold-table"), id="threshold-marks", value=[]),
        html.Div(id="threshold-source"),
    ]
    question = "How high is too high for this patient, given their own earlier results?"
    return ui.page(
        page.title, question, ui.beside(form, detail), aside=ui.button("Print", "threshold-print", className="no-print")
    )


@page.fills(
    "threshold-answer",
    "threshold-table",
    "threshold-source",
    also=(entry.changed, Input("threshold-marks", "value")),
)
def show(address: Address, entered: dict[str, Any] | None, marks: list[str]) -> list[View]:
    marker, (typed, ids) = references.read(address), read_entered(_wanted(address), entered)
    values, ticks = typed.values[:, 0].tolist(), _ticks(ids, marks)
    left_out, restarts = ([i for i, mark in ticks[kind].items() if mark in marks] for kind in (_LEAVE_OUT, _RESTART))
    settings = ThresholdSettings.of(
        marker.reference,
        fpr=address.number("fpr", 100 * USUAL_FPR) / 100,
        max_history=address.typed("max_history", ThresholdSettings.options()["max_history"].title, None, whole=True),
        leave_out=[i + 1 for i in left_out],
        restarts=[i + 1 for i in restarts],
    )
    limits = personal_limits(settings, values, [signs[0] for signs in typed.signs])
    labels = [when or str(i + 1) for i, when in enumerate(typed.whens)]
    title = f"{marker.name} ({marker.unit})" if marker.unit else marker.name
    logarithmic = marker.reference.scale.marker.transform != "none"
    picture = figures.personal_limits(limits, values, labels, left_out, restarts, title, logarithmic)
    return [
        ui.card(*_answer(limits, marker.unit), picture),
        _table(labels, limits, ticks, marks) if values else None,
        references.source(marker),
    ]


def _ticks(ids: list[str], marks: list[str]) -> _Ticks:
    """Each box's value names its row. A restart at the next result names the last row, and so holds once that comes."""
    after = {i + 1: f"after {id}" for i, id in enumerate(ids)}
    restarts = {i: mark if mark in marks or i == len(ids) else f"at {ids[i]}" for i, mark in after.items()}
    return {_LEAVE_OUT: {i: f"out {id}" for i, id in enumerate(ids)}, _RESTART: restarts}


def _answer(limits: Limits, unit: str) -> list[View]:
    caution = ui.small(limits.describe_false_positives())
    if not len(limits.results):
        invitation = html.P("Enter the patient’s results to judge the latest, and make this threshold their own.")
        return [ui.lead(limits.describe_next(unit)), invitation, caution]
    earlier = limits.describe_earlier()
    return [
        ui.lead(limits.describe_latest(unit)),
        ui.notice(f"{earlier} Every result moves the later thresholds, unless you leave it out below.")
        if earlier
        else None,
        html.P(f"{limits.describe_next(unit)} {limits.describe_weight()}"),
        caution,
    ]


def _table(labels: list[str], limits: Limits, ticks: _Ticks, marks: list[str]) -> View:
    def boxes(i: int) -> list[View]:
        return [tick(purpose, i) if i in ticks[purpose] else None for purpose in (_LEAVE_OUT, _RESTART)]

    def tick(purpose: str, i: int) -> View:
        box = dmc.Checkbox(value=ticks[purpose][i], **{"aria-label": f"{purpose} result {i + 1}"})
        return [box, html.Span("yes", className="unseen") if ticks[purpose][i] in marks else None]  # for a saved table

    own = f"{'low' if limits.settings.falls else 'high'} for them"
    past = {"personal": own, "usual": f"{limits.side} cut-off", "both": f"{own}, {limits.side} cut-off"}
    rows = [
        [
            labels[i],
            limits.written(i) if standing == "neither" else ui.with_detail(html.B(limits.written(i)), past[standing]),
            figure(limits.threshold[i]),
            percent(limits.weight[i]),
            *boxes(i),
        ]
        for i, standing in enumerate(limits.standings)
    ]
    rows.append(
        [html.B("Next"), None, html.B(figure(limits.threshold[-1])), percent(limits.weight[-1]), *boxes(len(rows))]
    )
    return ui.card(
        ui.table(["Result", "Value", "Own threshold", "Own weight", "Leave out", "Restart here"], rows),
        hint="Leave out a result that has another explanation. Restart the baseline after a new assay or a new "
        "treatment.",
        title="Result by result",
        className="compact results",
    )


clientside_callback("clicks => { if (clicks) window.print(); }", Input("threshold-print", "n_clicks"))
