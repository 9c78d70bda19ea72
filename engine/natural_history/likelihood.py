"""The likelihood of histories given the population parameters, with each person's line and hidden times integrated out.

    L = S₀(end)·p(values | no onset) + ∫ f₀(T)·p(values | T)·E(cut·outcome | values, T) dT

The first term is there only for the undiagnosed. The integral and the mean are sums over the nodes of a `Rule`.
`_formula` says so once, for every model; its gradient and its machine code are made from that.
"""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache, partial
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import special

from ..base import traced
from ..base.arrays import Floats, Ints
from ..base.compiled import kernel
from ..base.lanes import LANES, compile_formula, run
from ..mcmc import hamiltonian
from ..mcmc.priors import Parameter
from ..mcmc.target import Likelihood
from . import hazards as h
from .gauss import growth_rule, normal_rule, onset_times, unit_rule
from .hazards import Value
from .histories import Histories
from .models import MODELS, ModelName
from .parameters import PARAMETERS
from .setup import NaturalHistorySetup
from .trajectory import Rise, Sums, bend, course, line

ONSETS, SLOPES, GROWTHS, LEVELS = range(4)  # what is summed over
MOST_NORMAL_NODES = 18
_PEOPLE, _NODES, _NORMALS, _BY_PERSON, _BY_NODE = _TABLES = range(5)
_NO_CHANCE = -1e4  # in logs


class _Person(NamedTuple):
    count: Value  # these six are the `Sums`
    t: Value
    tt: Value
    y: Value
    ty: Value
    yy: Value
    end: Value
    weight: Value
    many_slopes: Value
    first_onset: Value  # the spans of rows that hold the nodes
    first_slope: Value
    first_growth: Value
    first_level: Value
    stop_onset: Value
    stop_slope: Value
    stop_growth: Value
    stop_level: Value


class _Onset(NamedTuple):
    x: Value  # these four are the `Rise`
    tx: Value
    xx: Value
    xy: Value
    time: Value
    weight: Value


class _Normal(NamedTuple):
    z: Value
    share: Value  # below z
    weight: Value


def _formula(theta: Value, form: h.Form, outcome: int, person: _Person) -> Value:
    """The log likelihood of one history."""
    straight, normals = line(theta, Sums(*person[:6])), traced.Table(_NORMALS, _Normal)

    def at_onset(onset: _Onset) -> tuple[Value, Value]:
        bent, years = bend(theta, straight, Rise(*onset[:4]), onset.time), person.end - onset.time

        def at_slope(slope: _Normal) -> Value:
            found = course(theta, bent, slope.z, person.many_slopes)

            def at_growth(node: _Normal) -> Value:
                growth, level = found.at_growth(node.share)
                return traced.mean(
                    normals.between(person.first_level, person.stop_level),
                    lambda one: h.outcome_chance(theta, form, outcome, level + found.level_sd * one.z, growth, years),
                )

            return found.weight * traced.mean(normals.between(person.first_growth, person.stop_growth), at_growth)

        exponent, factor = h.onset_density(theta, form, onset.time)
        chance = traced.mean(normals.between(person.first_slope, person.stop_slope), at_slope)
        return straight.log_density + exponent + bent.exponent, factor * bent.factor * chance

    healthy = straight.log_density
    healthy += h.log_onset_survival(theta, form, person.end) if outcome == h.UNDIAGNOSED else _NO_CHANCE
    onsets = traced.Table(_NODES, _Onset).between(person.first_onset, person.stop_onset)
    exponent, sick = traced.scaled_total(onsets, at_onset, healthy, _BY_NODE)
    return exponent + np.log(sick + np.exp(healthy - exponent))


@cache
def _code(*which: Any) -> int:
    return compile_formula(f"natural history {which}", partial(_trace, *which), len(_TABLES))


def _trace(name: ModelName, outcome: int, with_gradient: bool) -> traced.Traced:
    """The model's fixed slots are constants in it, so that terms which it lacks cost nothing."""
    model = MODELS[name]
    theta: list[Any] = model.theta({}).tolist()
    for slot in (h.ONSET_CENTRE, h.METASTASIS + h.CENTRE, h.DETECTION + h.CENTRE):
        theta[slot] = traced.fixed(traced.parameter(slot))
    for slot in (PARAMETERS[one].slot for one in model.names()):
        theta[slot] = traced.parameter(slot) if with_gradient else traced.fixed(traced.parameter(slot))
    people = traced.Table(_PEOPLE, _Person)
    return traced.total(people, lambda person: _formula(theta, model.form, outcome, person), _BY_PERSON)


