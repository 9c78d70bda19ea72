"""One patient's personal threshold. The settings are in the address; the patient's results never are."""

import dash_mantine_components as dmc
from dash import Input, clientside_callback, html

from sojourn.components.patient import references
from sojourn.components.shared import controls, ui
from sojourn.components.shared.address import Address
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.base.words import figure, percent
from sojourn.engine.baseline.peb import USUAL_FPR
from sojourn.engine.baseline.personal import Limits, ThresholdSettings, personal_limits
from sojourn.engine.cohort.typed import TypedResult, typed_results
from sojourn.engine.figures import patient as figures

page = Page("threshold", "Threshold explorer", menu=(10, "Clinician"), settings=(ThresholdSettings,))


@page.layout
def layout(address: Address) -> View:
    results = ui.results_box(
        id="threshold-results",
        label="The patient’s results, oldest first",
        description="Type them, or paste them with their dates. <5 counts as 5. Nothing is stored.",
        placeholder="1.1, 1.4, 1.2",
        minRows=2,
        maxRows=8,
        debounce=200,
    )
    most = ThresholdSettings.options()["max_history"]
    form = [
        *references.fields(address),
        results,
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
    also=(Input("threshold-results", "value"), Input("threshold-marks", "value")),
)
def show(address: Address, text: str | None, marks: list[str]) -> list[View]:
    marker, results = references.read(address), typed_results(text or "")
    left_out, restarts = (
        [i for i in range(len(results) + 1) if _mark(kind, i, results) in marks] for kind in ("out", "new")
    )
    settings = ThresholdSettings.of(
        marker.reference,
        fpr=address.number("fpr", 100 * USUAL_FPR) / 100,
        max_history=address.get("max_history") or None,
        leave_out=[i + 1 for i in left_out],
        restarts=[i + 1 for i in restarts],
    )
    limits = personal_limits(settings, [result.value for result in results])
    labels = [result.date or str(i + 1) for i, result in enumerate(results)]
    title = f"{marker.name} ({marker.unit})" if marker.unit else marker.name
    logarithmic = marker.reference.scale.marker.transform != "none"
    picture = figures.personal_limits(
        limits, [result.value for result in results], labels, left_out, restarts, title, logarithmic
    )
    return [
        ui.card(*_answer(limits, marker.unit), picture),
        _table(results, labels, limits) if results else None,
        references.source(marker),
    ]


def _mark(kind: str, position: int, results: list[TypedResult]) -> str:
    """A tick belongs to a result, so it lapses if another value takes that place."""
    return f"{kind} {position} {results[position].value if position < len(results) else 'next'}"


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


def _table(results: list[TypedResult], labels: list[str], limits: Limits) -> View:
    def tick(kind: str, i: int, purpose: str) -> View:
        return dmc.Checkbox(value=_mark(kind, i, results), **{"aria-label": f"{purpose} result {i + 1}"})

    own = f"{'low' if limits.settings.falls else 'high'} for them"
    past = {"personal": own, "usual": f"{limits.side} cut-off", "both": f"{own}, {limits.side} cut-off"}
    rows = [
        [
            labels[i],
            f"{result.value:g}"
            if standing == "neither"
            else ui.with_detail(html.B(f"{result.value:g}"), past[standing]),
            figure(limits.threshold[i]),
            percent(limits.weight[i]),
            tick("out", i, "Leave out"),
            tick("new", i, "Restart at") if i else None,
        ]
        for i, (result, standing) in enumerate(zip(results, limits.standings, strict=True))
    ]
    rows.append(
        [
            html.B("Next"),
            None,
            html.B(figure(limits.threshold[-1])),
            percent(limits.weight[-1]),
            None,
            tick("new", len(results), "Restart at"),
        ]
    )
    return ui.card(
        ui.table(["Result", "Value", "Own threshold", "Own weight", "Leave out", "Restart here"], rows),
        hint="Leave out a result that has another explanation. Restart the baseline after a new assay or a new "
        "treatment.",
        title="Result by result",
        className="compact results",
    )


clientside_callback("clicks => { if (clicks) window.print(); }", Input("threshold-print", "n_clicks"))
