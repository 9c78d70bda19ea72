"""A bounded memory of what is slow to load or compute."""

import functools
import threading
import time
from collections import OrderedDict
from collections.abc import Callable, Hashable
from contextlib import nullcontext
from dataclasses import dataclass, field, replace
from itertools import islice
from typing import Any, TypeVar, cast

import numpy as np
import pandas as pd

from .record import Record

Value = TypeVar("Value")
Owner = TypeVar("Owner")
Key = tuple[Hashable, ...]
_LEAST_BYTES = 100_000  # for any one thing, which bounds their number
_OBJECT_BYTES = 40  # roughly, for a number or a short text that Python holds
_REST, _LONGEST_REST = 30, 1  # between weighings: times as long as the last one took; and seconds
_PATIENCE = 0.2  # seconds
_IN_HAND = 500  # things that may still be growing, though last asked for before the last weighing
_SMALL = {int, float, bool, type(None)}


@dataclass(eq=False)
class _Thing:
    value: Any
    number: int  # in the order of their making, so that it comes after what it is made from
    bytes: int = _LEAST_BYTES


@dataclass(eq=False)
class _Room:
    most_bytes: int
    kept: OrderedDict[Key, _Thing] = field(default_factory=OrderedDict)  # the last used last
    computing: dict[Key, threading.Lock] = field(default_factory=dict)
    lock: threading.Lock = field(default_factory=threading.Lock)
    made: int = 0
    uses: int = 0  # since the last weighing
    next_weighing: float = 0


@dataclass(frozen=True, eq=False)
class Memory:
    """Threads that want the same thing at once share the work."""

    room: _Room
    scope: Key = ()  # begins each of its keys
    check: Callable[[], None] = lambda: None  # before each use; it calls the caller's work off by raising

    @classmethod
    def holding(cls, most_bytes: int, check: Callable[[], None] = lambda: None) -> "Memory":
        return cls(_Room(most_bytes), (), check)

    @classmethod
    def brief(cls) -> "Memory":
        """For what is soon thrown away whole, and not worth weighing."""
        return cls(_Room(0, next_weighing=float("inf")))

    def within(self, *scope: Hashable) -> "Memory":
        """A corner of this memory, which shares its room."""
        return replace(self, scope=(*self.scope, *scope))

    def remember(self, key: Key, compute: Callable[[], Value]) -> Value:
        own, key, room = key, (*self.scope, *key), self.room
        self.check()
        with room.lock:
            room.uses += 1
            if key in room.kept:
                room.kept.move_to_end(key)
                return cast(Value, room.kept[key].value)
            turn = room.computing.setdefault(key, threading.Lock())
        while not turn.acquire(timeout=_PATIENCE):  # work that is called off need not wait for its turn
            self.check()
        try:
            if thing := room.kept.get(key):  # made meanwhile
                return cast(Value, thing.value)
            self.check()
            return self.keep(own, compute())
        finally:
            with room.lock:
                room.computing.pop(key, None)
            turn.release()

    def keep(self, key: Key, value: Value) -> Value:
        with (room := self.room).lock:
            room.made, room.uses = room.made + 1, room.uses + 1
            room.kept[*self.scope, *key] = _Thing(value, room.made)
        if time.monotonic() >= room.next_weighing:
            self.trim()
        return value

    def __contains__(self, key: Key) -> bool:
        return (*self.scope, *key) in self.room.kept

    def trim(self) -> None:
        """Keep the last used things that fit, and always one. Many grow with use, so the latest are weighed anew."""
        room, began, seen = self.room, time.thread_time(), set[int]()
        with room.lock:
            latest = list(islice(reversed(room.kept.values()), room.uses + _IN_HAND))
            room.next_weighing, room.uses = float("inf"), 0
        try:
            for thing in sorted(latest, key=lambda thing: thing.number):
                thing.bytes = max(bytes_of(thing.value, seen), _LEAST_BYTES)
            with room.lock:
                excess = sum(thing.bytes for thing in room.kept.values()) - room.most_bytes
                while excess > 0 and len(room.kept) > 1:
                    excess -= room.kept.popitem(last=False)[1].bytes
        finally:
            room.next_weighing = time.monotonic() + min(_REST * (time.thread_time() - began), _LONGEST_REST)

    def forget(self) -> None:
        with self.room.lock:
            for key in [key for key in self.room.kept if key[: len(self.scope)] == self.scope]:
                del self.room.kept[key]


class cached_property(functools.cached_property[Value]):
    """As from Python 3.12. Before that, a thread that works one out holds up those of all other objects."""

    def __init__(self, method: Callable[[Any], Value]) -> None:
        super().__init__(method)
        self.lock = nullcontext()


def keeps(most: int) -> Callable[[Callable[[Owner, float], Value]], Callable[[Owner, float], Value]]:
    """For a method of one number. Its object keeps so many answers, and then begins again."""

    def decorate(method: Callable[[Owner, float], Value]) -> Callable[[Owner, float], Value]:
        name = f"_kept_{method.__name__}"

        @functools.wraps(method)
        def keeping(owner: Owner, number: float) -> Value:
            kept = vars(owner).get(name, {})
            if number not in kept:
                answer = method(owner, number)
                kept = vars(owner)[name] = (kept if len(kept) < most else {}) | {number: answer}
            return cast(Value, kept[number])

        return keeping

    return decorate


def bytes_of(value: object, seen: set[int]) -> int:
    """Of the arrays, tables and texts that it holds, less those that are `seen` already. Records are small."""
    total, waiting = 0, [value]
    while waiting:
        if type(one := waiting.pop()) in _SMALL or id(one) in seen:
            continue
        seen.add(id(one))
        if isinstance(one, np.ndarray):
            if isinstance(one.base, np.ndarray):
                waiting.append(one.base)
            else:
                total += one.nbytes + one.size * _OBJECT_BYTES * one.dtype.hasobject
        elif isinstance(one, bytes | str):
            total += len(one)
        elif isinstance(one, tuple | list):
            waiting += one
        elif isinstance(one, dict):
            waiting += list(one.values())
        elif isinstance(one, pd.DataFrame):
            total += len(one) * sum(8 if kind.kind != "O" else _OBJECT_BYTES for kind in one.dtypes)
        elif type(one).__module__.startswith("sojourn.") and not isinstance(one, Memory | Record):
            waiting += list(getattr(one, "__dict__", {}).values())
    return total
