"""The views of one person under a rule."""
