"""The topics in which recent search words were found."""

from __future__ import annotations

import hashlib
import threading
from array import array
from collections import OrderedDict
from collections.abc import Sequence
from typing import NamedTuple

_MOST_ENTRIES = 100


class PostMark(NamedTuple):
    """A post's id, and a hash that tells it from another post with that id."""

    id: int
    digest: int


class Matches(NamedTuple):
    """The topics that contained a text when `newest_post` was the last post."""

    newest_post: PostMark
    topic_ids: Sequence[int]


class Key(NamedTuple):
    """A text, and a digest of the topics in which it was looked for, if not in all."""

    text: str
    scope: bytes = b""

    @classmethod
    def within(cls, text: str, topic_ids: set[int]) -> Key:
        return cls(text, hashlib.sha256(array("q", sorted(topic_ids))).digest())


class SearchCache:
    """Keeps the matches of the texts that were searched for last. Threads may share it.

    A post is never changed or deleted, and ids become visible in order. So matches are brought up
    to date by reading only the later posts, whichever process stored them.
    """

    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._matches: OrderedDict[Key, Matches] = OrderedDict()

    def get(self, key: Key) -> Matches | None:
        with self._lock:
            return self._matches.get(key)

    def put(self, key: Key, matches: Matches) -> None:
        with self._lock:
            self._matches[key] = matches
            self._matches.move_to_end(key)
            if len(self._matches) > _MOST_ENTRIES:
                self._matches.popitem(last=False)
