"""One person's line given their values, in a disease whose b₁ and b₂ are each cut at zero. No fit has that cut."""

import numpy as np
from scipy import special

from ..base.arrays import Floats
from . import hazards as h
from .lives import normal_above


def cut_lines_at(theta: Floats, times: Floats, values: Floats, onsets: Floats, noise: Floats) -> Floats:
    """The log weight against no onset, the level at onset and the growth after it: (3, onsets, nodes of noise).

    Uncut, (b₁, b₂, b₀) is normal given the values. Each is taken in turn given those before it, above its cut, and the
    weight keeps the chance of being there.
    """
    prior_mean = theta[[h.SLOPE_MEAN, h.EXTRA_MEAN, h.INTERCEPT_MEAN]]
    prior_sd, noise_sd = theta[[h.SLOPE_SD, h.EXTRA_SD, h.INTERCEPT_SD]], theta[h.NOISE_SD]
    since = np.maximum(times - np.r_[onsets, np.inf][:, None], 0)
    design = np.stack(np.broadcast_arrays(times, since, 1.0), axis=-1) / noise_sd
    residual = values / noise_sd - design @ prior_mean
    covariance = np.linalg.inv(np.diag(prior_sd**-2) + design.transpose(0, 2, 1) @ design)
    pull = np.einsum("otb,ot->ob", design, residual)
    shift = np.einsum("oab,ob->oa", covariance, pull)
    evidence = ((pull * shift).sum(axis=1) - (residual**2).sum(axis=1) + np.linalg.slogdet(covariance)[1]) / 2

    mean, factor = (prior_mean + shift).T[..., None], np.linalg.cholesky(covariance).transpose(1, 2, 0)[..., None]
    slope = normal_above(0, mean[0], factor[0, 0], special.ndtr(noise[:, 1]))
    slope_z = (slope - mean[0]) / factor[0, 0]
    extra_mean = mean[1] + factor[1, 0] * slope_z
    extra = normal_above(0, extra_mean, factor[1, 1], noise[:, 2])
    extra_z = (extra - extra_mean) / factor[1, 1]
    intercept = mean[2] + factor[2, 0] * slope_z + factor[2, 1] * extra_z + factor[2, 2] * noise[:, 0]
    weight = evidence[:, None] + special.log_ndtr(mean[0] / factor[0, 0]) + special.log_ndtr(extra_mean / factor[1, 1])
    return np.stack([weight[:-1] - weight[-1], intercept[:-1] + slope[:-1] * onsets[:, None], (slope + extra)[:-1]])
