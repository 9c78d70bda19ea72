"""How many cases does a study need, and how often should they be tested?

Whole studies are simulated, and each is analysed as `screen` would analyse the real one.
"""

from dataclasses import dataclass
from pathlib import Path
from threading import Lock
from typing import Literal

import numpy as np
import pandas as pd
from cachetools import LRUCache, cached

from ..base.errors import InputError, counted, some
from ..base.files import read_record
from ..base.memory import Memory, cached_property
from ..base.record import Settings
from ..base.running import HERE, Runner
from ..cohort.data import Cohort
from ..figures.base import Plot
from ..figures.planning import power_curves
from ..planning import words
from ..planning.power import TARGETS, Needed, Outcome, Power
from ..planning.settings import PlanSettings
from ..planning.truth import Truth, TypedMarker
from ..screening.bootstrap import Interval, Resamples
from .fit import Fit
from .multimarker import MultimarkerFit
from .result import JobKind, Reported
from .study import ScreenSettings, Study

MOST_DRAWS = 1_000
_VISITS_PER_TASK = 50_000  # a fifth of a second, which is how long cancelling may take
_OVERHEAD_VISITS = 2_000  # what any study costs, however small


class PlanJob(Settings):
    """All that a plan is made from. It holds no one's data, and belongs to no cohort."""

    kind: Literal["plan"] = "plan"
    plan: PlanSettings
    truth: Truth

    @classmethod
    def starting_from(cls, settings: PlanSettings, fit: Fit | None, name: str = "") -> "PlanJob":
        if fit is None:
            return cls(plan=settings, truth=Truth.typed(settings))
        if not isinstance(fit, MultimarkerFit):
            raise InputError("A plan starts from a multi-marker fit, and this is another kind.", "fit")
        if typed := [one for one in TypedMarker.options() if getattr(settings, one) != getattr(TypedMarker(), one)]:
            raise InputError("The fit gives the variances and the rise. Leave out the typed ones, or the fit.", *typed)
        return cls(plan=settings, truth=_truth_of(fit, min(settings.studies, MOST_DRAWS), name))

    def study(self, cases: int, gap_months: float, number: int) -> Study:
        plan = self.plan
        controls = plan.controls(cases)
        cohort = self.truth.simulate(plan.seed, number, cases, controls, plan.years, gap_months / 12, plan.rise_factor)
        return _SimulatedStudy(self.screen, cohort, memory=Memory.brief())

    @property
    def screen(self) -> ScreenSettings:
        """How each study is analysed."""
        return ScreenSettings.of(self.plan, max_lead=None)

    @property
    def example(self) -> Study:
        return self.study(min(self.plan.sizes), self.plan.gap_months[0], 0)

    @property
    def phrases(self) -> list[str]:
        """The rule, and then its comparator."""
        study = self.example
        return [self.truth.unnamed(one.phrase) for one in (study.rule, study.comparator)]


def _truth_of(fit: MultimarkerFit, count: int, name: str) -> Truth:
    vectors = fit.setup.vectors({key: column.to_numpy() for key, column in fit.draws.items() if isinstance(key, str)})
    chosen = vectors[np.linspace(0, len(vectors) - 1, count).astype(int)]
    markers = some(fit.setup.markers, 10)
    return Truth(
        markers=fit.setup.markers,
        max_leads=fit.setup.max_leads,
        draws=[[float(f"{value:.6g}") for value in draw] for draw in chosen.tolist()],
        description=f"Each study’s true variances and rises were drawn from the posterior of the multi-marker "
        f"changepoint model for {markers}, fitted to {counted(fit.counts['cases'], 'case')} and "
        f"{counted(fit.counts['controls'], 'control')}, so the power allows for their uncertainty.",
        source=name or f"a fit to {markers}",
        converged=fit.converged,
        misfit=fit.misfit,
    )


