"""Bring a cohort, and see who is in it."""

from dash import Input, callback, html

from sojourn.components.cohorts import audit, column_form
from sojourn.components.shared import controls, damage, manage, ui, visitor
from sojourn.components.shared.address import Address
from sojourn.components.shared.choose_cohort import example_button, simulated_tag
from sojourn.components.shared.drop_zone import drop_zone, used_up
from sojourn.components.shared.page import Page
from sojourn.components.shared.ui import View
from sojourn.engine.base.errors import counted, quoted
from sojourn.engine.base.words import figure
from sojourn.engine.cohort.limits import MAX_BYTES, MAX_COLUMNS, MAX_ROWS
from sojourn.engine.cohort.template import TEMPLATE
from sojourn.engine.examples import EXAMPLES
from sojourn.engine.figures.cohort import MOST_PEOPLE, trajectories
from sojourn.engine.workspace.archive import import_archive
from sojourn.engine.workspace.damage import find_damage
from sojourn.engine.workspace.records import Job, StoredCohort, StoredRule, Upload
from sojourn.engine.workspace.store import MOST_BYTES_PER_WORKSPACE

page = Page(
    "cohorts",
    "Cohorts",
    "Who is in the data? Bring people’s repeated results, or begin with a simulated example.",
    (20, "Researcher"),
    of_cohort=("marker",),
)


@page.layout
def layout(address: Address) -> View:
    workspace = visitor.workspace()
    workspace.drop_old_uploads()
    damaged = find_damage(workspace)
    lost = {one.id for one in damaged if not one.usable}
    return [
        damage.card(damaged),
        _chosen(address) if address.cohort and address.cohort not in lost else None,
        ui.grid(_upload(), _examples()),
        _unfinished(workspace.all(Upload)),
        _listing([one for one in workspace.all(StoredCohort) if one.id not in lost]),
    ]


def _upload() -> View:
    limits = f"Up to {MAX_BYTES // 10**6} MB (unpacked, for xlsx), {MAX_ROWS:,} rows and {MAX_COLUMNS:,} columns."
    return ui.card(
        drop_zone("cohorts-file", "Choose a CSV or Excel file", large=True),
        ui.small(f"{limits} The file stays on the computer that runs Sojourn, and only this browser can open it."),
        ui.row(ui.button("Download a template", "cohorts-template")),
        title="Upload a cohort",
        hint="People’s results and their times, with the outcome and the time of diagnosis. A row may hold a visit, a "
        "person or one result.",
    )


def _examples() -> View:
    rows = [
        html.Div(
            [html.Div([html.B(one.name), ui.small(one.summary)]), example_button("Use", key, "/cohorts")],
            className="example",
        )
        for key, one in EXAMPLES.items()
    ]
    return ui.card(*rows, title="Or try an example", hint="Invented people, made by Sojourn’s own simulators.")


def _unfinished(uploads: list[Upload]) -> View:
    rows = [
        [
            ui.with_detail(one.name, ui.when(one.created)),
            ui.row(
                html.A("Continue", href=ui.href("/upload", upload=one.id), className="action"),
                manage.deleting(Upload, one.id, one.name),
            ),
        ]
        for one in uploads
    ]
    hint = "Their columns were never confirmed. Each holds the whole file, and is deleted after a day."
    table = ui.table(["File", manage.HEADER], rows, saveable=False, folds=True)
    return ui.card(table, title="Unfinished uploads", hint=hint) if rows else None


