"""The errors that users are meant to read."""

import errno
import logging
import traceback
from collections.abc import Callable, Iterable, Iterator, Sequence
from concurrent.futures import CancelledError
from contextlib import contextmanager
from itertools import islice

DISK_FULL = "The disk is full, so this was not saved. Nothing stored earlier is lost. Free some space and try again."
_NO_ROOM = (errno.ENOSPC, errno.EDQUOT)
_REFUSED = (*_NO_ROOM, errno.EACCES, errno.EPERM, errno.EROFS, errno.EMFILE)


class InputError(Exception):
    """Data or settings that cannot be analysed. The message names the cause and the remedy.

    `fields` are the settings that put it right, as `folds` or `folds=1`; each door words them in its own way. People
    are named apart from the message, so that a report can leave them out.
    """

    def __init__(self, message: str, *fields: str, people: Iterable[object] = ()) -> None:
        super().__init__(message)
        self.message, self.fields, self.people = message, fields, quoted(people)

    def worded(self, spell: Callable[[str, str], str | None] = lambda field, value: None) -> str:
        """`spell` gives a door's name for a field with a value, which may be empty; or None if it has none."""
        hints = [hint for field in self.fields if (hint := spell(*field.partition("=")[::2]))]
        text = f"{self.message.removesuffix('.')} ({' or '.join(hints)})." if hints else self.message
        return f"{text} See person {self.people}." if self.people else text

    def __str__(self) -> str:
        """With the fields as Python's keywords."""
        return self.worded(lambda field, value: f"{field}={value or '…'}")


class UnknownNameError(InputError):
    """A column or a marker that is not there."""

    def __init__(self, message: str, name: str = "") -> None:
        super().__init__(message)
        self.name = name


class DamagedError(InputError):
    """A stored file is missing, or is no longer as it was written."""


class ConvergenceWarning(UserWarning):
    """A result rests on chains that do not yet agree."""


class MisfitWarning(UserWarning):
    """A result rests on a model that fails its checks against the data."""


class SetAsideWarning(UserWarning):
    """Some rows of a table are not part of the cohort that was read from it."""


@contextmanager
def within(place: str) -> Iterator[None]:
    """Begin the message of any error in this block with where it arose."""
    try:
        yield
    except InputError as error:
        error.message = f"{place}: {error.message}"
        raise


def is_disk_full(error: Exception) -> bool:
    return isinstance(error, OSError) and error.errno in _NO_ROOM


def is_refusal(error: Exception) -> bool:
    """Whether the system refused to read or write a file, which is no fault of the file's, and may pass."""
    return isinstance(error, OSError) and error.errno in _REFUSED


@contextmanager
def damaged_if_unreadable(message: str) -> Iterator[None]:
    """For reading what Sojourn wrote. The readers of zip files, tables and arrays each fail in many ways."""
    try:
        yield
    except (InputError, MemoryError):
        raise
    except Exception as error:
        if is_refusal(error):
            raise
        raise DamagedError(message) from None


def explain(error: Exception) -> str:
    """What to tell the user. A fault of ours is logged by its type and place alone: its text might quote a patient."""
    if isinstance(error, InputError):
        return error.worded()
    if is_disk_full(error):
        return DISK_FULL
    if isinstance(error, OSError) and is_refusal(error):
        return f"The system would not let Sojourn use one of its files ({error.strerror}). Try again."
    if isinstance(error, CancelledError):
        return "The Dask scheduler went away while this ran. Try again once it is back."
    if isinstance(error, MemoryError):
        return "This needs more memory than the machine has free. Try fewer people, markers or draws."
    places = "".join(traceback.format_tb(error.__traceback__))
    logging.getLogger("sojourn").error("Unexpected %s\n%s", type(error).__name__, places)
    return f"Sojourn met an unexpected problem ({type(error).__name__}). The log has the details."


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


def find_name(name: str, names: Sequence[str], noun: str) -> str:
    """The one of `names` that is `name`: exactly, or else ignoring case and outer spaces."""
    matches = [name] if name in names else [one for one in names if one.casefold() == name.strip().casefold()]
    if len(matches) != 1:
        choices = f"Choose one of {quoted(names, 20)}." if names else f"No column has the role of a {noun}."
        raise UnknownNameError(f"There is no {noun} “{name}”. {choices}", name)
    return matches[0]