@dataclass(frozen=True, eq=False, repr=False)
class _SimulatedStudy(Study):
    """Its cases come first, so all studies of one size have the same resamples, which are slow to draw."""

    @cached_property
    def resamples(self) -> Resamples:
        return _resamples(self.cohort, self.seed, self.settings.resamples)


@cached(LRUCache(1), key=lambda cohort, *rest: (cohort.is_case.tobytes(), *rest), lock=Lock())
def _resamples(cohort: Cohort, seed: int, count: int | None) -> Resamples:
    return Resamples.draw(cohort, seed, count)


class Plan(Reported):
    """The result of `plan`."""

    kind: Literal["plan"] = "plan"
    settings: PlanSettings
    truth: Truth
    rows: tuple[Power, ...]

    @property
    def _job(self) -> PlanJob:
        return PlanJob(plan=self.settings, truth=self.truth)

    @property
    def misfit(self) -> str:
        return self.truth.misfit

    @property
    def by_spacing(self) -> dict[float, list[Power]]:
        return {gap: sorted(one for one in self.rows if one.gap_months == gap) for gap in self.settings.gap_months}

    @property
    def needed(self) -> list[Needed]:
        """For each spacing, the cases that give 80% and 90% power."""
        return [Needed.of(rows, target) for rows in self.by_spacing.values() for target in TARGETS]

    @property
    def answers(self) -> list[str]:
        """One for each spacing."""
        rule, against = self._job.phrases
        return [words.answer(self.settings, rows, rule, against) for rows in self.by_spacing.values()]

    @property
    def proposed(self) -> Power:
        """The design with the fewest cases, and then the fewest tests, that has 80% power; or else the strongest."""
        enough = [one for one in self.rows if one.power >= TARGETS[0]]
        smallest = min(enough, key=lambda one: (one.cases, -one.gap_months), default=None)
        return smallest or max(self.rows, key=lambda one: one.power)

    def paragraph(self, cases: int | None = None, gap_months: float | None = None) -> str:
        """For a grant, on one of the simulated designs. By default that is the smallest with 80% power."""
        row, study = self._row(cases, gap_months), self._job.example
        needed = [one for one in self.needed if one.gap_months == row.gap_months]
        truth = f"{self.truth.description} {self.misfit}".strip()
        rule, against = self._job.phrases
        return words.paragraph(self.settings, row, needed, rule, against, study.period, truth)

    def simulated(self, number: int = 0, cases: int | None = None, gap_months: float | None = None) -> pd.DataFrame:
        """One of the studies, a row to a visit, on the analysis scale. `load` reads it with `transforms="none"`."""
        row = self._row(cases, gap_months)
        cohort = self._job.study(row.cases, row.gap_months, number).cohort
        ids = np.char.add("P", np.char.zfill(cohort.ids, len(str(len(cohort.ids)))))  # which keep their order when read
        visits = {"id": ids[cohort.person], "years": cohort.time, "status": 1 * cohort.is_case_visit}
        markers = pd.DataFrame(cohort.results, columns=cohort.marker_names)
        return pd.concat([pd.DataFrame(visits | {"end": cohort.end[cohort.person]}), markers], axis=1)

    def _row(self, cases: int | None, gap_months: float | None) -> Power:
        design = cases or self.proposed.cases, gap_months or self.proposed.gap_months
        if row := next((one for one in self.rows if one[:2] == design), None):
            return row
        raise InputError(f"No study of {design[0]} cases, tested {words.every(design[1])}, was simulated.")

    def describe(self) -> str:
        return " ".join(filter(None, [*self.answers, self.misfit]))

    @property
    def table(self) -> pd.DataFrame:
        """Each design's power, the mean difference in sensitivity and width of its interval, and more."""
        return pd.DataFrame(self.rows).set_index(["cases", "gap_months"])

    def plot_power(self) -> Plot:
        """Power against cases, for each spacing."""
        return power_curves(self.by_spacing).plotly()

    def html(self) -> bytes:
        """A report: one file that needs no server and no network."""
        from sojourn.components.report.plan import write_up  # it is made of the dashboard's own views

        return write_up(self)


