"""A fine quadrature rule over the log slope and the lead time, for one marker of one case.

For a given slope, the log likelihood is a quadratic in the lead between any two visits, so it is known exactly where
the mass lies. Gauss-Legendre nodes go there. The log slopes are evenly spaced, over the range that has any mass.
"""

import math
from typing import NamedTuple

import numpy as np

from ..base.arrays import Floats, Ints
from ..base.compiled import formula, kernel
from . import nodes as n
from .model import BASELINE, BETWEEN, LEAD_MEAN, LEAD_VARIANCE, SLOPE_MEAN, SLOPE_VARIANCE, WITHIN
from .rise import COLUMNS, START, X, Y, fill_pieces, person_level, rise_terms, sums_within

_ORDERS = 16  # of Gauss-Legendre rules: a piece that needs more nodes is cut into panels
_GOLDEN = (5**0.5 - 1) / 2
_SCAN, _MOST_SLOPES = 32, 600  # log slopes: at each zoom, and in a rule
# Further columns of a piece: its length, and A and B as polynomials in the lead beyond its start.
LENGTH, A0, A1, B0, B1, B2, _COLUMNS = range(COLUMNS, COLUMNS + 7)


def _legendre(order: int) -> Floats:
    """Nodes and log weights on (0, 1), padded."""
    nodes, weights = np.polynomial.legendre.leggauss(order)
    return np.pad([(nodes + 1) / 2, np.log(weights / 2)], ((0, 0), (0, _ORDERS - order)))


_LEGENDRE = np.array([_legendre(order) for order in range(1, _ORDERS + 1)])
_NOWHERE = np.empty((n.ROWS, 0), dtype=np.float32)


class Visits(NamedTuple):
    """The cases' visits within the longest lead, by marker and case, latest first."""

    first: Ints  # (markers, cases + 1)
    lags: Floats
    values: Floats  # less the case's mean
    sizes: Floats  # (markers, cases): the number of all their values
    means: Floats


class Series(NamedTuple):
    """One marker in one case."""

    lags: Floats
    values: Floats
    size: float
    mean: float
    phase: float  # of its log slopes, from 0 to 1: if cases' nodes lined up, their errors would add into false modes


@formula
def series_of(visits: Visits, k: int, c: int) -> Series:
    late = slice(visits.first[k, c], visits.first[k, c + 1])
    return Series(visits.lags[late], visits.values[late], visits.sizes[k, c], visits.means[k, c], c * _GOLDEN % 1)


class Spread(NamedTuple):
    """Of a log slope or a lead, over the parameters that a rule must suit."""

    mean: float
    widest: float  # a variance that covers them all
    usual: float
    narrowest: float

    @classmethod
    def of(cls, means: Floats, variances: Floats) -> "Spread":
        return cls(
            means.mean(), (variances + (means - means.mean()) ** 2).max(), float(np.median(variances)), variances.min()
        )


class Reach(NamedTuple):
    """All that a marker's rules must suit."""

    baseline: tuple[float, float, float]  # its mean, and its variances between and within people
    slope: Spread
    lead: Spread
    max_lead: float
    fineness: float  # at 1, a case's integral is good to about four digits

    @classmethod
    def of(cls, thetas: Floats, max_lead: float, fineness: float) -> "Reach":
        own = thetas.T
        baseline = own[BASELINE].mean(), np.median(own[BETWEEN]), np.median(own[WITHIN])
        slope, lead = Spread.of(own[SLOPE_MEAN], own[SLOPE_VARIANCE]), Spread.of(own[LEAD_MEAN], own[LEAD_VARIANCE])
        return cls(baseline, slope, lead, float(max_lead), float(fineness))

    def widened(self) -> "Reach":
        """For a search, which may end far from where it starts."""
        slope, lead = self.slope._replace(widest=self.slope.widest + 0.5), self.lead._replace(widest=self.max_lead**2)
        return self._replace(slope=slope, lead=lead)


def fine_rule(series: Series, reach: Reach) -> tuple[Floats, n.Singles]:
    """An anchor, where the mass is greatest; and all the nodes, less the anchor, so that singles can hold them."""
    pieces, anchor = np.empty((len(series.lags) + 1, _COLUMNS)), np.zeros((n.ROWS, 2))
    span = _survey(series, reach, pieces, anchor)
    nodes = np.empty((n.ROWS, _fill_nodes(series, reach, pieces, span, anchor, _NOWHERE)), dtype=np.float32)
    _fill_nodes(series, reach, pieces, span, anchor, nodes)
    return anchor[:, 0], nodes


@kernel
def _fill_polynomials(series: Series, reach: Reach, pieces: Floats) -> None:
    mean, between, within = reach.baseline
    level, share = person_level(series.size, series.size * series.mean, mean, between, within)
    fill_pieces(series.lags, series.values, pieces)
    for m in range(len(pieces)):
        piece, own = pieces[m], (level - series.mean, share)
        piece[LENGTH] = (series.lags[m] if m < len(series.lags) else reach.max_lead) - piece[START]
        piece[A0], piece[B0] = rise_terms(sums_within(pieces, m, 0.0), own, within)
        piece[A1], piece[B2] = rise_terms((float(m), float(m), piece[Y]), own, within)
        piece[B1] = 2 * piece[X] * (1 - share * m) / within