@cache
def _normals() -> Floats:
    """The rules of one node, two nodes and so on, end to end: first the normal's, then growth's."""
    counts = range(1, MOST_NORMAL_NODES + 1)
    z, weight = np.hstack([rule(count) for rule in (normal_rule, growth_rule) for count in counts])
    return np.stack(_Normal(z, special.ndtr(z), weight), axis=1)[..., None].repeat(LANES, axis=2)


class _Work(NamedTuple):
    """What the compiled code reads and writes."""

    code: Ints  # for each outcome
    edges: Ints  # the rows of `people` that have each outcome
    people: Floats
    nodes: Floats
    normals: Floats
    by_person: Floats
    by_node: Floats
    theta: Floats  # all slots
    gradient: Floats
    slots: Ints  # of the free parameters


@kernel
def _log_likelihood(work: _Work, free: Floats, gradient: Floats) -> float:
    for p in range(len(free)):
        work.theta[work.slots[p]], work.gradient[work.slots[p]] = free[p], 0.0
    total = 0.0
    for outcome in range(len(work.code)):
        first, stop = work.edges[outcome], work.edges[outcome + 1]
        if first < stop:
            people, kept = work.people[first:stop], work.by_person[first:stop]
            arrays = work.theta, work.gradient, people, work.nodes, work.normals, kept, work.by_node
            total += run(work.code[outcome], arrays)
    for p in range(len(free)):
        gradient[p] = work.gradient[work.slots[p]]
    return total


@kernel
def _fly(work: _Work, flight: hamiltonian.Flight) -> None:
    hamiltonian.fly(_log_likelihood, work, flight)


class Free(NamedTuple):
    """A model, and which of its slots a `theta` of free parameters fills."""

    model: ModelName
    fixed: Floats
    slots: Ints

    @classmethod
    def of(cls, setup: NaturalHistorySetup, parameters: Sequence[Parameter]) -> Self:
        return cls(setup.model, setup.theta({}), np.array([PARAMETERS[one.name].slot for one in parameters]))

    def whole(self, thetas: Floats) -> Floats:
        """(slots, draws), as the hazards take it."""
        theta = self.fixed[:, None].repeat(len(thetas), axis=1)
        theta[self.slots] = thetas.T
        return theta


class Rule(NamedTuple):
    """A quadrature rule for each history. Onsets are on the scale of `gauss.onset_times`."""

    sizes: Ints  # (histories, 4): how many ONSETS, SLOPES, GROWTHS and LEVELS
    x: Floats  # (histories, most onsets)
    weights: Floats  # zero beyond a history's own count

    @classmethod
    def plain(cls, sizes: Ints) -> Self:
        x, weights = np.full((2, len(sizes), sizes[:, ONSETS].max()), [[[0.5]], [[0.0]]])
        for count in np.unique(sizes[:, ONSETS]):
            x[sizes[:, ONSETS] == count, :count], weights[sizes[:, ONSETS] == count, :count] = unit_rule(count)
        return cls(sizes, x, weights)

    def keep(self, who: int, kept: Ints, factors: Floats) -> None:
        """In place: only these of one history's onsets, with their weights so many times as large."""
        count, weights = len(kept), self.weights[who, kept] * factors
        self.sizes[who, ONSETS], self.x[who, :count], self.weights[who] = count, self.x[who, kept], 0
        self.weights[who, :count] = weights

    def only(self, who: Ints) -> Self:
        return type(self)(*(part[who] for part in self))  # type: ignore[arg-type]

    def nanoseconds(self) -> Floats:
        """Roughly, for each history."""
        onsets, slopes, growths, levels = self.sizes.T
        return np.asarray(10.0 + onsets * (8 + slopes * (12 + (growths * levels > 1) * growths * (10 + 5 * levels))))


def seating(histories: Histories, rule: Rule) -> Ints:
    """(rows, LANES) of histories that are alike in kind and in their counts of nodes. Copies fill the spare seats."""
    kind = 2 * histories.outcome + histories.is_blank
    order = np.lexsort((*rule.sizes.T, kind))
    groups = np.split(order, 1 + np.flatnonzero(np.diff(kind[order])))
    return np.concatenate([np.append(one[:1].repeat(-len(one) % LANES), one) for one in groups]).reshape(-1, LANES)


