"""Quadrature rules for the likelihood: plain ones that hold anywhere, and small ones that are tailored to a posterior.

A tailored rule is thinned from a plain one. A control then needs one to three onsets, and a case about five.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from ..base.arrays import Floats, Ints
from ..mcmc.thinning import Thinner
from .hazards import UNDIAGNOSED
from .histories import Histories
from .likelihood import GROWTHS, LEVELS, ONSETS, SLOPES, Free, Quadrature, Rule

_GRIDS = {1: 64, 2: 96, 3: 128, 4: 384}  # of onsets, by level
_BLANKS = {1: (20, 1, 10, 3), 2: (28, 1, 12, 3), 3: (40, 3, 12, 4), 4: (64, 7, 16, 6)}
_SLOPES = np.array([[1], [3], [7], [15]])
_COURSES = np.array([[2, 1], [3, 2], [5, 3], [8, 5], [12, 9], [18, 15]])  # growths and levels
_TOLERANCE, _SMALL_CHANGE = 0.008, 0.15  # in a log likelihood
_NODES_AT_ONCE = 50_000


def rough_rule(histories: Histories, onsets: int | Ints) -> Rule:
    """With so many onsets for all, or for each. The line of someone with no values is far less certain."""
    sizes = _by_kind(histories, [0, 1, 2, 1], [0, 1, 2, 1], [0, 2, 8, 2])
    sizes[:, ONSETS] = onsets
    return Rule.plain(sizes)


def _by_kind(histories: Histories, control: Sequence[int], case: Sequence[int], blank: Sequence[int]) -> Ints:
    return np.array([control, case, blank])[np.where(histories.is_blank, 2, histories.outcome != UNDIAGNOSED)]


def _pieces(free: Free, histories: Histories, rule: Rule) -> Iterator[Quadrature]:
    count = len(rule.sizes)
    for who in np.array_split(np.arange(count), min(count, 1 + rule.sizes[:, ONSETS].sum() // _NODES_AT_ONCE)):
        yield Quadrature.of(free, histories.only(who), rule.only(who))


def log_likelihoods(free: Free, histories: Histories, rule: Rule, thetas: Floats) -> Floats:
    """(thetas, histories), before their weights."""
    return np.hstack([piece.each(thetas) for piece in _pieces(free, histories, rule)])


def onset_chances(free: Free, histories: Histories, rule: Rule, thetas: Floats) -> Iterator[Floats]:
    """For each history, its posterior chance of an onset at each node: (thetas, onsets)."""
    for piece in _pieces(free, histories, rule):
        yield from piece.onset_chances(thetas)


def fine_log_likelihoods(free: Free, histories: Histories, thetas: Floats, level: int = 1) -> Floats:
    """With nothing tailored: many onsets with a rough line, and a few more to find what a fine line would change.

    Where that is much, as for an outlier, all the onsets get a finer line still.
    """
    grid, growths, levels = _GRIDS[level], 2 + 2 * level, 2 + level
    blank = 16 + 16 * level, 5 + 3 * level, 10 + 2 * level, 2 + 2 * level
    sizes = _by_kind(histories, [8 + 4 * level, levels, growths, levels], [grid // 2, levels, growths, levels], blank)
    found = log_likelihoods(free, histories, Rule.plain(sizes), thetas)
    if (who := np.flatnonzero(~histories.is_blank)).size:
        people = histories.only(who)
        few, many = rough_rule(people, sizes[who, ONSETS]), rough_rule(people, grid * 3 // 2)
        change = found[:, who] - log_likelihoods(free, people, few, thetas)
        found[:, who] = log_likelihoods(free, people, many, thetas) + change
        if (odd := who[np.abs(change).mean(axis=0) > _SMALL_CHANGE]).size:
            finest = Rule.plain(np.tile([grid, 2 + 4 * level, 2 + growths, 8 + growths], (len(odd), 1)))
            found[:, odd] = log_likelihoods(free, histories.only(odd), finest, thetas)
    return found


def mean_errors(free: Free, histories: Histories, each: Floats, thetas: Floats) -> Floats:
    """Of each history's log likelihoods at these thetas, as a fine rule shows them at a few."""
    few = np.linspace(0, len(thetas) - 1, 8).astype(int)
    return np.asarray((each[few] - fine_log_likelihoods(free, histories, thetas[few])).mean(axis=0))


def tailored_rule(free: Free, histories: Histories, thetas: Floats, level: int) -> Rule:
    """Each person gets the coarsest line that will do at these thetas, and then their onsets are thinned.

    Blanks stand for many people, so they keep a plain rule. So does anyone for whom no few onsets will do.
    """
    who, thin = np.flatnonzero(~histories.is_blank), Thinner.at(thetas, level, _TOLERANCE)
    people, blank = histories.only(who), _BLANKS[level]
    sizes = _by_kind(histories, [4 + 4 * level, 1, *_COURSES[0]], [8 + 8 * level, 1, *_COURSES[1]], blank)
    lacking = np.zeros((len(thetas), len(who)))
    for kinds, ladder, bearable in (([SLOPES], _SLOPES, 0.2), ([GROWTHS, LEVELS], _COURSES, 0.07)):
        sizes[who], change = _climb(free, people, thetas, sizes[who], kinds, ladder, bearable / level)
        lacking += change
    sizes[who, ONSETS] = _GRIDS[level]
    rule = Rule.plain(sizes)
    for i, chances, lacks in zip(
        who.tolist(), onset_chances(free, people, rule.only(who), thetas), lacking.T, strict=True
    ):
        rule.keep(i, *thin(chances, lacks))
    return rule


def _climb(
    free: Free, people: Histories, thetas: Floats, sizes: Ints, kinds: list[int], ladder: Ints, bearable: float
) -> tuple[Ints, Floats]:
    """Move each person up the ladder until the next rung changes little. Returns the sizes, and that change."""
    who, change = np.arange(len(sizes)), np.zeros((len(thetas), len(sizes)))
    now, rung = log_likelihoods(free, people, Rule.plain(sizes), thetas), ladder[:, 0].searchsorted(sizes[:, kinds[0]])
    while (who := who[rung[who] + 1 < len(ladder)]).size:
        finer = sizes[who]
        finer[:, kinds] = ladder[rung[who] + 1]
        gain = log_likelihoods(free, people.only(who), Rule.plain(finer), thetas) - now[:, who]
        moves = ~(np.abs(gain).max(axis=0) < bearable)
        change[:, who[~moves]], who = gain[:, ~moves], who[moves]
        sizes[who], rung[who], now[:, who] = finer[moves], rung[who] + 1, now[:, who] + gain[:, moves]
    return sizes, change
