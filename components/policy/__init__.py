"""The views of what screening does to a population."""
