"""Figures of one parameter's draws, shaped (chains, draws)."""

import numpy as np
import scipy  # its slow parts load on first use

from ..base.arrays import Floats
from ..mcmc.coordinates import log_prior_density
from ..mcmc.priors import LOWEST, PRIOR_SHARES, Parameter
from .base import BLUE, GREY, SERIES, Figure, axis, faint, graph, line

MOST_POINTS = 500  # of each chain's trace
RANK_BINS = 20


def traces(draws: Floats, id: str) -> Figure:
    kept = np.arange(0, draws.shape[1], -(-draws.shape[1] // MOST_POINTS))
    lines = [line(kept + 1, chain[kept], "", faint(SERIES[c % 4], 0.7), width=1) for c, chain in enumerate(draws)]
    return graph(id, lines, axis("Draw", hoverformat="d"), axis(), 190)


def ranks(draws: Floats, id: str) -> Figure:
    """Where each chain's draws rank among all draws. Chains that agree are all flat."""
    rank = draws.argsort(axis=None).argsort().reshape(draws.shape) / draws.size
    edges, lines = np.linspace(0, 1, RANK_BINS + 1), []
    for c, chain in enumerate(rank):
        share = np.histogram(chain, edges, density=True)[0]
        lines.append(line(edges, np.r_[share, share[-1]], "", SERIES[c % 4], width=1.5, shape="hv"))
    return graph(id, lines, axis("Rank among all draws", tickformat=".0%"), axis(rangemode="tozero"), 190)


def prior_and_posterior(parameter: Parameter, draws: Floats, weights: Floats, id: str) -> Figure:
    """`weights` tilt the prior, at PRIOR_SHARES, where it is held in order with another."""
    low, high = np.quantile(draws, [0.002, 0.995])
    margin = 0.35 * (high - low) or 1e-6
    edges = np.linspace(
        max(low - margin, LOWEST[parameter.support]),
        min(high + margin, 1 if parameter.support == "unit" else np.inf),
        101,
    )
    grid, width = (edges[1:] + edges[:-1]) / 2, edges[1] - edges[0]
    density = np.histogram(draws, edges)[0] / (draws.size * width)
    smooth = scipy.ndimage.gaussian_filter1d(density, max(1, 0.2 * (high - low) * draws.size**-0.2 / width))
    lines = [line(grid, smooth, "", BLUE, width=2, fill="tozeroy", fillcolor=faint(BLUE))]
    if parameter.prior.is_proper:
        tilt = np.interp(grid, parameter.quantile(PRIOR_SHARES), weights / weights.mean())
        lines.append(line(grid, tilt * np.exp(log_prior_density(parameter, grid)), "", GREY, "dash", 2))
    y = axis(showticklabels=False, showgrid=False, showline=False, range=[0, 1.3 * smooth.max()])
    return graph(id, lines, axis(nticks=4, showgrid=False), y, 140)
