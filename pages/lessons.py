"""Five lessons on simulated data, one to a screen. The lesson and its settings are in the address."""

from contextlib import suppress

from dash import Input, Output, State, clientside_callback, dcc, html, set_props

from sojourn.components.shared import controls, ui
from sojourn.components.shared.address import Address, control_id
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.components.teaching import keep
from sojourn.components.teaching.lessons import LESSONS, Control, Lesson
from sojourn.engine.base.errors import InputError
from sojourn.engine.teaching.lesson import LessonSettings

page = Page("lessons", "Lessons", menu=(30, "Teacher"))
_NUMBERS = [str(number) for number in range(1, len(LESSONS) + 1)]
_SEED = control_id(page.name, "seed")


def _read(address: Address) -> tuple[int, Lesson, LessonSettings]:
    number = int(address.choice("lesson", _NUMBERS))
    lesson = LESSONS[number - 1]
    settings = lesson.settings()
    for name in filter(address.get, lesson.settings.model_fields):
        with suppress(InputError):  # what is mistyped in an address stays as the lesson starts
            settings = settings.replace(**{name: address.get(name)})
    return number, lesson, settings


@page.layout
def layout(address: Address) -> View:
    number, lesson, settings = _read(address)
    address.pin(lesson=str(number))
    form = [
        html.P(lesson.setting),
        *(_slider(address, control, settings) for control in lesson.controls),
        controls.switch(address, "truth", "Reveal the truth", size="md", color="teal.9"),
        ui.button("Simulate again", "lesson-again"),
        keep.buttons("lesson"),
        dcc.Input(id=_SEED, type="hidden", value=settings.seed, style={"display": "none"}),
    ]
    about = [html.H1(page.title), html.Span(f"{number} of {len(LESSONS)}"), ui.tag("Simulated data")]
    heading = html.Div([html.Div(about, className="lesson-place"), html.H2(lesson.question)])
    return html.Div(
        [
            html.Div([heading, _steps(address, number)], className="page-heading"),
            ui.beside(form, ui.card(ui.live("lesson-shown"))),
        ],
        className="page lesson",
    )


def _slider(address: Address, control: Control, settings: LessonSettings) -> View:
    title = [type(settings).model_fields[control.field].title, html.B(id=f"lesson-{control.field}-value")]
    return ui.slider(address.id(control.field), title, getattr(settings, control.field), control.marks, control.step)


def _steps(address: Address, number: int) -> View:
    def href(other: int) -> str:
        """Another lesson opens with its truth hidden."""
        if other == number:
            return ui.href("", lesson=other)
        opening = {name: value for name, value in LESSONS[other - 1].opening if not address.has(name)}
        return ui.href("", lesson=other, truth="", **opening)

    def to(other: int, text: str, primary: bool = False) -> View:
        if not 1 <= other <= len(LESSONS):
            return html.Button(text, className="link-button", disabled=True)
        return ui.link_button(text, href(other), primary)

    dots = [
        html.A(
            [str(other), html.Span(f" {lesson.name}", className="unseen")],
            href=href(other),
            title=lesson.name,
            className="lesson-dot active" if other == number else "lesson-dot",
        )
        for other, lesson in enumerate(LESSONS, 1)
    ]
    return html.Div([to(number - 1, "Previous"), *dots, to(number + 1, "Next", True)], className="lesson-steps")


@page.fills("lesson-shown")
def show(address: Address) -> View:
    _, lesson, settings = _read(address)
    for control in lesson.controls:
        value = control.wording.format(getattr(settings, control.field))
        set_props(f"lesson-{control.field}-value", {"children": value})
    shown = lesson.show(settings, controls.is_on(address, "truth"))
    return [shown.figure, html.Div([ui.lead(*shown.take_away), html.P(shown.detail)], className="take-away")]


@page.on_click("lesson-download")
@page.on_click("lesson-open")
def keep_cohort(address: Address) -> None:
    _, lesson, settings = _read(address)
    keep.keep(ui.clicked(), f"Simulated for the lesson on {lesson.name.lower()}", settings.file())


clientside_callback(
    "(clicks, seed) => clicks ? Number(seed) + 1 : dash_clientside.no_update",
    Output(_SEED, "value"),
    Input("lesson-again", "n_clicks"),
    State(_SEED, "value"),
    prevent_initial_call=True,
)