@dataclass(frozen=True, eq=False)
class Quadrature(Likelihood):
    """Histories under a rule. A row of them goes through the loops together, and gets the most nodes of any."""

    free: Free
    edges: Ints
    people: Floats
    nodes: Floats
    row: Ints  # of each history, in `people`
    lane: Ints
    cost: float

    @classmethod
    def of(cls, free: Free, histories: Histories, rule: Rule) -> Self:
        assert rule.sizes[:, SLOPES:].max() <= MOST_NORMAL_NODES, "the compiled code checks no bounds"
        who = seating(histories, rule)
        edges = np.searchsorted(histories.outcome[who[:, 0]], range(len(h.OUTCOMES) + 1))
        seat, weight, sizes = (
            np.empty(len(histories.end), dtype=np.int64),
            np.zeros(who.size),
            rule.sizes[who].max(axis=1),
        )
        seat[who.ravel()] = np.arange(who.size)
        weight[seat] = histories.weight
        firsts = sizes * (sizes - 1) // 2
        firsts[:, GROWTHS] += len(_normals()) // 2
        firsts[:, ONSETS] = sizes[:, ONSETS].cumsum() - sizes[:, ONSETS]
        people = np.empty((len(who), len(_Person._fields), LANES))
        for column, part in enumerate([*(one[who] for one in histories.sums), histories.end[who], weight]):
            people[:, column] = part.reshape(-1, LANES)
        people[:, 8:] = np.column_stack([sizes[:, SLOPES] > 1, firsts, firsts + sizes])[..., None]
        row = np.arange(len(who)).repeat(sizes[:, ONSETS])
        owner, place = who[row], (np.arange(len(row)) - firsts[row, ONSETS])[:, None]
        onsets, stretch = onset_times(rule.x[owner, place], histories.end[owner])
        nodes = np.stack([*histories.rise(owner, onsets), onsets, stretch * rule.weights[owner, place]], axis=1)
        cost = LANES * rule._replace(sizes=sizes).nanoseconds().sum() / 1e9
        return cls(free, edges, people, nodes, *np.divmod(seat, LANES), cost)

    @property
    def seconds(self) -> float:
        return self.cost + 2e-6

    def _work(self, with_gradient: bool, keep_nodes: bool = False) -> _Work:
        code = [
            _code(self.free.model, k, with_gradient) if self.edges[k] < self.edges[k + 1] else 0 for k in h.OUTCOMES
        ]
        kept = np.empty((len(self.people), 1, LANES)), np.empty((len(self.nodes) if keep_nodes else 1, 2, LANES))
        own = self.free.fixed.copy(), np.zeros(h.SLOTS)
        return _Work(np.array(code), self.edges, self.people, self.nodes, _normals(), *kept, *own, self.free.slots)

    def __call__(self, theta: Floats, gradient: Floats) -> float:
        return _log_likelihood(self._work(True), theta, gradient)

    def fly(self, flight: hamiltonian.Flight) -> None:
        _fly(self._work(True), flight)

    def each(self, thetas: Floats) -> Floats:
        """Each history's log likelihood, before its weight: (thetas, histories)."""
        work, found = self._work(False), np.empty((len(thetas), len(self.people), LANES))
        for theta, row in zip(np.ascontiguousarray(thetas), found, strict=True):
            _log_likelihood(work, theta, np.empty(len(theta)))
            row[:] = work.by_person[:, 0]
        return found[:, self.row, self.lane]

    def onset_chances(self, thetas: Floats) -> Floats:
        """With as many onsets for all: each node's posterior chance, (histories, thetas, onsets)."""
        work, rows = self._work(False, keep_nodes=True), len(self.people)
        exponent, factor = work.by_node.swapaxes(0, 1).reshape(2, rows, -1, LANES)
        weight, chances = self.nodes[:, -1].reshape(factor.shape), np.empty((len(thetas), *factor.shape), np.float32)
        for theta, own in zip(np.ascontiguousarray(thetas), chances, strict=True):
            _log_likelihood(work, theta, np.empty(len(theta)))
            own[:] = weight * factor * np.exp(np.minimum(exponent - work.by_person, -traced.LOWEST_EXPONENT))
        return np.asarray(chances.transpose(1, 3, 0, 2)[self.row, self.lane])
