"""Simulated lives and studies. Each function's keywords fill the record of its settings, which has their defaults."""

from collections.abc import Sequence
from pathlib import Path
from typing import TypeAlias

import pandas as pd

from ..analyses import population, replication
from ..analyses.fit import Fit
from ..analyses.frontier import Frontier
from ..analyses.frontier import frontier as find_frontier
from ..analyses.population import Overdiagnosis, PersonOutlook
from ..analyses.programmes import Programmes
from ..analyses.programmes import programmes as compare_programmes
from ..analyses.replication import Replication
from ..analyses.saved import given_fit
from ..base.running import on_all_cores
from ..cohort.reading import Source
from ..policy.frontier import Benefit, Cost, FrontierSettings
from ..policy.life_table import LifeTable, Sex, read_life_table
from ..policy.overdiagnosis import OverdiagnosisSettings
from ..policy.presets import DiseaseSettings
from ..policy.programmes import LIVES, ProgrammeSettings, RuleName
from ..teaching.gulati import all_published
from ..teaching.tayob import ReplicationSettings
from .documenting import documented, trusted

Programme: TypeAlias = str | Sequence[float | str]  # its words
_SEARCH = FrontierSettings()
_LIVES, _TAYOB = OverdiagnosisSettings(), ReplicationSettings()


@documented(OverdiagnosisSettings)
def overdiagnosis(
    fit: Fit | str | Path | None = None,
    life_table: Source | None = None,
    *,
    ages: Sequence[float] = (),
    thresholds: Sequence[float] = (),
    preset: str = _LIVES.preset,
    sojourn_factor: float = _LIVES.sojourn_factor,
    onset_factor: float = _LIVES.onset_factor,
    growth_factor: float = _LIVES.growth_factor,
    sex: Sex = _LIVES.sex,
    lives: int = _LIVES.lives,
    seed: int = _LIVES.seed,
    compare_diseases: bool = False,
) -> Overdiagnosis:
    """Sensitivity, specificity and overdiagnosis of one screen, by age and threshold (Inoue's Table 4).

    Example:
        >>> overdiagnosis(fit, ages=[60, 70], thresholds=[3, 4]).table
    """
    settings = OverdiagnosisSettings.of(locals())
    return trusted(population.overdiagnosis(settings, given_fit(fit), life_table_of(life_table, sex)))


@documented(ProgrammeSettings)
def programmes(
    programmes: Sequence[Programme],
    fit: Fit | str | Path | None = None,
    life_table: Source | None = None,
    *,
    preset: str = _LIVES.preset,
    sojourn_factor: float = _LIVES.sojourn_factor,
    onset_factor: float = _LIVES.onset_factor,
    growth_factor: float = _LIVES.growth_factor,
    sex: Sex = _LIVES.sex,
    attendance: float = _SEARCH.attendance,
    biopsy_uptake: float = _SEARCH.biopsy_uptake,
    biopsy_sensitivity: float = _SEARCH.biopsy_sensitivity,
    lives: int = LIVES,
    seed: int = _LIVES.seed,
    compare_diseases: bool = False,
) -> Programmes:
    """Screening programmes, side by side on the same simulated lives.

    Example:
        >>> programmes([(55, 69, 2, "fixed", 3), "55 69 2 fixed 3 below 1 4"]).differences
    """
    settings = ProgrammeSettings.of(locals())
    return trusted(compare_programmes(settings, given_fit(fit), life_table_of(life_table, sex)))


@documented(FrontierSettings)
def frontier(
    programmes: Sequence[Programme] | None = None,
    fit: Fit | str | Path | None = None,
    life_table: Source | None = None,
    *,
    benefit: Benefit | None = None,
    cost: Cost = _SEARCH.cost,
    budget: float | None = None,
    beside: str | None = None,
    first_ages: Sequence[float] = (),
    last_ages: Sequence[float] = (),
    intervals: Sequence[float] = _SEARCH.intervals,
    tried_rules: Sequence[RuleName] = _SEARCH.tried_rules,
    fixed_thresholds: Sequence[float] = (),
    personal_fprs: Sequence[float] = _SEARCH.personal_fprs,
    low_limits: Sequence[float] = (),
    with_repeats: bool = False,
    preset: str = _LIVES.preset,
    sojourn_factor: float = _LIVES.sojourn_factor,
    onset_factor: float = _LIVES.onset_factor,
    growth_factor: float = _LIVES.growth_factor,
    sex: Sex = _LIVES.sex,
    attendance: float = _SEARCH.attendance,
    biopsy_uptake: float = _SEARCH.biopsy_uptake,
    biopsy_sensitivity: float = _SEARCH.biopsy_sensitivity,
    lives: int = _SEARCH.lives,
    seed: int = _LIVES.seed,
    compare_diseases: bool = False,
) -> Frontier:
    """The best trade-offs among hundreds of programmes, and the best within a budget, confirmed on fresh lives.

    Example:
        >>> frontier([(55, 69, 2, "fixed", 3)], budget=5000).best
    """
    settings = FrontierSettings.of(locals())
    return trusted(find_frontier(settings, given_fit(fit), life_table_of(life_table, sex)))


@documented(DiseaseSettings, results="For each of one undiagnosed person's tests, the age and the value.")
def outlook(
    results: Sequence[tuple[float, float]],
    fit: Fit | str | Path | None = None,
    *,
    preset: str = _LIVES.preset,
    sojourn_factor: float = _LIVES.sojourn_factor,
    onset_factor: float = _LIVES.onset_factor,
    growth_factor: float = _LIVES.growth_factor,
) -> PersonOutlook:
    """One person's chance of onset and of metastasis, now and over the next ten years.

    Example:
        >>> outlook([(60, 1.1), (66, 3.9)], fit).table
    """
    return trusted(population.person_outlook(DiseaseSettings.of(locals()), results, given_fit(fit)))


@documented(ReplicationSettings)
def replicate(
    *,
    cohorts: int = _TAYOB.cohorts,
    people: int = _TAYOB.people,
    cases: int = _TAYOB.cases,
    years: float = _TAYOB.years,
    gap_months: float = _TAYOB.gap_months,
    rising_share: float = _TAYOB.rising_share,
    max_lead: float = _TAYOB.max_lead,
    between: float = _TAYOB.between,
    within: float = _TAYOB.within,
    slope: float = _TAYOB.slope,
    weibull_shape: float = _TAYOB.weibull_shape,
    seed: int = _TAYOB.seed,
    scheduler: str | None = None,
) -> Replication:
    """Tayob's simulation study of PEB against a fixed threshold.

    Example:
        >>> replicate(cohorts=100).table
    """
    settings = ReplicationSettings.of(locals())
    with on_all_cores(scheduler=scheduler) as runner:
        return replication.replicate(settings, runner)


def replicate_presets() -> pd.DataFrame:
    """The prostate presets beside their published figures, as `sojourn replicate --presets` prints them.

    Example:
        >>> replicate_presets().head(3)
    """
    return all_published()


def life_table_of(source: Source | None, sex: Sex) -> LifeTable | None:
    return None if source is None else read_life_table(source, sex)
