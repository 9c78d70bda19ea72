"""Simulations whose truth is known: the lessons, and the replication of the two papers."""
