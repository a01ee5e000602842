"""Finding the topics that contain a word or a phrase, by whichever way reads the fewest posts."""

from __future__ import annotations

import random
from array import array
from collections.abc import Callable, Sequence
from functools import cached_property

from sqlalchemy import ColumnElement, Connection, Select, func, select

from agent_todo_daemon.forum.storage.id_lists import fetch_ids, is_among
from agent_todo_daemon.forum.storage.schema import search_posts, topics
from agent_todo_daemon.forum.storage.search_cache import Key, Matches, PostMark, SearchCache
from agent_todo_daemon.forum.storage.search_index import grams_in, posts_with

_SAMPLE_SIZE = 100
_POSTS_IN_A_TOPIC = 10

# These are shares of all posts.
_RARE = 0.02  # Below this, the index answers at once.
_FEW = 0.04  # Reading more than this for some topics saves little over a search of all.
_FREQUENT = 0.2  # Above this, reading every post in order is quicker than the index.
_COMMON = 0.5  # Above this, reading each topic up to the text's first use is quicker still.
_NEARLY_ALL = 0.9  # A gram this frequent rules out too little to be worth looking up.

_NEWEST_POST_ID = select(func.max(search_posts.c.id)).scalar_subquery()


def has_text(text: str) -> ColumnElement[bool]:
    return search_posts.c.folded.contains(text, autoescape=True)


class TextFinder:
    """Finds texts for one search. Its estimates choose the way, and never change the result."""

    def __init__(self, connection: Connection, cache: SearchCache) -> None:
        self._connection = connection
        self._cache = cache

    def cost(self, text: str) -> float:
        """Estimate the share of all posts that the index leaves to be read."""
        return 0 if self._cache.get(Key(text)) else self._share_with(*grams_in(text))

    def is_quick(self, text: str) -> bool:
        return self.cost(text) < _RARE

    def topics_with(self, text: str, among: set[int] | None) -> set[int]:
        """`among` limits the answer to those topics."""
        if among is not None and self._are_few(among, text):
            query = _by_topic(text).where(is_among(self._connection, topics.c.id, among))
            found = self._cached(Key.within(text, among), lambda: query)
        else:
            found = self._cached(Key(text), lambda: self._quickest_query(text))
        return found if among is None else among & found

    def _are_few(self, topic_ids: set[int], text: str) -> bool:
        """Say whether reading just these topics is much quicker than searching the forum."""
        if not (cost := self.cost(text)):
            return False
        posts_to_read = len(topic_ids) / max(self._share_with(text), 1 / _POSTS_IN_A_TOPIC)
        return posts_to_read < min(cost, _FEW) * self._newest_post.id

    def _quickest_query(self, text: str) -> Select[int]:
        if self._share_with(text) > _COMMON:
            # In order of age, the topics' first posts are read as they lie on disk.
            return _by_topic(text).order_by(topics.c.created_at)
        grams = [gram for gram in grams_in(text) if self._share_with(gram) < _NEARLY_ALL]
        if grams and self._share_with(*grams) < _FREQUENT:
            return _by_post(text).select_from(posts_with(self._connection, grams))
        return _by_post(text)

    def _cached(self, key: Key, first_search: Callable[[], Select[int]]) -> set[int]:
        # Read before the search, so that a post stored during it is not skipped next time.
        newest = self._newest_post
        known = self._cache.get(key)
        if known and known.newest_post == newest:
            self._cache.put(key, known)
            return set(known.topic_ids)
        # After a backup is restored, the post that was the newest is gone or is another.
        if known and known.newest_post == self._mark_of(known.newest_post.id):
            later = _by_post(key.text).where(search_posts.c.id > known.newest_post.id)
            found = {*known.topic_ids, *fetch_ids(self._connection, later)}
        else:
            found = set(fetch_ids(self._connection, first_search()))
        self._cache.put(key, Matches(newest, array("q", found)))
        return found

    def _share_with(self, *texts: str) -> float:
        having = self._sample
        for text in texts:
            having = [post for post in having if text in post]
        return len(having) / max(len(self._sample), 1)

    @cached_property
    def _sample(self) -> Sequence[str]:
        last_id = self._newest_post.id
        ids = random.Random(0).sample(range(1, last_id + 1), min(last_id, _SAMPLE_SIZE))
        is_drawn = is_among(self._connection, search_posts.c.id, ids)
        return self._connection.scalars(select(search_posts.c.folded).where(is_drawn)).all()

    @cached_property
    def _newest_post(self) -> PostMark:
        return self._mark_of(_NEWEST_POST_ID)

    def _mark_of(self, post_id: int | ColumnElement[int]) -> PostMark:
        post = self._connection.execute(select(search_posts).filter_by(id=post_id)).first()
        return PostMark(post.id, hash(tuple(post))) if post else PostMark(0, 0)


def _by_post(text: str) -> Select[int]:
    """Select the topic of each post that has the text."""
    return select(search_posts.c.topic_id).where(has_text(text))


def _by_topic(text: str) -> Select[int]:
    """Select the topics that have the text, reading each only up to its first use."""
    # PostgreSQL would turn an EXISTS into a reading of every post.
    first_use = _by_post(text).where(search_posts.c.topic_id == topics.c.id).limit(1)
    return select(topics.c.id).where(first_use.scalar_subquery().is_not(None))
