"""The topics that a search finds, and the post in each that fits it best."""

from __future__ import annotations

from sqlalchemy import ColumnElement, Connection, Table, case, literal, or_, select

from agent_todo_daemon.forum.query import AUTHOR, TAG, search_terms
from agent_todo_daemon.forum.rules import fold
from agent_todo_daemon.forum.storage.id_lists import fetch_ids
from agent_todo_daemon.forum.storage.schema import members, search_posts, tags, topic_tags, topics
from agent_todo_daemon.forum.storage.search_cache import SearchCache
from agent_todo_daemon.forum.storage.text_finder import TextFinder, has_text


class Search:
    """One search of the forum. `texts` are the words and phrases to find in posts.

    With `names_too`, a plain word also finds the topics that have it as a tag or as an author.
    """

    def __init__(
        self, connection: Connection, query: str, names_too: bool = False, *, cache: SearchCache
    ) -> None:
        self._connection = connection
        self._finder = TextFinder(connection, cache)
        self._author_ids: list[int] = []
        # The topics of each `tag:` and `author:`, and those that each text finds as a name.
        self._named: list[set[int]] = []
        self._texts: list[tuple[str, set[int]]] = []
        for term in search_terms(query):
            named = []
            if term.field == TAG or (names_too and not term.field):
                named += self._tagged((term.name or term.text).removeprefix("#"))
            if term.field == AUTHOR or (names_too and not term.field):
                named += self._written_by((term.name or term.text).removeprefix("@"))
            if term.field and named:
                self._named += named
            else:
                self._texts.append((term.text, set().union(*named)))
        self.texts = [text for text, _ in self._texts]

    def topic_ids(self, wanted: list[ColumnElement[bool]]) -> set[int] | None:
        """Return the topics that fit every part of the search, or None if it has no parts.

        Topics that are not `wanted` may be left out, where that saves reading them.
        """
        found = set.intersection(*self._named) if self._named else None
        # The cheapest text goes first, since the others may then need to read only its topics.
        for text, named in sorted(self._texts, key=lambda part: self._finder.cost(part[0])):
            if found is None and wanted and not self._finder.is_quick(text):
                found = set(fetch_ids(self._connection, select(topics.c.id).where(*wanted)))
            containing = self._finder.topics_with(text, among=found)
            found = containing | (named if found is None else named & found)
        return found

    def best_replies(self, topic_ids: list[int]) -> dict[int, int]:
        """Return a reply's id for each topic in which one fits better than the topic's own post."""
        fits = [has_text(text) for text in self.texts]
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

    def _tagged(self, name: str) -> list[set[int]]:
        """The list has one set of topics, or none if there is no such tag."""
        ids = self._ids_named(tags, name)
        tagged = select(topic_tags.c.topic_id).where(topic_tags.c.tag_id.in_(ids))
        return [set(fetch_ids(self._connection, tagged))] if ids else []

    def _written_by(self, name: str) -> list[set[int]]:
        ids = self._ids_named(members, name)
        self._author_ids += ids
        written = select(search_posts.c.topic_id).where(search_posts.c.author_id.in_(ids))
        return [set(fetch_ids(self._connection, written.distinct()))] if ids else []

    def _ids_named(self, table: Table, name: str) -> list[int]:
        rows = self._connection.execute(select(table.c.id, table.c.name))
        return [row.id for row in rows if fold(row.name) == name]
