"""The multi-marker likelihood, with everyone's baselines, signals, slopes and leads integrated out, and its gradient.

It is the likelihood if no marker ever rose, times a ratio for each case. With R the ratio for one marker's rise, which
is a sum over nodes, the case's ratio is Σ_I P(I)·Π R^I over the patterns I of signals.
"""

import math
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import kernel, vector_kernel
from ..mcmc import hamiltonian
from ..mcmc.target import Likelihood
from . import nodes as n
from .model import BASELINE, BETWEEN, LEAD_MEAN, LEAD_VARIANCE, SLOPE_MEAN, SLOPE_VARIANCE, WIDTH, WITHIN
from .rise import field_log_weights

# People with the same number of values of a marker form a group: that number, theirs, and Σ of their means and squares.
SIZE, PEOPLE, MEANS, SQUARED_MEANS = range(4)
# For a marker and case: the likelihoods without and with a rise, relative to the greater of none and the anchor; the
# anchor's log mass, relative to the same; the sum of the nodes; and the chance of a rise, given the values.
FLAT, RISEN, ANCHOR, TOTAL, CHANCE = range(5)


class Flat(NamedTuple):
    """All that the likelihood needs where nothing rises."""

    groups: Floats  # (markers, groups, 4)
    scatter: Floats  # (markers,): the sum of squares about each person's mean
    max_leads: Floats


class Rule(NamedTuple):
    """The quadrature rules of some cases. One with no nodes had no visit that a rise could reach."""

    anchors: Floats  # (markers, ROWS, cases)
    nodes: n.Singles  # (markers, ROWS, most nodes)
    first: Ints  # (markers, cases + 1): where each case's nodes begin among that marker's
    owners: n.Owners  # (markers, most nodes): the case of each


class Scratch(NamedTuple):
    masses: n.Singles  # (markers, most nodes)
    shares: n.Singles  # (cases,): what turns a case's masses into posterior chances
    cases: Floats  # (5, markers, cases)
    leads: Floats  # (markers, 2): the lead's mean and mean square
    products: Floats  # (markers + 2, markers + 1, cases)
    field: Floats  # (markers + 1,)
    sums: Floats  # (WIDTH,)

    @classmethod
    def of(cls, rule: Rule) -> "Scratch":
        markers, _, cases = rule.anchors.shape
        masses = np.zeros((markers, rule.first.max()), np.float32)
        shapes = (5, markers, cases), (markers, 2), (markers + 2, markers + 1, cases), markers + 1, WIDTH
        return cls(masses, np.zeros(cases, np.float32), *map(np.zeros, shapes))


Data = tuple[Flat, Rule, Scratch]


@dataclass(frozen=True, eq=False)
class MultimarkerLikelihood(Likelihood):
    flat: Flat
    rule: Rule

    @property
    def seconds(self) -> float:
        return 5e-6 + 2e-10 * self.rule.nodes.size + 3e-9 * self.rule.anchors.size

    def __call__(self, theta: Floats, gradient: Floats) -> float:
        return log_likelihood((self.flat, self.rule, Scratch.of(self.rule)), theta, gradient)

    def fly(self, flight: hamiltonian.Flight) -> None:
        _fly((self.flat, self.rule, Scratch.of(self.rule)), flight)


@kernel
def _fly(data: Data, flight: hamiltonian.Flight) -> None:
    hamiltonian.fly(log_likelihood, data, flight)


@kernel
def log_likelihood(data: Data, theta: Floats, gradient: Floats) -> float:
    flat, rule, scratch = data
    total = log_ratio(data, theta, gradient)
    for k in range(len(scratch.masses)):
        own, slopes = theta[k * WIDTH :], gradient[k * WIDTH :]
        _rise_gradient(rule, scratch, k, own, slopes)
        total += _flat_log_likelihood(flat.groups[k], flat.scatter[k], own, slopes)
    return total


@kernel
def log_ratio(data: Data, theta: Floats, gradient: Floats) -> float:
    """Of the rule's cases, against no rise in any. Fills in only the field's part of the gradient."""
    flat, rule, scratch = data
    total, markers = 0.0, len(scratch.masses)
    for k in range(markers):
        total += _integrate(rule, scratch, k, theta[k * WIDTH :], flat.max_leads[k])
    return total + _mix_patterns(scratch, theta[markers * WIDTH :], gradient[markers * WIDTH :])


@kernel
def _flat_log_likelihood(groups: Floats, scatter: float, theta: Floats, gradient: Floats) -> float:
    """Less a constant. Adds to the gradient."""
    mean, between, within = theta[BASELINE], theta[BETWEEN], theta[WITHIN]
    total = freedom = 0.0
    for group in groups:
        size, people, means, squared_means = group[SIZE], group[PEOPLE], group[MEANS], group[SQUARED_MEANS]
        if people and size:
            precision, squares = 1 / (between + within / size), squared_means - mean * (2 * means - people * mean)
            by_variance = precision * (precision * squares - people) / 2
            total += (people * math.log(precision) - precision * squares) / 2
            freedom += people * (size - 1)
            gradient[BASELINE] += precision * (means - people * mean)
            gradient[BETWEEN] += by_variance
            gradient[WITHIN] += by_variance / size
    gradient[WITHIN] += (scatter / within - freedom) / (2 * within)
    return float(total - (freedom * math.log(within) + scatter / within) / 2)


