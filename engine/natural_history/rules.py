"""Quadrature rules for the likelihood: plain ones that hold anywhere, and small ones that are tailored to a posterior.

A tailored rule gives each history the Gauss nodes of its own posterior of onset, and as few nodes of each kind as keep
the whole likelihood's error within a tolerance. A control needs two to six onsets, and a case up to 24.
"""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from ..base.arrays import Floats, Ints
from .gauss import Measure, onset_times, unit_rule
from .hazards import UNDIAGNOSED
from .histories import Histories
from .likelihood import GROWTHS, LEVELS, ONSETS, SLOPES, Free, Quadrature, Rule, seating

# The counts to choose from, in the order in which they are chosen. The last of each is kept for hard posteriors.
_LADDERS = {
    ONSETS: (1, 2, 3, 4, 6, 8, 11, 16, 24, 48),
    LEVELS: (1, 2, 3, 5, 9, 17),
    GROWTHS: (1, 2, 3, 4, 6, 10, 18),
    SLOPES: (1, 3, 7, 17),
}
_SHARES = {LEVELS: 0.5, GROWTHS: 0.2, SLOPES: 0.8}  # of the tolerance; too few growths fail most between the pilots
_GRIDS = {1: 64, 2: 96, 3: 128, 4: 384}  # of onsets, by level
_SMALL_CHANGE = 0.15  # in a log likelihood
_NODES_AT_ONCE = 100_000
_EVERYWHERE = 1e-7  # of each posterior of onset is spread evenly, so that no node's weight is out of all proportion


def rough_rule(histories: Histories, onsets: int) -> Rule:
    """The line of someone with no values is far less certain, and gets more nodes."""
    return Rule.plain(np.where(histories.is_blank[:, None], [onsets, 1, 9, 3], [onsets, 1, 2, 1]))


