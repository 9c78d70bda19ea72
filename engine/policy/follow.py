"""Following lives through a programme. This is the one place where a positive test becomes a cancer found."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from .life_table import LifeTable
from .limits import Limits
from .population import Lives
from .programmes import Programme
from .testing import Tests

# What is counted. Some are expectations: given that a cancer is found, the age at death is averaged exactly.
(
    TESTS,
    HEALTHY_VISITS,
    FALSE_ALARMS,
    PEOPLE_ALARMED,
    BIOPSIES,
    FOUND,
    FOUND_LOCALIZED,
    FOUND_EARLIER,
    SPREAD_AVERTED,
    LEAD_YEARS,
) = range(COUNTS := 10)
_NEVER = np.int32(-1)


class _Plan(NamedTuple):
    """A programme, by the numbers of its ages. After its last test, the next is one past the end."""

    ages: Floats
    row: Ints  # of each age in `Tests`
    after_usual: Ints
    after_low: Ints
    low: float  # on the log scale
    repeat: bool
    limits: Limits
    alive: Floats  # the chance of living to each age


class _People(NamedTuple):
    onset: Floats
    eligible_until: Floats
    metastasis: Floats
    diagnosis: Floats
    alive_at_diagnosis: Floats


class _State(NamedTuple):
    """Of each person in one group. Ages are given by their numbers in the plan."""

    due: Ints
    found_at: Ints
    alarmed: Ints
    visits: Ints
    distance: Floats  # of their results from the usual ones, added up
    limit: Floats


def follow(
    lives: Lives, tests: Tests, programmes: Sequence[tuple[Programme, Limits]], life_table: LifeTable, group_size: int
) -> Floats:
    """What each programme does to each group of consecutive people: (programmes, groups, COUNTS)."""
    alive, alive_at_diagnosis = (1 - life_table.dies_between(0, ages) for ages in (tests.ages, lives.diagnosis))
    onset, eligible_until = np.array([lives.onset, lives.eligible_until], np.float32)
    people = _People(onset, eligible_until, lives.metastasis, lives.diagnosis, alive_at_diagnosis)
    state = _State(*np.empty((4, group_size), np.int32), *np.empty((2, group_size), np.float32))
    counts = np.zeros((len(programmes), len(onset) // group_size, COUNTS))
    for (programme, limits), out in zip(programmes, counts, strict=True):
        ages, intervals = programme.ages, (programme.interval, programme.low_interval or programme.interval)
        after_usual, after_low = (np.searchsorted(ages, ages + years - 1e-5) for years in intervals)
        row, low = np.searchsorted(tests.ages, ages), math.log(programme.low_limit or 1e-300)
        plan = _Plan(ages, row, after_usual, after_low, low, programme.repeat, limits, alive[row])
        _follow(people, tests, plan, state, out)
    return counts


@kernel
def _follow(people: _People, tests: Tests, plan: _Plan, state: _State, counts: Floats) -> None:
    size = len(state.due)
    for group in range(len(counts)):
        for i in range(size):
            state.due[i], state.found_at[i], state.alarmed[i], state.visits[i], state.distance[i] = 0, _NEVER, 0, 0, 0
        for a in range(len(plan.ages)):
            _set_limits(plan.limits, a, state)
            _invite(people, tests, plan, a, group * size, state, counts[group])
        _count_cancers(people, plan, group * size, state, counts[group])


@kernel
def _set_limits(limits: Limits, a: int, state: _State) -> None:
    usual = np.float32(limits.usual[a])
    if not limits.is_personal:
        state.limit[:] = usual
        return
    for i in range(len(state.limit)):
        earlier = np.uint32(state.visits[i])
        state.limit[i] = usual + limits.offset[earlier] + limits.weight[earlier] * state.distance[i]


@kernel
def _invite(people: _People, tests: Tests, plan: _Plan, a: int, first: int, state: _State, counts: Floats) -> None:
    """Those who are due at age number `a`. With no branches and 32-bit numbers, eight people go through at once."""
    group, row = slice(first, first + len(state.due)), plan.row[a]
    onset, eligible_until = people.onset[group], people.eligible_until[group]
    results, attends = tests.result[row][group], tests.attends[row][group]
    confirmations = tests.repeat[row][group] if plan.repeat else results
    has_biopsy, biopsy_finds = tests.has_biopsy[row][group], tests.biopsy_finds[row][group]
    due, found_at, alarmed, visits, distance, limit = state
    age, usual, low = np.float32(plan.ages[a]), np.float32(plan.limits.usual[a]), np.float32(plan.low)
    now, after_usual, after_low = np.int32(a), np.int32(plan.after_usual[a]), np.int32(plan.after_low[a])
    seen = healthy = raised = false_alarms = biopsies = np.int32(0)
    for i in range(len(due)):
        was_due, was_found_at, result, has_cancer = due[i], found_at[i], results[i], onset[i] <= age
        invited = (was_due == now) & (age < eligible_until[i])
        tested = invited & attends[i]
        is_raised = tested & (result > limit[i])
        positive = is_raised & (confirmations[i] > limit[i])
        found = positive & has_cancer & has_biopsy[i] & biopsy_finds[i]

        next_due = after_low if tested & (result < low) else after_usual
        due[i] = _NEVER if found else next_due if invited else was_due
        found_at[i] = now if found else was_found_at
        visits[i] += tested
        distance[i] += np.float32(tested) * (result - usual)
        alarmed[i] |= positive & ~has_cancer
        seen = np.int32(seen + tested)
        healthy = np.int32(healthy + (tested & ~has_cancer))
        raised = np.int32(raised + is_raised)
        false_alarms = np.int32(false_alarms + (positive & ~has_cancer))
        biopsies = np.int32(biopsies + (positive & has_biopsy[i]))
    counts[TESTS] += seen + raised * plan.repeat
    counts[HEALTHY_VISITS] += healthy
    counts[FALSE_ALARMS] += false_alarms
    counts[BIOPSIES] += biopsies


@kernel
def _count_cancers(people: _People, plan: _Plan, first: int, state: _State, counts: Floats) -> None:
    alarmed = 0
    for i in range(len(state.due)):
        a = state.found_at[i]
        if a == _NEVER:
            alarmed += state.alarmed[i]
            continue
        metastasis, diagnosis = people.metastasis[first + i], people.diagnosis[first + i]
        localized, surfaces = plan.ages[a] < metastasis, people.alive_at_diagnosis[first + i] / plan.alive[a]
        counts[FOUND] += 1
        counts[FOUND_LOCALIZED] += localized
        counts[FOUND_EARLIER] += surfaces
        counts[SPREAD_AVERTED] += surfaces * (localized & (metastasis < diagnosis))
        counts[LEAD_YEARS] += surfaces * (diagnosis - plan.ages[a])
    counts[PEOPLE_ALARMED] += alarmed
