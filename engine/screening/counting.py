"""The loops over every control visit that chance and the bootstrap rest on.

`drawn` is how often each person is in each resample. Each kernel fills in its last arguments.
"""

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Bools, Floats, Ints
from ..base.compiled import kernel

Counts = NDArray[np.float32]
Places = NDArray[np.int32]
_BATCH = 1024


@kernel
def count_reached(rising: Floats, scores: Floats, reached: Places) -> None:
    """How many levels each score reaches. A batch is bisected in step, several times as fast as `searchsorted`."""
    for start in range(0, len(scores), _BATCH):
        batch, found, left = scores[start : start + _BATCH], reached[start : start + _BATCH], len(rising) + 1
        while left > 1:
            half = left >> 1
            for i in range(len(batch)):
                found[i] += half * (rising[np.uint64(found[i] + half - 1)] <= batch[i])
            left -= half


@kernel
def tally(rows: Places, counted: Bools, person: Ints, drawn: Counts, counts: Counts) -> None:
    """Add each counted visit to its row, as often as it is drawn."""
    for visit in range(len(rows)):
        if counted[visit]:
            times, row = drawn[person[visit]], counts[rows[visit]]
            for resample in range(len(times)):
                row[resample] += times[resample]


@kernel
def count_lower(row: Floats, before: Places, after: Places) -> None:
    """How many values in a row are lower, just before each; and no higher, just after. NaN stands at both ends.

    It leaps over those that a lower one has passed.
    """
    for place in range(1, len(row) - 1):
        other = place - 1
        while row[other] < row[place]:
            other -= before[other] + 1
        before[place] = place - other - 1
    for place in range(len(row) - 2, 0, -1):
        other = place + 1
        while row[other] <= row[place]:
            other += after[other] + 1
        after[place] = other - place - 1


@kernel
def find_places(person: Places, drawn: Counts, above_blocks: Counts, size: int, allowed: Floats, places: Ints) -> None:
    """With the visits highest first, the first at which each resample has drawn more than it is allowed."""
    for resample in range(len(places)):
        block = 0
        while block + 1 < len(above_blocks) and above_blocks[block + 1, resample] <= allowed[resample]:
            block += 1
        place, room = min(block * size, len(person)), allowed[resample] - above_blocks[block, resample]
        while place < len(person) and drawn[person[place], resample] <= room:
            room -= drawn[person[place], resample]
            place += 1
        places[resample] = place


@kernel
def split_stretches(
    person: Places,
    before: Places,
    after: Places,
    drawn: Counts,
    flagged: Ints,
    fewest: int,
    most: int,
    stretches: Counts,
) -> None:
    """From the `fewest` visits that any resample has `flagged`, each further flag splits a stretch in two."""
    for place in range(fewest, most):
        times, whole = drawn[person[place]], stretches[before[place] + 1 + after[place]]
        first, second = stretches[before[place]], stretches[after[place]]
        for resample in range(len(times)):
            count = times[resample] * (place < flagged[resample])
            first[resample] += count
            second[resample] += count
            whole[resample] -= count
