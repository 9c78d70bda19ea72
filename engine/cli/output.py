"""Results on standard output; notes and progress on standard error."""

import json
import math
import sys
from argparse import Namespace
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from ..base.running import Runner, on_all_cores


def note(text: str) -> None:
    print(text, file=sys.stderr)


def show(arguments: Namespace, content: dict[str, Any], *paragraphs: str) -> None:
    """Print `content` as JSON if that was asked for, and otherwise the paragraphs."""
    print(json.dumps(_plain(content)) if arguments.json else "\n\n".join(filter(None, paragraphs)))


def _plain(value: Any) -> Any:
    """JSON has no NaN."""
    if hasattr(value, "_asdict"):
        return _plain(value._asdict())
    if isinstance(value, dict):
        return {key: _plain(item) for key, item in value.items()}
    if isinstance(value, list | tuple):
        return [_plain(item) for item in value]
    return None if isinstance(value, float) and not math.isfinite(value) else value


def table(header: Sequence[str], rows: Iterable[Sequence[object]], text_columns: int = 1) -> str:
    """Columns of text, then of numbers, which are aligned to the right."""
    lines = [[str(cell) for cell in row] for row in (header, *rows)]
    widths = [max(map(len, column)) for column in zip(*lines, strict=True)]
    return "\n".join(
        "  ".join(
            cell.ljust(widths[i]) if i < text_columns else cell.rjust(widths[i]) for i, cell in enumerate(line)
        ).rstrip()
        for line in lines
    )


@contextmanager
def runner(arguments: Namespace, threads: bool = True) -> Iterator[Runner]:
    """Uses the cluster if there is one, or else every core, and says each new stage once."""
    said: set[str] = set()

    def report(stage: str, fraction: float) -> None:
        if stage not in said:
            said.add(stage)
            note(f"{stage}…")

    with on_all_cores(report, threads, arguments.scheduler) as running:
        yield running
