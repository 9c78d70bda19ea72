"""Sojourn's statistics, storage and analysis commands. Its public names are those of `api`: see docs/python.md."""

from importlib import import_module
from importlib.util import find_spec
from typing import TYPE_CHECKING

__version__ = "0.2.0"

if TYPE_CHECKING:
    from .api import *  # noqa: F403
else:

    def __getattr__(name):
        """They are imported on first use, so that the command line starts quickly."""
        is_ours = name.startswith("_") or find_spec(f"{__name__}.{name}")
        if name != "__all__" and (is_ours or name not in __dir__()):
            raise AttributeError(f"sojourn.engine has no {name!r}")
        return getattr(import_module(".api", __name__), name)

    def __dir__():
        return import_module(".api", __name__).__all__
