"""The manifests of stored things. Each thing is one folder, with its manifest in `manifest.json`."""

import secrets
from datetime import UTC, datetime
from typing import ClassVar, Literal

from pydantic import Field

from .. import __version__
from ..cohort.audit import Finding
from ..cohort.columns import Columns
from ..cohort.data import Design, Marker, TimeUnit
from ..files import Stored
from ..fits import FitSettings
from ..screening.frozen import FrozenRule


class Manifest(Stored):
    shelf: ClassVar[str]  # the workspace's folder for things of this kind
    noun: ClassVar[str]

    id: str = Field(default_factory=lambda: secrets.token_hex(8))
    name: str = Field(min_length=1, max_length=200, title="Name")
    created: datetime = Field(default_factory=lambda: datetime.now(UTC))
    version: str = __version__


class Upload(Manifest):
    """A file whose columns are not confirmed yet."""

    shelf, noun = "uploads", "upload"

    columns: Columns | None = None  # with the next two, what it starts from if it is a stored cohort's file
    design: Design = Design()
    simulated: bool = False


class StoredCohort(Manifest):
    """Never changes but for its name, so a fit always describes the cohort that it names."""

    shelf, noun = "cohorts", "cohort"

    simulated: bool
    columns: Columns
    markers: tuple[Marker, ...]
    design: Design
    has_outcomes: bool
    time_unit: TimeUnit | None
    covariates: tuple[str, ...]
    counts: dict[str, int]


class StoredAudit(Stored):
    findings: tuple[Finding, ...]


class Job(Manifest):
    shelf, noun = "fits", "fit"

    cohort_id: str
    settings: FitSettings
    status: Literal["pending", "done", "failed", "cancelled"] = "pending"
    attempts: int = 0  # begun and not stopped in good order
    error: str | None = None
    converged: bool | None = None
    seconds: float | None = None


class StoredRule(Manifest):
    shelf, noun = "rules", "rule"

    frozen: FrozenRule
