"""Sojourn: find cancer early from repeated blood markers. The wheel installs this file as `sojourn/__init__.py`."""

import sys
from pathlib import Path


def _use_plain_names() -> None:
    """The app imports `engine` and `pages` by their plain names, as in a checkout."""
    sys.path.insert(0, str(Path(__file__).parent))


def main() -> None:
    """Run the `sojourn` command."""
    _use_plain_names()
    import app

    app.main()


def dask_setup(_server: object) -> None:
    """Called by Dask's `--preload sojourn`, so that its scheduler and workers can run the command's tasks."""
    _use_plain_names()
