"""The manifests of stored things. Each thing is one folder, with its manifest in `manifest.json`."""

import secrets
from datetime import UTC, datetime
from typing import ClassVar, Literal, Self

from pydantic import AwareDatetime, Field

from .. import __version__
from ..analyses.jobs import JobSettings, kind_of
from ..base.files import Stored
from ..base.record import Record
from ..cohort.audit import Finding
from ..cohort.columns import Columns
from ..cohort.data import Design
from ..cohort.stored import CohortFacts
from ..policy.life_table import LifeTable
from ..screening.frozen import FrozenRule

MANIFEST = "manifest.json"
LONGEST_NAME = 200
ID = "[0-9a-f]{16}"  # what `new_id` gives, as a regular expression


def new_id() -> str:
    return secrets.token_hex(8)


class Manifest(Stored):
    shelf: ClassVar[str]  # the workspace's folder for things of this kind
    noun: ClassVar[str]

    id: str = Field(default_factory=new_id)
    name: str = Field(min_length=1, max_length=LONGEST_NAME, title="Name")
    created: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
    version: str = __version__

    @property
    def group(self) -> str:
        """Things of one kind and group are listed together, and so need names that differ."""
        return ""

    def named(self, name: str, ending: str = "") -> Self:
        return self.replace(name=name[: LONGEST_NAME - len(ending)] + ending)


class Draft(Record):
    """An upload's form, as the user left it."""

    columns: Columns
    design: str | None
    control_fraction: float | None
    name: str


class Upload(Manifest):
    """A file whose columns are not confirmed yet."""

    shelf, noun = "uploads", "upload"

    columns: Columns | None = None  # with the next two, what it starts from if it is a stored cohort's file
    design: Design = Design()
    simulated: bool = False
    draft: Draft | None = None

    @property
    def group(self) -> str:
        return self.id


class StoredCohort(Manifest, CohortFacts):
    """Never changes but for its name, so a fit always describes the cohort that it names."""

    shelf, noun = "cohorts", "cohort"

    simulated: bool
    columns: Columns


class StoredAudit(Stored):
    findings: tuple[Finding, ...]


class Job(Manifest):
    shelf, noun = "fits", "fit"

    cohort_id: str  # empty for a plan, which has none
    settings: JobSettings
    validation_id: str | None = None  # a second cohort
    status: Literal["pending", "done", "failed", "cancelled"] = "pending"
    attempts: int = 0  # begun and not stopped in good order
    error: str | None = None
    converged: bool | None = None
    seconds: float | None = None

    @property
    def kind(self) -> str:
        return kind_of(self.settings)

    @property
    def group(self) -> str:
        return self.cohort_id

    @property
    def cohort_ids(self) -> list[str]:
        return [id for id in (self.cohort_id, self.validation_id) if id]


class StoredRule(Manifest):
    shelf, noun = "rules", "rule"

    frozen: FrozenRule


class StoredLifeTable(Manifest):
    shelf, noun = "tables", "life table"

    table: LifeTable


KINDS: tuple[type[Manifest], ...] = (StoredCohort, Job, StoredRule, StoredLifeTable, Upload)
