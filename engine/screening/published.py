"""A published cut-off, such as PSA above 4. It is judged as it stands, at whatever false-positive rate it achieves."""

import math
from collections.abc import Mapping
from typing import Annotated, Any, NamedTuple

from pydantic import AfterValidator, BeforeValidator

from ..base.errors import InputError
from ..cohort.data import Cohort, Marker
from .rules import RuleSettings

KIND = "cutoff"  # in a list of rules' results


class Cutoff(NamedTuple):
    marker: Marker
    value: float  # in the lab's units

    @classmethod
    def named(cls, text: str, cohort: Cohort) -> "Cutoff":
        """`PSA=4`; or with one marker, `4`."""
        name, value = _parts(text)
        if not name and len(cohort.markers) > 1:
            raise InputError(f"Say whose cut-off that is, as in {cohort.marker_names[0]}={value:g}.", "cutoffs")
        return cls(cohort.marker(name) if name else cohort.markers[0], value)

    @property
    def label(self) -> str:
        return f"{self.marker.name} {'below' if self.marker.falls else 'above'} {self.value:.15g}"

    @property
    def rule(self) -> RuleSettings:
        """The one whose scores it cuts."""
        return RuleSettings(kind="fixed", markers=[self.marker.name])

    @property
    def score(self) -> float:
        return -self.value if self.marker.falls else self.value


def _parts(text: str) -> tuple[str, float]:
    name, _, number = text.rpartition("=")
    try:
        if math.isfinite(value := float(number)):
            return name.strip(), value
    except ValueError:
        pass
    raise InputError(f"“{text}” is no cut-off. Give a marker and a number, as in PSA=4.", "cutoffs")


def _as_texts(given: Any) -> Any:
    if isinstance(given, Mapping):
        return [f"{name}={value}" for name, value in given.items()]
    return [given] if isinstance(given, str) else given


def _tidied(texts: tuple[str, ...]) -> tuple[str, ...]:
    return tuple(dict.fromkeys(f"{name}={value:.15g}".removeprefix("=") for name, value in map(_parts, texts)))


Cutoffs = Annotated[tuple[str, ...], BeforeValidator(_as_texts), AfterValidator(_tidied)]
