"""Tayob's multi-marker changepoint model: its priors, sampler, score and simulator."""