def check(job: PlanJob) -> None:
    study = job.example
    if study.rule == study.comparator:
        raise InputError(f"Both rules are {job.phrases[0]}. Choose two that differ.", "rules")


def plan(job: PlanJob, runner: Runner = HERE) -> Plan:
    """With no cases given, a spacing takes the next size until it has 90% power, or no hope of 80%."""
    check(job)
    settings, rows = job.plan, []
    gaps = list(dict.fromkeys(settings.gap_months))
    shares = np.cumsum([0, *(50 + size for size in settings.sizes)])  # a small study costs more than its size says
    for cases, start, stop in zip(settings.sizes, shares / shares[-1], shares[1:] / shares[-1], strict=False):
        found = [
            _power(job, cases, gap, step)
            for gap, step in zip(gaps, runner.part(start, stop).steps(len(gaps)), strict=True)
        ]
        rows += found
        if not settings.cases:
            gaps = [one.gap_months for one in found if one.interval.low < TARGETS[-1] and not one.is_hopeless]
    return Plan(settings=settings, truth=job.truth, rows=rows, converged=job.truth.converged)


def _power(job: PlanJob, cases: int, gap_months: float, runner: Runner) -> Power:
    """Each study has its own random stream, so the result does not depend on how the work is shared out."""
    first, numbers = job.study(cases, gap_months, 0), range(job.plan.studies)
    is_slow = any(rule.rule.slow for rule in first.pair)
    step = 1 if is_slow else max(1, _VISITS_PER_TASK // (len(first.cohort.time) + _OVERHEAD_VISITS))
    tasks = [(job, cases, gap_months, numbers[start : start + step]) for start in numbers[::step]]
    stage = f"Simulating {cases:,} cases, tested {words.every(gap_months)}"
    outcomes = [one for part in runner.map(_analyse, tasks, stage) for one in part]
    errors = [one for one in outcomes if isinstance(one, InputError)]
    if len(errors) == len(outcomes):
        raise errors[0]
    judged = [Outcome() if isinstance(one, InputError) else one for one in outcomes]
    return Power.of(cases, gap_months, job.plan.controls(cases), judged)


def _analyse(job: PlanJob, cases: int, gap_months: float, numbers: range) -> list[Outcome | InputError]:
    """A study that cannot be analysed, as when a fold has no case in its window, has not shown a win."""
    outcomes: list[Outcome | InputError] = []
    for number in numbers:
        try:
            outcomes.append(outcome_of(job.study(cases, gap_months, number)))
        except InputError as error:
            outcomes.append(error)
    return outcomes


def outcome_of(study: Study) -> Outcome:
    study.fit_together(study.pair)
    found = study.difference(study.rule, study.comparator)
    raw, beyond, controls = found.sensitivity, found.beyond_chance, study.judge(study.rule).runs
    scores, cutoffs = controls.runs.sorted, controls.cutoffs(study.settings.fpr)
    _, low, high = Interval.of(0, 1 - scores.searchsorted(cutoffs, side="right") / len(scores))
    wins, loses = found.verdict == "wins", found.verdict == "loses"
    return Outcome(wins, loses, raw.value, raw.high - raw.low, beyond.value, beyond.high - beyond.low, low, high)


def _name(job: PlanJob) -> str:
    rules = f"{job.truth.unnamed(job.example.rule.label)} against {job.phrases[1]}"
    return ", ".join([rules, *(["from a fit"] if job.truth.source else []), *job.plan.unusual("rules", "studies")])


def _load(folder: Path, job: PlanJob) -> Plan:
    return read_record(folder / "plan.json", Plan)


JOB = JobKind(PlanJob, _name, check, plan, lambda result, folder, _: result.save(folder / "plan.json"), _load, "plan")
