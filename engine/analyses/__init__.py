"""Each analysis once: its settings, the function that runs it, and its result. Every door opens onto these."""
