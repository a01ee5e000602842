"""Events, and a way to put very many of them in order."""

from __future__ import annotations

import heapq
import marshal
import zlib
from collections.abc import Iterable, Iterator
from datetime import datetime
from operator import attrgetter
from typing import NamedTuple

_SORTED_AT_ONCE = 10_000
_PACKED_AT_ONCE = 100
_TIME = attrgetter("at")


class Event(NamedTuple):
    """One entry of a task's history. The note of `done` and `cancelled` is the result."""

    at: datetime
    agent_id: str
    task_id: str
    title: str
    event: str
    note: str


class Timeline:
    """Gives its events oldest first. All but the last few are held compressed, in sorted runs."""

    def __init__(self) -> None:
        self._runs: list[list[bytes]] = []
        self._loose: list[Event] = []

    def extend(self, events: Iterable[Event]) -> None:
        self._loose += events
        if len(self._loose) >= _SORTED_AT_ONCE:
            self._runs.append(list(_packed(sorted(self._loose, key=_TIME))))
            self._loose = []

    def __bool__(self) -> bool:
        return bool(self._runs or self._loose)

    def __iter__(self) -> Iterator[Event]:
        return heapq.merge(*map(_unpacked, self._runs), sorted(self._loose, key=_TIME), key=_TIME)


def _packed(events: list[Event]) -> Iterator[bytes]:
    for first in range(0, len(events), _PACKED_AT_ONCE):
        batch = events[first : first + _PACKED_AT_ONCE]
        yield zlib.compress(marshal.dumps([(e.at.isoformat(), *e[1:]) for e in batch]))


def _unpacked(run: list[bytes]) -> Iterator[Event]:
    for batch in run:
        for at, *texts in marshal.loads(zlib.decompress(batch)):
            yield Event(datetime.fromisoformat(at), *texts)