def _pieces(rule: Rule) -> list[Ints]:
    count = len(rule.sizes)
    return np.array_split(np.arange(count), min(count, 1 + rule.sizes[:, ONSETS].sum() // _NODES_AT_ONCE))


def log_likelihoods(free: Free, histories: Histories, rule: Rule, thetas: Floats) -> Floats:
    """(thetas, histories), before their weights."""
    return np.hstack([Quadrature.of(free, histories.only(who), rule.only(who)).each(thetas) for who in _pieces(rule)])


def fine_log_likelihoods(free: Free, histories: Histories, thetas: Floats, level: int = 1) -> Floats:
    """With nothing tailored: many onsets with a rough line, and a few more to find what a fine line would change.

    Where that is much, as for an outlier, all the onsets get a finer line still.
    """
    found, is_blank = np.empty((len(thetas), len(histories.end))), histories.is_blank
    is_case = histories.outcome != UNDIAGNOSED
    for chosen, onsets in ((~is_case, 8 + 4 * level), (is_case, _GRIDS[level] // 2)):
        if (who := np.flatnonzero(chosen & ~is_blank)).size:
            people, sizes = histories.only(who), [onsets, 2 + level, 2 + 2 * level, 2 + level]
            fine = Rule.plain(np.tile(sizes, (len(who), 1)))
            rules = rough_rule(people, _GRIDS[level] * 3 // 2), fine, rough_rule(people, onsets)
            many, finely, roughly = (log_likelihoods(free, people, rule, thetas) for rule in rules)
            found[:, who] = many + finely - roughly
            if (odd := who[np.abs(finely - roughly).mean(axis=0) > _SMALL_CHANGE]).size:
                finest = Rule.plain(np.tile([_GRIDS[level], 2 + level, 4 + 2 * level, 10 + 2 * level], (len(odd), 1)))
                found[:, odd] = log_likelihoods(free, histories.only(odd), finest, thetas)
    if (who := np.flatnonzero(is_blank)).size:
        fine = Rule.plain(np.tile(np.array([12, 5, 10, 2]) + level * np.array([12, 3, 2, 2]), (len(who), 1)))
        found[:, who] = log_likelihoods(free, histories.only(who), fine, thetas)
    return found


def onset_posteriors(free: Free, histories: Histories, thetas: Floats, count: int) -> tuple[Floats, Floats]:
    """Averaged over the thetas, as a density in x at the nodes of a plain rule; and that rule's log likelihoods."""
    rule = rough_rule(histories, count)
    parts = [Quadrature.of(free, histories.only(who), rule.only(who)).onset_density(thetas) for who in _pieces(rule)]
    density = np.vstack([part[0] for part in parts]) * onset_times(rule.x, histories.end[:, None])[1]
    return density, np.hstack([part[1] for part in parts])


def tailored_rule(free: Free, histories: Histories, thetas: Floats, tolerance: float, level: int = 1) -> Rule:
    """Over these thetas, the onsets may give the log likelihood an error of SD `tolerance`; other kinds, a share."""
    grid, ladders = _GRIDS[level], {what: one if level > 2 else one[:-1] for what, one in _LADDERS.items()}
    (density, exact), (x, widths) = onset_posteriors(free, histories, thetas, grid), unit_rule(grid)
    floor = _EVERYWHERE * density.mean(axis=1, keepdims=True) + 1e-100
    shape = len(density), ladders[ONSETS][-1]
    rule = Rule(rough_rule(histories, 1).sizes, np.full(shape, 0.5), np.zeros(shape))

    def resize(what: int, who: Ints, count: int) -> Floats:
        rule.sizes[who, what], some = count, histories.only(who)
        if what == ONSETS:
            nodes, masses = Measure(x, (density[who] + floor[who]) * widths).rule(count)
            rule.x[who, :count] = nodes
            there = Quadrature.of(free, some, rule.only(who)).onset_density(thetas, exact[:, who])[0]
            rule.weights[who, :count] = masses / (there * onset_times(nodes, some.end[:, None])[1] + floor[who])
        return log_likelihoods(free, some, rule.only(who), thetas)

    everyone = np.arange(len(density))
    _climb(partial(resize, ONSETS), ladders.pop(ONSETS), everyone[:, None], exact, histories.weight, tolerance)
    rows = seating(histories, rule)  # a row costs as much as its dearest history, so all in it have as many nodes
    most = rule.sizes[rows, ONSETS].max(axis=1, keepdims=True)
    for count in np.unique(most):
        if (who := np.unique(rows[(most == count) & (rule.sizes[rows, ONSETS] < count)])).size:
            resize(ONSETS, who, count)
    rows = seating(histories, rule)
    for what, ladder in ladders.items():
        best = resize(what, everyone, ladder[-1])
        _climb(partial(resize, what), ladder, rows, best, histories.weight, tolerance * _SHARES[what])
    return rule


def _climb(
    resize: Callable[[Ints, int], Floats],
    ladder: tuple[int, ...],
    teams: Ints,
    best: Floats,
    weight: Floats,
    tolerance: float,
) -> None:
    """Start all on the first rung, and move up the teams whose errors are largest until the sum is near the best."""
    rung, bearable = np.zeros(len(teams), dtype=np.int64), 4 * tolerance / math.sqrt(len(teams))
    errors = weight * (resize(np.arange(len(weight)), ladder[0]) - best)
    while (bearable := bearable / 1.5) > tolerance / len(teams) / 2:
        curable = errors[:, np.unique(teams[rung < len(ladder) - 1])]
        if max(curable.sum(axis=1).std(), math.sqrt(curable.var(axis=0).sum())) < tolerance:
            break
        for step, count in enumerate(ladder[1:]):
            moving = np.flatnonzero(rung == step)
            moving = moving[~(errors[:, teams[moving]].sum(axis=2).std(axis=0) < bearable)]
            if (who := np.unique(teams[moving])).size:
                rung[moving] += 1
                errors[:, who] = weight[who] * (resize(who, count) - best[:, who])
