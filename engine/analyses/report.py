"""A study report: several analyses of one cohort, and all that it takes to make them again."""

from collections.abc import Mapping
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import Field

from ..base.errors import InputError, some
from ..base.files import Stored, write_whole
from ..base.record import Record, Settings
from ..base.running import HERE, Runner
from ..cohort.build import Reading
from ..cohort.columns import Columns
from ..cohort.data import Design
from ..mcmc.priors import parse_priors, split_key
from ..natural_history.parameters import PARAMETERS
from ..policy.frontier import FrontierSettings
from ..policy.life_table import LifeTable
from ..policy.overdiagnosis import OverdiagnosisSettings
from ..policy.presets import DiseaseSettings
from ..policy.programmes import ProgrammeSettings
from ..policy.testing import Pathway
from .frontier import Frontier, frontier
from .jobs import JOBS, JobSettings, job_kind
from .natural_history import NaturalHistoryFit
from .population import Overdiagnosis, overdiagnosis
from .prior_check import FITS, PriorCheckSettings
from .programmes import Programmes, programmes
from .study import ScreenSettings, Study

CHAPTERS = {kind: job.settings for kind, job in JOBS.items() if job.settings.options()}  # the jobs that stand alone


class ReportOptions(Settings):
    fits: tuple[Literal[*CHAPTERS], ...] = Field((), title="Fits", description="Each of these gets a chapter")  # type: ignore[valid-type]
    check_priors: bool = Field(False, title="Check the priors", description="Refit each model under other priors")
    frontier: bool = Field(False, title="Include the best trade-offs", description="Search for the best programmes")
    per_person: bool = Field(
        False, title="Include single people", description="Adds trajectories and IDs. Share it as you would the data."
    )


PARTS: tuple[type[Settings], ...] = (
    ReportOptions,
    ScreenSettings,
    *CHAPTERS.values(),
    OverdiagnosisSettings,
    ProgrammeSettings,
    FrontierSettings,
)
LEFT_OUT = tuple(DiseaseSettings.options())  # a report's disease is its own fit


class Origin(Record):
    """How a cohort was read. With no columns, it is read as the first cohort is."""

    name: str | None = None
    columns: Columns | None = None
    design: Design | None = None
    simulated: bool = False
    withheld: tuple[Literal["only", "read_as"], ...] = ()  # the options that `columns` does not give in full

    @classmethod
    def of_reading(cls, reading: Reading) -> Self:
        return cls(
            name=reading.name, columns=reading.columns, design=reading.cohort.design, simulated=reading.simulated
        )

    def updated(self, reading: Reading, per_person: bool) -> Self:
        """As the cohort was read this time, which an earlier report's settings need not say."""
        personal = set() if per_person else reading.personal_answers
        return self.replace(
            columns=(reading if per_person else reading.impersonal()).columns,
            design=reading.cohort.design,
            simulated=self.simulated or reading.simulated,
            withheld=[name for name in ("only", "read_as") if personal & set(getattr(reading.columns, name))],
        )


class ReportSettings(Stored):
    """All that it takes, besides the data, to make a report again."""

    cohort: Origin
    validation: Origin | None = None
    screen: ScreenSettings = ScreenSettings()
    jobs: tuple[JobSettings, ...] = ()
    overdiagnosis: OverdiagnosisSettings = OverdiagnosisSettings()
    programmes: ProgrammeSettings | None = None
    frontier: FrontierSettings | None = None
    life_table: LifeTable | None = None
    per_person: bool = False

    @classmethod
    def from_options(
        cls, options: Mapping[str, Any], reading: Reading, validation: Reading | None, life_table: LifeTable | None
    ) -> Self:
        """Each option goes to every part that has it. A natural history follows the first marker, unless told."""
        own, given = ReportOptions.of(options), options.get("priors") or {}
        options = {name: one for name, one in options.items() if one is not None}
        options |= {"prior_set": str(given)} if (is_set := str(given) in ("default", "paper")) else {}
        _refuse_idle(own, options)
        options.setdefault("marker", reading.cohort.marker_names[0])
        priors = {} if is_set else parse_priors(given)
        natural = {key: priors.pop(key) for key in list(priors) if split_key(key)[0] in PARAMETERS}
        screen = ScreenSettings.of(options, priors=priors)
        jobs: list[Any] = []
        for kind in (CHAPTERS[name] for name in CHAPTERS if name in own.fits):
            jobs.append(kind.of(options, priors=natural if "prior_set" in kind.model_fields else priors))
        if natural and not any("prior_set" in type(job).model_fields for job in jobs):
            raise InputError(
                f"No fit in this report has {some(natural)}. Ask for one that has.", "fits=natural-history"
            )
        jobs += [PriorCheckSettings(fit=job) for job in jobs if own.check_priors and job.kind in FITS]
        search = FrontierSettings.of(options, programmes=options.get("programmes") or None)
        if not own.frontier and search.unusual(*ProgrammeSettings.options()):
            raise InputError("These options are for the search for the best trade-offs. Ask for that too.", "frontier")
        if not (own.frontier or options.get("programmes")) and Pathway.of(options).unusual():
            raise InputError("Attendance and biopsy are options of programmes. Give at least one.", "programmes")
        if "natural-history" not in own.fits and (
            life_table or own.frontier or options.get("programmes") or OverdiagnosisSettings.of(options).unusual("seed")
        ):
            raise InputError("Overdiagnosis and programmes need a natural-history fit.", "fits=natural-history")
        return cls(
            cohort=Origin.of_reading(reading),
            validation=validation and Origin.of_reading(validation),
            screen=screen,
            jobs=jobs,
            overdiagnosis=OverdiagnosisSettings.of(options),
            programmes=ProgrammeSettings.of(options) if options.get("programmes") else None,
            frontier=search if own.frontier else None,
            life_table=life_table,
            per_person=own.per_person,
        )


