"""What both samplers share: priors, the adaptive random walk, chains and their diagnostics."""
