"""A search as conditions on topics, and the post in each topic that fits it best."""

from __future__ import annotations

import random

from sqlalchemy import ColumnElement, Connection, Table, case, func, literal, or_, select

from agent_todo_daemon.forum.query import AUTHOR, TAG, search_terms
from agent_todo_daemon.forum.rules import fold
from agent_todo_daemon.forum.storage.schema import members, search_posts, tags, topic_tags, topics
from agent_todo_daemon.forum.storage.search_index import may_contain

# A word in over a third of all posts is found sooner by reading each topic up to its first
# use than by visiting every post that the index names.
_SAMPLE_SIZE = 100
_COMMON_SHARE = 1 / 3


class Search:
    """One search of the forum.

    A topic must meet all of `conditions`. `texts` are the words and phrases to find in posts.

    With `names_too`, a plain word also finds the topics that have it as a tag or as an author.
    """

    def __init__(self, connection: Connection, query: str, names_too: bool = False) -> None:
        self._connection = connection
        self._author_ids: list[int] = []
        self.conditions: list[ColumnElement[bool]] = []
        self.texts: list[str] = []
        for term in search_terms(query):
            ways = []
            if term.field == TAG or (names_too and not term.field):
                ways += self._tagged((term.name or term.text).removeprefix("#"))
            if term.field == AUTHOR or (names_too and not term.field):
                ways += self._written_by((term.name or term.text).removeprefix("@"))
            if not (term.field and ways):
                self.texts.append(term.text)
                ways.append(self._containing(term.text))
            self.conditions.append(or_(*ways))

    def best_replies(self, topic_ids: list[int]) -> dict[int, int]:
        """Return a reply's id for each topic in which one fits better than the topic's own post."""
        fits = [_has(text) for text in self.texts]
        fits += [search_posts.c.author_id.in_(self._author_ids)] if self._author_ids else []
        if not fits:
            return {}
        score = sum((case((fit, 1), else_=0) for fit in fits), literal(0))
        query = (
            select(search_posts.c.topic_id, search_posts.c.reply_id)
            .where(search_posts.c.topic_id.in_(topic_ids), or_(*fits))
            .order_by(score, search_posts.c.id.desc())
        )
        best = {row.topic_id: row.reply_id for row in self._connection.execute(query)}
        return {topic_id: reply_id for topic_id, reply_id in best.items() if reply_id}

    def _tagged(self, name: str) -> list[ColumnElement[bool]]:
        ids = self._ids_named(tags, name)
        tagged = select(topic_tags.c.topic_id).where(topic_tags.c.tag_id.in_(ids))
        return [topics.c.id.in_(tagged)] if ids else []

    def _written_by(self, name: str) -> list[ColumnElement[bool]]:
        ids = self._ids_named(members, name)
        self._author_ids += ids
        written = select(search_posts.c.topic_id).where(search_posts.c.author_id.in_(ids))
        return [topics.c.id.in_(written)] if ids else []

    def _ids_named(self, table: Table, name: str) -> list[int]:
        rows = self._connection.execute(select(table.c.id, table.c.name))
        return [row.id for row in rows if fold(row.name) == name]

    def _containing(self, text: str) -> ColumnElement[bool]:
        having = select(search_posts.c.topic_id).where(_has(text))
        if self._is_common(text):
            first = having.where(search_posts.c.topic_id == topics.c.id).limit(1)
            return first.scalar_subquery().is_not(None)
        return topics.c.id.in_(having.where(*may_contain(self._connection, text)))

    def _is_common(self, text: str) -> bool:
        last_id = self._connection.scalar(select(func.max(search_posts.c.id))) or 0
        sample = random.Random(0).sample(range(1, last_id + 1), min(last_id, _SAMPLE_SIZE))
        count = select(func.count()).where(search_posts.c.id.in_(sample), _has(text))
        return (self._connection.scalar(count) or 0) > _SAMPLE_SIZE * _COMMON_SHARE


def _has(text: str) -> ColumnElement[bool]:
    return search_posts.c.folded.contains(text, autoescape=True)
