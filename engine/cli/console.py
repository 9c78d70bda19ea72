"""Printing where the encoding lacks some characters, as that of a pipe or a file does on Windows."""

import codecs
import io
import sys
import unicodedata

_PLAIN = {"−": "-", "–": "-", "≤": "<=", "≥": ">=", "∞": "inf", "→": "->", "×": "x", "÷": "/", "…": "..."}
_PLAIN |= {"“": '"', "”": '"', "‘": "'", "’": "'"}


def _spelled(character: str) -> str:
    """`λ` as `lambda`. Anything else as its escape, so that two IDs that differ are never printed alike."""
    name = unicodedata.name(character, "")
    if name.startswith("GREEK SMALL LETTER") and len(name.split()) == 4:
        return name.split()[-1].lower().replace("lamda", "lambda")
    return _PLAIN.get(character) or character.encode("ascii", "backslashreplace").decode()


def _spell_out(error: UnicodeError) -> tuple[str, int]:
    if not isinstance(error, UnicodeEncodeError):
        raise error
    return "".join(map(_spelled, error.object[error.start : error.end])), error.end


def print_any_text() -> None:
    """The encoding stays, since whatever reads the output expects it."""
    codecs.register_error("sojourn", _spell_out)
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="sojourn")
