"""Sojourn: find cancer early from repeated blood markers. The wheel installs this file as `sojourn/__init__.py`."""

import sys
from pathlib import Path


def main() -> None:
    """Run the `sojourn` command. The app imports `engine` and `pages` by their plain names, as in a checkout."""
    sys.path.insert(0, str(Path(__file__).parent))
    import app

    app.main()
