"""In a checkout, this makes the repository's top level the package `sojourn`, as it is in the wheel."""

from pathlib import Path

__path__ = [str(Path(__file__).parents[1])]
