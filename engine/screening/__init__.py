"""Screening rules, each of which gives a score per visit, and the one evaluator that judges them all."""
