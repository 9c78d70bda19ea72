"""A lesson on panels: no marker rises in every cancer, so several together miss fewer."""

from typing import NamedTuple

import numpy as np
from pydantic import Field

from ..screening.evaluate import Point
from .lesson import FPR, LAST_YEAR, LEVEL, NOISE_SD, Contest, MarkerLessonSettings
from .simulated import Scenario, Simulated, evaluate, simulate

MARKERS = tuple("ABCDE")


class PanelSettings(MarkerLessonSettings):
    markers: int = Field(3, ge=2, le=len(MARKERS), title="Markers in the panel")
    rising: float = Field(40, ge=10, le=100, title="Each marker rises in")  # per cent of cancers

    def simulate(self) -> Simulated:
        """All the markers, so that adding one to the panel leaves the others as they were."""
        scenario = Scenario(
            1_000, 300, (3, 5), 4 * NOISE_SD, 2, 1.5, 0.3, rising_share=self.rising / 100, markers=MARKERS
        )
        return simulate(np.random.default_rng(self.seed), scenario, LEVEL, 2 * NOISE_SD, NOISE_SD)


class Entry(NamedTuple):
    markers: tuple[str, ...]
    point: Point
    chance: float
    truly_rising: float  # the share of cases in which any of these markers rose


class Race(NamedTuple):
    alone: list[Entry]
    panel: Entry
    best: Entry  # of those alone
    contest: Contest  # of the panel against that


def race_panel(settings: PanelSettings) -> Race:
    """Each marker alone and all together, at one false-positive rate."""
    simulated, names = settings.simulate(), MARKERS[: settings.markers]
    cohort, entries, judged = simulated.cohort, [], {}
    rose = simulated.rise[cohort.first_visit[1:] - 1][cohort.is_case] > 0
    for markers in (*((name,) for name in names), names):
        judged[markers] = evaluation = evaluate(cohort, "peb-panel", LAST_YEAR, markers)
        rising = rose[:, np.isin(MARKERS, markers)].any(axis=1).mean()
        entries.append(Entry(markers, evaluation.at(FPR), evaluation.chance_at(FPR), float(rising)))
    best = max(entries[:-1], key=lambda entry: entry.point.sensitivity)
    return Race(
        entries[:-1], entries[-1], best, Contest.between(judged[names], judged[best.markers], FPR, settings.seed)
    )
