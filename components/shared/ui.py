"""The small pieces that every page is made of. Users' text goes in as children, which React shows as text."""

import re
from collections.abc import Callable, Iterable, Sequence
from datetime import datetime
from functools import wraps
from html import unescape
from typing import Any, Literal, ParamSpec, TypeAlias
from urllib.parse import urlencode

import dash_mantine_components as dmc
import pandas as pd
from dash import ctx, dcc, set_props
from dash.exceptions import PreventUpdate

from sojourn.engine.base.errors import InputError
from sojourn.engine.base.export import csv_bytes
from sojourn.engine.figures.base import CONFIG, Figure

from . import html

View: TypeAlias = Any  # a component, text, or a list of those
Tone = Literal["plain", "good", "warning"]
POWER_OF_TWO = {"function": "powerOfTwo"}  # a slider's `label`, from assets/controls.js
Arguments = ParamSpec("Arguments")


PER_PERSON = "per-person"  # the class of whatever shows single people, which a report leaves out unless asked


def href(path: str, **query: object) -> str:
    """It says only what changes: an empty path is this page, and all other settings stay as they are.

    `fresh=1` drops those of the page that it leads to, and `without=ID` any that hold that ID.
    """
    return f"{path}?{urlencode({name: value for name, value in query.items() if value is not None}, doseq=True)}"


def go(path: str, **query: object) -> None:
    """From a callback: follow such a link."""
    set_props("destination", {"data": href(path, **query) if query or not path else path})


def announce(message: str) -> None:
    """From a callback: show a problem that has no place of its own on the page. The same one shows only once."""
    note = {
        "action": "show",
        "id": f"problem-{hash(message)}",
        "message": message,
        "color": "orange",
        "autoClose": 12_000,
    }
    set_props("notifications", {"sendNotifications": [note | {"closeButtonProps": {"aria-label": "Close"}}]})


def download(name: str, content: bytes | pd.DataFrame) -> None:
    """From a callback: save a file. Only plain letters, digits and dashes of its name are kept."""
    name = re.sub(r"[^A-Za-z0-9.]+", "-", name).strip("-.")
    data = content if isinstance(content, bytes) else csv_bytes(content)
    set_props("download", {"data": dcc.send_bytes(data, name)})


def clicked() -> Any:
    """The ID of the button behind this callback. Dash also calls back when a button merely appears."""
    if not ctx.triggered_id or not ctx.triggered[0]["value"]:
        raise PreventUpdate
    return ctx.triggered_id


def explained(view: Callable[Arguments, View]) -> Callable[Arguments, View]:
    """Show the reason in place of a view that cannot be made."""

    @wraps(view)
    def guarded(*args: Arguments.args, **kwargs: Arguments.kwargs) -> View:
        try:
            return view(*args, **kwargs)
        except InputError as error:
            return problem(error)

    return guarded


def _flat(*children: View) -> list[View]:
    """Dash takes no list within a list, and a figure only as a graph."""
    lists = (
        _flat(*one) if isinstance(one, list) else [graph(one) if isinstance(one, Figure) else one] for one in children
    )
    return [one for some in lists for one in some]


def page(title: str, question: str, *children: View, aside: View = None) -> View:
    heading = html.Div([html.H1(title), html.P(question, className="question")])
    return html.Div(_flat(html.Div([heading, aside], className="page-heading"), *children), className="page")


def card(*children: View, title: View = None, hint: View = None, aside: View = None, className: str = "") -> View:
    heading = html.Div([html.Div([html.H2(title), small(hint)]), aside], className="card-heading") if title else None
    return html.Section(_flat(heading, *children), className=f"card {className}")


def grid(*children: View, kind: Literal["halves", "narrow", "fields"] = "halves") -> View:
    return html.Div([child for child in _flat(*children) if child is not None], className=f"grid {kind}")


def beside(controls: Sequence[View], results: View, folds: str = "") -> View:
    """Controls to the left of what they change. On a phone they are above it, behind a button if `folds` names one."""
    form = card(*controls, className="controls")
    return html.Div(_flat(behind(folds, form) if folds else form, stack(results)), className="beside")


