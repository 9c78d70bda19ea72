"""Keeping a simulated cohort: as a file, or among the visitor's cohorts."""

from sojourn.engine.teaching.simulated import CohortFile
from sojourn.engine.workspace.records import StoredCohort
from sojourn.engine.workspace.store import SOURCE

from ..shared import ui, visitor
from ..shared.ui import View


def buttons(page: str) -> View:
    return ui.row(
        ui.quiet_button("Download CSV", f"{page}-download"), ui.quiet_button("Open as a cohort", f"{page}-open")
    )


def keep(button: str, name: str, file: CohortFile) -> None:
    """From the callback of both `buttons`. Opening the same cohort twice stores it once."""
    content, workspace = file.csv(), visitor.workspace()
    if button.endswith("-download"):
        ui.download("simulated-cohort.csv", content)
        return
    same = (
        one
        for one in workspace.all(StoredCohort)
        if one.name.startswith(name) and (workspace.folder(StoredCohort, one.id) / SOURCE).read_bytes() == content
    )
    cohort = next(same, None) or workspace.add_cohort(name, file.read(), content, simulated=True)
    ui.go("/cohorts", cohort=cohort.id)
