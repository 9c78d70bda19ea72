"""Inoue's natural-history model: hazards, sampler, curves, simulated lives and overdiagnosis."""
