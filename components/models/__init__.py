"""What the pages of the two Bayesian models are made of."""