def behind(label: str, form: View) -> list[View]:
    """On a phone the answer comes first, so the form waits behind a button. `assets/controls.js` opens it."""
    closed: dict[str, Any] = {"aria-expanded": "false"}
    return [html.Button(label, className="link-button opens-controls no-print", **closed), form]


def folded(label: str, *children: View) -> View:
    """Detail that few readers want. A report shows it unfolded."""
    return html.Details([html.Summary(label, className="on-screen"), stack(*children)], className="more")


def stack(*children: View, **props: Any) -> View:
    return html.Div(_flat(*children), className="stack", **props)


def headed(title: View, *children: View, minor: bool = False) -> View:
    """One of several parts of a card."""
    return html.Div(_flat(html.H2(title, className="minor") if minor else html.H3(title), *children))


def on_screen(*children: View) -> View:
    """What a report leaves out."""
    return html.Div(_flat(*children), className="on-screen")


def row(*children: View) -> View:
    return html.Div(list(children), className="row")


def lead(*text: View) -> View:
    """The answer, in one sentence."""
    return html.P(list(text), className="lead")


def proviso(*text: View) -> View:
    """What an answer must not be quoted without, so a report's summary repeats it."""
    return html.P(list(text), className="proviso")


def small(text: View) -> View:
    return html.P(text, className="small") if text else None


def notice(text: View, tone: Literal["note", "warning", "warning not-converged"] = "note") -> View:
    return html.Div(text, className=f"notice {tone}", role="note" if tone == "note" else "alert")


def problem(error: InputError | str) -> View:
    return notice(error if isinstance(error, str) else error.worded(), "warning")


def withheld(what: str, because: str) -> View:
    return notice(f"{what} withheld, because {because}.")


def empty(title: str, text: View, *actions: View) -> View:
    return card(html.H2(title), html.P(text), row(*actions) if actions else None, className="empty")


def stats(*tiles: tuple[View, View] | tuple[View, View, View]) -> View:
    """Each tile is a number, its name and maybe a detail."""
    parts = ("value", "name", "detail")
    return html.Div(
        [html.Div([html.Div(one, className=part) for part, one in zip(parts, tile, strict=False)]) for tile in tiles],
        className="stats",
    )


def table(
    header: Sequence[View],
    rows: Iterable[Sequence[View]],
    text_columns: int = 1,
    saveable: bool = True,
    folds: bool = False,
) -> View:
    """Columns of text, then of numbers. On a phone it scrolls sideways, or `folds` each row under its first cell."""

    def cell(kind: Any, content: View, column: int) -> View:
        is_number = column > 0 or (isinstance(content, str) and content.lstrip("-")[:1].isdigit())
        heading = {"data-heading": header[column]} if folds and is_number and isinstance(header[column], str) else {}
        return (html.Td if content == "" else kind)(
            content, className=None if column < text_columns else "number", **heading
        )

    def cells(kind: Any, line: Sequence[View]) -> View:
        return html.Tr([cell(kind, content, column) for column, content in enumerate(line)])

    parts = [html.Thead(cells(html.Th, header)), html.Tbody([cells(html.Td, line) for line in rows])]
    body = html.Table(parts, className="folds" if folds else None)
    scrolling = html.Div(body, className="table", tabIndex=0)
    return with_saving(scrolling, "Copy", "CSV") if saveable else scrolling


def graph(figure: Figure) -> View:
    layout = figure.content["layout"]
    titles = (unescape(layout[axis].get("title", {}).get("text", "")) for axis in ("yaxis", "xaxis"))
    axes = " by ".join(filter(None, titles))
    drawing = dcc.Graph(id=figure.id, figure=figure.content, config=CONFIG, style={"height": figure.height})
    return with_saving(drawing, "SVG", "PNG", label=f"Chart: {axes}" if axes else "Chart")


