"""One file that tells the whole study."""

from typing import Any

import dash
import dash_mantine_components as dmc
from dash import Input, Output, State, callback, dcc, html

from sojourn.components.policy.one_screen import LIFE_TABLES
from sojourn.components.report.overdiagnosis import Screens
from sojourn.components.report.sections import FILE_NAME, FITS, latest_fits, report
from sojourn.components.screening.contest import Choices, Contest
from sojourn.components.shared import status, ui
from sojourn.components.shared.choose_cohort import cohort_page
from sojourn.components.shared.ui import View
from sojourn.engine.policy.life_table import Sex
from sojourn.engine.workspace.records import StoredCohort

PATH, TITLE = "/report", "Report"


@cohort_page(
    PATH, TITLE, "What was done, and what was found? One HTML file that opens anywhere, and prints well.", "liver"
)
def layout(cohort: StoredCohort, view: str | None = None, **_: str) -> View:
    fits = latest_fits(cohort.id, choices := Choices.from_address(view))
    rules = " against ".join(rule.label for rule in Contest(cohort.id, choices).pair)
    rows: list[list[View]] = [
        ["Summary", "The answer of each section"],
        ["The cohort", "Its flow, and what was set aside"],
        ["Screening rules", [f"{rules} · ", ui.link("change them", choices.href("/screening", cohort.id, tab="keep"))]],
    ]
    for kind, name in FITS.items():
        absent = [
            html.Span("Left out, with no finished fit · ", className="quiet"),
            ui.link("start one", ui.href(status.PAGES[kind], cohort=cohort.id)),
        ]
        rows.append([name, [f"{fits[kind].name} ", status.status_tag(fits[kind])] if kind in fits else absent])
    if has_screens := "natural-history" in fits and not cohort.design.withheld_because:
        others = ui.href("/overdiagnosis", cohort=cohort.id, fit=fits["natural-history"].id)
        choose = ui.link("report on others, and on programmes", others)
        rows.append(["Overdiagnosis", ["At the usual ages and thresholds · ", choose]])
    rows.append(["To repeat it", "The settings, the seeds and the command"])
    controls = [
        dcc.Store(id="report-shown", data={"cohort": cohort.id, "view": view}),
        dmc.Switch(
            id="report-people",
            label="Include single people",
            checked=False,
            description="Adds trajectories and IDs. Share it as you would the data.",
        ),
        ui.select(
            "report-sex",
            "Life table for overdiagnosis",
            LIFE_TABLES,
            "male",
            display=None if has_screens else "none",
        ),
        ui.button("Download the report", "report-download", primary=True),
    ]
    return ui.beside(
        controls, ui.card(ui.table(["Section", "What it holds"], rows, 2, saveable=False), title="In the report")
    )


@callback(
    Input("report-download", "n_clicks"),
    State("report-shown", "data"),
    State("report-sex", "value"),
    State("report-people", "checked"),
    running=[(Output("report-download", "loading"), True, False)],
    prevent_initial_call=True,
)
def download(_: int, shown: dict[str, Any], sex: Sex, per_person: bool) -> None:
    ui.clicked()
    ui.download(
        FILE_NAME, report(shown["cohort"], Choices.from_address(shown["view"]), Screens(deaths=sex), per_person)
    )


dash.register_page(
    __name__, path=PATH, name=TITLE, title=f"{TITLE} · Sojourn", layout=layout, order=28, group="Researcher"
)
