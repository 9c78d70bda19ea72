"""Rules that are ready to apply: those that were frozen, and those of finished multi-marker fits."""

import pandas as pd

from sojourn.engine.screening.frozen import FrozenRule
from sojourn.engine.workspace.jobs import stored_rule
from sojourn.engine.workspace.records import Job, StoredRule
from sojourn.engine.workspace.store import NotFoundError

from ..shared import convergence, ui, visitor
from ..shared.ui import View


def ready_rules(cohort_id: str) -> dict[str, str]:
    """Their names, by ID: this cohort's fits first."""
    workspace = visitor.workspace()
    fits = [job for job in workspace.all(Job) if job.settings.kind == "multimarker" and job.status == "done"]
    names = {
        job.id: f"Fit: {job.name}, {ui.when(job.created)}"
        for job in sorted(fits, key=lambda job: job.cohort_id != cohort_id)
    }
    return names | {one.id: f"Frozen: {one.name}" for one in workspace.all(StoredRule)}


def ready_rule(id: str) -> FrozenRule:
    try:
        return visitor.workspace().get(StoredRule, id).frozen
    except NotFoundError:
        return stored_rule(visitor.workspace(), id)


def doubt(frozen: FrozenRule, id: str) -> View:
    """The warning on a rule that has not converged, with the detail of its fit if `id` names one."""
    if frozen.converged:
        return None
    job = next((job for job in visitor.workspace().all(Job) if job.id == id), None)
    return (
        convergence.warning(job)
        if job
        else convergence.banner("Fit the model for longer, and take the rule from that.")
    )


def applied(rule_id: str, cohort_id: str, names: dict[str, str]) -> pd.DataFrame:
    frozen, cohort, runner = ready_rule(rule_id), visitor.cohort(cohort_id), visitor.supervisor().runner()
    return visitor.remember(
        ("applied", rule_id, cohort_id, *names.items()),
        lambda: frozen.apply(frozen.matched(cohort, names), runner),
        lambda table: 20 * table.size,
    )
