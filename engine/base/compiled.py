"""The one way in which a function becomes a numba kernel."""

from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, TypeVar, cast

import numba
from numba.core.caching import FunctionCache, UserProvidedCacheLocator
from numba.core.runtime.nrt import rtsys
from numba.extending import register_jitable
from platformdirs import user_cache_path

from .source import kernels_digest

Function = TypeVar("Function", bound=Callable[..., object])

# Kernels release the GIL, and divide by zero as numpy does. With numba's runtime off they cannot allocate, and in
# return they pass arrays to each other without counting references.
_OPTIONS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "_nrt": False}
_LOCATORS = f"{__name__}.Locator,InTreeCacheLocator,UserWideCacheLocator"  # the first that can write


class Locator(UserProvidedCacheLocator):
    """By package, and not by path, so that a checkout and a wheel of the same source share their kernels."""

    @classmethod
    def get_suitable_cache_subpath(cls, py_file: str) -> str:
        return Path(py_file).parent.name


class _Cache(FunctionCache):
    """A damaged entry or a full disk costs a compile, and no more."""

    def load_overload(self, sig: Any, target_context: Any) -> Any:
        """numba's own first imports all that compiling needs, which takes longer than a small fit."""
        try:
            rtsys.initialize(target_context)
            return self._load_overload(sig, target_context)  # type: ignore[no-untyped-call]
        except Exception:  # a cut pickle fails in many ways
            with suppress(OSError):
                self.flush()  # type: ignore[no-untyped-call]
            return None

    def save_overload(self, sig: Any, data: Any) -> None:
        with suppress(OSError):
            super().save_overload(sig, data)  # type: ignore[no-untyped-call]


def cache_folder() -> Path:
    """With an author, Windows would put the cache, which holds pickles, inside the data folder."""
    return user_cache_path("sojourn", appauthor=False) / "kernels" / kernels_digest()


def kernel(function: Function, **options: Any) -> Function:
    """Compile on first use, and cache on disk where it can. Other programs' use of numba is left as it was."""
    compiled = numba.njit(**_OPTIONS, **options)(function)
    settings, ours = vars(numba.config), {"CACHE_DIR": str(cache_folder()), "CACHE_LOCATOR_CLASSES": _LOCATORS}
    before = {name: settings[name] for name in ours}
    settings.update(ours)
    with suppress(RuntimeError):  # no locator can write
        compiled._cache = _Cache(function)  # type: ignore[no-untyped-call]
    settings.update(before)
    return cast(Function, compiled)


def vector_kernel(function: Function) -> Function:
    """A kernel that may add up in any order, which lets its loops work on several numbers at once."""
    return kernel(function, fastmath={"reassoc", "contract", "nsz", "arcp"})


def formula(function: Function) -> Function:
    """A function that kernels call on numbers, and that Python calls on whole arrays with nothing to compile."""
    return register_jitable(error_model="numpy")(function)