@vector_kernel
def _integrate(rule: Rule, scratch: Scratch, k: int, theta: Floats, max_lead: float) -> float:
    """Fill in marker k's likelihoods for each case. Returns the log of all that they are relative to."""
    terms, anchors, first, masses = n.terms_of(theta), rule.anchors[k], rule.first[k], scratch.masses[k]
    flat, risen = scratch.cases[FLAT, k], scratch.cases[RISEN, k]
    logs, totals = scratch.cases[ANCHOR, k], scratch.cases[TOTAL, k]
    normaliser, scratch.leads[k, 0], scratch.leads[k, 1] = n.log_normaliser(theta, max_lead)
    nodes = rule.nodes[k]
    n.fill_masses(nodes, terms, masses[: first[-1]])
    for c in range(len(logs)):
        logs[c] = n.log_mass(anchors, c, terms) + normaliser
    n.add_up(masses, first, totals)
    for c in range(len(logs)):
        if not n.is_near(totals[c]) and first[c] < first[c + 1]:
            totals[c], unit = n.rescale(nodes, terms, masses, first[c], first[c + 1])
            logs[c] += unit
    total = 0.0
    for c in range(len(logs)):
        log, summed = logs[c] if totals[c] else 0.0, totals[c] if totals[c] else 1.0
        lesser = n.exp(-abs(log))
        flat[c], risen[c] = lesser if log > 0 else 1.0, summed * (1.0 if log > 0 else lesser)
        total += log if log > 0 else 0.0
    return total


@vector_kernel
def _mix_patterns(scratch: Scratch, field: Floats, gradient: Floats) -> float:
    """Sum over the patterns of signals, and fill in each marker's chance of a rise.

    The field treats markers alike, so it takes only Π(flat + risen·z), whose coefficient of z^s covers the patterns
    with s signals. `products[k]` is that over the first k markers; the last is the weight of s signals so far.
    """
    products, weights, (_, markers, count) = scratch.products, scratch.field, scratch.cases.shape
    field_log_weights(field[0], field[1] if markers > 1 else 0.0, weights)
    products[0, 0] = 1.0
    for k in range(markers):
        flat, risen = scratch.cases[FLAT, k], scratch.cases[RISEN, k]
        for s in range(k + 2):
            new, same, fewer, any_fewer = products[k + 1, s], products[k, s], products[k, max(s - 1, 0)], 1.0 * (s > 0)
            for c in range(count):
                new[c] = same[c] * flat[c] + any_fewer * fewer[c] * risen[c]
    later, sums, total = products[markers + 1], scratch.cases[ANCHOR, 0], 0.0
    sums[:] = 0.0
    for s in range(markers + 1):
        weights[s] = math.exp(weights[s])
        for c in range(count):
            sums[c] += weights[s] * products[markers, s, c]
    for c in range(count):
        total += math.log(sums[c])
    signals, pairs, patterns = 0.0, 0.0, 1.0
    for s in range(markers + 1):
        weight, excess = weights[s], -count * patterns * weights[s]
        for c in range(count):
            later[s, c] = weight / sums[c]
            excess += later[s, c] * products[markers, s, c]
        signals, pairs, patterns = (
            signals + s * excess,
            pairs + s * (s - 1) / 2 * excess,
            patterns * (markers - s) / (s + 1),
        )
    gradient[-1], gradient[0] = pairs, signals
    for k in range(markers - 1, -1, -1):
        flat, risen, chance = scratch.cases[FLAT, k], scratch.cases[RISEN, k], scratch.cases[CHANCE, k]
        chance[:] = 0.0
        for s in range(k + 1):
            same, more, earlier = later[s], later[s + 1], products[k, s]
            for c in range(count):
                chance[c] += earlier[c] * risen[c] * more[c]
                same[c] = same[c] * flat[c] + more[c] * risen[c]
    return total


@vector_kernel
def _rise_gradient(rule: Rule, scratch: Scratch, k: int, theta: Floats, gradient: Floats) -> None:
    """The gradient of a sum's log is the mean of its terms', under each case's posterior over the nodes."""
    sums, first, masses = scratch.sums, rule.first[k], scratch.masses[k]
    terms, chances, totals, rises = n.terms_of(theta), scratch.cases[CHANCE, k], scratch.cases[TOTAL, k], 0.0
    for c in range(len(chances)):
        chances[c] = chances[c] if totals[c] else 0.0
        scratch.shares[c], rises = chances[c] / totals[c], rises + chances[c]
    n.share_out(masses[: first[-1]], rule.owners[k], scratch.shares)
    sums[:] = 0.0
    n.add_slopes(rule.nodes[k], masses[: first[-1]], n.in_singles(terms), sums)
    n.add_slopes(rule.anchors[k], chances, terms, sums)
    for slot in (BASELINE, BETWEEN, WITHIN):
        gradient[slot] = sums[slot]
    slopes = theta[SLOPE_MEAN], theta[SLOPE_VARIANCE] + theta[SLOPE_MEAN] ** 2
    for mean, variance, (usual, usual_square) in (
        (SLOPE_MEAN, SLOPE_VARIANCE, slopes),
        (LEAD_MEAN, LEAD_VARIANCE, (scratch.leads[k, 0], scratch.leads[k, 1])),
    ):
        excess, excess_square = sums[mean] - rises * usual, sums[variance] - rises * usual_square
        gradient[mean] = excess / theta[variance]
        gradient[variance] = (excess_square / 2 - theta[mean] * excess) / theta[variance] ** 2
