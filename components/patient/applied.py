"""Rules that are ready to apply: those that were frozen, and those of finished multi-marker fits."""

from sojourn.engine.analyses.freeze import Applied
from sojourn.engine.screening.frozen import FrozenRule
from sojourn.engine.workspace.records import Job, StoredRule

from ..shared import convergence, ui, visitor
from ..shared.ui import View


def ready_rules(cohort_id: str) -> dict[str, str]:
    """Their names, by ID: this cohort's fits first."""
    workspace = visitor.workspace()
    fits = [job for job in workspace.all(Job) if job.kind == "multimarker" and job.status == "done"]
    names = {
        job.id: f"Fit: {job.name}, {ui.when(job.created)}"
        for job in sorted(fits, key=lambda job: job.cohort_id != cohort_id)
    }
    return names | {one.id: f"Frozen: {one.name}" for one in workspace.all(StoredRule)}


def _fit(id: str) -> Job | None:
    return next((job for job in visitor.workspace().all(Job) if (job.id, job.kind) == (id, "multimarker")), None)


def ready_rule(id: str) -> FrozenRule:
    job = _fit(id)
    frozen: FrozenRule = visitor.result(job).rule if job else visitor.workspace().get(StoredRule, id).frozen
    return frozen


def doubt(frozen: FrozenRule, id: str) -> View:
    """The warning on a rule that has not converged or does not fit, with the detail of its fit if `id` names one."""
    if job := _fit(id):
        return convergence.warning(job)
    unsettled = None if frozen.converged else convergence.banner("Fit it again with more draws.")
    return ui.stack(unsettled, convergence.misfit(frozen.misfit)) if frozen.misfit else unsettled


def applied(rule_id: str, cohort_id: str, names: dict[str, str]) -> Applied:
    frozen, cohort, runner = ready_rule(rule_id), visitor.cohort(cohort_id), visitor.supervisor().runner()
    return visitor.memory().remember(
        ("applied", rule_id, cohort_id, *names.items()),
        lambda: Applied.of(frozen, frozen.matched(cohort, names), runner),
    )