def _refuse_idle(own: ReportOptions, options: Mapping[str, Any]) -> None:
    """An option of a fit that was not asked for would change nothing."""
    if own.check_priors and not set(own.fits) & set(FITS):
        raise InputError("With no fit of a model, there are no priors to check. Ask for one.", "fits")
    used = {*ScreenSettings.options(), *(name for kind in own.fits for name in CHAPTERS[kind].options())}
    for kind, settings in CHAPTERS.items():
        if idle := settings.of({name: one for name, one in options.items() if name not in used}).unusual():
            raise InputError(f"No fit in this report would use {some(idle)}. Ask for one that does.", f"fits={kind}")


@dataclass(frozen=True, eq=False, repr=False)
class Report:
    """The result of `report`."""

    settings: ReportSettings
    reading: Reading
    study: Study
    results: tuple[Any, ...]  # one for each of the settings' jobs
    overdiagnosis: Overdiagnosis | None
    programmes: Programmes | None
    frontier: Frontier | None = None

    def __repr__(self) -> str:
        return f"<Report on {self.reading.counts['people']:,} people, with {len(self.results)} fits>"

    def html(self) -> bytes:
        """One file that needs no server and no network."""
        from sojourn.components.report.sections import write_up  # it is made of the dashboard's own views

        return write_up(self)

    def save(self, path: str | Path) -> None:
        """As HTML. It holds the settings that make it again."""
        write_whole(Path(path), self.html())


def report(
    settings: ReportSettings,
    reading: Reading,
    validation: Reading | None = None,
    runner: Runner = HERE,
    study: Study | None = None,
    results: tuple[Any, ...] = (),
) -> Report:
    """Whatever is wrong with a part refuses the whole. The dashboard brings its own `study` and the jobs' `results`."""
    cohort, second = reading.cohort, settings.validation
    if bool(second) != bool(validation):
        was = "judged on a second cohort. Give that too" if second else "not judged on a second cohort. Leave it out"
        raise InputError(f"This report was {was}.", "validation")
    if second and second.name and validation:
        validation = replace(validation, name=second.name)
    settings = settings.replace(
        cohort=settings.cohort.updated(reading, settings.per_person),
        validation=second and validation and second.updated(validation, settings.per_person),
    )
    reading = reading if settings.per_person else reading.impersonal()
    study = study or Study.of(settings.screen, reading, validation, runner)
    for job in () if results else settings.jobs:
        job_kind(job).check(job, cohort)
    study.check()
    for rule in (one for one in study.entrants if one.rule.slow):  # now, for the runner may close before `html`
        study.held_out(rule).scored()
    results = results or tuple(job_kind(job).run(job, cohort, runner) for job in settings.jobs)
    fit = next((one for one in results if isinstance(one, NaturalHistoryFit)), None)
    if fit is None or (fit.setup.withheld_because and not (settings.programmes or settings.frontier)):
        return Report(settings, reading, study, results, None, None)
    screens = overdiagnosis(settings.overdiagnosis, fit, settings.life_table)
    compared = programmes(settings.programmes, fit, settings.life_table) if settings.programmes else None
    best = frontier(settings.frontier, fit, settings.life_table) if settings.frontier else None
    return Report(settings, reading, study, results, screens, compared, best)
