"""The one sampler for both models, with priors and diagnostics."""
