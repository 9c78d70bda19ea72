"""The frame around every page: theme, navigation, the chosen cohort and the footer."""

from itertools import groupby
from typing import Any

import dash_mantine_components as dmc
from dash import ClientsideFunction, Input, Output, callback, clientside_callback, dcc, html

from sojourn.engine import __version__
from sojourn.engine.figures.base import FONT
from sojourn.engine.workspace.records import StoredCohort

from . import ui, visitor
from .address import Address
from .page import PAGES
from .status import JOBS_CHANGED
from .ui import View

FAVICON = '<link rel="icon" href="/assets/logo.svg" type="image/svg+xml">'
BLUES = ["#edf6fb", "#d7eaf5", "#aed5ec", "#7fbce0", "#4fa2d2", "#2489c3", "#0072B2", "#00639b", "#005283", "#003f65"]
THEME = {
    "colors": {"blue": BLUES},
    "primaryColor": "blue",
    "fontFamily": FONT,
    "defaultRadius": "md",
    "cursorType": "pointer",
    "components": {
        "Checkbox": {"defaultProps": {"radius": "sm"}},
        "Menu": {"defaultProps": {"withInitialFocusPlaceholder": False}},  # a menu may hold nothing but its items
        "ModalHeader": {"defaultProps": {"role": "none"}},  # or it is a second banner
    },
}


def layout() -> View:
    brand = html.A([html.Img(src="/assets/logo.svg", alt=""), "Sojourn"], href="/", className="brand")
    header = [
        html.Button("Skip to the page", className="skip link-button"),
        dmc.Burger(id="burger", size="sm", hiddenFrom="md", opened=False, **{"aria-label": "Menu"}),
        brand,
        html.Div(id="running"),
        html.Div(id="chosen-cohort"),
    ]
    footer = html.Footer(f"Sojourn {__version__} is for research and teaching, not a medical device.")
    frame = dmc.AppShell(
        [
            dmc.AppShellHeader(header),
            dmc.AppShellNavbar([], id="navigation"),
            dmc.AppShellMain([html.Div(id="content"), footer], id="page", tabIndex=-1),
        ],
        id="frame",
        header={"height": 56},
        navbar={"width": 232, "breakpoint": "md", "collapsed": {"mobile": True}},
    )
    plumbing = [
        dcc.Store(
            id="of-cohort", data=[f"{name}.{one}" for name, (page, _) in PAGES.items() for one in page.of_cohort]
        ),
        *(dcc.Store(id=name) for name in ("address", "settled", "visit", "destination", "pinned", "title")),
        dcc.Store(id=JOBS_CHANGED, data=""),
        dcc.Download(id="download"),
        dcc.Interval(id="running-poll", interval=1000, disabled=True),
        html.Div(id="unreachable", className="notice warning", role="alert"),
        dmc.NotificationContainer(id="notifications", position="bottom-right"),
    ]
    return dmc.MantineProvider([frame, *plumbing], theme=THEME, forceColorScheme="light")


@callback(
    [Output(part, "children") for part in ("content", "navigation", "chosen-cohort")],
    Output("address", "data"),
    Output("title", "data"),
    Output("burger", "opened"),
    Input("visit", "data"),
)
def navigate(visit: dict[str, Any]) -> tuple[View, View, View, dict[str, Any], str, bool]:
    """Each visit has a key of its own, or the browser would keep the state of the last one's controls."""
    address, key = Address(**visit["address"]), str(visit["number"])
    page = PAGES.get(address.page, PAGES["not-found"])[0]
    links: list[View] = []
    listed = sorted((one.menu, one.title, one.path) for one, _ in PAGES.values() if one.menu)
    for group, pages in groupby(listed, key=lambda one: one[0][1]):
        links.append(html.Div(group, className="nav-group") if group else None)
        for _, title, path in pages:
            links.append(html.A(title, href=path, className="nav-link active" if path == page.path else "nav-link"))
    cohorts = visitor.workspace().all(StoredCohort)
    chosen = next((cohort for cohort in cohorts if cohort.id == address.cohort), None)
    menu = _cohort_menu(cohorts, chosen, "/cohorts" if page.path == "/" else "")
    title = "Sojourn" if page.path == "/" else f"{page.title} · Sojourn"
    return html.Div(page.show(address), key=key), links, menu and html.Div(menu, key=key), vars(address), title, False


def _cohort_menu(cohorts: list[StoredCohort], chosen: StoredCohort | None, path: str) -> View:
    if not cohorts:
        return None
    name = [html.Span("Cohort", className="cohort-caption"), html.Span(chosen.name if chosen else "Choose…")]
    items = [dmc.MenuItem(cohort.name, href=ui.href(path, cohort=cohort.id)) for cohort in cohorts[:15]]
    items += [dmc.MenuDivider(), dmc.MenuItem("Add or manage cohorts…", href="/cohorts")]
    return ui.menu(name, items, "cohort-menu")


@callback(
    Output("running", "children"),
    Output("running-poll", "disabled"),
    Input("running-poll", "n_intervals"),
    Input("visit", "data"),
    Input(JOBS_CHANGED, "data"),
)
def show_running(*_: object) -> tuple[View, bool]:
    count = len(visitor.supervisor().pending(visitor.workspace()))
    label = html.A([str(count), html.Span(f" fit{'s' * (count > 1)} running")], href="/fits", className="running")
    return label if count else None, not count


clientside_callback(
    "opened => [{width: 232, breakpoint: 'md', collapsed: {mobile: !opened}}, String(opened)]",
    Output("frame", "navbar"),
    Output("burger", "aria-expanded"),
    Input("burger", "opened"),
)
clientside_callback(ClientsideFunction("sojourn", "start"), Output("visit", "data"), Input("of-cohort", "data"))
clientside_callback("title => { document.title = title; }", Input("title", "data"), prevent_initial_call=True)
