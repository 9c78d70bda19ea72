"""Five lessons on simulated data, one to a screen. The lesson and its settings are in the address."""

from contextlib import suppress
from typing import Any

import dash
import dash_mantine_components as dmc
from dash import ALL, Input, Output, State, callback, clientside_callback, dcc, html, set_props

from sojourn.components.shared import ui
from sojourn.components.shared.ui import View
from sojourn.components.teaching import keep
from sojourn.components.teaching.lessons import LESSONS, Control, Lesson
from sojourn.engine.base.errors import InputError
from sojourn.engine.teaching.lesson import LessonSettings

PATH, TITLE = "/lessons", "Lessons"
_NUMBERS = {str(number): number for number in range(1, len(LESSONS) + 1)}
_SLIDERS = {"type": "lesson-control", "field": ALL}


def layout(cohort: str | None = None, lesson: str = "", **query: str) -> View:
    number = _NUMBERS.get(str(lesson), 1)
    chosen = LESSONS[number - 1]
    settings, fields = chosen.settings(), chosen.settings.model_fields
    with suppress(InputError):  # a mistyped address opens the lesson as it starts
        settings = settings.replace(**{name: value for name, value in query.items() if name in fields})
    controls = [
        html.P(chosen.setting),
        *(_slider(control, settings) for control in chosen.controls),
        dmc.Switch(id="lesson-truth", label="Reveal the truth", checked=False, size="md", color="teal.9"),
        ui.button("Simulate again", "lesson-again"),
        keep.buttons("lesson"),
        dcc.Store(id="lesson-seed", data=settings.seed),
        dcc.Store(id="lesson-place", data={"cohort": cohort, "lesson": number}),
    ]
    about = [html.H1(TITLE), html.Span(f"{number} of {len(LESSONS)}"), ui.tag("Simulated data")]
    heading = html.Div([html.Div(about, className="lesson-place"), html.H2(chosen.question)])
    return html.Div(
        [
            html.Div([heading, _steps(number, cohort)], className="page-heading"),
            ui.beside(controls, ui.card(ui.live("lesson-shown"))),
        ],
        className="page lesson",
    )


def _slider(control: Control, settings: LessonSettings) -> View:
    title = [type(settings).model_fields[control.field].title, html.B(id=f"lesson-{control.field}-value")]
    id, value = _SLIDERS | {"field": control.field}, getattr(settings, control.field)
    return ui.slider(id, title, value, control.marks, control.step)


def _steps(number: int, cohort: str | None) -> View:
    def to(other: int, text: str, primary: bool = False) -> View:
        if not 1 <= other <= len(LESSONS):
            return html.Button(text, className="link-button", disabled=True)
        return ui.link_button(text, ui.href(PATH, cohort=cohort, lesson=other), primary)

    dots = [
        dcc.Link(
            [str(other), html.Span(f" {lesson.name}", className="unseen")],
            href=ui.href(PATH, cohort=cohort, lesson=other),
            title=lesson.name,
            className="lesson-dot" + " active" * (other == number),
        )
        for other, lesson in enumerate(LESSONS, 1)
    ]
    return html.Div([to(number - 1, "Previous"), *dots, to(number + 1, "Next", True)], className="lesson-steps")


def _read(place: dict[str, Any], values: list[float], seed: int) -> tuple[Lesson, LessonSettings]:
    lesson = LESSONS[place["lesson"] - 1]
    fields = {control.field: value for control, value in zip(lesson.controls, values, strict=True)}
    return lesson, lesson.settings(seed=seed, **fields)


@callback(
    Output("lesson-shown", "children"),
    Input(_SLIDERS, "value"),
    Input("lesson-seed", "data"),
    Input("lesson-truth", "checked"),
    State("lesson-place", "data"),
)
@ui.explained
def show(values: list[float], seed: int, truth: bool, place: dict[str, Any]) -> View:
    lesson, settings = _read(place, values, seed)
    changed = {name: f"{value:.15g}" for name, value in settings.model_dump(exclude_defaults=True).items()}
    set_props("address", {"data": ui.href(PATH, **place, **changed)})
    for control, value in zip(lesson.controls, values, strict=True):
        set_props(f"lesson-{control.field}-value", {"children": control.wording.format(value)})
    shown = lesson.show(settings, truth)
    return [shown.figure, html.Div([ui.lead(*shown.take_away), html.P(shown.detail)], className="take-away")]


@callback(
    Input("lesson-download", "n_clicks"),
    Input("lesson-open", "n_clicks"),
    State(_SLIDERS, "value"),
    State("lesson-seed", "data"),
    State("lesson-place", "data"),
    prevent_initial_call=True,
)
def keep_cohort(_download: int, _open: int, values: list[float], seed: int, place: dict[str, Any]) -> None:
    lesson, settings = _read(place, values, seed)
    keep.keep(ui.clicked(), f"Simulated for the lesson on {lesson.name.lower()}", settings.file())


clientside_callback(
    "(clicks, seed) => clicks ? seed + 1 : dash_clientside.no_update",
    Output("lesson-seed", "data"),
    Input("lesson-again", "n_clicks"),
    State("lesson-seed", "data"),
    prevent_initial_call=True,
)
dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=30, group="Teacher"
)
