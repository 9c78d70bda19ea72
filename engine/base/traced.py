"""NumPy formulas, traced into a graph that knows its own derivatives. `lanes` turns the graph into machine code.

Give a formula a `Traced` in place of each array, and it records what is done to it. A sum over the rows of a table is
a loop, which adds up the derivatives of its terms as it goes, so nothing is kept for a second pass.
"""

import itertools
import math
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from functools import cache
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.mixins import NDArrayOperatorsMixin
from scipy import special

LOWEST_EXPONENT = -300.0  # below it exp is zero, and above its opposite constant, so that products stay in range
_depths = itertools.count(1)


@dataclass(eq=False, repr=False)
class Traced(NDArrayOperatorsMixin):
    operation: str
    inputs: tuple["Traced", ...] = ()
    detail: Any = None
    depth: int = 0  # of the innermost loop that it depends on; it is worked out in that loop, and no deeper
    slopes: tuple[tuple["Traced", Any], ...] = ()  # its derivative by each of the values that it is made from

    __eq__, __ne__, __hash__ = object.__eq__, object.__ne__, object.__hash__

    def __array_ufunc__(self, function: Any, method: str, *inputs: Any, out: Any = None) -> Any:
        return _FUNCTIONS[function](*inputs)


class Table(NamedTuple):
    """Rows `first` up to `stop`, or all, of one of the arrays that compiled code is given."""

    position: int
    row: type[Any]  # a NamedTuple of its columns
    span: tuple[Traced, ...] = ()

    def between(self, first: Any, stop: Any) -> "Table":
        return self._replace(span=(first, stop))


class Loop(NamedTuple):
    table: Table
    row: Traced
    carried: list[Traced]  # from one row to the next, starting at zero
    updates: list[Traced]
    kept: tuple[int, list[Traced]] | None  # the position of an array, and what is stored in each of its rows


@cache  # so that the same step on the same values is made once
def _step(operation: str, *inputs: Any, detail: Any = None) -> Traced:
    traced = tuple(map(_traced, inputs))
    return Traced(operation, traced, detail, max((one.depth for one in traced), default=0))


def _traced(x: Any) -> Traced:
    return x if isinstance(x, Traced) else _step("constant", detail=float(x))


def _varies(x: Any) -> bool:
    return isinstance(x, Traced) and (bool(x.slopes) or x.operation == "parameter")


@cache
def _sloped(value: Traced, *slopes: tuple[Any, Any]) -> Traced:
    """The same value, with these derivatives and no others."""
    return Traced("same", (value,), None, value.depth, tuple(pair for pair in slopes if _varies(pair[0])))


def parameter(position: int) -> Traced:
    return _step("parameter", detail=position)


def fixed(x: Traced) -> Traced:
    """Taken as a constant in derivatives."""
    return _sloped(x)


def derivatives(seeds: Iterable[tuple[Any, Any]], depth: int) -> dict[Traced, Any]:
    """Of the sum of each value times its seed, by the values from outside the loop at `depth` that they are made of."""
    found: dict[Traced, Any] = {}
    order: dict[Traced, None] = {}

    def visit(value: Traced) -> None:
        if value not in order and value.depth >= depth:
            for source, _ in value.slopes:
                visit(source)
            order[value] = None

    for value, seed in seeds:
        if _varies(value):
            visit(value)
            found[value] = found.get(value, 0) + seed
    for value in reversed(order):
        if value.operation != "parameter":
            through = found.pop(value)
            for source, slope in value.slopes:
                found[source] = found.get(source, 0) + through * slope
    return found


def _enter(table: Table) -> tuple[Traced, Any]:
    index = Traced("index", depth=next(_depths))
    return index, table.row(*(_step("column", index, detail=c) for c in range(len(table.row._fields))))


def _leave(loop: Loop) -> list[Traced]:
    """What the loop carries at its end. Its inputs are all the values from outside that it uses."""
    outside, seen = dict.fromkeys(loop.table.span), set()

    def visit(value: Traced) -> None:
        if value.depth < loop.row.depth:
            outside[value] = None
        elif value not in seen:
            seen.add(value)
            for one in value.inputs:
                visit(one)

    for value in [*loop.updates, *(loop.kept[1] if loop.kept else ())]:
        visit(value)
    whole = Traced("loop", tuple(outside), loop, max((one.depth for one in outside), default=0))
    return [_step("result", whole, detail=k) for k in range(len(loop.carried))]


