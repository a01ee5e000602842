"""The index that finds any piece of a post, in any script.

A post is cut into grams: each three characters within a word, and each one or two where they are
not ASCII, since Chinese words are that short. SQLite's FTS5 or PostgreSQL's GIN finds the posts
that have all the grams of a term, and the text itself then decides. The databases' own tokenizers
will not do: they find neither a part of a word nor a short Chinese one.
"""

from __future__ import annotations

import zlib
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import NamedTuple

from sqlalchemy import (
    ARRAY,
    Connection,
    FromClause,
    Integer,
    cast,
    column,
    func,
    insert,
    literal,
    select,
    table,
)

from agent_todo_daemon.forum.rules import fold
from agent_todo_daemon.forum.storage.schema import GRAMS_TABLE, search_posts

_LONGEST_CACHED_WORD = 24
_GRAM_BITS = 0xFFFFFF  # Grams that share a number only cost a needless look at a text.


class Post(NamedTuple):
    """A post as the index takes it.

    `reply_id` is None for a topic's own post, whose `texts` are its title and its content.
    """

    topic_id: int
    reply_id: int | None
    author_id: int
    texts: Sequence[str]


def index_posts(connection: Connection, posts: Sequence[Post]) -> None:
    """The caller holds the write lock, so the next ids are free."""
    if not posts:
        return
    last_id = connection.scalar(select(func.max(search_posts.c.id))) or 0
    rows, grams = [], []
    for post_id, (topic_id, reply_id, author_id, texts) in enumerate(posts, last_id + 1):
        # One space between words, so that a phrase is found across a line break.
        folded = "\n".join(" ".join(fold(text).split()) for text in texts)
        place = {"id": post_id, "topic_id": topic_id, "reply_id": reply_id}
        rows.append(place | {"author_id": author_id, "folded": folded})
        grams.append((post_id, _gram_numbers(folded)))
    connection.execute(insert(search_posts), rows)
    if connection.dialect.name == "sqlite":
        statement = f"INSERT INTO {GRAMS_TABLE} (rowid, grams) VALUES (?, ?)"
        values = [(post_id, " ".join(found)) for post_id, found in grams]
    else:
        statement = f"INSERT INTO {GRAMS_TABLE} VALUES (%s, %s::integer[])"
        values = [(post_id, _as_array(found)) for post_id, found in grams]
    connection.exec_driver_sql(statement, values)


def grams_in(text: str) -> set[str]:
    """Words of one or two ASCII characters have none."""
    return {gram for word in text.split() for gram in _grams_of(word)}


def posts_with(connection: Connection, grams: Iterable[str]) -> FromClause:
    """Return the rows of `search_posts` that have all of these grams, and perhaps a few others."""
    numbers = set(map(_number, grams))
    index = table(GRAMS_TABLE, column("rowid"), column("grams"), column(GRAMS_TABLE))
    if connection.dialect.name == "sqlite":
        has_all = index.c[GRAMS_TABLE].match(" ".join(numbers))
    else:
        has_all = index.c.grams.bool_op("@>")(cast(literal(_as_array(numbers)), ARRAY(Integer)))
    return index.join(search_posts, has_all & (search_posts.c.id == index.c.rowid))


def _gram_numbers(folded: str) -> set[str]:
    found: set[str] = set()
    for word in set(folded.split()):
        is_short = len(word) <= _LONGEST_CACHED_WORD
        found.update(_cached_numbers_of(word) if is_short else _numbers_of(word))
    return found


def _numbers_of(word: str) -> tuple[str, ...]:
    return tuple(map(_number, _grams_of(word)))


_cached_numbers_of = lru_cache(4096)(_numbers_of)


def _grams_of(word: str) -> set[str]:
    """A part of a word has only grams that the whole word has. Changing them needs a new format."""
    grams = set(filter(str.isascii, (word[at : at + 3] for at in range(len(word) - 2))))
    if not word.isascii():
        pairs = (word[at : at + 2] for at in range(len(word) - 1))
        grams.update(gram for gram in (*word, *pairs) if not gram.isascii())
    return grams


def _number(gram: str) -> str:
    return str(zlib.crc32(gram.encode()) & _GRAM_BITS)


def _as_array(numbers: set[str]) -> str:
    return "{" + ",".join(numbers) + "}"
