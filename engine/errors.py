"""The errors that users are meant to read."""

from collections.abc import Iterable
from itertools import islice


class InputError(Exception):
    """Data or settings that cannot be analysed. The message names the cause and the remedy."""


def some(items: Iterable[object], most: int = 5) -> str:
    """The first few items as a phrase: `3, 4 and 9`, or `3, 4, 9, 10, 12 and others`."""
    names = [str(item) for item in islice(items, most + 1)]
    if len(names) > most:
        names[-1] = "others"
    return " and ".join([", ".join(names[:-1]), names[-1]]) if len(names) > 1 else "".join(names)


def quoted(items: Iterable[object], most: int = 5) -> str:
    """`some`, for text from a user's file."""
    return some((f"“{str(item)[:60]}”" for item in items), most)


def counted(number: int, one: str, many: str = "") -> str:
    """`1 visit`, `2,000 visits`."""
    return f"{number:,} {one if number == 1 else many or one + 's'}"
