"""Telling one version of the engine's source from another, whatever system it was checked out on."""

import hashlib
from functools import cache
from pathlib import Path

ENGINE = Path(__file__).parents[1]


def _sources(root: Path) -> dict[str, bytes]:
    files = [*root.rglob("*.py"), *root.rglob("*.csv")]
    return {file.relative_to(root).as_posix(): file.read_bytes().replace(b"\r\n", b"\n") for file in files}


def _digest(sources: dict[str, bytes]) -> str:
    return hashlib.sha256(b"".join(sources[name] for name in sorted(sources))).hexdigest()[:16]


@cache
def engine_digest(root: Path = ENGINE) -> str:
    """Of all of it. It shows that two machines run the same Sojourn."""
    return _digest(_sources(root))


@cache
def kernels_digest() -> str:
    """Of every module with kernels, or their constants, in it. It names their cache.

    numba notices only changes to a kernel's own file, so it would serve stale code after a change to a callee.
    """
    others = ("/compiled.py", "/model.py", "/priors.py")
    return _digest(
        {name: text for name, text in _sources(ENGINE).items() if b"compiled import" in text or name.endswith(others)}
    )