def with_saving(content: View, *formats: str, label: str = "") -> View:
    """`assets/save.js` does the work. A label names a figure to a screen reader."""
    named: dict[str, Any] = {"role": "figure", "aria-label": label} if label else {}
    buttons = [
        html.Button(name, title="Copy, to paste into Word" if name == "Copy" else f"Save as {name}") for name in formats
    ]
    return html.Div([content, html.Div(buttons, className="save")], className="saveable", **named)


def with_detail(text: View, detail: View) -> View:
    """A table cell with a second, quieter line."""
    return _flat(text, html.Span(detail, className="detail"))


def tag(text: str, tone: Tone = "plain") -> View:
    return html.Span(text, className=f"tag {tone}")


def link(text: View, to: str) -> View:
    return html.A(text, href=to, className="link")


def link_button(text: str, to: str, primary: bool = False) -> View:
    return html.A(text, href=to, className="link-button" + " primary" * primary)


def button(text: str, id: object, primary: bool = False, **props: Any) -> View:
    return dmc.Button(text, id=id, variant="filled" if primary else "default", **props)


def quiet_button(text: str, id: object, **props: Any) -> View:
    return dmc.Button(text, id=id, variant="subtle", size="compact-sm", **props)


def as_button(className: str = "action") -> dict[str, View]:
    """Props that make a menu's or a popover's target the button itself, so that its ARIA state is on a button."""
    return {"boxWrapperProps": {"component": "button", "className": className}}


def menu(label: View, items: Sequence[View], className: str = "action") -> View:
    parts = [dmc.MenuTarget(html.Span(label), **as_button(className)), dmc.MenuDropdown(items)]
    return dmc.Menu(parts, position="bottom-end", shadow="md", withinPortal=False, returnFocus=True)


def select(id: object, label: str, options: dict[str, str] | Sequence[str], value: str | None, **props: Any) -> View:
    """With `wide=True`, it opens a list that is wider than itself."""
    props |= {"comboboxProps": {"width": 350, "position": "bottom-start"}} if props.pop("wide", False) else {}
    labels = options if isinstance(options, dict) else {option: option for option in options}
    data = [{"value": key, "label": text} for key, text in labels.items()]
    return dmc.Select(id=id, label=label, data=data, value=value, **{"allowDeselect": False, **props})


def multi_select(id: object, label: str, options: Sequence[str], value: Sequence[str], **props: Any) -> View:
    return dmc.MultiSelect(id=id, label=label, data=list(options), value=list(value), **props)


def results_box(id: object, label: str, **props: Any) -> View:
    """For a patient's typed results, which the browser must neither remember nor send to a spelling service."""
    usual = {"autosize": True, "minRows": 3, "maxRows": 10, "debounce": 300}
    return dmc.Textarea(id=id, label=label, autoComplete="off", spellCheck=False, **usual | props)


def slider(
    id: object, title: View, value: float, marks: dict[float, str], step: float, hint: str = "", **props: Any
) -> View:
    """It runs from its first mark to its last, and answers on release: a drag would queue dozens of requests."""
    control = dmc.Slider(
        id=id,
        value=value,
        min=min(marks),
        max=max(marks),
        step=step,
        marks=[{"value": at, "label": text} for at, text in marks.items()],
        thumbLabel=title if isinstance(title, str) else title[0],
        **props,
    )
    return html.Div([html.Div(title, className="field-label"), small(hint), control], className="slider")


def labelled(label: str, control: View) -> View:
    return html.Div([html.Div(label, className="field-label"), control], role="group", **{"aria-label": label})


def live(id: Any) -> View:
    """A place that a callback fills. While that takes long, it shows that work is going on."""
    return html.Div(id=id, className="stack live")


def form_place(id: str) -> View:
    """A place that a callback fills with controls. The old ones hide meanwhile, since typing in them would be lost."""
    return html.Div(id=id, className="stack form-place")


def when(moment: datetime) -> str:
    local = moment.astimezone()
    return f"{local.day} {local:%b %Y, %H:%M}"
