"""Timings, as Markdown tables for docs/performance.md. Run `make bench`, or `make bench ARGS=pages`."""