@kernel
def _parabola(pieces: Floats, m: int, reach: Reach, g: float, slope: float) -> tuple[float, float, float, float]:
    """The rough log integrand in a piece: its greatest height and where that is; and its centre and curvature."""
    lead, off = reach.lead, pieces[m, START] - reach.lead.mean
    curvature = slope * slope * pieces[m, B2] + 1 / lead.widest
    linear = slope * (pieces[m, A1] - slope * pieces[m, B1] / 2) - off / lead.widest
    first = slope * (pieces[m, A0] - slope * pieces[m, B0] / 2)
    first -= (off * off / lead.widest + (g - reach.slope.mean) ** 2 / reach.slope.widest) / 2
    centre = linear / curvature
    best = min(max(centre, 0.0), pieces[m, LENGTH])
    return first + best * (linear - best * curvature / 2), best, centre, curvature


@kernel
def _describe(series: Series, pieces: Floats, m: int, g: float, slope: float, further: float, node: Floats) -> None:
    """Fill in a node, all but its weight."""
    (x, xx, xy), lead = sums_within(pieces, m, further), pieces[m, START] + further
    shift = slope * x / series.size
    inner = slope * (xy - slope * xx / 2) + series.size * shift * shift / 2
    node[n.LOG_SLOPE], node[n.LOG_SLOPE_SQUARED], node[n.LEAD], node[n.LEAD_SQUARED] = g, g * g, lead, lead * lead
    node[n.INNER_GAIN], node[n.MEAN_GAIN], node[n.SHIFT] = inner, shift * (series.mean - shift / 2), shift
    node[n.PER_VALUE] = 1 / series.size


@kernel
def _best_gain(pieces: Floats) -> float:
    """About the greatest log likelihood ratio of any rise. The greater it is, the sharper is the likelihood."""
    gain = 0.0
    for piece in pieces[1:]:
        for further in (0.0, piece[LENGTH] / 2, piece[LENGTH]):
            a, b = piece[A0] + further * piece[A1], piece[B0] + further * (piece[B1] + further * piece[B2])
            gain = max(gain, a * a / (2 * b)) if a > 0 and b > 0 else gain
    return gain


@kernel
def _survey(series: Series, reach: Reach, pieces: Floats, anchor: Floats) -> tuple[float, float, int, float]:
    """Zoom in on the log slopes that matter. Returns their range and number, and the least height that counts."""
    _fill_polynomials(series, reach, pieces)
    depth, gain, spread = 6 + 5 * reach.fineness, _best_gain(pieces), reach.slope
    half = min(math.sqrt(2 * spread.widest * (2 * depth + gain)), 30.0)
    low, high, at_anchor = spread.mean - half, spread.mean + half, -np.inf
    for _ in range(12):
        step, first, last, peak = (high - low) / _SCAN, high, low, -np.inf
        for again in range(2):  # first for the peak, then for all that comes near it
            for i in range(_SCAN + 1):
                g = low + i * step
                slope = math.exp(g)
                for m in range(len(pieces)):
                    height, best, _centre, _curvature = _parabola(pieces, m, reach, g, slope)
                    peak = max(peak, height)
                    usual = height - (g - spread.mean) ** 2 * (1 / spread.usual - 1 / spread.widest) / 2
                    if usual > at_anchor:
                        at_anchor = usual
                        _describe(series, pieces, m, g, slope, best, anchor[:, 0])
                    if again and height > peak - depth:
                        first, last = min(first, g), max(last, g)
        low, high = first - step, last + step
        if high - low > step * _SCAN / 3:
            break
    spacing = min(1.3 * math.sqrt(spread.narrowest), 2 / (3 + math.sqrt(2 * gain))) / reach.fineness
    return low, high, int(min((high - low) / spacing + 4, _MOST_SLOPES * reach.fineness)), peak - depth


@kernel
def _fill_nodes(
    series: Series,
    reach: Reach,
    pieces: Floats,
    span: tuple[float, float, int, float],
    anchor: Floats,
    nodes: n.Singles,
) -> int:
    """Returns the number of nodes. Given no room, it only counts them."""
    low, high, slopes, floor = span
    step, count, node = (high - low) / slopes, 0, anchor[:, 1]
    for i in range(slopes):
        g = low + (i + series.phase) * step
        slope = math.exp(g)
        for m in range(len(pieces)):
            height, best, centre, curvature = _parabola(pieces, m, reach, g, slope)
            if not (height > floor and pieces[m, LENGTH] > 0):
                continue
            radius = math.sqrt((best - centre) ** 2 + 2 * (height - floor) / curvature)
            start, stop = max(centre - radius, 0.0), min(centre + radius, pieces[m, LENGTH])
            sds = (stop - start) * math.sqrt(curvature + 1 / reach.lead.narrowest)
            fall = (stop - start) * curvature * abs(best - centre)
            wanted = int(min(1.7 + reach.fineness * (sds + math.sqrt(fall)), 200.0))
            panels = 1 + (wanted - 1) // _ORDERS
            order, width = -(-wanted // panels), (stop - start) / panels
            if nodes.shape[1]:
                log_area = math.log(step * width)
                for j in range(panels * order):
                    further = start + width * (j // order + _LEGENDRE[order - 1, 0, j % order])
                    _describe(series, pieces, m, g, slope, further, node)
                    for row in range(n.LOG_SLOPE, n.PER_VALUE):
                        nodes[row, count + j] = node[row] - anchor[row, 0]
                    nodes[n.LOG_WEIGHT, count + j] = log_area + _LEGENDRE[order - 1, 1, j % order]
                    nodes[n.PER_VALUE, count + j] = node[n.PER_VALUE]
            count += panels * order
    return count
