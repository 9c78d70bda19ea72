"""Sojourn's statistics, storage and analysis commands. Nothing in here knows of the dashboard."""

from importlib import import_module
from typing import TYPE_CHECKING, Any

from .base.errors import ConvergenceWarning, InputError

__version__ = "0.1.0"
__all__ = [
    "ConvergenceWarning",
    "InputError",
    "compare",
    "example",
    "fit_multimarker",
    "fit_natural_history",
    "freeze",
    "load",
    "overdiagnosis",
    "screen",
    "threshold",
]

if TYPE_CHECKING:
    from .api import (
        compare,
        example,
        fit_multimarker,
        fit_natural_history,
        freeze,
        load,
        overdiagnosis,
        screen,
        threshold,
    )


def __getattr__(name: str) -> Any:
    """The Python API, imported on first use so that the command line starts quickly."""
    if name not in __all__:
        raise AttributeError(name)
    return getattr(import_module(".api", __name__), name)
