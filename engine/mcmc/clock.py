"""The CPU time of a task, without what numba spends on compiling or loading kernels."""

import threading
import time
from collections.abc import Callable
from typing import Any, TypeVar

from numba.core import event

Result = TypeVar("Result")


class _Compiling(event.Listener, threading.local):
    """Each thread's CPU seconds under the compiler's lock, which nests."""

    depth, seconds = 0, 0.0

    def on_start(self, _: event.Event) -> None:
        self.seconds -= 0 if self.depth else time.thread_time()
        self.depth += 1

    def on_end(self, _: event.Event) -> None:
        self.depth -= 1
        self.seconds += 0 if self.depth else time.thread_time()


_COMPILING = _Compiling()
event.register("numba:compiler_lock", _COMPILING)


def timed(task: Callable[..., Result], *arguments: Any) -> tuple[Result, float]:
    began = time.thread_time() - _COMPILING.seconds
    result = task(*arguments)
    return result, time.thread_time() - _COMPILING.seconds - began
