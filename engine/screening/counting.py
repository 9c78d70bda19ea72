"""The loops over visits and resamples that chance and the bootstrap rest on.

`drawn` is how often each person is in each resample. Each kernel adds to its last arguments.
"""

import numpy as np
from numpy.typing import NDArray

from ..base.arrays import Bools, Floats, Ints
from ..base.compiled import kernel

Drawn = NDArray[np.uint8]  # small, so that it stays in the processor's cache
Counts = NDArray[np.float32]
Places = NDArray[np.int32]


@kernel
def count_stretches(scores: Floats, counted: Bools, person: Ints, cutoff: float, stretches: Floats) -> None:
    """The stretches of a person's counted visits that lie between flags, by their length."""
    length, previous = 0, -1
    for visit in range(len(scores)):
        if counted[visit]:
            is_flag = scores[visit] > cutoff
            if is_flag or person[visit] != previous:
                stretches[length] += 1
                length, previous = 0, person[visit]
            length += not is_flag
    stretches[length] += 1


@kernel
def count_lower(scores: Floats, person: Places, before: Places, after: Places) -> None:
    """How many of a person's scores are lower, just before each; and no higher, just after.

    It leaps over those that a lower one has passed.
    """
    for place in range(len(scores)):
        other = place - 1
        while other >= 0 and person[other] == person[place] and scores[other] < scores[place]:
            other -= before[other] + 1
        before[place] = place - other - 1
    for place in range(len(scores) - 1, -1, -1):
        other = place + 1
        while other < len(scores) and person[other] == person[place] and scores[other] <= scores[place]:
            other += after[other] + 1
        after[place] = other - place - 1


@kernel
def split_in_turn(
    rising: Floats, before: Places, after: Places, cutoffs: Floats, by_cutoff: Floats, by_placement: Floats
) -> None:
    """Flag the visits, highest first: each splits its stretch in two. What is lost is summed by its length.

    `by_cutoff` has a column for each of the falling `cutoffs`, for the visits that it is the first to flag.
    `by_placement` weighs each visit by the share that are below it, plus half its ties.
    """
    size, start, step = len(rising), 0, 0
    while start < size:
        score, stop = rising[size - 1 - start], start + 1
        while stop < size and rising[size - 1 - stop] == score:
            stop += 1
        while step < len(cutoffs) and score <= cutoffs[step]:
            step += 1
        placement = 1 - (start + stop) / (2 * size)
        for place in range(start, stop):
            first, second = np.int64(before[place]), np.int64(after[place])
            for length, sign in ((first + 1 + second, 1), (first, -1), (second, -1)):
                by_cutoff[length, step] += sign
                by_placement[length] += sign * placement
        start = stop


@kernel
def split_flagged(person: Places, before: Places, after: Places, drawn: Drawn, flagged: Places, lost: Counts) -> None:
    """The same in each resample, for the number of visits that it has `flagged`."""
    for place in range(len(person)):
        times, at = drawn[person[place]], np.int32(place)
        first, second = np.int64(before[place]), np.int64(after[place])
        for length, sign in ((first + 1 + second, np.float32(1)), (first, np.float32(-1)), (second, np.float32(-1))):
            if length:
                row = lost[length]
                for resample in range(len(times)):
                    row[resample] += sign * np.float32(times[resample]) * np.float32(at < flagged[resample])


@kernel
def add_drawn(person: Ints, weights: Counts, rows: Ints, drawn: Drawn, sums: Counts) -> None:
    """Add each weight to its row, as often as its person is drawn."""
    for i in range(len(person)):
        if weights[i]:
            times, weight, row = drawn[person[i]], weights[i], sums[rows[i]]
            for resample in range(len(times)):
                row[resample] += weight * np.float32(times[resample])


@kernel
def add_flagged(person: Ints, weights: Floats, scores: Floats, drawn: Drawn, cutoffs: Floats, sums: Floats) -> None:
    """Add each weight as often as its person is drawn, in the resamples whose cut-off its score passes."""
    for i in range(len(person)):
        times, weight, score = drawn[person[i]], weights[i], scores[i]
        for resample in range(len(times)):
            sums[resample] += np.float64(np.int32(times[resample])) * (weight if score > cutoffs[resample] else 0.0)


@kernel
def count_down_to(person: Places, drawn: Drawn, ends: Ints, counts: Counts) -> None:
    """With the visits highest first, how many are drawn before each of the rising `ends`."""
    for end in range(len(ends)):
        row = counts[end]
        if end:
            above = counts[end - 1]
            for resample in range(len(row)):
                row[resample] = above[resample]
        for place in range(ends[end - 1] if end else 0, ends[end]):
            times = drawn[person[place]]
            for resample in range(len(row)):
                row[resample] += np.float32(times[resample])


@kernel
def add_passed(person: Ints, rows: Ints, passed: Counts, drawn: Drawn, sums: Floats) -> None:
    """Add each case's row of `passed`, as often as the case is drawn."""
    for i in range(len(person)):
        times, above = drawn[person[i]], passed[rows[i]]
        for resample in range(len(times)):
            sums[resample] += np.float64(np.int32(times[resample])) * above[resample]


@kernel
def find_places(person: Ints, drawn: Drawn, room: Places, places: Places) -> None:
    """With the visits highest first, how many of them fit in each resample's `room`, as often as it draws them."""
    for place in range(len(person)):
        times, left = drawn[person[place]], np.int32(0)
        for resample in range(len(times)):
            rest = np.int32(room[resample] - np.int32(times[resample]))
            room[resample], fits = rest, np.int32(rest >= 0)
            places[resample] += fits
            left = np.int32(left | fits)
        if not left:
            return


@kernel
def find_rates(
    person: Ints, rows: Ints, passed: Counts, visits: Floats, drawn: Drawn, steps: Ints, found: Counts
) -> None:
    """Add each case at the first step of the curve that allows for the control visits in its row of `passed`.

    `steps` gives that step for evenly spaced rates from 0 to 1.
    """
    for i in range(len(person)):
        times, above = drawn[person[i]], passed[rows[i]]
        for resample in range(len(times)):
            rate = np.ceil(np.float64(above[resample]) * (len(steps) - 1) / max(visits[resample], 1))
            found[np.uint64(steps[np.uint64(rate)]), resample] += np.float32(times[resample])
