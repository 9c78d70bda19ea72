"""What models calibrated to US incidence report, each beside what the presets give. Nothing was tuned to it."""

from functools import cache
from typing import Literal, NamedTuple

import numpy as np
import pandas as pd

from ..policy.life_table import us_life_table
from ..policy.outcomes import run_programmes
from ..policy.population import Lives
from ..policy.presets import PRESETS
from ..policy.programmes import Programme, ProgrammeSettings
from ..policy.uncertainty import BATCHES, Estimate
from . import inoue

PROGRAMME = Programme(start=55, stop=69, interval=2, threshold=4)
ADULT_AGE = 35
SOURCES = (
    "Overdiagnosis and lead time: Draisma and others, JNCI 2009 (PMC2720697), for three models. Onset: the same models "
    "(PMC3091266). The preset’s values: Gulati and others, Biostatistics 2010 (PMC2950791), Table 1."
)


class Published(NamedTuple):
    name: str
    unit: Literal["share", "years"]
    low: float
    high: float
    presets: dict[str, Estimate]

    def holds(self, preset: str) -> bool:
        return bool(self.low <= self.presets[preset].value <= self.high)

    def cells(self) -> list[str]:
        """The published range, then each preset's value, and on which side of the range it falls if outside it."""
        is_share = self.unit == "share"
        cells = [f"{self.low:.0%} to {self.high:.0%}" if is_share else f"{self.low:g} to {self.high:g}"]
        for key, one in self.presets.items():
            side = "" if self.holds(key) else " (lower)" if one.value < self.low else " (higher)"
            cells.append(one.in_words(is_share, decimals=0 if is_share else 1)[0] + side)
        return cells


@cache
def published_results() -> list[Published]:
    life_table, onset, overdiagnosed, lead = us_life_table("male"), {}, {}, {}
    for key in PRESETS:
        settings = ProgrammeSettings(preset=key, programmes=[PROGRAMME])
        found = run_programmes(settings.disease(), life_table, settings, [PROGRAMME]).of(0)
        overdiagnosed[key], lead[key] = found["overdiagnosed_share"], found["lead_years"]
        shape = BATCHES, settings.lives // BATCHES
        lives = Lives.simulate(np.random.default_rng(1), settings.disease(), life_table, shape, ADULT_AGE)
        onset[key] = Estimate.over_batches((lives.onset < lives.death).reshape(shape).mean(axis=1))
    return [
        Published("Overdiagnosed, of the cancers found", "share", 0.23, 0.42, overdiagnosed),
        Published("Lead time of the others, in years", "years", 5.4, 6.9, lead),
        Published(f"Men aged {ADULT_AGE} who have an onset in life", "share", 0.20, 0.33, onset),
    ]


def all_published() -> pd.DataFrame:
    """Those ranges, and then Inoue's own figures, which only that paper's preset is meant to give."""
    rows = [
        (one.name, one.low, one.high, *(float(one.presets[key].value) for key in ("gulati", "inoue")))
        for one in published_results()
    ]
    for name, paper, ours, unit, matched in inoue.printed_results():
        name += ("" if unit == "share" else f", {unit}") + (" (set to match)" if matched else "")
        rows.append((name, paper, paper, np.nan, ours))
    for measure, printed in inoue.PAPER_TABLE_4.items():
        for age, paper, ours in zip(inoue.AGES, printed, inoue.table_4().preset[measure], strict=True):
            rows.append((f"{measure.capitalize()} at age {age}", paper, paper, np.nan, ours))
    return pd.DataFrame(rows, columns=["result", "published_low", "published_high", "gulati", "inoue"]).set_index(
        "result"
    )
