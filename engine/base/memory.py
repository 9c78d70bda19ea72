"""A bounded memory of what is slow to load or compute."""

import threading
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field, replace
from typing import Any, TypeVar, cast

from cachetools import LRUCache

Value = TypeVar("Value")
Key = tuple[Hashable, ...]
_LEAST_BYTES = 1_000_000


@dataclass(frozen=True, eq=False)
class Memory:
    """Threads that want the same thing at once share the work."""

    kept: LRUCache[Key, tuple[Any, int]]
    scope: Key = ()  # begins each of its keys
    computing: dict[Key, threading.Lock] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)

    @classmethod
    def holding(cls, most_bytes: int) -> "Memory":
        return cls(LRUCache(most_bytes, getsizeof=lambda kept: kept[1]))

    def within(self, *scope: Hashable) -> "Memory":
        """A corner of this memory, which shares its room."""
        return replace(self, scope=(*self.scope, *scope))

    def remember(self, key: Key, compute: Callable[[], Value], size: Callable[[Value], int] = lambda _: 0) -> Value:
        key = (*self.scope, *key)
        with self.lock:
            turn = self.computing.setdefault(key, threading.Lock())
        try:
            with turn:
                with self.lock:
                    kept = self.kept.get(key)
                if kept is None:
                    value = compute()
                    kept = value, min(max(size(value), _LEAST_BYTES), int(self.kept.maxsize) // 4)
                    with self.lock:
                        self.kept[key] = kept
                return cast(Value, kept[0])
        finally:
            with self.lock:
                self.computing.pop(key, None)

    def forget(self) -> None:
        with self.lock:
            for key in [key for key in self.kept if key[: len(self.scope)] == self.scope]:
                del self.kept[key]
