"""Sojourn's statistics, storage and analysis commands. Nothing in here knows of the dashboard."""

__version__ = "0.1.0"
