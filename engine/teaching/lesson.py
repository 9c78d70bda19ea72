"""What the lessons share."""

from abc import abstractmethod

from pydantic import Field

from ..base.record import Record
from ..screening.evaluate import WINDOWS
from .simulated import CohortFile, Simulated

LEVEL, NOISE_SD = 100.0, 5.0  # of an invented marker, in units of its own
FPR, LAST_YEAR = 0.05, WINDOWS["12m"]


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