def _sum(table: Table, index: Traced, term: Any, kept: tuple[int, list[Traced]] | None) -> Traced:
    slopes = derivatives([(term, 1)], index.depth)
    sums = [Traced("carried", depth=index.depth) for _ in range(1 + len(slopes))]
    updates = [one + more for one, more in zip(sums, (term, *slopes.values()), strict=True)]
    result, *others = _leave(Loop(table, index, sums, updates, kept))
    return _sloped(result, *zip(slopes, others, strict=True))


def mean(table: Table, term: Callable[[Any], Any]) -> Any:
    """Over rows whose `weight`s add up to one. A term that does not depend on its row needs no loop."""
    index, row = _enter(table)
    value = _traced(term(row))
    return value if value.depth < index.depth else _sum(table, index, row.weight * value, None)


def total(table: Table, term: Callable[[Any], Any], kept_in: int) -> Traced:
    """The sum of each row's `weight` times its term. The terms go into the array at position `kept_in`."""
    index, row = _enter(table)
    value = term(row)
    return _sum(table, index, row.weight * value, (kept_in, [value]))


def scaled_total(table: Table, term: Callable[[Any], tuple[Any, Any]], least: Any, kept_in: int) -> tuple[Any, Any]:
    """As `total`, where each term and the sum are (exponent, factor), for numbers beyond the range of floats.

    The sum's exponent is the largest of the terms' and `least`.
    """
    index, row = _enter(table)
    exponent, factor = term(row)
    share = row.weight * factor
    slopes = derivatives([(share, 1), (exponent, share)], index.depth)
    peak, *sums = (Traced("carried", depth=index.depth) for _ in range(2 + len(slopes)))
    gap = fixed(exponent - least) - peak
    lesser = np.exp(-np.abs(gap))
    old, new = _if_less(0, gap, lesser, 1), _if_less(0, gap, 1, lesser)
    updates = [one * old + more * new for one, more in zip(sums, (share, *slopes.values()), strict=True)]
    carried, kept = [peak, *sums], (kept_in, [exponent, factor])
    top, result, *others = _leave(Loop(table, index, carried, [peak + _most(gap, 0), *updates], kept))
    return fixed(top + least), _sloped(result, *zip(slopes, others, strict=True))


def _is(x: Any, number: float) -> bool:
    return not isinstance(x, Traced) and x == number


def _add(x: Any, y: Any) -> Any:
    return y if _is(x, 0) else x if _is(y, 0) else _sloped(_step("add", x, y), (x, 1), (y, 1))


def _subtract(x: Any, y: Any) -> Any:
    return x if _is(y, 0) else -y if _is(x, 0) else _sloped(_step("subtract", x, y), (x, 1), (y, -1))


def _multiply(x: Any, y: Any) -> Any:
    for one, other in ((x, y), (y, x)):
        if not isinstance(one, Traced) and one in (0, 1, -1):
            return 0.0 if one == 0 else other if one == 1 else _sloped(_step("negative", other), (other, -1))
    return _sloped(_step("multiply", x, y), (x, y), (y, x))


def _divide(x: Any, y: Any) -> Any:
    if not isinstance(y, Traced):
        return x * (1 / y)
    inverse = _step("divide", 1, y)
    return x * _sloped(inverse, (y, -(inverse * inverse)))


def _if_less(a: Any, b: Any, x: Any, y: Any) -> Traced:
    """x where a < b, and otherwise y, as also where either is NaN."""
    slopes = (x, _step("if_less", a, b, 1, 0)), (y, _step("if_less", a, b, 0, 1))
    return _sloped(_step("if_less", a, b, x, y), *slopes)


def _most(x: Any, y: Any) -> Traced:
    return _if_less(x, y, y, x)


def _least(x: Any, y: Any) -> Traced:
    return _if_less(y, x, y, x)


