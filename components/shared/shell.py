"""The frame around every page: theme, navigation, the chosen cohort and the footer."""

from itertools import groupby
from urllib.parse import parse_qsl

import dash
import dash_mantine_components as dmc
from dash import ClientsideFunction, Input, Output, callback, clientside_callback, dcc, html

from sojourn.engine import __version__
from sojourn.engine.workspace.records import StoredCohort

from . import ui, visitor
from .ui import View

JOBS_CHANGED = "jobs-changed"
FAVICON = '<link rel="icon" href="/assets/logo.svg" type="image/svg+xml">'
FONT = 'Inter, ui-sans-serif, system-ui, -apple-system, "Segoe UI", Roboto, "Liberation Sans", sans-serif'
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
    brand = dcc.Link([html.Img(src="/assets/logo.svg", alt=""), "Sojourn"], href="/", id="brand", className="brand")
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
            dmc.AppShellMain([dash.page_container, footer], id="page", tabIndex=-1),
        ],
        id="frame",
        header={"height": 56},
        navbar={"width": 232, "breakpoint": "md", "collapsed": {"mobile": True}},
    )
    plumbing = [
        dcc.Location(id="url", refresh=False),  # only read: written to, it mixes in parts of the old address
        dcc.Store(id="destination"),
        dcc.Store(id=JOBS_CHANGED, data=""),
        dcc.Store(id="address"),  # a page writes its settings here, to have them shown in the address bar
        dcc.Download(id="download"),
        dcc.Interval(id="running-poll", interval=1000, disabled=True),
        dmc.NotificationContainer(id="notifications", position="bottom-right"),
    ]
    return dmc.MantineProvider([frame, *plumbing], theme=THEME, forceColorScheme="light")


@callback(
    Output("navigation", "children"),
    Output("chosen-cohort", "children"),
    Output("brand", "href"),
    Output("burger", "opened"),
    Input("url", "pathname"),
    Input("url", "search"),
)
def navigate(path: str, search: str | None) -> tuple[View, View, str, bool]:
    """Every link carries the chosen cohort and rules, so they follow the user, and each tab keeps its own."""
    query = dict(parse_qsl((search or "").lstrip("?")))
    wanted = query.get("cohort")
    cohorts = visitor.workspace().all(StoredCohort)
    chosen = next((cohort for cohort in cohorts if cohort.id == wanted), None)
    id = chosen.id if chosen else None
    links: list[View] = []
    listed = [page for page in dash.page_registry.values() if "group" in page]
    for group, pages in groupby(listed, key=lambda page: page["group"]):
        links.append(html.Div(group, className="nav-group") if group else None)
        for page in pages:
            style = "nav-link" + " active" * (page["path"] == path)
            to = ui.href(page["path"], cohort=id, view=id and query.get("view"))
            links.append(dcc.Link(page["name"], href=to, id=f"nav{page['path']}", className=style))
    return links, _cohort_menu(cohorts, chosen, "/cohorts" if path == "/" else path), ui.href("/", cohort=id), False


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
    Input("brand", "href"),
    Input("url", "search"),
    Input(JOBS_CHANGED, "data"),
)
def show_running(_: int, home: str, *changes: str) -> tuple[View, bool]:
    count = len(visitor.supervisor().pending(visitor.workspace()))
    label = dcc.Link(
        [str(count), html.Span(f" fit{'s' * (count > 1)} running")], href="/fits" + home[1:], className="running"
    )
    return label if count else None, not count


clientside_callback(
    "opened => [{width: 232, breakpoint: 'md', collapsed: {mobile: !opened}}, String(opened)]",
    Output("frame", "navbar"),
    Output("burger", "aria-expanded"),
    Input("burger", "opened"),
)
clientside_callback(ClientsideFunction("sojourn", "showAddress"), Input("address", "data"))
clientside_callback(ClientsideFunction("sojourn", "go"), Input("destination", "data"))
