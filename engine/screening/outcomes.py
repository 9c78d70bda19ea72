"""What a set of flags means for people: cancers found, how early, and false alarms."""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Bools, Floats, Ints
from ..base.memory import cached_property
from .bootstrap import Interval
from .evaluate import Evaluation
from .groups import by_covariates, by_gap, by_history, by_stage


class PerThousand(NamedTuple):
    """Whole people, who add up to 1,000."""

    found: int
    missed: int
    untested: int  # cases with no scored visit in the window
    alarmed: int  # controls with a false alarm
    reassured: int
    competing: int  # people whose follow-up ended in another event


class PredictiveValues(NamedTuple):
    positive: Interval  # the share of flagged visits that lie in a case's window
    negative: Interval  # the share of other visits that do not
    workups_per_cancer: float  # flags in people with no cancer, and cancers found, for each cancer found


class Subgroup(NamedTuple):
    factor: str
    name: str
    visits: int
    fpr: Interval


class CaseGroup(NamedTuple):
    factor: str
    name: str
    cases: int
    detected: int
    sensitivity: Interval


def whole_shares(parts: Floats, total: int = 1000) -> list[int]:
    """Round shares of `total` so that they still add up to it, by largest remainder."""
    exact = parts / parts.sum() * total
    whole = np.floor(exact).astype(int)
    whole[np.argsort(whole - exact, kind="stable")[: total - whole.sum()]] += 1
    return [int(part) for part in whole]


@dataclass(frozen=True, eq=False)
class Outcomes:
    evaluation: Evaluation
    flags: Bools  # for each visit

    @classmethod
    def at_equal_fpr(cls, evaluation: Evaluation, fpr: float) -> "Outcomes":
        return cls(evaluation, evaluation.scores > evaluation.at(fpr).cutoff)

    @cached_property
    def _control_visits(self) -> Bools:
        return self.evaluation.cohort.is_control_visit & ~np.isnan(self.evaluation.scores)

    @property
    def fpr(self) -> float:
        return float(self.flags[self._control_visits].mean())

    @property
    def fpr_interval(self) -> Interval:
        """With the cut-off held fixed."""
        return self._share(self._control_visits)

    @property
    def sensitivity(self) -> Interval:
        """Likewise."""
        return Interval.exact(self.detected, len(self.evaluation.cases))

    @property
    def control_counts(self) -> tuple[int, int]:
        """Flagged control visits, and all that are scored."""
        return int(self.flags[self._control_visits].sum()), int(self._control_visits.sum())

    @cached_property
    def lead_years(self) -> Floats:
        """For each person, from the first flag in the window to diagnosis; NaN for controls and missed cases."""
        cohort, visits = self.evaluation.cohort, self.evaluation.case_visits
        lead = np.full(len(cohort.ids), np.nan)
        np.fmax.at(lead, cohort.person[visits[self.flags[visits]]], cohort.lag[visits[self.flags[visits]]])
        return lead

    @property
    def detected(self) -> int:
        return int(np.isfinite(self.lead_years).sum())

    @property
    def missed(self) -> Ints:
        return self.evaluation.cases[np.isnan(self.lead_years[self.evaluation.cases])]

    @cached_property
    def false_alarms(self) -> Floats:
        """For each person; NaN for all but controls with a scored visit."""
        person, people = self.evaluation.cohort.person, len(self.evaluation.cohort.ids)
        alarms = np.bincount(person, self.flags & self._control_visits, people)
        return np.where(np.bincount(person, self._control_visits, people) > 0, alarms, np.nan)

    def share_with_alarms(self, at_least: int) -> float:
        return float((self.false_alarms >= at_least).sum() / np.isfinite(self.false_alarms).sum())

    def per_thousand(self) -> PerThousand | None:
        """Over the cohort's own follow-up. None if the design withholds it."""
        cohort = self.evaluation.cohort
        if cohort.design.withheld_because:
            return None
        counts, alarmed = cohort.counts, int((self.false_alarms > 0).sum())
        cases = [self.detected, len(self.missed), counts["cases"] - len(self.evaluation.cases)]
        others = np.array([alarmed, counts["controls"] - alarmed, cohort.competing.sum()])
        return PerThousand(*whole_shares(np.r_[cases, cohort.design.control_weight * others]))

    def predictive_values(self) -> PredictiveValues | None:
        """By visit. None if the design withholds them."""
        cohort, window = self.evaluation.cohort, self.evaluation.window
        if cohort.design.withheld_because:
            return None
        counts = ~np.isnan(self.evaluation.scores) & ~(cohort.is_case_visit & (cohort.lag <= round(window.exclude, 9)))
        weights = np.where(cohort.is_case_visit, 1, cohort.design.control_weight)
        sick = cohort.is_case_visit & window.holds(cohort.lag)
        flagged, clear = counts & self.flags, counts & ~self.flags
        alarms = cohort.design.control_weight * np.count_nonzero(self.flags & ~cohort.is_case_visit)
        return PredictiveValues(
            _wilson(sick[flagged], cohort.person[flagged], weights[flagged]),
            _wilson(~sick[clear], cohort.person[clear], weights[clear]),
            float((alarms + self.detected) / (self.detected or math.nan)),
        )

    def subgroups(self) -> list[Subgroup]:
        """The FPR by length of history, by gap and by each covariate, with the cut-off held fixed."""
        cohort = self.evaluation.cohort
        groups = [*by_history(cohort), *by_gap(cohort), *by_covariates(cohort, cohort.is_control_visit)]
        found = ((factor, name, member & self._control_visits) for factor, name, member in groups)
        return [Subgroup(factor, name, int(one.sum()), self._share(one)) for factor, name, one in found if one.any()]

    def case_groups(self) -> list[CaseGroup]:
        """Sensitivity by stage, and by history and each covariate at a case's last visit. The intervals are exact."""
        cohort, cases, found = self.evaluation.cohort, self.evaluation.cases, []
        is_last = cohort.is_case_visit & (np.diff(cohort.person, append=-1) != 0)
        for factor, name, member in (*by_stage(cohort), *by_covariates(cohort, is_last), *by_history(cohort)):
            if len(own := cases[member[cohort.first_visit[cases + 1] - 1]]):
                detected = int(np.isfinite(self.lead_years[own]).sum())
                found.append(CaseGroup(factor, name, len(own), detected, Interval.exact(detected, len(own))))
        return found

    def _share(self, visits: Bools) -> Interval:
        return _wilson(self.flags[visits], self.evaluation.cohort.person[visits], np.ones(np.count_nonzero(visits)))


def _wilson(holds: Bools, person: Ints, weights: Floats) -> Interval:
    """Wilson's interval, on the number of independent visits that these people's repeated ones are worth."""
    if not len(holds):
        return Interval(math.nan, math.nan, math.nan)
    share = float(np.average(holds, weights=weights))
    variance = (np.bincount(person, weights * (holds - share)) ** 2).sum() / weights.sum() ** 2
    worth = min(len(holds), share * (1 - share) / variance) if variance > 1e-18 else len(np.unique(person))
    pull = 1.96**2 / worth
    middle, half = share + pull / 2, math.sqrt(pull * share * (1 - share) + pull**2 / 4)
    return Interval(share, max(0, (middle - half) / (1 + pull)), min(1, (middle + half) / (1 + pull)))