def _listing(stored: list[StoredCohort]) -> View:
    jobs = [job for job in visitor.workspace().all(Job) if job.status == "done"]

    def about(cohort: StoredCohort) -> str:
        judged_on = {job.validation_id for job in jobs if job.cohort_id == cohort.id} - {cohort.id}
        others = quoted(one.name for one in stored if one.id in judged_on)
        also = f" · Its export also holds {others}, on which a fit was judged" if others else ""
        return ui.when(cohort.created) + also

    rows = [
        [
            ui.with_detail(ui.link(one.name, ui.href("/cohorts", cohort=one.id)), about(one)),
            ", ".join(marker.name for marker in one.markers),
            f"{one.counts['people']:,}",
            f"{one.counts['cases']:,}" if one.has_outcomes else "no outcomes",
            manage.actions(
                one, html.A("Export", href=ui.href("/export", cohort=one.id), download="", className="action")
            ),
        ]
        for one in stored
    ]
    header = ["Cohort", "Markers", "People", "Cases", manage.HEADER]
    has_work = stored or jobs or visitor.workspace().ids(StoredRule)
    everything = html.A("Export everything", href="/export", download="", className="link-button") if has_work else None
    room = (
        f"They take {figure(visitor.workspace().size / 1e6, 2)} MB of your {MOST_BYTES_PER_WORKSPACE / 1e9:g} GB. An "
        "export is one file with a cohort and its fits, to keep or to import elsewhere. It holds patient data."
    )
    return ui.card(
        ui.table(header, rows, 2, saveable=False, folds=True) if stored else None,
        title="Your cohorts",
        hint=room if stored else "None yet. If you have an export from Sojourn, import it here.",
        aside=ui.row(everything, drop_zone("cohorts-import", "Import an export")),
    )


@page.explained
def _chosen(address: Address) -> View:
    id = address.cohort
    stored, findings = visitor.workspace().get(StoredCohort, id), visitor.workspace().findings(id)
    names, design = [marker.name for marker in stored.markers], stored.design
    scales = "; ".join(
        f"{m.name}: {column_form.SCALES[m.transform].lower()}{', falls' * m.falls}" for m in stored.markers
    )
    steps = {"/screening": "Compare screening rules", "/multimarker": "Fit the multi-marker model"}
    steps |= {"/natural-history": "Fit the natural history"} if stored.columns.age else {}
    steps = steps if stored.has_outcomes else {"/rules": "Apply a frozen rule"}
    because = design.withheld_because if stored.has_outcomes else None
    summary = ui.card(
        audit.counts(stored.counts, stored.has_outcomes),
        audit.findings(findings),
        ui.withheld("Counts per 1,000, risks, onset and overdiagnosis are", because) if because else None,
        ui.row(*(ui.link_button(text, path, i == 0) for i, (path, text) in enumerate(steps.items()))),
        title=[stored.name, " ", simulated_tag(stored)],
        hint=f"{column_form.describe_design(design)} {counted(len(names), 'marker')} ({scales}).",
        aside=ui.row(
            ui.quiet_button("Download the audit", "cohorts-audit") if findings else None,
            ui.quiet_button("Change columns or design", "cohorts-remap"),
        ),
    )
    courses = ui.card(
        ui.live("cohorts-trajectories"),
        title="Trajectories",
        hint=f"Each thin line is one person, for up to {MOST_PEOPLE} in each group.",
        aside=controls.select(address, "marker", "Marker", names, w=170, display=None if len(names) > 1 else "none"),
    )
    return ui.stack(summary, courses)


@callback(Input("cohorts-file", "data"), prevent_initial_call=True)
def open_upload(id: str) -> None:
    ui.clicked()
    ui.go("/upload", upload=id)


@page.on_click("cohorts-template")
def download_template(address: Address) -> None:
    ui.download("cohort-template.csv", TEMPLATE)


@page.fills("cohorts-trajectories")
def show_trajectories(address: Address) -> View:
    cohort = visitor.cohort(address.cohort)
    figures = trajectories(cohort, address.choice("marker", cohort.marker_names))
    return ui.grid(*(ui.headed(name if cohort.has_outcomes else "Patients", one) for name, one in figures.items()))


@page.on_click("cohorts-audit")
def download_audit(address: Address) -> None:
    ui.download("audit.csv", visitor.reading(address.cohort).audit)


@page.on_click("cohorts-remap")
def remap(address: Address) -> None:
    ui.go("/upload", upload=visitor.workspace().upload_again(address.cohort).id)


@callback(Input("cohorts-import", "data"), prevent_initial_call=True)
def import_export(upload: str) -> None:
    ui.clicked()
    with used_up(upload) as (_, file):
        (first, *_), damaged = import_archive(visitor.workspace(), file)
    if damaged:
        ui.announce(f"Part of this export is damaged, and the rest was imported. {' '.join(damaged[:5])}")
    pages = {StoredCohort: ui.href("/cohorts", cohort=first.id), StoredRule: ui.href("/rules", rule=first.id)}
    ui.go(pages.get(type(first), "/fits" if isinstance(first, Job) else "/overdiagnosis"))
