"""Getting a cohort: the examples, and what a page shows while it has none."""

from dash import ALL, Input, callback, html

from sojourn.engine.examples import EXAMPLES
from sojourn.engine.workspace.records import StoredCohort

from . import ui, visitor
from .ui import View


def example_button(text: str, key: str, path: str, primary: bool = False) -> View:
    """Opens the page at `path` on a simulated cohort."""
    return ui.button(text, {"type": "example", "key": key, "path": path}, primary)


@callback(Input({"type": "example", "key": ALL, "path": ALL}, "n_clicks"), prevent_initial_call=True)
def open_example(_: list[int]) -> None:
    button, workspace = ui.clicked(), visitor.workspace()
    example = EXAMPLES[button["key"]]
    known = (one for one in workspace.all(StoredCohort) if one.simulated and one.name == example.name)
    cohort = next(known, None) or workspace.add_cohort(example.name, example.read(), example.csv(), simulated=True)
    ui.go(button["path"], cohort=cohort.id)


def simulated_tag(cohort: StoredCohort) -> View:
    return ui.tag("Simulated data") if cohort.simulated else None


def no_cohort(path: str, example: str) -> View:
    stored = visitor.workspace().all(StoredCohort)[:6]
    mine = [ui.link_button(cohort.name, ui.href(path, cohort=cohort.id)) for cohort in stored]
    return ui.stack(
        ui.empty(
            "Choose a cohort to begin",
            "This page works on people who had repeated blood tests, some of whom were later diagnosed.",
            example_button(f"Use the {EXAMPLES[example].name.lower()}", example, path, primary=True),
            ui.link_button("Upload my own", "/cohorts"),
        ),
        ui.card(html.Div(mine, className="row"), title="Or one of yours") if mine else None,
    )
