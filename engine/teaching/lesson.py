"""What the lessons share."""

from abc import abstractmethod

from pydantic import Field

from ..record import Record
from ..screening.evaluate import WINDOWS
from .simulated import CohortFile

LEVEL, NOISE_SD = 100.0, 5.0  # of an invented marker, in units of its own
FPR, LAST_YEAR = 0.05, WINDOWS["12m"]


class LessonSettings(Record):
    """A lesson adds one field for each of its controls."""

    seed: int = Field(1, ge=0)

    @abstractmethod
    def file(self) -> CohortFile:
        """The lesson's simulated cohort."""
