"""The analyses that run as background jobs."""

from typing import Annotated, Any

from pydantic import BeforeValidator, SerializeAsAny

from ..base.errors import find_name
from ..base.record import Settings
from . import comparison, held_out, multimarker, natural_history, plan, prior_check
from .result import JobKind

JOBS = {
    job.settings.model_fields["kind"].default: job
    for job in (multimarker.JOB, natural_history.JOB, comparison.JOB, prior_check.JOB, held_out.JOB, plan.JOB)
}


def kind_of(settings: Settings) -> str:
    return str(type(settings).model_fields["kind"].default)


def job_kind(settings: Settings) -> JobKind:
    return JOBS[kind_of(settings)]


def _as_its_kind(given: Any) -> Any:
    if not isinstance(given, dict):
        return given
    return JOBS[find_name(str(given.get("kind")), list(JOBS), "kind of job")].settings.model_validate(given)


JobSettings = Annotated[SerializeAsAny[Settings], BeforeValidator(_as_its_kind)]