def _sqrt(x: Traced) -> Traced:
    root = _step("sqrt", x)
    return _sloped(root, (x, 0.5 / root))


def _power(x: Any, y: Any) -> Any:
    return x * x if _is(y, 2) else np.exp(y * np.log(x))


@cache
def _series(function: Callable[[Any], Any], degree: int, low: float, high: float) -> Sequence[float]:
    near = np.polynomial.Chebyshev.interpolate(function, degree, (low, high))
    return list(near.convert(kind=np.polynomial.Polynomial).coef)


def _approximate(function: Callable[[Any], Any], degree: int, low: float, high: float, x: Traced) -> Any:
    """A polynomial that is near the function from `low` to `high`. Its even and odd terms are summed side by side."""
    series, square, parts = _series(function, degree, low, high), x * x, [0.0, 0.0]
    for power in range(degree, -1, -1):
        parts[power % 2] = parts[power % 2] * square + series[power]
    return parts[0] + x * parts[1]


def _exp(x: Traced, less: float = 0) -> Traced:
    """As 2ⁿ·(1 + r·exprel(r)) for a small r, which keeps exp(x) − 1 accurate too."""
    y = _least(_most(fixed(x), LOWEST_EXPONENT), -LOWEST_EXPONENT)
    n = _step("round", y / math.log(2))
    r, scale = y - n * math.log(2), _if_less(fixed(x), LOWEST_EXPONENT, 0, _step("power_of_two", n))
    rest = r * _approximate(special.exprel, 7, -0.35, 0.35, r)
    return _sloped(scale * rest + (scale - less), (x, scale * rest + scale))


def _atanh_ratio(square: Any) -> Any:
    return 2 * np.arctanh(np.sqrt(square)) / np.sqrt(square)


def _log(x: Traced) -> Traced:
    """As n·log 2 + 2·atanh(s) for a small s. It is finite at zero."""
    y = _most(fixed(x), math.exp(LOWEST_EXPONENT))
    n = _step("binary_exponent", y * math.sqrt(2))
    power = _step("power_of_two", n)
    s = _step("divide", y - power, y + power)
    return _sloped(n * math.log(2) + s * _approximate(_atanh_ratio, 5, 0, 0.03, s * s), (x, 1 / y))


def _tail_ratio(t: Any) -> Any:
    return special.erfcx((4 / t - 4) / math.sqrt(2)) / (2 * t)


def _ndtr(x: Traced) -> Traced:
    """Accurate relative to the lower tail, and never quite zero."""
    bell, t = np.exp(-0.5 * x * x), _step("divide", 4, 4 + np.abs(x))
    tail = bell * t * _approximate(_tail_ratio, 11, 0.13, 1, t) + math.exp(LOWEST_EXPONENT)
    return _sloped(_if_less(x, 0, tail, 1 - tail), (x, bell / math.sqrt(math.tau)))


def _quantile_ratio(s: Any) -> Any:
    return special.ndtri_exp(-0.5 / s**4) * s**2


def _ndtri(p: Traced) -> Traced:
    q = fixed(p)
    root = np.sqrt(-2 * np.log(_least(q, 1 - q)))
    lower = root * _approximate(_quantile_ratio, 9, 0.2, 0.93, 1 / np.sqrt(root))
    return _sloped(_if_less(q, 0.5, lower, -lower), (p, math.sqrt(math.tau) * np.exp(0.5 * lower * lower)))


_FUNCTIONS: dict[Any, Callable[..., Any]] = {
    np.add: _add,
    np.subtract: _subtract,
    np.multiply: _multiply,
    np.divide: _divide,
    np.negative: lambda x: -1 * x,
    np.power: _power,
    np.sqrt: _sqrt,
    np.absolute: lambda x: _sloped(_step("fabs", x), (x, _step("if_less", x, 0, -1, 1))),
    np.maximum: _most,
    np.minimum: _least,
    np.exp: _exp,
    np.expm1: lambda x: _exp(x, 1),
    np.log: _log,
    np.log1p: lambda x: _log(1 + x),
    special.ndtr: _ndtr,
    special.ndtri: _ndtri,
}
