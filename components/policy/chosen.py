"""The population that the Overdiagnosis page's address describes. The report reads it too."""

from typing import NamedTuple

from sojourn.engine.analyses.natural_history import NaturalHistoryFit
from sojourn.engine.analyses.population import disease_of
from sojourn.engine.natural_history.lives import Disease
from sojourn.engine.policy.frontier import FrontierSettings
from sojourn.engine.policy.life_table import LifeTable
from sojourn.engine.policy.overdiagnosis import OverdiagnosisSettings, PopulationSettings
from sojourn.engine.policy.presets import PRESETS, DiseaseSettings
from sojourn.engine.policy.programmes import ProgrammeSettings
from sojourn.engine.workspace.records import Job, StoredCohort, StoredLifeTable

from ..shared import visitor
from ..shared.address import Address
from . import programme_form

PAGE = "overdiagnosis"
LIFE_TABLES = {"male": "US men", "female": "US women"}


def usable_fits() -> list[Job]:
    cohorts = {one.id for one in visitor.workspace().all(StoredCohort) if not one.design.withheld_because}
    jobs = (job for job in visitor.workspace().all(Job) if job.cohort_id in cohorts)
    return [job for job in jobs if (job.kind, job.status) == ("natural-history", "done")]


def usual_source(address: Address) -> str:
    """The fit that was last looked at, or the cohort's newest, or a preset."""
    own, seen = (
        [job.id for job in usable_fits() if job.cohort_id == address.cohort],
        address.of("natural-history").get("fit"),
    )
    return seen if seen in own else next(iter(own), DiseaseSettings().preset)


class Population(NamedTuple):
    """One control holds a preset's name or a fit's ID; another a sex, or the ID of a life table."""

    address: Address
    job: Job | None
    settings: PopulationSettings
    life_table: LifeTable | None

    @classmethod
    def of(cls, address: Address, source: str | None = None) -> "Population":
        address = address.of(PAGE)
        source, deaths = source or address.get("fit") or usual_source(address), address.get("deaths", "male")
        job = None if source in PRESETS else visitor.workspace().get(Job, source)
        table = None if deaths in LIFE_TABLES else visitor.workspace().get(StoredLifeTable, deaths)
        settings = address.settings(PopulationSettings(), *(DiseaseSettings.options() if job else ()))
        settings = settings.of(settings, preset=None if job else source, sex=None if table else deaths)
        return cls(address, job, settings, table.table.replace(name=table.name) if table else None)

    @property
    def fit(self) -> NaturalHistoryFit | None:
        return visitor.result(self.job) if self.job else None

    @property
    def disease(self) -> Disease:
        return disease_of(self.settings, self.fit).disease

    @property
    def one_screen(self) -> OverdiagnosisSettings:
        return self.address.settings(OverdiagnosisSettings.of(self.settings), *PopulationSettings.options())

    @property
    def programmes(self) -> ProgrammeSettings:
        usual = ProgrammeSettings.of(self.settings, programmes=programme_form.read(self.address, self.disease))
        return self.address.settings(usual, "programmes", *PopulationSettings.options())

    @property
    def frontier(self) -> FrontierSettings:
        usual = FrontierSettings.of(self.settings, programmes=programme_form.read(self.address, self.disease, "A"))
        return self.address.settings(usual, "programmes", *PopulationSettings.options())
