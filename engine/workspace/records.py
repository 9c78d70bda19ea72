"""The manifests of stored things. Each thing is one folder, with its manifest in `manifest.json`."""

import secrets
from datetime import UTC, datetime
from typing import Annotated, ClassVar, Literal

from pydantic import AwareDatetime, Field

from .. import __version__
from ..analyses.comparison import ComparisonSettings
from ..analyses.fits import FitSettings
from ..analyses.prior_check import PriorCheckSettings
from ..base.files import Stored
from ..base.record import Record
from ..cohort.audit import Finding
from ..cohort.columns import Columns
from ..cohort.data import Design, Marker, TimeUnit
from ..screening.frozen import FrozenRule
from ..screening.rules import RuleSettings
from ..screening.study import StudySettings

ID = "[0-9a-f]{16}"  # what `new_id` gives, as a regular expression


def new_id() -> str:
    return secrets.token_hex(8)


class Manifest(Stored):
    shelf: ClassVar[str]  # the workspace's folder for things of this kind
    noun: ClassVar[str]

    id: str = Field(default_factory=new_id)
    name: str = Field(min_length=1, max_length=200, title="Name")
    created: AwareDatetime = Field(default_factory=lambda: datetime.now(UTC))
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


class TrialSettings(Record):
    """The Bayesian rule's part in a contest of rules."""

    kind: Literal["trial"] = "trial"
    rule: RuleSettings
    study: StudySettings
    validation_id: str | None = None


JobSettings = Annotated[
    FitSettings | PriorCheckSettings | ComparisonSettings | TrialSettings, Field(discriminator="kind")
]


class Job(Manifest):
    shelf, noun = "fits", "fit"

    cohort_id: str
    settings: JobSettings
    view: str | None = None  # the page's settings under which its results show, if they are not the usual ones
    status: Literal["pending", "done", "failed", "cancelled"] = "pending"
    attempts: int = 0  # begun and not stopped in good order
    error: str | None = None
    converged: bool | None = None
    seconds: float | None = None

    @property
    def cohort_ids(self) -> list[str]:
        second = self.settings.validation_id if isinstance(self.settings, TrialSettings) else None
        return [self.cohort_id, *filter(None, [second])]


class StoredRule(Manifest):
    shelf, noun = "rules", "rule"

    frozen: FrozenRule
