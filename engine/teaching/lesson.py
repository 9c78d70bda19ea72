"""What the lessons share."""

from abc import abstractmethod
from typing import NamedTuple

from pydantic import Field

from ..base.record import Record
from ..screening.bootstrap import Bootstrap, Resamples, Verdict, paired_difference
from ..screening.evaluate import WINDOWS, Evaluation
from .simulated import CohortFile, Simulated

LEVEL, NOISE_SD = 100.0, 5.0  # of an invented marker, in units of its own
FPR, LAST_YEAR = 0.05, WINDOWS["12m"]
_RESAMPLES = 400  # few, so that a slider answers at once


class LessonSettings(Record):
    """A lesson adds one field for each of its controls."""

    seed: int = Field(1, ge=0)

    @abstractmethod
    def file(self) -> CohortFile:
        """The lesson's simulated cohort."""


class MarkerLessonSettings(LessonSettings):
    """Of a lesson on the invented marker."""

    @abstractmethod
    def simulate(self) -> Simulated:
        """The people, with their truth."""

    def file(self) -> CohortFile:
        return self.simulate().file()


class Contest(NamedTuple):
    """A rule against a rival, judged as on Screening performance."""

    verdict: Verdict
    chance: float
    rival_chance: float

    @classmethod
    def between(cls, rule: Evaluation, rival: Evaluation, fpr: float, seed: int) -> "Contest":
        resamples = Resamples.draw(rule.cohort, seed, _RESAMPLES)
        difference = paired_difference(Bootstrap(rule, resamples), Bootstrap(rival, resamples), fpr)
        return cls(difference.verdict, rule.chance_at(fpr), rival.chance_at(fpr))
