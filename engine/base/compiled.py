"""The one way in which a function becomes a numba kernel."""

import hashlib
from collections.abc import Callable
from functools import cache
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import UserProvidedCacheLocator
from numba.extending import register_jitable
from platformdirs import user_cache_path

Function = TypeVar("Function", bound=Callable[..., object])

# Kernels release the GIL, and divide by zero as numpy does. With numba's runtime off they cannot allocate, and in
# return they pass arrays to each other without counting references.
_OPTIONS: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}
_LOCATORS = f"{__name__}.Locator,InTreeCacheLocator,UserWideCacheLocator"  # the first that can write


@cache
def source_digest() -> str:
    """Of every module with kernels in it. It names their cache, and shows that two machines run the same samplers.

    numba notices only changes to a kernel's own file, so it would serve stale code after a change to a callee.
    """
    digest = hashlib.sha256()
    for path in sorted(Path(__file__).parents[1].rglob("*.py")):
        source = path.read_bytes()
        if b"compiled import" in source or path.name in ("model.py", "priors.py"):  # those two hold kernels' constants
            digest.update(source)
    return digest.hexdigest()[:16]


class Locator(UserProvidedCacheLocator):
    """By package, and not by path, so that a checkout and a wheel of the same source share their kernels."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return Path(py_file).parent.name


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use and cache on disk. Other programs' use of numba is left as it was."""
    folder = user_cache_path("sojourn") / "kernels" / source_digest()
    settings, ours = vars(numba.config), {"CACHE_DIR": str(folder), "CACHE_LOCATOR_CLASSES": _LOCATORS}
    before = {name: settings[name] for name in ours}
    settings.update(ours)
    try:
        return cast(Function, numba.njit(**_OPTIONS, **options)(function))
    finally:
        settings.update(before)


def vector_kernel(function: Function) -> Function:
    """A kernel that may add up in any order, which lets its loops work on several numbers at once."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def formula(function: Function) -> Function:
    """A function that kernels call on numbers, and that Python calls on whole arrays with nothing to compile."""
    return register_jitable(error_model="numpy")(function)
